"""Connections to SQLite or PostgreSQL."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    create_engine,
    event,
    make_url,
)
from sqlalchemy.exc import ArgumentError

from notifier.errors import InputError, NotifierError
from notifier.settings import Settings

WRITE_WAIT = 120  # seconds


class Database:
    """Safe to share between threads. Never nest `write()`, nor hold it across a network call."""

    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings)
        self.data_dir = settings.data_dir
        self.file = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        self.engine = _sqlite_engine(self.url) if self.file else _postgres_engine(self.url)
        self._turn = threading.Lock()
        self._writer = FileLock(f"{self.file}.write.lock") if self.file else None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees what is committed when it starts."""
        with self.engine.connect() as conn:
            yield conn

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed durably when the block ends without an error."""
        with self._writers_turn(), self.engine.begin() as conn:
            if self.file:
                conn.exec_driver_sql("BEGIN IMMEDIATE")
            yield conn

    @contextmanager
    def _writers_turn(self) -> Iterator[None]:
        # SQLite before 3.51.3 can corrupt its log when one connection writes while another
        # checkpoints. Checkpoints run inside commits, so taking turns rules that out.
        if self._writer is None:
            yield
            return
        with self._turn:
            try:
                self._writer.acquire(timeout=WRITE_WAIT, poll_interval=0.005)
            except Timeout:
                raise NotifierError(
                    f"Another process has been writing to {self.file} for {WRITE_WAIT} s."
                ) from None
            try:
                yield
            finally:
                self._writer.release()

    def close(self) -> None:
        self.engine.dispose()


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.absolute() / "notifier.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return url.set(drivername="sqlite", database=str(Path(url.database).absolute()))
    raise InputError(
        "NOTIFIER_DATABASE_URL must look like postgresql://user:password@host/name "
        "or sqlite:///path/to/file.db."
    )


# Without these, orjson would store a date or a dataclass that then reads back as something else.
_PLAIN_JSON = orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS


def _to_json(value: Any) -> str:
    try:
        return orjson.dumps(value, option=_PLAIN_JSON).decode()
    except TypeError:  # It is several times faster, but refuses half of a surrogate pair.
        return json.dumps(value)


def _from_json(text: str | bytes) -> Any:
    try:
        return orjson.loads(text)
    except ValueError:
        return json.loads(text)


_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,
    "json_serializer": _to_json,
    "json_deserializer": _from_json,
}


def _sqlite_engine(url: URL) -> Engine:
    # With isolation_level None the driver opens no transaction of its own; `write` does.
    engine = create_engine(
        url,
        connect_args={"timeout": WRITE_WAIT, "isolation_level": None},
        max_overflow=-1,
        **_OPTIONS,
    )

    @event.listens_for(engine, "connect")
    def set_pragmas(connection: Any, _: Any) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA cache_size = -16000")
        connection.execute("PRAGMA journal_size_limit = 67108864")

    return engine


def _postgres_engine(url: URL) -> Engine:
    return create_engine(
        url,
        connect_args={"connect_timeout": 10, "keepalives_idle": 30, "client_encoding": "utf8"},
        pool_pre_ping=True,
        max_overflow=15,
        **_OPTIONS,
    )
