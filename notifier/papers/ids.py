"""arXiv identifiers: `2607.15810` since 2007, `hep-th/9711200` before."""

import re
from datetime import date
from urllib.parse import unquote

from notifier.errors import InputError

MAX_LENGTH = 500

_YYMM = r"\d\d(?:0[1-9]|1[0-2])"
_ID = re.compile(
    r"(?:(?:https?://)?(?:[\w-]+\.)*(?:arxiv|alphaxiv)\.org/(?:abs|pdf|html|format|overview)/"
    r"|(?:https?://)?huggingface\.co/papers/"
    r"|(?:(?:https?://)?(?:dx\.)?doi\.org/|doi: ?)?10\.48550/arxiv\."
    r"|oai:arxiv\.org:|arxiv[: ] ?)?"
    rf"(?:(?P<new>{_YYMM}\.\d{{4,5}})"
    rf"|(?P<archive>[a-z]+(?:-[a-z]+)?)(?:\.[a-z-]+)?/(?P<number>{_YYMM}\d{{3}}))"
    r"(?:v(?P<version>\d{1,4}))?(?:\.pdf)?/?(?:[?#].*| ?\[[\w.-]+\])?",
    re.IGNORECASE | re.ASCII,
)
_MONTH = re.compile(rf"(?:[a-z-]+/)?({_YYMM})[.\d]", re.ASCII)


def split_version(text: str) -> tuple[str, int]:
    """The id and the version (0 when there is none) of an id, a citation, a URL or a DOI."""
    found = None
    if len(text) <= MAX_LENGTH:
        found = _ID.fullmatch(" ".join(unquote(text).split()).strip("<>\"' ").rstrip(".,;"))
    if not found:
        raise InputError(
            f"{text[:80]!r} is not an arXiv id. "
            "Write it like 2607.15810 or hep-th/9711200, or give the paper's arXiv link."
        )
    paper_id = found["new"] or f"{found['archive'].lower()}/{found['number']}"
    return paper_id, int(found["version"] or 0)


def parse_id(text: str) -> str:
    """The id without its version. Raises InputError for anything that is not one."""
    return split_version(text)[0]


def id_month(paper_id: str) -> date:
    """The first day of the month in which the paper was announced."""
    found = _MONTH.match(paper_id)
    if not found:
        raise InputError(f"{paper_id[:80]!r} is not an arXiv id such as 2607.15810.")
    year, month = int(found[1][:2]), int(found[1][2:])
    # Only old-style ids reach back to the 1990s.
    century = 1900 if "/" in paper_id and year >= 91 else 2000
    return date(century + year, month, 1)


def abs_url(paper_id: str) -> str:
    return f"https://arxiv.org/abs/{paper_id}"


def pdf_url(paper_id: str) -> str:
    return f"https://arxiv.org/pdf/{paper_id}"
