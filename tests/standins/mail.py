"""What the SMTP and SendGrid stand-ins share: the ledger's rows, and faults that have no reply."""

from dataclasses import dataclass
from email import message_from_bytes, policy
from enum import Enum
from functools import cached_property

from notifier.settings import Settings


class Fault(Enum):
    HANG = "hang"  # accept nothing and say nothing
    DROP = "drop"  # accept nothing and close the connection
    ACCEPT_THEN_HANG = "accept, then hang"
    ACCEPT_THEN_DROP = "accept, then drop"

    @property
    def accepts(self):
        return self in (Fault.ACCEPT_THEN_HANG, Fault.ACCEPT_THEN_DROP)

    @property
    def hangs(self):
        return self in (Fault.HANG, Fault.ACCEPT_THEN_HANG)


@dataclass
class Received:
    sender: str
    to: str
    raw: bytes
    at: float  # time.monotonic()
    tls: bool = False
    body: dict | None = None  # SendGrid's JSON

    @cached_property
    def message(self):
        return message_from_bytes(self.raw, policy=policy.default)

    @property
    def message_id(self):
        return self.message["Message-ID"]

    @property
    def subject(self):
        return str(self.message["Subject"])

    @property
    def text(self):
        return self._part("plain")

    @property
    def html(self):
        return self._part("html")

    def _part(self, kind):
        return self.message.get_body((kind,)).get_content().replace("\r\n", "\n")


def settings_from(env, **others):
    """Settings that hold a stand-in's `env`."""
    ours = {k.removeprefix("NOTIFIER_").lower(): v for k, v in env.items() if "NOTIFIER_" in k}
    return Settings(**ours | others)
