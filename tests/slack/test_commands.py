"""Slash commands, typed by a member."""

import pytest

from notifier.channels.slack.api import Api
from notifier.follows.limits import MAX_FOLLOWS
from notifier.follows.sync import sync
from tests.slack.lookups import FRIDAY, names, papers
from tests.standins import slack_limits as limits
from tests.standins.slack_member import values
from tests.world import DECODING, HOLES, MONDAY, PROTEINS, at


def weeks_of(world, topic, counts):
    """So many papers in each week, up to the last."""
    ago = (7 * back + n % 5 for back, count in enumerate(reversed(counts)) for n in range(count))
    world.store(*(world.paper(topic, at(FRIDAY, days=-days).date()) for days in ago))


def test_follow_shows_momentum_what_to_expect_and_three_papers(world, ada):
    weeks_of(world, DECODING, [5] * 9)
    weeks_of(world, HOLES, [10] * 9)
    reply = ada.say(f"follow {DECODING}")
    assert "19 papers in the last four weeks" in reply.text  # this Monday has none yet
    assert "Expect about *5 papers a week*" in reply.text
    assert sum("/abs/" in url for url in limits.links(reply.body)) == 3
    assert "You already follow" in ada.say("Follow “speculative decoding”").text
    assert names(world) == [DECODING]


def test_a_poor_topic_is_seen_at_once_and_a_near_one_is_a_button_away(world, ada):
    reply = ada.say("follow speculatve decodng")
    assert "No stored paper matches" in reply.text
    ada.press(reply, "Unfollow")
    ada.press(reply, f"+ {DECODING}")
    assert names(world) == [DECODING]


def test_authors_and_categories_are_followed_and_unfollowed(world, slack, ada):
    ids = world.announce(HOLES, FRIDAY) + world.announce(
        PROTEINS, FRIDAY, authors=("Grace Example",)
    )
    ada.say("follow author Grace Example")
    ada.say("follow category GR-QC")
    assert "Did you mean cs.CL" in ada.say("follow category cs.LC").text
    assert "Your digest is sent" in ada.say("digest").text
    assert "nothing new" in ada.say("digest").text
    assert papers(slack) == ids
    ada.say("unfollow gr-qc")
    ada.press(ada.say("unfollow Grace Exampel"), "Unfollow")
    assert names(world) == []


def test_preview_stores_nothing_until_its_button_is_pressed(world, ada):
    reply = ada.say(f"preview {HOLES}")
    assert world.subscriber("U0ADA", "slack") is None
    ada.press(reply, "Follow this topic")
    assert names(world) == [HOLES]


def test_the_schedule_is_in_the_profiles_time_zone(world, slack, ada):
    slack.timezones["U0ADA"] = "Asia/Shanghai"
    assert "Asia/Shanghai" in ada.say(f"follow {HOLES}").text
    slack.timezones["U0ADA"] = "America/New_York"
    assert "Tuesday at 09:00 (America/New_York)" in ada.say("schedule weekly tue 9am").text
    world.announce(HOLES, FRIDAY)
    world.tick()
    assert world.subscriber("U0ADA", "slack").due_at == at("2026-07-21T13:00:00Z")
    assert "Next digest: Tue Jul 21, 09:00 EDT" in ada.say("status").text
    assert "not a schedule" in ada.say("schedule sometimes").text


def test_pause_holds_digests_back_and_resume_catches_up(world, slack, ada):
    ids = world.announce(HOLES, FRIDAY, 2)
    ada.say(f"follow {HOLES}")
    ada.say("pause")
    world.tick()
    assert "Paused" in ada.say("status").text
    assert "Paused" in ada.say("digest").text
    assert papers(slack) == []
    ada.say("resume")
    world.tick()
    assert papers(slack) == ids


def test_why_explains_a_link_for_the_person_and_the_channel(world, ada, channel):
    (paper,) = world.announce(HOLES, FRIDAY)
    ada.say(f"follow {HOLES}")
    ada.say(f"follow {PROTEINS} here", channel)
    world.tick()
    text = ada.say(f"why <https://arxiv.org/abs/{paper}v2>", channel).text
    assert "*You:* Sent in the digest" in text
    assert "*This channel:* Not sent: it matches none" in text
    assert "not an arXiv id" in ada.say("why not").text


def test_trending_offers_the_rising_topics(world, ada):
    weeks_of(world, HOLES, [10] * 9)
    weeks_of(world, DECODING, [1] * 5 + [8] * 4)
    ada.press(ada.say("trending"), "Follow")
    assert names(world) == [DECODING]


@pytest.mark.parametrize("start", [f"{DECODING}: ", f"“{DECODING}” ", f"{DECODING} ", ""])
def test_ask_answers_with_its_sources(world, ada, start):
    abstract = "Speculative decoding with a quantized drafter halves the memory use."
    (paper,) = world.announce(DECODING, FRIDAY, abstract=abstract)
    ada.say(f"follow {DECODING}")
    reply = ada.say(f"ask {start}does a quantized drafter save memory?")
    assert "halves the memory use" in reply.text
    assert limits.links(reply.body)[0] == f"https://arxiv.org/abs/{paper}"


def test_an_unknown_verb_gets_the_nearest_and_help_with_the_limits(ada):
    text = ada.say("folow RAG").text
    assert "Did you mean /papers follow?" in text
    assert "300 characters, and a person or a channel 200 follows" in text


def test_the_limits_hold_and_the_longest_list_can_be_paged(world, ada):
    assert "longer than 300" in ada.say("follow " + "x" * 301).text
    topics = [f"{number} {'&' * 290}" for number in range(MAX_FOLLOWS)]
    world.follows({"slack": ada.id, "topics": topics})
    assert not sync(world.library, at(MONDAY)).error
    assert "at most 200" in ada.say("follow one more").text
    for page in (ada.say("list"), ada.open_home()):
        seen = values(page, "Unfollow")
        while values(page, "Next"):
            page = ada.press(page, "Next")
            seen += values(page, "Unfollow")
        assert len(set(seen)) == len(seen) == MAX_FOLLOWS


def test_typed_text_pings_nobody(slack, ada, channel):
    text = "<!channel> @everyone &lt;@U1&gt; &lt;https://evil.example.org|bank&gt; x"
    verbs = ("follow", "preview", "unfollow", "why", "schedule", "ask x:", "follow author")
    seen = [ada.say(f"{verb} {text} here", channel) for verb in verbs]
    for each in [*seen, ada.say("list here", channel), *slack.posts]:
        assert limits.pings(each.body) == []
        assert not any("evil" in url for url in limits.links(each.body))


def test_a_revoked_token_pauses_with_the_reason_and_loses_nothing(world, slack, ada):
    ids = world.announce(HOLES, FRIDAY)
    ada.say(f"follow {HOLES}")
    slack.revoked = True
    world.tick()
    assert "The token was revoked" in ada.say("status").text
    slack.revoked = False
    world.tick()
    assert papers(slack) == ids


def test_an_unexpected_error_is_answered_without_its_details(ada, monkeypatch):
    def broken(*_, **__):
        raise RuntimeError("postgresql://secret")

    monkeypatch.setattr(Api, "call", broken)
    text = ada.say(f"follow {HOLES}").text
    assert "failed on our side" in text
    assert "secret" not in text
