"""Matching imported papers when no tick does, so that pages have tags and trends."""

import logging
import threading
from datetime import datetime, timedelta

from notifier.clock import Clock
from notifier.operations.health import LAST_TICK
from notifier.store import locks, state
from notifier.store.papers import REV
from notifier.topics.library import Library
from notifier.topics.matching import MATCHED, match

log = logging.getLogger(__name__)

_EVERY = 10  # seconds
_TICKING = timedelta(minutes=10)  # after a tick this recent, the next one will do the matching
_PATIENCE = 5  # seconds, at shutdown


class _Stopped(Exception):
    """Ends a pass between two batches. What is matched so far stays."""


class CatchUp:
    def __init__(self, library: Library, clock: Clock) -> None:
        self._library, self._clock = library, clock
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="catch-up", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join(_PATIENCE)

    def _watch(self) -> None:
        while not self._stop.is_set():
            try:
                if self._needed():
                    match(self._library, self._clock(), self._progress, wait=False)
            except _Stopped:
                return
            except Exception as error:
                log.warning("Matching papers for the pages failed: %s", type(error).__name__)
            self._stop.wait(_EVERY)

    def _needed(self) -> bool:
        with self._library.db.read() as conn:
            if state.get(conn, MATCHED, 0) >= state.counter(conn, REV):
                return False
            ticked = state.get(conn, LAST_TICK)
        if ticked and abs(self._clock() - datetime.fromisoformat(ticked)) < _TICKING:
            return False
        with locks.hold(self._library.db, state.INGEST) as free:  # or it would learn from a part
            return free

    def _progress(self, line: str) -> None:
        if self._stop.is_set():
            raise _Stopped
        log.debug("%s", line)
