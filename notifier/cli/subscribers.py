"""`notifier subscribers`: listing, pausing, resuming and deleting."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.common import Json, Now, Who, clock_at, opened, print_json, say
from notifier.errors import InputError

if TYPE_CHECKING:
    from notifier.topics.library import Library

app = typer.Typer(help="List, pause, resume and delete subscribers.", no_args_is_help=True)


@app.command("list")
def list_(now: Now = None, as_json: Json = False) -> None:
    """List every subscriber, from the follows file, the web pages and Slack."""
    from notifier.operations.status import everyone_standing, standing_as_json

    at = clock_at(now)()
    with opened() as library, library.db.read() as conn:
        people = [standing_as_json(standing) for standing in everyone_standing(conn, at)]
    if as_json:
        return print_json(people)
    if not people:
        return say("There are no subscribers. Those of the follows file appear at the next tick.")
    rows = [("Subscriber", "Status", "Schedule", "Follows", "Last digest")]
    for one in people:
        last = f"{one['last_digest']:%Y-%m-%d}" if one["last_digest"] else "none"
        rows.append((one["name"], one["status"], one["schedule"], str(one["follows"]), last))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *body = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    say(head, "bold")
    return say("\n".join(body))


@app.command()
def pause(subscriber: Who, now: Now = None, as_json: Json = False) -> None:
    """Send nothing to a subscriber, not even a digest that is queued."""
    from notifier.cli.naming import subscriber_named
    from notifier.operations import roster

    at = clock_at(now)()
    with opened() as library:
        with library.db.write() as conn:
            who = subscriber_named(conn, subscriber)
            roster.pause(conn, who)
        _show(library, who.pk, at, as_json)


@app.command()
def resume(subscriber: Who, now: Now = None, as_json: Json = False) -> None:
    """Undo a pause or a refusal, never an unsubscribe. The next digest catches up."""
    from notifier.cli.naming import subscriber_named
    from notifier.operations import roster

    at = clock_at(now)()
    with opened() as library:
        with library.db.write() as conn:
            who = subscriber_named(conn, subscriber)
            roster.resume(conn, who, at)
        _show(library, who.pk, at, as_json)


@app.command()
def delete(
    subscriber: Who,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    now: Now = None,
    as_json: Json = False,
) -> None:
    """Erase a subscriber with all follows and digests. The follows file cannot undo this."""
    from notifier.cli.naming import subscriber_named
    from notifier.follows import subscribers

    with opened() as library:
        with library.db.read() as conn:
            who = subscriber_named(conn, subscriber)
        if not yes and not sys.stdin.isatty():
            raise InputError(f"Deleting {who.name} cannot be undone. Add --yes to go ahead.")
        if not yes:
            typer.confirm(f"Delete {who.name} for good?", abort=True, err=True)
        with library.db.write() as conn:
            subscribers.erase(conn, who)
    if as_json:
        print_json({"name": who.name, "status": "deleted"})
    else:
        say(f"Deleted {who.name}. A line in the follows file will not bring them back.")


def _show(library: "Library", pk: int, now: datetime, as_json: bool) -> None:
    from notifier.digests.standing import local_time, standings
    from notifier.follows import subscribers
    from notifier.operations.status import standing_as_json

    with library.db.read() as conn:
        if (who := subscribers.by_pk(conn, pk)) is None:
            raise InputError("That subscriber has just been deleted.")
        (standing,) = standings(conn, [who], now)
    if as_json:
        return print_json(standing_as_json(standing))
    coming = standing.next_digest and local_time(standing.next_digest, who.timezone)
    return say(f"{who.name} is {who.status}." + (f" Next digest: {coming}." if coming else ""))
