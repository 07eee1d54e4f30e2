"""Posting to an incoming webhook. It cannot be read back, so an unknown outcome may repeat."""

from datetime import datetime
from typing import Any

from notifier.channels.base import Parcel
from notifier.channels.slack.api import post_to_url
from notifier.channels.slack.layout import Layout
from notifier.channels.slack.posting import Posting
from notifier.digests.outcome import Outcome
from notifier.settings import Settings


class WebhookChannel:
    concurrency = 16
    rate: float | None = None  # the limit is per webhook

    def __init__(self, settings: Settings) -> None:
        self._command = settings.slack_command

    def send(self, parcel: Parcel, now: datetime) -> Outcome:
        layout = Layout(parcel.message, "webhook", self._command)
        return Posting(parcel, layout, _Webhook(parcel.address), now).run()

    def close(self) -> None:
        pass


class _Webhook:
    readable = False

    def __init__(self, url: str) -> None:
        self.id = self.paced_as = url

    def post(self, message: dict[str, Any], part: str, thread: str) -> str:
        post_to_url(self.id, message)
        return ""

    def find(self, part: str, thread: str, since: float) -> str | None:
        return None
