import json
import logging
import sys

import pytest

from notifier.digests.links import Tokens
from notifier.logs import Formatter
from notifier.settings import Settings
from tests.processes import http_status, service
from tests.servers import wait_for
from tests.standins.slack import SlackStandIn
from tests.standins.smtp import SmtpStandIn
from tests.world import ADA, DECODING, MONDAY

SECRETS = {
    "smtp_url": "smtps://ada:hunter%232222@mail.example.org",
    "database_url": "postgresql://db.example.org/notifier?password=hunter3333",
    "redis_url": "redis://:hunter4444@redis.example.org/0",
    "sendgrid_api_key": "hunter5555",
    "slack_signing_secret": "hunter6666",
    "llm_api_key": "hunter7777",
}


def formatted(message, style="text", error=None, **extra):
    record = logging.makeLogRecord(
        {"msg": message, "levelname": "ERROR", "exc_info": error} | extra
    )
    return Formatter(Settings(log_format=style, **SECRETS)).format(record)


@pytest.mark.parametrize("style", ["text", "json"])
def test_secrets_are_masked_in_messages_fields_and_tracebacks(style, db):
    with db.read() as conn:
        token = Tokens(conn).sign("unsubscribe", "abc123")
    others = [
        "hunter#2222",
        "https://hooks.slack.com/services/T1/B1/hunter",
        "xoxb-1-hunter",
        token,
    ]
    leak = " ".join([*SECRETS.values(), *others])
    try:
        raise ValueError(leak)
    except ValueError:
        entry = formatted(leak, style, sys.exc_info(), detail=leak)
    assert entry.count("mail.example.org") == 3
    assert "hunter" not in entry
    assert token[-20:] not in entry


def test_text_from_outside_cannot_pass_for_an_entry():
    _, *rest = formatted("550 no\nFORGED one\rFORGED two\x1b[2K").splitlines()
    assert rest == ["    FORGED one FORGED two [2K"]
    entry = json.loads(formatted("one\ntwo", "json", level="info", sent=3))
    assert (entry["message"], entry["level"], entry["sent"]) == ("one\ntwo", "error", 3)


def test_a_service_at_debug_level_logs_json_and_no_secret(world):
    with SmtpStandIn("starttls", ("ada", "hunter2222")) as smtp, SlackStandIn(rate=False) as slack:
        slack.add_channel("lab")
        places = {"email": ADA, "slack": "#lab", "slack_webhook": slack.add_webhook("hunter")}
        world.follows(*({kind: to, "topics": [DECODING]} for kind, to in places.items()))
        world.announce(DECODING, "2026-07-20")
        env = smtp.env | slack.env | {"NOTIFIER_LOG_LEVEL": "debug", "NOTIFIER_LOG_FORMAT": "json"}
        with service("run", "--offline", "--now", MONDAY, env=env) as running:
            wait_for(lambda: "sent 3" in running.log, "three digests")
            link = smtp.messages[0].message["List-Unsubscribe"].strip("<> ")
            assert http_status(link) == 200
            assert running.terminate() == 0
            log = running.log
    assert any("/unsubscribe/" in json.loads(line)["message"] for line in log.splitlines())
    for secret in ("hunter", slack.bot_token, slack.signing_secret, link[-20:]):
        assert secret not in log
