"""Limits of the form "n times in a window", shared by all processes."""

from datetime import datetime, timedelta
from hashlib import sha256

from sqlalchemy import Connection, delete

from notifier.store.sql import upsert
from notifier.store.tables import throttles


def allow(conn: Connection, key: str, limit: int, window: timedelta, now: datetime) -> bool:
    """Count one use and say whether it is within the limit. Only a hash of the key is kept."""
    hashed = sha256(key.encode()).hexdigest()[:32]
    conn.execute(delete(throttles).where(throttles.c.expires_at <= now))
    statement = upsert(conn, throttles).values(key=hashed, expires_at=now + window, count=1)
    counted = statement.on_conflict_do_update(
        index_elements=["key"], set_={"count": throttles.c["count"] + 1}
    )
    return bool(conn.execute(counted.returning(throttles.c["count"])).scalar_one() <= limit)
