"""Making the database agree with the follows file.

The file owns the follows that it lists and no others. Only what changed in it is applied, so
it never undoes an unsubscribe, an unfollow or a setting that a person changed elsewhere.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, select, update

from notifier.clock import day_of
from notifier.errors import InputError
from notifier.follows import following, slackchannels, subscribers
from notifier.follows.file import Listed, read_follows
from notifier.settings import Settings
from notifier.store import locks, state, tables
from notifier.store.schema import SECRET
from notifier.store.sql import one_of, upsert
from notifier.store.tables import follows, tombstones, topics
from notifier.topics import registry
from notifier.topics.catalogue import Catalogue
from notifier.topics.library import Library
from notifier.topics.spec import TopicSpec

FILE = "follows_file"  # state: {"path", "hash", "error", "warnings"} of the last reading
_BATCH = 2000  # subscribers per transaction


@dataclass(frozen=True, slots=True)
class SyncReport:
    error: str = ""  # the last good follows stay in force
    warnings: tuple[str, ...] = ()  # given once, when the file changes


def follows_path(settings: Settings) -> Path | None:
    default = Path("follows.toml")
    path = settings.follows_file or (default if default.exists() else None)
    return path and path.absolute()


def sync(library: Library, now: datetime) -> SyncReport:
    with locks.hold(library.db, "follows", wait=True):
        with library.db.read() as conn:
            last = state.get(conn, FILE, {})
        if (path := follows_path(library.settings)) is None:
            return _missing(library, last)
        seen = {"path": str(path), "hash": _hash(path), "error": "", "warnings": []}
        if seen["hash"] and (last.get("path"), last.get("hash")) == (seen["path"], seen["hash"]):
            return SyncReport(last["error"])
        try:
            file = read_follows(path)
        except InputError as error:
            _remember(library, last, seen | {"error": str(error)})
            return SyncReport(str(error))
        # Should this stop half-way, or the file change under it, the next tick reads it again.
        _remember(library, last, seen | {"hash": ""})
        kept: set[int] = set()
        for start in range(0, len(file.subscribers), _BATCH):
            with library.db.write() as conn:
                kept |= apply(
                    conn, library.catalogue, file.subscribers[start : start + _BATCH], now
                )
        with library.db.write() as conn:
            _unlist_others(conn, kept)
            if _hash(path) == seen["hash"]:
                state.put(conn, FILE, seen | {"warnings": file.warnings})
        return SyncReport(warnings=tuple(file.warnings))


def apply(
    conn: Connection, catalogue: Catalogue, listed: Sequence[Listed], now: datetime
) -> set[int]:
    """Bring these subscribers and their listed follows up to date, and return their pks."""
    listed = slackchannels.by_id(conn, listed)
    pks = _apply_subscribers(conn, listed, now)
    wanted = {
        (pks[entry.channel, entry.address], following.key_of(spec)): spec
        for entry in listed
        if (entry.channel, entry.address) in pks
        for spec in entry.follows
    }
    stamp = cache(lambda spec: registry.fingerprint(registry.to_json(spec)))
    query = select(follows, topics.c.spec).join(topics)
    rows = conn.execute(query.where(one_of(conn, follows.c.subscriber_pk, pks.values())))
    changed: list[tuple[Any, TopicSpec, str]] = []
    unlisted = []
    for row in rows:
        spec = wanted.pop((row.subscriber_pk, row.key), None)
        if spec is None and row.listed is not None:
            unlisted.append(row.pk)
        elif spec is not None and stamp(spec) != row.listed:
            changed.append((row, _with_feedback(spec, registry.from_json(row.spec)), stamp(spec)))

    specs = [*wanted.values(), *(spec for _, spec, _ in changed)]
    topic_pks = registry.ensure(conn, specs, catalogue, day_of(now))
    if wanted:
        fresh = [
            following.new_row(pk, spec, topic_pks[spec], catalogue, now) | {"listed": stamp(spec)}
            for (pk, _), spec in wanted.items()
        ]
        conn.execute(upsert(conn, follows).on_conflict_do_nothing(), fresh)
    if changed:
        updates = [{"row": r.pk, "topic_pk": topic_pks[s], "listed": h} for r, s, h in changed]
        conn.execute(update(follows).where(follows.c.pk == bindparam("row")), updates)
    _unlist(conn, one_of(conn, follows.c.pk, unlisted))
    subscribers.wake(conn, {pk for pk, _ in wanted} | {row.subscriber_pk for row, _, _ in changed})
    return set(pks.values())


def topics_needed(conn: Connection, entry: Listed) -> list[TopicSpec]:
    """The entry's follows as `apply` would define them, with the feedback given so far."""
    known = subscribers.find(conn, entry.channel, entry.address)
    old = {
        following.key_of(f.spec): f.spec for f in (following.of(conn, known.pk) if known else ())
    }
    return [_with_feedback(spec, old.get(following.key_of(spec), spec)) for spec in entry.follows]


