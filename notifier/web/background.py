"""Work that a request sets off and does not wait for. What is left undone, the next tick does."""

import logging
import queue
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)

_BACKLOG = 1000
_PATIENCE = 10  # seconds, at shutdown


class Errands:
    """Jobs done one at a time. The thread is a daemon, so a long one cannot hold up an exit."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: queue.Queue[Callable[[], object] | None] = queue.Queue()
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()

    def add(self, job: Callable[[], object]) -> None:
        with self._starting:
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name=self._name, daemon=True)
                self._thread.start()
        if self._jobs.qsize() < _BACKLOG:
            self._jobs.put(job)

    def close(self) -> None:
        if self._thread:
            self._jobs.put(None)
            self._thread.join(_PATIENCE)
            self._thread = None

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                job()
            except Exception:
                log.exception("Background work (%s) failed", self._name)
