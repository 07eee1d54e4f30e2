import pytest

from notifier.digests import outbox
from notifier.errors import InputError
from notifier.follows import subscribers
from notifier.follows.subscribers import Status
from notifier.operations import deliveries, roster
from tests.operations.installs import command, command_json, rows_of
from tests.standins.mail import Fault
from tests.standins.slack import SlackStandIn
from tests.world import ADA, DECODING, GRACE, MONDAY, at, ids_in

FAILED, REFUSED, STUCK = (f"{name}@example.org" for name in ("failed", "refused", "stuck"))
REPLIES = {
    ("message", FAILED): "552 5.3.4 Message too big",
    ("rcpt", REFUSED): "550 5.1.1 No such user",
    ("rcpt", STUCK): "451 4.3.0 Try later",
}


def first_tick(world, *addresses):
    world.follows(*({"email": address, "topics": [DECODING]} for address in addresses))
    papers = world.announce(DECODING, "2026-07-17", 2)
    world.mailbox.decide = lambda step, to, _: REPLIES.get((step, to))
    world.tick()
    world.mail()
    return papers


def test_what_did_not_arrive_is_listed_and_retried_once(any_world):
    world = any_world
    papers = first_tick(world, ADA, FAILED, REFUSED, STUCK)
    listed = {one["to"]: one for one in command_json(world, "deliveries", "list")}
    states = {to: one["state"] for to, one in listed.items()}
    assert states == {FAILED: "failed", REFUSED: "refused", STUCK: "stuck"}
    assert "No such user" in listed[REFUSED]["detail"]

    world.mailbox.decide = None
    assert command_json(world, "deliveries", "retry", "--all")["sent"] == 2
    assert {m.to: sorted(ids_in(m.text)) for m in world.mail()} == {FAILED: papers, STUCK: papers}

    short = command(world, "deliveries", "list").stdout.split()[0]
    assert "Sent 1 of 1" in command(world, "deliveries", "retry", short).stdout
    assert [mail.to for mail in world.mail()] == [REFUSED]
    assert world.subscriber(REFUSED).status == Status.ACTIVE
    with world.db.read() as conn:
        assert deliveries.troubled(conn, at(MONDAY)) == []
    assert world.sent(hours=2) == {}


def test_a_retry_that_fails_again_or_names_nothing_says_so(world):
    first_tick(world, STUCK)
    assert "Try later" in command(world, "deliveries", "retry", "--all", status=1).stderr
    assert "--all" in command(world, "deliveries", "retry", status=2).stderr
    assert "deliveries list" in command(world, "deliveries", "retry", "0123abcd", status=2).stderr


@pytest.mark.parametrize("status", [Status.PAUSED, Status.UNSUBSCRIBED])
def test_a_retry_leaves_someone_who_stopped_in_peace(world, status):
    first_tick(world, REFUSED)
    with world.db.write() as conn:
        subscribers.stop(conn, world.subscriber(REFUSED).pk, status)
        (one,) = deliveries.troubled(conn, at(MONDAY))
        assert deliveries.requeue(conn, [one.id], at(MONDAY)) == []
    assert world.subscriber(REFUSED).status == status


def test_a_retry_does_not_take_a_message_from_its_sender(world):
    first_tick(world, STUCK)
    now = at(MONDAY, minutes=5)
    with world.db.write() as conn:
        (row,) = outbox.claim(conn, "email", 1, now)
        assert deliveries.requeue(conn, [row.uid], now) == []
        assert outbox.claim(conn, "email", 1, now) == []


def test_a_mail_given_up_in_doubt_is_retried_with_its_message_id(world, smtp, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_DOUBTS", 1)
    smtp.script("message", Fault.ACCEPT_THEN_DROP)
    first_tick(world, ADA)
    (one,) = command_json(world, "deliveries", "list")
    assert (one["state"], one["may_have_arrived"]) == ("failed", True)
    command(world, "deliveries", "retry", one["id"])
    first, second = smtp.messages
    assert first.message_id == second.message_id


def test_a_webhook_url_is_never_shown(world):
    with SlackStandIn(rate=False) as slack:
        world.follows({"slack_webhook": slack.add_webhook("hidden"), "topics": [DECODING]})
        slack.webhooks["hidden"] = "no_service"
        world.announce(DECODING, "2026-07-17")
        world.tick()
    for group in ("deliveries", "subscribers"):
        shown = command(world, group, "list", "--json").stdout
        assert "webhook-" in shown
        assert "hidden" not in shown


def test_a_pause_sends_nothing_and_a_resume_catches_up(world):
    first_tick(world, ADA, GRACE)
    assert command_json(world, "subscribers", "pause", "Ada@Example.org")["status"] == "paused"
    table = command(world, "subscribers", "list").stdout.splitlines()
    assert [line.split()[:2] for line in table[1:]] == [[ADA, "paused"], [GRACE, "active"]]
    missed = world.announce(DECODING, "2026-07-22")
    assert world.sent(days=7) == {GRACE: missed}
    said = command(world, "subscribers", "resume", ADA, now="2026-07-28T09:00:00Z").stdout
    assert "Mon Aug 3, 08:00" in said
    assert world.sent(days=14) == {ADA: missed}


def test_an_operator_cannot_undo_an_unsubscribe(any_world):
    first_tick(any_world, ADA)
    as_first_read = any_world.subscriber()
    with any_world.db.write() as conn:
        subscribers.stop(conn, as_first_read.pk, Status.UNSUBSCRIBED)
        roster.pause(conn, as_first_read)
        with pytest.raises(InputError, match="Only they can"):
            roster.resume(conn, as_first_read, at(MONDAY))
    assert "unsubscribed" in command(any_world, "subscribers", "resume", ADA, status=2).stderr
    assert any_world.subscriber().status == Status.UNSUBSCRIBED


def test_a_deletion_leaves_no_address_and_outlasts_the_follows_file(world):
    first_tick(world, ADA, GRACE)
    command(world, "subscribers", "delete", ADA, "--yes")
    assert ADA not in repr(rows_of(world.db))
    world.follows(*({"email": to, "topics": [DECODING], "max_papers": 5} for to in (ADA, GRACE)))
    new = world.announce(DECODING, "2026-07-22")
    assert world.sent(days=7) == {GRACE: new}
