"""Subscribers: who gets digests, where and when. Callers own the transaction."""

import hmac
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from typing import Any, Literal, Self

from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from notifier.clock import day_of
from notifier.errors import InputError
from notifier.follows.limits import DEFAULT_MAX_PAPERS, MAX_PAPERS
from notifier.follows.schedule import DEFAULT, Schedule
from notifier.store import state
from notifier.store.schema import SECRET
from notifier.store.sql import one_of, upsert
from notifier.store.tables import follows, outbox, subscribers, tombstones

ChannelName = Literal["email", "slack", "webhook"]

AT_ONCE = datetime(2000, 1, 1, tzinfo=UTC)  # due, whatever the clock says
LOOK_BACK = timedelta(days=7)  # a new follow can be sent papers this much older than itself

parse_schedule = lru_cache(maxsize=4096)(Schedule.parse)


class Status(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"  # by the person or the operator; a resume catches up
    REFUSED = "refused"  # by the destination; a resume sends what was refused
    UNSUBSCRIBED = "unsubscribed"  # only the person can undo it


@dataclass(frozen=True, slots=True)
class Subscriber:
    pk: int
    uid: str
    channel: ChannelName
    address: str  # a webhook's is a secret; show `name`
    label: str
    schedule: Schedule
    timezone: str
    max_papers: int
    status: Status
    status_reason: str
    revision: int
    digests: int
    due_at: datetime | None
    waiting: bool  # the next digest goes out as soon as a paper matches
    looked_at: datetime | None

    @property
    def name(self) -> str:
        if self.channel == "webhook":
            return f"webhook-{self.uid[:8]}"
        return self.label or self.address

    @property
    def when(self) -> str:
        zone = "" if self.schedule.kind == "instant" else f" ({self.timezone})"
        return self.schedule.describe() + zone

    @classmethod
    def from_row(cls, row: Row[Any]) -> Self:
        return cls(
            pk=row.pk,
            uid=row.uid,
            channel=row.channel,
            address=row.address,
            label=row.label,
            schedule=parse_schedule(row.schedule),
            timezone=row.timezone,
            max_papers=row.max_papers,
            status=Status(row.status),
            status_reason=row.status_reason,
            revision=row.revision,
            digests=row.digests,
            due_at=row.due_at,
            waiting=row.awaits_rev is not None,
            looked_at=row.looked_at,
        )


def find(conn: Connection, channel: ChannelName, address: str) -> Subscriber | None:
    return _first(conn, subscribers.c.channel == channel, subscribers.c.address == address)


def by_uid(conn: Connection, uid: str) -> Subscriber | None:
    return _first(conn, subscribers.c.uid == uid)


def by_pk(conn: Connection, pk: int) -> Subscriber | None:
    return _first(conn, subscribers.c.pk == pk)


def everyone(conn: Connection) -> Iterable[Subscriber]:
    return map(Subscriber.from_row, conn.execute(select(subscribers).order_by(subscribers.c.pk)))


def ensure(
    conn: Connection,
    channel: ChannelName,
    address: str,
    now: datetime,
    *,
    schedule: str = DEFAULT,
    timezone: str = "UTC",
) -> Subscriber:
    """The subscriber at this address, created if need be. For the person's own request only."""
    row = new_row(channel, address, now, schedule, timezone, DEFAULT_MAX_PAPERS)
    conn.execute(upsert(conn, subscribers).on_conflict_do_nothing(), row)
    mark = tombstone(state.get(conn, SECRET), channel, address)
    conn.execute(delete(tombstones).where(tombstones.c.hash == mark))
    subscriber = find(conn, channel, address)
    assert subscriber is not None
    return subscriber


def new_row(
    channel: str, address: str, now: datetime, schedule: str, timezone: str, max_papers: int
) -> dict[str, Any]:
    return {
        "uid": secrets.token_hex(12),
        "channel": channel,
        "address": address,
        "schedule": schedule,
        "timezone": timezone,
        "max_papers": max_papers,
        "status": Status.ACTIVE,
        "created_at": now,
        "due_at": AT_ONCE,
    }


def configure(
    conn: Connection,
    subscriber: Subscriber,
    now: datetime,
    *,
    schedule: Schedule | None = None,
    timezone: str | None = None,
    max_papers: int | None = None,
) -> None:
    """Change what is given. A digest that is due already stays due."""
    if max_papers is not None and not 1 <= max_papers <= MAX_PAPERS:
        raise InputError(f"A digest holds 1 to {MAX_PAPERS} papers, not {max_papers}.")
    schedule, timezone = schedule or subscriber.schedule, timezone or subscriber.timezone
    values: dict[str, Any] = {
        "schedule": str(schedule),
        "timezone": timezone,
        "max_papers": max_papers or subscriber.max_papers,
    }
    moved = (schedule, timezone) != (subscriber.schedule, subscriber.timezone)
    if moved and subscriber.digests and subscriber.due_at and subscriber.due_at > now:
        values |= {"due_at": schedule.next_after(now, timezone), "awaits_rev": None}
    _change(conn, subscriber.pk, values)


def make_due(conn: Connection, pk: int) -> None:
    """Compose for this subscriber at the next chance, whatever the schedule."""
    _make_due(conn, subscribers.c.pk == pk)


def wake(conn: Connection, pks: Iterable[int]) -> None:
    """After follows changed: whoever waits for a first or an instant digest is looked at again."""
    eager = (subscribers.c.digests == 0) | (subscribers.c.schedule == "instant")
    _make_due(conn, one_of(conn, subscribers.c.pk, pks) & eager)


def stop(conn: Connection, pk: int, status: Status, reason: str = "") -> None:
    """Send nothing more, not even a digest that is composed. Nothing weakens an unsubscribe."""
    s = subscribers.c
    changed = update(subscribers).where(s.pk == pk, s.status != Status.UNSUBSCRIBED)
    values = {"status": status, "status_reason": reason, "due_at": None, "awaits_rev": None}
    conn.execute(changed.values(**values, revision=s.revision + 1))


def resume(conn: Connection, subscriber: Subscriber, now: datetime) -> None:
    """Start again. After an unsubscribe, call this only at the person's own request."""
    if subscriber.status == Status.ACTIVE:
        return
    due = subscriber.schedule.next_after(now, subscriber.timezone)
    if subscriber.status == Status.UNSUBSCRIBED:
        # Whoever comes back starts like a newcomer, without the papers of the time away.
        mine = update(follows).where(follows.c.subscriber_pk == subscriber.pk)
        conn.execute(mine.values(since=day_of(now) - LOOK_BACK))
    if subscriber.status == Status.UNSUBSCRIBED or not subscriber.digests:
        due = AT_ONCE
    _change(conn, subscriber.pk, {"status": Status.ACTIVE, "status_reason": "", "due_at": due})
    kept_back = outbox.c.state.in_(("held", "refused")) & (outbox.c.subscriber_pk == subscriber.pk)
    conn.execute(update(outbox).where(kept_back).values(state="pending", due_at=now, attempts=0))


def erase(conn: Connection, subscriber: Subscriber) -> None:
    """Delete the subscriber with all follows and digests, leaving only a tombstone."""
    conn.execute(delete(subscribers).where(subscribers.c.pk == subscriber.pk))
    to_address = (outbox.c.channel == subscriber.channel) & (outbox.c.address == subscriber.address)
    conn.execute(delete(outbox).where(outbox.c.subscriber_pk.is_(None), to_address))
    mark = tombstone(state.get(conn, SECRET), subscriber.channel, subscriber.address)
    conn.execute(upsert(conn, tombstones).on_conflict_do_nothing(), {"hash": mark})


def tombstone(secret: str, channel: str, address: str) -> str:
    return hmac.digest(secret.encode(), f"{channel}:{address}".encode(), "sha256").hex()


def _first(conn: Connection, *conditions: ColumnElement[bool]) -> Subscriber | None:
    row = conn.execute(select(subscribers).where(*conditions)).first()
    return Subscriber.from_row(row) if row else None


def _change(conn: Connection, pk: int, values: dict[str, Any]) -> None:
    changed = update(subscribers).where(subscribers.c.pk == pk)
    conn.execute(changed.values(**values, revision=subscribers.c.revision + 1))


def _make_due(conn: Connection, which: ColumnElement[bool]) -> None:
    active = update(subscribers).where(which, subscribers.c.status == Status.ACTIVE)
    conn.execute(active.values(due_at=AT_ONCE, revision=subscribers.c.revision + 1))
