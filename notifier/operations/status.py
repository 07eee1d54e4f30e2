"""Everything that `notifier status` reports."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import Connection, func, select

from notifier.channels.breaker import trouble_key
from notifier.channels.dispatch import CHANNELS
from notifier.clock import day_of
from notifier.digests.outbox import State
from notifier.digests.standing import Standing, standings
from notifier.follows import subscribers
from notifier.follows.sync import FILE
from notifier.operations.health import LAST_TICK, health, newest_day, oldest_queued
from notifier.store import papers as paper_store
from notifier.store import state
from notifier.store.tables import outbox, topics
from notifier.topics.library import Library

_BATCH = 2000


def status(library: Library, now: datetime) -> dict[str, Any]:
    verdict = health(library, now)
    with library.db.read() as conn:
        ingest, file = state.get(conn, state.INGEST, {}), state.get(conn, FILE, {})
        failing = select(topics.c.spec, topics.c.error).where(topics.c.error != "")
        return {
            "papers": state.counter(conn, paper_store.COUNT),
            "healthy": verdict.healthy,
            "problems": verdict.problems,
            "newest_day": newest_day(conn, day_of(now)),
            "last_tick": state.get(conn, LAST_TICK),
            "ingest": {key: ingest.get(key) for key in ("attempted_at", "succeeded_at", "error")},
            "history": state.get(conn, state.HISTORY),
            "follows_file": {key: file.get(key) for key in ("path", "error", "warnings")},
            "topic_errors": {spec["name"]: error for spec, error in conn.execute(failing)},
            "queue": queue_counts(conn) | {"oldest": oldest_queued(conn)},
            "channel_errors": channel_errors(conn),
            "subscribers": [
                standing_as_json(standing) for standing in everyone_standing(conn, now)
            ],
        }


def queue_counts(conn: Connection) -> dict[str, int]:
    counted = conn.execute(select(outbox.c.state, func.count()).group_by(outbox.c.state))
    return dict.fromkeys(map(str, State), 0) | dict(counted.all())


def channel_errors(conn: Connection) -> dict[str, str]:
    troubles = {name: state.get(conn, trouble_key(name)) for name in CHANNELS}
    return {name: trouble["detail"] for name, trouble in troubles.items() if trouble}


def everyone_standing(conn: Connection, now: datetime) -> Iterator[Standing]:
    everyone = iter(subscribers.everyone(conn))
    while batch := list(islice(everyone, _BATCH)):
        yield from standings(conn, batch, now)


def standing_as_json(standing: Standing) -> dict[str, Any]:
    subscriber = standing.subscriber
    return {
        "name": subscriber.name,
        "channel": subscriber.channel,
        "status": subscriber.status,
        "schedule": str(subscriber.schedule),
        "timezone": subscriber.timezone,
        "follows": standing.follows,
        "last_digest": standing.last_digest,
        "next_digest": standing.next_digest,
        "why_nothing": standing.why_nothing or None,
    }
