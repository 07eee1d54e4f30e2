"""`notifier backup` and `notifier restore`."""

import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.common import (
    Json,
    Now,
    clock_at,
    configured,
    opened,
    print_json,
    progress_line,
    say,
    warn,
)
from notifier.errors import InputError

if TYPE_CHECKING:
    from notifier.operations.backupfile import Summary


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to; - is standard output.")],
    now: Now = None,
    as_json: Json = False,
) -> None:
    """Write the whole database to a file. The service can keep running."""
    from notifier.operations.backup import back_up, write

    at, piped = clock_at(now)(), str(file) == "-"
    if piped and (as_json or sys.stdout.isatty()):
        raise InputError("With -, the backup is the output. Redirect it, and leave out --json.")
    with opened() as library, progress_line() as progress:
        if piped:
            summary = write(library.db, sys.stdout.buffer, at, progress)
            sys.stdout.buffer.flush()
        else:
            summary = back_up(library.db, file, at, progress)
    if as_json:
        print_json(asdict(summary))
    elif piped:
        warn(f"Backed up {_contents(summary)}.", "dim")
    else:
        say(f"Backed up {_contents(summary)} to {file}.")
        say("It holds addresses and the secret that signs links, so keep it private.", "dim")


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup; - is standard input.")],
    now: Now = None,
    as_json: Json = False,
) -> None:
    """Load a backup into an empty database, SQLite or PostgreSQL. Stop the service first."""
    from notifier.operations.restore import restore as load

    settings, piped = configured(), str(file) == "-"
    try:
        source = nullcontext(sys.stdin.buffer) if piped else file.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    with source as stream, progress_line() as progress:
        summary = load(settings, stream, "The input" if piped else str(file), progress)
    if as_json:
        print_json(asdict(summary))
    else:
        say(f"Restored {_contents(summary)}, as of {summary.created[:16].replace('T', ' ')} UTC.")


def _contents(summary: "Summary") -> str:
    from notifier.channels.wording import counted

    nouns = {"subscriber": "subscriber", "paper": "paper", "outbox": "message"}
    people, papers, messages = (counted(summary.rows.get(t, 0), noun) for t, noun in nouns.items())
    return f"{people}, {papers} and {messages}"
