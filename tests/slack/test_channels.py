"""Commands that end in `here`: a channel as the subscriber."""

import pytest

from tests.servers import wait_for
from tests.slack.lookups import FRIDAY, names, papers
from tests.standins.slack import Answer, Fault
from tests.world import HOLES, PROTEINS


def test_each_change_to_a_channel_is_announced_once(world, slack, ada, channel):
    slack.script(Fault.ACCEPT_THEN_DROP)
    for text in (f"follow {HOLES}", "schedule daily 9am", "pause", "resume", f"unfollow {HOLES}"):
        ada.say(f"{text} here", channel)
        ada.say(f"{text} here", channel)
    said = [post.body["text"].split()[1:3] for post in slack.posts_to(channel)]
    assert said == [[ada.id, verb] for verb in ("added", "changed", "paused", "resumed", "removed")]
    assert world.subscriber(ada.id, "slack") is None


@pytest.mark.parametrize(
    ("state", "fix"),
    [
        ({"joined": False}, "/invite"),
        ({"joined": False, "private": True}, "/invite"),
        ({"read_only": True}, "admin"),
    ],
)
def test_a_channel_that_takes_no_posts_is_reported_at_follow_time(world, slack, ada, state, fix):
    closed = slack.add_channel("closed", **state)
    assert fix in ada.say(f"follow {HOLES} here", closed).text
    assert names(world, closed) == []


def test_here_is_refused_in_a_direct_message(ada):
    assert "works in channels" in ada.say(f"follow {HOLES} here").text


def test_a_change_is_announced_even_after_the_bot_has_left(slack, ada, channel):
    ada.say(f"follow {HOLES} here", channel)
    slack.conversations[channel].joined = False
    _, later = ada.type(f"unfollow {HOLES} here", channel)
    wait_for(lambda: len(later) == 2, "both replies")
    assert [reply["response_type"] for reply in later] == ["in_channel", "ephemeral"]


@pytest.mark.parametrize("file_first", [True, False])
@pytest.mark.parametrize("private", [True, False])
def test_a_channel_by_name_and_by_id_is_one_subscriber(world, slack, ada, file_first, private):
    lab = slack.add_channel("lab", private=private)
    ids = world.announce(HOLES, FRIDAY, 2) + world.announce(PROTEINS, FRIDAY)
    steps = [
        lambda: world.follows({"slack": "#lab", "topics": [HOLES, PROTEINS]}),
        lambda: ada.say(f"follow {HOLES} here", lab),
    ]
    for step in steps if file_first else reversed(steps):
        step()
        world.tick()
    world.tick(days=7)
    assert papers(slack) == ids
    assert "This channel has 2 follows" in ada.say("list here", lab).text


def test_an_archived_channel_pauses_with_the_reason_until_resumed(world, slack, ada, channel):
    ids = world.announce(HOLES, FRIDAY)
    ada.say(f"follow {HOLES} here", channel)
    slack.conversations[channel].archived = True
    world.tick()
    slack.conversations[channel].archived = False
    world.tick()
    assert "The channel is archived" in ada.say("status", channel).text
    assert papers(slack) == []
    ada.say("resume here", channel)
    world.tick()
    assert papers(slack) == ids


@pytest.mark.parametrize("lacking", [Answer(404, "not_found"), Answer(error="unknown_method")])
def test_a_channel_is_served_where_it_cannot_be_looked_up(world, slack, ada, channel, lacking):
    absent = ("conversations.info", "conversations.members", "users.conversations")
    slack.decide = lambda request: lacking if request.method in absent else None
    ids = world.announce(HOLES, FRIDAY)
    assert "now follows" in ada.say(f"follow {HOLES} here", channel).text
    world.tick()
    assert papers(slack) == ids
    ada.press(slack.posts[-1], "Unfollow")
    assert names(world, channel) == []
