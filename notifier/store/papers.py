"""Storing and loading papers.

Every write is a numbered batch. A paper's `rev` tells the matcher to read it again; its `seq`
tells follows that it is news.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlalchemy import Column, Connection, MetaData, Row, Table, bindparam, select, update

from notifier.papers.paper import DaySource, Paper
from notifier.store import state
from notifier.store.db import Database
from notifier.store.sql import copy_rows, one_of
from notifier.store.tables import papers

REV = "paper_rev"  # the counter of batches
COUNT = "papers"  # the counter of stored papers
HORIZON = "horizon"  # state: the ISO day before which papers were pruned and stay out

_NEW_COLUMNS = (
    "id title abstract authors categories comments affiliations affiliations_state "
    "day day_source version withdrawn seq rev"
)
_NEW_ROWS = Table(papers.name, MetaData(), *map(Column, _NEW_COLUMNS.split()))


@dataclass(frozen=True, slots=True)
class Stored:
    new: int = 0
    changed: int = 0


def upsert(
    db: Database, batch: Iterable[Paper], *, add: bool = True, asked_for: bool = False
) -> Stored:
    """Store one batch in one transaction, merging each paper with what is known of it.

    Without `add`, papers that are not stored yet are left out. Those from before the horizon are
    too, unless someone `asked_for` them; they may have been sent once, so they are never news.
    """
    incoming: dict[str, Paper] = {}
    for paper in batch:
        incoming[paper.id] = _merge(incoming[paper.id], paper) if paper.id in incoming else paper
    with db.write() as conn:
        rev = state.advance(conn, REV, 0) + 1  # takes the lock that orders batches
        horizon = date.fromisoformat(state.get(conn, HORIZON) or date.min.isoformat())
        known = conn.execute(select(papers).where(one_of(conn, papers.c.id, incoming))).all()
        changes = [c for row in known if (c := _change(row, incoming.pop(row.id), rev, horizon))]
        fresh = [p for p in incoming.values() if add and (asked_for or p.day >= horizon)]
        if fresh:
            copy_rows(conn, _NEW_ROWS, (_new_row(paper, rev, horizon) for paper in fresh))
            state.advance(conn, COUNT, len(fresh))
        if changes:
            conn.execute(update(papers).where(papers.c.pk == bindparam("row")), changes)
        if fresh or any(change["rev"] == rev for change in changes):
            state.advance(conn, REV)
    return Stored(len(fresh), len(changes))


def by_pk(conn: Connection, pks: Iterable[int]) -> dict[int, Paper]:
    rows = conn.execute(select(papers).where(one_of(conn, papers.c.pk, pks)))
    return {row.pk: from_row(row) for row in rows}


def pks_of(conn: Connection, ids: Iterable[str]) -> dict[str, int]:
    """The row number of each id that is stored."""
    rows = conn.execute(select(papers.c.id, papers.c.pk).where(one_of(conn, papers.c.id, ids)))
    return {row.id: row.pk for row in rows}


def from_row(row: Row[Any]) -> Paper:
    return Paper(
        id=row.id,
        title=row.title,
        abstract=row.abstract,
        authors=tuple(row.authors),
        categories=tuple(row.categories.split()),
        day=row.day,
        day_source=DaySource(row.day_source),
        version=row.version,
        comments=row.comments,
        affiliations=tuple(row.affiliations),
        withdrawn=row.withdrawn,
    )


def _merge(old: Paper, new: Paper) -> Paper:
    """The text of the later version, the better day, and whatever only one of them has."""
    later, other = (new, old) if new.version >= old.version else (old, new)
    better_day = new.day_source > old.day_source or new.day_source == DaySource.STATED
    if new.day_source == old.day_source == DaySource.ESTIMATED:
        # An estimate is the earliest possible day, so a later one knows more.
        better_day = new.version > 0 and new.day > old.day
    dated = new if better_day else old
    return replace(
        later,
        day=dated.day,
        day_source=dated.day_source,
        comments=later.comments or other.comments,
        affiliations=later.affiliations or other.affiliations,
        # A feed does not say that a version is a withdrawal; only a later version undoes one.
        withdrawn=later.withdrawn or (other.withdrawn and other.version == later.version),
    )


def _change(row: Row[Any], incoming: Paper, rev: int, horizon: date) -> dict[str, Any] | None:
    old = from_row(row)
    new = _merge(old, incoming)
    if new == old:
        return None
    news = new.day != old.day or not set(new.categories) <= set(old.categories)
    reread = news or _matched_on(new) != _matched_on(old)
    return _values(new) | {
        "row": row.pk,
        "seq": rev if news and new.day >= horizon else row.seq,
        "rev": rev if reread else row.rev,
    }


def _matched_on(paper: Paper) -> tuple[object, ...]:
    return paper.title, paper.abstract, paper.authors, paper.categories, paper.withdrawn


def _new_row(paper: Paper, rev: int, horizon: date) -> tuple[object, ...]:
    """In the order of `_NEW_COLUMNS`. Imports go to the driver directly, which is faster."""
    return (
        paper.id,
        paper.title,
        paper.abstract,
        _json(paper.authors),
        " ".join(paper.categories),
        paper.comments,
        _json(paper.affiliations),
        0,
        paper.day.isoformat(),
        int(paper.day_source),
        paper.version,
        paper.withdrawn,
        rev if paper.day >= horizon else 0,
        rev,
    )


def _json(texts: tuple[str, ...]) -> str:
    return f"[{', '.join(map(json.encoder.encode_basestring_ascii, texts))}]"


def _values(paper: Paper) -> dict[str, Any]:
    return {
        "id": paper.id,
        "title": paper.title,
        "abstract": paper.abstract,
        "authors": paper.authors,
        "categories": " ".join(paper.categories),
        "comments": paper.comments,
        "affiliations": paper.affiliations,
        "day": paper.day,
        "day_source": int(paper.day_source),
        "version": paper.version,
        "withdrawn": paper.withdrawn,
    }
