"""`notifier status`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from notifier.cli.common import Json, Now, clock_at, opened, print_json, say

_SHOWN = 50  # subscribers, in text


def status(now: Now = None, as_json: Json = False) -> None:
    """Show health, the last ingest, the queue, and where each subscriber stands."""
    from notifier.operations.status import status as report_on

    at = clock_at(now)()
    with opened() as library:
        report = report_on(library, at)
    if as_json:
        return print_json(report)
    say(
        "Healthy" if report["healthy"] else "Unhealthy",
        "bold green" if report["healthy"] else "bold red",
    )
    for problem in report["problems"]:
        say(f"  {problem}", "red")
    say()
    for label, text in _lines(report):
        say(f"{label:<12}" + text.replace("\n", "\n" + " " * 12))
    people = sorted(report["subscribers"], key=lambda person: not person["why_nothing"])
    for person in people[:_SHOWN]:
        _show_person(person)
    if len(people) > _SHOWN:
        say(f"\n{len(people) - _SHOWN:,} more subscribers; --json lists them all.")
    return None


def _lines(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    ingest, file, history = report["ingest"], report["follows_file"], report["history"]
    newest = f", the newest from {report['newest_day']}" if report["newest_day"] else ""
    yield "Papers", f"{report['papers']:,}{newest}"
    if history and not history["done"]:
        yield "History", f"still being collected; whole since {history['complete_from']}"
    yield "Last tick", _time(report["last_tick"])
    failure = f", failed: {ingest['error']}" if ingest["error"] else ""
    yield "Last ingest", _time(ingest["attempted_at"]) + failure
    if file["path"]:
        yield "Follows", "\n".join(filter(None, [file["path"], file["error"], *file["warnings"]]))
    queue = [f"{n:,} {name}" for name, n in report["queue"].items() if n and name != "oldest"]
    yield "Outbox", ", ".join(queue) or "empty"
    for channel, detail in report["channel_errors"].items():
        yield channel.capitalize(), f"failing: {detail}"
    for name, error in report["topic_errors"].items():
        yield "Topic", f"{name} cannot be matched: {error}"


def _show_person(person: dict[str, Any]) -> None:
    from notifier.digests.standing import local_time

    last, coming = person["last_digest"], person["next_digest"]
    unplanned = "as soon as a paper matches" if person["status"] == "active" else "none"
    say(f"\n{person['name']}", "bold")
    say(f"  {person['status']}, {person['schedule']}, follows: {person['follows']}")
    say(f"  Last digest: {local_time(last, person['timezone']) if last else 'none yet'}")
    say(f"  Next digest: {local_time(coming, person['timezone']) if coming else unplanned}")
    if person["why_nothing"]:
        say(f"  {person['why_nothing']}", "yellow")


def _time(text: str | None) -> str:
    return f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M %Z}" if text else "never"
