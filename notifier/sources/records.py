"""What every parser gives: a checked paper, with what its source says about time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime

from notifier.errors import InputError
from notifier.papers.affiliations import clean_affiliations
from notifier.papers.authors import parse_authors
from notifier.papers.categories import canonical
from notifier.papers.ids import split_version
from notifier.papers.paper import DaySource, Paper
from notifier.sources.days import estimate_day

MAX_TITLE = 5_000
MAX_TEXT = 100_000  # an abstract, or comments
MAX_AUTHORS = 500_000  # characters; a 5,000-author collaboration needs a fifth of it
MAX_CATEGORIES = 50
MAX_VERSION = 9_999
MAX_NAMED = 50  # skipped records that are named; all are counted

_PLAIN_ID = re.compile(r"[0-9]{2}(?:0[1-9]|1[0-2])\.[0-9]{4,5}")
# PostgreSQL refuses NUL, and no database takes half of a surrogate pair. Terminal colours go too.
_UNSTORABLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff\ufeff\ufffe\uffff]")
_WITHDRAWN = re.compile(
    r"\W*(?:(?:th(?:is|e) )?(?:paper|article|manuscript|submission|work|preprint) "
    r"(?:has been |is |was )?)?withdrawn\b(?! from (?!arxiv))",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Record:
    paper: Paper  # its day is an estimate, unless the source states one
    stamp: date | None = None  # OAI's datestamp, or a feed's day
    kind: str = ""  # a feed's announce type


@dataclass(slots=True)
class Skips:
    count: int = 0
    named: list[str] = field(default_factory=list)

    def add(self, place: str, cause: object) -> None:
        self.count += 1
        if len(self.named) < MAX_NAMED:
            self.named.append(f"{tidy(place)}: {cause}")

    def merge(self, other: "Skips") -> None:
        self.count += other.count
        self.named += other.named[: MAX_NAMED - len(self.named)]


def tidy(text: str) -> str:
    if text.isprintable():
        return " ".join(text.split()) if "  " in text else text.strip()
    return " ".join(_UNSTORABLE.sub("", text).split())


def read_time(text: str | None) -> datetime | None:
    """An ISO 8601 or RFC 2822 time, in UTC unless it says otherwise. None if it is neither."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse((text or "").strip())
        except (ValueError, OverflowError):
            continue
        if 1980 < moment.year < 2200:
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def read_day(text: str | None) -> date | None:
    moment = read_time(text)
    return moment.date() if moment else None


def says_withdrawn(comments: str) -> bool:
    return bool(_WITHDRAWN.match(comments))


def make_paper(
    *,
    identifier: str,
    title: str,
    abstract: str,
    authors: str | Sequence[str],
    categories: Iterable[str],
    comments: str = "",
    affiliations: Sequence[str] = (),
    version: int = 0,
    submitted: datetime | None = None,
    stated: date | None = None,
    withdrawn: bool | None = None,
) -> Paper:
    """Check and tidy one record's fields. Raises InputError with the reason to skip it."""
    if not identifier.strip():
        raise InputError("it has no id")
    plain = _PLAIN_ID.fullmatch(identifier)
    paper_id, named_version = (identifier, 0) if plain else split_version(identifier)
    version = version or named_version
    all_authors = authors if isinstance(authors, str) else "|".join(authors)
    for name, size, limit in (
        ("title", len(title), MAX_TITLE),
        ("abstract", len(abstract), MAX_TEXT),
        ("comments", len(comments), MAX_TEXT),
        ("author list", len(all_authors) + sum(map(len, affiliations)), MAX_AUTHORS),
    ):
        if size > limit:
            raise InputError(f"its {name} has {size:,} characters; the limit is {limit:,}")
    if not (title := tidy(title)):
        raise InputError("it has no title")
    if not 0 < len(known := canonical(categories)) <= MAX_CATEGORIES:
        raise InputError(f"it needs 1 to {MAX_CATEGORIES} arXiv categories, such as cs.LG")
    if isinstance(authors, str):
        names, places = parse_authors(tidy(authors))
    else:
        each = str.strip if tidy(all_authors) == all_authors else tidy
        names, places = tuple(filter(None, map(each, authors))), ()
    if affiliations:
        places = clean_affiliations(map(tidy, affiliations))
    comments = tidy(comments)
    if withdrawn is None:  # Only arXivRaw has a flag. A withdrawal is never a first version.
        withdrawn = version != 1 and says_withdrawn(comments)
    return Paper(
        id=paper_id,
        title=title,
        abstract=tidy(abstract),
        authors=names,
        categories=known,
        day=stated or estimate_day(paper_id, submitted),
        day_source=DaySource.STATED if stated else DaySource.ESTIMATED,
        version=min(version, MAX_VERSION),
        comments=comments,
        affiliations=places,
        withdrawn=withdrawn,
    )
