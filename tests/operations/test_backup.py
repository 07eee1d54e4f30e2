import gzip
import io
import json
import re
import shutil
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import delete, func, select, text, update

from notifier.errors import InputError
from notifier.follows import subscribers
from notifier.operations import backup, restore
from notifier.settings import Settings
from notifier.store import schema, state
from notifier.store.db import Database
from notifier.store.tables import papers
from notifier.store.tables import subscribers as subscriber_table
from notifier.web.app import create_app
from tests.operations.installs import Reopened, command, command_json, env_of, rows_of
from tests.processes import NOTIFIER, environment, notifier
from tests.standins.mail import settings_from
from tests.world import ADA, DECODING, GRACE, MONDAY, World, at, ids_in

HOME = "http://papers.example.org"


def taken(db, progress=lambda _: None):
    stream = io.BytesIO()
    backup.write(db, stream, at(MONDAY), progress)
    return stream.getvalue()


def load(settings, data):
    return restore.restore(settings, io.BytesIO(data), "the.backup")


def without_store_id(rows):
    return rows | {"state": sorted(row for row in rows["state"] if row[0] != schema.STORE_ID)}


def with_header(data, **changes):
    header, _, rest = gzip.decompress(data).partition(b"\n")
    return gzip.compress(json.dumps(json.loads(header) | changes).encode() + b"\n" + rest)


@pytest.fixture
def small(db):
    with db.write() as conn:
        subscribers.ensure(conn, "email", ADA, at(MONDAY))
    return db


@pytest.fixture
def target(any_settings, tmp_path):
    return any_settings.model_copy(update={"data_dir": tmp_path / "restored"})


@pytest.mark.parametrize(("source", "to"), [("sqlite", "postgres"), ("postgres", "sqlite")])
@pytest.mark.usefixtures("small_catalogue")
def test_an_install_moves_between_databases_and_carries_on(source, to, postgres, smtp, tmp_path):
    def settings(kind):
        url = postgres.new_database() if kind == "postgres" else None
        return settings_from(smtp.env, data_dir=tmp_path / kind, database_url=url, public_url=HOME)

    with closing(World(settings(source), smtp)) as old:
        old.follows({"email": ADA, "topics": [DECODING]}, {"email": GRACE, "topics": [DECODING]})
        first = old.announce(DECODING, "2026-07-17", 2, title="Speculative decoding: Lazić\t\\N")
        smtp.decide = lambda step, to, _: "451 4.3.0 Later" if to == GRACE else None
        old.tick()
        (mail,) = old.mail()
        smtp.decide = None
        old.announce("Soil Moisture", "2026-03-02")
        with old.db.write() as conn:
            highest = conn.scalar(select(func.max(papers.c.pk)))
            conn.execute(delete(papers).where(papers.c.pk == highest))
        data, before = taken(old.db), rows_of(old.db)

    moved = settings(to)
    load(moved, data)
    with closing(Reopened(moved, smtp)) as new:
        after = rows_of(new.db)
        assert {k: sorted(map(repr, v)) for k, v in without_store_id(after).items()} == {
            k: sorted(map(repr, v)) for k, v in without_store_id(before).items()
        }
        assert dict(after["state"])[schema.STORE_ID] != dict(before["state"])[schema.STORE_ID]
        assert new.sent(minutes=10) == {GRACE: first}
        second = new.announce(DECODING, "2026-07-22")
        with new.db.read() as conn:
            assert conn.scalar(select(papers.c.pk).where(papers.c.id == second[0])) > highest
        assert new.sent(days=7) == {ADA: second, GRACE: second}

        client = TestClient(create_app(new.library, lambda: at(MONDAY, days=7)))
        links = dict(re.findall(rf"{HOME}/(digests|unsubscribe)/([\w.-]+)", mail.html))
        assert set(ids_in(client.get(f"/digests/{links['digests']}").text)) == set(first)
        assert client.post(f"/unsubscribe/{links['unsubscribe']}").status_code == 200
        assert new.subscriber(ADA).status == "unsubscribed"


def test_a_backup_is_one_moment_and_holds_up_no_writer(any_db):
    with any_db.write() as conn:
        subscribers.ensure(conn, "email", ADA, at(MONDAY))
    arrivals = []

    def subscribe_meanwhile(_):
        arrivals.append(f"late{len(arrivals)}@example.org")
        with any_db.write() as conn:
            subscribers.ensure(conn, "email", arrivals[-1], at(MONDAY))

    written = gzip.decompress(taken(any_db, subscribe_meanwhile)).decode()
    assert len(arrivals) > 1, "one came before the subscribers were read"
    assert ADA in written
    assert "late0@" not in written


