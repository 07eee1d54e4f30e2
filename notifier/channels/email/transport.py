"""What the ways of sending have in common."""

import ipaddress
from collections.abc import Iterable
from typing import Protocol

from notifier.channels.email.letter import Letter
from notifier.channels.wording import clip
from notifier.digests.outcome import Outcome


class Transport(Protocol):
    concurrency: int  # the defaults, which settings override
    rate: float | None

    def describe(self) -> str: ...

    def send(self, letter: Letter) -> Outcome: ...

    def check(self, letter: Letter) -> Outcome | None:
        """What would stop this letter, found without sending it."""

    def close(self) -> None: ...


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def quotable(reply: str, secrets: Iterable[str]) -> str:
    """A server's words on one short line, without a secret that it may have echoed."""
    for secret in filter(None, secrets):
        reply = reply.replace(secret, "***")
    return clip("".join(filter(str.isprintable, " ".join(reply.split()))), 300).rstrip(".")
