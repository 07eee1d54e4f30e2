"""What the follows file owns, and what it never overrides."""

import pytest

from notifier.errors import InputError
from notifier.follows import following, subscribers
from notifier.follows.limits import MAX_FOLLOWS
from notifier.follows.schedule import Schedule
from notifier.follows.subscribers import Status
from notifier.topics.spec import TopicSpec
from tests.world import ADA, DECODING, GRACE, HOLES, MONDAY, PROTEINS, at

READER = {"email": ADA, "topics": [DECODING]}


def names(world):
    with world.db.read() as conn:
        return [follow.name for follow in following.of(conn, world.subscriber().pk)]


def follow(world, name):
    with world.db.write() as conn:
        pk = subscribers.ensure(conn, "email", ADA, at(MONDAY)).pk
        return following.follow(conn, world.library.catalogue, pk, TopicSpec(name), at(MONDAY))


@pytest.mark.parametrize(
    "broken", ['[[subscriber]]\nemail = "ada@example.org"\ntopcs = []', "", None]
)
def test_a_broken_or_missing_file_removes_nothing_and_is_reported(world, broken):
    world.follows(READER)
    world.tick()
    world.file.unlink() if broken is None else world.file.write_text(broken)
    world.announce(DECODING, "2026-07-21")
    for _ in range(2):
        assert "follows.toml" in world.tick(days=7).follows.error
    assert [mail.to for mail in world.mail()] == [ADA]
    world.follows(READER)
    assert world.tick(days=7).follows.error == ""


def test_the_file_removes_its_own_follows_and_no_others(any_world):
    w = any_world
    w.follows({"email": ADA, "topics": [DECODING, PROTEINS]})
    w.tick()
    follow(w, HOLES)
    w.follows(READER)
    w.tick()
    assert names(w) == [DECODING, HOLES]
    w.follows({"email": GRACE, "topics": [DECODING]})
    w.tick()
    assert names(w) == [HOLES]


@pytest.mark.parametrize("how", ["unsubscribe", "erase"])
def test_the_file_never_brings_back_someone_who_left(any_world, how):
    w = any_world
    w.follows(READER)
    w.tick()
    reader = w.subscriber()
    with w.db.write() as conn:
        if how == "erase":
            subscribers.erase(conn, reader)
        else:
            subscribers.stop(conn, reader.pk, Status.UNSUBSCRIBED)
    w.announce(DECODING, "2026-07-20")
    for entries in ([], [READER | {"schedule": "instant", "topics": [DECODING, HOLES]}]):
        w.follows(*entries)
        assert w.sent(days=7) == {}


def test_an_unfollow_and_a_schedule_made_elsewhere_outlast_other_edits(world):
    world.follows({"email": ADA, "topics": [DECODING, HOLES]})
    world.tick()
    reader = world.subscriber()
    with world.db.write() as conn:
        following.unfollow(conn, following.of(conn, reader.pk)[0])
        subscribers.configure(conn, reader, at(MONDAY), schedule=Schedule.parse("instant"))
    world.follows({"email": ADA, "topics": [DECODING, HOLES, PROTEINS]})
    world.tick()
    assert names(world) == [HOLES, PROTEINS]
    assert world.subscriber().schedule.kind == "instant"
    assert follow(world, DECODING)[1]
    assert DECODING in names(world)


def test_following_again_in_other_letters_changes_nothing(any_world):
    first, new = follow(any_world, "speculative decoding")
    assert (first.name, new) == (DECODING, True)
    assert follow(any_world, "SPECULATIVE  DECODING") == (first, False)


def test_follows_are_limited(world):
    for number in range(MAX_FOLLOWS):
        follow(world, f"topic {number}")
    with pytest.raises(InputError, match="at most 200"):
        follow(world, "one more")
