"""Digests that were composed, read back whole: with the papers behind "N more"."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import ColumnElement, Connection, select

from notifier.digests.content import papers_by_section
from notifier.digests.loading import heading_of
from notifier.digests.outbox import DIGEST, State
from notifier.digests.views import Heading
from notifier.store.tables import outbox


@dataclass(frozen=True, slots=True)
class PastSection:
    number: int  # from 1
    follow_pk: int
    heading: Heading
    pks: Sequence[int]  # every paper that it covers, best first
    cards: dict[int, tuple[str, list[str]]]  # of those shown: the reason, and other follows


@dataclass(frozen=True, slots=True)
class PastDigest:
    uid: str
    subscriber_pk: int
    day: date  # in the reader's time zone
    composed: datetime
    state: State
    total: int
    sections: tuple[PastSection, ...]


def by_uid(conn: Connection, uid: str) -> PastDigest | None:
    found = _read(conn, outbox.c.uid == uid, 1)
    return found[0] if found else None


def of(conn: Connection, subscriber_pk: int, limit: int | None = None) -> list[PastDigest]:
    """Newest first."""
    return _read(conn, outbox.c.subscriber_pk == subscriber_pk, limit)


def _read(conn: Connection, which: ColumnElement[bool], limit: int | None) -> list[PastDigest]:
    query = select(outbox).where(which, outbox.c.kind == DIGEST).order_by(outbox.c.period.desc())
    return [
        PastDigest(
            uid=row.uid,
            subscriber_pk=row.subscriber_pk,
            day=date.fromisoformat(row.content["day"]),
            composed=row.created_at,
            state=State(row.state),
            total=row.papers,
            sections=tuple(
                PastSection(
                    number=number,
                    follow_pk=stored["follow"],
                    heading=heading_of(row.content, stored),
                    pks=pks,
                    cards={pk: (why, also) for pk, why, also in stored["cards"]},
                )
                for number, (stored, pks) in enumerate(
                    papers_by_section(row.content, row.covered), 1
                )
            ),
        )
        for row in conn.execute(query.limit(limit))
    ]
