import json
import logging
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest
import requests
from jsonschema import validate

from notifier.channels.slack.bot import BotChannel
from notifier.errors import NotifierError
from notifier.settings import Settings
from notifier.web.server import serving
from tests.processes import environment, notifier
from tests.servers import wait_for
from tests.standins.slack_member import Member, signed
from tests.standins.slack_workspace import SCOPES
from tests.world import HOLES, MONDAY, at, follows_toml

CHALLENGE = b'{"type": "url_verification", "challenge": "abc"}'
HOME = "https://papers.example.org"


@pytest.mark.parametrize(
    ("options", "home", "http"),
    [((), HOME, False), (("--http",), HOME, True), (("--http",), "", False)],
)
def test_the_manifest_is_valid(shared, options, home, http):
    env = {"NOTIFIER_PUBLIC_URL": home, "NOTIFIER_SLACK_COMMAND": "/arxiv"}
    text = notifier("slack", "manifest", *options, env=env).stdout
    made = json.loads(text)
    validate(made, json.loads((shared / "specs/slack_manifest.schema.1.0.0.json").read_text()))
    assert made["settings"]["socket_mode_enabled"] is not http
    assert text.count(f"{HOME}/slack/events") == 3 * http
    assert made["features"]["slash_commands"][0]["command"] == "/arxiv"
    assert set(made["oauth_config"]["scopes"]["bot"]) == set(SCOPES)


def test_check_passes_a_good_install(slack):
    assert "Example Lab" in BotChannel(Settings(slack_app_token=slack.app_token)).check()


@pytest.mark.parametrize("name", ["bot_token", "app_token"])
def test_check_names_a_bad_token(slack, name):
    with pytest.raises(NotifierError, match=f"NOTIFIER_SLACK_{name.upper()}"):
        BotChannel(Settings(**{f"slack_{name}": "wrong"})).check()


def test_check_names_a_missing_scope(slack):
    slack.scopes.remove("im:history")
    with pytest.raises(NotifierError, match="lacks im:history"):
        BotChannel(Settings()).check()


def test_check_tries_scopes_that_slack_does_not_list(slack, monkeypatch):
    send = BaseHTTPRequestHandler.send_header
    monkeypatch.setattr(
        BaseHTTPRequestHandler,
        "send_header",
        lambda self, name, value: name == "x-oauth-scopes" or send(self, name, value),
    )
    assert "did not list the scopes" in BotChannel(Settings()).check()
    slack.scopes.remove("users:read")
    with pytest.raises(NotifierError, match=r"lacks users:read \(for time zones\)\."):
        BotChannel(Settings()).check()


def test_check_names_a_channel_that_is_listed_by_name_and_by_id(slack, channel, tmp_path):
    def check(*targets):
        entries = ({"slack": target, "topics": [HOLES]} for target in targets)
        (tmp_path / "follows.toml").write_text(follows_toml(*entries))
        return BotChannel(Settings()).check()

    assert "Example Lab" in check("#ml-papers", slack.add_channel("other"))
    with pytest.raises(NotifierError, match="#ml-papers by name and by id"):
        check("#ml-papers", channel)


def post(door, body, headers):
    headers = {"Content-Type": "application/json"} | headers
    return requests.post(f"{door}/slack/events", body, headers=headers)


def test_only_fresh_signed_requests_get_in(slack, door):
    good = signed(slack.signing_secret, CHALLENGE)
    assert post(door, CHALLENGE, good).json() == {"challenge": "abc"}
    for body, headers in [
        (CHALLENGE, {}),
        (CHALLENGE + b" ", good),
        (b"\xff", good),
        (CHALLENGE, signed("another secret", CHALLENGE)),
        (CHALLENGE, signed(slack.signing_secret, CHALLENGE, age=400)),
        (CHALLENGE, signed(slack.signing_secret, CHALLENGE, age=-400)),
        (CHALLENGE, good | {"X-Slack-Request-Timestamp": "soon"}),
        (CHALLENGE, good | {"X-Slack-Request-Timestamp": "9" * 400}),
        (CHALLENGE, good | {"X-Slack-Signature": "v0=é"}),
    ]:
        assert post(door, body, headers).status_code == 401


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b'{"type": "block_actions"}', b'{"a":' * 5000], ids=len
)
def test_a_signed_request_that_makes_no_sense_is_refused(slack, door, body):
    assert post(door, body, signed(slack.signing_secret, body)).status_code in (400, 404)


def test_the_certificate_probe_needs_no_signature_and_carries_nothing_in(door):
    assert post(door, b"ssl_check=1&token=abc", {}).status_code == 200
    assert post(door, b"ssl_check=1&command=/papers&text=pause", {}).status_code == 401


def test_the_route_is_closed_without_a_secret(world):
    world.settings.slack_signing_secret = None
    with serving(world.library, lambda: at(MONDAY), "127.0.0.1", 0) as door:
        assert post(door, CHALLENGE, signed("", CHALLENGE)).status_code == 403


def test_bolt_is_not_loaded_without_slack():
    script = (
        "import sys; from notifier.slackapp import door; from notifier.settings import Settings\n"
        "library = door.Library(Settings()); door.router(library, None)\n"
        "with door.socket_mode(library, None): assert 'slack_bolt' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], env=environment(), check=True)


def test_socket_mode_outlasts_an_outage_at_start_a_refresh_and_a_drop(slack, socket, caplog):
    ada = Member(slack, "U0ADA")
    slack.decide = lambda _: 503
    with socket:
        wait_for(lambda: "Socket Mode is not connected" in caplog.text, "the warning")
        slack.decide = None
        for upset in (slack.socket.refresh, slack.socket.drop):
            assert "nothing yet" in ada.say("list").text
            old = list(slack.socket.connections)
            upset()
            wait_for(lambda old=old: slack.socket.connections not in ([], old), "a reconnection")
            wait_for(lambda old=old: old[0] not in slack.socket.connections, "the old one to end")
        assert "nothing yet" in ada.say("list").text
    wait_for(lambda: not slack.socket.connections, "the connection to close")
    assert slack.app_token not in caplog.text
    assert logging.getLogger("notifier.pipeline").isEnabledFor(logging.ERROR)  # Bolt left ours on
