"""Finding the topic, subscriber or paper that an argument names."""

from contextlib import suppress
from datetime import datetime

from sqlalchemy import Connection, select

from notifier.cli.common import warn
from notifier.errors import InputError
from notifier.follows import subscribers
from notifier.follows.addresses import email_or_slack, webhook_url
from notifier.follows.file import FollowsFile, Listed, read_follows
from notifier.follows.specs import checked_spec
from notifier.follows.subscribers import ChannelName, Subscriber
from notifier.follows.sync import follows_path
from notifier.papers.ids import parse_id
from notifier.store import papers as paper_store
from notifier.store import tables
from notifier.topics.library import Library
from notifier.topics.names import name_key
from notifier.topics.spec import TopicSpec
from notifier.typed import closest, quoted


def follows_file(library: Library) -> FollowsFile:
    """A missing or broken file is reported, and counts as empty."""
    try:
        if path := follows_path(library.settings):
            return read_follows(path)
    except InputError as error:
        warn(str(error))
    return FollowsFile([], [], [])


def topic_spec(library: Library, name: str) -> TopicSpec:
    """With its definition in the follows file, if it has one."""
    spec = checked_spec(name)
    defined = (t for t in follows_file(library).topics if name_key(t.name) == name_key(spec.name))
    return next(defined, spec)


def listed_entry(library: Library, text: str) -> Listed | None:
    wanted = _destination(text)
    return next(
        (e for e in follows_file(library).subscribers if (e.channel, e.address) == wanted), None
    )


def subscriber_named(conn: Connection, text: str) -> Subscriber:
    """By address, Slack id or channel, webhook URL, or the name that `status` shows."""
    if (wanted := _destination(text)) and (found := subscribers.find(conn, *wanted)):
        return found
    rows = conn.execute(select(tables.subscribers))
    known = {s.name.casefold(): s for s in map(Subscriber.from_row, rows)}
    if found := known.get(text.strip().casefold()):
        return found
    meant = closest(text.casefold(), list(known)[:5000])
    fix = f"Did you mean {known[meant].name}?" if meant else '"notifier status" lists them.'
    raise InputError(f"{quoted(text)} is not a subscriber. {fix}")


def stored_papers(library: Library, texts: list[str], now: datetime) -> dict[str, int]:
    """The pk of each paper by id. One that is not stored is looked up on arXiv."""
    ids = [parse_id(text) for text in texts]
    with library.db.read() as conn:
        pks = paper_store.pks_of(conn, ids)
    if missing := [paper_id for paper_id in ids if paper_id not in pks]:
        from notifier.sources.lookup import look_up

        if unknown := look_up(library.db, library.settings, missing, now):
            raise InputError(f"arXiv has no paper {', '.join(unknown)}. Check the id.")
        with library.db.read() as conn:
            pks = paper_store.pks_of(conn, ids)
    if pruned := [paper_id for paper_id in ids if paper_id not in pks]:
        raise InputError(f"{', '.join(pruned)} is older than NOTIFIER_KEEP_DAYS allows.")
    return pks


def _destination(text: str) -> tuple[ChannelName, str] | None:
    with suppress(InputError):
        return ("webhook", webhook_url(text)) if "://" in text else email_or_slack(text)
    return None
