"""The few statements that SQLite and PostgreSQL spell differently."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    FromClause,
    String,
    Table,
    any_,
    bindparam,
    cast,
    func,
    select,
    type_coerce,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.types import TypeEngine


def upsert(conn: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if conn.dialect.name == "sqlite" else postgresql.insert(table)


def one_of(
    conn: Connection, column: ColumnElement[Any], values: Iterable[int | str]
) -> ColumnElement[bool]:
    """`column IN values` as one parameter, since both databases cap their number."""
    return _among(conn.dialect.name, column, key=None, value=list(values))


def one_of_later(dialect: str, column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """The same, for a statement that is built once. Each execution gives a list by this name."""
    return _among(dialect, column, key=name)


def _among(dialect: str, column: ColumnElement[Any], **parameter: Any) -> ColumnElement[bool]:
    if dialect == "sqlite":
        listed = func.json_each(bindparam(type_=JSON, **parameter)).table_valued("value")
        return column.in_(select(listed.c.value))
    return column == any_(bindparam(type_=postgresql.ARRAY(column.type), **parameter))


def looked_up(dialect: str, key: ColumnElement[int], name: str) -> ColumnElement[str]:
    """The text for each row's key, in a dict by this name that has the keys as text."""
    texts = bindparam(name, type_=JSON)
    if dialect == "sqlite":
        return func.json_extract(texts, "$." + cast(key, String))
    return func.json_extract_path_text(texts, cast(key, String))


def given(
    conn: Connection, columns: Mapping[str, TypeEngine[Any]], rows: Sequence[Sequence[Any]]
) -> FromClause:
    """Rows of numbers, text and dates as a table to join, in a fixed number of parameters."""
    if conn.dialect.name == "sqlite":
        each = func.json_each(json.dumps(rows, default=date.isoformat)).table_valued("value")
        fields = (
            type_coerce(func.json_extract(each.c.value, f"$[{i}]"), kind).label(name)
            for i, (name, kind) in enumerate(columns.items())
        )
        # The limit keeps SQLite from inlining this and parsing the JSON for every joined row.
        return select(*fields).limit(len(rows)).subquery()
    arrays = (
        cast([row[i] for row in rows], postgresql.ARRAY(kind))
        for i, kind in enumerate(columns.values())
    )
    return func.unnest(*arrays).table_valued(*columns).render_derived()


def copy_rows(conn: Connection, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
    """Insert many rows at the driver's speed: every column in order, dates as ISO text."""
    names = ", ".join(column.name for column in table.columns)
    if conn.dialect.name == "sqlite":
        if listed := list(rows):
            marks = ", ".join("?" * len(table.columns))
            conn.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", listed)
        return
    driver: Any = conn.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
