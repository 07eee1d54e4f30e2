"""Taking turns at arXiv, across every process and host that shares the database."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, func, select

from notifier.store import locks, state
from notifier.store.db import Database


@contextmanager
def turn(db: Database, lane: str, gap: float, patience: float) -> Iterator[bool]:
    """Yield whether a request may go: the only one in its lane, `gap` seconds after the last.

    It waits `patience` seconds at most for others, and with none it never sleeps.
    """
    if not gap:
        yield True
        return
    deadline = time.monotonic() + patience
    while True:
        with locks.hold(db, f"arxiv-{lane}") as got:
            if got:
                rest = _rest(db, lane, gap)
                if rest and not patience:
                    break
                time.sleep(rest)
                _note(db, lane)  # in case this process is killed during the request
                try:
                    yield True
                finally:
                    _note(db, lane)
                return
        if time.monotonic() >= deadline:
            break
        time.sleep(0.02)
    yield False


def _rest(db: Database, lane: str, gap: float) -> float:
    with db.read() as conn:
        elapsed = _clock(conn) - float(state.get(conn, f"arxiv_{lane}_at", 0))
    if elapsed < 0:  # The clock was set back.
        _note(db, lane)
    return min(gap, max(0.0, gap - elapsed))


def _note(db: Database, lane: str) -> None:
    with db.write() as conn:
        state.put(conn, f"arxiv_{lane}_at", _clock(conn))


def _clock(conn: Connection) -> float:
    """The database server's, since hosts disagree."""
    if conn.dialect.name == "sqlite":
        return time.time()
    return float(conn.execute(select(func.extract("epoch", func.clock_timestamp()))).scalar_one())
