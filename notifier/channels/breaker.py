"""Judging from outcomes whether a channel as a whole is failing."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from notifier.digests.outcome import Outcome, Result
from notifier.store import state

_PROBES = 3  # messages tried one by one before a run gives up
_UNKNOWN_STREAK = 8  # so many in a row end the run: each one more could become a repeat
_LONGEST_REST = timedelta(hours=24)


def trouble_key(channel: str) -> str:
    """State: {"detail", "until"} while the channel is failing."""
    return f"trouble:{channel}"


def resting(conn: Connection, channel: str, now: datetime) -> bool:
    """Whether the provider has asked for a pause that is not over."""
    until = state.get(conn, trouble_key(channel), {}).get("until")
    return bool(until) and now < datetime.fromisoformat(until) <= now + _LONGEST_REST


class Breaker:
    """For one run. While `probing`, messages go one at a time; once `halted`, none do."""

    def __init__(self, conn: Connection, channel: str) -> None:
        self._key = trouble_key(channel)
        last = state.get(conn, self._key)
        self._trouble = Outcome(Result.BLOCKED, last["detail"]) if last else None
        self._stored = self._trouble
        self._probes: set[int] = set()
        self._failed_probes = self._unknowns = 0
        self.halted = False
        self.blocked: list[int] = []  # rows that this run does not try again

    @property
    def probing(self) -> bool:
        return self._trouble is not None

    def watch(self, claimed: Sequence[int]) -> None:
        if self.probing:
            self._probes.update(claimed)

    def hear(self, pk: int, outcome: Outcome) -> None:
        blocked, unknown = outcome.result == Result.BLOCKED, outcome.result == Result.UNKNOWN
        if blocked:
            self.blocked.append(pk)
        if self.halted:
            return
        self._unknowns = self._unknowns + 1 if unknown else 0
        if not blocked and not unknown:
            self._trouble, self._failed_probes = None, 0
        elif blocked or self._unknowns >= _UNKNOWN_STREAK or pk in self._probes:
            self._trouble = outcome
            self._failed_probes += pk in self._probes
            told_to_wait = blocked and bool(outcome.retry_after)
            gave_up = self._failed_probes >= _PROBES or self._unknowns >= _UNKNOWN_STREAK
            self.halted = told_to_wait or gave_up

    def store(self, conn: Connection, now: datetime) -> None:
        """Keep the verdict for `status` and for the next run."""
        if (trouble := self._trouble) is self._stored:
            return
        value = {}
        if trouble:
            rest = min(trouble.retry_after or 0, _LONGEST_REST.total_seconds())
            until = (now + timedelta(seconds=rest)).isoformat() if rest else None
            value = {"detail": trouble.detail, "until": until}
        state.put(conn, self._key, value)
        self._stored = trouble
