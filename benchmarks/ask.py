"""How often `ask`, with no model, cites the right paper, owns up to having no answer, and how fast.

python -m benchmarks.ask [--set test|development] [--data-dir DIR] [--verbose]
python -m benchmarks.ask --set test --sample     # draws papers to write questions about
"""

import argparse
import random
import time
import tomllib
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.corpus import CORPUS
from notifier.answers import retrieval
from notifier.answers.ask import Answer, ask
from notifier.papers.paper import Paper
from notifier.settings import Settings
from notifier.sources.files import import_file
from notifier.store import papers
from notifier.topics import search, words
from notifier.topics.library import Library
from notifier.topics.spec import TopicSpec

QUESTIONS = Path(__file__).with_name("ask_questions.toml")
NOW = datetime(2026, 8, 21, 12, tzinfo=UTC)
TARGET = 0.8
BROAD = TopicSpec("Language models and agents", include=("language model", "LLM", "agent"))
TIMED = ("What is new?", "How can agents recover from failed tool calls without human help?")

Questions = dict[str, Any]


def sample(library: Library, chosen: Questions) -> None:
    draw = random.Random(chosen["seed"])
    for topic in chosen["topics"]:
        found = sorted(_papers(library, topic), key=lambda paper: paper.id)
        for paper in draw.sample(found, chosen["per_topic"]):
            print(f"{topic} ({len(found)}) {paper.id} {paper.title}\n{paper.abstract}\n")


def answerable(library: Library, chosen: Questions, kind: str, verbose: bool) -> float:
    places, overlaps, inside, verdicts = [], [], 0, Counter[str]()
    by_topic = {topic: {p.id: p for p in _papers(library, topic)} for topic in chosen["topics"]}
    for topic, paper_id, question in chosen[kind]:
        answer = ask(library, TopicSpec(topic), question, NOW)
        first = answer.citations[:5]
        places.append(first.index(paper_id) + 1 if paper_id in first else 0)
        verdicts[_verdict(answer)] += 1
        inside += paper_id in by_topic[topic]
        with library.db.read() as conn:
            (paper,) = papers.by_pk(conn, papers.pks_of(conn, [paper_id]).values()).values()
        asked = set(words.terms(question))
        overlaps.append(len(asked & {*words.terms(f"{paper.title} {paper.abstract}")}) / len(asked))
        if verbose:
            place = places[-1] or ("miss" if paper_id in by_topic[topic] else "out")
            print(f"  {place:>4} {overlaps[-1]:4.0%} {_verdict(answer):9} {paper_id} {question}")
    hits, count = sum(map(bool, places)), len(places)
    sizes = sorted(map(len, by_topic.values()))
    print(f"{count} {kind} questions, {len(sizes)} topics of {sizes[0]:,} to {sizes[-1]:,} papers")
    print(f"  right paper in the first five citations: {hits} ({hits / count:.0%})")
    print(f"  right paper first: {places.count(1)}; among the topic's papers at all: {inside}")
    print(f"  question's stems that its title or abstract has: {mean(overlaps):.0%} on average")
    close = [bool(place) for place, share in zip(places, overlaps, strict=True) if share >= 0.5]
    print(f"  in the first five when that is half or more: {sum(close)} of {len(close)}")
    print(f"  {dict(verdicts.most_common())}")
    return hits / count


def unanswerable(library: Library, chosen: Questions, verbose: bool) -> None:
    for kind in ("off_topic", "unanswered"):
        verdicts = Counter[str]()
        for topic, question in chosen[kind]:
            verdicts[verdict := _verdict(ask(library, TopicSpec(topic), question, NOW))] += 1
            if verbose:
                print(f"  {verdict:9} {topic}: {question}")
        print(f"{verdicts.total()} {kind} questions: {dict(verdicts.most_common())}")


def speed(library: Library) -> None:
    size = len(search.find(library, BROAD))
    print(f"CPU time, first and median of 3 more, on a topic of {size:,} papers")
    for question in TIMED:
        times = []
        for _ in range(4):
            start = time.process_time()
            ask(library, BROAD, question, NOW)
            times.append(time.process_time() - start)
        print(f"  {times[0]:.2f} s  {median(times[1:]):.2f} s  {question}")


def _verdict(answer: Answer) -> str:
    if not answer.citations:
        return "no answer"
    return "reserved" if answer.text.startswith(retrieval.NO_DIRECT_ANSWER) else "answered"


def _papers(library: Library, topic: str) -> list[Paper]:
    found = search.find(library, TopicSpec(topic))
    with library.db.read() as conn:
        return list(papers.by_pk(conn, (hit.pk for hit in found)).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=["test", "development"], default="test")
    parser.add_argument("--data-dir", type=Path, help="keeps the loaded corpus between runs")
    parser.add_argument("--sample", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    chosen = tomllib.loads(QUESTIONS.read_text("utf-8"))[args.set]
    with TemporaryDirectory() as scratch:
        settings = Settings(data_dir=args.data_dir or scratch, database_url=None, llm_url=None)
        with closing(Library(settings)) as library:
            if not len(library.index()):
                import_file(library.db, CORPUS / "papers-2026.jsonl.gz")
            if args.sample:
                sample(library, chosen)
                return
            kinds = [kind for kind in ("reworded", "oblique") if kind in chosen]
            shares = {kind: answerable(library, chosen, kind, args.verbose) for kind in kinds}
            unanswerable(library, chosen, args.verbose)
            speed(library)
    if shares.get("reworded", TARGET) < TARGET:
        raise SystemExit(f"The reworded questions are under the target of {TARGET:.0%}.")


if __name__ == "__main__":
    main()
