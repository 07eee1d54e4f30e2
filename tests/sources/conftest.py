from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from notifier.settings import Settings
from notifier.sources.history import fill_history
from notifier.sources.ingest import ingest
from notifier.store import papers, state, tables
from tests.standins.arxiv import ArxivStandIn


class Site:
    """An install beside a stand-in arXiv."""

    def __init__(self, db, arxiv, monkeypatch, data_dir):
        self.db, self.arxiv = db, arxiv
        for name, value in arxiv.env.items():
            monkeypatch.setenv(name, value)
        self.settings = Settings(data_dir=data_dir)

    def configure(self, **changes):
        self.settings = self.settings.model_copy(update=changes)

    def at(self, text):
        moment = datetime.fromisoformat(text if "T" in text else f"{text}T09:00")
        return moment.replace(tzinfo=UTC)

    def poll(self, when, clock=None):
        self.arxiv.today = when
        return ingest(self.db, self.settings, self.at(clock or when))

    def fill(self, when):
        steps = 1
        while fill_history(self.db, self.settings, self.at(when)):
            steps += 1
        return steps

    def rows(self):
        with self.db.read() as conn:
            return {row.id: row for row in conn.execute(select(tables.papers))}

    def days(self):
        return {id: str(row.day) for id, row in self.rows().items()}

    def paper(self, id):
        return papers.from_row(self.rows()[id])

    def state(self, key):
        with self.db.read() as conn:
            return state.get(conn, key)


@pytest.fixture
def arxiv():
    with ArxivStandIn() as standin:
        yield standin


@pytest.fixture
def site(db, arxiv, monkeypatch, tmp_path):
    return Site(db, arxiv, monkeypatch, tmp_path / "data")


@pytest.fixture
def any_site(any_db, arxiv, monkeypatch, tmp_path):
    return Site(any_db, arxiv, monkeypatch, tmp_path / "data")
