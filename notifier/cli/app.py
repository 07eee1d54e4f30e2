"""The commands, and how errors become exit statuses."""

import sys
from typing import Annotated

import typer

from notifier import __version__
from notifier.cli import (
    ask,
    backups,
    deliveries,
    demo,
    people,
    reading,
    running,
    setup,
    slack,
    status,
    subscribers,
)
from notifier.cli.common import Now, say, shared_options, warn
from notifier.errors import InputError, NotifierError
from notifier.tuning import tune

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

_PANELS = {
    "Set up": (demo.demo, setup.init, setup.check),
    "Run": (running.run, running.serve, running.tick, status.status),
    "Papers": (
        reading.import_,
        reading.search,
        reading.topic,
        reading.paper,
        reading.trending,
        ask.ask,
    ),
    "Subscribers": (people.preview, people.why, people.feedback),
    "Maintain": (backups.backup, backups.restore),
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)
app.add_typer(slack.app, name="slack", rich_help_panel="Set up")
app.add_typer(subscribers.app, name="subscribers", rich_help_panel="Subscribers")
app.add_typer(deliveries.app, name="deliveries", rich_help_panel="Maintain")


def _print_version(asked: bool) -> None:
    if asked:
        say(f"paper-notifier {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    now: Now = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """New arXiv papers on the topics you follow, by email and in Slack."""
    shared_options["now"] = now


def run() -> None:
    tune()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack the Greek letters
    try:
        app(prog_name="notifier")
    except Exception as error:
        warn(_in_words(error), "red")
        sys.exit(2 if isinstance(error, InputError) else 1)


def _in_words(error: Exception) -> str:
    """Anything that is not the fault of the input or the machine is a bug, and is raised."""
    from sqlalchemy.exc import OperationalError

    if isinstance(error, NotifierError):
        return str(error)
    if isinstance(error, OperationalError):
        return f"The database failed: {error.orig}\nNothing is lost; run the command again."
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}."
    raise error
