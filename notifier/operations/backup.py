"""Writing a backup: one moment of the database, taken while the service runs."""

import gzip
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, MetaData, Table, select, text

from notifier import __version__
from notifier.errors import InputError
from notifier.operations.backupfile import FORMAT, MARK, Summary, encoder, entries, line
from notifier.progress import Progress, silent
from notifier.store import tables
from notifier.store.db import Database

_PAGE = 1000


def back_up(db: Database, path: Path, now: datetime, progress: Progress = silent) -> Summary:
    """An earlier backup at `path` is replaced only once the new one is whole on disk."""
    _check_replaceable(path)
    path = path.resolve()
    try:
        # This makes it readable by its owner alone.
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        raise InputError(f"Cannot write to the folder {path.parent}: {error.strerror}.") from None
    try:
        with os.fdopen(handle, "wb") as file:
            summary = write(db, file, now, progress)
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return summary


def write(db: Database, stream: IO[bytes], now: datetime, progress: Progress = silent) -> Summary:
    with _snapshot(db) as conn, gzip.GzipFile("", "wb", 3, stream, mtime=0) as file:
        revision = conn.execute(text("SELECT version_num FROM alembic_version")).scalar_one()
        summary = Summary(now.isoformat(), revision, {})
        about = {"revision": revision, "release": __version__, "created": summary.created}
        file.write(line({MARK: FORMAT} | about))
        schema = MetaData()
        schema.reflect(conn, only=list(tables.metadata.tables))
        for table in schema.sorted_tables:
            head = {"table": table.name, "columns": table.columns.keys()}
            file.write(line(head | {"sequence": _last_number(conn, table)}))
            summary.rows[table.name] = 0
            for page in _pages(conn, table):
                file.write(b"".join(page))
                summary.rows[table.name] += len(page)
                progress(f"Backing up {table.name}: {summary.rows[table.name]:,} rows")
        file.write(line({"rows": summary.rows}))
    return summary


@contextmanager
def _snapshot(db: Database) -> Iterator[Connection]:
    """Every statement sees the same moment, and no writer waits."""
    with db.read() as conn:
        if db.file:
            conn.exec_driver_sql("BEGIN")
        else:
            conn.execution_options(isolation_level="REPEATABLE READ")
        yield conn


def _pages(conn: Connection, table: Table) -> Iterator[list[bytes]]:
    encoders = [encoder(column) for column in table.columns]
    for rows in conn.execute(select(table).execution_options(yield_per=_PAGE)).partitions():
        yield [line([encode(v) for encode, v in zip(encoders, row, strict=True)]) for row in rows]


def _last_number(conn: Connection, table: Table) -> int | None:
    """The highest pk ever given out. Digests still name rows that have been deleted."""
    if "pk" not in table.columns:
        return None
    query = (
        "SELECT seq FROM sqlite_sequence WHERE name = :name"
        if conn.dialect.name == "sqlite"
        else "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'pk')::regclass)"
    )
    number: int | None = conn.scalar(text(query), {"name": table.name})
    return number


def _check_replaceable(path: Path) -> None:
    """A slip of the hand must not overwrite the database or the follows file."""
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name one, like notifier.backup.")
    with path.open("rb") as file:
        try:
            if path.stat().st_size:
                next(entries(file, str(path)))
        except InputError:
            raise InputError(f"{path} exists and is not a backup. Choose another name.") from None
