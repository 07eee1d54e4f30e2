"""What all commands share: options, the clock, the library and the terminal."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from notifier.clock import Clock, system_clock
from notifier.errors import InputError
from notifier.progress import Progress

if TYPE_CHECKING:
    from notifier.settings import Settings
    from notifier.topics.library import Library

Now = Annotated[
    str | None,
    typer.Option("--now", metavar="TIME", help="Stand in for the clock: 2026-07-20T09:00:00Z."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Offline = Annotated[bool, typer.Option("--offline", help="Leave arXiv alone.")]
PaperId = Annotated[str, typer.Argument(metavar="ID", help="An arXiv id or link.")]
Who = Annotated[str, typer.Argument(help="An email address, a Slack id or a #channel.")]

_PROGRESS_EVERY = 2.0  # seconds between lines, when standard error is no terminal
_CONTROL = dict.fromkeys({*range(32), *range(127, 160)} - {9, 10})

# Markup is off, since text from papers and users stays text.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)
shared_options: dict[str, str | None] = {"now": None}  # given before the command's name


def say(text: str = "", style: str | None = None) -> None:
    out.print(text.translate(_CONTROL), style=style)


def warn(text: str, style: str = "yellow") -> None:
    err.print(text.translate(_CONTROL), style=style)


def print_json(value: Any) -> None:
    sys.stdout.write(json.dumps(value, indent=2, default=lambda v: v.isoformat()) + "\n")


def clock_at(now: str | None, *, running: bool = False) -> Clock:
    """A given time stands still; with `running` it moves on from there, as a service needs."""
    if (now := now or shared_options["now"]) is None:
        return system_clock
    try:
        start = datetime.fromisoformat(now.strip().upper())
    except ValueError:
        start = datetime.min  # noqa: DTZ901
    if not 2001 <= start.year <= 2999:
        raise InputError(f"--now {now!r} is not a time. Write it like 2026-07-20T09:00:00Z.")
    start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
    began = system_clock()
    return (lambda: start + (system_clock() - began)) if running else (lambda: start)


def day_option(name: str, text: str | None) -> date | None:
    try:
        return datetime.fromisoformat(text.strip()).date() if text else None
    except ValueError:
        raise InputError(f"{name} {text!r} is not a day. Write it like 2026-07-20.") from None


def configured() -> "Settings":
    from notifier import logs
    from notifier.settings import load_settings

    settings = load_settings()
    logs.configure(settings)
    for warning in settings.warnings:
        warn(warning)
    return settings


@contextmanager
def opened() -> Iterator["Library"]:
    from notifier.topics.library import Library

    with closing(Library(configured())) as library:
        yield library


@contextmanager
def progress_line() -> Iterator[Progress]:
    """Progress on standard error: a spinner on a terminal, and a line now and then elsewhere."""
    if err.is_terminal:
        from rich.text import Text

        with err.status("") as spinner:
            yield lambda line: spinner.update(Text(line))
    else:
        yield now_and_then(lambda line: warn(line, "dim"))


def now_and_then(progress: Progress) -> Progress:
    last = time.monotonic()

    def show(line: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _PROGRESS_EVERY:
            last = time.monotonic()
            progress(line)

    return show
