"""Which days of which OAI sets have been harvested."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

from sqlalchemy import Connection

from notifier.errors import InputError
from notifier.papers.categories import oai_set, resolve
from notifier.settings import Settings
from notifier.sources.days import DAY
from notifier.store import state
from notifier.store.db import Database

KEY = "harvest"
FIRST_RUN = 7 * DAY
HISTORY = 84 * DAY

_DAYS = ("since", "complete_from", "watermark", "swept")


@dataclass(frozen=True, slots=True)
class Coverage:
    since: date  # the first day of news; all before it is history
    complete_from: date
    watermark: date | None = None  # the latest datestamp, once a harvest has ended
    swept: date | None = None
    empty_polls: int = 0  # in a row
    overlap_at: float = 0  # when the overlap was last read
    overlap_size: int = 0  # and how many records it had

    @property
    def history_done(self) -> bool:
        return self.complete_from <= self.since - HISTORY


def wanted(settings: Settings) -> tuple[str, ...]:
    """The archives and categories to ingest. Empty is all of arXiv."""
    try:
        chosen = {resolve(name) for name in settings.archives}
    except InputError as error:
        raise InputError(f"NOTIFIER_ARCHIVES: {error}") from None
    return tuple(sorted(c for c in chosen if "." not in c or c.partition(".")[0] not in chosen))


def sets(settings: Settings) -> list[str]:
    return [oai_set(name) for name in wanted(settings)] or [""]


def load(conn: Connection, spec: str) -> Coverage | None:
    """A set's own record, or that of a wider set which got further."""
    found = [
        _from_json(saved)
        for wider, saved in sorted(state.get(conn, KEY, {}).items(), reverse=True)
        if not wider or f"{spec}:".startswith(f"{wider}:")
    ]
    return max(found, key=lambda coverage: coverage.watermark or date.min, default=None)


def begin(db: Database, settings: Settings, today: date) -> dict[str, Coverage]:
    """Each wanted set's coverage. It is saved at once, so that a failed first run loses no day."""
    with db.write() as conn:
        saved = _lock(conn)
        marks = [mark for c in saved.values() if (mark := _from_json(c).watermark)]
        since = min(today - FIRST_RUN, max(marks, default=today))
        found = {}
        for spec in sets(settings):
            known = load(conn, spec)
            if known is None or (known.watermark is None and known.since > today):
                known = Coverage(since, since)
            found[spec] = known
        _save(conn, settings, saved | {spec: _to_json(asdict(c)) for spec, c in found.items()})
    return found


def update(db: Database, settings: Settings, spec: str, **changes: Any) -> None:
    with db.write() as conn:
        saved = _lock(conn)
        if known := load(conn, spec):
            _save(conn, settings, saved | {spec: _to_json(asdict(known) | changes)})


def _lock(conn: Connection) -> dict[str, Any]:
    state.advance(conn, KEY, 0)  # A poll and a step of history may end at the same moment.
    return dict(state.get(conn, KEY, {}))


def _save(conn: Connection, settings: Settings, saved: dict[str, Any]) -> None:
    state.put(conn, KEY, saved)
    active = [load(conn, spec) for spec in sets(settings)]
    polled = [coverage for coverage in active if coverage and coverage.watermark]
    if len(polled) == len(active):
        history = {
            "complete_from": max(coverage.complete_from for coverage in polled).isoformat(),
            "done": all(coverage.history_done for coverage in polled),
        }
        state.put(conn, state.HISTORY, history)
    elif history := state.get(conn, state.HISTORY):  # A set was added.
        starts = [coverage.since.isoformat() for coverage in active if coverage]
        state.put(conn, state.HISTORY, {"complete_from": max(starts), "done": False})


def _to_json(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {name: fields[name].isoformat() for name in _DAYS if fields[name]}


def _from_json(saved: dict[str, Any]) -> Coverage:
    days: dict[str, Any] = {name: date.fromisoformat(saved[name]) for name in _DAYS if saved[name]}
    return Coverage(**saved | days)
