"""Follow, tick, digest, button, unfollow: real processes, at Slack's real pace."""

from contextlib import ExitStack, closing
from datetime import UTC, datetime

import pytest

from notifier.settings import Settings
from tests.processes import Fleet, notifier, service
from tests.servers import wait_for
from tests.standins.arxiv import ArxivStandIn
from tests.standins.slack import Fault, SlackStandIn
from tests.standins.slack_member import Member
from tests.world import HOLES, MONDAY, World


@pytest.mark.parametrize("way_in", ["http", "socket"])
@pytest.mark.parametrize("driver", ["one process", "celery"])
def test_from_follow_to_unfollow(request, driver, way_in):
    with ExitStack() as stack:
        slack = stack.enter_context(SlackStandIn())
        env = stack.enter_context(ArxivStandIn([], today=str(datetime.now(UTC).date()))).env
        env |= slack.socket_env if way_in == "socket" else slack.env
        if driver == "celery":
            env["NOTIFIER_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
            env["NOTIFIER_REDIS_URL"] = request.getfixturevalue("redis_server").url
        settings = Settings(database_url=env.get("NOTIFIER_DATABASE_URL"))
        world = stack.enter_context(closing(World(settings)))
        ids = world.announce(HOLES, datetime.now(UTC).date(), 8)
        if driver == "celery":
            stack.enter_context(Fleet(env))
        app = stack.enter_context(service("serve" if driver == "celery" else "run", env=env))
        channel = slack.add_channel("lab", members=["U0ADA"])
        ada = Member(slack, "U0ADA", app.url if way_in == "http" else None)

        def digests_lose_their_answer(request):
            return (
                Fault.ACCEPT_THEN_DROP if "/abs/" in str(request.args) and request.is_post else None
            )

        def delivered():
            return sorted(paper for post in slack.posts for paper in post.papers)

        slack.decide = digests_lose_their_answer
        assert "This channel now follows" in ada.say(f"follow {HOLES} here", channel).text
        wait_for(lambda: "Last digest" in ada.say("status here", channel).text, "the digest")
        lead, *thread = [post for post in slack.posts if post.papers]
        assert "fewer papers like" in ada.press(lead, "Not relevant").text
        assert "no longer follows" in ada.press(thread[-1], "Unfollow").text
        assert "follows nothing" in ada.say("list here", channel).text
        assert delivered() == ids
        assert len({post.key for post in slack.posts}) == len(slack.posts)
        assert slack.invalid == []
        assert app.terminate() == 0
        assert "Traceback" not in app.log


def test_the_follows_file_reaches_channels_people_and_webhooks(world, slack, channel):
    authors = tuple(f"Author {number}" for number in range(500))
    ids = world.announce(HOLES, "2026-07-17", 59) + world.announce(
        HOLES, "2026-07-17", authors=authors
    )
    gone = slack.add_channel("gone", archived=True)
    places = [{"slack": to} for to in ("#ml-papers", "U0ADA", gone)]
    places.append({"slack_webhook": slack.add_webhook("hook")})
    world.follows(*(place | {"topics": [HOLES], "max_papers": 60} for place in places))
    world.tick()
    for to in (channel, "U0ADA", "hook"):
        assert sorted(paper for post in slack.posts_to(to) for paper in post.papers) == ids
    assert "is_archived" in notifier("status", "--json", "--now", MONDAY).stdout
