"""What a setting must look like. A check returns what is wrong, and never repeats the value."""

import ipaddress
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_ADDRESS = r"[^\s<>@,;\"]+@[^\s<>@,;\"]+"
_ESCAPE = "In a password, write # as %23, / as %2F, ? as %3F and [ as %5B."


def _url(text: str, schemes: str, example: str) -> str | None:
    fix = f"must look like {example}."
    # A scheme may name a mode after a plus sign.
    if re.split(r"\+|://", text.lower())[0] not in schemes.split():
        return fix
    try:
        parts = urlsplit(text)
        host, port = parts.hostname, parts.port
    except ValueError:
        return f"{fix} {_ESCAPE}" if "@" in text else f"{fix} Check the host and the port."
    if "@" in text and "@" not in parts.netloc:
        return f"{fix} {_ESCAPE}"
    return fix if not host or port == 0 or re.search(r"\s", host) or "\n" in text else None


def _database_url(text: str) -> str | None:
    # Only the scheme: SQLAlchemy reads more than urlsplit does, such as a password with a #.
    if re.match(r"(postgres|postgresql|sqlite)(\+\w+)?://", text):
        return None
    return "must look like postgresql://user:password@host/name or sqlite:///path/to/file.db."


def _smtp_url(text: str) -> str | None:
    # The mail channel takes everything before the last @ for the login, escaped or not.
    example = "smtps://user:password@host:465 or smtp://user:password@host:587"
    return _url(re.sub(r"://.*@", "://", text), "smtp smtps", example)


def _redis_url(text: str) -> str | None:
    if text.startswith("redis+socket:///"):
        return None
    return _url(text, "redis rediss", "redis://host:6379/0")


def _web(example: str) -> Callable[[str], str | None]:
    def check(text: str) -> str | None:
        if re.search(r"\s", text):
            return f"has a space in it. Write one URL, like {example}."
        return _url(text, "http https", example)

    return check


def _public_url(text: str) -> str | None:
    if re.search("[?#@]", text):
        return "is the start of every link, so it can have no ?, # or password."
    return _web("https://papers.example.org")(text)


def _token(text: str, others: tuple[str, ...] = (), wanted: str = "") -> str | None:
    # HTTP libraries refuse such a header with an error that quotes it.
    if not re.fullmatch(r"[!-~]+", text):
        return "has a space or a character that no key has. Copy it again."
    if text.startswith(others):
        return f"holds another kind of Slack token. {wanted}"
    return None


def _mail_from(text: str) -> str | None:
    if re.fullmatch(rf"{_ADDRESS}|[^<>\r\n]*<{_ADDRESS}>", text):
        return None
    return "must be one address, like papers@example.org or Papers <papers@example.org>."


def _alert_to(text: str) -> str | None:
    if not _mail_from(text) or re.fullmatch(r"#?[\w-]+", text):
        return None
    return 'must be an email address, a Slack channel like "#ops", or a Slack member id.'


def _command(text: str) -> str | None:
    if re.fullmatch(r"/[\w-]{1,31}", text):
        return None
    return "must be one word of at most 32 characters, like /papers."


def _folder(path: Path) -> str | None:
    try:
        return "is a file. Give the path of a folder." if path.is_file() else None
    except OSError as error:
        return f"cannot be used ({error.strerror}). Check the path and its permissions."


def _domains(domains: tuple[str, ...]) -> str | None:
    if all(re.fullmatch(r"[\w-]+(\.[\w-]+)*", domain) for domain in domains):
        return None
    return "must be a list of mail domains, like example.org, cs.example.edu."


def _proxies(proxies: tuple[str, ...]) -> str | None:
    try:
        for proxy in set(proxies) - {"*"}:
            ipaddress.ip_network(proxy, strict=False)
    except ValueError:
        return "must be a list of IP addresses or networks, like 127.0.0.1, 10.0.0.0/8."
    return None


CHECKS: dict[str, Callable[[Any], str | None]] = {
    "data_dir": _folder,
    "database_url": _database_url,
    "redis_url": _redis_url,
    "public_url": _public_url,
    "mail_from": _mail_from,
    "smtp_url": _smtp_url,
    "sendgrid_api_key": _token,
    "sendgrid_host": _web("https://api.sendgrid.com"),
    "slack_bot_token": partial(
        _token, others=("xapp-", "xoxp-"), wanted="The bot token starts with xoxb-."
    ),
    "slack_app_token": partial(
        _token, others=("xoxb-", "xoxp-"), wanted="The app-level token starts with xapp-."
    ),
    "slack_signing_secret": partial(
        _token, others=("xoxb-", "xoxp-", "xapp-"), wanted="The secret is under Basic Information."
    ),
    "slack_api_url": _web("https://slack.com/api/"),
    "slack_command": _command,
    "arxiv_oai_url": _web("https://oaipmh.arxiv.org/oai"),
    "arxiv_rss_url": _web("https://rss.arxiv.org/rss"),
    "arxiv_api_url": _web("https://export.arxiv.org/api/query"),
    "arxiv_html_url": _web("https://arxiv.org/html"),
    "llm_url": _web("http://localhost:11434/v1"),
    "llm_api_key": _token,
    "signup_domains": _domains,
    "trusted_proxies": _proxies,
    "alert_to": _alert_to,
}
