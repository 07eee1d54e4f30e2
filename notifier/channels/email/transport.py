"""What the ways of sending have in common."""

import os
import ssl
from collections.abc import Iterable
from functools import lru_cache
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


def tls_context() -> ssl.SSLContext:
    """Verifies certificates and host names, which smtplib by itself does not."""
    return _context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(maxsize=1)
def _context(*_roots: str | None) -> ssl.SSLContext:
    """Kept, because reading the root certificates takes as long as dozens of sends."""
    return ssl.create_default_context()


def quotable(reply: str, secrets: Iterable[str]) -> str:
    """A server's words on one short line, without a secret that it may have echoed."""
    for secret in filter(None, secrets):
        reply = reply.replace(secret, "***")
    return clip("".join(filter(str.isprintable, " ".join(reply.split()))), 300).rstrip(".")
