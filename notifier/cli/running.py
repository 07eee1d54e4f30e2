"""Commands that run the service: tick, run, serve."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.common import (
    Json,
    Now,
    Offline,
    clock_at,
    now_and_then,
    opened,
    print_json,
    progress_line,
    say,
    warn,
)
from notifier.clock import Clock
from notifier.errors import InputError, NotifierError
from notifier.progress import Progress
from notifier.tuning import give_back_memory

if TYPE_CHECKING:
    from notifier.topics.library import Library

log = logging.getLogger(__name__)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]

_AFFILIATIONS_EVERY = 16  # seconds; just over arXiv's crawl delay


class _Stopped(BaseException):
    """Ends a long stage at its next report of progress. No stage catches it."""


def tick(now: Now = None, offline: Offline = False, as_json: Json = False) -> None:
    """Ingest, match, compose and deliver, once."""
    from notifier import pipeline
    from notifier.cli.showing import show_skipped, tick_lines

    clock = clock_at(now)
    with _ready() as library, _stop_on_signal() as stop, progress_line() as progress:
        try:
            report = pipeline.tick(
                library, clock, _until(stop, progress), offline=offline, stop=stop
            )
        except _Stopped:
            raise NotifierError("Stopped. The next tick carries on from here.") from None
    for warning in report.follows.warnings:
        warn(warning)
    if report.ingest:
        show_skipped(report.ingest.skipped_count, report.ingest.skipped)
    lines = tick_lines(report, library.settings)
    if as_json:
        for line in lines:
            warn(line, "dim")
        new, delivery = report.ingest.new if report.ingest else 0, report.delivery
        counts = {"composed": report.composed, "sent": delivery.sent, "failed": delivery.failed}
        print_json({"new_papers": new, **counts, "errors": report.errors})
    else:
        say("\n".join(lines) or 'Nothing was sent; "notifier status" says why.')
    if report.follows.error:
        raise InputError("\n".join([report.follows.error, *report.errors]))
    if report.errors:
        raise NotifierError("\n".join(report.errors))


def run(
    host: Host = "127.0.0.1", port: Port = 8000, offline: Offline = False, now: Now = None
) -> None:
    """Run everything in one process: ticks, the web pages and Slack."""
    from notifier import pipeline

    clock = clock_at(now, running=True)
    with _ready() as library, _stop_on_signal() as stop, _doors(library, clock, host, port):
        if not offline:
            job = (lambda: pipeline.fetch_affiliations(library, clock()), _AFFILIATIONS_EVERY, stop)
            threading.Thread(target=_repeat, args=job, daemon=True).start()
        ticker = _Ticker(library, clock, offline, stop)
        _repeat(ticker, library.settings.tick_seconds, stop)


def serve(host: Host = "127.0.0.1", port: Port = 8000, now: Now = None) -> None:
    """Run the web pages and Slack alone, beside Celery or cron."""
    from notifier.operations.alerts import watch

    clock = clock_at(now, running=True)
    with _ready() as library, _stop_on_signal() as stop, _doors(library, clock, host, port):
        if not stop.wait(library.settings.tick_seconds):
            _repeat(lambda: watch(library, clock), library.settings.tick_seconds, stop)


class _Ticker:
    """One tick of `run`, logged. A lasting error is logged when it changes."""

    def __init__(
        self, library: "Library", clock: Clock, offline: bool, stop: threading.Event
    ) -> None:
        self._library, self._clock, self._offline, self._stop = library, clock, offline, stop
        self._errors: list[str] = []

    def __call__(self) -> None:
        from notifier import pipeline
        from notifier.cli.showing import tick_lines
        from notifier.sources.ingest import poll_due

        library, stop = self._library, self._stop
        poll, progress = poll_due(library.db, self._clock()), _until(stop, now_and_then(log.info))
        report = pipeline.tick(
            library, self._clock, progress, offline=self._offline, poll=poll, stop=stop
        )
        for line in tick_lines(report, library.settings):
            log.info("%s", line)
        for line in (*report.follows.warnings, *(report.ingest.skipped if report.ingest else ())):
            log.warning("%s", line)
        errors = [error for error in (report.follows.error, *report.errors) if error]
        for error in errors:
            if error not in self._errors:
                log.error("%s", error)
        self._errors = errors
        if library.release():
            give_back_memory()


def _repeat(work: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    """A failure, of the database or the disk say, is logged and does not end the service."""
    while not stop.is_set():
        try:
            work()
        except _Stopped:
            return
        except NotifierError as error:
            log.error("%s", error)
        except Exception:
            log.exception("This pass failed; the next one carries on.")
        stop.wait(seconds)


def _until(stop: threading.Event, progress: Progress) -> Progress:
    def report(line: str) -> None:
        if stop.is_set():
            raise _Stopped
        progress(line)

    return report


@contextmanager
def _ready() -> Iterator["Library"]:
    from notifier.pipeline import check_settings

    with opened() as library:
        check_settings(library.settings)
        yield library


@contextmanager
def _doors(library: "Library", clock: Clock, host: str, port: int) -> Iterator[None]:
    from notifier.slackapp.door import socket_mode
    from notifier.web.server import serving

    with serving(library, clock, host, port) as url, socket_mode(library, clock):
        log.info("Serving on %s", url)
        yield


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """The first SIGTERM or Ctrl-C lets the sends in hand finish. The second ends the process."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # Not set here: the interrupted thread may hold the event's lock.
        threading.Thread(target=stop.set).start()

    before = {number: signal.signal(number, handle) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
