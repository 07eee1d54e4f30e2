"""Posting the messages of one parcel in order, so that any attempt can be resumed.

Before each post, the stored progress says that it is under way. Whoever finds that mark later
knows that this one message, and no other, may or may not have arrived.
"""

import time
from copy import deepcopy
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Protocol

from notifier.channels.base import Parcel
from notifier.channels.slack import blocks, pacing
from notifier.channels.slack.api import TIMEOUT, SlackError
from notifier.channels.slack.layout import Layout
from notifier.digests.outcome import Outcome, Result

GRACE = 4.0  # seconds for an accepted post to show in the history
_PAUSES = 3  # short ones that an attempt sits out
_NO_THREAD = (
    "cannot_reply_to_message",
    "restricted_action_non_threadable_channel",
    "restricted_action_thread_locked",
    "thread_not_found",
)


class Destination(Protocol):
    id: str  # a "#name" gives way to the id that the first post brings
    paced_as: str  # which stays the same
    readable: bool

    def post(self, message: dict[str, Any], part: str, thread: str) -> str:
        """The new message's ts, if there is one."""

    def find(self, part: str, thread: str, since: float) -> str | None:
        """The ts of the part, if it was posted."""


@dataclass(slots=True)
class Progress:
    parts: list[list[str]]
    top: int
    done: int = 0
    conversation: str = ""
    thread: str = ""  # the ts of the last message in the open
    # Set while the next part may have been posted: when it would show at the latest. This is the
    # machine's own time, because a stand-in clock says nothing of how long Slack has had.
    settles_at: float | None = None


class Posting:
    def __init__(self, parcel: Parcel, layout: Layout, to: Destination, now: datetime) -> None:
        self._parcel, self._layout, self._to, self._now = parcel, layout, to, now
        self._at = Progress(**deepcopy(dict(parcel.progress) or layout.plan._asdict()))
        self._pauses = 0
        self._bare = False  # Slack has refused the blocks of the next piece

    def run(self) -> Outcome:
        at = self._at
        try:
            if self._to.readable and at.settles_at is not None:
                self._settle(at.settles_at)
            elif self._to.readable and self._parcel.doubtful and not self._parcel.progress:
                while at.done < len(at.parts) and (ts := self._find()):
                    self._advance(ts)
        except SlackError as error:
            return error.outcome  # with nothing saved, so the doubt stands
        at.settles_at = None
        try:
            while at.done < len(at.parts):
                self._step()
        except SlackError as error:
            self._save()
            return error.outcome
        return Outcome(Result.SENT, provider_id=at.thread)

    @property
    def _part(self) -> str:
        return self._at.parts[self._at.done][0]

    @property
    def _thread(self) -> str:
        return self._at.thread if self._at.done >= self._at.top else ""

    def _step(self) -> None:
        at = self._at
        names = at.parts[at.done]
        shown = self._layout.blocks(names)
        if not shown:
            at.done += 1
        elif len(names) > 1 and not blocks.fits(shown):
            self._split()
        elif self._bare:
            self._post(blocks.message(self._layout.bare_text(names[0])))
        else:
            self._post(blocks.message(self._layout.text(at.done), shown))

    def _post(self, message: dict[str, Any]) -> None:
        at = self._at
        try:
            with pacing.turn(self._to.paced_as, self._now):
                at.settles_at = time.time() + TIMEOUT + GRACE
                if not self._save():
                    raise SlackError(Result.RETRY, "Another sender took over this message.")
                ts = self._to.post(message, self._part, self._thread)
        except SlackError as error:
            at.settles_at = time.time() + GRACE if error.result == Result.UNKNOWN else None
            self._recover(error)
        else:
            self._advance(ts)

    def _recover(self, error: SlackError) -> None:
        """Make ready to go on, or raise the error."""
        at = self._at
        if error.result == Result.UNKNOWN and self._to.readable:
            try:
                ts = self._find()
            except SlackError:
                raise error from None
            if ts is None:  # which proves nothing yet
                raise error
            self._advance(ts)
        elif error.code in _NO_THREAD and self._thread:
            at.top = len(at.parts)
        elif error.result == Result.REJECTED and len(at.parts[at.done]) > 1:
            self._split()
        elif error.result == Result.REJECTED and not self._bare:
            self._bare = True
        elif 0 < (error.retry_after or 0) <= pacing.SHORT_PAUSE and self._pauses < _PAUSES:
            self._pauses += 1
        else:
            raise error

    def _settle(self, settles_at: float) -> None:
        """Find out what became of the last post. A miss counts once Slack has had its time."""
        wait = min(settles_at - time.time(), TIMEOUT + GRACE)
        ts = self._find()
        if ts is None and wait > 0:
            time.sleep(wait)
            ts = self._find()
        if ts:
            self._advance(ts)

    def _find(self) -> str | None:
        try:
            return self._to.find(self._part, self._thread, self._at.settles_at or time.time())
        except SlackError as error:
            # A scope that only this look needs must not hold up the other destinations.
            result = Result.RETRY if error.code == "missing_scope" else error.result
            detail = f"A post may have arrived, and Slack cannot be asked whether it did. {error}"
            raise SlackError(result, detail, error.code, error.retry_after) from None

    def _advance(self, ts: str) -> None:
        at = self._at
        if at.done < at.top:
            at.thread = ts
        at.done, at.settles_at, self._bare = at.done + 1, None, False

    def _split(self) -> None:
        at = self._at
        names = at.parts[at.done]
        at.parts[at.done : at.done + 1] = [names[: len(names) // 2], names[len(names) // 2 :]]
        if at.done < at.top and (self._layout.audience != "channel" or at.top > 1):
            at.top += 1

    def _save(self) -> bool:
        self._at.conversation = self._to.id if self._to.readable else ""
        return self._parcel.save(asdict(self._at))
