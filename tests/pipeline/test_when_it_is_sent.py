"""Schedules, first digests and clocks that jump."""

from notifier import pipeline
from tests.world import ADA, DECODING, GRACE, MONDAY, at

READER = {"email": ADA, "topics": [DECODING]}


def test_later_digests_follow_the_schedule(world):
    first = world.announce(DECODING, "2026-07-21")
    world.follows(READER)
    assert world.sent("2026-07-22T15:00Z") == {ADA: first}
    second = world.announce(DECODING, "2026-07-23")
    assert world.sent("2026-07-27T07:59Z") == {}
    assert world.sent("2026-07-27T08:00Z") == {ADA: second}


def test_an_empty_first_digest_waits_for_the_first_match(any_world):
    any_world.follows(READER)
    assert any_world.sent() == {}
    first = any_world.announce(DECODING, "2026-07-20")
    assert any_world.sent(minutes=1) == {ADA: first}


def test_instant_follows_go_out_with_each_batch_and_each_day(world):
    first = world.announce(DECODING, "2026-07-20")
    tomorrow = world.announce(DECODING, "2026-07-21")
    world.follows(READER | {"schedule": "instant"})
    assert world.sent() == {ADA: first}
    lagging = world.announce(DECODING, "2026-07-20")
    assert world.sent(hours=2) == {ADA: lagging}
    assert world.sent(hours=3) == {}
    assert world.sent(hours=16) == {ADA: tomorrow}


def test_each_reader_gets_local_time_across_a_clock_change(world):
    world.announce(DECODING, "2026-10-26")
    shanghai = READER | {"timezone": "Asia/Shanghai"}
    world.follows(shanghai, READER | {"email": GRACE, "timezone": "America/New_York"})
    world.sent("2026-10-27T00:00Z")
    world.announce(DECODING, "2026-10-29")
    arrivals = [
        (to, hour) for hour in range(-3, 20) for to in world.sent("2026-11-02T00:00Z", hours=hour)
    ]
    assert arrivals == [(ADA, 0), (GRACE, 13)]


def test_a_changed_schedule_applies_to_the_next_digest(world):
    world.announce(DECODING, "2026-07-20")
    world.follows(READER)
    world.sent()
    world.follows(READER | {"schedule": "daily 10:00"})
    assert world.sent(minutes=5) == {}
    fresh = world.announce(DECODING, "2026-07-20")
    assert world.sent(minutes=6) == {}
    assert world.sent(hours=1) == {ADA: fresh}


def test_a_clock_that_ran_a_year_ahead_loses_nothing(any_world):
    w = any_world
    w.announce(DECODING, "2026-07-20")
    w.follows(READER)
    w.sent()
    early = w.announce(DECODING, "2026-07-21")
    w.follows(READER, READER | {"email": GRACE})
    assert w.sent(days=365) == {ADA: early}
    later = w.announce(DECODING, "2026-07-24")
    sent = w.sent(days=7)
    assert sent[ADA] == later
    assert set(early + later) <= set(sent[GRACE])


def test_a_follow_made_under_a_fast_clock_catches_up_after_downtime(any_world):
    w = any_world
    w.follows(READER)
    w.sent(days=365)
    first = w.announce(DECODING, "2026-07-20")
    assert w.sent() == {ADA: first}
    missed = w.announce(DECODING, "2026-07-21")
    assert w.sent(days=16) == {ADA: missed}


def test_a_clock_set_back_repeats_nothing(world):
    world.announce(DECODING, "2026-07-15", 3)
    world.follows(READER)
    assert world.sent()
    assert [world.sent(days=days) for days in (-4, -30, 0, 7)] == [{}] * 4


def test_send_now_leaves_the_schedule_and_other_readers_alone(world):
    world.announce(DECODING, "2026-07-20")
    world.follows(READER, READER | {"email": GRACE})
    world.sent()
    world.announce(DECODING, "2026-07-21")
    composed, report = pipeline.send_now(
        world.library, lambda: at(MONDAY, days=2), world.subscriber().pk
    )
    assert (composed, report.sent, [mail.to for mail in world.mail()]) == (1, 1, [ADA])
    assert world.subscriber().due_at == at("2026-07-27T08:00Z")


def test_a_fleet_waits_for_a_due_poll_but_not_for_ever(world):
    def settled(minutes):
        return pipeline.ingest_is_settled(world.library, at(MONDAY, minutes=minutes))

    assert [settled(minutes) for minutes in (0, 29, 31)] == [False, False, True]
    world.tick(minutes=32, offline=False)
    assert [settled(minutes) for minutes in (33, 200)] == [True, False]
