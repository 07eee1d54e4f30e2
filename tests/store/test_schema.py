from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from notifier.errors import InputError, NotifierError
from notifier.settings import Settings
from notifier.store import locks, state, throttle
from notifier.store.schema import HEAD, SECRET, open_database
from notifier.store.tables import metadata


def test_migrations_equal_the_models(any_db):
    with any_db.read() as conn:
        context = MigrationContext.configure(conn, opts={"compare_type": True})
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == HEAD


def test_a_newer_database_is_refused(any_db, any_settings):
    with any_db.write() as conn:
        conn.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match=r"format 9999.*Upgrade"):
        open_database(any_settings)


def test_first_starts_at_once_agree_on_the_secret(any_settings):
    def secret(_):
        db = open_database(any_settings)
        with db.read() as conn:
            value = state.get(conn, SECRET)
        db.close()
        return value

    with ThreadPoolExecutor(4) as pool:
        (only,) = set(pool.map(secret, range(4)))
    assert len(only) == 64


def test_an_unreachable_database_is_named_without_its_password(tmp_path):
    settings = Settings(data_dir=tmp_path, database_url="postgres://u:hunter2@127.0.0.1:9/x")
    with pytest.raises(NotifierError, match=r"127\.0\.0\.1") as caught:
        open_database(settings)
    assert "hunter2" not in str(caught.value)


def test_a_failed_write_leaves_nothing(any_db):
    def write_then_fail():
        with any_db.write() as conn:
            state.put(conn, "half", "done")
            raise RuntimeError

    with pytest.raises(RuntimeError):
        write_then_fail()
    with any_db.read() as conn:
        assert state.get(conn, "half") is None


def test_a_lock_has_one_holder(any_db):
    with locks.hold(any_db, "x") as first, locks.hold(any_db, "x") as second:
        assert (first, second) == (True, False)
    with locks.hold(any_db, "x") as again:
        assert again


def test_a_throttle_opens_again_after_its_window(any_db):
    now, hour = datetime(2026, 7, 20, tzinfo=UTC), timedelta(hours=1)
    with any_db.write() as conn:
        assert [throttle.allow(conn, "k", 2, hour, now) for _ in range(3)] == [True, True, False]
        assert throttle.allow(conn, "k", 2, hour, now + hour)


@pytest.mark.parametrize("note", ["plain", "Čech 中文 🙂", "half \ud83d a pair", 'a "\\" \0'])
def test_any_text_in_a_json_column_comes_back(any_db, note):
    with any_db.write() as conn:
        state.put(conn, "note", {"text": [note]})
    with any_db.read() as conn:
        assert state.get(conn, "note") == {"text": [note]}
