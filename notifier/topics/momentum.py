"""How busy a topic is, and whether that is changing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, ScalarSelect, func, select

from notifier.store import state
from notifier.store.sql import one_of
from notifier.store.tables import matches, papers, topics

WEEKS = 12
PERIOD = 4  # weeks
# A week with under this share of the busiest week's papers is a hole in the stored history.
# The quietest real week, around New Year, has about half.
THIN = 0.2


@dataclass(frozen=True, slots=True)
class Momentum:
    """A figure that the stored history cannot support is None."""

    today: date
    weeks: tuple[int | None, ...]  # oldest first; the last one ends today
    all_recent: int  # papers on any topic in the last four weeks
    narrowed: bool = False  # only some archives are ingested

    @property
    def recent(self) -> int | None:
        return _total(self.weeks[-PERIOD:])

    @property
    def previous(self) -> int | None:
        return _total(self.weeks[-2 * PERIOD : -PERIOD])

    @property
    def change_percent(self) -> float | None:
        if self.recent is None or not self.previous:
            return None
        return 100 * (self.recent - self.previous) / self.previous

    @property
    def share_percent(self) -> float | None:
        if self.recent is None or not self.all_recent:
            return None
        return 100 * self.recent / self.all_recent

    @property
    def per_week(self) -> float | None:
        """What a follower can expect, from the latest weeks that are known."""
        known = [count for count in self.weeks if count is not None][-PERIOD:]
        return sum(known) / len(known) if known else None

    @property
    def starts(self) -> tuple[date, ...]:
        return week_starts(self.today)

    @property
    def sentence(self) -> str:
        if self.recent is None:
            return "History is still being collected."
        first = f"{_papers(self.recent).capitalize()} in the last four weeks{self._comparison()}."
        if self.previous is None:
            return f"{first}{self._share()} Earlier history is still being collected."
        return first + self._share()

    @property
    def sparkline(self) -> str:
        """One character a week; a dot for a week that is not known."""
        top = max((count or 0 for count in self.weeks), default=0) or 1
        return "".join("·" if n is None else "▁▂▃▄▅▆▇█"[-(-7 * n // top)] for n in self.weeks)

    def as_json(self) -> dict[str, Any]:
        change, share = self.change_percent, self.share_percent
        return {
            "recent": self.recent,
            "previous": self.previous,
            "change_percent": None if change is None else round(change, 1),
            "share_percent": None if share is None else round(share, 3),
            "weeks": [
                {"start": start.isoformat(), "count": count}
                for start, count in zip(self.starts, self.weeks, strict=True)
            ],
        }

    def _comparison(self) -> str:
        change = self.change_percent
        if self.previous is None:
            return ""
        if change is None:
            return ", after none in the four weeks before" if self.recent else " or the four before"
        if not self.recent:
            return f", after {self.previous:,} in the four weeks before"
        if change == 0:
            return ", the same as in the four weeks before"
        if round(change) == 0:
            return ", about the same as in the four weeks before"
        return f", {'up' if change > 0 else 'down'} {abs(change):,.0f}% on the four weeks before"

    def _share(self) -> str:
        if not (share := self.share_percent):
            return ""
        figure = "Under 0.1%" if share < 0.05 else f"{share:.{1 if share < 10 else 0}f}%"
        whole = "new papers in the archives covered here" if self.narrowed else "all new papers"
        return f" {figure} of {whole}."


@dataclass(frozen=True, slots=True)
class Backdrop:
    """What the store holds for the twelve weeks that end today."""

    today: date
    known: tuple[bool, ...]  # per week: is it stored whole?
    all_recent: int
    narrowed: bool

    def momentum(self, per_day: Mapping[date, int]) -> Momentum:
        return self.weekly_momentum(_weekly(per_day, self.today))

    def weekly_momentum(self, weekly: Iterable[int]) -> Momentum:
        weeks = tuple(n if known else None for n, known in zip(weekly, self.known, strict=True))
        return Momentum(self.today, weeks, self.all_recent, self.narrowed)


@lru_cache(maxsize=8)
def week_starts(today: date) -> tuple[date, ...]:
    return tuple(today - timedelta(days=7 * back - 1) for back in range(WEEKS, 0, -1))


def papers_per_day(conn: Connection, today: date) -> dict[date, int]:
    # One more week shows whether the first one is whole.
    in_view = papers.c.day.between(week_starts(today)[0] - timedelta(days=7), today)
    rows = conn.execute(select(papers.c.day, func.count()).where(in_view).group_by(papers.c.day))
    return dict(rows.all())


def backdrop(
    conn: Connection, today: date, per_day: Mapping[date, int], narrowed: bool
) -> Backdrop:
    starts, weekly = week_starts(today), _weekly(per_day, today)
    floor = THIN * max(weekly)
    harvested_from, polled_on = _harvested(conn)
    first_batch = _first_batch(per_day, harvested_from)

    def is_whole(start: date, count: int) -> bool:
        opens = _first_weekday(start)
        if count > floor:
            return min(first_batch, harvested_from) <= opens
        # A small archive has thin weeks, and empty ones, that are no holes.
        harvested = harvested_from <= opens and (polled_on - start).days >= 5
        return narrowed and harvested and first_batch <= opens

    known = tuple(map(is_whole, starts, weekly))
    return Backdrop(today, known, sum(weekly[-PERIOD:]), narrowed)


def of_topics(conn: Connection, topic_pks: Iterable[int], scene: Backdrop) -> dict[int, Momentum]:
    m = matches.c

    def count(start: date) -> ScalarSelect[int]:
        week = m.day.between(start, start + timedelta(days=6))
        return select(func.count()).where(m.topic_pk == topics.c.pk, week).scalar_subquery()

    wanted = list(topic_pks)
    query = select(topics.c.pk, *map(count, week_starts(scene.today)))
    rows = conn.execute(query.where(one_of(conn, topics.c.pk, wanted))).all()
    found = {pk: weekly for pk, *weekly in rows}
    return {pk: scene.weekly_momentum(found.get(pk, [0] * WEEKS)) for pk in wanted}


def _harvested(conn: Connection) -> tuple[date, date]:
    """The first and the last day that polls and history have read whole."""
    first = state.get(conn, state.HISTORY, {}).get("complete_from")
    last = state.get(conn, state.INGEST, {}).get("succeeded_at")
    return (
        date.fromisoformat(first) if first else date.max,
        datetime.fromisoformat(last).date() if last else date.min,
    )


def _first_batch(per_day: Mapping[date, int], harvested_from: date) -> date:
    """The first day with a real batch, as opposed to a stray look-up or an edited paper."""
    # While history comes in, most days hold strays alone, so harvested days set the measure.
    sizes = sorted([n for day, n in per_day.items() if day >= harvested_from] or per_day.values())
    usual = sizes[len(sizes) * 3 // 4] if sizes else 0
    return min((day for day, n in per_day.items() if n > THIN * usual), default=date.max)


def _first_weekday(day: date) -> date:
    """Nothing is announced at weekends, so a week that lacks only those days is whole."""
    return day + timedelta(days=7 - day.weekday() if day.weekday() >= 5 else 0)


def _weekly(per_day: Mapping[date, int], today: date) -> list[int]:
    weekly = [0] * WEEKS
    for day, count in per_day.items():
        if 0 <= (back := (today - day).days // 7) < WEEKS:
            weekly[WEEKS - 1 - back] += count
    return weekly


def _total(weeks: tuple[int | None, ...]) -> int | None:
    return None if None in weeks else sum(count or 0 for count in weeks)


def _papers(count: int) -> str:
    return {0: "no papers", 1: "1 paper"}.get(count, f"{count:,} papers")
