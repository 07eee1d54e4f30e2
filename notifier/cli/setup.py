"""Commands for setting up: init, check."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.common import Now, Offline, opened, say
from notifier.errors import InputError, NotifierError

if TYPE_CHECKING:
    from notifier.topics.library import Library
    from notifier.topics.spec import TopicSpec

_ENOUGH_PAPERS = 1000
_TOPICS_TRIED = 200


def init(
    email: Annotated[str, typer.Option(help="Whom to subscribe.")] = "you@example.org",
    now: Now = None,
) -> None:
    """Write a starter follows.toml and .env here. Files that exist are left alone."""
    from notifier.follows.addresses import email_address

    address = email_address(email)
    for starter, path, mode in (("follows.toml", "follows.toml", 0o666), ("env", ".env", 0o600)):
        text = (files("notifier.cli") / "starter" / starter).read_text(encoding="utf-8")
        try:
            handle = os.open(Path(path), os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        except FileExistsError:
            say(f"{path} exists already, and was left alone.")
            continue
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(text.replace("you@example.org", address))
        say(f"Wrote {path}.")
    say('Edit them, test them with "notifier check", then start "notifier run".')


def check(offline: Offline = False, now: Now = None) -> None:
    """Test the settings, the follows file and each configured service. Nothing is sent."""
    status = 0
    with opened() as library:
        for name, test in _checks(library, offline):
            try:
                mark, text, style = "ok", test(library), None
            except NotifierError as error:
                mark, text, style = "FAIL", str(error), "red"
                status = max(status, 2 if isinstance(error, InputError) else 1)
            say(f"{mark:<5}{name:<11}" + text.replace("\n", "\n" + " " * 16), style)
    raise typer.Exit(status)


def _checks(library: "Library", offline: bool) -> Iterator[tuple[str, Callable[["Library"], str]]]:
    settings = library.settings
    yield from (("Database", _database), ("Catalogue", _catalogue), ("Follows", _follows))
    yield "Mail", _mail
    if settings.sendgrid_webhook_key:
        yield "Events", _events
    if settings.slack_bot_token or settings.slack_app_token or settings.slack_signing_secret:
        yield "Slack", _slack
    if settings.alert_to:
        yield "Alerts", _alerts
    if settings.redis_url:
        yield "Redis", _redis
    if settings.llm_url:
        yield "Model", _model
    if settings.archives:
        yield "Archives", _archives
    if not offline:
        yield "arXiv", _arxiv


def _database(library: "Library") -> str:
    from notifier.store.schema import describe

    return describe(library.db)


def _catalogue(library: "Library") -> str:
    return f"{len(library.catalogue.entries)} topics"


def _follows(library: "Library") -> str:
    from notifier.channels.wording import counted
    from notifier.follows.file import read_follows
    from notifier.follows.sync import follows_path

    if (path := follows_path(library.settings)) is None:
        return 'no follows.toml here; "notifier init" writes one'
    file = read_follows(path)
    if not library.settings.slack_bot_token and any(e.channel == "slack" for e in file.subscribers):
        raise InputError(f"{path} lists a Slack subscriber. Set NOTIFIER_SLACK_BOT_TOKEN.")
    follows = sum(len(entry.follows) for entry in file.subscribers)
    lines = [
        f"{path}: {counted(len(file.subscribers), 'subscriber')}, {counted(follows, 'follow')}"
    ]
    notes = [*file.warnings, *_unmatched(library, [s for e in file.subscribers for s in e.follows])]
    return "\n".join(lines + [f"Warning: {note}" for note in notes])


def _unmatched(library: "Library", specs: list["TopicSpec"]) -> Iterator[str]:
    """Topics without a paper, once enough are stored to tell."""
    from notifier.topics.search import find, suggestions

    if len(library.index()) < _ENOUGH_PAPERS:
        return
    for spec in [spec for spec in dict.fromkeys(specs) if spec.kind == "topic"][:_TOPICS_TRIED]:
        if not find(library, spec, limit=1):
            meant = "".join(
                f' Did you mean "{name}"?' for name in suggestions(library, spec.name, 1)
            )
            yield f'No stored paper matches "{spec.name}".{meant}'


def _mail(library: "Library") -> str:
    from notifier.channels.email.channel import EmailChannel
    from notifier.channels.email.smtp_url import smtp_server

    smtp_server(library.settings)  # A malformed URL stops `run`, even beside SendGrid.
    with closing(EmailChannel(library.settings)) as channel:
        channel.check()
        return f"goes to {channel.describe()}"


def _events(library: "Library") -> str:
    from notifier.channels.email.events import public_key

    key = library.settings.sendgrid_webhook_key
    public_key(key.get_secret_value() if key else "")
    return "SendGrid's verification key can be read"


def _slack(library: "Library") -> str:
    from notifier.channels.slack.bot import BotChannel

    with closing(BotChannel(library.settings)) as channel:
        return channel.check()


def _alerts(library: "Library") -> str:
    from notifier.follows.addresses import email_or_slack

    try:
        channel, address = email_or_slack(library.settings.alert_to or "")
    except InputError as error:
        raise InputError(f"NOTIFIER_ALERT_TO: {error}") from None
    if channel == "slack" and not library.settings.slack_bot_token:
        raise InputError(f"NOTIFIER_ALERT_TO is {address} in Slack. Set NOTIFIER_SLACK_BOT_TOKEN.")
    return f"go to {address}"


def _redis(library: "Library") -> str:
    import redis

    url = library.settings.redis_url
    try:
        with redis.Redis.from_url(
            url.get_secret_value() if url else "", socket_timeout=5
        ) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise NotifierError(f"{error} Check NOTIFIER_REDIS_URL.") from None
    return "answers"


def _model(library: "Library") -> str:
    from notifier.answers.llm import check as check_model

    check_model(library.settings)
    return "answers"


def _archives(library: "Library") -> str:
    from notifier.sources.coverage import wanted

    return ", ".join(wanted(library.settings))


def _arxiv(library: "Library") -> str:
    from notifier.sources.ingest import probe

    probe(library.settings, library.db)
    return "answers"
