"""The fallback: today's announcements from arXiv's RSS feeds, which live on another host."""

from collections.abc import Sequence

from notifier.papers.categories import ARCHIVES, CATEGORIES
from notifier.sources import xmldoc
from notifier.sources.client import Client
from notifier.sources.feeds import read_feed, split_news
from notifier.sources.news import Tally, store
from notifier.store.db import Database

CAP = 2_000  # items in a feed; arXiv cuts the rest silently, new papers first


def take_today(db: Database, client: Client, wanted: tuple[str, ...], tally: Tally) -> None:
    """Raises ArxivError, keeping what it has stored by then."""
    queries: list[Sequence[str]] = [wanted or sorted(ARCHIVES)]
    while queries:
        names = queries.pop()
        feed = client.get(
            "rss", path="/" + "+".join(names), read=lambda data: read_feed(xmldoc.parse(data))
        )
        news, rest = split_news(feed)
        # A feed cannot date the rest, so those that are unknown wait for OAI-PMH.
        store(db, tally, wanted, news=news, edits=rest)
        tally.skips.merge(feed.skips)
        if feed.size >= CAP:
            queries += _halves(names)


def _halves(names: Sequence[str]) -> list[Sequence[str]]:
    if len(names) == 1:
        names = [category for category in CATEGORIES if category.startswith(f"{names[0]}.")]
    middle = len(names) // 2
    return [names[middle:], names[:middle]] if middle else []
