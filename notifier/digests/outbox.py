"""The outbox: claiming a message under a lease, and recording how the attempt ended."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, Row, bindparam, case, insert, select, update

from notifier.digests.outcome import Outcome, Result
from notifier.digests.views import Notice
from notifier.follows import subscribers
from notifier.follows.subscribers import AT_ONCE, ChannelName, Status
from notifier.store.sql import looked_up, one_of_later
from notifier.store.tables import outbox

DIGEST, NOTICE = "digest", "notice"

LEASE = timedelta(minutes=10)
MAX_ATTEMPTS = 120  # about five days
MAX_DOUBTS = 12  # each of these may have been a repeat
_FIRST_WAIT = {Result.RETRY: 60, Result.UNKNOWN: 300}  # seconds; a provider's event may settle it
_LONGEST_BACK_OFF = 3600
_LONGEST_WAIT = timedelta(hours=24)


class State(StrEnum):
    PENDING = "pending"
    SENDING = "sending"
    SENT = "sent"
    HELD = "held"  # its subscriber is paused
    REFUSED = "refused"  # by the destination; sent again when the subscriber is resumed
    FAILED = "failed"
    CANCELLED = "cancelled"  # by an unsubscribe


def add_notice(
    conn: Connection, channel: ChannelName, address: str, notice: Notice, now: datetime
) -> int:
    """Queue a notice ahead of all digests, and return its pk."""
    row = {"uid": secrets.token_hex(16), "kind": NOTICE, "channel": channel, "address": address}
    queued = insert(outbox).values(
        **row, state=State.PENDING, due_at=AT_ONCE, created_at=now, content=asdict(notice)
    )
    return int(conn.execute(queued.returning(outbox.c.pk)).scalar_one())


def any_due(conn: Connection, channel: str, now: datetime) -> bool:
    o = outbox.c
    return any(
        conn.scalar(select(o.pk).where(o.channel == channel, due).limit(1)) is not None
        for due in (o.due_at <= now, o.due_at > now + 2 * _LONGEST_WAIT)
    )


def rewind(conn: Connection, channel: str, now: datetime) -> None:
    """Make due what a clock that ran ahead put off for longer than any real wait."""
    far_off = (outbox.c.channel == channel) & (outbox.c.due_at > now + 2 * _LONGEST_WAIT)
    conn.execute(update(outbox).where(far_off).values(due_at=now))


def claim(
    conn: Connection,
    channel: str,
    count: int,
    now: datetime,
    *,
    only: Sequence[int] | None = None,
    skip: Sequence[int] = (),
    least_tried: bool = False,
) -> Sequence[Row[Any]]:
    """Take due messages. One whose lease ran out may have been sent, which counts as a doubt."""
    due = _due(conn.dialect.name, only is not None, least_tried)
    wanted = {"channel": channel, "count": count, "now": now, "skip": skip, "only": only}
    if not (chosen := conn.scalars(due, wanted).all()):
        return []
    return conn.execute(_taking(conn.dialect.name), {"rows": chosen, "until": now + LEASE}).all()


# Building a statement costs more than running it, so those that every send needs are kept.
@cache
def _due(dialect: str, restricted: bool, least_tried: bool) -> Executable:
    o = outbox.c
    due = select(o.pk).where(o.channel == bindparam("channel"), o.due_at <= bindparam("now"))
    due = due.where(~one_of_later(dialect, o.pk, "skip"))
    if restricted:
        due = due.where(one_of_later(dialect, o.pk, "only"))
    due = due.order_by(o.claims, o.due_at) if least_tried else due.order_by(o.due_at)
    return due.limit(bindparam("count")).with_for_update(skip_locked=True)


@cache
def _taking(dialect: str) -> Executable:
    o = outbox.c
    taken = update(outbox).where(one_of_later(dialect, o.pk, "rows"))
    return taken.values(
        state=State.SENDING,
        due_at=bindparam("until"),
        claims=o.claims + 1,
        doubts=o.doubts + case((o.state == State.SENDING, 1), else_=0),
    ).returning(outbox)


@cache
def _finishing(dialect: str) -> Executable:
    o = outbox.c
    done = update(outbox).where(one_of_later(dialect, o.pk, "rows"))
    receipt = looked_up(dialect, o.pk, "receipts")
    return done.values(
        state=State.SENT, due_at=None, finished_at=bindparam("now"), detail="", provider_id=receipt
    )


def save_progress(conn: Connection, row: Row[Any], progress: dict[str, Any], now: datetime) -> bool:
    """Renews the lease. False when it is no longer ours."""
    o = outbox.c
    ours = update(outbox).where(o.pk == row.pk, o.claims == row.claims, o.state == State.SENDING)
    return conn.execute(ours.values(progress=progress, due_at=now + LEASE)).rowcount == 1


def record(conn: Connection, ended: Sequence[tuple[Row[Any], Outcome]], now: datetime) -> None:
    """A success is recorded whoever holds the lease by now; a failure only under our own."""
    if sent := {row.pk: end.provider_id for row, end in ended if end.result == Result.SENT}:
        receipts = {str(pk): receipt for pk, receipt in sent.items()}
        values = {"rows": list(sent), "receipts": receipts, "now": now}
        conn.execute(_finishing(conn.dialect.name), values)
    for row, outcome in ended:
        if outcome.result == Result.REFUSED and row.subscriber_pk is not None:
            subscribers.stop(conn, row.subscriber_pk, Status.REFUSED, outcome.detail)
        if outcome.result != Result.SENT:
            _release(conn, row, _after_failure(row, outcome, now))


def withhold(conn: Connection, row: Row[Any], status: Status | None, now: datetime) -> None:
    """Put back a claimed digest whose subscriber is not active."""
    if status in (Status.PAUSED, Status.REFUSED):
        # A resume makes it due. Looking again tomorrow covers one that raced with this.
        _release(conn, row, {"state": State.HELD, "due_at": now + _LONGEST_WAIT})
    else:
        _release(conn, row, _ended(State.CANCELLED, now) | {"detail": "Unsubscribed."})


def _release(conn: Connection, row: Row[Any], values: dict[str, Any]) -> None:
    o = outbox.c
    ours = update(outbox).where(o.pk == row.pk, o.claims == row.claims, o.state == State.SENDING)
    conn.execute(ours.values(values))


def _after_failure(row: Row[Any], outcome: Outcome, now: datetime) -> dict[str, Any]:
    result = outcome.result
    # The operator's error never counts against a message, or its subscriber.
    attempts = row.attempts + (result != Result.BLOCKED)
    doubts = row.doubts + (result == Result.UNKNOWN)
    values = {"attempts": attempts, "doubts": doubts, "detail": outcome.detail[:1000]}
    if result == Result.REFUSED:
        return values | _ended(State.REFUSED, now)
    if result == Result.REJECTED or attempts >= MAX_ATTEMPTS or doubts >= MAX_DOUBTS:
        return values | _ended(State.FAILED, now)
    wait = outcome.retry_after
    if wait is None:
        wait = min(_FIRST_WAIT.get(result, 0) * 2 ** min(row.attempts, 10), _LONGEST_BACK_OFF)
    elif wait < 1:
        wait = 1
    due = now + timedelta(seconds=min(wait, _LONGEST_WAIT.total_seconds()))
    return values | {"state": State.PENDING, "due_at": due}


def _ended(state: State, now: datetime) -> dict[str, Any]:
    return {"state": state, "due_at": None, "finished_at": now}
