"""Where digests go: email addresses, Slack conversations and incoming webhooks."""

import ipaddress
import re
from functools import lru_cache
from typing import Literal
from urllib.parse import unquote, urlsplit

from email_validator import EmailNotValidError, validate_email

from notifier.errors import InputError
from notifier.typed import quoted, tidy

_MAX_TYPED = 2000
_MAX_ADDRESS = 254  # RFC 5321
_PLAIN_LOCAL_PART = re.compile(r"[a-z0-9_+-]+(?:\.[a-z0-9_+-]+)*")
_NAMED = re.compile(r'(?:"[^"]*" ?|[^<>@]*)<([^<>]*)>')
_TEST_DOMAIN = re.compile(r"(?:^localhost|(?<=\.)(?:localhost|test|local|invalid))$")

_SLACK_ID = re.compile(r"[CGDUW](?:(?=.*[0-9])[A-Z0-9]{1,20}|[A-Z]{8,10})")
# Today's ids have a zero in second place, which tells one from a name in any letter case.
_RETYPED_ID = re.compile(r"[#@]?([CGDUW]0[A-Z0-9]{7,11})", re.IGNORECASE | re.ASCII)
_SLACK_REFERENCE = re.compile(
    r"<[#@](\w+)(?:\|[^<>]*)?>|https://[\w.-]+\.slack\.com/(?:archives|team|client/\w+)/(\w+)/?"
)


def email_address(text: str) -> str:
    """One bare, lower-case ASCII address that is safe in a header. DNS is not asked."""
    try:
        return _checked_address(_bare_address(text))
    except (EmailNotValidError, InputError) as error:
        reason = str(error).rstrip(".")
        raise InputError(
            f"{quoted(text)} is not an email address. {reason}. Write one like ada@example.org."
        ) from None


def _bare_address(text: str) -> str:
    if len(text) > _MAX_TYPED:
        raise InputError("It is too long")
    if len(text.strip().splitlines()) > 1:
        raise InputError("It has a line break")
    address = tidy(text).rstrip(",;. ")
    if named := _NAMED.fullmatch(address):
        address = named[1].strip()
    if address.lower().startswith("mailto:"):
        # Slack writes a typed address as <mailto:a@b|a@b>.
        address = unquote(re.split(r"[?|]", address[len("mailto:") :])[0]).strip()
    if address.count("@") > 1:
        raise InputError("It has more than one @, and each subscriber has one address")
    return address.lower()


def _checked_address(address: str) -> str:
    local, at, domain = address.partition("@")
    if not at:
        raise InputError("It has no @")
    if "=?" in local:  # Mail libraries decode an RFC 2047 word, even into a line break.
        raise InputError('It has "=?" before the @')
    if not _PLAIN_LOCAL_PART.fullmatch(local):
        validate_email(f"{local}@example.org", check_deliverability=False, allow_smtputf8=False)
    address = f"{local}@{_checked_domain(domain)}"
    if len(local) > 64 or len(address) > _MAX_ADDRESS:
        raise InputError("It is too long")
    return address


@lru_cache(maxsize=8192)
def _checked_domain(domain: str) -> str:
    """Cached, because the domain is the slow part and subscribers share few."""
    if domain == "localhost":
        return domain
    # email-validator refuses the reserved endings that trial installs use.
    reserved = _TEST_DOMAIN.search(domain)
    public = _TEST_DOMAIN.sub("org", domain)
    checked = validate_email(f"a@{public}", check_deliverability=False).ascii_domain
    return checked.removesuffix("org") + reserved[0] if reserved else checked


def slack_target(text: str) -> str:
    """A channel as "#name", or the id of a channel, a conversation or a member."""
    target = tidy(text[:_MAX_TYPED])
    if reference := _SLACK_REFERENCE.fullmatch(target):
        target = reference[1] or reference[2]
    if retyped := _RETYPED_ID.fullmatch(target):
        return retyped[1].upper()
    if _SLACK_ID.fullmatch(target):
        return target
    name = target.removeprefix("#").strip().lower()
    if name.startswith(("xoxb-", "xoxp-", "xapp-")):
        fix = "That is a token, which belongs in the settings."
    elif re.fullmatch(r"[\w-]{1,80}", name):
        return f"#{name}"
    elif "://" in name:
        fix = "The URL of an incoming webhook goes under slack_webhook."
    elif "@" in name:
        fix = 'For a person, open their Slack profile and choose "Copy member ID".'
    else:
        fix = 'Write one channel like "#ml-papers" (no spaces), or an id like "C0123456789".'
    raise InputError(f"{quoted(text)} is not a Slack channel or id. {fix}")


def email_or_slack(text: str) -> tuple[Literal["email", "slack"], str]:
    """The channel and the address, of a text that may be either. "@ada" is meant for Slack."""
    if "@" in text.strip()[1:]:
        return "email", email_address(text)
    return "slack", slack_target(text)


def is_direct(slack_address: str) -> bool:
    """Whether it is a member or a direct message, and no channel."""
    return slack_address[0] in "UWD"


def webhook_url(text: str) -> str:
    """An https URL, or an http one on this machine. It is a secret, so no error repeats it."""
    fix = "Copy the whole URL from the Slack app's Incoming Webhooks page."
    if len(text) > _MAX_TYPED:
        raise InputError(f"The webhook URL is longer than {_MAX_TYPED:,} characters. {fix}")
    url = tidy(text).removeprefix("<").removesuffix(">")
    # URL parsers disagree on where the host ends when there is a backslash.
    if not url.isascii() or " " in url or "\\" in url:
        raise InputError(f"The webhook URL has a space or a character that no URL has. {fix}")
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or port == 0 or parts.scheme not in ("http", "https"):
        raise InputError(f"The webhook URL must start with https:// and a host name. {fix}")
    if "@" in parts.netloc:
        raise InputError(f"The webhook URL must not hold a user name or password. {fix}")
    if parts.scheme == "http" and not is_loopback(host):
        raise InputError(
            "The webhook URL starts with http://, which would send it unencrypted. Use https://."
        )
    return parts._replace(netloc=parts.netloc.lower(), fragment="").geturl()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
