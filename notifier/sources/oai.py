"""OAI-PMH: reading its pages, and following a list to its end."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from notifier.errors import InputError
from notifier.sources import xmldoc
from notifier.sources.client import ArxivError, Client
from notifier.sources.records import (
    Record,
    Skips,
    make_paper,
    read_day,
    read_time,
    says_withdrawn,
    tidy,
)
from notifier.sources.xmldoc import Element, text

EARLIEST = date(2005, 9, 16)  # the server refuses an earlier `from`
RESTARTS = 2

_IDENTIFIER = re.compile(rb"<identifier>[^<&]{1,100}</identifier>")


@dataclass(slots=True)
class Page:
    records: list[Record] = field(default_factory=list)
    skips: Skips = field(default_factory=Skips)
    token: str = ""
    responded: date | None = None
    error: str = ""  # OAI's code. An empty list is no error.
    message: str = ""


class OutOfRange(ArxivError):
    """`from` is no day that the server knows, so our clock was wrong."""

    def __init__(self, asked: date, today: date) -> None:
        super().__init__(f"arXiv's date is {today}, but this machine's clock asked for {asked}.")
        self.today = today


def harvest(client: Client, spec: str, start: date, until: date | None = None) -> Iterator[Page]:
    """Every page of the set `spec` ("" is all). A restart yields some records again."""
    query = {"metadataPrefix": "arXivRaw", "from": start.isoformat()}
    query |= {"until": until.isoformat()} if until else {}
    query |= {"set": spec} if spec else {}
    for _ in range(RESTARTS + 1):
        arguments = query
        tokens: set[str] = set()
        while True:
            page = client.get("oai", {"verb": "ListRecords"} | arguments, read=_read_list)
            # A list cannot be empty half-way: its token has gone stale.
            if tokens and page.error in ("badResumptionToken", "noRecordsMatch"):
                break
            today = page.responded
            if page.error == "badArgument" and today and not EARLIEST <= start <= today:
                raise OutOfRange(start, today)
            if page.error not in ("", "noRecordsMatch"):
                raise ArxivError(f"arXiv's OAI-PMH service answered {page.error}: {page.message}")
            yield page
            if not page.token:
                return
            if page.token in tokens:
                break
            tokens.add(page.token)
            arguments = {"resumptionToken": page.token}
    raise ArxivError("arXiv's OAI-PMH service kept refusing or repeating its resumption token.")


def _read_list(data: bytes) -> Page:
    root = parse(data)
    page = read_page(root)
    if not page.error and root.find("{*}ListRecords") is None:
        raise InputError("it has neither records nor an error")
    if page.skips.count >= 20 and not page.records:  # a new format must not pass for a quiet day
        raise InputError(f"none of its records can be read ({page.skips.named[0]})")
    return page


def parse(data: bytes) -> Element:
    """Like `xmldoc.parse`, but a malformed record is cut down to its header, to be skipped."""
    try:
        return xmldoc.parse(data)
    except xmldoc.Malformed:
        head, *pieces = data.split(b"<record>")
        if not pieces or not data.rstrip().endswith(b"</OAI-PMH>"):
            raise
    kept = [head]
    for piece in pieces:
        body, _, tail = piece.partition(b"</record>")
        try:
            # The root declares the prefix that records use.
            xmldoc.parse(b'<record xmlns:xsi="xsi">%s</record>' % body)
        except xmldoc.Malformed:
            body = b"<header>%s</header>" % b"".join(_IDENTIFIER.findall(body)[:1])
        kept.append(b"<record>%s</record>%s" % (body, tail))
    return xmldoc.parse(b"".join(kept))


def read_page(root: Element) -> Page:
    if xmldoc.name(root) != "OAI-PMH":
        raise InputError("it is not an OAI-PMH response")
    page = Page(responded=read_day(text(root, "responseDate")))
    if (error := root.find("{*}error")) is not None:
        page.error = tidy(error.get("code") or "an error")[:50]
        page.message = tidy(error.text or "")[:200]
    page.token = (root.findtext("*/{*}resumptionToken") or "").strip()
    for number, record in enumerate(root.iterfind("*/{*}record"), 1):
        header = record.find("{*}header")
        if header is not None and header.get("status") == "deleted":
            continue
        try:
            page.records.append(_read_record(record))
        except InputError as cause:
            identifier = (record.findtext("*/{*}identifier") or "").rpartition(":")[2]
            page.skips.add(identifier[:80] or f"record {number}", cause)
    return page


def _read_record(record: Element) -> Record:
    body = record.find("{*}metadata/*")
    if body is None or xmldoc.name(body) not in ("arXivRaw", "arXiv"):
        raise InputError("it has no readable arXivRaw or arXiv metadata")
    versions = sorted(body.iterchildren("{*}version"), key=_number)
    submitted = read_time(text(versions[0], "date") if versions else text(body, "created"))
    stamp = read_day(record.findtext("*/{*}datestamp"))
    if not (stamp or submitted):
        raise InputError("it has no date")
    names = [
        " ".join(text(author, part) for part in ("forenames", "keyname", "suffix"))
        for author in body.iterfind("{*}authors/{*}author")
    ]
    comments = text(body, "comments")
    flags = ["I" in text(version, "source_type") for version in versions]
    paper = make_paper(
        identifier=text(body, "id") or record.findtext("*/{*}identifier") or "",
        title=text(body, "title"),
        abstract=text(body, "abstract"),
        authors=names or text(body, "authors"),
        affiliations=[place.text or "" for place in body.iter("{*}affiliation")],
        categories=text(body, "categories").split(),
        comments=comments,
        version=_number(versions[-1]) if versions else 0,
        submitted=submitted,
        withdrawn=flags[-1] if any(flags) else len(flags) != 1 and says_withdrawn(tidy(comments)),
    )
    if stamp and stamp < paper.day:
        paper = replace(paper, day=stamp)
    return Record(paper, stamp)


def _number(version: Element) -> int:
    found = re.search(r"[0-9]{1,4}", version.get("version") or "")
    return int(found[0]) if found else 1
