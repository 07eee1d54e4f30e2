"""From outbox rows to the views that channels and pages show."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection

from notifier.digests.cards import CARDS_KEPT, entry_of, load_cards, load_titles
from notifier.digests.content import StoredDigest, StoredSection, papers_by_section
from notifier.digests.links import Tokens, digest_links
from notifier.digests.views import Card, Digest, Heading, Notice, Section, Title
from notifier.topics.library import Library
from notifier.topics.momentum import Momentum
from notifier.topics.spec import Kind

HEADINGS_KEPT = 16_384
_TITLES_KEPT = 100_000
_INVENTED = "These papers are invented. They only show what a digest looks like."
_REST = 600  # titles per section; more would not fit in a mail


class Composed(NamedTuple):
    """A digest's row, with its subscriber's uid."""

    uid: str
    subscriber_uid: str
    period: int
    created_at: datetime
    content: StoredDigest
    covered: bytes


class Loader:
    """Shares cards between the digests of one run. For one thread at a time."""

    def __init__(self, library: Library) -> None:
        self._catalogue = library.catalogue
        self._home = library.settings.public_url
        self._tokens: Tokens | None = None
        self._cards: dict[int, Card] = {}
        self._titles: dict[int, Title] = {}

    def fetch(self, conn: Connection, batch: Sequence[Composed]) -> None:
        """Load what `digest` needs for these, in a fixed number of queries."""
        if len(self._cards) > CARDS_KEPT or len(self._titles) > _TITLES_KEPT:
            self._cards, self._titles = {}, {}
        self._tokens = self._tokens or Tokens(conn)
        shown = {card[0] for c in batch for s in c.content["sections"] for card in s["cards"]}
        if missing := shown.difference(self._cards):
            self._cards |= load_cards(conn, self._catalogue, missing)
        rest = {pk for composed in batch for pks in self._rests(composed) for pk in pks}
        if missing := rest.difference(self._titles):
            self._titles |= load_titles(conn, missing)

    def digest(self, composed: Composed) -> Digest:
        content, links = composed.content, None
        if self._home and self._tokens:
            links = digest_links(
                self._home, self._tokens, composed.subscriber_uid, composed.uid, composed.created_at
            )
        stored = zip(content["sections"], self._rests(composed), strict=True)
        sections = tuple(self._section(content, section, rest) for section, rest in stored)
        invented = any(entry.card.url is None for s in sections for entry in s.entries[:1])
        return Digest(
            uid=composed.uid,
            day=date.fromisoformat(content["day"]),
            first=composed.period == 1,
            schedule=content["schedule"],
            sections=sections,
            links=links,
            note=_INVENTED if invented else "",
        )

    def _rests(self, composed: Composed) -> list[Sequence[int]]:
        if self._home:
            return [()] * len(composed.content["sections"])
        return [
            pks[len(section["cards"]) :][:_REST]
            for section, pks in papers_by_section(composed.content, composed.covered)
        ]

    def _section(
        self, content: StoredDigest, stored: StoredSection, rest: Sequence[int]
    ) -> Section:
        cards, kind = self._cards, stored["kind"]
        entries = [
            entry_of(cards[pk], kind, why, *also)
            for pk, why, also in stored["cards"]
            if pk in cards
        ]
        titles = tuple(self._titles[pk] for pk in rest if pk in self._titles) if rest else ()
        heading = heading_of(content, stored)
        return Section(stored["follow"], heading, tuple(entries), stored["more"], titles)


def heading_of(content: StoredDigest, stored: StoredSection) -> Heading:
    """The same heading for all who follow a topic by one name."""
    weeks, acronyms = stored["weeks"], tuple(stored["acronyms"].items())
    figures = None
    if weeks is not None:
        figures = content["today"], tuple(weeks), content["all_recent"], content["narrowed"]
    return _heading(stored["name"], stored["kind"], stored["slug"], acronyms, figures)


@lru_cache(maxsize=HEADINGS_KEPT)
def _heading(
    name: str,
    kind: Kind,
    slug: str | None,
    acronyms: tuple[tuple[str, str], ...],
    figures: tuple[str, tuple[int | None, ...], int, bool] | None,
) -> Heading:
    momentum = Momentum(date.fromisoformat(figures[0]), *figures[1:]) if figures else None
    return Heading(name, kind, slug, acronyms, momentum)


def notice_of(content: dict[str, Any]) -> Notice:
    button = content["button"] and tuple(content["button"])
    return Notice(content["subject"], tuple(content["paragraphs"]), button, content["footer"])
