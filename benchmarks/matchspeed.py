"""The CPU time of the index and the matcher alone: `python -m benchmarks.matchspeed`."""

import random
import sqlite3
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import TypeVar

from benchmarks import corpus
from notifier.topics import catalogue, matcher
from notifier.topics.index import Doc, Index
from notifier.topics.spec import TopicSpec

DAY = 1900
MODELS = 10_000
T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def fts5(docs: list[Doc]) -> None:
    with sqlite3.connect(":memory:") as db:
        db.execute("CREATE VIRTUAL TABLE papers USING fts5(title, abstract, tokenize=porter)")
        db.executemany("INSERT INTO papers VALUES (?, ?)", ((d.title, d.abstract) for d in docs))


def main() -> None:
    docs = corpus.papers(2026)
    past, day = docs[:-DAY], docs[-DAY:]
    with tempfile.TemporaryDirectory() as folder:
        print(f"SQLite FTS5 insert of {len(docs):,} papers: {timed(lambda: fts5(docs))[1]:.1f} s")
        index = Index(Path(folder))
        first = timed(lambda: index.add(past, past[-1].rev))[1]
        last = timed(lambda: index.add(day, day[-1].rev))[1]
        print(f"Indexing them: {first + last:.1f} s, of which the last {DAY:,}: {last:.2f} s")
        print(f"Opening the index: {1000 * timed(lambda: Index(Path(folder)))[1]:.1f} ms")

        def learn(spec: TopicSpec) -> bytes:
            model = matcher.fit(index, spec)
            matcher.rank(index, model)
            return model.to_bytes()

        entries = catalogue.load().entries
        for label, specs in (
            ("with aliases and descriptions", [entry.spec for entry in entries]),
            ("by name alone", [TopicSpec(entry.name) for entry in entries]),
        ):
            stored, times = zip(*(timed(lambda s=spec: learn(s)) for spec in specs), strict=True)
            print(
                f"Fit and rank, {len(specs)} catalogue topics {label}: median"
                f" {1000 * median(times):.0f} ms, mean {1000 * sum(times) / len(times):.0f} ms,"
                f" {median(map(len, stored)):.0f} bytes"
            )

        def match(some: list[bytes]) -> int:
            models = [matcher.Model.from_bytes(data) for data in some]
            return sum(map(len, matcher.match(index, models, past[-1].rev)))

        # No model is twice in one call, where it would share all its features with its twin.
        order = random.Random(0).sample(stored, len(stored))
        calls = [order[: MODELS - done] for done in range(0, MODELS, len(order))]
        hits, spent = timed(lambda: sum(map(match, calls)))
        print(f"Matching {DAY:,} papers to {MODELS:,} models: {spent:.1f} s, {hits:,} matches")


if __name__ == "__main__":
    main()
