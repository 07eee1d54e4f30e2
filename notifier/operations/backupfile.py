"""The backup's file format: gzipped JSON Lines, the same from SQLite and from PostgreSQL.

    {"paper_notifier_backup": FORMAT, "revision": ..., "release": ..., "created": ...}
    {"table": ..., "columns": [...], "sequence": ...}     for each table, parents first,
    [value, ...]                                          followed by its rows
    {"rows": {table: count}}

Tables are reflected, not taken from the models, which describe only the latest revision.
"""

import base64
import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from sqlalchemy import JSON, Column, Date, DateTime, LargeBinary, String

from notifier.errors import InputError

MARK = "paper_notifier_backup"
FORMAT = 1
MAX_LINE = 64 * 1024 * 1024  # the largest row, a topic's model, is far smaller

Convert = Callable[[Any], Any]


@dataclass(frozen=True, slots=True)
class Summary:
    created: str
    revision: str
    rows: dict[str, int]  # by table


def line(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def encoder(column: Column[Any]) -> Convert:
    if isinstance(column.type, DateTime):
        # As SQLAlchemy spells it in SQLite, where times are compared as text.
        return _unless_null(lambda moment: moment.isoformat(" ", "microseconds"))
    if isinstance(column.type, Date):
        return _unless_null(lambda day: day.isoformat())
    if isinstance(column.type, LargeBinary):
        return _unless_null(lambda data: base64.b64encode(data).decode())
    return _same


def decoder(column: Column[Any], dialect: str) -> Convert:
    """To the value that `copy_rows` takes."""
    if isinstance(column.type, JSON):
        return _unless_null(json.dumps) if column.nullable else json.dumps
    if isinstance(column.type, LargeBinary):
        return _unless_null(base64.b64decode)
    if isinstance(column.type, String) and dialect == "postgresql":
        # SQLite can hold a NUL, in a mail server's reply for one. PostgreSQL cannot.
        return _unless_null(lambda text: text.replace("\0", "\ufffd"))
    return _same


def entries(stream: IO[bytes], name: str) -> Iterator[Any]:
    """Each line, the header first. Only reading to the end verifies gzip's checksum."""
    started = False
    try:
        with gzip.GzipFile(fileobj=stream, mode="rb") as file:
            header = json.loads(file.readline(4096))
            if not isinstance(header, dict) or not isinstance(header.get(MARK), int):
                raise ValueError
            started = True
            yield header
            while text := file.readline(MAX_LINE):
                yield json.loads(text)
    except (EOFError, gzip.BadGzipFile, zlib.error, ValueError, RecursionError) as error:
        if started or isinstance(error, EOFError):
            raise damaged(name) from None
        raise InputError(
            f'{name} is not a backup. Give a file as "notifier backup" wrote it, still compressed.'
        ) from None


def damaged(name: str) -> InputError:
    return InputError(
        f"{name} is cut short or damaged. Copy it again, or use another backup; "
        "nothing was changed."
    )


def _same(value: Any) -> Any:
    return value


def _unless_null(convert: Convert) -> Convert:
    return lambda value: None if value is None else convert(value)
