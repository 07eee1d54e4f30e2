"""Precision by reading: 20 random matches for each of 15 topics, on the 2026 papers.

reading.json holds the verdicts, which are model-labelled. `python -m benchmarks.reading` prints
the drawn papers that have no verdict yet. Until they have one, they count as off topic.
"""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import corpus
from notifier.topics import matcher
from notifier.topics.index import Doc, Index
from notifier.topics.spec import TopicSpec

VERDICTS = Path(__file__).with_suffix(".json")
SAMPLE = 20


def drawn(docs: list[Doc], index: Index) -> Iterator[tuple[str, Doc, bool | None]]:
    """Each topic's sample. Drawing by hash keeps most of it when the matcher changes a little."""
    for name, verdicts in json.loads(VERDICTS.read_text())["topics"].items():
        known = dict.fromkeys(verdicts["on"].split(), True)
        known |= dict.fromkeys(verdicts["off"].split(), False)
        found = [docs[hit.pk] for hit in matcher.rank(index, matcher.fit(index, TopicSpec(name)))]
        found.sort(key=lambda doc: hashlib.sha256(doc.id.encode()).digest())
        for doc in found[:SAMPLE]:
            yield name, doc, known.get(doc.id)


def precision(docs: list[Doc], index: Index) -> tuple[int, int, int]:
    """How many of the drawn papers are on topic, how many have a verdict, and how many in all."""
    verdicts = [verdict for _, _, verdict in drawn(docs, index)]
    return verdicts.count(True), len(verdicts) - verdicts.count(None), len(verdicts)


def main() -> None:
    docs = corpus.papers(2026)
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder))
        index.add(docs, len(docs))
        for name, doc, verdict in drawn(docs, index):
            if verdict is None:
                print(f"{name} | {doc.id} | {doc.title}\n{doc.abstract}\n")


if __name__ == "__main__":
    main()
