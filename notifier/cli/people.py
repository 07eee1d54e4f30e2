"""Commands about one subscriber: preview, why, feedback."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.common import Json, Now, PaperId, Who, clock_at, opened, print_json, say, warn
from notifier.cli.reading import catch_up
from notifier.clock import day_of
from notifier.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from notifier.follows.subscribers import Subscriber
    from notifier.topics.library import Library


def preview(
    subscriber: Who,
    html: Annotated[Path | None, typer.Option(help="Also write the mail's HTML here.")] = None,
    now: Now = None,
    as_json: Json = False,
) -> None:
    """Show a subscriber's next digest, without sending it."""
    from notifier.channels.email.render import render
    from notifier.digests.preview import preview as draft
    from notifier.follows.subscribers import Status

    at = clock_at(now)()
    with opened() as library, _as_at_next_tick(library, subscriber, at) as (conn, who):
        digest = draft(conn, library, who, at)
    if who.status != Status.ACTIVE:
        warn(f"Nothing goes to {who.name} while the subscription is {who.status}.")
    if digest and html:
        html.write_text(render(digest).html, encoding="utf-8")
    if as_json:
        sections = digest.sections if digest else ()
        print_json(
            [
                {
                    "name": section.heading.name,
                    "papers": [e.card.as_json() | {"why": e.why} for e in section.entries],
                    "more": section.more,
                }
                for section in sections
            ]
        )
    else:
        say(
            render(digest).text
            if digest
            else f"Nothing new for {who.name}: no digest would be sent."
        )


def why(paper_id: PaperId, subscriber: Who, now: Now = None, as_json: Json = False) -> None:
    """Say why a paper was, or was not, sent to a subscriber."""
    from notifier.cli.naming import stored_papers
    from notifier.digests.explain import explain

    at = clock_at(now)()
    with opened() as library:
        (stored_id,) = stored_papers(library, [paper_id], at)
        with _as_at_next_tick(library, subscriber, at) as (conn, who):
            answer = explain(conn, who, stored_id, at)
    if as_json:
        return print_json(asdict(answer))
    say(f"{answer.paper_id}  {answer.title}", "bold")
    say(answer.verdict)
    for line in answer.follows:
        say(f"  {line}")
    return None


def feedback(
    paper_id: PaperId,
    subscriber: Who,
    liked: Annotated[
        bool, typer.Option("--more/--less", help='"More like this", or "Not relevant".')
    ],
    topic: Annotated[
        str | None, typer.Option(help="The follow to teach, if the paper does not match it.")
    ] = None,
    now: Now = None,
) -> None:
    """Teach one subscriber's topics with a paper."""
    from notifier.cli.naming import stored_papers, subscriber_named
    from notifier.follows import following
    from notifier.follows.feedback import give
    from notifier.follows.specs import checked_spec
    from notifier.follows.sync import sync

    at = clock_at(now)()
    with opened() as library:
        (stored_id,) = stored_papers(library, [paper_id], at)
        sync(library, at)
        catch_up(library, at)
        with library.db.write() as conn:
            who, catalogue = subscriber_named(conn, subscriber), library.catalogue
            named = following.named(conn, catalogue, who.pk, checked_spec(topic)) if topic else None
            if topic and named is None:
                raise InputError(f'{who.name} does not follow "{topic}".')
            taught = give(
                conn, catalogue, who.pk, stored_id, liked, at, named.pk if named else None
            )
    names = ", ".join(follow.name for follow in taught)
    say(f"{who.name} will get {'more' if liked else 'fewer'} papers like {stored_id} in: {names}.")


@contextmanager
def _as_at_next_tick(
    library: "Library", name: str, now: datetime
) -> Iterator[tuple["Connection", "Subscriber"]]:
    """The subscriber with the follows file applied, in a transaction that is rolled back.

    So a look at a new line in the file does not start that follow.
    """
    from notifier.cli.naming import listed_entry, subscriber_named
    from notifier.follows.sync import apply, topics_needed
    from notifier.topics import registry

    if listed := listed_entry(library, name):
        with library.db.write() as conn:
            specs = topics_needed(conn, listed)
            registry.ensure(conn, specs, library.catalogue, day_of(now))
    catch_up(library, now)
    with library.db.write() as conn:
        try:
            apply(conn, library.catalogue, [listed] if listed else [], now)
            yield conn, subscriber_named(conn, name)
        finally:
            conn.rollback()
