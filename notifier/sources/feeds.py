"""Reading arXiv's daily feeds (RSS and Atom) and the Query API's answers (Atom too)."""

import re
from dataclasses import dataclass, field, replace
from datetime import date

from notifier.errors import InputError
from notifier.papers.paper import DaySource, Paper
from notifier.sources import xmldoc
from notifier.sources.days import DAY, last_day_of
from notifier.sources.records import Record, Skips, make_paper, read_day, read_time, tidy
from notifier.sources.xmldoc import Element, text

_PREAMBLE = re.compile(r"\s*arXiv:\S+\s+Announce Type:\s*(\S+)\s+Abstract:")
# A day's ids are consecutive, and few archives let this many pass before their own first.
_SAME_DAY_IDS = 1_000


@dataclass(slots=True)
class Feed:
    records: list[Record] = field(default_factory=list)
    skips: Skips = field(default_factory=Skips)
    total: int | None = None  # what the Query API says it found

    @property
    def size(self) -> int:
        return len(self.records) + self.skips.count


def read_feed(root: Element) -> Feed:
    """Raises InputError for an error feed, and for anything else that is no list of papers."""
    channel = root.find("{*}channel") if xmldoc.name(root) == "rss" else root
    if channel is None or xmldoc.name(channel) not in ("channel", "feed"):
        raise InputError("it is not an OAI-PMH, Query API, RSS or Atom response")
    if text(channel, "title").lower().startswith("feed error"):
        reason = text(channel, "description") or text(channel, "title")
        raise InputError(f"it is an error from arXiv: {tidy(reason)[:200]}")
    total = text(channel, "totalResults").strip()
    feed = Feed(total=int(total) if re.fullmatch("[0-9]{1,9}", total) else None)
    day = read_day(text(channel, "pubDate"))
    for number, item in enumerate(channel.iterchildren("{*}item", "{*}entry"), 1):
        identifier = text(item, "guid") or text(item, "id") or text(item, "link")
        if "/api/errors" in identifier:
            raise InputError(f"it is an error from arXiv: {tidy(text(item, 'summary'))[:200]}")
        try:
            feed.records.append(_read_item(item, identifier, day))
        except InputError as cause:
            feed.skips.add(identifier[:80] or f"item {number}", cause)
    return feed


def _read_item(item: Element, identifier: str, feed_day: date | None) -> Record:
    abstract = text(item, "description") or text(item, "summary")
    kind = text(item, "announce_type").strip()
    if preamble := _PREAMBLE.match(abstract):
        kind, abstract = kind or preamble[1], abstract[preamble.end() :]
    # In a daily feed `published` is the announcement; in the API's it is v1's submission.
    published = read_time(text(item, "pubDate") or text(item, "published"))
    day = published.date() if published else feed_day
    if day is None:
        raise InputError("it has no date")
    categories = [*item.iterchildren("{*}primary_category"), *item.iterchildren("{*}category")]
    names = [text(author, "name") for author in item.iterchildren("{*}author")]
    paper = make_paper(
        identifier=identifier,
        title=text(item, "title"),
        abstract=abstract,
        authors=names or ", ".join(c.text or "" for c in item.iterchildren("{*}creator")),
        affiliations=[place.text or "" for place in item.iter("{*}affiliation")],
        categories=[category.get("term") or category.text or "" for category in categories],
        comments=text(item, "comment"),
        submitted=None if kind else published,
    )
    if not kind:
        return Record(paper)
    return Record(replace(paper, day=min(paper.day, day)), day, kind)


def split_news(feed: Feed) -> tuple[list[Paper], list[Paper]]:
    """The papers announced on the feed's day, dated so, and the rest.

    `cross` is either a new paper from another archive or an old one newly cross-listed. Only its
    id tells which.
    """
    first = min((_serial(r.paper.id) for r in feed.records if r.kind == "new"), default=None)
    news, rest = [], []
    for record in feed.records:
        paper, day = record.paper, record.stamp
        if day and (record.kind == "new" or (record.kind == "cross" and _fresh(paper, day, first))):
            news.append(replace(paper, day=day, day_source=DaySource.OBSERVED))
        else:
            rest.append(paper)
    return news, rest


def _fresh(paper: Paper, day: date, first: int | None) -> bool:
    if paper.version > 1 or last_day_of(paper.id) < day - DAY:
        return False
    return first is None or _serial(paper.id) >= first - _SAME_DAY_IDS


def _serial(paper_id: str) -> int:
    return 0 if "/" in paper_id else int(paper_id.replace(".", ""))
