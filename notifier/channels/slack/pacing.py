"""One message a second to each destination, among all threads of a process."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notifier.channels.slack.api import SlackError
from notifier.digests.outcome import Result

GAP = 1.0  # seconds
SHORT_PAUSE = 3  # seconds; a longer Retry-After goes back to the outbox and frees the thread
_KEPT = 5000


@dataclass(slots=True)
class _Destination:
    lock: threading.Lock = field(default_factory=threading.Lock)
    free_at: float = 0.0  # on the monotonic clock
    paused_until: datetime | None = None  # a long pause, on the caller's clock


_destinations: dict[str, _Destination] = {}
_guard = threading.Lock()


@contextmanager
def turn(destination: str, now: datetime) -> Iterator[None]:
    """Wait until a post is allowed. The second counts from its answer, since latency varies."""
    place = _place(destination)
    with place.lock:
        wait = place.free_at - time.monotonic()
        if place.paused_until and now >= place.paused_until:
            wait = min(wait, GAP)
        elif wait > SHORT_PAUSE:
            detail = f"Slack asked for a pause, of which {wait:.0f} s are left."
            raise SlackError(Result.RETRY, detail, "ratelimited", wait)
        time.sleep(max(wait, 0))
        pause, place.paused_until = GAP, None
        try:
            yield
        except SlackError as error:
            pause = max(error.retry_after or 0, GAP)
            if pause > SHORT_PAUSE:
                place.paused_until = now + timedelta(seconds=pause)
            raise
        finally:
            place.free_at = time.monotonic() + pause


def _place(destination: str) -> _Destination:
    with _guard:
        if len(_destinations) > _KEPT:
            idle = time.monotonic() - 60
            for name, place in list(_destinations.items()):
                if 0 < place.free_at < idle and not place.lock.locked():
                    del _destinations[name]
        return _destinations.setdefault(destination, _Destination())
