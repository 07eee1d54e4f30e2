"""The stored papers together with their index and the catalogue: what use cases are given."""

import json
import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from sqlalchemy import Connection, select

from notifier.errors import InputError
from notifier.progress import Progress, silent
from notifier.settings import Settings
from notifier.store import papers as paper_store
from notifier.store import state
from notifier.store.schema import STORE_ID, open_database
from notifier.store.tables import counters, papers
from notifier.topics import catalogue as catalogues
from notifier.topics import momentum

if TYPE_CHECKING:
    from notifier.topics.index import Doc, Index

log = logging.getLogger(__name__)

_PAGE = 5000


class Library:
    """One per process, shared between threads. Opening it creates or migrates the database."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = open_database(settings)
        self._catalogue_error = ""
        self._catalogue: catalogues.Catalogue | None = None
        self._index: Index | None = None
        self._backdrop: tuple[object, dict[date, int]] | None = None
        self._syncing = threading.Lock()

    @property
    def catalogue(self) -> catalogues.Catalogue:
        """When the operator's file breaks under a running process, the last good one."""
        try:
            self._catalogue = catalogues.load(self.settings.catalogue_file)
            self._catalogue_error = ""
        except InputError as error:
            if self._catalogue is None:
                raise
            if self._catalogue_error != str(error):
                log.error("%s", error)
            self._catalogue_error = str(error)
        return self._catalogue

    def backdrop(self, conn: Connection, today: date) -> momentum.Backdrop:
        """What every topic's momentum is measured against. Counted once for each change."""
        version = (today, *conn.execute(select(counters).order_by(counters.c.name)))
        if self._backdrop is None or self._backdrop[0] != version:
            self._backdrop = version, momentum.papers_per_day(conn, today)
        return momentum.backdrop(conn, today, self._backdrop[1], bool(self.settings.archives))

    def index(self, progress: Progress = silent) -> "Index":
        """The index, brought up to date with the database. This loads NumPy."""
        with self.db.read() as conn:
            rev = state.counter(conn, paper_store.REV)
        index = self._index
        if index is None or index.rev != rev:
            with self._syncing:
                index = self._index = self._synced_index(progress)
        return index

    def release(self) -> bool:
        """Close the index, and say whether it was open. It is opened again when needed."""
        was_open, self._index = self._index is not None, None
        return was_open

    def close(self) -> None:
        self.release()
        self.db.close()

    def _synced_index(self, progress: Progress) -> "Index":
        from notifier.topics.index import Index

        with self.db.read() as conn:
            folder = self.settings.data_dir / "index" / str(state.get(conn, STORE_ID))
        folder.parent.mkdir(parents=True, exist_ok=True)
        stamp = folder.with_suffix(".json")
        with FileLock(folder.with_suffix(".lock")):
            index = self._index or Index(folder)
            index.refresh()
            with self.db.read() as conn:
                # Read before the papers: a change made meanwhile is then read again next time.
                rev = state.counter(conn, paper_store.REV)
                if index.rev > rev or not _stamp_holds(conn, stamp):
                    shutil.rmtree(folder, ignore_errors=True)
                    index = Index(folder)
                if index.rev < rev:
                    _write_stamp(conn, stamp)
                    index.add(_docs(conn, index.rev, progress), rev)
        return index


def _docs(conn: Connection, after_rev: int, progress: Progress) -> Iterator["Doc"]:
    from notifier.topics.index import Doc

    p = papers.c
    changed = select(p.pk, p.id, p.title, p.abstract, p.categories, p.day, p.rev, p.withdrawn)
    rows = conn.execute(changed.where(p.rev > after_rev).execution_options(yield_per=_PAGE))
    for count, (pk, paper_id, title, abstract, categories, day, rev, gone) in enumerate(rows):
        if count and count % _PAGE == 0:
            progress(f"Indexing: {count:,} papers")
        yield Doc(pk, paper_id, title, abstract, tuple(categories.split()), day, rev, gone)


def _write_stamp(conn: Connection, stamp: Path) -> None:
    newest = conn.execute(select(papers.c.pk, papers.c.id).order_by(papers.c.pk.desc()).limit(1))
    stamp.write_text(json.dumps([list(row) for row in newest]))


def _stamp_holds(conn: Connection, stamp: Path) -> bool:
    """False when an older copy of the database was put back, and its rows numbered anew."""
    with suppress(OSError, ValueError):
        return all(
            conn.scalar(select(papers.c.id).where(papers.c.pk == pk)) == paper_id
            for pk, paper_id in json.loads(stamp.read_text())
        )
    return False
