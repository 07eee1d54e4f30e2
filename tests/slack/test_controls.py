"""Buttons, modals and the App Home."""

import threading

from notifier.slackapp import modals, routing
from notifier.slackapp.desk import BACKLOG
from notifier.topics import search
from tests.servers import wait_for
from tests.slack.lookups import FRIDAY, follows, names, papers
from tests.standins.slack_member import Member
from tests.world import DECODING, HOLES, PROTEINS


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
