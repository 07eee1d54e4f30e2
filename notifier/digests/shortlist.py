"""The papers that are likely to get a card in a coming digest."""

from datetime import date

from sqlalchemy import Connection, func, select

from notifier.follows.limits import DEFAULT_MAX_PAPERS
from notifier.follows.subscribers import LOOK_BACK
from notifier.store.tables import follows, matches


def shortlist(conn: Connection, today: date) -> list[int]:
    """The past week's best matches of each followed topic."""
    m = matches.c
    place = func.row_number().over(partition_by=m.topic_pk, order_by=m.score.desc())
    recent = select(m.paper_pk, place.label("place")).where(
        m.topic_pk.in_(select(follows.c.topic_pk)), m.day.between(today - LOOK_BACK, today)
    )
    ranked = recent.subquery()
    best = select(ranked.c.paper_pk).where(ranked.c.place <= DEFAULT_MAX_PAPERS)
    return list(conn.scalars(best.distinct()))
