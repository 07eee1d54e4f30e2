"""The compose stage: a digest in the outbox for each subscriber who is due and has news.

Drafts are made without locks. The unique key on subscriber and period then picks one winner
among composers that raced, and only the winner's cursors move, in the same transaction.
"""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cache

from sqlalchemy import ColumnElement, Connection, bindparam, case, or_, select, union_all, update

from notifier.digests.content import pack
from notifier.digests.drafting import Draft, Drafter
from notifier.digests.outbox import DIGEST, State
from notifier.follows.schedule import Schedule
from notifier.follows.subscribers import LOOK_BACK, Status, Subscriber
from notifier.store import state
from notifier.store.sql import one_of, one_of_later, upsert
from notifier.store.tables import follows, outbox, subscribers
from notifier.topics.library import Library
from notifier.topics.matching import MATCHED

BATCH = 500
_LONGEST_WAIT = timedelta(days=8)  # a due time further off was set by a clock that ran ahead


def due_subscribers(library: Library, now: datetime) -> list[int]:
    with library.db.read() as conn:
        due = _due(now, state.get(conn, MATCHED, 0))
        # Joined by OR, these would make SQLite read every subscriber at every tick.
        each = (select(subscribers.c.pk).where(reason) for reason in due)
        return sorted(set(conn.scalars(union_all(*each))))


def compose(library: Library, now: datetime, pks: Sequence[int] | None = None) -> int:
    """Compose for those of `pks` who are due, or for all who are. Returns how many digests."""
    pks = due_subscribers(library, now) if pks is None else pks
    if not pks:
        return 0
    drafter = Drafter(library, now)
    return sum(_batch(library, drafter, pks[i : i + BATCH]) for i in range(0, len(pks), BATCH))


def _due(now: datetime, matched: int) -> tuple[ColumnElement[bool], ...]:
    s = subscribers.c
    return s.due_at <= now, s.due_at > now + _LONGEST_WAIT, s.awaits_rev < matched


def _batch(library: Library, drafter: Drafter, pks: Sequence[int]) -> int:
    now, s = drafter.now, subscribers.c
    with library.db.read() as conn:
        matched = state.get(conn, MATCHED, 0)
        outage = bool(state.get(conn, state.INGEST, {}).get("error"))
        query = select(subscribers).where(one_of(conn, s.pk, pks), s.status == Status.ACTIVE)
        rows = conn.execute(query.where(or_(*_due(now, matched))).order_by(s.pk)).all()
        drafts = drafter.draft(conn, [Subscriber.from_row(row) for row in rows], matched)
    if not drafts:
        return 0
    with library.db.write() as conn:
        present = _lock(conn, drafts)
        drafts = [draft for draft in drafts if draft.subscriber.pk in present]
        won = _insert(conn, [draft for draft in drafts if draft.content], now)
        _advance(conn, won, drafter.today)
        done = won + [draft for draft in drafts if not draft.content]
        _reschedule(conn, done, now, matched, outage)
    return len(won)


def _lock(conn: Connection, drafts: Sequence[Draft]) -> set[int]:
    """Those not deleted meanwhile, locked in one order so that composers cannot deadlock."""
    these = one_of(conn, subscribers.c.pk, (draft.subscriber.pk for draft in drafts))
    query = select(subscribers.c.pk).where(these).order_by(subscribers.c.pk)
    return set(conn.scalars(query.with_for_update(key_share=True)))


def _insert(conn: Connection, drafts: Sequence[Draft], now: datetime) -> list[Draft]:
    if not drafts:
        return []
    rows = [
        {
            "uid": secrets.token_hex(16),
            "kind": DIGEST,
            "subscriber_pk": draft.subscriber.pk,
            "period": draft.subscriber.digests + 1,
            "channel": draft.subscriber.channel,
            "address": draft.subscriber.address,
            "state": State.PENDING,
            "due_at": now,
            "created_at": now,
            "papers": len(draft.covered),
            "last_paper_pk": max(draft.covered),
            "content": draft.content,
            "covered": pack(draft.covered),
        }
        for draft in drafts
    ]
    # With RETURNING this would be one huge statement, which takes PostgreSQL's driver far longer.
    conn.execute(upsert(conn, outbox).on_conflict_do_nothing(), rows)
    ours = one_of(conn, outbox.c.uid, (str(row["uid"]) for row in rows))
    won = set(conn.scalars(select(outbox.c.subscriber_pk).where(ours)).all())
    return [draft for draft in drafts if draft.subscriber.pk in won]


def _advance(conn: Connection, won: Sequence[Draft], today: date) -> None:
    counted = one_of(conn, subscribers.c.pk, (draft.subscriber.pk for draft in won))
    conn.execute(update(subscribers).where(counted).values(digests=subscribers.c.digests + 1))
    by_rev = defaultdict(list)  # one key, unless a match pass is under way
    for draft in won:
        for reading in draft.readings:
            if reading.since <= today:
                by_rev[reading.window.matched_rev].append(reading.pk)
    # A start that the drafter brought back from the future stays there, or it would slide along.
    since = case((follows.c.since > today, today - LOOK_BACK), else_=follows.c.since)
    for rev, pks in by_rev.items():
        moved = update(follows).where(one_of(conn, follows.c.pk, pks))
        conn.execute(moved.values(covered_seq=rev, covered_day=today, since=since))


def _reschedule(
    conn: Connection, drafts: Sequence[Draft], now: datetime, matched: int, outage: bool
) -> None:
    """Leaves alone whoever changed something, or was sent a digest, since the draft."""
    alike = defaultdict(list)
    next_slot = cache(Schedule.next_after)
    midnight = datetime.combine(now.astimezone(UTC).date() + timedelta(days=1), time(), UTC)
    for draft in drafts:
        subscriber = draft.subscriber
        # A first digest, or one that an outage left empty, goes out as soon as there is news:
        # with the next papers matched, or the next day's, if they are stored already.
        owed = not draft.content and (outage or not subscriber.digests)
        waits = owed or subscriber.schedule.kind == "instant"
        slot = midnight if waits else next_slot(subscriber.schedule, now, subscriber.timezone)
        period = subscriber.digests + bool(draft.content)
        alike[subscriber.revision, period, slot, matched if waits else None].append(subscriber.pk)
    rows = [
        {"rows": pks, "seen": seen, "period": period, "due_at": slot, "awaits_rev": awaited}
        for (seen, period, slot, awaited), pks in alike.items()
    ]
    s = subscribers.c
    unchanged = (s.revision == bindparam("seen")) & (s.digests == bindparam("period"))
    these = update(subscribers).where(one_of_later(conn.dialect.name, s.pk, "rows"), unchanged)
    if rows:
        conn.execute(these.values(looked_at=now), rows)
