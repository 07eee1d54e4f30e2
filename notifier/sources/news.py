"""Telling new papers from old ones that were changed. OAI-PMH has no flag for it.

A harvest settles a paper's day for good, even where that is an estimate. So a later edit never
turns history into news, while a paper that only a look-up has stored can still become news.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date

from notifier.papers.categories import within
from notifier.papers.paper import DaySource, Paper
from notifier.sources.coverage import HISTORY
from notifier.sources.days import DAY, last_day_of
from notifier.sources.records import Record, Skips
from notifier.store import papers
from notifier.store.db import Database

USUAL_CHECKS = 4 * DAY  # how long after its earliest day a paper that was not held can appear
RECENT = 14 * DAY  # how long after its month an id can first reach us
ENOUGH_IDS = 50  # to show where the ids of a window begin


@dataclass(slots=True)
class Tally:
    new: int = 0
    changed: int = 0
    skips: Skips = field(default_factory=Skips)


def settled(paper: Paper, day: date) -> Paper:
    return replace(paper, day=day, day_source=DaySource.OBSERVED)


class Sorter:
    """Stores one harvest, page by page."""

    def __init__(
        self,
        db: Database,
        tally: Tally,
        *,
        wanted: tuple[str, ...],
        since: date,
        start: date,
        first_run: bool,
    ) -> None:
        """News begins at `since`, and this harvest at `start`."""
        self._db, self._tally, self._wanted = db, tally, wanted
        self._since, self._start, self._first_run = since, start, first_run
        self._doubtful: dict[str, Record] = {}
        self._on_time: set[str] = set()  # ids that were surely given out since `start`

    def add(self, records: Iterable[Record]) -> None:
        news, old = [], []
        for record in records:
            paper, stamp = record.paper, record.stamp or record.paper.day
            first_version = paper.version <= 1
            if first_version and paper.day >= self._start:
                self._on_time.add(paper.id)
            if stamp < self._since or last_day_of(paper.id) < self._start - RECENT:
                old.append(paper)
            elif paper.day >= self._since or (
                first_version and (not self._first_run or stamp - paper.day <= USUAL_CHECKS)
            ):
                news.append(settled(paper, stamp))
            else:
                self._doubtful[paper.id] = record
        self._store(news, old)

    def finish(self) -> None:
        """Decide on papers that were submitted before the news began: held, or merely changed?

        Ids are given out at announcement, so a held paper's lies among this harvest's new ones.
        """
        lowest = min(self._on_time, default=None)
        news, old = [], []
        for record in self._doubtful.values():
            paper = record.paper
            unproven = paper.version <= 1 and len(self._on_time) < ENOUGH_IDS
            if unproven or (lowest and paper.id > lowest):
                news.append(settled(paper, record.stamp or paper.day))
            else:
                old.append(paper)
        self._doubtful.clear()
        self._store(news, old)

    def _store(self, news: list[Paper], old: list[Paper]) -> None:
        old = [settled(paper, paper.day) for paper in old]
        history = [paper for paper in old if paper.day >= self._start - HISTORY]
        older = [paper for paper in old if paper.day < self._start - HISTORY]
        store(self._db, self._tally, self._wanted, news=news, history=history, edits=older)


def store(
    db: Database,
    tally: Tally,
    wanted: tuple[str, ...],
    *,
    news: Iterable[Paper] = (),
    history: Iterable[Paper] = (),
    edits: Iterable[Paper] = (),
) -> None:
    """Only `news` counts as new. `edits` change stored papers and add none."""
    edits = list(edits)
    for batch, is_news in ((news, True), (history, False)):
        inside: list[Paper] = []
        for paper in batch:
            (inside if within(paper.categories, wanted) else edits).append(paper)
        if inside:
            stored = papers.upsert(db, inside)
            tally.new += stored.new if is_news else 0
            tally.changed += stored.changed
    if edits:
        tally.changed += papers.upsert(db, edits, add=False).changed
