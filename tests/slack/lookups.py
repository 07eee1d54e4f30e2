"""What a test of the Slack app looks at afterwards."""

from notifier.follows import following

FRIDAY = "2026-07-17"


def follows(world, address="U0ADA"):
    subscriber = world.subscriber(address, "slack")
    with world.db.read() as conn:
        return following.of(conn, subscriber.pk) if subscriber else []


def names(world, address="U0ADA"):
    return [follow.name for follow in follows(world, address)]


def papers(slack):
    return sorted(paper for post in slack.posts for paper in post.papers)