def _with_feedback(spec: TopicSpec, old: TopicSpec) -> TopicSpec:
    return replace(spec, liked=old.liked, disliked=old.disliked)


def _apply_subscribers(
    conn: Connection, listed: Sequence[Listed], now: datetime
) -> dict[tuple[str, str], int]:
    table, secret = tables.subscribers, state.get(conn, SECRET)
    marks = {subscribers.tombstone(secret, e.channel, e.address): e for e in listed}
    for mark in conn.scalars(
        select(tombstones.c.hash).where(one_of(conn, tombstones.c.hash, marks))
    ):
        del marks[mark]
    entries = {(entry.channel, entry.address): entry for entry in marks.values()}
    these = select(table).where(
        one_of(conn, table.c.channel, {channel for channel, _ in entries}),
        one_of(conn, table.c.address, (address for _, address in entries)),
    )
    pks = {}
    for row in conn.execute(these).all():
        if (entry := entries.pop((row.channel, row.address), None)) is None:
            continue
        pks[row.channel, row.address] = row.pk
        if row.listed != (stamp := _settings_stamp(entry)):
            subscribers.configure(
                conn,
                subscribers.Subscriber.from_row(row),
                now,
                schedule=entry.schedule,
                timezone=entry.timezone,
                max_papers=entry.max_papers,
            )
            conn.execute(update(table).where(table.c.pk == row.pk).values(listed=stamp))
    if entries:
        rows = [
            subscribers.new_row(
                e.channel, e.address, now, str(e.schedule), e.timezone, e.max_papers
            )
            | {"listed": _settings_stamp(e)}
            for e in entries.values()
        ]
        made = conn.execute(
            insert(table).returning(table.c.channel, table.c.address, table.c.pk), rows
        )
        pks |= {(channel, address): pk for channel, address, pk in made}
    return pks


def _settings_stamp(entry: Listed) -> str:
    return f"{entry.schedule}|{entry.timezone}|{entry.max_papers}"


def _unlist_others(conn: Connection, kept: set[int]) -> None:
    """Their rows stay, with any unsubscribe and the record of what they were sent."""
    table = tables.subscribers
    gone = set(conn.scalars(select(table.c.pk).where(table.c.listed.is_not(None)))) - kept
    _unlist(conn, one_of(conn, follows.c.subscriber_pk, gone))
    conn.execute(update(table).where(one_of(conn, table.c.pk, gone)).values(listed=None))


def _unlist(conn: Connection, which: ColumnElement[bool]) -> None:
    conn.execute(delete(follows).where(which, ~follows.c.chosen))
    conn.execute(update(follows).where(which).values(listed=None))


def _missing(library: Library, last: dict[str, Any]) -> SyncReport:
    if not last:
        return SyncReport()
    with library.db.read() as conn:
        in_force = conn.scalar(select(exists().where(tables.subscribers.c.listed.is_not(None))))
    error = (
        f"There is no follows.toml in {Path.cwd()}; the follows last read from {last['path']} "
        "stay in force. Set NOTIFIER_FOLLOWS_FILE, or end them with a file that lists nobody."
        if in_force
        else ""
    )
    _remember(library, last, last | {"hash": "", "error": error})
    return SyncReport(error)


def _remember(library: Library, last: dict[str, Any], seen: dict[str, Any]) -> None:
    if seen != last:
        with library.db.write() as conn:
            state.put(conn, FILE, seen)


def _hash(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""  # reading it names the cause
