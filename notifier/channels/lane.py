"""Sending one channel's due messages.

One thread talks to the database: in a single transaction it records the sends that have ended
and claims as many as there are free senders. No more rows are ever claimed than are in flight,
so a crash leaves no more unknown outcomes than that.
"""

import logging
import queue
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row
from sqlalchemy.exc import DBAPIError

from notifier.channels.base import Channel, Parcel
from notifier.channels.breaker import Breaker
from notifier.channels.packing import Ended, Packer
from notifier.clock import Clock
from notifier.digests import outbox
from notifier.digests.outcome import Outcome, Result
from notifier.store.db import Database

log = logging.getLogger(__name__)

_RECORD_PATIENCE = 30  # seconds; an outcome that is never recorded means a repeat
_LINGER = 0.005  # seconds that an outcome waits for others, to share a commit with them
_REPORTED = 20


@dataclass(slots=True)
class DeliveryReport:
    sent: int = 0
    failed: int = 0
    errors: list[str] = field(default_factory=list)  # the first few distinct ones
    receipts: list[str] = field(default_factory=list)  # the first few; a folder's are paths

    def add(self, other: "DeliveryReport") -> None:
        self.sent += other.sent
        self.failed += other.failed
        self.errors += other.errors
        self.receipts += other.receipts


class Lane:
    def __init__(
        self,
        db: Database,
        packer: Packer,
        name: str,
        channel: Channel,
        clock: Clock,
        stop: threading.Event,
        only: Sequence[int] | None,
    ) -> None:
        self._db, self._packer = db, packer
        self._name, self._channel, self._clock = name, channel, clock
        self._stop, self._only = stop, only
        self._report = DeliveryReport()
        self._results: queue.SimpleQueue[Ended] = queue.SimpleQueue()
        self._flying: set[int] = set()
        self._next_send = time.monotonic()
        with self._db.read() as conn:
            self._breaker = Breaker(conn, name)

    def run(self) -> DeliveryReport:
        with self._db.write() as conn:
            outbox.rewind(conn, self._name, self._clock())
        with ThreadPoolExecutor(self._channel.concurrency, self._name) as senders:
            try:
                self._loop(senders)
            finally:
                while self._flying:
                    self._record(self._collect(None))
        return self._report

    def _loop(self, senders: ThreadPoolExecutor) -> None:
        ended: list[Ended] = []
        while not (self._breaker.halted or self._stop.is_set()):
            room = self._room()
            try:
                claimed, parcels = self._exchange(ended, room) if ended or room else (0, [])
            except BaseException:
                self._record(ended)
                raise
            for row, parcel in parcels:
                senders.submit(self._send, row, parcel)
            self._flying.update(row.pk for row, _ in parcels)
            self._pace(len(parcels))
            drained = claimed < room
            if drained and not self._flying:
                return
            full = drained or len(self._flying) >= self._width()
            ended = self._collect(None if full else max(self._next_send - time.monotonic(), 0))
        self._record(ended)

    def _width(self) -> int:
        # A channel that failed as a whole is probed, and spared a storm of logins.
        return 1 if self._breaker.probing else self._channel.concurrency

    def _room(self) -> int:
        free = max(self._width() - len(self._flying), 0)
        if not (rate := self._channel.rate):
            return free
        now = time.monotonic()
        self._next_send = max(self._next_send, now - 0.05)  # idle time buys no burst
        return min(free, int((now - self._next_send) * rate) + 1) if now >= self._next_send else 0

    def _pace(self, started: int) -> None:
        if self._channel.rate:
            self._next_send += started / self._channel.rate

    def _exchange(self, ended: list[Ended], room: int) -> tuple[int, list[tuple[Row[Any], Parcel]]]:
        """Record and claim. If loading fails the claims roll back, and no doubt is left."""
        now = self._clock()
        with self._db.write() as conn:
            self._write(conn, ended, now)
            rows = self._claim(conn, room, now) if room else []
            parcels, failed = self._packer.pack(conn, rows, now) if rows else ([], [])
            outbox.record(conn, failed, now)
        for _, outcome in failed:
            self._count(outcome)
        return len(rows), parcels

    def _claim(self, conn: Connection, room: int, now: datetime) -> Sequence[Row[Any]]:
        # A clock that jumps ahead, as on waking from sleep, ends the leases of the sends in hand.
        skip = [*self._breaker.blocked, *self._flying]
        # What looks like the operator's error can be one recipient's, such as a policy block.
        # Probing with the least tried messages keeps that one from stopping the rest.
        only, probing = self._only, self._breaker.probing
        rows = outbox.claim(conn, self._name, room, now, only=only, skip=skip, least_tried=probing)
        self._breaker.watch([row.pk for row in rows])
        return rows

    def _send(self, row: Row[Any], parcel: Parcel) -> None:
        try:
            outcome = self._channel.send(parcel, self._clock())
        except Exception as error:
            log.exception("Sending %s failed unexpectedly", row.uid)
            outcome = Outcome(Result.UNKNOWN, f"Unexpected {type(error).__name__}; see the log.")
        self._results.put((row, outcome))

    def _collect(self, timeout: float | None) -> list[Ended]:
        """Wait for one send to end, or for the timeout, and take all that end with it."""
        ended: list[Ended] = []
        with suppress(queue.Empty):
            ended.append(self._results.get(timeout=timeout))
            deadline = time.monotonic() + _LINGER
            while len(ended) < len(self._flying):
                ended.append(self._results.get(timeout=max(deadline - time.monotonic(), 0)))
        self._flying -= {row.pk for row, _ in ended}
        for row, outcome in ended:
            self._count(outcome)
            self._breaker.hear(row.pk, outcome)
        return ended

    def _count(self, outcome: Outcome) -> None:
        report = self._report
        if outcome.result == Result.SENT:
            report.sent += 1
            if len(report.receipts) < _REPORTED:
                report.receipts.append(outcome.provider_id)
        else:
            report.failed += 1
            if len(report.errors) < _REPORTED and outcome.detail not in report.errors:
                report.errors.append(outcome.detail)

    def _record(self, ended: list[Ended]) -> None:
        deadline = time.monotonic() + _RECORD_PATIENCE
        while ended:
            try:
                with self._db.write() as conn:
                    self._write(conn, ended, self._clock())
                return
            except DBAPIError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.5)

    def _write(self, conn: Connection, ended: list[Ended], now: datetime) -> None:
        outbox.record(conn, ended, now)
        self._breaker.store(conn, now)
