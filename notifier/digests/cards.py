"""Turning stored papers into cards, and stored reasons into words."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count
from typing import TypeVar

from sqlalchemy import Connection, select

from notifier.digests.views import Card, Entry, Tag, Title
from notifier.papers.ids import abs_url, pdf_url
from notifier.papers.links import code_url
from notifier.papers.paper import Paper
from notifier.papers.tex import readable
from notifier.store import papers as paper_store
from notifier.store.sql import one_of
from notifier.store.tables import matches, papers, topics
from notifier.topics.catalogue import Catalogue
from notifier.topics.spec import Kind
from notifier.topics.words import quote

MAX_TAGS = 6
CARDS_KEPT = 12_000  # a week of arXiv
_ENTRIES_KEPT = 100_000
INVENTED = "demo."  # the ids of the demo's sample begin so, and lead nowhere

_T = TypeVar("_T")
_cards_made = count(1)
_forgetters: list[Callable[[], None]] = []


def entry_cache(function: Callable[..., _T]) -> Callable[..., _T]:
    """Entries hold their cards, so these caches are emptied whenever the cards have turned over."""
    cached = lru_cache(maxsize=_ENTRIES_KEPT)(function)
    _forgetters.append(cached.cache_clear)
    return cached


def load_cards(conn: Connection, catalogue: Catalogue, pks: Iterable[int]) -> dict[int, Card]:
    """In two queries. A paper that was pruned is left out."""
    stored = paper_store.by_pk(conn, pks)
    tags: dict[int, list[Tag]] = defaultdict(list)
    for pk, slug in conn.execute(
        select(matches.c.paper_pk, topics.c.slug)
        .join(topics, topics.c.pk == matches.c.topic_pk + 0)  # "+ 0": start from the papers
        .where(one_of(conn, matches.c.paper_pk, stored), topics.c.slug.is_not(None))
        .order_by(matches.c.score.desc(), topics.c.slug)
    ):
        if entry := catalogue.by_slug(slug):
            tags[pk].append(Tag(entry.name, entry.slug))
    return {pk: card_of(paper, tuple(tags[pk][:MAX_TAGS])) for pk, paper in stored.items()}


def load_titles(conn: Connection, pks: Iterable[int]) -> dict[int, Title]:
    query = select(papers.c.pk, papers.c.id, papers.c.title).where(one_of(conn, papers.c.pk, pks))
    return {
        pk: Title(paper_id, readable(title), None if _invented(paper_id) else abs_url(paper_id))
        for pk, paper_id, title in conn.execute(query)
    }


@lru_cache(maxsize=CARDS_KEPT)
def card_of(paper: Paper, tags: tuple[Tag, ...] = ()) -> Card:
    """The same card for the same paper and tags, so that what is cached of it outlives a run."""
    if next(_cards_made) % CARDS_KEPT == 0:
        for forget in _forgetters:
            forget()
    real = not _invented(paper.id)
    return Card(
        paper=paper,
        url=abs_url(paper.id) if real else None,
        pdf_url=pdf_url(paper.id) if real else None,
        code_url=code_url(paper.abstract, paper.comments) if real else None,
        title=readable(paper.title),
        abstract=readable(paper.abstract),
        authors=tuple(map(readable, paper.authors)),
        affiliations=paper.affiliations,
        tags=tags,
    )


def reason(paper: Paper, kind: Kind, why: str) -> tuple[str, ...]:
    """A match's stored reason, in the words that the paper uses."""
    if kind != "topic":
        return (why,)
    terms = [term for term in why.split("|") if term]
    return tuple(quote(terms, paper.title, paper.abstract) or terms)


@entry_cache
def entry_of(card: Card, kind: Kind, why: str, *also: str) -> Entry:
    """The same entry for all who are shown this card for this reason."""
    words = entry_of(card, kind, why).why if also else reason(card.paper, kind, why)
    return Entry(card, words, also)


def _invented(paper_id: str) -> bool:
    return paper_id.startswith(INVENTED)
