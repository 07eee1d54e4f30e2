import logging
import time

import pytest

from notifier.channels.email.render import render
from notifier.digests.outcome import Result
from notifier.digests.views import Notice
from notifier.errors import NotifierError
from tests.email.samples import LINKS, NOW, digest, parcel
from tests.standins.mail import Fault
from tests.standins.sendgrid import Answer, SendGridStandIn


def test_requests_meet_sendgrids_own_schema(connect, shared, monkeypatch):
    with SendGridStandIn(shared / "specs/sendgrid_mail_v3.openapi.json") as sendgrid:
        channel = connect(sendgrid)
        channel.check()
        for message in (digest(), digest(links=None), Notice("Hello", ("A word.",))):
            assert channel.send(parcel(message), NOW).result is Result.SENT
        assert sendgrid.invalid == []
        wrong = {"open_tracking": {"enable": "no"}}
        monkeypatch.setattr("notifier.channels.email.sendgrid._NO_TRACKING", wrong)
        assert channel.send(parcel(), NOW).result is Result.REJECTED


def test_a_mail_carries_its_delivery_id_and_no_tracking(connect, sendgrid):
    outcome = connect(sendgrid).send(parcel(), NOW)
    (got,) = sendgrid.messages
    assert outcome.provider_id.startswith("sg-")
    assert got.body["personalizations"][0]["custom_args"] == {"delivery": "uid-1"}
    assert [each["enable"] for each in got.body["tracking_settings"].values()] == [False] * 3
    assert got.message["List-Unsubscribe"] == f"<{LINKS.unsubscribe}>"
    assert (got.message_id, got.html) == ("<uid-1@example.org>", render(digest()).html)


@pytest.mark.parametrize(
    ("fate", "result", "words"),
    [
        (Answer(401, "Maximum credits exceeded"), Result.BLOCKED, "credits"),
        (403, Result.BLOCKED, "NOTIFIER_MAIL_FROM"),
        (404, Result.BLOCKED, "NOTIFIER_SENDGRID_HOST"),
        (200, Result.BLOCKED, "NOTIFIER_SENDGRID_HOST"),
        (Answer(302, headers={"Location": "/elsewhere"}), Result.BLOCKED, "302"),
        (Answer(400, "Invalid from", about="from.email"), Result.BLOCKED, "NOTIFIER_MAIL_FROM"),
        (400, Result.REJECTED, "400"),
        (413, Result.REJECTED, "413"),
        (500, Result.UNKNOWN, "500"),
        (503, Result.UNKNOWN, "503"),
        (Fault.ACCEPT_THEN_DROP, Result.UNKNOWN, "did not answer"),
        (Fault.HANG, Result.UNKNOWN, "timed out"),
    ],
)
def test_each_failure_has_its_outcome(connect, sendgrid, fate, result, words):
    sendgrid.script(fate)
    outcome = connect(sendgrid, timeout=1 if fate is Fault.HANG else 10).send(parcel(), NOW)
    assert outcome.result is result
    assert words in outcome.detail


def test_a_rate_limit_blocks_for_as_long_as_sendgrid_says(connect, sendgrid):
    reset = {"X-RateLimit-Reset": str(int(time.time()) + 600)}
    sendgrid.script(*(Answer(429, headers=h) for h in ({"Retry-After": "7"}, reset, {})))
    outcomes = [connect(sendgrid).send(parcel(), NOW) for _ in range(3)]
    assert {outcome.result for outcome in outcomes} == {Result.BLOCKED}
    assert [outcome.retry_after for outcome in outcomes] == [7, pytest.approx(600, abs=60), 60]


def test_an_unreachable_host_blocks(connect):
    with SendGridStandIn() as sendgrid:
        channel = connect(sendgrid)
    assert channel.send(parcel(), NOW).result is Result.BLOCKED


def test_the_key_reaches_no_log_or_detail(connect, sendgrid, caplog):
    caplog.set_level(logging.DEBUG)
    sendgrid.script(Answer(401, f"Bad key {sendgrid.key}"))
    channel = connect(sendgrid)
    detail = channel.send(parcel(), NOW).detail
    assert "Bad key" in detail
    assert sendgrid.key not in detail + caplog.text + channel.describe()


def test_check_uses_the_sandbox(connect, sendgrid):
    connect(sendgrid).check()
    assert (len(sendgrid.sandboxed), sendgrid.messages) == (1, [])
    with pytest.raises(NotifierError, match="NOTIFIER_SENDGRID_API_KEY"):
        connect(sendgrid, sendgrid_api_key="SG.wrong").check()
