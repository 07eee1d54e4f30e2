"""Affiliations from arXiv's HTML pages, for the papers that people are about to see."""

import re
from collections.abc import Iterable
from datetime import datetime

from lxml import etree, html
from sqlalchemy import select, update

from notifier.papers.affiliations import clean_affiliations
from notifier.settings import Settings
from notifier.sources.client import ONCE, ArxivError, Client, NotYet
from notifier.sources.records import tidy
from notifier.store import locks
from notifier.store.db import Database
from notifier.store.sql import one_of
from notifier.store.tables import papers

# paper.affiliations_state. Each failure adds one to WANTED, until it reaches DONE.
UNASKED, WANTED, DONE = 0, 1, 4
BLOCK_BYTES = 400_000

_AUTHORS = re.compile(rb"""<\w+ [^<>]{0,200}?class=["'][^"'<>]{0,200}?\bltx_authors\b""")
_NOISE = {"ltx_contact_name", "ltx_note", "ltx_role_email", "ltx_font_typewriter", "ltx_ERROR"}


def want(db: Database, pks: Iterable[int]) -> None:
    """Queue those of these papers that have no affiliations and were never looked at."""
    with db.read() as conn:
        rows = conn.execute(
            select(papers.c.pk, papers.c.affiliations).where(
                one_of(conn, papers.c.pk, pks), papers.c.affiliations_state == UNASKED
            )
        )
        lacking = [row.pk for row in rows if not row.affiliations]
    if lacking:
        with db.write() as conn:
            conn.execute(
                update(papers)
                .where(one_of(conn, papers.c.pk, lacking), papers.c.affiliations_state == UNASKED)
                .values(affiliations_state=WANTED)
            )


def fetch_next(db: Database, settings: Settings, now: datetime) -> bool:
    """Fetch the newest wanted paper's page, if the crawl delay allows. True if arXiv answered."""
    with locks.hold(db, "affiliations") as got:
        with db.read() as conn:
            row = conn.execute(
                select(papers.c.pk, papers.c.id, papers.c.version, papers.c.affiliations_state)
                .where(papers.c.affiliations_state.between(WANTED, DONE - 1))
                .order_by(papers.c.affiliations_state, papers.c.day.desc(), papers.c.pk)
                .limit(1)
            ).first()
        if not got or row is None:
            return False
        path = f"/{row.id}v{row.version}" if row.version else f"/{row.id}"
        values: dict[str, object] = {"affiliations_state": DONE}
        answered = True
        try:
            client = Client(db, settings, now, ONCE)
            if places := client.get("html", path=path, read=read_affiliations):
                values["affiliations"] = places
        except NotYet:
            return False
        except ArxivError as error:
            answered = error.status in (404, 410)  # A paper that is not in TeX has no page.
            if not answered:
                values["affiliations_state"] = row.affiliations_state + 1
        with db.write() as conn:
            conn.execute(update(papers).where(papers.c.pk == row.pk).values(values))
        return answered


def read_affiliations(page: bytes) -> tuple[str, ...]:
    """What the page marks as affiliations, for the paper as a whole: per author it is unsound."""
    found = _AUTHORS.search(page)
    if not found:
        return ()
    block = page[found.start() : found.start() + BLOCK_BYTES].decode("utf-8", "replace")
    try:
        authors = html.document_fromstring(tidy(block)).find_class("ltx_authors")
    except (etree.LxmlError, ValueError):
        return ()
    places = [place for block in authors for place in block.find_class("ltx_role_affiliation")]
    return clean_affiliations(line for place in places for line in _lines(place))


def _lines(place: html.HtmlElement) -> list[str]:
    """A footnote mark begins another institution; a line break only continues an address."""
    for element in list(place.iterdescendants(etree.Element)):
        if element.tag in ("sup", "math"):
            gap = "\n"
        elif element.tag == "br":
            gap = ", "
        elif _NOISE.intersection((element.get("class") or "").split()):
            gap = " "
        else:
            continue
        element.tail = gap + (element.tail or "")
        element.drop_tree()
    lines = (re.sub(r"\s*,[\s,]*", ", ", line) for line in place.text_content().split("\n"))
    return [tidy(line).strip(",; ") for line in lines if line.strip(",; ")]
