"""Whether the service is doing its job, judged by the database alone."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import Connection, func, select

from notifier.channels.breaker import trouble_key
from notifier.channels.dispatch import CHANNELS
from notifier.clock import day_of
from notifier.digests.outbox import State
from notifier.follows.sync import FILE
from notifier.store import state
from notifier.store.tables import outbox, papers
from notifier.topics.library import Library

LAST_TICK = "last_tick"  # state: when one last finished

TICK_AGE = timedelta(hours=2)  # leaves room for an hourly cron job
QUEUE_AGE = timedelta(hours=1)
OUTAGE_AGE = timedelta(hours=6)
QUIET_WEEKDAYS = 2
_ANNOUNCED_BY = timedelta(hours=6)  # UTC; a day's papers are in by then


@dataclass(frozen=True, slots=True)
class Health:
    problems: list[str]  # without personal data or paths, since /healthz is public

    @property
    def healthy(self) -> bool:
        return not self.problems


def health(library: Library, now: datetime) -> Health:
    with library.db.read() as conn:
        checks = (_ticks, _papers, _polls, _queue, _follows_file)
        return Health([problem for check in checks if (problem := check(conn, now))])


def moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def newest_day(conn: Connection, today: date) -> date | None:
    day: date | None = conn.scalar(select(func.max(papers.c.day)).where(papers.c.day <= today))
    return day


def oldest_queued(conn: Connection) -> datetime | None:
    first = select(outbox.c.created_at).order_by(outbox.c.pk).limit(1)
    found = (conn.scalar(first.where(outbox.c.state == s)) for s in (State.PENDING, State.SENDING))
    return min(filter(None, found), default=None)


def _ticks(conn: Connection, now: datetime) -> str | None:
    if (last := moment(state.get(conn, LAST_TICK))) is None:
        return "No tick has finished yet."
    return f"No tick has finished since {_utc(last)}." if now - last > TICK_AGE else None


def _papers(conn: Connection, now: datetime) -> str | None:
    if (newest := newest_day(conn, day_of(now))) is None:
        return "No papers are stored yet."
    expected = day_of(now - _ANNOUNCED_BY)
    days = (newest + timedelta(days=n + 1) for n in range(min((expected - newest).days, 7)))
    if sum(day.weekday() < 5 for day in days) >= QUIET_WEEKDAYS:
        return f"No new paper has come since {newest}."
    return None


def _polls(conn: Connection, now: datetime) -> str | None:
    last = state.get(conn, state.INGEST, {})
    worked = moment(last.get("succeeded_at"))
    if last.get("error") and (worked is None or now - worked > OUTAGE_AGE):
        return "Reading arXiv fails" + (f"; it last worked at {_utc(worked)}." if worked else ".")
    return None


def _queue(conn: Connection, now: datetime) -> str | None:
    o, late = outbox.c, now - QUEUE_AGE
    if (oldest_queued(conn) or now) >= late:
        return None
    # A digest that a resume has just released is old, yet nothing is holding it up.
    failing = [name for name in CHANNELS if state.get(conn, trouble_key(name))]
    # A full mailbox (RFC 3463's X.2.2) is its owner's to mend, and would mask alerts for days.
    full = o.detail.like("% _.2.2 %")
    tried = ((o.attempts > 0) | (o.doubts > 0)) & ~full
    held_up = tried | (o.due_at < late) | o.channel.in_(failing)
    queued = o.state.in_((State.PENDING, State.SENDING)) & (o.created_at < late)
    oldest = conn.scalar(select(o.created_at).where(queued, held_up).order_by(o.pk).limit(1))
    return f"A message has been queued since {_utc(oldest)}." if oldest else None


def _follows_file(conn: Connection, now: datetime) -> str | None:
    broken = state.get(conn, FILE, {}).get("error")
    return "The follows file cannot be read; the last good follows apply." if broken else None


def _utc(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
