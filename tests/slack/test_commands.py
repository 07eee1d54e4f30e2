import threading

import pytest

from notifier.channels.slack.api import Api
from notifier.follows import following
from notifier.follows.limits import MAX_FOLLOWS
from notifier.follows.sync import sync
from notifier.slackapp import modals, routing
from notifier.slackapp.desk import BACKLOG
from notifier.topics import search
from tests.servers import wait_for
from tests.standins import slack_limits as limits
from tests.standins.slack import Answer, Fault
from tests.standins.slack_member import Member, values
from tests.world import DECODING, HOLES, MONDAY, PROTEINS, at

FRIDAY = "2026-07-17"


def follows(world, address="U0ADA"):
    subscriber = world.subscriber(address, "slack")
    with world.db.read() as conn:
        return following.of(conn, subscriber.pk) if subscriber else []


def names(world, address="U0ADA"):
    return [follow.name for follow in follows(world, address)]


def papers(slack):
    return sorted(paper for post in slack.posts for paper in post.papers)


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


def test_a_revoked_token_pauses_with_the_reason_and_loses_nothing(world, slack, ada):
    ids = world.announce(HOLES, FRIDAY)
    ada.say(f"follow {HOLES}")
    slack.revoked = True
    world.tick()
    assert "The token was revoked" in ada.say("status").text
    slack.revoked = False
    world.tick()
    assert papers(slack) == ids


def test_feedback_and_tag_buttons_on_a_digest(world, slack, ada):
    title = "Speculative Decoding for Protein Design"
    (paper,) = world.announce(DECODING, FRIDAY, title=title, abstract=f"We study {title}.")
    ada.say(f"follow {DECODING}")
    world.tick()
    (post,) = slack.posts
    ada.press(post, "More like this")
    assert follows(world)[0].spec.liked == (paper,)
    assert "fewer papers like" in ada.press(post, "Not relevant").text
    assert (follows(world)[0].spec.liked, follows(world)[0].spec.disliked) == ((), (paper,))
    ada.press(post, f"+ {PROTEINS}")
    assert names(world) == [DECODING, PROTEINS]


def test_a_control_works_only_for_its_owner_and_in_its_channel(
    world, slack, door, ada, bob, channel
):
    (paper,) = world.announce(HOLES, FRIDAY)
    ada.say(f"follow {HOLES}")
    ada.say(f"follow {HOLES} here", channel)
    (own,), (shared,) = follows(world), follows(world, channel)
    other = slack.add_channel("other", members=[bob.id])
    visitor = Member(slack, "U0EVE", door)
    for member, pk, place, refusal in [
        (bob, own.pk, channel, "not yours"),
        (bob, own.pk, None, "not yours"),
        (bob, shared.pk, other, "not yours"),
        (visitor, shared.pk, channel, "Only members"),
    ]:
        for value in (f"drop {pk}", f"dislike {pk} {paper}"):
            assert refusal in member.send_value(value, place).text
    assert "Only members" in visitor.send_value(f"follow-here {PROTEINS}", channel).text
    assert "Only members" in visitor.open_modal(ada.say("list here", channel), "Refine").text
    assert (follows(world), follows(world, channel)) == ([own], [shared])
    bob.send_value(f"drop {shared.pk}", channel)
    assert names(world, channel) == []


def test_the_modal_repairs_a_noisy_follow(world, slack, ada, bob, channel):
    wanted = world.announce(HOLES, FRIDAY)
    world.announce(HOLES, FRIDAY, title="Black Holes: a survey")
    modal = ada.open_modal(ada.say(f"follow {HOLES} here", channel), "Refine")
    errors = ada.submit(modal, categories="cs.XX", examples="nonsense", size="0")
    assert errors.keys() == {"categories", "examples", "size"}
    assert "someone else" in str(bob.submit(modal, exclude="black"))
    typed = {"include": "event horizon", "exclude": "“survey”\r\n\nlecture notes", "size": " 5"}
    link = f"https://arxiv.org/abs/{wanted[0]}"
    assert "is saved" in ada.submit(modal, **typed, categories="GR-QC", examples=link).text
    spec = follows(world, channel)[0].spec
    assert (spec.include, spec.exclude) == (("event horizon",), ("survey", "lecture notes"))
    assert (spec.categories, spec.examples) == (("gr-qc",), (wanted[0],))
    assert world.subscriber(channel, "slack").max_papers == 5
    assert "refined" in slack.posts[-1].text
    world.tick()
    assert papers(slack) == wanted


def test_a_modal_opens_whole_unless_its_form_is_slow(slack, ada, monkeypatch):
    def updates():
        return sum(request.method == "views.update" for request in slack.requests)

    home = ada.open_home()
    monkeypatch.setattr(routing, "FORM_WAIT", 60)
    assert "Any words" in ada.open_modal(home, "Follow a topic").text
    assert updates() == 0

    form = modals.form
    monkeypatch.setattr(routing, "FORM_WAIT", 0)
    monkeypatch.setattr(
        modals, "form", lambda *a: wait_for(lambda: slack.modals, "the placeholder") and form(*a)
    )
    assert "Any words" in ada.open_modal(home, "Follow a topic").text
    assert updates() == 1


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


def test_a_modal_grants_nothing_after_leaving_the_channel(world, slack, ada, channel):
    modal = ada.open_modal(ada.say(f"follow {HOLES} here", channel), "Refine")
    slack.conversations[channel].members.remove(ada.id)
    assert "Only members" in ada.submit(modal, exclude="black").text
    assert follows(world, channel)[0].spec.exclude == ()


def test_the_app_home_does_it_all_without_a_command(world, slack, ada):
    ids = world.announce(HOLES, FRIDAY)
    home = ada.submit(ada.open_modal(ada.open_home(), "Follow a topic"), subject=HOLES)
    modal = ada.open_modal(home, "Change schedule")
    assert "not a schedule" in ada.submit(modal, schedule="often")["schedule"]
    home = ada.submit(modal, schedule="daily 7am")
    assert "Up to 20 papers, every day at 07:00" in home.text
    home = ada.press(ada.press(home, "Pause"), "Resume")
    home = ada.press(home, "Send now")
    assert papers(slack) == ids
    assert "Name a topic" in ada.press(home, "Unfollow").text


def test_acknowledgements_and_modals_wait_for_no_database_index_or_worker(
    world, slack, door, ada, monkeypatch
):
    home = ada.open_home()
    matching, overview = threading.Event(), search.overview
    monkeypatch.setattr(search, "overview", lambda *a, **k: matching.wait() and overview(*a, **k))
    crowd = [Member(slack, f"U0{number}", door) for number in range(12)]
    try:
        with world.db.write():  # nothing can be stored, and every worker gets stuck
            sent = [member.type(f"follow {HOLES}") for member in [*crowd, ada, ada]]
            assert [ack["text"] for ack, _ in sent] == ["One moment…"] * 14
            assert "Topic" in ada.open_modal(home, "Follow a topic").text
            acks = [crowd[0].type("list")[0] for _ in range(BACKLOG)]
            assert "earlier requests" in acks[-1]["text"]
    finally:
        matching.set()
    wait_for(lambda: all(later for _, later in sent), "every reply")
    assert names(world) == [HOLES]


def test_an_unexpected_error_is_answered_without_its_details(ada, monkeypatch):
    def broken(*_, **__):
        raise RuntimeError("postgresql://secret")

    monkeypatch.setattr(Api, "call", broken)
    text = ada.say(f"follow {HOLES}").text
    assert "failed on our side" in text
    assert "secret" not in text
