"""One poll of arXiv for what is new."""

import time
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from notifier.clock import day_of
from notifier.errors import InputError
from notifier.progress import Progress, silent
from notifier.settings import Settings
from notifier.sources import coverage, oai, rss, xmldoc
from notifier.sources.client import BRIEF, ONCE, ArxivError, Client
from notifier.sources.coverage import FIRST_RUN, Coverage
from notifier.sources.days import DAY, weekday_until
from notifier.sources.news import Sorter, Tally
from notifier.store import locks, state
from notifier.store.db import Database

INTERVAL = timedelta(hours=1)  # arXiv's CDN keeps today's list this long
FIRST_RETRY = timedelta(minutes=5)
OVERLAP = 3 * DAY
SWEEP, SWEEP_EVERY = 14 * DAY, 7 * DAY
LARGE_OVERLAP, LARGE_OVERLAP_EVERY = 8_000, timedelta(hours=6)
LATEST_SECONDS, LATEST_PAPERS = 20, 300


@dataclass(frozen=True, slots=True)
class IngestReport:
    new: int = 0
    changed: int = 0
    skipped: list[str] = field(default_factory=list)  # the first 50
    source: Literal["oai", "rss"] = "oai"
    error: str | None = None
    busy: bool = False
    skipped_count: int = 0


def ingest(
    db: Database, settings: Settings, now: datetime, progress: Progress = silent
) -> IngestReport:
    """Store all that arXiv has announced or changed since the last poll. Reports its failures."""
    with locks.hold(db, state.INGEST) as got:
        if not got:
            return IngestReport(busy=True)
        client, tally = Client(db, settings, now), Tally()
        try:
            for spec, known in coverage.begin(db, settings, day_of(now)).items():
                try:
                    _poll(db, client, spec, known, now, tally, progress)
                except oai.OutOfRange as wrong:
                    since = wrong.today - FIRST_RUN
                    coverage.update(
                        db, settings, spec, since=since, complete_from=since, watermark=None
                    )
                    _poll(db, client, spec, Coverage(since, since), now, tally, progress)
            report = _report(tally)
        except ArxivError as error:
            report = _fall_back(db, settings, now, tally, error, progress)
        _record(db, report, now)
        return report


def _poll(
    db: Database,
    client: Client,
    spec: str,
    known: Coverage,
    now: datetime,
    tally: Tally,
    progress: Progress,
) -> None:
    today = day_of(now)
    reach = _reach(known, now)
    start = max(known.since, (known.watermark or known.since) - reach)
    sorter = Sorter(
        db,
        tally,
        wanted=coverage.wanted(client.settings),
        since=known.since,
        start=start,
        first_run=known.watermark is None,
    )
    # The watermark is a datestamp of arXiv's, so no clock of ours can move it past a paper.
    watermark, size = known.watermark or known.since, 0
    progress(f"Asking arXiv for {spec or 'all'} papers since {start}")
    # The CDN keeps an empty answer until midnight, so each one is followed by a different URL.
    for page in oai.harvest(client, spec, start - DAY * (known.empty_polls % 30)):
        sorter.add(page.records)
        tally.skips.merge(page.skips)
        stamps = [r.stamp for r in page.records if r.stamp and r.stamp <= (page.responded or today)]
        watermark = max([watermark, *stamps])
        size += len(page.records)
        progress(f"Read {size:,} records from arXiv: {tally.new:,} new papers")
    sorter.finish()
    done: dict[str, object] = {"empty_polls": 0 if size else known.empty_polls + 1}
    if reach:
        done |= {"overlap_at": now.timestamp(), "overlap_size": size}
    if reach == SWEEP:
        done["swept"] = today
    coverage.update(db, client.settings, spec, watermark=watermark, **done)


def _reach(known: Coverage, now: datetime) -> timedelta:
    """How far behind the watermark to start, for records that OAI-PMH serves late."""
    if known.swept is None or abs(day_of(now) - known.swept) >= SWEEP_EVERY:
        return SWEEP
    # The overlap of all arXiv is tens of megabytes: too much to ask for every hour.
    lately = 0 <= now.timestamp() - known.overlap_at < LARGE_OVERLAP_EVERY.total_seconds()
    return timedelta() if lately and known.overlap_size > LARGE_OVERLAP else OVERLAP


