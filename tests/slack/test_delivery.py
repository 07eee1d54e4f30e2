import json
import time
from dataclasses import replace
from datetime import timedelta

import pytest

from notifier.channels.base import Parcel
from notifier.channels.slack import api, posting
from notifier.channels.slack.bot import BotChannel
from notifier.channels.slack.webhook import WebhookChannel
from notifier.digests.outcome import Result
from notifier.digests.views import Notice
from notifier.settings import Settings
from tests.email.samples import NOW, card, digest, section
from tests.servers import free_port
from tests.standins.slack import Answer, Fault

CARDS = [card(number) for number in range(1, 16)]
IDS = [each.paper.id for each in CARDS]
LONG = digest(section(CARDS))
SHORT = digest()


class Row:
    """What the outbox keeps between attempts."""

    def __init__(self, address, message=LONG, uid="uid-1"):
        self.address, self.message, self.uid = address, message, uid
        self.progress, self.doubtful, self.leased = {}, False, True

    def send(self, now=NOW):
        kind = WebhookChannel if self.address.startswith("http") else BotChannel
        state = (self.doubtful, self.progress, self._save)
        outcome = kind(Settings()).send(
            Parcel(self.uid, self.address, self.message, NOW, *state), now
        )
        self.doubtful |= outcome.result == Result.UNKNOWN
        return outcome

    def _save(self, progress):
        if self.leased:
            self.progress = json.loads(json.dumps(progress))
        return self.leased


def papers(slack):
    return [paper for post in slack.posts for paper in post.papers]


def no_reading(request):
    return 500 if request.method in ("conversations.history", "conversations.replies") else None


def test_a_channel_gets_one_message_and_the_rest_in_its_thread(slack, channel):
    assert Row(channel).send().result == Result.SENT
    lead, *rest = slack.posts
    assert (lead.thread, lead.papers) == (None, IDS[:3])
    assert "12 more papers* in the thread" in lead.text
    assert {post.thread for post in rest} == {lead.ts}
    assert papers(slack) == IDS


def test_a_person_gets_every_card_in_the_open(slack):
    assert Row("U0ADA").send().result == Result.SENT
    assert {(post.to, post.thread) for post in slack.posts} == {("U0ADA", None)}
    assert papers(slack) == IDS


@pytest.mark.parametrize("address", ["U0ADA", "#ml-papers", "#secret"])
@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize("readable", [True, False])
def test_a_drop_after_acceptance_leaves_one_message(slack, channel, address, position, readable):
    slack.add_channel("secret", private=True)
    slack.script(*[None] * position, Fault.ACCEPT_THEN_DROP)
    row = Row(address)
    if not readable:
        slack.decide = no_reading
        assert row.send().result == Result.UNKNOWN
        assert row.send().result == Result.RETRY
        assert len(slack.posts) == position + 1
        slack.decide = None
    assert row.send().result == Result.SENT
    assert papers(slack) == IDS


@pytest.mark.parametrize(
    "fate",
    [
        *(Fault.DROP, Fault.HANG, Fault.ACCEPT_THEN_HANG, 500, 503),
        *(Answer(502, accepts=True), Answer(error="fatal_error", accepts=True)),
        *(Answer(error="internal_error"), Answer(error="service_unavailable")),
    ],
    ids=str,
)
def test_a_digest_resumes_where_it_stopped(slack, channel, monkeypatch, fate):
    monkeypatch.setattr(api, "TIMEOUT", 1)
    slack.script(None, fate)
    row = Row(channel)
    assert any(row.send().result == Result.SENT for _ in range(5))
    assert papers(slack) == IDS


def test_a_miss_just_after_the_doubt_is_no_proof(slack, channel, monkeypatch):
    monkeypatch.setattr(posting, "GRACE", 1.5)
    slack.lag = 1.0
    slack.script(Fault.ACCEPT_THEN_DROP)
    row = Row(channel, SHORT)
    assert any(row.send(NOW + timedelta(days=n)).result == Result.SENT for n in range(2))
    assert len(slack.posts) == 1


@pytest.mark.parametrize("progress_lost", [False, True])
def test_a_crash_before_the_record_repeats_nothing_in_a_busy_channel(slack, channel, progress_lost):
    row = Row(channel)
    row.send()
    chatter = replace(slack.posts[0], ts=f"{int(time.time())}.999999", body={})
    slack.conversations[channel].posts += [chatter] * 450
    row.doubtful, row.progress = True, {} if progress_lost else row.progress
    slack.decide = no_reading
    assert row.send().result == Result.RETRY
    slack.decide = None
    assert row.send().result == Result.SENT
    assert papers(slack) == IDS


