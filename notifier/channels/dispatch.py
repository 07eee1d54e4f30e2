"""The deliver stage: a lane for each channel that has messages due."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from typing import get_args

from notifier.channels.base import Channel
from notifier.channels.breaker import resting
from notifier.channels.lane import DeliveryReport, Lane
from notifier.channels.packing import Packer
from notifier.clock import Clock
from notifier.digests import outbox
from notifier.follows.subscribers import ChannelName
from notifier.settings import Settings
from notifier.store import locks
from notifier.topics.library import Library

CHANNELS: tuple[ChannelName, ...] = get_args(ChannelName)


def open_channel(settings: Settings, name: ChannelName) -> Channel:
    """Imports here keep a process from loading SDKs that it never uses."""
    if name == "email":
        from notifier.channels.email.channel import EmailChannel

        return EmailChannel(settings)
    if name == "slack":
        from notifier.channels.slack.bot import BotChannel

        return BotChannel(settings)
    from notifier.channels.slack.webhook import WebhookChannel

    return WebhookChannel(settings)


def due_channels(library: Library, clock: Clock) -> list[ChannelName]:
    with library.db.read() as conn:
        due = [name for name in CHANNELS if outbox.any_due(conn, name, clock())]
        return [name for name in due if not resting(conn, name, clock())]


def deliver(
    library: Library,
    clock: Clock,
    *,
    channels: Sequence[ChannelName] | None = None,
    only: Sequence[int] | None = None,
    stop: threading.Event | None = None,
    packers: Mapping[ChannelName, Packer] | None = None,
) -> DeliveryReport:
    """Send what is due, or `only` these outbox rows. `stop` ends it after the sends in hand.

    A caller that sends in turns gives the same `packers` each time, so that cards load once.
    """
    due = [name for name in due_channels(library, clock) if channels is None or name in channels]
    halt = stop or threading.Event()

    def run(name: ChannelName) -> DeliveryReport:
        with closing(open_channel(library.settings, name)) as channel:
            # A provider's rate holds for all processes together, so one of them sends. A single
            # message that someone is waiting for does not queue behind that one's run.
            # Webhooks have no common rate, but each is paced within a process.
            paced = (channel.rate or name == "webhook") and only is None
            with locks.hold(library.db, f"send-{name}") if paced else nullcontext(True) as got:
                packer = (packers or {}).get(name) or Packer(library, clock)
                lane = Lane(library.db, packer, name, channel, clock, halt, only)
                return lane.run() if got else DeliveryReport()

    total = DeliveryReport()
    with ThreadPoolExecutor(len(CHANNELS), "lane") as pool:
        try:
            for report in pool.map(run, due):
                total.add(report)
        except KeyboardInterrupt:
            halt.set()
            raise
    return total
