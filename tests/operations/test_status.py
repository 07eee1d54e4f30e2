"""It ran, but no mail came: `status` says why."""

from notifier.operations import roster
from notifier.operations.status import status
from tests.operations.installs import command, command_json
from tests.standins.arxiv import ArxivStandIn
from tests.world import ADA, DECODING, HOLES, MONDAY, at

TOMORROW = at("2026-07-21T08:00:00Z")


def daily(world):
    world.follows({"email": ADA, "topics": [DECODING], "schedule": "daily 08:00"})
    world.announce(DECODING, "2026-07-20")
    world.tick()
    return world


def ada(world, **later):
    (person,) = status(world.library, at(MONDAY, **later))["subscribers"]
    return person


def test_a_delivered_digest_needs_no_excuse(any_world):
    person = ada(daily(any_world))
    assert (person["last_digest"], person["next_digest"]) == (at(MONDAY), TOMORROW)
    assert person["why_nothing"] is None


def test_no_match(world):
    daily(world).announce(HOLES, "2026-07-21")
    world.tick(days=1)
    person = ada(world, days=1)
    assert person["why_nothing"] == "No new paper matched on Tue Jul 21, 09:00 UTC."
    assert person["next_digest"] == at(TOMORROW, days=1)


def test_the_weekend(world):
    daily(world).announce(HOLES, "2026-07-24")
    world.tick(days=5)
    assert "nothing at the weekend" in ada(world, days=5)["why_nothing"]


def test_arxiv_is_down(world_with):
    with ArxivStandIn(today="2026-07-21") as arxiv:
        world = daily(world_with(arxiv.env))
        arxiv.outage(403)
        world.tick(days=1, offline=False)
    report = status(world.library, at(MONDAY, days=1))
    assert "Reading arXiv failed" in report["subscribers"][0]["why_nothing"]
    assert "403" in report["ingest"]["error"]
    assert report["problems"] == ["Reading arXiv fails."]


def test_mail_is_put_off(world, smtp):
    smtp.script("rcpt", "451 4.3.0 Try later")
    why = ada(daily(world))["why_nothing"]
    assert "retried from Mon Jul 20, 09:01 UTC" in why
    assert "Try later" in why


def test_paused(world):
    with daily(world).db.write() as conn:
        roster.pause(conn, world.subscriber())
    person = ada(world)
    assert (person["why_nothing"], person["next_digest"]) == (
        "Paused. The operator paused it.",
        None,
    )


def test_mail_was_refused_as_the_command_shows_it(world, smtp):
    smtp.script("rcpt", "550 5.1.1 No such user")
    report = command_json(daily(world), "status")
    assert (report["papers"], report["healthy"], report["queue"]["refused"]) == (73, True, 1)
    shown = command(world, "status", now="2026-07-20T12:00:00Z").stdout
    assert shown.startswith("Unhealthy\n  No tick has finished since")
    assert "delivery was refused" in shown
    assert "No such user" in shown