def test_the_split_holds_when_papers_change_between_attempts(slack):
    slack.script(None, Answer(error="service_unavailable"))
    row = Row("U0ADA")
    assert row.send().result == Result.RETRY
    shorter = [replace(each, abstract="Revised.") for each in CARDS[1:-1]]
    row.message = digest(section(shorter))
    assert row.send().result == Result.SENT
    assert papers(slack) == IDS[:-1]


def test_a_sender_that_lost_its_lease_posts_no_more(slack):
    row = Row("U0ADA")
    slack.decide = lambda request: setattr(row, "leased", False) if request.is_post else None
    assert row.send().result == Result.RETRY
    assert len(slack.posts) == 1


def test_without_the_scope_to_look_it_does_not_post_blindly(slack, channel):
    slack.scopes.remove("channels:history")
    slack.script(Fault.ACCEPT_THEN_DROP)
    row = Row(channel, SHORT)
    row.send()
    outcome = row.send()
    assert (outcome.result, len(slack.posts)) == (Result.RETRY, 1)
    assert "channels:history" in outcome.detail


def test_a_name_that_cannot_be_looked_up_is_posted_to_but_never_repeated(slack, channel):
    slack.scopes.remove("channels:read")
    assert Row("#ml-papers").send().result == Result.SENT
    slack.script(Fault.ACCEPT_THEN_DROP)
    row, before = Row("#ml-papers", SHORT, "uid-2"), len(slack.posts)
    row.send()
    assert "channels:read" in row.send().detail
    slack.scopes.add("channels:read")
    assert row.send().result == Result.SENT
    assert len(slack.posts) == before + 1


def test_a_name_that_cannot_be_looked_up_keeps_a_second_between_posts(slack, paced, channel):
    slack.scopes.remove("channels:read")
    assert Row("#ml-papers", digest(section(CARDS[:4]))).send().result == Result.SENT
    assert (len(slack.posts), slack.throttled) == (2, 0)


@pytest.mark.parametrize("lacking", [404, Answer(404, "not_found"), Answer(error="unknown_method")])
def test_a_name_is_read_back_where_the_history_takes_names(slack, channel, lacking):
    def decide(request):
        if request.method == "conversations.history":
            request.args["channel"] = channel
        return lacking if request.method == "users.conversations" else None

    slack.decide = decide
    slack.script(Fault.ACCEPT_THEN_DROP)
    assert Row("#ml-papers").send().result == Result.SENT
    assert papers(slack) == IDS


@pytest.mark.parametrize(
    ("fate", "listed", "result"),
    [
        (Fault.DROP, False, Result.SENT),
        (Fault.ACCEPT_THEN_DROP, True, Result.SENT),
        (Fault.ACCEPT_THEN_DROP, False, Result.RETRY),
    ],
)
def test_a_thread_that_cannot_be_read_is_judged_by_the_history(
    slack, channel, monkeypatch, fate, listed, result
):
    def history(_):
        lead, *replies = ({"ts": post.ts} | post.body for post in slack.posts)
        return {"messages": [*(replies if listed else ()), lead | {"reply_count": len(replies)}]}

    monkeypatch.setattr(slack, "_conversations_replies", None)
    monkeypatch.setattr(slack, "_conversations_history", history)
    slack.script(None, fate)
    row = Row(channel, digest(section(CARDS[:4])))
    outcome = row.send()
    assert (outcome if outcome.result == Result.SENT else row.send()).result == result
    assert papers(slack) == IDS[:4]


def test_the_rest_is_posted_in_the_open_when_the_thread_is_gone(slack, channel):
    slack.script(None, Fault.DROP)
    row = Row(channel)
    row.send()
    slack.conversations[channel].posts.clear()
    assert row.send().result == Result.SENT
    assert papers(slack) == IDS


@pytest.mark.parametrize("address", ["U0ADA", "#ml-papers"])
def test_a_message_that_slack_finds_too_long_is_split(slack, channel, address):
    def stricter(request):
        too_long = len(json.dumps(request.args.get("blocks", ""))) > 4000
        return Answer(error="msg_blocks_too_long") if too_long else None

    slack.decide = stricter
    assert Row(address).send().result == Result.SENT
    assert papers(slack) == IDS
    assert address == "U0ADA" or [post.thread for post in slack.posts].count(None) == 1


