"""Match quality beside four peer methods: `python -m benchmarks.quality`.

Exits with status 1 if a figure is under its target. docs/matching.md gives the method.
"""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import corpus, reading
from benchmarks.peers import Peers
from notifier.topics import catalogue, matcher
from notifier.topics.index import Doc, Index
from notifier.topics.spec import TopicSpec

EXAMPLES = 5
BROAD = ("Large Language Models", "Black Holes", "Reinforcement Learning", "Dark Matter")
ABSENT = ("Sourdough Baking", "Wedding Planning", "Medieval Falconry")
PARAPHRASES = (
    ("RL for LLMs", "rl for language models", "reinforcement learning for large language models"),
    ("RAG", "retrieval augmented generation", "Retrieval-Augmented Generation"),
    ("LLM Quantization", "quantisation of large language models", "quantized LLMs"),
)

Lists = dict[str, list[int]]
Scorer = Callable[
    [str, list[int]], np.ndarray
]  # from a name and example pks to every paper's score


class Check(NamedTuple):
    what: str
    value: float
    least: float = 0.0
    most: float = float("inf")


def average_precision(scores: np.ndarray, listed: Sequence[int]) -> float:
    shuffled = np.random.default_rng(0).permutation(len(scores))  # breaks ties by chance
    order = shuffled[np.argsort(-scores[shuffled], kind="stable")]
    places = np.flatnonzero(np.isin(order, listed)) + 1
    return float(np.mean(np.arange(1, len(places) + 1) / places))


def f2_and_recall(sent: np.ndarray, listed: Sequence[int]) -> tuple[float, float]:
    right = sent[listed].sum()
    return 5 * right / (4 * len(listed) + sent.sum()), right / len(listed)


def index_of(docs: Sequence[Doc], path: Path) -> Index:
    index = Index(path)
    index.add(docs, max(doc.rev for doc in docs))
    return index


def scores_of(index: Index, model: matcher.Model) -> np.ndarray:
    hits = matcher.rank(index, matcher.Model.from_bytes(model.to_bytes()), ranked=True)
    scores = np.zeros(len(index))
    scores[[hit.pk for hit in hits]] = [hit.score for hit in hits]
    return scores


def matches(index: Index, name: str) -> set[int]:
    return {hit.pk for hit in matcher.rank(index, matcher.fit(index, TopicSpec(name)))}


def compare(docs: list[Doc], index: Index, lists: Lists) -> Iterator[Check]:
    """Prints the table of methods."""
    peers = Peers(docs)

    def ours(described: bool) -> Scorer:
        def score(name: str, examples: list[int]) -> np.ndarray:
            entry = catalogue.load().find(name) if described else None
            ids = tuple(docs[pk].id for pk in examples)
            spec = replace(entry.spec if entry else TopicSpec(name), examples=ids)
            return scores_of(index, matcher.fit(index, spec))

        return score

    def svm(name: str, examples: list[int]) -> np.ndarray:
        return peers.svm(examples or np.argsort(-peers.bm25(name))[:10])

    # A method without a cut of its own is given the number of papers to send that suits it best.
    methods: list[tuple[str, Scorer, float | None, bool]] = [
        ("Exact phrase", lambda name, _: peers.exact_phrase(name), 1, False),
        ("All the words, stemmed", lambda name, _: peers.all_words(name), 1, False),
        ("BM25", lambda name, _: peers.bm25(name), None, False),
        ("TF-IDF SVM per topic", svm, None, True),
        ("This matcher, catalogue on", ours(True), matcher.CUT, True),
        ("This matcher, catalogue off", ours(False), matcher.CUT, True),
    ]
    print(f"{len(lists)} topics, {len(docs):,} papers\n")
    print(f"{'Method':30}{'MAP':>7}{'F2':>7}{'Recall':>8}{'MAP, 5 examples':>17}")
    for label, score, cut, learns in methods:
        runs = [(score(name, []), listed) for name, listed in lists.items()]
        precisions = [average_precision(*run) for run in runs]
        if cut is None:
            ranks = [(np.argsort(np.argsort(-scores)), listed) for scores, listed in runs]
            f2, recall = max(
                tuple(np.mean([f2_and_recall(rank < n, listed) for rank, listed in ranks], axis=0))
                for n in range(10, 301, 10)
            )
        else:
            f2, recall = np.mean([f2_and_recall(s >= cut, listed) for s, listed in runs], axis=0)
        taught = np.mean([_taught(score, *item) for item in lists.items()]) if learns else None
        last = "" if taught is None else f"{taught:.3f}"
        print(f"{label:30}{np.mean(precisions):7.3f}{f2:7.3f}{recall:8.3f}{last:>17}", flush=True)

    # The last method is the one that the targets are for.
    known = sum(catalogue.load().find(name) is not None for name in lists)
    error = np.std(precisions, ddof=1) / np.sqrt(len(lists))
    print(f"\nThe catalogue has {known} of the names. The standard error of MAP is {error:.3f}.\n")
    yield Check("MAP, name only", float(np.mean(precisions)), 0.44)
    yield Check("F2 of the set sent", f2, 0.49)
    yield Check("Recall of the set sent", recall, 0.62)
    yield Check("MAP with five examples", taught, 0.45)
    yield Check("F2, each topic's cut chosen on the other topics", _cross_validated(runs), 0.49)


