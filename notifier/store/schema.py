"""Opening a database: creating it, migrating it, or refusing one that is too new."""

import secrets
from pathlib import Path

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from notifier.errors import InputError, NotifierError
from notifier.settings import Settings
from notifier.store import locks, state
from notifier.store.db import Database

HEAD = "0001"  # the last migration; known here so that an up-to-date start loads no Alembic
SECRET = "secret"  # state: signs links
STORE_ID = "store_id"  # state: ties an index on disk to this database


def open_database(settings: Settings) -> Database:
    db = Database(settings)
    for folder in (settings.data_dir, db.file.parent) if db.file else (settings.data_dir,):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot create the folder {folder}: {error.strerror}. Check NOTIFIER_DATA_DIR."
            ) from None
    try:
        with db.read() as conn:
            current = _revision(conn)
        if current != HEAD:
            _migrate(db)
    except DBAPIError as error:
        raise NotifierError(f"Cannot open the database {describe(db)}: {error.orig}") from None
    return db


def describe(db: Database) -> str:
    """Where the database is, without its password."""
    return str(db.file or db.url.set(drivername="postgresql", query={}))


def _revision(conn: Connection) -> str | None:
    if not inspect(conn).has_table("alembic_version"):
        return None
    revision: str | None = conn.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _migrate(db: Database) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with locks.hold(db, "migrate", wait=True):
        with db.read() as conn:
            current = _revision(conn)
            if current is not None and current not in known:
                raise InputError(
                    f"The database {describe(db)} has format {current}, which is newer than this "
                    f"release knows ({HEAD}). Upgrade paper-notifier; nothing was changed."
                )
            if db.file:
                conn.exec_driver_sql("PRAGMA journal_mode = WAL")
        with db.write() as conn:  # one transaction, so a crash leaves the old schema whole
            config.attributes["connection"] = conn
            command.upgrade(config, "head")
            for key in (SECRET, STORE_ID):
                if state.get(conn, key) is None:
                    state.put(conn, key, secrets.token_hex(32 if key == SECRET else 8))
