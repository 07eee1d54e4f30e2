"""What the outbox asks of a channel, and what a channel may answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from notifier.digests.outcome import Outcome
from notifier.digests.views import Digest, Notice


@dataclass(frozen=True, slots=True)
class Parcel:
    uid: str  # the same at every attempt
    address: str
    message: Digest | Notice
    created_at: datetime
    # An earlier attempt may have been accepted. A channel that can read back looks first.
    doubtful: bool = False
    # What `save` last stored, for a message of several parts.
    progress: Mapping[str, Any] = field(default_factory=dict)
    # Durably stores progress and renews the lease. False: the lease is lost, so send no more.
    save: Callable[[dict[str, Any]], bool] = lambda _: True


class Channel(Protocol):
    concurrency: int  # sends in flight per process
    rate: float | None  # sends a second, which the dispatcher keeps to

    def send(self, parcel: Parcel, now: datetime) -> Outcome:
        """Make one attempt, well within the lease. Called from `concurrency` threads at once."""

    def close(self) -> None: ...
