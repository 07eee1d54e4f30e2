"""Restoring a backup into an empty database, of either kind, in one transaction."""

import secrets
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData, Table, exists, inspect, select, text

from notifier.errors import InputError
from notifier.operations.backupfile import FORMAT, MARK, Summary, damaged, decoder, entries
from notifier.progress import Progress, silent
from notifier.settings import Settings
from notifier.store import locks, schema, state, tables
from notifier.store.db import Database
from notifier.store.sql import copy_rows

MIGRATIONS = Path(schema.__file__).with_name("migrations")

_PAGE = 1000
# The other tables fill by themselves as soon as a service starts.
_DATA = (tables.subscribers, tables.papers, tables.outbox, tables.tombstones)


def restore(
    settings: Settings, stream: IO[bytes], name: str, progress: Progress = silent
) -> Summary:
    """Rows are loaded into the schema that they were written from, and then migrated."""
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    lines = entries(stream, name)
    header = next(lines)
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    if header[MARK] > FORMAT or header.get("revision") not in known:
        raise InputError(
            f"{name} was written by release {header.get('release')}, in a format newer than this "
            "release knows. Upgrade paper-notifier; nothing was changed."
        )
    with (
        closing(schema.open_database(settings)) as db,
        locks.hold(db, "migrate", wait=True),
        db.write() as conn,
    ):
        _clear(db, conn)
        others = {"alembic_version", *inspect(conn).get_table_names()}
        config.attributes["connection"] = conn
        command.upgrade(config, header["revision"])
        ours = MetaData()
        ours.reflect(conn, only=lambda table, _: table not in others)
        try:
            rows = _load(conn, ours, lines, progress)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise damaged(name) from None
        command.upgrade(config, "head")
        # An index left on disk under the old id may hold papers that came after the backup.
        state.put(conn, schema.STORE_ID, secrets.token_hex(8))
        if not db.file:  # or the first ticks are planned for empty tables
            conn.exec_driver_sql(f"ANALYZE {', '.join(tables.metadata.tables)}")
    return Summary(header.get("created", ""), header["revision"], rows)


def _clear(db: Database, conn: Connection) -> None:
    if not db.file:  # so that nothing arrives between the look and the drop
        conn.exec_driver_sql(f"LOCK TABLE {', '.join(t.name for t in _DATA)} IN SHARE MODE")
    if any(conn.scalar(select(exists().select_from(table))) for table in _DATA):
        raise InputError(
            f"The database {schema.describe(db)} holds data already. Point NOTIFIER_DATA_DIR or "
            "NOTIFIER_DATABASE_URL at an empty one; nothing was changed."
        )
    tables.metadata.drop_all(conn)
    conn.exec_driver_sql("DROP TABLE alembic_version")


def _load(
    conn: Connection, ours: MetaData, lines: Iterator[Any], progress: Progress
) -> dict[str, int]:
    counts: dict[str, int] = {}
    head: Any = next(lines, {})
    entry: Any
    while "table" in head:
        table = ours.tables[head["table"]]
        fields = [
            (head["columns"].index(column.name), decoder(column, conn.dialect.name))
            for column in table.columns
        ]
        counts[table.name] = 0
        page = []
        while isinstance(entry := next(lines, {}), list):
            page.append(tuple(decode(entry[place]) for place, decode in fields))
            counts[table.name] += 1
            if len(page) == _PAGE:
                copy_rows(conn, table, page)
                page = []
                progress(f"Restoring {table.name}: {counts[table.name]:,} rows")
        copy_rows(conn, table, page)
        if head["sequence"]:
            _number_from(conn, table, head["sequence"])
        head = entry
    if head["rows"] != counts or counts.keys() != ours.tables.keys() or next(lines, None):
        raise ValueError
    return counts


def _number_from(conn: Connection, table: Table, last: int) -> None:
    values = {"name": table.name, "last": last}
    if conn.dialect.name == "sqlite":
        conn.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        conn.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
    else:
        conn.execute(text("SELECT setval(pg_get_serial_sequence(:name, 'pk'), :last)"), values)
