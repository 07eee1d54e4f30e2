"""Posting as the app's bot, which can read back what it posted and so never repeats it."""

import threading
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from notifier.channels.base import Parcel
from notifier.channels.slack.api import Api, SlackError
from notifier.channels.slack.install import check
from notifier.channels.slack.layout import Audience, Layout
from notifier.channels.slack.posting import Posting
from notifier.digests.outcome import Outcome, Result
from notifier.errors import InputError, NotifierError
from notifier.follows.addresses import is_direct, is_loopback
from notifier.follows.file import read_follows
from notifier.follows.sync import follows_path
from notifier.settings import Settings

EVENT_TYPE = "paper_notifier_post"
_SKEW = 86_400  # seconds by which this machine's clock may differ from Slack's


class BotChannel:
    concurrency = 16

    def __init__(self, settings: Settings) -> None:
        self._settings, self._api = settings, Api(settings)
        self._ids: dict[str, str] | None = None
        self._listing = threading.Lock()
        local = is_loopback(urlsplit(settings.slack_api_url).hostname or "")
        # Digests a second. Slack caps a workspace at several hundred messages a minute.
        self.rate: float | None = 1000.0 if local else 2.0

    def send(self, parcel: Parcel, now: datetime) -> Outcome:
        audience: Audience = "person" if is_direct(parcel.address) else "channel"
        layout = Layout(parcel.message, audience, self._settings.slack_command)
        try:
            known = parcel.progress.get("conversation", "#")
            conversation = self._open(parcel.address) if known.startswith("#") else known
        except SlackError as error:
            return error.outcome
        return Posting(parcel, layout, _Conversation(self._api, conversation, parcel), now).run()

    def check(self) -> str:
        """What works, in a line. NotifierError names what does not."""
        works = check(self._settings)
        if twice := self._listed_twice():
            raise NotifierError(
                f"The follows file lists {', '.join(twice)} by name and by id, so papers can be "
                "posted there twice. Write the same one in both places."
            )
        return works

    def close(self) -> None:
        pass

    def _open(self, address: str) -> str:
        """The id of the conversation, found before posting because reading back needs it."""
        if address[0] in "UW":
            return str(self._api.call("conversations.open", users=address)["channel"]["id"])
        if address[0] != "#":
            return address
        with self._listing:
            if self._ids is None:
                self._ids = self._joined()
        # Posting to a name that the bot has not joined brings Slack's own reason.
        return self._ids.get(address, address)

    def _listed_twice(self) -> list[str]:
        """Only Slack knows which name goes with which id, so reading the file cannot tell."""
        path = follows_path(self._settings)
        try:
            listed = read_follows(path).subscribers if path else []
        except InputError:  # which the check of the file reports
            return []
        addresses = {entry.address for entry in listed if entry.channel == "slack"}
        if not any(address.startswith("#") for address in addresses):
            return []
        return [name for name, id_ in self._joined().items() if {name, id_} <= addresses]

    def _joined(self) -> dict[str, str]:
        kinds = "public_channel,private_channel"
        try:
            pages = self._api.pages("users.conversations", "channels", types=kinds, limit=200)
            return {f"#{channel['name']}": channel["id"] for page in pages for channel in page}
        except SlackError as error:
            if error.unavailable:
                return {}
            raise


class _Conversation:
    readable = True

    def __init__(self, api: Api, conversation: str, parcel: Parcel) -> None:
        self.id, self._api, self._uid = conversation, api, parcel.uid
        self.paced_as = conversation

    def post(self, message: dict[str, Any], part: str, thread: str) -> str:
        metadata = {"event_type": EVENT_TYPE, "event_payload": self._mark(part)}
        posted = self._api.call(
            "chat.postMessage",
            channel=self.id,
            thread_ts=thread or None,
            metadata=metadata,
            **message,
        )
        self.id = posted.get("channel", self.id)
        return str(posted["ts"])

    def find(self, part: str, thread: str, since: float) -> str | None:
        try:
            for message in self._replies(thread, since) if thread else self._history(since):
                if (message.get("metadata") or {}).get("event_payload") == self._mark(part):
                    return str(message["ts"])
        except SlackError as error:
            if error.code == "channel_not_found" and self.id.startswith("#"):
                fix = "The app also needs the scopes channels:read and groups:read."
                raise SlackError(Result.REFUSED, f"{error} {fix}", error.code) from None
            if error.code != "thread_not_found":  # someone deleted the first message
                raise
        return None

    def _history(self, since: float) -> Iterator[dict[str, Any]]:
        for page in self._read("conversations.history"):
            yield from page
            if page and float(page[-1]["ts"]) < since - _SKEW:  # it comes newest first
                return

    def _replies(self, thread: str, since: float) -> Iterator[dict[str, Any]]:
        try:
            for page in self._read("conversations.replies", ts=thread):
                yield from page
        except SlackError as error:
            if not error.unavailable:
                raise
            # The history may list the replies too. If it only counts them, the doubt stands.
            messages = list(self._history(min(since, float(thread))))
            yield from messages
            counted = sum(m.get("reply_count", 0) for m in messages if m["ts"] == thread)
            if counted > sum(m.get("thread_ts") == thread != m["ts"] for m in messages):
                raise

    def _read(self, method: str, **more: str) -> Iterator[list[Any]]:
        asked = {"channel": self.id, "include_all_metadata": True, "limit": 200}
        return self._api.pages(method, "messages", **asked, **more)

    def _mark(self, part: str) -> dict[str, str]:
        return {"delivery_id": self._uid, "part": part}
