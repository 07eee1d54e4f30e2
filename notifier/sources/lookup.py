"""Fetching single papers by id, through the `arxiv` package."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import arxiv

from notifier.clock import day_of
from notifier.errors import InputError
from notifier.papers.ids import parse_id
from notifier.papers.paper import Paper
from notifier.settings import Settings
from notifier.sources import xmldoc
from notifier.sources.client import BRIEF, ArxivError, Client
from notifier.sources.feeds import read_feed
from notifier.sources.records import make_paper
from notifier.store import papers
from notifier.store.db import Database

IDS_PER_REQUEST = 100  # the API refuses 400


def look_up(db: Database, settings: Settings, ids: Iterable[str], now: datetime) -> list[str]:
    """Store those of `ids` that are not stored yet, and return the ones arXiv does not know.

    Raises NotifierError if arXiv fails, and InputError for text that is no id.
    """
    asked = list(dict.fromkeys(map(parse_id, ids)))
    with db.read() as conn:
        stored = papers.pks_of(conn, asked)
    missing = [paper_id for paper_id in asked if paper_id not in stored]
    api = arxiv.Client(page_size=IDS_PER_REQUEST, delay_seconds=0, num_retries=0)
    # The package has no timeout and no back-off, and takes a broken answer for an empty one.
    session: Any = _Session(Client(db, settings, now, BRIEF))
    api._session = session
    today = day_of(now)
    found: set[str] = set()
    for start in range(0, len(missing), IDS_PER_REQUEST):
        search = arxiv.Search(id_list=missing[start : start + IDS_PER_REQUEST], max_results=None)
        try:
            batch = [_paper(result) for result in api.results(search)]
        except (arxiv.ArxivError, ValueError) as error:
            raise ArxivError(f"arXiv's Query API gave an unusable answer: {error}") from None
        batch = [replace(paper, day=min(paper.day, today)) for paper in batch]
        papers.upsert(db, batch, asked_for=True)
        found.update(paper.id for paper in batch)
    return [paper_id for paper_id in missing if paper_id not in found]


def _paper(result: Any) -> Paper:
    return make_paper(
        identifier=result.entry_id,
        title=result.title,
        abstract=result.summary,
        authors=[author.name for author in result.authors],
        affiliations=[place for author in result.authors for place in author.affiliation],
        categories=[result.primary_category, *result.categories],
        comments=result.comment or "",
        submitted=result.published,
    )


@dataclass(frozen=True, slots=True)
class _Response:
    content: bytes
    status_code: int = 200


@dataclass(frozen=True, slots=True)
class _Session:
    """Takes the place of the package's `requests.Session`."""

    client: Client

    def get(self, url: str, **_: object) -> _Response:
        return self.client.get("api", dict(parse_qsl(urlsplit(url).query)), read=_checked)


def _checked(data: bytes) -> _Response:
    feed = read_feed(xmldoc.parse(data))
    if feed.total is None:
        raise InputError("it does not say how many papers were found")
    if len(feed.records) < feed.total:
        raise InputError(f"it has {len(feed.records)} of the {feed.total} papers that it promises")
    return _Response(data)
