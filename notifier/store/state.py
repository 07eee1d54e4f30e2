"""Small named values and counters."""

from typing import Any

from sqlalchemy import Connection, select

from notifier.store.sql import upsert
from notifier.store.tables import counters, states

# Written by `sources`, and read all over.
INGEST = "ingest"  # the last poll: attempted_at, succeeded_at, error; also the name of its lock
HISTORY = "history"  # complete_from, done


def get(conn: Connection, key: str, default: Any = None) -> Any:
    value = conn.scalar(select(states.c.value).where(states.c.key == key))
    return default if value is None else value


def put(conn: Connection, key: str, value: Any) -> None:
    statement = upsert(conn, states).values(key=key, value=value)
    conn.execute(statement.on_conflict_do_update(index_elements=["key"], set_={"value": value}))


def counter(conn: Connection, name: str) -> int:
    return conn.scalar(select(counters.c.value).where(counters.c.name == name)) or 0


def advance(conn: Connection, name: str, by: int = 1) -> int:
    """Add to a counter and return it. Its row stays locked until the transaction ends."""
    statement = upsert(conn, counters).values(name=name, value=by)
    added = statement.on_conflict_do_update(
        index_elements=["name"], set_={"value": counters.c.value + by}
    )
    return int(conn.execute(added.returning(counters.c.value)).scalar_one())
