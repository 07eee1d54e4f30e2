"""Messages that did not arrive, and sending them again."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, case, or_, select, update

from notifier.digests.outbox import State
from notifier.errors import InputError
from notifier.follows import subscribers
from notifier.follows.subscribers import Status
from notifier.operations.health import QUEUE_AGE
from notifier.store import tables
from notifier.store.sql import one_of
from notifier.store.tables import outbox
from notifier.typed import quoted

SHORT_ID = 8  # characters

Trouble = Literal["failed", "refused", "stuck"]


@dataclass(frozen=True, slots=True)
class Delivery:
    id: str
    state: Trouble
    kind: str
    channel: str
    to: str  # never a webhook's URL
    papers: int
    attempts: int
    may_have_arrived: bool
    created_at: datetime
    next_attempt: datetime | None
    detail: str


def troubled(conn: Connection, now: datetime) -> list[Delivery]:
    """Oldest first. Stuck is queued after an attempt that failed, or for too long."""
    o, s = outbox.c, tables.subscribers.c
    queued = o.state.in_((State.PENDING, State.SENDING))
    stuck = queued & or_(o.detail != "", o.created_at < now - QUEUE_AGE)
    shown = (o.uid, o.state, o.kind, o.channel, o.address, o.papers, o.attempts, o.doubts)
    query = select(*shown, o.created_at, o.due_at, o.detail, o.subscriber_pk).order_by(o.pk)
    rows = conn.execute(query.where(stuck | o.state.in_((State.FAILED, State.REFUSED)))).all()
    theirs = one_of(conn, s.pk, {row.subscriber_pk for row in rows} - {None})
    owners = conn.execute(select(tables.subscribers).where(theirs))
    names = {row.pk: subscribers.Subscriber.from_row(row).name for row in owners}
    return [_delivery(row, names.get(row.subscriber_pk, row.address)) for row in rows]


def named(deliveries: Sequence[Delivery], text: str) -> Delivery:
    """By its id, or by as much of the start as `deliveries list` shows."""
    start = text.strip().lower()
    found = [d for d in deliveries if len(start) >= SHORT_ID and d.id.startswith(start)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{quoted(text)} begins several ids. --json shows them whole.")
    raise InputError(
        f'{quoted(text)} is not a failed, refused or stuck delivery. "notifier deliveries list" '
        "shows the ids."
    )


def requeue(conn: Connection, ids: Sequence[str], now: datetime) -> list[int]:
    """Make these due, and return the pks of those that may be sent.

    A subscriber who was stopped by a refusal is resumed. One who paused or unsubscribed is left
    in peace, and so is a message that is being sent.
    """
    o, s = outbox.c, tables.subscribers.c
    these = one_of(conn, o.uid, ids)
    owners = select(tables.subscribers).where(s.pk.in_(select(o.subscriber_pk).where(these)))
    active = []
    for row in conn.execute(owners.order_by(s.pk).with_for_update(key_share=True)).all():
        if row.status in (Status.ACTIVE, Status.REFUSED):
            subscribers.resume(conn, subscribers.Subscriber.from_row(row), now)
            active.append(row.pk)
    wanted = these & (o.subscriber_pk.is_(None) | one_of(conn, o.subscriber_pk, active))
    idle = o.state.in_((State.FAILED, State.REFUSED, State.PENDING))
    again = update(outbox).where(wanted, idle)
    conn.execute(
        again.values(
            state=State.PENDING,
            due_at=now,
            finished_at=None,
            attempts=0,
            # One doubt stays, so that the Slack bot looks before it posts.
            doubts=case((o.doubts > 0, 1), else_=0),
        )
    )
    return list(conn.scalars(select(o.pk).where(wanted, o.due_at <= now)))


def _delivery(row: Any, to: str) -> Delivery:
    return Delivery(
        id=row.uid,
        state=row.state if row.state in (State.FAILED, State.REFUSED) else "stuck",
        kind=row.kind,
        channel=row.channel,
        to=to,
        papers=row.papers,
        attempts=row.attempts,
        may_have_arrived=row.doubts > 0 or row.state == State.SENDING,
        created_at=row.created_at,
        next_attempt=row.due_at,
        detail=row.detail,
    )
