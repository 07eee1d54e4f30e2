"""Named locks across all processes that share a database. A killed holder frees them at once."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from notifier.store.db import Database


@contextmanager
def hold(db: Database, name: str, *, wait: bool = False) -> Iterator[bool]:
    """Yield whether the lock was got. With `wait` it always is.

    A restart of PostgreSQL frees the lock under its holder, so a lock saves work and never
    stands in for a conditional write.
    """
    with (_file_lock if db.file else _advisory_lock)(db, name, wait) as got:
        yield got


@contextmanager
def _file_lock(db: Database, name: str, wait: bool) -> Iterator[bool]:
    lock = FileLock(f"{db.file}.{name}.lock")
    with suppress(Timeout):
        lock.acquire(blocking=wait)
    try:
        yield lock.is_locked
    finally:
        lock.release()


@contextmanager
def _advisory_lock(db: Database, name: str, wait: bool) -> Iterator[bool]:
    key = zlib.crc32(f"notifier:{name}".encode())
    with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as conn:
        if wait:
            conn.execute(select(func.pg_advisory_lock(key)))
        got = wait or bool(conn.scalar(select(func.pg_try_advisory_lock(key))))
        try:
            yield got
        finally:
            if got:
                with suppress(DBAPIError):  # a lost connection has let go already
                    conn.execute(select(func.pg_advisory_unlock(key)))
