"""How an attempt to deliver can end."""

from dataclasses import dataclass
from enum import StrEnum


class Result(StrEnum):
    SENT = "sent"
    RETRY = "retry"  # not accepted this time; other destinations may be fine
    BLOCKED = "blocked"  # not accepted, nor would any be: a bad key, a quota, a server down
    REFUSED = "refused"  # this destination takes nothing; its subscriber is paused
    REJECTED = "rejected"  # this message will never be accepted
    UNKNOWN = "unknown"  # it may have been accepted


@dataclass(frozen=True, slots=True)
class Outcome:
    result: Result
    detail: str = ""  # for `status`: the cause and the fix, without secrets
    retry_after: float | None = None  # seconds, when the provider says
    provider_id: str = ""
