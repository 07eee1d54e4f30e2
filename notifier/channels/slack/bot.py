"""Posting as the app's bot, which can read back what it posted and so never repeats it."""

import threading
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from notifier.channels.base import Parcel
from notifier.channels.slack.api import Api, SlackError, refusal
from notifier.channels.slack.install import check
from notifier.channels.slack.layout import Audience, Layout
from notifier.channels.slack.posting import Posting
from notifier.digests.outcome import Outcome, Result
from notifier.settings import Settings

EVENT_TYPE = "paper_notifier_post"
_SKEW = 86_400  # seconds by which this machine's clock may differ from Slack's


class BotChannel:
    concurrency = 16

    def __init__(self, settings: Settings) -> None:
        self._settings, self._api = settings, Api(settings)
        self._ids: dict[str, str] | None = None
        self._listing = threading.Lock()
        local = urlsplit(settings.slack_api_url).hostname in ("127.0.0.1", "::1", "localhost")
        # Digests a second. Slack caps a workspace at several hundred messages a minute.
        self.rate: float | None = 1000.0 if local else 2.0

    def send(self, parcel: Parcel, now: datetime) -> Outcome:
        audience: Audience = "person" if parcel.address[0] in "UWD" else "channel"
        layout = Layout(parcel.message, audience, self._settings.slack_command)
        try:
            known = parcel.progress.get("conversation", "#")
            conversation = self._open(parcel.address) if known.startswith("#") else known
        except SlackError as error:
            return error.outcome
        return Posting(parcel, layout, _Conversation(self._api, conversation, parcel), now).run()

    def check(self) -> str:
        """What works, in a line. NotifierError names a bad token or a missing scope."""
        return check(self._settings)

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
        if self.id.startswith("#"):
            fix = "The app also needs the scopes channels:read and groups:read."
            raise SlackError(Result.REFUSED, f"{refusal('channel_not_found')} {fix}")
        asked = {"channel": self.id, "include_all_metadata": True, "limit": 200}
        if thread:
            pages = self._api.pages("conversations.replies", "messages", ts=thread, **asked)
        else:
            pages = self._api.pages("conversations.history", "messages", **asked)
        try:
            for page in pages:
                for message in page:
                    if (message.get("metadata") or {}).get("event_payload") == self._mark(part):
                        return str(message["ts"])
                # The history comes newest first.
                if not thread and page and float(page[-1]["ts"]) < since - _SKEW:
                    break
        except SlackError as error:
            if error.code != "thread_not_found":  # someone deleted the first message
                raise
        return None

    def _mark(self, part: str) -> dict[str, str]:
        return {"delivery_id": self._uid, "part": part}
