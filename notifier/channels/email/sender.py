"""Whom mail is from, and addresses as they go on the wire."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from notifier.channels.wording import PRODUCT
from notifier.errors import InputError
from notifier.follows.addresses import email_address
from notifier.settings import Settings

_LOCAL_PART = re.compile(r'[^\s"(),:;<>@\[\\\]]{1,64}')
_DOMAIN = re.compile(r"[A-Za-z0-9_.-]{1,253}")


@dataclass(frozen=True, slots=True)
class Sender:
    name: str
    address: str

    @property
    def domain(self) -> str:
        return self.address.rpartition("@")[2]


def choose_sender(settings: Settings, login: str = "") -> Sender:
    """MAIL_FROM; or else the SMTP login, the only sender that many servers take; or a guess."""
    if typed := settings.mail_from:
        try:
            address = email_address(typed)
        except InputError as error:
            raise InputError(f"NOTIFIER_MAIL_FROM: {error}") from None
        name = typed.rpartition("<")[0].strip().strip('"')
        name = " ".join("".join(filter(str.isprintable, name)).split())
        return Sender(name[:100] or PRODUCT, address)
    for guess in (login, f"notifier@{urlsplit(settings.public_url or '').hostname}"):
        try:
            return Sender(PRODUCT, email_address(guess))
        except InputError:
            continue
    return Sender(PRODUCT, "notifier@localhost")


def wire_address(address: str) -> str | None:
    """The address with an ASCII domain, or None when it could not stand in a header or command."""
    local, _, domain = address.rpartition("@")
    if not domain.isascii():
        try:
            domain = email_address(f"a@{domain}").removeprefix("a@")
        except InputError:
            return None
    # Mail libraries decode "=?...?=" even in an address.
    safe = _LOCAL_PART.fullmatch(local) and local.isprintable() and "=?" not in local
    return f"{local}@{domain}" if safe and _DOMAIN.fullmatch(domain) else None
