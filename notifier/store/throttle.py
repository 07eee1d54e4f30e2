"""Limits of the form "n times in a window", shared by all processes."""

from datetime import datetime, timedelta
from hashlib import sha256

from sqlalchemy import Connection, delete, select

from notifier.store.sql import upsert
from notifier.store.tables import throttles


def allow(conn: Connection, key: str, limit: int, window: timedelta, now: datetime) -> bool:
    """Count one use and say whether it is within the limit. Only a hash of the key is kept."""
    conn.execute(delete(throttles).where(throttles.c.expires_at <= now))
    statement = upsert(conn, throttles).values(key=_hashed(key), expires_at=now + window, count=1)
    counted = statement.on_conflict_do_update(
        index_elements=["key"], set_={"count": throttles.c["count"] + 1}
    )
    return bool(conn.execute(counted.returning(throttles.c["count"])).scalar_one() <= limit)


def used(conn: Connection, key: str, now: datetime) -> bool:
    """Whether `allow` has counted a use in a window that is still open. This counts none."""
    current = (throttles.c.key == _hashed(key)) & (throttles.c.expires_at > now)
    return conn.scalar(select(throttles.c.key).where(current)) is not None


def _hashed(key: str) -> str:
    return sha256(key.encode()).hexdigest()[:32]
