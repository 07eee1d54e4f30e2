"""Filling in the 12 weeks before the first run, which momentum and matching learn from."""

import logging
from datetime import datetime, timedelta

from notifier.progress import Progress, silent
from notifier.settings import Settings
from notifier.sources import coverage, oai
from notifier.sources.client import ArxivError, Client, Patience
from notifier.sources.coverage import HISTORY, Coverage
from notifier.sources.days import DAY
from notifier.sources.news import Tally, settled, store
from notifier.store import locks, state
from notifier.store.db import Database

log = logging.getLogger(__name__)

FAILURE = "history_failure"
# A step ends between windows, never inside one: a token is an offset into a changing list, and
# is not to be trusted by the next tick.
WINDOW = 4 * DAY
REQUESTS = 7  # after this many, a step begins no further window
REST = timedelta(minutes=15)
PATIENCE = Patience(tries=4, timeout=60, sleep=15)  # history can wait for another tick


def fill_history(
    db: Database, settings: Settings, now: datetime, progress: Progress = silent
) -> bool:
    """Take one step back in time, and say whether another can follow at once.

    While arXiv fails that is False too. The state "history" says whether all is done.
    """
    with locks.hold(db, "history") as got:
        if not got or _resting(db, now):
            return False
        client = Client(db, settings, now, PATIENCE)
        while todo := _next(db, settings):
            if client.requests >= REQUESTS:
                return True
            try:
                _fill_window(db, client, *todo, progress)
            except ArxivError as error:
                log.warning("History will be filled in later. %s", error)
                with db.write() as conn:
                    state.put(conn, FAILURE, {"at": now.isoformat(), "error": str(error)})
                break
        return False


def _resting(db: Database, now: datetime) -> bool:
    with db.read() as conn:
        failure = state.get(conn, FAILURE)
        polls_fail = state.get(conn, state.INGEST, {}).get("error")
    return bool(polls_fail or (failure and abs(now - datetime.fromisoformat(failure["at"])) < REST))


def _next(db: Database, settings: Settings) -> tuple[str, Coverage] | None:
    """The set with the least history, of those whose news is in."""
    with db.read() as conn:
        todo = [
            (spec, known)
            for spec in coverage.sets(settings)
            if (known := coverage.load(conn, spec)) and known.watermark and not known.history_done
        ]
    return max(todo, key=lambda pair: pair[1].complete_from, default=None)


def _fill_window(
    db: Database, client: Client, spec: str, known: Coverage, progress: Progress
) -> None:
    # A datestamp is never before the announcement, so datestamps from a day on cover all papers
    # from that day on. Those from before `first` are a mere sample, and stay out.
    first = known.since - HISTORY
    start = max(first, known.complete_from - WINDOW)
    for page in oai.harvest(client, spec, start, known.complete_from - DAY):
        papers = [settled(record.paper, record.paper.day) for record in page.records]
        store(
            db,
            Tally(),
            coverage.wanted(client.settings),
            history=[paper for paper in papers if paper.day >= first],
            edits=[paper for paper in papers if paper.day < first],
        )
        for line in page.skips.named:
            log.warning("Skipped %s", line)
    coverage.update(db, client.settings, spec, complete_from=start)
    progress(f"History: {(known.since - start).days} of {HISTORY.days} days, back to {start}")
