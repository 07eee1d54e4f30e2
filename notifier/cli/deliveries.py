"""`notifier deliveries`: what did not arrive."""

from dataclasses import asdict
from typing import Annotated

import typer

from notifier.cli.common import Json, Now, clock_at, opened, print_json, say, warn
from notifier.errors import InputError, NotifierError

app = typer.Typer(help="List and retry messages that did not arrive.", no_args_is_help=True)

_SHOWN = 100  # in text


@app.command("list")
def list_(now: Now = None, as_json: Json = False) -> None:
    """List the messages that failed, were refused, or are stuck in the queue."""
    from notifier.operations.deliveries import SHORT_ID, troubled

    at = clock_at(now)()
    with opened() as library, library.db.read() as conn:
        found = troubled(conn, at)
    if as_json:
        return print_json([asdict(delivery) for delivery in found])
    for one in found[-_SHOWN:]:
        made = f"{one.kind} of {one.created_at:%Y-%m-%d %H:%M} UTC"
        say(f"{one.id[:SHORT_ID]}  {one.state:<7}  {one.to}  ({made})", "bold")
        due = one.next_attempt and max(one.next_attempt, at)
        notes = (
            one.detail,
            "It may have arrived." if one.may_have_arrived else "",
            f"Next attempt from {due:%Y-%m-%d %H:%M} UTC." if due else "",
        )
        for note in filter(None, notes):
            say(" " * (SHORT_ID + 2) + note)
    if len(found) > _SHOWN:
        say(f"\n{len(found) - _SHOWN:,} older ones; --json lists them all.")
    return None if found else say("Nothing has failed, been refused or is stuck.")


@app.command()
def retry(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="From list.")] = None,
    all_: Annotated[bool, typer.Option("--all", help="Every failed or stuck one.")] = False,
    refused: Annotated[
        bool, typer.Option("--refused", help="Every refused one. This resumes its subscriber.")
    ] = False,
    now: Now = None,
    as_json: Json = False,
) -> None:
    """Send these again now. Nothing goes to anyone who paused or unsubscribed."""
    from notifier.channels.dispatch import deliver
    from notifier.operations.deliveries import named, requeue, troubled

    if not (ids or all_ or refused):
        raise InputError('Give an id from "notifier deliveries list", or --all, or --refused.')
    clock = clock_at(now)
    with opened() as library:
        with library.db.write() as conn:
            found = troubled(conn, clock())
            chosen = {named(found, text).id for text in ids or ()}
            chosen |= {one.id for one in found if (refused if one.state == "refused" else all_)}
            pks = requeue(conn, sorted(chosen), clock())
        report = deliver(library, clock, only=pks)
    skipped, waiting = len(chosen) - len(pks), len(pks) - report.sent - report.failed
    if as_json:
        counts = {"sent": report.sent, "failed": report.failed, "waiting": waiting}
        print_json(counts | {"skipped": skipped, "errors": report.errors})
    else:
        say(f"Sent {report.sent:,} of {len(chosen):,}." if chosen else "There is nothing to retry.")
    if skipped:
        warn(f"Skipped {skipped:,}: paused, unsubscribed, or being sent right now.")
    if report.errors or waiting:
        rest = [f'{waiting:,} still queued; "notifier status" says why.'] if waiting else []
        raise NotifierError("\n".join(report.errors + rest))
