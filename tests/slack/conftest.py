from contextlib import closing

import pytest

from notifier.channels.slack import pacing, posting
from notifier.settings import Settings
from notifier.slackapp.door import socket_mode
from notifier.web.catchup import CatchUp
from notifier.web.server import serving
from tests.standins.slack import SlackStandIn
from tests.standins.slack_member import Member
from tests.world import MONDAY, World, at


@pytest.fixture
def slack(monkeypatch):
    """A workspace without the one-second rule, and a product that does not wait for it."""
    monkeypatch.setattr(pacing, "GAP", 0)
    monkeypatch.setattr(pacing, "_destinations", {})
    monkeypatch.setattr(posting, "GRACE", 0)
    with SlackStandIn(rate=False) as standin:
        for name, value in standin.env.items():
            monkeypatch.setenv(name, value)
        yield standin
        assert standin.invalid == []


@pytest.fixture
def paced(slack, monkeypatch):
    slack.rate = True
    monkeypatch.setattr(pacing, "GAP", 1.0)


@pytest.fixture
def channel(slack):
    return slack.add_channel("ml-papers", members=["U0ADA", "U0BOB"])


@pytest.fixture
def world(slack, small_catalogue):
    with closing(World(Settings())) as made:
        yield made


@pytest.fixture
def door(world, monkeypatch):
    # Matching in the background would race with the papers that a test stores.
    monkeypatch.setattr(CatchUp, "_needed", lambda self: False)
    with serving(world.library, lambda: at(MONDAY), "127.0.0.1", 0) as url:
        yield url


@pytest.fixture
def ada(slack, door):
    return Member(slack, "U0ADA", door)


@pytest.fixture
def bob(slack, door):
    return Member(slack, "U0BOB", door)


@pytest.fixture
def socket(slack, world):
    """Enter it to connect by Socket Mode."""
    world.settings.slack_app_token = Settings(slack_app_token=slack.app_token).slack_app_token
    return socket_mode(world.library, lambda: at(MONDAY))
