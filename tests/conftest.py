import os
import socket
from contextlib import closing
from pathlib import Path

import pytest

from notifier.settings import Settings
from notifier.store.schema import open_database
from notifier.topics import catalogue
from tests.servers import Postgres, Redis
from tests.standins.mail import settings_from
from tests.standins.sendgrid import SendGridStandIn
from tests.standins.smtp import SmtpStandIn
from tests.world import SUBJECTS, World

SHARED = Path(__file__).resolve().parents[2] / "shared"
NOWHERE = "http://127.0.0.1:9"  # the discard port


@pytest.fixture(autouse=True, scope="session")
def _stay_on_loopback():
    """No test reaches another host, nor sees the developer's own settings."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host in (None, "localhost", "::1") or str(host).startswith("127."), host
        return resolve(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", loopback_only)
        for name in [name for name in os.environ if name.upper().startswith("NOTIFIER_")]:
            patch.delenv(name)
        for name in ("OAI", "RSS", "API", "HTML"):
            patch.setenv(f"NOTIFIER_ARXIV_{name}_URL", f"{NOWHERE}/{name.lower()}")
        patch.setenv("NOTIFIER_ARXIV_DELAY", "0")
        patch.setenv("NOTIFIER_SLACK_API_URL", f"{NOWHERE}/api/")
        patch.setenv("NOTIFIER_SENDGRID_HOST", NOWHERE)
        yield


@pytest.fixture(autouse=True)
def _work_in_scratch(tmp_path, monkeypatch):
    """Keeps the checkout's `.env` and `follows.toml`, and the user's data, out of reach."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFIER_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def redis_server():
    server = Redis()
    yield server
    server.stop()


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path / "data")


@pytest.fixture
def db(settings):
    database = open_database(settings)
    yield database
    database.close()


@pytest.fixture(params=["sqlite", "postgres"])
def any_settings(request, tmp_path):
    """Settings for each kind of database in turn."""
    if request.param == "sqlite":
        return Settings(data_dir=tmp_path / "data")
    url = request.getfixturevalue("postgres").new_database()
    return Settings(data_dir=tmp_path / "data", database_url=url)


@pytest.fixture
def any_db(any_settings):
    database = open_database(any_settings)
    yield database
    database.close()


@pytest.fixture
def small_catalogue(monkeypatch):
    """A few shipped topics, since learning all of them costs seconds per test."""
    whole = catalogue.load()
    names = (*SUBJECTS, "RL for Language Models", "Large Language Models", "Gaussian Splatting")
    small = catalogue.Catalogue(filter(None, map(whole.find, names)))
    monkeypatch.setattr(catalogue, "_shipped", lambda: small)


@pytest.fixture
def smtp():
    with SmtpStandIn() as server:
        yield server


@pytest.fixture
def sendgrid():
    with SendGridStandIn() as server:
        yield server


@pytest.fixture
def world(settings, smtp, small_catalogue):
    """On SQLite, mailing to `smtp`."""
    with closing(World(settings_from(smtp.env, data_dir=settings.data_dir), smtp)) as made:
        yield made


@pytest.fixture
def any_world(any_settings, smtp, small_catalogue):
    """On each kind of database in turn."""
    place = {"data_dir": any_settings.data_dir, "database_url": any_settings.database_url}
    with closing(World(settings_from(smtp.env, **place), smtp)) as made:
        yield made
