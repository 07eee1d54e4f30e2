"""Prometheus text. It holds counts and times, and no name, address or topic."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import func, select

from notifier.channels.dispatch import CHANNELS
from notifier.follows.subscribers import Status
from notifier.operations.health import LAST_TICK, health, moment, oldest_queued
from notifier.operations.status import channel_errors, queue_counts
from notifier.store import papers as paper_store
from notifier.store import state
from notifier.store.tables import subscribers, topics
from notifier.topics.library import Library


def metrics(library: Library, now: datetime) -> str:
    healthy = health(library, now).healthy
    with library.db.read() as conn:
        by_status = select(subscribers.c.status, func.count()).group_by(subscribers.c.status)
        people = dict.fromkeys(Status, 0) | {Status(name): n for name, n in conn.execute(by_status)}
        ingest, failing = state.get(conn, state.INGEST, {}), channel_errors(conn)
        waited = (now - (oldest_queued(conn) or now)).total_seconds()
        gauges = [
            _gauge("healthy", "1 when every health check passes.", int(healthy)),
            _gauge("papers", "Papers stored.", state.counter(conn, paper_store.COUNT)),
            _gauge(
                "topics",
                "Distinct topics that are matched.",
                conn.scalar(select(func.count()).select_from(topics)) or 0,
            ),
            _labelled(
                "subscribers", "Subscribers.", "status", {str(k): n for k, n in people.items()}
            ),
            _labelled("messages", "Messages in the outbox.", "state", queue_counts(conn)),
            _gauge("queue_age_seconds", "Age of the oldest queued message.", max(int(waited), 0)),
            _labelled(
                "channel_failing",
                "1 while a channel takes nothing.",
                "channel",
                {name: int(name in failing) for name in CHANNELS},
            ),
            _gauge(
                "ingest_failing", "1 when the last poll failed.", int(bool(ingest.get("error")))
            ),
            _time("last_tick", "When a tick last finished.", state.get(conn, LAST_TICK)),
            _time("last_ingest", "When a poll last worked.", ingest.get("succeeded_at")),
        ]
    return "".join(gauges)


def _head(name: str, meaning: str) -> str:
    return f"# HELP notifier_{name} {meaning}\n# TYPE notifier_{name} gauge\n"


def _gauge(name: str, meaning: str, value: int) -> str:
    return f"{_head(name, meaning)}notifier_{name} {value}\n"


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, int]) -> str:
    lines = (f'notifier_{name}{{{label}="{key}"}} {value}\n' for key, value in values.items())
    return _head(name, meaning) + "".join(lines)


def _time(name: str, meaning: str, text: str | None) -> str:
    at = moment(text)
    return _gauge(f"{name}_timestamp_seconds", meaning, int(at.timestamp()) if at else 0)