def test_a_database_with_data_is_refused_unchanged(small, target):
    data = taken(small)
    load(target, data)
    with closing(Database(target)) as db:
        before = rows_of(db)
        with pytest.raises(InputError, match="holds data already"):
            load(target, data)
        assert rows_of(db) == before


def test_a_cut_damaged_or_newer_file_changes_nothing(small, target):
    data = taken(small)
    lines = gzip.decompress(data).splitlines(keepends=True)
    flipped = bytearray(data)
    flipped[-6] ^= 1  # in the checksum
    wrong = [
        *((data[:size], "cut short") for size in (len(data) // 2, len(data) - 9, len(data) - 1)),
        (bytes(flipped), "damaged"),
        (gzip.compress(b"".join(lines[:-1])), "cut short"),
        (gzip.compress(b"".join(x for x in lines if ADA.encode() not in x)), "damaged"),
        (data + data, "damaged"),
        (with_header(data, revision="9999"), "newer.*Upgrade"),
        (with_header(data, paper_notifier_backup=2), "newer.*Upgrade"),
        (b"", "not a backup"),
        (b"[[subscriber]]\n", "not a backup"),
        (gzip.compress(b'{"id": "2607.00001"}\n'), "not a backup"),
    ]
    with closing(schema.open_database(target)) as db:
        before = rows_of(db)
        for content, message in wrong:
            with pytest.raises(InputError, match=rf"the\.backup .*{message}"):
                load(target, content)
            assert rows_of(db) == before
    assert load(target, data).rows["subscriber"] == 1


def test_a_later_release_loads_at_the_old_revision_and_migrates(small, target, monkeypatch):
    later = Path(shutil.copytree(restore.MIGRATIONS, "migrations")).absolute()
    (later / "versions" / "9000_later.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{schema.HEAD}'\n"
        "def upgrade():\n"
        "    op.execute('ALTER TABLE subscriber RENAME COLUMN address TO place')\n"
        "    op.execute('UPDATE subscriber SET place = upper(place)')\n"
    )
    monkeypatch.setattr(restore, "MIGRATIONS", later)
    load(target, taken(small))
    with closing(Database(target)) as db, db.read() as conn:
        assert conn.scalar(text("SELECT place FROM subscriber")) == ADA.upper()
        assert conn.scalar(text("SELECT version_num FROM alembic_version")) == "9000"


def test_text_that_only_sqlite_can_hold_does_not_stop_a_move(small, postgres, tmp_path):
    with small.write() as conn:
        conn.execute(update(subscriber_table).values(status_reason="550 no\0user"))
    moved = Settings(data_dir=tmp_path / "moved", database_url=postgres.new_database())
    load(moved, taken(small))
    with closing(Database(moved)) as db, db.read() as conn:
        assert subscribers.find(conn, "email", ADA).status_reason == "550 no\ufffduser"


def test_a_failed_backup_leaves_the_last_one(small, tmp_path):
    def disk_full(_):
        raise OSError("No space left on device")

    path = tmp_path / "kept" / "notifier.backup"
    path.parent.mkdir()
    backup.back_up(small, path, at(MONDAY))
    whole = path.read_bytes()
    with pytest.raises(OSError, match="No space"):
        backup.back_up(small, path, at(MONDAY, days=1), disk_full)
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, whole)]
    backup.back_up(small, path, at(MONDAY, days=1))
    assert path.read_bytes() != whole


def test_a_backup_overwrites_no_other_kind_of_file(small, tmp_path):
    for path, message in (
        (small.file, "is not a backup"),
        (tmp_path, "is not a file"),
        (tmp_path / "missing" / "x", "Cannot write to the folder"),
    ):
        with pytest.raises(InputError, match=message):
            backup.back_up(small, path, at(MONDAY))


def test_the_commands_write_a_private_file_and_work_through_a_pipe(world, tmp_path):
    assert command_json(world, "backup", "my.backup")["rows"]["paper"] == 72
    assert stat.S_IMODE(Path("my.backup").stat().st_mode) == 0o600
    assert "holds data" in command(world, "restore", "my.backup", status=2).stderr
    assert "Cannot read nowhere" in notifier("restore", "nowhere", status=2).stderr

    def run(*args, env, **options):
        options |= {"env": environment(env), "check": True, "stdout": subprocess.PIPE}
        return subprocess.run([*NOTIFIER, *args], **options).stdout

    elsewhere = Settings(data_dir=tmp_path / "elsewhere")
    data = run("backup", "-", env=env_of(world))
    said = run("restore", "-", env={"NOTIFIER_DATA_DIR": elsewhere.data_dir}, input=data)
    assert b"72 papers" in said
    with closing(Database(elsewhere)) as db, db.read() as new, world.db.read() as old:
        assert state.get(new, schema.SECRET) == state.get(old, schema.SECRET)
