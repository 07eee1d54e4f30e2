"""What earlier releases wrote still works. `make_stored.py` makes the files."""

import gzip
import json
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from fastapi.testclient import TestClient

from notifier.operations.restore import restore
from notifier.store.schema import HEAD
from notifier.store.tables import metadata
from notifier.web.app import create_app
from tests.operations.installs import Reopened, rows_of
from tests.standins.mail import settings_from
from tests.store.make_stored import HOME, STORED
from tests.world import ADA, DECODING, MONDAY, at

REVISIONS = sorted({HEAD, *(path.stem for path in STORED.glob("*.json"))})


@pytest.mark.parametrize("form", ["database", "backup into SQLite", "backup into PostgreSQL"])
@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.usefixtures("small_catalogue")
def test_a_stored_install_carries_on(revision, form, smtp, tmp_path, request):
    url = request.getfixturevalue("postgres").new_database() if "PostgreSQL" in form else None
    settings = settings_from(
        smtp.env, data_dir=tmp_path / "data", database_url=url, public_url=HOME
    )
    facts = json.loads((STORED / f"{revision}.json").read_text())
    if form == "database":
        settings.data_dir.mkdir()
        database = gzip.decompress((STORED / f"{revision}.db.gz").read_bytes())
        (settings.data_dir / "notifier.db").write_bytes(database)
    else:
        with (STORED / f"{revision}.backup").open("rb") as file:
            restore(settings, file, file.name)

    with closing(Reopened(settings, smtp)) as world:
        with world.db.read() as conn:
            assert compare_metadata(MigrationContext.configure(conn), metadata) == []
        rows = rows_of(world.db)
        for table in ("paper", "subscriber", "follow", "outbox", "tombstone"):
            assert len(rows[table]) == facts["rows"][table], table

        world.file.write_text(facts["follows"])
        assert world.sent(days=1) == {"queued@example.org": facts["sent"]}

        client = TestClient(create_app(world.library, lambda: at(MONDAY, days=1)))
        paper = facts["sent"][0]
        shown = {"digests": paper, "feedback": paper, "manage": ADA, "confirm": "Black Holes"}
        for kind, words in shown.items():
            page = client.get(f"{HOME}/{kind}/{facts['tokens'][kind]}?more={paper}")
            assert (page.status_code, words in page.text) == (200, True), kind

        new = world.announce(DECODING, "2026-07-22")
        got = world.sent(days=7)
        assert got == dict.fromkeys((ADA, "queued@example.org", "failed@example.org"), new)
        client.post(f"/unsubscribe/{facts['tokens']['unsubscribe']}")
        assert world.subscriber().status == "unsubscribed"
