"""The stand-in arXiv's papers, and what happens to them day by day."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from xml.sax.saxutils import escape

EARLIEST = date(2005, 9, 16)


@dataclass
class State:
    """A paper as it stands from `stamp` on."""

    stamp: date
    row: dict
    versions: tuple  # (submission time, withdrawn)
    event: str  # new, replace or edit

    @property
    def categories(self):
        raw = self.row["categories"]
        return raw.split() if isinstance(raw, str) else list(raw)

    @property
    def authors(self):
        return self.row.get("authors_raw") or ", ".join(self.row["authors"])


class Archive:
    def __init__(self, papers=(), today=None):
        self._history = {}
        self.add(*papers)
        self.today = today or max((s[0].stamp for s in self._history.values()), default=EARLIEST)

    @property
    def today(self):
        """Nothing dated later is served. Takes a date, a datetime or ISO text."""
        return self._today

    @today.setter
    def today(self, value):
        self._today = _day(value)

    def add(self, *rows):
        for row in rows:
            day = _day(row["date"])
            sent = _noon(_day(row["submitted"])) if "submitted" in row else _submitted_for(day)
            self._history[row["id"]] = [State(day, row, ((sent, False),), "new")]

    def revise(self, id, on, **changes):
        """Announce a new version."""
        self._change(id, on, changes, ((_submitted_for(_day(on)), False),))

    def withdraw(self, id, on, reason="This paper has been withdrawn by the authors"):
        self._change(id, on, {"comments": reason}, ((_submitted_for(_day(on)), True),))

    def edit(self, id, on, **changes):
        """Change metadata with no new version, as a journal reference or a cross-list does."""
        self._change(id, on, changes, ())

    def _change(self, id, on, changes, versions):
        last = self._history[id][-1]
        event = "replace" if versions else "edit"
        state = State(_day(on), last.row | changes, last.versions + versions, event)
        self._history[id].append(state)

    def first(self, id):
        return self._history[id][0]

    def current(self, id):
        states = reversed(self._history.get(id, ()))
        return next((state for state in states if state.stamp <= self.today), None)

    def public(self):
        return [state for id in list(self._history) if (state := self.current(id))]


def xml_text(value):
    return escape(re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", value or ""))


def _day(value):
    return date.fromisoformat(str(value)[:10])


def _noon(day):
    return datetime(day.year, day.month, day.day, 12, tzinfo=UTC)


def _submitted_for(day):
    return _noon(day - timedelta(days={0: 3, 6: 2}.get(day.weekday(), 1)))