def _taught(score: Scorer, name: str, listed: list[int]) -> float:
    scores = score(name, listed[:EXAMPLES])
    scores[listed[:EXAMPLES]] = -np.inf
    return average_precision(scores, listed[EXAMPLES:])


def _cross_validated(runs: list[tuple[np.ndarray, list[int]]]) -> float:
    cuts = np.arange(0.35, 0.65, 0.01)
    table = np.array([[f2_and_recall(s >= cut, listed)[0] for cut in cuts] for s, listed in runs])
    return float(np.mean([row[np.argmax(table.sum(axis=0) - row)] for row in table]))


def over_time(docs: list[Doc], index: Index, lists: Lists, scratch: Path) -> Iterator[Check]:
    """Models fitted on earlier papers, judged on the last four weeks, which they have not seen."""
    start = docs[-1].day - timedelta(days=27)
    later = np.array([doc.day >= start for doc in docs])
    past = [doc for doc in docs if doc.day < start]
    stores = {
        "all the papers": index,
        "the earlier weeks": index_of(past, scratch / "past"),
        "one earlier week": index_of(
            [doc for doc in past if doc.day >= start - timedelta(days=7)], scratch / "week"
        ),
    }
    due = {name: kept for name, pks in lists.items() if (kept := [p for p in pks if later[p]])}
    usual = 0.0
    for label, store in stores.items():
        sent = np.zeros((len(due), len(docs)), bool)
        models = [matcher.fit(store, TopicSpec(name)) for name in due]
        for row, hits in zip(sent, matcher.match(index, models, past[-1].rev), strict=True):
            row[[hit.pk for hit in hits]] = True
        f2, recall = np.mean(list(map(f2_and_recall, sent, due.values())), axis=0)
        usual = usual or f2
        what = f"F2 on the last 4 weeks, fitted on {label} (recall {recall:.2f}, {sent.sum()} sent)"
        yield Check(what, f2, 0.8 * usual * (store is not index))


def at_the_ends(docs: list[Doc], index: Index) -> Iterator[Check]:
    for name in BROAD:
        pattern = re.compile(r"\b" + name.removesuffix("s").replace(" ", r"[\s-]+"), re.I)
        titled = {doc.pk for doc in docs if pattern.search(doc.title)}
        share = len(titled & matches(index, name)) / len(titled)
        yield Check(f"Share taken of the {len(titled):,} titles with {name!r}", share, 0.95)
    for name in ABSENT:
        yield Check(f"Matches of {name!r}", len(matches(index, name)), most=0)
    for names in PARAPHRASES:
        found = [matches(index, name) for name in names]
        overlap = min(len(a & b) / len(a | b) for a, b in combinations(found, 2))
        yield Check(f"Least overlap of three ways to say {names[0]!r}", overlap, 0.7)


def main() -> int:
    docs = corpus.papers(2025)
    pks = {doc.id: doc.pk for doc in docs}
    lists = {name: [pks[i] for i in ids] for name, ids in corpus.topic_lists().items()}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        index = index_of(docs, scratch / "2025")
        checks = [*compare(docs, index, lists), *over_time(docs, index, lists, scratch)]
        docs = corpus.papers(2026)
        index = index_of(docs, scratch / "2026")
        checks += at_the_ends(docs, index)
        right, read, drawn = reading.precision(docs, index)
    what = f"Share on topic of {drawn} random matches, model-labelled ({drawn - read} unread)"
    checks.append(Check(what, right / drawn, 0.8))
    missed = [check for check in checks if not check.least <= check.value <= check.most]
    for check in checks:
        target = f"at least {check.least:.2f}" if check.least else "none" * (check.most == 0)
        print(f"{check.what:84}{check.value:7.3f}  {target}{'  MISSED' * (check in missed)}")
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
