"""Where acknowledged work is done: each person's in the order that they asked for it."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

log = logging.getLogger(__name__)

BACKLOG = 20  # requests that one person may have waiting

Job = Callable[[], None]


class Desk:
    """One person holds at most one thread, so nobody can keep the others waiting."""

    def __init__(self, threads: int = 8) -> None:
        self._pool = ThreadPoolExecutor(threads, "slack-work")
        self._waiting: dict[str, deque[Job]] = {}
        self._lock = threading.Lock()

    def submit(self, person: str, job: Job) -> bool:
        """Never waits. False when the person's backlog is full."""
        with self._lock:
            jobs = self._waiting.setdefault(person, deque())
            if len(jobs) >= BACKLOG:
                return False
            jobs.append(job)
            if len(jobs) == 1:
                self._pool.submit(self._work, person, jobs)
        return True

    def close(self) -> None:
        """Finish all that was acknowledged."""
        self._pool.shutdown()

    def _work(self, person: str, jobs: deque[Job]) -> None:
        while True:
            try:
                jobs[0]()
            except Exception:
                log.exception("A request from Slack failed")
            with self._lock:
                jobs.popleft()
                if not jobs:
                    del self._waiting[person]
                    return
