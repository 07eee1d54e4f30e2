"""`notifier demo`: the real pipeline in a scratch directory."""

import json
import tempfile
import tomllib
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.common import Now, clock_at, configured, progress_line, say, warn
from notifier.clock import day_of
from notifier.errors import NotifierError
from notifier.progress import Progress

if TYPE_CHECKING:
    from notifier.settings import Settings
    from notifier.topics.library import Library

_TOPICS = ["RL for Language Models", "Speculative Decoding", "Black Holes"]
_CARDS = 6


def demo(
    topic: Annotated[list[str] | None, typer.Option(help="A topic of yours; repeatable.")] = None,
    now: Now = None,
) -> None:
    """Make a digest of arXiv's latest papers. It needs no set-up and sends nothing."""
    from notifier import pipeline
    from notifier.channels.email.render import render
    from notifier.digests.preview import preview
    from notifier.follows import subscribers
    from notifier.follows.specs import checked_name
    from notifier.follows.sync import sync
    from notifier.operations.health import newest_day
    from notifier.topics.library import Library
    from notifier.topics.matching import match

    at, own = clock_at(now)(), configured()
    names = [checked_name(name) for name in topic or _TOPICS]
    folder = Path(tempfile.mkdtemp(prefix="notifier-demo-"))
    with closing(Library(_scratch_settings(own, folder, names))) as library:
        with progress_line() as progress:
            _get_papers(library, at, progress)
            with library.db.read() as conn:
                newest = newest_day(conn, date.max) or day_of(at)
            if not timedelta() <= day_of(at) - newest <= subscribers.LOOK_BACK:
                at = datetime.combine(newest, time(12), UTC)
            sync(library, at)
            match(library, at, progress)
        with library.db.read() as conn:
            digest = preview(conn, library, next(iter(subscribers.everyone(conn))), at)
        report = pipeline.tick(library, lambda: at, offline=True)
    if report.errors:
        raise NotifierError("\n".join(report.errors))
    if digest is None:
        say(f"None of the latest papers is on {', '.join(names)}. Try another --topic.")
        return
    say(f"\n{render(digest).text}")
    say(f"Open this digest in a browser: {Path(report.delivery.receipts[0]).as_uri()}", "bold")


def _scratch_settings(own: "Settings", folder: Path, topics: list[str]) -> "Settings":
    """Only arXiv's URLs carry over, so the demo cannot touch a real database or mailbox."""
    follows = folder / "follows.toml"
    listed = json.dumps(topics, ensure_ascii=False)
    entry = f'[[subscriber]]\nemail = "you@example.org"\nmax_papers = {_CARDS}\ntopics = {listed}\n'
    follows.write_text(entry, encoding="utf-8")
    arxiv = {name: value for name, value in own if name.startswith("arxiv_")}
    return type(own).model_construct(data_dir=folder, follows_file=follows, **arxiv)


def _get_papers(library: "Library", now: datetime, progress: Progress) -> None:
    from notifier.sources.ingest import ingest_latest, probe

    try:
        probe(library.settings, library.db)
        report = ingest_latest(library.db, library.settings, now, progress)
        if not report.new:
            raise NotifierError(report.error or "It lists no recent papers.")
        say(f"Read {report.new:,} new papers from arXiv.")
    except NotifierError as error:
        warn(f"Cannot reach arXiv. {error}\nUsing a sample of invented papers instead.")
        _store_sample(library, day_of(now))


def _store_sample(library: "Library", today: date) -> None:
    from notifier.digests.cards import INVENTED
    from notifier.papers.paper import Paper
    from notifier.store.papers import upsert

    sample = tomllib.loads((files("notifier.cli") / "sample.toml").read_text(encoding="utf-8"))
    authors = tuple(f"{nth} Author" for nth in ("First", "Second", "Third", "Fourth", "Fifth"))
    papers = [
        Paper(
            id=f"{INVENTED}{number:04}",
            title=entry["title"],
            abstract=entry["abstract"],
            authors=authors[: 2 + number % 4],
            categories=tuple(entry["categories"].split()),
            day=today - timedelta(days=number % 3),
            affiliations=("Example University",) * (number % 2),
        )
        for number, entry in enumerate(sample["paper"], 1)
    ]
    upsert(library.db, papers)
