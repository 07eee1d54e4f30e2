"""Commands about papers and topics: import, search, topic, paper, trending."""

from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from notifier.cli.common import (
    Json,
    Now,
    PaperId,
    clock_at,
    day_option,
    opened,
    print_json,
    progress_line,
    say,
    warn,
)
from notifier.clock import day_of, system_clock
from notifier.errors import InputError

if TYPE_CHECKING:
    from notifier.topics.library import Library

Topic = Annotated[str, typer.Argument(help="Any name, or a sentence.")]
Limit = Annotated[int, typer.Option(min=0, max=10**9, help="How many to show; 0 is all.")]
Day = Annotated[str | None, typer.Option(metavar="DAY", help="Like 2026-07-20; inclusive.")]


def import_(
    files: Annotated[list[Path], typer.Argument(help="JSON Lines or saved responses; gzip too.")],
    now: Now = None,
    as_json: Json = False,
) -> None:
    """Store the papers in files, and index them."""
    from notifier.cli.showing import show_skipped
    from notifier.sources.files import import_file

    refused, reports = [], {}
    with opened() as library, progress_line() as progress:
        for path in files:
            try:
                reports[path] = import_file(library.db, path, progress)
            except InputError as error:
                refused.append(str(error))
        library.index(progress)
    for path, r in reports.items():
        show_skipped(r.skipped_count, r.skipped)
        if not as_json:
            counts = f"{r.new:,} new, {r.changed:,} changed, {r.skipped_count:,} skipped"
            say(f"{path}: {r.read:,} papers read: {counts}.")
    if as_json:
        fields = {"read": "read", "new": "new", "changed": "changed", "skipped": "skipped_count"}
        print_json({k: sum(getattr(r, f) for r in reports.values()) for k, f in fields.items()})
    if refused:
        raise InputError("\n".join(refused))


def search(
    topic: Topic,
    example: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A paper on the topic; repeatable.")
    ] = None,
    since: Day = None,
    until: Day = None,
    ranked: Annotated[bool, typer.Option("--ranked", help="Add papers under the cut.")] = False,
    limit: Limit = 20,
    now: Now = None,
    as_json: Json = False,
) -> None:
    """Show what a follower of a topic would get, best first."""
    from notifier.cli.naming import stored_papers, topic_spec
    from notifier.digests.cards import reason
    from notifier.papers.tex import readable
    from notifier.store.papers import by_pk
    from notifier.topics.search import find

    clock, first, last = clock_at(now), day_option("--since", since), day_option("--until", until)
    if first and last and first > last:
        raise InputError(f"--since {first} is after --until {last}. Swap them.")
    with opened() as library, progress_line() as progress:
        spec = topic_spec(library, topic)
        examples = stored_papers(library, example or [], clock())
        spec = replace(spec, examples=tuple(dict.fromkeys((*spec.examples, *sorted(examples)))))
        library.index(progress)
        found = find(
            library, spec, since=first, until=last or _today(now), ranked=ranked, limit=limit
        )
        with library.db.read() as conn:
            papers = by_pk(conn, (hit.pk for hit in found))
        _advise(library, spec.name, any(hit.matched for hit in found))
    rows: list[dict[str, Any]] = [
        {
            "id": paper.id,
            "title": readable(paper.title),
            "date": paper.day.isoformat(),
            "score": round(hit.score, 6),
            "matched": hit.matched,
            "why": list(reason(paper, spec.kind, hit.why)) if hit.why else [],
        }
        for hit in found
        if (paper := papers.get(hit.pk))
    ]
    if as_json:
        return print_json(rows)
    for row in rows:
        say(
            f"{row['id']}  {row['date']}  {row['score']:.2f}  {row['title']}",
            None if row["matched"] else "dim",
        )
        say(f"{'':30}{', '.join(row['why'])}{'' if row['matched'] else '  (under the cut)'}", "dim")
    return None


def topic(name: Topic, limit: Limit = 20, now: Now = None, as_json: Json = False) -> None:
    """Show a topic's momentum and its latest papers."""
    from notifier.channels.wording import acronym_line
    from notifier.cli.naming import topic_spec
    from notifier.cli.showing import show_card, show_momentum
    from notifier.digests.cards import load_cards, reason
    from notifier.topics.search import overview

    at = clock_at(now)()
    with opened() as library:
        spec = topic_spec(library, name)
        catch_up(library, at)
        view = overview(library, spec, day_of(at), limit=limit or 10**9)
        with library.db.read() as conn:
            cards = load_cards(conn, library.catalogue, (hit.pk for hit in view.latest))
        _advise(library, spec.name, view.total > 0)
    shown = [(cards[h.pk], reason(cards[h.pk].paper, spec.kind, h.why)) for h in view.latest]
    if as_json:
        return print_json(
            {
                "name": view.name,
                "acronyms": view.acronyms,
                "total": view.total,
                "momentum": view.momentum.as_json() | {"sentence": view.momentum.sentence},
                "papers": [card.as_json() | {"why": why} for card, why in shown],
            }
        )
    say(view.name, "bold")
    if view.acronyms:
        say(acronym_line(list(view.acronyms.items())), "dim")
    say()
    show_momentum(view.momentum)
    say(f"\nLatest papers  {view.total:,}", "bold")
    for card, why in shown:
        say()
        show_card(card, why)
    return None


def paper(paper_id: PaperId, now: Now = None, as_json: Json = False) -> None:
    """Show one paper's card."""
    from notifier.cli.naming import stored_papers
    from notifier.cli.showing import show_card
    from notifier.digests.cards import load_cards

    at = clock_at(now)()
    with opened() as library:
        (pk,) = stored_papers(library, [paper_id], at).values()
        catch_up(library, at)
        with library.db.read() as conn:
            card = load_cards(conn, library.catalogue, [pk])[pk]
    if as_json:
        print_json(card.as_json())
    else:
        show_card(card, whole=True)


def trending(limit: Limit = 15, now: Now = None, as_json: Json = False) -> None:
    """List the catalogue topics that are rising."""
    from notifier.topics.trending import trending as rising

    at = clock_at(now)()
    with opened() as library:
        catch_up(library, at)
        trends = rising(library, day_of(at), limit)
    if as_json:
        return print_json(
            [{"name": t.name, "slug": t.slug, "momentum": t.momentum.as_json()} for t in trends]
        )
    if not trends:
        say("No topic is rising. Trends need the last eight weeks of papers.")
    for trend in trends:
        figures = trend.momentum
        change = "new" if figures.change_percent is None else f"+{figures.change_percent:.0f}%"
        counts = f"{figures.previous:>5,} → {figures.recent:<5,}"
        say(f"{figures.sparkline}  {counts} {change:>6}  {trend.name}")
    return None


def catch_up(library: "Library", now: datetime) -> None:
    """Tags and trends need the match stage, which has not run yet after an import."""
    from notifier.topics.matching import match

    with progress_line() as progress:
        match(library, now, progress)


def _today(now: str | None) -> date | None:
    """With a stand-in clock, papers of later days do not exist yet."""
    clock = clock_at(now)
    return None if clock is system_clock else day_of(clock())


def _advise(library: "Library", name: str, matched: bool) -> None:
    from notifier.topics.search import correction, suggestions

    if not len(library.index()):
        warn('No papers are stored yet. Run "notifier tick" or "notifier import" first.')
    elif not matched:
        near = " or ".join(f'"{other}"' for other in suggestions(library, name))
        warn(f'No papers match "{name}".' + (f" Did you mean {near}?" if near else ""))
    elif meant := correction(library, name):
        warn(f'Did you mean "{meant}"?')
