"""Deleting old papers, digests and notices, so that nothing can be sent again or go missing."""

import logging
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from filelock import FileLock
from sqlalchemy import Connection, delete, func, select, update

from notifier.clock import day_of
from notifier.digests.content import unpack
from notifier.digests.outbox import DIGEST, NOTICE, State
from notifier.follows.subscribers import LOOK_BACK, Status
from notifier.operations.health import newest_day
from notifier.store import locks, state
from notifier.store import papers as paper_store
from notifier.store.db import Database
from notifier.store.sql import one_of
from notifier.store.tables import matches, outbox, papers, subscribers, topics
from notifier.topics import registry
from notifier.topics.library import Library
from notifier.topics.matching import MATCH_LOCK

log = logging.getLogger(__name__)

NOTICE_LIFE = timedelta(days=3)
# Sources disagree on a paper's day. Deleting only this far behind the horizon keeps one from
# coming back, as news, under a slightly later day.
MARGIN = timedelta(days=14)

_PRUNED = "pruned_on"  # state: the day of the last whole run
_DROPPED = "index_horizon"  # state: the horizon that the index was last trimmed to
_BATCH = 2000  # rows per transaction
_OVER = (State.SENT, State.CANCELLED)  # any other digest may still be delivered


@dataclass(slots=True)
class Pruned:
    papers: int = 0
    digests: int = 0
    notices: int = 0


def prune(library: Library, now: datetime) -> Pruned:
    """Does its work once a day. A run that is cut short is finished by the next call."""
    db, today, pruned = library.db, day_of(now), Pruned()
    with db.read() as conn:
        if state.get(conn, _PRUNED) == today.isoformat():
            return pruned
    with locks.hold(db, MATCH_LOCK) as got:  # or the matcher could store matches of deleted papers
        if not got:
            return pruned
        pruned.notices = _delete_notices(db, now)
        with db.read() as conn:
            horizon = _horizon(conn, library.settings.keep_days, today)
        if horizon:
            pruned.papers = _delete_papers(library, horizon)
            pruned.digests = _delete_digests(db, horizon - MARGIN)
        _trim_index(library)
        with db.write() as conn:
            state.put(conn, _PRUNED, today.isoformat())
    if pruned.papers or pruned.digests:
        log.info("Pruned", extra={"papers": pruned.papers, "digests": pruned.digests})
    return pruned


def _delete_notices(db: Database, now: datetime) -> int:
    """They hold the addresses of people who may never have confirmed."""
    o = outbox.c
    stale = ~o.finished_at.between(now - NOTICE_LIFE, now + NOTICE_LIFE)  # clocks run ahead too
    over = o.subscriber_pk.is_(None) & (o.kind == NOTICE) & o.due_at.is_(None)
    with db.write() as conn:
        return conn.execute(delete(outbox).where(over, stale)).rowcount


def _horizon(conn: Connection, keep_days: int | None, today: date) -> date | None:
    """Counted from the newest paper, which a clock that jumps ahead cannot move."""
    if keep_days is None or (newest := newest_day(conn, today)) is None:
        return None
    if keep_days >= (newest - date.min - MARGIN).days:
        return None
    horizon = newest - timedelta(days=keep_days)
    # After a long stop, papers can be old and still owed to someone.
    s = subscribers.c
    last_look = func.min(func.coalesce(s.looked_at, s.created_at))
    looked = conn.scalar(select(last_look).where(s.status == Status.ACTIVE))
    return min(horizon, day_of(looked) - LOOK_BACK) if looked else horizon


def _delete_papers(library: Library, horizon: date) -> int:
    old = papers.c.day < horizon - MARGIN
    with library.db.read() as conn:
        doomed = sorted(set(conn.scalars(select(papers.c.pk).where(old))) - _needed(library, conn))
    count = 0
    for start in range(0, len(doomed), _BATCH):
        with library.db.write() as conn:
            state.advance(conn, paper_store.REV, 0)  # takes the lock that ingest writes under
            if horizon.isoformat() > state.get(conn, paper_store.HORIZON, ""):
                state.put(conn, paper_store.HORIZON, horizon.isoformat())
            these = one_of(conn, papers.c.pk, doomed[start : start + _BATCH])
            gone = conn.scalars(delete(papers).where(these, old).returning(papers.c.pk)).all()
            conn.execute(delete(matches).where(one_of(conn, matches.c.paper_pk, gone)))
            state.advance(conn, paper_store.COUNT, -len(gone))
            state.put(conn, _DROPPED, "")
        count += len(gone)
    return count


def _needed(library: Library, conn: Connection) -> set[int]:
    """The papers that topics learn from, and those of digests that are not delivered."""
    catalogue = library.catalogue
    specs = (registry.from_json(spec) for spec in conn.scalars(select(topics.c.spec)))
    ids = {id_ for spec in specs for id_ in registry.resolved(spec, catalogue).papers}
    needed = set(paper_store.pks_of(conn, ids).values())
    open_ = select(outbox.c.covered).where(outbox.c.state.in_(set(State) - set(_OVER)))
    for covered in conn.scalars(open_.execution_options(yield_per=_BATCH)):
        needed.update(unpack(covered))
    return needed


def _delete_digests(db: Database, before: date) -> int:
    """A digest is what keeps its papers from being sent again, so it outlives them all.

    Each subscriber's latest one stays, for `status`.
    """
    o = outbox.c
    midnight = datetime.fromisoformat(f"{before}T00:00Z")
    old = select(o.pk, o.covered).join(subscribers).order_by(o.pk).limit(_BATCH)
    old = old.where(o.kind == DIGEST, o.state.in_(_OVER), o.created_at < midnight)
    old = old.where(o.period < subscribers.c.digests)
    count = after = 0
    while True:
        with db.read() as conn:
            covers = {pk: unpack(data) for pk, data in conn.execute(old.where(o.pk > after))}
            named = one_of(conn, papers.c.pk, {pk for pks in covers.values() for pk in pks})
            stored = set(conn.scalars(select(papers.c.pk).where(named)))
        if not covers:
            return count
        spent = [pk for pk, pks in covers.items() if stored.isdisjoint(pks)]
        with db.write() as conn:
            still = one_of(conn, o.pk, spent) & o.state.in_(_OVER)
            count += conn.execute(delete(outbox).where(still)).rowcount
        after = max(covers)


def _trim_index(library: Library) -> None:
    with library.db.read() as conn:
        horizon = state.get(conn, paper_store.HORIZON)
        if state.get(conn, _DROPPED) == horizon:
            return
    before, index = date.fromisoformat(horizon) - MARGIN, library.index()
    with FileLock(index.path.with_suffix(".lock")):
        index.drop_before(before)
    with library.db.write() as conn:
        # The index forgets by day. A new rev puts the old papers that were kept back into it.
        rev = state.advance(conn, paper_store.REV)
        conn.execute(update(papers).where(papers.c.day < before).values(rev=rev))
        state.put(conn, _DROPPED, horizon)
    library.release()
