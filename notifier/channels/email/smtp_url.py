"""NOTIFIER_SMTP_URL, as people type it."""

from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from notifier.errors import InputError
from notifier.settings import Settings

_PORTS = {"smtps": 465, "smtp": 587, "smtp+insecure": 25}
_EXAMPLE = "Write it like smtps://user:password@host:465 or smtp://user:password@host:587."


@dataclass(frozen=True, slots=True)
class Server:
    scheme: str
    host: str
    port: int
    user: str
    password: str = field(repr=False)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def plain_login(self) -> str:
        """The argument of AUTH PLAIN."""
        return b64encode(f"\0{self.user}\0{self.password}".encode()).decode()

    @property
    def secrets(self) -> tuple[str, ...]:
        if not self.password:
            return ()
        return self.plain_login, b64encode(self.password.encode()).decode(), self.password


def smtp_server(settings: Settings) -> Server | None:
    """None when no URL is set. Raises InputError for a malformed one."""
    return parse_smtp_url(settings.smtp_url.get_secret_value()) if settings.smtp_url else None


def parse_smtp_url(url: str) -> Server:
    """No error repeats any of the URL, since a misplaced password could be any part of it."""
    scheme, _, rest = url.strip().partition("://")
    if (scheme := scheme.lower()) not in _PORTS:
        raise InputError(
            f"NOTIFIER_SMTP_URL must start with smtps://, smtp:// or smtp+insecure://. {_EXAMPLE}"
        )
    # Split by hand, so that an unescaped "@", "/", "#" or "?" in a password does no harm.
    login, _, place = rest.rpartition("@")
    user, _, password = login.partition(":")
    try:
        parts = urlsplit(f"//{place}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host, port = "", None
    if not host or port == 0 or " " in host or not host.isprintable():
        raise InputError(f"NOTIFIER_SMTP_URL has no valid host and port. {_EXAMPLE}")
    if parts.query or parts.fragment or parts.path.strip("/"):
        raise InputError(f"NOTIFIER_SMTP_URL must end after the port. {_EXAMPLE}")
    return Server(scheme, host, port or _PORTS[scheme], unquote(user), unquote(password))
