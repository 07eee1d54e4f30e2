"""Following, unfollowing and refining, for every door. Callers own the transaction."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, delete, select, update

from notifier.clock import day_of
from notifier.errors import InputError
from notifier.follows import subscribers
from notifier.follows.limits import MAX_FOLLOWS
from notifier.store.sql import upsert
from notifier.store.tables import follows, topics
from notifier.topics import registry
from notifier.topics.catalogue import Catalogue
from notifier.topics.names import name_key
from notifier.topics.spec import TopicSpec


@dataclass(frozen=True, slots=True)
class Follow:
    pk: int
    subscriber_pk: int
    topic_pk: int
    spec: TopicSpec  # under the name that the person gave it
    since: date
    listed: bool  # in the follows file

    @property
    def name(self) -> str:
        return self.spec.name


def of(conn: Connection, subscriber_pk: int) -> list[Follow]:
    """In the order that they were made, which is the order of a digest's sections."""
    query = select(follows, topics.c.spec).join(topics).order_by(follows.c.pk)
    rows = conn.execute(query.where(follows.c.subscriber_pk == subscriber_pk, ~follows.c.dropped))
    return [
        Follow(
            pk=row.pk,
            subscriber_pk=row.subscriber_pk,
            topic_pk=row.topic_pk,
            spec=replace(registry.from_json(row.spec), name=row.name),
            since=row.since,
            listed=row.listed is not None,
        )
        for row in rows
    ]


def named(
    conn: Connection, catalogue: Catalogue, subscriber_pk: int, spec: TopicSpec
) -> Follow | None:
    """The subscriber's follow of this name, or of another name of the same catalogue topic."""
    wanted = _identity(spec, catalogue)
    return next(
        (f for f in of(conn, subscriber_pk) if _identity(f.spec, catalogue) == wanted), None
    )


def follow(
    conn: Connection, catalogue: Catalogue, subscriber_pk: int, spec: TopicSpec, now: datetime
) -> tuple[Follow, bool]:
    """The follow, and whether it is new. Asking again changes nothing. See `checked_spec`."""
    if existing := named(conn, catalogue, subscriber_pk, spec):
        # It is now the person's own, and outlives its line in the follows file.
        conn.execute(update(follows).where(follows.c.pk == existing.pk).values(chosen=True))
        return existing, False
    if len(of(conn, subscriber_pk)) >= MAX_FOLLOWS:
        raise InputError(f"You can have at most {MAX_FOLLOWS} follows. Unfollow one first.")
    topic_pk = registry.ensure(conn, [spec], catalogue, day_of(now))[spec]
    row = new_row(subscriber_pk, spec, topic_pk, catalogue, now) | {"chosen": True}
    revived = {name: row[name] for name in ("topic_pk", "since", "chosen")} | {"dropped": False}
    statement = upsert(conn, follows).values(row)
    written = conn.scalar(
        statement.on_conflict_do_update(
            index_elements=["subscriber_pk", "key"], set_=revived, where=follows.c.dropped
        ).returning(follows.c.pk)
    )
    subscribers.wake(conn, [subscriber_pk])
    made = named(conn, catalogue, subscriber_pk, spec)
    assert made is not None
    return made, written is not None


def unfollow(conn: Connection, gone: Follow) -> None:
    """A follow that the file lists is kept, dropped, so that the file does not bring it back."""
    this = follows.c.pk == gone.pk
    conn.execute(delete(follows).where(this, follows.c.listed.is_(None)))
    conn.execute(update(follows).where(this).values(dropped=True, chosen=False))


def redefine(
    conn: Connection, catalogue: Catalogue, changed: Follow, spec: TopicSpec, now: datetime
) -> None:
    """Match by a new definition from now on. What digests have covered stays covered."""
    spec = replace(spec, name=changed.name, kind=changed.spec.kind)
    topic_pk = registry.ensure(conn, [spec], catalogue, day_of(now))[spec]
    conn.execute(update(follows).where(follows.c.pk == changed.pk).values(topic_pk=topic_pk))
    subscribers.wake(conn, [changed.subscriber_pk])


def key_of(spec: TopicSpec) -> str:
    return f"{spec.kind}:{name_key(spec.name)}"


def new_row(
    subscriber_pk: int, spec: TopicSpec, topic_pk: int, catalogue: Catalogue, now: datetime
) -> dict[str, Any]:
    since = day_of(now) - subscribers.LOOK_BACK
    entry = registry.entry_of(spec, catalogue)
    same_words = entry is not None and name_key(entry.name) == name_key(spec.name)
    return {
        "subscriber_pk": subscriber_pk,
        "key": key_of(spec),
        "kind": spec.kind,
        "name": entry.name if entry and same_words else spec.name,
        "topic_pk": topic_pk,
        "since": since,
        "covered_day": since - timedelta(days=1),
    }


def _identity(spec: TopicSpec, catalogue: Catalogue) -> str:
    entry = registry.entry_of(spec, catalogue)
    return key_of(entry.spec if entry else spec)
