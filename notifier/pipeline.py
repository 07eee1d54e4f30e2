"""The way of a paper: ingest, match, compose, deliver. One process and Celery both run this."""

import logging
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import func, select

from notifier.channels.dispatch import deliver
from notifier.channels.email.sender import choose_sender
from notifier.channels.email.smtp_url import smtp_server
from notifier.channels.lane import DeliveryReport
from notifier.clock import Clock, day_of
from notifier.digests.compose import compose
from notifier.digests.shortlist import shortlist
from notifier.errors import NotifierError
from notifier.follows import subscribers
from notifier.follows.sync import SyncReport, sync
from notifier.operations.alerts import watch
from notifier.operations.health import LAST_TICK, moment
from notifier.operations.pruning import prune
from notifier.progress import Progress, silent
from notifier.settings import Settings
from notifier.sources import affiliations, coverage, history, ingest, lookup
from notifier.sources.ingest import IngestReport
from notifier.store import locks, state
from notifier.store.tables import outbox, topics
from notifier.topics import registry
from notifier.topics.library import Library
from notifier.topics.matching import MATCHED, MatchReport, match

log = logging.getLogger(__name__)

_EXAMPLES = "examples_through"  # state: the last topic whose example papers were looked up
_SHORTLISTED = "shortlisted"  # state: what had been matched when affiliations were last queued
_AWAITED = "ingest_awaited"  # state: since when digests have waited for a poll
_INGEST_PATIENCE = timedelta(minutes=30)
_PAGES = 25  # affiliation pages per call; arXiv's crawl delay usually allows one


@dataclass(slots=True)
class TickReport:
    follows: SyncReport
    ingest: IngestReport | None = None  # None when arXiv was not polled
    match: MatchReport = field(default_factory=MatchReport)
    composed: int = 0
    delivery: DeliveryReport = field(default_factory=DeliveryReport)

    @property
    def errors(self) -> list[str]:
        """What failed and will be tried again."""
        polled = [self.ingest.error] if self.ingest and self.ingest.error else []
        return polled + self.match.errors + self.delivery.errors


def check_settings(settings: Settings) -> None:
    """Raise InputError for a setting that loads, yet would stop a stage at every tick."""
    coverage.wanted(settings)
    choose_sender(settings)
    smtp_server(settings)


def tick(
    library: Library,
    clock: Clock,
    progress: Progress = silent,
    *,
    offline: bool = False,
    poll: bool = True,
    stop: threading.Event | None = None,
) -> TickReport:
    """One pass of all four stages. History and affiliations come last, to hold up no digest."""
    report = TickReport(sync(library, clock()))
    if not offline:
        if poll:
            report.ingest = ingest.ingest(library.db, library.settings, clock(), progress)
        look_up_examples(library, clock())
    _wait_for_ingest(library)
    report.match = match(library, clock(), progress)
    report.composed = compose(library, clock())
    report.delivery = deliver(library, clock, stop=stop)
    finish_tick(library, clock)
    if not offline and not (stop and stop.is_set()):
        history.fill_history(library.db, library.settings, clock(), progress)
        fetch_affiliations(library, clock())
    return report


def finish_tick(library: Library, clock: Clock) -> None:
    with library.db.write() as conn:
        state.put(conn, LAST_TICK, clock().isoformat())
    watch(library, clock)
    prune(library, clock())


def send_now(library: Library, clock: Clock, subscriber_pk: int) -> tuple[int, DeliveryReport]:
    """Compose and deliver for one subscriber, off schedule. Returns how many were composed too.

    This can take a while, so doors call it in the background. Should it fail, the next tick
    does the rest.
    """
    with library.db.write() as conn:
        subscribers.make_due(conn, subscriber_pk)
    _wait_for_ingest(library)
    match(library, clock())
    composed = compose(library, clock(), [subscriber_pk])
    with library.db.read() as conn:
        queued = (outbox.c.subscriber_pk == subscriber_pk) & outbox.c.due_at.is_not(None)
        pks = list(conn.scalars(select(outbox.c.pk).where(queued)))
    return composed, deliver(library, clock, only=pks) if pks else DeliveryReport()


def ingest_is_settled(library: Library, now: datetime) -> bool:
    """False while a poll is due or under way, when a digest would go out half full.

    A poll that never ends, or that no worker takes, holds digests back for a while only.
    """
    if settled := not ingest.poll_due(library.db, now):  # or this could take the poll's lock
        with locks.hold(library.db, state.INGEST) as settled:
            pass
    with library.db.read() as conn:
        since = moment(state.get(conn, _AWAITED))
    if settled == bool(since):
        with library.db.write() as conn:
            state.put(conn, _AWAITED, "" if settled else now.isoformat())
    return settled or abs(now - (since or now)) > _INGEST_PATIENCE


def look_up_examples(library: Library, now: datetime) -> None:
    """Fetch the example papers of new topics. During an outage, they match without them."""
    with library.db.read() as conn:
        newer = topics.c.pk > state.get(conn, _EXAMPLES, 0)
        rows = conn.execute(select(topics.c.pk, topics.c.spec).where(newer)).all()
        outage = state.get(conn, state.INGEST, {}).get("error")
    if not rows or outage:
        return
    catalogue = library.catalogue
    specs = (registry.resolved(registry.from_json(row.spec), catalogue) for row in rows)
    try:
        ids = {paper_id for spec in specs for paper_id in spec.examples}
        for unknown in lookup.look_up(library.db, library.settings, ids, now):
            log.warning("arXiv has no paper %s; that example is ignored.", unknown)
    except NotifierError as error:
        log.warning("Example papers will be looked up later. %s", error)
        return
    with library.db.write() as conn:
        state.put(conn, _EXAMPLES, max(row.pk for row in rows))


def fetch_affiliations(library: Library, now: datetime) -> None:
    """Queue the papers that are about to be sent, and fetch what the crawl delay allows."""
    with library.db.read() as conn:
        matched = [state.get(conn, MATCHED), conn.scalar(select(func.max(topics.c.pk)))]
        mark = [day_of(now).isoformat(), *matched]
        likely = shortlist(conn, day_of(now)) if state.get(conn, _SHORTLISTED) != mark else None
    if likely is not None:
        affiliations.want(library.db, likely)
        with library.db.write() as conn:
            state.put(conn, _SHORTLISTED, mark)
    for _ in range(_PAGES):
        if not affiliations.fetch_next(library.db, library.settings, now):
            return


def _wait_for_ingest(library: Library) -> None:
    with locks.hold(library.db, state.INGEST, wait=True):
        pass
