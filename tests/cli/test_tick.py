"""What `tick`, `preview` and the services refuse, and what they warn of."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from notifier import logs
from notifier.cli.app import run
from notifier.follows import subscribers
from tests.processes import CELERY, environment
from tests.standins.arxiv import ArxivStandIn
from tests.world import ADA, DECODING, MONDAY


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs in this process, and gives the exit status, standard output and standard error."""
    monkeypatch.setattr(logs, "configure", lambda settings: None)

    def call(*args):
        monkeypatch.setattr(sys, "argv", ["notifier", *args])
        with pytest.raises(SystemExit) as ended:
            run()
        return ended.value.code, *capsys.readouterr()

    return call


@pytest.mark.parametrize("name", ["tick", "run", "check"])
@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("NOTIFIER_ARCHIVES", "cs.XX"),
        ("NOTIFIER_SMTP_URL", "smtp://127.0.0.1:9/inbox"),
        ("NOTIFIER_MAIL_FROM", "papers@example..org"),
    ],
)
def test_a_setting_that_would_stop_a_stage_is_refused_at_the_start(
    command, monkeypatch, small_catalogue, name, setting, value
):
    monkeypatch.setenv(setting, value)
    status, out, err = command(name, "--offline")
    assert status == 2
    assert setting in out + err


@pytest.mark.parametrize("role", ["worker", "beat"])
def test_the_fleet_refuses_it_too(monkeypatch, role):
    monkeypatch.setenv("NOTIFIER_ARCHIVES", "cs.XX")
    monkeypatch.setenv("NOTIFIER_REDIS_URL", "redis://127.0.0.1:9/0")
    done = subprocess.run(
        [*CELERY, role], env=environment(), capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 2
    assert "NOTIFIER_ARCHIVES" in done.stderr


def test_with_json_a_tick_still_says_that_mail_went_to_the_folder(world, command):
    world.announce(DECODING, "2026-07-17")
    world.follows({"email": ADA, "topics": [DECODING]})
    status, out, err = command("tick", "--offline", "--json", "--now", MONDAY)
    assert (status, json.loads(out)["sent"]) == (0, 1)
    assert next(Path("data/outbox").glob("*.html")).name in err


def test_an_example_that_arxiv_does_not_know_is_named(world, command, monkeypatch, caplog):
    definition = f'[[topic]]\nname = "{DECODING}"\nexamples = ["2607.99999"]\n'
    world.follows({"email": ADA, "topics": [DECODING]}, extra=definition)
    with ArxivStandIn([], "2026-07-20") as arxiv:
        for name, value in arxiv.env.items():
            monkeypatch.setenv(name, value)
        assert command("tick", "--now", MONDAY)[0] == 0
    assert "arXiv has no paper 2607.99999" in caplog.text


def test_a_preview_says_that_someone_who_left_gets_nothing(world, command):
    world.follows({"email": ADA, "topics": [DECODING]})
    world.tick()
    reader = world.subscriber()
    with world.db.write() as conn:
        subscribers.stop(conn, reader.pk, subscribers.Status.UNSUBSCRIBED)
    world.announce(DECODING, "2026-07-20")
    assert "subscription is unsubscribed" in command("preview", ADA, "--now", MONDAY)[2]
