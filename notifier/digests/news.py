"""The matches that a follow's cursor has not covered, loaded once for all who share them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, Date, Integer, select, union_all

from notifier.store.sql import given
from notifier.store.tables import matches

_KEPT = 500_000  # matches held in memory


class Window(NamedTuple):
    """A topic's matches up to `matched_rev` and today, less those that a cursor covers."""

    topic_pk: int
    fits: int
    matched_rev: int
    covered_seq: int
    covered_day: date


class News(NamedTuple):
    why: dict[int, str]  # by paper, best first
    days: dict[int, date]
    oldest: date
    lowest_pk: int

    def since(self, day: date) -> "News":
        if day <= self.oldest:
            return self
        return _news([(pk, why, self.days[pk]) for pk, why in self.why.items()], day)


class Newsroom:
    """A cache for one day. Subscribers on one schedule mostly have the same windows."""

    def __init__(self, today: date) -> None:
        self._today = today
        self._loaded: dict[Window, News] = {}
        self._pks: dict[int, int] = {}
        self._size = 0

    def load(self, conn: Connection, windows: Iterable[Window]) -> dict[Window, News]:
        """In one query."""
        wanted = set(windows)
        if self._size > _KEPT:
            self._loaded, self._size = {}, 0
        if missing := [window for window in wanted if window not in self._loaded]:
            found = self._query(conn, missing)
            for position, window in enumerate(missing):
                ranked = sorted(found[position], reverse=True)
                self._loaded[window] = _news([(pk, why, day) for _, day, pk, why in ranked])
                self._size += len(ranked) + 1
        return {window: self._loaded[window] for window in wanted}

    def _query(
        self, conn: Connection, windows: list[Window]
    ) -> dict[int, list[tuple[float, date, int, str]]]:
        columns = {name: Integer() for name in ("position", "topic", "upto", "seq")}
        rows = [
            (position, w.topic_pk, w.matched_rev, w.covered_seq, w.covered_day)
            for position, w in enumerate(windows)
        ]
        w, m = given(conn, {**columns, "day": Date()}, rows), matches.c
        inside = (
            select(w.c.position, m.score, m.day, m.paper_pk, m.why)
            .join_from(w, matches, m.topic_pk == w.c.topic)
            .where(m.seq <= w.c.upto, m.day <= self._today)
        )
        later_days = inside.where(m.day > w.c.day)
        stored_late = inside.where(m.seq > w.c.seq, m.day <= w.c.day)
        found = defaultdict(list)
        for position, score, day, pk, why in conn.execute(union_all(later_days, stored_late)).all():
            # With one number object for each paper, comparing follows stays in the CPU's cache.
            found[position].append((score, day, self._pks.setdefault(pk, pk), why))
        return found


def _news(ranked: list[tuple[int, str, date]], since: date = date.min) -> News:
    days = {pk: day for pk, _, day in ranked if day >= since}
    why = {pk: why for pk, why, _ in ranked if pk in days}
    return News(why, days, min(days.values(), default=date.max), min(days, default=0))
