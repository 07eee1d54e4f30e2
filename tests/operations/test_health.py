import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from notifier.follows import subscribers
from notifier.follows.subscribers import Status
from notifier.operations.alerts import watch
from notifier.operations.deliveries import troubled
from notifier.operations.health import health
from notifier.web.app import create_app
from tests.standins.slack import SlackStandIn
from tests.world import ADA, DECODING, HOLES, MONDAY, at

OPERATOR = "ops@example.org"


def problems(world, now=MONDAY, **later):
    return " ".join(health(world.library, at(now, **later)).problems)


def started(world):
    world.follows({"email": ADA, "topics": [DECODING]})
    world.announce(DECODING, "2026-07-20")
    world.tick()
    return world


def test_healthz_follows_the_ticks(world):
    def healthz(**later):
        response = TestClient(create_app(world.library, lambda: at(MONDAY, **later))).get(
            "/healthz"
        )
        return response.status_code, response.json()["problems"]

    assert "No tick has finished yet." in healthz()[1]
    started(world)
    assert healthz(minutes=119) == (200, [])
    assert healthz(minutes=121) == (503, ["No tick has finished since 2026-07-20 09:00 UTC."])


@pytest.mark.parametrize(
    ("now", "quiet"),
    [
        ("2026-07-19T23:00:00Z", False),  # the weekend
        ("2026-07-20T23:00:00Z", False),  # one weekday, as on a holiday
        ("2026-07-21T05:00:00Z", False),  # Tuesday's papers may still come
        ("2026-07-21T07:00:00Z", True),
        ("2026-08-30T07:00:00Z", True),
    ],
)
def test_two_weekdays_without_a_paper_are_unhealthy(world, now, quiet):
    world.announce(HOLES, "2026-07-17")  # a Friday
    assert ("No new paper has come since 2026-07-17." in problems(world, now)) == quiet


@pytest.mark.parametrize(
    ("step", "reply"), [("rcpt", "451 4.3.0 Try later"), ("connect", "421 4.3.2 Down")]
)
def test_an_ageing_queue_is_unhealthy_until_it_drains(any_world, smtp, step, reply):
    smtp.decide = lambda now_at, *_: reply if now_at == step else None
    world = started(any_world)
    assert problems(world, minutes=59) == ""
    world.tick(minutes=61)
    assert problems(world, minutes=61) == "A message has been queued since 2026-07-20 09:00 UTC."
    smtp.decide = None
    world.tick(minutes=90)
    assert problems(world, minutes=90) == ""


@pytest.mark.parametrize("reply", ["452 4.2.2 Out of storage", "552 5.2.2 Mailbox full"])
def test_a_full_mailbox_is_listed_but_leaves_the_service_healthy(world, smtp, reply):
    smtp.decide = lambda step, *_: reply if step == "rcpt" else None
    started(world).tick(hours=3)
    assert problems(world, hours=3) == ""
    with world.db.read() as conn:
        assert [each.state for each in troubled(conn, at(MONDAY, hours=3))] == ["stuck"]


def test_an_old_digest_released_by_a_resume_raises_no_alarm(world, smtp):
    smtp.script("rcpt", "550 5.1.1 No such user")
    started(world).tick(hours=5)
    assert world.subscriber().status == Status.REFUSED
    with world.db.write() as conn:
        subscribers.resume(conn, world.subscriber(), at(MONDAY, hours=5))
    assert problems(world, hours=5, minutes=1) == ""
    assert "has been queued" in problems(world, hours=6, minutes=1)


def test_a_broken_follows_file_is_unhealthy_and_its_contents_stay_private(world):
    started(world).follows({"email": ADA, "topcs": [DECODING]})
    world.tick(minutes=1)
    assert problems(world) == "The follows file cannot be read; the last good follows apply."


def stall_and_recover(world):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: watch(world.library, lambda: at(MONDAY, hours=3 + n)), range(8)))
    for hours in (11, 12):
        world.tick(hours=hours)


def test_the_operator_gets_one_alert_and_one_recovery_by_mail(world_with):
    world = world_with(alert_to=OPERATOR)
    watch(world.library, lambda: at(MONDAY))  # a new install is not an incident
    stall_and_recover(started(world))
    alert, recovery = (mail for mail in world.mail() if mail.to == OPERATOR)
    assert alert.subject == "Paper Notifier needs attention"
    assert "No tick has finished since 2026-07-20 09:00 UTC." in alert.text
    assert recovery.subject == "Paper Notifier has recovered"

    watch(world.library, lambda: at(MONDAY, hours=15))
    assert [mail.subject for mail in world.mail()] == [alert.subject]


def test_the_operator_gets_one_alert_and_one_recovery_in_slack(world_with):
    with SlackStandIn(rate=False) as slack:
        channel = slack.add_channel("ops")
        stall_and_recover(started(world_with(slack.env, alert_to="#ops")))
        alert, recovery = slack.posts_to(channel)
    assert "No tick has finished" in alert.text
    assert "has recovered" in recovery.text


def test_an_alert_about_mail_waits_for_mail(world_with, smtp):
    smtp.decide = lambda step, *_: "421 4.3.2 Down" if step == "connect" else None
    world = started(world_with(alert_to=OPERATOR))
    for hours in (2, 3):
        world.tick(hours=hours)
    smtp.decide = None
    for hours in (4, 5):
        world.tick(hours=hours)
    subjects = [mail.subject for mail in world.mail() if mail.to == OPERATOR]
    assert subjects == ["Paper Notifier needs attention", "Paper Notifier has recovered"]


def test_a_mistyped_operator_is_logged_and_stops_no_tick(world_with, caplog):
    world = started(world_with(alert_to="ops@example"))
    assert not world.tick(days=4).errors
    assert "NOTIFIER_ALERT_TO" in caplog.text


def test_metrics_are_prometheus_text_without_personal_data(any_world, smtp):
    smtp.decide = lambda step, to, _: f"451 4.3.0 {to} is busy" if step == "rcpt" else None
    app = create_app(started(any_world).library, lambda: at(MONDAY, minutes=5))
    response = TestClient(app).get("/metrics")
    assert response.headers["content-type"].startswith("text/plain; version=0.0.4")
    samples = [line for line in response.text.splitlines() if not line.startswith("#")]
    for sample in samples:
        name = re.fullmatch(r'(notifier_[a-z_]+)(\{[a-z]+="[a-z]+"\})? \d+', sample)[1]
        assert f"# TYPE {name} gauge\n" in response.text
    assert {
        "notifier_healthy 1",
        "notifier_papers 73",
        'notifier_subscribers{status="active"} 1',
        'notifier_messages{state="pending"} 1',
        "notifier_queue_age_seconds 300",
        f"notifier_last_tick_timestamp_seconds {at(MONDAY).timestamp():.0f}",
    } <= set(samples)
    assert not re.search("ada|example|decoding", response.text, re.IGNORECASE)
