"""What channels and pages are given to show. All text is readable, and none of it is escaped."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from notifier.digests.links import DigestLinks
from notifier.papers.paper import Paper
from notifier.topics.momentum import Momentum
from notifier.topics.spec import Kind


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    slug: str


@dataclass(frozen=True, slots=True, eq=False)
class Card:
    """Hashed by identity: digests share a paper's card, so renderings can be cached."""

    paper: Paper  # with its TeX
    url: str | None  # None for the demo's invented papers, like the next two
    pdf_url: str | None
    code_url: str | None
    title: str
    abstract: str  # whole
    authors: tuple[str, ...]  # all of them
    affiliations: tuple[str, ...]
    tags: tuple[Tag, ...]  # most relevant first

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.paper.id,
            "url": self.url,
            "title": self.title,
            "abstract": self.abstract,
            "authors": list(self.authors),
            "affiliations": list(self.affiliations),
            "categories": list(self.paper.categories),
            "date": self.paper.day.isoformat(),
            "tags": [tag.name for tag in self.tags],
            "code_url": self.code_url,
        }


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A card, as one follow found it. Hashed by identity, like the card."""

    card: Card
    why: tuple[str, ...]  # the paper's own words, an author's name or a category
    also: tuple[str, ...] = ()  # the names of the reader's other follows that it matches


@dataclass(frozen=True, slots=True)
class Title:
    id: str
    title: str
    url: str | None


@dataclass(frozen=True, slots=True, eq=False)
class Heading:
    """What stands above a follow's papers. Hashed by identity, like a card."""

    name: str
    kind: Kind  # feedback applies to the kind "topic" alone
    slug: str | None  # of its page, when it is a catalogue topic
    acronyms: tuple[tuple[str, str], ...]
    momentum: Momentum | None  # None for an author


@dataclass(frozen=True, slots=True)
class Section:
    follow_pk: int
    heading: Heading
    entries: tuple[Entry, ...]  # best first; empty when there are more follows than cards
    more: int  # papers covered but given no card
    rest: tuple[Title, ...] = ()  # the best of those, when there is no web copy to link to

    @property
    def total(self) -> int:
        return len(self.entries) + self.more


@dataclass(frozen=True, slots=True)
class Digest:
    uid: str
    day: date  # in the reader's time zone
    first: bool  # the reader's first digest
    schedule: str  # "every Monday at 08:00 (Europe/Berlin)"
    sections: tuple[Section, ...]
    links: DigestLinks | None  # None without a public URL
    note: str = ""  # shown prominently; the demo marks its invented papers with it

    @property
    def total(self) -> int:
        return sum(section.total for section in self.sections)


@dataclass(frozen=True, slots=True)
class Notice:
    """A short message that is no digest: a confirmation, a sign-in link, an alert."""

    subject: str
    paragraphs: tuple[str, ...]
    button: tuple[str, str] | None = None  # label and URL
    footer: str = ""