def test_a_card_that_slack_refuses_goes_as_text_and_costs_no_other(slack):
    poison = Answer(error="invalid_blocks")
    slack.decide = lambda request: poison if IDS[4] in str(request.args.get("blocks")) else None
    assert Row("U0ADA").send().result == Result.SENT
    assert papers(slack) == IDS[:4] + IDS[5:]
    assert any(IDS[4] in post.body["text"] for post in slack.posts)


def test_posts_to_a_channel_keep_a_second_apart_across_digests(slack, paced, channel):
    assert Row(channel).send().result == Result.SENT
    assert Row("#ml-papers", SHORT, "uid-2").send().result == Result.SENT
    assert len(slack.posts) > 3
    assert slack.throttled == 0


def test_a_short_retry_after_is_waited_out(slack, channel):
    slack.script(429)
    began = time.monotonic()
    assert Row(channel, SHORT).send().result == Result.SENT
    assert slack.posts[0].at - began >= 1


def test_a_long_retry_after_holds_back_that_destination_alone(slack, channel):
    slack.script(Answer(429, "ratelimited", 120))
    row = Row(channel, SHORT)
    outcome = row.send()
    assert (outcome.result, outcome.retry_after) == (Result.RETRY, 120)
    assert Row(channel, SHORT, "uid-2").send().result == Result.RETRY
    assert Row("U0ADA", SHORT, "uid-3").send().result == Result.SENT
    assert [request.to for request in slack.requests if request.is_post] == [channel, "D0ADA"]
    assert row.send(NOW + timedelta(seconds=120)).result == Result.SENT


@pytest.mark.parametrize(
    ("state", "fix"),
    [
        ({"archived": True}, "Unarchive"),
        ({"joined": False}, "/invite"),
        ({"joined": False, "private": True}, "/invite"),
        ({"read_only": True}, "admin"),
    ],
)
def test_a_closed_channel_is_refused_with_the_fix(slack, state, fix):
    slack.add_channel("closed", **state)
    outcome = Row("#closed").send()
    assert outcome.result == Result.REFUSED
    assert fix in outcome.detail


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("BOT_TOKEN", "", "NOTIFIER_SLACK_BOT_TOKEN"),
        ("BOT_TOKEN", "xoxb-wrong", "invalid_auth"),
        ("API_URL", "http://127.0.0.1:{port}/api/", "cannot be reached"),
    ],
)
def test_the_operators_error_blocks_the_channel(slack, channel, monkeypatch, name, value, cause):
    monkeypatch.setenv(f"NOTIFIER_SLACK_{name}", value.format(port=free_port()))
    outcome = Row(channel).send()
    assert outcome.result == Result.BLOCKED
    assert cause in outcome.detail
    assert "xoxb-wrong" not in outcome.detail


def test_a_notice_is_posted_with_its_link(slack, channel):
    notice = Notice("Unhealthy", ("No tick.",), ("Open", "https://example.org/"), "A footer")
    assert Row(channel, notice).send().result == Result.SENT
    assert "*Unhealthy*\nNo tick.\n<https://example.org/|Open>\nA footer" in slack.posts[0].text


def test_a_webhook_gets_no_buttons_and_repeats_only_the_doubtful_message(slack):
    slack.script(None, Fault.ACCEPT_THEN_DROP)
    row = Row(slack.add_webhook("lab"))
    assert row.send().result == Result.UNKNOWN
    assert len(slack.posts) == 2
    assert row.send().result == Result.SENT
    assert slack.posts.pop(2).body == slack.posts[1].body
    assert papers(slack) == IDS
    assert "action_id" not in str([post.body for post in slack.posts])


@pytest.mark.parametrize(
    ("fate", "result"),
    [
        (Answer(404, "no_service"), Result.REFUSED),
        (Answer(410, "channel_is_archived"), Result.REFUSED),
        (Answer(200, "<html>/services/secret-path</html>"), Result.REFUSED),
        (Answer(429, "rate_limited", 60), Result.RETRY),
        (500, Result.UNKNOWN),
    ],
)
def test_a_webhooks_failure_never_shows_its_url(slack, caplog, fate, result):
    caplog.set_level("DEBUG")
    slack.script(fate)
    row = Row(slack.add_webhook("secret-path"))
    outcome = row.send()
    assert outcome.result == result
    assert "secret-path" not in f"{outcome} {caplog.text} {row.progress}"
