"""Thin tasks over the pipeline's stages. A task's name begins with its queue."""

import logging
import threading
import time
from functools import cache
from typing import Any

from celery import signals

from notifier import pipeline
from notifier.channels import dispatch
from notifier.channels.packing import Packer
from notifier.clock import system_clock as clock
from notifier.digests import compose as composing
from notifier.follows.subscribers import ChannelName
from notifier.follows.sync import sync
from notifier.sources import history, ingest
from notifier.topics import matching
from notifier.topics.library import Library
from workers.app import app, settings

log = logging.getLogger(__name__)

_COMPOSED_PER_TASK = 10 * composing.BATCH
_DELIVERY_SLICE = 10  # seconds; then other tasks, and a shutdown, get their turn
_CARDS_FRESH = 60  # seconds for which later slices go on with the cards that one has loaded
_unfinished: dict[ChannelName, tuple[Packer, float]] = {}


@cache
def _library() -> Library:
    """Opened in the pool's process, never before the fork."""
    return Library(settings)


@signals.worker_ready.connect
def _show_warnings(**_: Any) -> None:
    for warning in settings.warnings:
        log.warning("%s", warning)


@app.task(name="ingest.poll")
def poll() -> None:
    library = _library()
    if ingest.poll_due(library.db, clock()):
        report = ingest.ingest(library.db, settings, clock())
        if report.error:
            log.error("%s", report.error)
        if not report.busy:
            log.info("Polled arXiv", extra={"new": report.new, "skipped": report.skipped_count})
            tick.delay()
    else:  # so history never comes between a poll and its digests
        history.fill_history(library.db, settings, clock())


@app.task(name="ingest.affiliations")
def affiliations() -> None:
    pipeline.fetch_affiliations(_library(), clock())


@app.task(name="match.tick")
def tick() -> None:
    library = _library()
    follows = sync(library, clock())
    for line in filter(None, (follows.error, *follows.warnings)):
        log.warning("%s", line)
    settled = pipeline.ingest_is_settled(library, clock())
    if settled:
        pipeline.look_up_examples(library, clock())
    if settled and not matching.match(library, clock(), wait=False).busy:
        compose_due.delay()
    else:
        _nudge_delivery()


@app.task(name="compose.due")
def compose_due() -> None:
    due = composing.due_subscribers(_library(), clock())
    for start in range(0, len(due), _COMPOSED_PER_TASK):
        compose.delay(due[start : start + _COMPOSED_PER_TASK])
    _nudge_delivery()
    finish.delay()


@app.task(name="compose.batch")
def compose(subscriber_pks: list[int]) -> None:
    if composed := composing.compose(_library(), clock(), subscriber_pks):
        log.info("Composed", extra={"digests": composed})
        _nudge_delivery()


@app.task(name="deliver.channel")
def deliver(channel: ChannelName) -> None:
    enough = threading.Event()
    timer = threading.Timer(_DELIVERY_SLICE, enough.set)
    packer, good_until = _unfinished.pop(channel, (None, 0.0))
    if packer is None or time.monotonic() > good_until:
        packer, good_until = Packer(_library(), clock), time.monotonic() + _CARDS_FRESH
    timer.start()
    try:
        report = dispatch.deliver(
            _library(), clock, channels=[channel], stop=enough, packers={channel: packer}
        )
    finally:
        timer.cancel()
    if report.sent or report.failed:
        log.info(
            "Delivered", extra={"channel": channel, "sent": report.sent, "failed": report.failed}
        )
    for error in report.errors:
        log.error("%s", error)
    if enough.is_set() and report.sent:
        _unfinished[channel] = packer, good_until
        deliver.delay(channel)


@app.task(name="deliver.finish")
def finish() -> None:
    """A tick counts as finished once it has passed through every stage's queue."""
    pipeline.finish_tick(_library(), clock)


def _nudge_delivery() -> None:
    for channel in dispatch.due_channels(_library(), clock):
        deliver.delay(channel)
