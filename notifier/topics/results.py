"""Storing what the match stage found. A topic's matches and its progress commit together."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, String, bindparam, delete, select, type_coerce, update

from notifier.store.db import Database
from notifier.store.sql import copy_rows, one_of
from notifier.store.tables import matches, papers, topic_models, topics
from notifier.topics.spec import TopicSpec


@dataclass(frozen=True, slots=True)
class Pending:
    """A topic as it stood when the pass began."""

    pk: int
    spec: TopicSpec
    matched_rev: int
    fits: int
    recipe: str
    afresh: bool  # all its matches are replaced, rather than those of changed papers


@dataclass(frozen=True, slots=True)
class Fitted:
    model: bytes
    size: int
    acronyms: dict[str, str]


@dataclass(frozen=True, slots=True)
class Outcome:
    topic: Pending
    hits: list[tuple[int, float, str]]  # paper, score, reason
    fitted: Fitted | None = None


def record(db: Database, batch: Sequence[Outcome], rev: int) -> int:
    """Store outcomes that all read papers from the same rev on. Returns the number of matches."""
    with db.write() as conn:
        if not (batch := _still_current(conn, batch)):
            return 0
        pks = [outcome.topic.pk for outcome in batch]
        if batch[0].topic.afresh:
            conn.execute(delete(matches).where(one_of(conn, matches.c.topic_pk, pks)))
            _store_models(conn, batch)
        else:
            _forget_changed_papers(conn, pks, batch[0].topic.matched_rev)
        count = _store_matches(conn, batch)
        moved = update(topics).where(one_of(conn, topics.c.pk, pks))
        conn.execute(moved.values(matched_rev=rev, error=""))
    return count


def record_error(db: Database, topic: Pending, error: str) -> None:
    """The next pass starts this topic afresh, in case its stored model is at fault."""
    with db.write() as conn:
        conn.execute(
            update(topics).where(topics.c.pk == topic.pk).values(error=error, fitted_as="")
        )


def _still_current(conn: Connection, batch: Sequence[Outcome]) -> list[Outcome]:
    """Without the topics that a second matcher has moved on meanwhile."""
    t = topics.c
    wanted = one_of(conn, t.pk, (outcome.topic.pk for outcome in batch))
    query = select(t.pk, t.matched_rev, t.fits).where(wanted).order_by(t.pk)
    current = {tuple(row) for row in conn.execute(query.with_for_update(key_share=True))}
    return [o for o in batch if (o.topic.pk, o.topic.matched_rev, o.topic.fits) in current]


def _forget_changed_papers(conn: Connection, topic_pks: Sequence[int], after: int) -> None:
    changed = select(papers.c.pk).where(papers.c.rev > after)
    # "+ 0" keeps the planner on the index by paper: few papers change, and topics are long.
    of_topics = one_of(conn, matches.c.topic_pk + 0, topic_pks)
    conn.execute(delete(matches).where(matches.c.paper_pk.in_(changed), of_topics))


def _store_models(conn: Connection, batch: Sequence[Outcome]) -> None:
    pks = [outcome.topic.pk for outcome in batch]
    conn.execute(delete(topic_models).where(one_of(conn, topic_models.c.topic_pk, pks)))
    if models := [{"topic_pk": o.topic.pk, "data": o.fitted.model} for o in batch if o.fitted]:
        conn.execute(topic_models.insert(), models)
    rows = [
        {
            "row": o.topic.pk,
            "fits": o.topic.fits + 1,
            "fitted_as": o.topic.recipe,
            "fitted_size": o.fitted.size if o.fitted else None,
            "acronyms": o.fitted.acronyms if o.fitted else {},
        }
        for o in batch
    ]
    conn.execute(update(topics).where(topics.c.pk == bindparam("row")), rows)


def _store_matches(conn: Connection, batch: Sequence[Outcome]) -> int:
    wanted = one_of(conn, papers.c.pk, {hit[0] for outcome in batch for hit in outcome.hits})
    query = select(papers.c.pk, type_coerce(papers.c.day, String), papers.c.seq).where(wanted)
    dated = {pk: (str(day), seq) for pk, day, seq in conn.execute(query)}
    rows = [
        (outcome.topic.pk, dated[pk][0], pk, dated[pk][1], score, why)
        for outcome in batch
        for pk, score, why in outcome.hits
        if pk in dated  # the index can still hold a paper that was pruned
    ]
    copy_rows(conn, matches, rows)
    return len(rows)
