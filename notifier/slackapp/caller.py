"""Who asked, where, and so which subscribers they may see and change."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, select

from notifier.channels.dispatch import deliver
from notifier.channels.slack import blocks
from notifier.channels.slack.api import Api, SlackError, post_to_url, refusal
from notifier.clock import Clock
from notifier.digests import outbox
from notifier.digests.outcome import Result
from notifier.digests.views import Notice
from notifier.errors import InputError
from notifier.follows import following, slackchannels, subscribers
from notifier.follows.addresses import is_direct
from notifier.follows.following import Follow
from notifier.follows.subscribers import Subscriber
from notifier.follows.timezones import resolve_timezone
from notifier.store import tables
from notifier.topics.library import Library

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Change:
    conn: Connection
    announcement: str = ""  # what was done, completing "Ada ..."; empty when nothing changed
    undo: Callable[[Connection], None] | None = None  # should the channel take no announcement


@dataclass
class Caller:
    library: Library
    clock: Clock
    user: str
    channel: str = ""  # none on the App Home
    channel_name: str = ""
    response_url: str = field(default="", repr=False)
    # A command is typed inside a channel, but a button can be pressed while only previewing one.
    pressed: bool = False

    @property
    def slash(self) -> str:
        return self.library.settings.slack_command

    @cached_property
    def api(self) -> Api:
        return Api(self.library.settings)

    @property
    def in_channel(self) -> bool:
        private_chat = self.channel.startswith("D") or self.channel_name.startswith("mpdm-")
        return bool(self.channel) and not private_chat

    @property
    def timezone(self) -> str | None:
        try:
            return resolve_timezone(self._profile.get("tz") or "")
        except InputError:
            return None

    def subscriber(self, here: bool) -> Subscriber | None:
        """The channel's or the person's own."""
        name = self._entered() if here else ""
        with self.library.db.read() as conn:
            return slackchannels.find(conn, self.channel if here else self.user, name)

    def enrol(self, here: bool) -> Subscriber:
        """The same, created if need be."""
        found = self.subscriber(here)
        zone = (None if found else self.timezone) or "UTC"
        name = self._entered() if here else ""
        with self.library.db.write() as conn:
            address = self.channel if here else self.user
            found = found or subscribers.ensure(conn, "slack", address, self.clock(), timezone=zone)
            slackchannels.label(conn, found, name)
        return found

    def follow(self, pk: str) -> tuple[Subscriber, Follow]:
        """The follow that a control names, if it is the person's or this conversation's."""
        for owner in self._owners():
            with self.library.db.read() as conn:
                if found := [f for f in following.of(conn, owner.pk) if str(f.pk) == pk]:
                    return owner, found[0]
        raise InputError("That follow has ended, or it is not yours or this channel's.")

    def usage(self, words: str, here: bool) -> str:
        return f"{self.slash} {words}{' here' * here}"

    def nothing_yet(self, here: bool) -> InputError:
        who = "This channel follows" if here else "You follow"
        other = ' For the follows of this channel, add "here".' * (self.in_channel and not here)
        start = self.usage("follow <topic>", here)
        return InputError(f"{who} nothing yet. Start with {start}.{other}")

    def check_postable(self) -> None:
        self._entered()
        if self._place.get("is_archived"):
            raise _cannot_post(refusal("is_archived"))
        if self._place.get("is_member") is False:
            raise _cannot_post(refusal("not_in_channel"))

    @contextmanager
    def changing(self, subscriber: Subscriber) -> Iterator[Change]:
        """A transaction. A channel's announcement commits with the change, so neither is lost."""
        public = is_channel(subscriber)
        who = (self._profile.get("real_name") or self.user) if public else ""
        with self.library.db.write() as conn:
            change = Change(conn)
            yield change
            if not (public and change.announcement):
                return
            text = f"{who} {change.announcement}"
            pk = outbox.add_notice(conn, "slack", self.channel, Notice(text, ()), self.clock())
        deliver(self.library, self.clock, channels=["slack"], only=[pk])
        with self.library.db.read() as conn:
            o = tables.outbox.c
            refused = conn.scalar(
                select(o.detail).where(o.pk == pk, o.state == outbox.State.REFUSED)
            )
        if refused and change.undo:
            with self.library.db.write() as conn:
                change.undo(conn)
            raise _cannot_post(refused)
        if refused and self.response_url:  # which reaches a channel that the bot has left
            seen_by_all = {"response_type": "in_channel", "replace_original": False}
            with suppress(SlackError):
                post_to_url(self.response_url, blocks.message(text) | seen_by_all)

    def _owners(self) -> Iterator[Subscriber]:
        with self.library.db.read() as conn:
            # The follows file may give a direct message by its own id.
            addresses = [self.user, *([self.channel] if self.channel.startswith("D") else [])]
            own = [subscribers.find(conn, "slack", address) for address in addresses]
        yield from filter(None, own)
        if self.in_channel and (shared := self.subscriber(here=True)):
            yield shared

    def _entered(self) -> str:
        """The channel's "#name", if known, once it is clear that the person is in a channel."""
        if not self.in_channel:
            raise InputError('"here" works in channels. Leave it out to get direct messages.')
        if self.pressed and not self._is_member:
            raise InputError("Only members of this channel can change its follows. Join it first.")
        name = self._place.get("name") or self.channel_name
        return f"#{name}" if name and name != "privategroup" else ""

    @cached_property
    def _is_member(self) -> bool:
        try:
            asked = {"channel": self.channel, "limit": 1000}
            pages = self.api.pages("conversations.members", "members", **asked)
            return any(self.user in page for page in pages)
        except SlackError as error:
            # Only members see a private channel, which is "not found" once the bot has left it.
            if error.unavailable or error.code == "channel_not_found":
                return True
            raise

    @cached_property
    def _place(self) -> dict[str, Any]:
        try:
            return dict(self.api.call("conversations.info", channel=self.channel)["channel"] or {})
        except SlackError as error:
            if error.result == Result.REFUSED:
                return {"is_member": False}
            if error.unavailable:
                return {}
            raise

    @cached_property
    def _profile(self) -> dict[str, Any]:
        try:
            return dict(self.api.call("users.info", user=self.user)["user"] or {})
        except SlackError as error:
            log.warning("Cannot read a Slack profile. %s", error)
            return {}


def is_channel(subscriber: Subscriber) -> bool:
    return not is_direct(subscriber.address)


def _cannot_post(cause: object) -> InputError:
    return InputError(f"I cannot post in this channel, so nothing was changed. {cause}")
