"""From claimed outbox rows to parcels, with a last look at whether each may still be sent."""

import logging
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, Row, select
from sqlalchemy.exc import DBAPIError

from notifier.channels.base import Parcel
from notifier.clock import Clock
from notifier.digests import outbox
from notifier.digests.loading import Composed, Loader, notice_of
from notifier.digests.outcome import Outcome, Result
from notifier.digests.views import Digest, Notice
from notifier.follows.subscribers import Status
from notifier.store.sql import one_of_later
from notifier.store.tables import subscribers
from notifier.topics.library import Library

log = logging.getLogger(__name__)

Packed = tuple[Row[Any], Parcel]
Ended = tuple[Row[Any], Outcome]


@cache
def _owners(dialect: str) -> Executable:
    s = subscribers.c
    return select(s.pk, s.uid, s.status).where(one_of_later(dialect, s.pk, "pks"))


class Packer:
    """Keeps the cards that it has loaded. For one lane at a time."""

    def __init__(self, library: Library, clock: Clock) -> None:
        self._db, self._loader, self._clock = library.db, Loader(library), clock

    def pack(
        self, conn: Connection, rows: Sequence[Row[Any]], now: datetime
    ) -> tuple[list[Packed], list[Ended]]:
        """The parcels, and the rows that could not be made into one. Others are withheld."""
        pks = [row.subscriber_pk for row in rows]
        found = conn.execute(_owners(conn.dialect.name), {"pks": pks}).all()
        owners = {pk: (uid, status) for pk, uid, status in found}
        ready: list[tuple[Row[Any], Composed | None]] = []
        failed: list[Ended] = []
        for row in rows:
            uid, status = owners.get(row.subscriber_pk, ("", None))
            if row.kind == outbox.DIGEST and status != Status.ACTIVE:
                outbox.withhold(conn, row, status, now)
            elif row.doubts >= outbox.MAX_DOUBTS:
                failed.append((row, Outcome(Result.REJECTED, "Too many attempts never finished.")))
            elif row.kind == outbox.DIGEST:
                digest = Composed(
                    row.uid, uid, row.period, row.created_at, row.content, row.covered
                )
                ready.append((row, digest))
            else:
                ready.append((row, None))
        return self._parcels(conn, ready, failed), failed

    def _parcels(
        self, conn: Connection, ready: list[tuple[Row[Any], Composed | None]], failed: list[Ended]
    ) -> list[Packed]:
        """A message that cannot be loaded fails alone."""
        try:
            self._loader.fetch(conn, [composed for _, composed in ready if composed])
            return [
                (row, self._parcel(row, self._loader.digest(c) if c else notice_of(row.content)))
                for row, c in ready
            ]
        except DBAPIError:
            raise
        except Exception as error:
            if len(ready) > 1:
                return [packed for one in ready for packed in self._parcels(conn, [one], failed)]
            log.exception("Cannot load message %s", ready[0][0].uid)
            detail = f"The message could not be loaded ({type(error).__name__}); see the log."
            failed.append((ready[0][0], Outcome(Result.RETRY, detail)))
            return []

    def _parcel(self, row: Row[Any], message: Digest | Notice) -> Parcel:
        def save(progress: dict[str, Any]) -> bool:
            with self._db.write() as conn:
                return outbox.save_progress(conn, row, progress, self._clock())

        doubtful = row.doubts > 0
        return Parcel(row.uid, row.address, message, row.created_at, doubtful, row.progress, save)
