"""Where a subscriber stands: the last digest, the next, and why nothing came."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Row, func, select

from notifier.clock import day_of
from notifier.digests.outbox import State
from notifier.follows.subscribers import Status, Subscriber
from notifier.store import state
from notifier.store.sql import one_of
from notifier.store.tables import follows, outbox, papers, subscribers


@dataclass(frozen=True, slots=True)
class Standing:
    subscriber: Subscriber
    follows: int
    last_digest: datetime | None  # when the last one was delivered
    next_digest: datetime | None  # None when stopped, or waiting for a paper to match
    why_nothing: str  # empty when the last digest that was due has been delivered


def standings(conn: Connection, batch: Sequence[Subscriber], now: datetime) -> list[Standing]:
    """In a fixed number of queries."""
    pks, o, f = [subscriber.pk for subscriber in batch], outbox.c, follows.c
    counted = select(f.subscriber_pk, func.count()).group_by(f.subscriber_pk)
    rows = conn.execute(counted.where(one_of(conn, f.subscriber_pk, pks), ~f.dropped))
    counts = dict(rows.all())
    theirs = one_of(conn, o.subscriber_pk, pks)
    delivered = select(o.subscriber_pk, func.max(o.finished_at)).group_by(o.subscriber_pk)
    sent = dict(conn.execute(delivered.where(theirs, o.state == State.SENT)).all())
    newest = select(o.subscriber_pk, o.state, o.detail, o.due_at, o.created_at).join(subscribers)
    rows = conn.execute(newest.where(theirs, o.period == subscribers.c.digests))
    latest: dict[int, Any] = {row.subscriber_pk: row for row in rows}
    quiet = _quiet(conn, now)
    return [
        Standing(
            subscriber=s,
            follows=counts.get(s.pk, 0),
            last_digest=sent.get(s.pk),
            next_digest=max(s.due_at, now) if s.due_at and not s.waiting else None,
            why_nothing=_why_nothing(s, counts.get(s.pk, 0), latest.get(s.pk), quiet),
        )
        for s in batch
    ]


def local_time(moment: datetime, timezone: str) -> str:
    local = moment.astimezone(ZoneInfo(timezone))
    return f"{local:%a %b} {local.day}, {local:%H:%M %Z}"


def _why_nothing(s: Subscriber, follow_count: int, latest: Row[Any] | None, quiet: str) -> str:
    if s.status == Status.UNSUBSCRIBED:
        return f"Unsubscribed. {s.status_reason}".strip()
    if s.status == Status.PAUSED:
        return f"Paused. {s.status_reason}".strip()
    if s.status == Status.REFUSED:
        return f"Paused, because delivery was refused: {s.status_reason}"
    if latest is not None and latest.state in (State.PENDING, State.SENDING, State.HELD):
        if not latest.detail:
            return "A digest is queued for delivery."
        retry = local_time(latest.due_at, s.timezone)
        return f"A digest is queued and will be retried from {retry}: {latest.detail}"
    if latest is not None and latest.state in (State.FAILED, State.REFUSED):
        return f"The last digest failed: {latest.detail}"
    if not follow_count:
        return "There are no follows."
    if s.looked_at is None:
        return "The first digest goes out at the next tick."
    if latest is None or latest.created_at < s.looked_at:
        return f"No new paper matched on {local_time(s.looked_at, s.timezone)}. {quiet}".strip()
    return ""


def _quiet(conn: Connection, now: datetime) -> str:
    """What, other than the follows themselves, accounts for an empty digest."""
    if error := state.get(conn, state.INGEST, {}).get("error"):
        return f"Reading arXiv failed: {error}"
    today = day_of(now)
    newest = conn.scalar(select(func.max(papers.c.day)).where(papers.c.day <= today))
    if newest is None:
        return "No papers are stored yet."
    if today.weekday() >= 5 and (today - newest).days <= 2:
        return "arXiv announces nothing at the weekend."
    if (today - newest).days > 1:
        return f"The newest stored paper is from {newest}."
    return ""
