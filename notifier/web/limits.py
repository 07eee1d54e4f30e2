"""Bounds, in this process's memory, on what visitors can make it compute and keep."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Generic, TypeVar

from starlette.exceptions import HTTPException

T = TypeVar("T")

_CLIENTS = 10_000  # remembered at once
_WAIT = 10  # seconds for a turn


class Cache(Generic[T]):
    """At most `size` values, none older than `life`."""

    def __init__(self, size: int, life: timedelta) -> None:
        self._size, self._life = size, life
        self._kept: OrderedDict[Hashable, tuple[datetime, T]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, now: datetime, make: Callable[[], T]) -> T:
        with self._lock:
            if (kept := self._kept.get(key)) and kept[0] <= now < kept[0] + self._life:
                self._kept.move_to_end(key)
                return kept[1]
        value = make()
        with self._lock:
            self._kept[key] = now, value
            while len(self._kept) > self._size:
                self._kept.popitem(last=False)
        return value


class Gate:
    """Lets costly work through: so much a minute for each client, and only so much at once."""

    def __init__(self, per_minute: int, at_once: int, waiting: int) -> None:
        self._per_minute = per_minute
        self._uses: Cache[list[None]] = Cache(_CLIENTS, timedelta(minutes=1))
        self._turns = threading.Semaphore(at_once)
        # Waiting takes a thread too, and other pages need those.
        self._places = threading.Semaphore(at_once + waiting)

    @contextmanager
    def turn(self, client: str, now: datetime) -> Iterator[None]:
        uses = self._uses.get(client, now, list)
        if len(uses) >= self._per_minute:
            message = "That was a lot of requests for one minute. Wait a little and try again."
            raise HTTPException(429, message, {"Retry-After": "60"})
        uses.append(None)
        with _held(self._places, 0), _held(self._turns, _WAIT):
            yield


@contextmanager
def _held(semaphore: threading.Semaphore, seconds: float) -> Iterator[None]:
    if not semaphore.acquire(timeout=seconds):
        message = "Many people are searching right now. Try again in a few seconds."
        raise HTTPException(503, message, {"Retry-After": "5"})
    try:
        yield
    finally:
        semaphore.release()
