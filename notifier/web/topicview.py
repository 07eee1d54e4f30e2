"""What a topic's page and its feed show."""

from dataclasses import dataclass
from datetime import date, timedelta

from notifier.digests.cards import entry_of, load_cards
from notifier.digests.views import Entry
from notifier.operations.health import newest_day
from notifier.topics import search
from notifier.topics.library import Library
from notifier.topics.search import Overview
from notifier.topics.spec import TopicSpec

_STALE = timedelta(days=5)  # longer than a weekend with a holiday


@dataclass(frozen=True, slots=True)
class Shelf:
    """The day that figures count up to."""

    day: date
    stale: bool  # it is the newest paper's day, which is long past
    empty: bool


@dataclass(frozen=True, slots=True)
class TopicView:
    overview: Overview
    shelf: Shelf
    entries: list[Entry]


def shelf_of(library: Library, today: date) -> Shelf:
    """With old papers only, the weeks up to today would all be unknown."""
    with library.db.read() as conn:
        newest = newest_day(conn, today)
    if newest and today - newest > _STALE:
        return Shelf(newest, stale=True, empty=False)
    return Shelf(today, stale=False, empty=newest is None)


def topic_view(library: Library, name: str, today: date, offset: int, limit: int) -> TopicView:
    """By the name alone, so nobody's own definition or feedback can show."""
    shelf = shelf_of(library, today)
    overview = search.overview(library, TopicSpec(name), shelf.day, offset=offset, limit=limit)
    with library.db.read() as conn:
        cards = load_cards(conn, library.catalogue, (hit.pk for hit in overview.latest))
    entries = [
        entry_of(card, "topic", hit.why) for hit in overview.latest if (card := cards.get(hit.pk))
    ]
    return TopicView(overview, shelf, entries)