def _fall_back(
    db: Database,
    settings: Settings,
    now: datetime,
    tally: Tally,
    error: ArxivError,
    progress: Progress,
) -> IngestReport:
    progress("OAI-PMH failed; trying arXiv's RSS feed")
    try:
        rss.take_today(db, Client(db, settings, now, BRIEF), coverage.wanted(settings), tally)
    except ArxivError as second:
        return _report(tally, "oai", f"{error} {second}")
    return _report(tally, "rss", f"{error} Today's RSS feed was read instead.")


def _report(
    tally: Tally, source: Literal["oai", "rss"] = "oai", error: str | None = None
) -> IngestReport:
    skips = tally.skips
    return IngestReport(tally.new, tally.changed, skips.named, source, error, False, skips.count)


def _record(db: Database, report: IngestReport, now: datetime) -> None:
    moment = now.astimezone(UTC).isoformat()
    with db.write() as conn:
        last = state.get(conn, state.INGEST, {})
        outcome = {
            "attempted_at": moment,
            "succeeded_at": last.get("succeeded_at") if report.error else moment,
            "error": report.error,
            "last_new_at": moment if report.new else last.get("last_new_at"),
            "failures": last.get("failures", 0) + 1 if report.error else 0,
            "skipped": report.skipped,
        }
        state.put(conn, state.INGEST, outcome)


def poll_due(db: Database, now: datetime) -> bool:
    """Hourly; after a failure in 5 minutes, doubling up to the hour."""
    with db.read() as conn:
        last = state.get(conn, state.INGEST, {})
    if not last.get("attempted_at"):
        return True
    failures = min(last.get("failures", 0), 5)
    wait: timedelta = min(FIRST_RETRY * 2 ** (failures - 1), INTERVAL) if failures else INTERVAL
    return abs(now - datetime.fromisoformat(last["attempted_at"])) >= wait  # clocks go back too


def probe(settings: Settings, db: Database) -> None:
    """Raise NotifierError unless OAI-PMH answers."""

    def read(data: bytes) -> None:
        if xmldoc.name(xmldoc.parse(data)) != "OAI-PMH":
            raise InputError("it is not an OAI-PMH response")

    Client(db, settings, datetime.now(UTC), ONCE).get("oai", {"verb": "Identify"}, read=read)


def ingest_latest(
    db: Database, settings: Settings, now: datetime, progress: Progress = silent
) -> IngestReport:
    """Store the latest announcement day or two, quickly. It leaves the watermark alone."""
    client, tally = Client(db, settings, now, BRIEF), Tally()
    deadline = time.monotonic() + LATEST_SECONDS
    today = day_of(now)
    try:
        try:
            _take_latest(db, client, today, deadline, tally, progress)
        except oai.OutOfRange as wrong:
            _take_latest(db, client, wrong.today, deadline, tally, progress)
    except ArxivError as error:
        if tally.new:
            return _report(tally, error=str(error))
        return _fall_back(db, settings, now, tally, error, progress)
    return _report(tally)


def _take_latest(
    db: Database, client: Client, today: date, deadline: float, tally: Tally, progress: Progress
) -> None:
    wanted = coverage.wanted(client.settings)
    day, full_days = weekday_until(today), 0
    while day >= today - FIRST_RUN and full_days < 2 and tally.new < LATEST_PAPERS:
        before = tally.new
        sorter = Sorter(db, tally, wanted=wanted, since=day, start=day, first_run=True)
        progress(f"Asking arXiv for the papers of {day}")
        for spec in coverage.sets(client.settings):
            for page in oai.harvest(client, spec, day, day):
                sorter.add(page.records)
                tally.skips.merge(page.skips)
                if page.records:
                    progress(f"{tally.new:,} new papers")
                if tally.new and time.monotonic() > deadline:
                    return
        sorter.finish()
        full_days += tally.new > before
        day = weekday_until(day - DAY)
