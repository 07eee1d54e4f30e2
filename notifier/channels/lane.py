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
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row
from sqlalchemy.exc import DBAPIError

from notifier.channels.base import Channel, Parcel
from notifier.channels.packing import Ended, Packer
from notifier.clock import Clock
from notifier.digests import outbox
from notifier.digests.outcome import Outcome, Result
from notifier.store import state
from notifier.topics.library import Library

log = logging.getLogger(__name__)

_UNKNOWN_STREAK = 8  # so many in a row end the run: each one more could become a repeat
_RECORD_PATIENCE = 30  # seconds; an outcome that is never recorded means a repeat
_LONGEST_REST = timedelta(hours=24)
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


def trouble_key(channel: str) -> str:
    """State: {"detail", "until"} while the channel as a whole is failing."""
    return f"trouble:{channel}"


def resting(conn: Connection, channel: str, now: datetime) -> bool:
    """Whether the provider has asked for a pause that is not over."""
    until = state.get(conn, trouble_key(channel), {}).get("until")
    return bool(until) and now < datetime.fromisoformat(until) <= now + _LONGEST_REST


class Lane:
    def __init__(
        self,
        library: Library,
        name: str,
        channel: Channel,
        clock: Clock,
        stop: threading.Event,
        only: Sequence[int] | None,
    ) -> None:
        self._db, self._packer = library.db, Packer(library, clock)
        self._name, self._channel, self._clock = name, channel, clock
        self._stop, self._only = stop, only
        self._report = DeliveryReport()
        self._results: queue.SimpleQueue[Ended] = queue.SimpleQueue()
        self._flying = 0
        self._next_send = time.monotonic()
        self._unknowns = 0
        self._halted = False
        self._troubled = False

    def run(self) -> DeliveryReport:
        with self._db.write() as conn:
            outbox.rewind(conn, self._name, self._clock())
            self._troubled = bool(state.get(conn, trouble_key(self._name)))
        with ThreadPoolExecutor(self._channel.concurrency, self._name) as senders:
            try:
                self._loop(senders)
            finally:
                while self._flying:
                    self._record(self._collect(None))
        return self._report

    def _loop(self, senders: ThreadPoolExecutor) -> None:
        ended: list[Ended] = []
        while not (self._halted or self._stop.is_set()):
            room = self._room()
            try:
                claimed, parcels = self._exchange(ended, room) if ended or room else (0, [])
            except BaseException:
                self._record(ended)
                raise
            for row, parcel in parcels:
                senders.submit(self._send, row, parcel)
            self._flying += len(parcels)
            self._pace(len(parcels))
            drained = claimed < room
            if drained and not self._flying:
                return
            full = drained or self._flying >= self._width()
            ended = self._collect(None if full else max(self._next_send - time.monotonic(), 0))
        self._record(ended)

    def _width(self) -> int:
        # A channel that failed as a whole gets one try, not a login storm.
        return 1 if self._troubled else self._channel.concurrency

    def _room(self) -> int:
        free = max(self._width() - self._flying, 0)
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
            rows = outbox.claim(conn, self._name, room, now, self._only) if room else []
            parcels, failed = self._packer.pack(conn, rows, now) if rows else ([], [])
            outbox.record(conn, failed, now)
        for _, outcome in failed:
            self._count(outcome)
        return len(rows), parcels

    def _send(self, row: Row[Any], parcel: Parcel) -> None:
        try:
            outcome = self._channel.send(parcel, self._clock())
        except Exception as error:
            log.exception("Sending %s failed unexpectedly", row.uid)
            outcome = Outcome(Result.UNKNOWN, f"Unexpected {type(error).__name__}; see the log.")
        self._results.put((row, outcome))

    def _collect(self, timeout: float | None) -> list[Ended]:
        """Wait for one send to end, or for the timeout, and take all that have ended."""
        ended = []
        try:
            ended.append(self._results.get(timeout=timeout))
            while True:
                ended.append(self._results.get_nowait())
        except queue.Empty:
            self._flying -= len(ended)
        for _, outcome in ended:
            self._count(outcome)
        return ended

    def _count(self, outcome: Outcome) -> None:
        report = self._report
        self._unknowns = self._unknowns + 1 if outcome.result == Result.UNKNOWN else 0
        if outcome.result == Result.BLOCKED or self._unknowns >= _UNKNOWN_STREAK:
            self._halted = True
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
        results = {outcome.result: outcome for _, outcome in ended}
        if cause := self._halted and (results.get(Result.BLOCKED) or results.get(Result.UNKNOWN)):
            rest = min(cause.retry_after or 0, _LONGEST_REST.total_seconds())
            until = (now + timedelta(seconds=rest)).isoformat() if rest else None
            state.put(conn, trouble_key(self._name), {"detail": cause.detail, "until": until})
        elif self._troubled and not self._halted and results.keys() - {Result.UNKNOWN}:
            state.put(conn, trouble_key(self._name), {})
            self._troubled = False
