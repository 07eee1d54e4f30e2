import signal
import subprocess
import sys
import threading
from datetime import timedelta
from pathlib import Path

import pytest

from notifier.topics import index as index_module
from notifier.topics import matcher
from notifier.topics.index import Doc, Index
from notifier.topics.spec import TopicSpec
from tests.matcher.papers import DAY, add, doc, found, others


def test_papers_and_rev_survive_reopening(index):
    index.add([doc(1, "Black holes"), doc(2, "Graphs")], 7)
    again = Index(index.path)
    assert (len(again), again.rev, found(again, "black holes")) == (2, 7, {1})


def test_adding_nothing_still_moves_rev(index):
    index.add([], 5)
    assert Index(index.path).rev == 5


def test_a_revision_replaces_and_a_withdrawal_removes(index):
    add(index, doc(1, "Black holes"), doc(2, "Black holes again"), doc(3, "Graphs"))
    add(index, doc(1, "Neutron stars", rev=4), doc(2, "", rev=5, withdrawn=True))
    for view in (index, Index(index.path)):
        assert (len(view), found(view, "black holes"), found(view, "neutron stars")) == (
            2,
            set(),
            {1},
        )


def test_the_last_version_in_one_stream_wins_across_segments(index, monkeypatch):
    monkeypatch.setattr(index_module, "SEGMENT_SIZE", 4)
    add(index, doc(1, "Black holes"), *others(2, 9), doc(1, "Graphs", rev=20))
    assert (len(index), found(index, "black holes"), found(index, "graphs")) == (10, set(), {1})


def test_many_small_additions_merge_and_score_as_one_large_one(index, tmp_path):
    docs = [doc(n, f"Graph {n}", "Graph neural networks (GNNs). " * (n % 4)) for n in range(1, 61)]
    for paper in docs:
        add(index, paper)
    whole = Index(tmp_path / "whole")
    add(whole, *docs)
    model = matcher.fit(whole, TopicSpec("GNN", categories=("cs",)))
    assert matcher.rank(index, model, ranked=True) == matcher.rank(whole, model, ranked=True)
    assert index.acronyms("GNNs") == {"GNNs": "Graph Neural Networks"}
    assert len(list(index.path.glob("*.segment"))) == len(index.parts) < 10


def test_pruning_forgets_only_older_papers(index):
    add(index, doc(1, "Graphs", day=DAY - timedelta(days=1)), doc(2, "Graphs"))
    index.drop_before(DAY)
    assert (found(Index(index.path), "graphs"), index.rev) == ({2}, 2)


def test_papers_without_words_are_held(index):
    add(index, Doc(1, "a", "", "", (), DAY, 1), Doc(2, "b", "the", "$$ .", (), DAY, 2))
    assert (len(index), found(index, "graphs", examples=("a",))) == (2, {1})


@pytest.mark.parametrize("pattern", ["manifest", "*.segment"])
@pytest.mark.parametrize("damage", ["empty", "half", "noise", "gone"])
def test_a_damaged_index_is_empty_and_can_be_rebuilt(index, pattern, damage):
    add(index, doc(1, "Graphs"))
    path = next(index.path.glob(pattern))
    data = path.read_bytes()
    path.unlink()
    if damage != "gone":
        path.write_bytes(
            {"empty": b"", "half": data[: len(data) // 2], "noise": data[::-1]}[damage]
        )
    again = Index(index.path)
    assert (len(again), again.rev) == (0, 0)
    add(again, doc(1, "Graphs"))
    assert found(Index(index.path), "graphs") == {1}


def test_an_index_of_another_layout_is_empty(index, monkeypatch):
    add(index, doc(1, "Graphs"))
    monkeypatch.setattr(index_module, "LAYOUT", index_module.LAYOUT + 1)
    assert len(Index(index.path)) == 0


def test_a_writer_killed_midway_changes_nothing(index):
    add(index, doc(1, "Graphs"))
    script = """
import os, pathlib, sys
from notifier.topics import index
from tests.matcher.papers import doc, others
def docs():
    yield from [doc(1, "Trees"), *others(2, 9)]
    os.kill(os.getpid(), 9)
index.SEGMENT_SIZE = 4
index.Index(pathlib.Path(sys.argv[1])).add(docs(), 10)
"""
    run = subprocess.run([sys.executable, "-c", script, index.path], cwd=Path(__file__).parents[2])
    assert run.returncode == -signal.SIGKILL
    again = Index(index.path)
    assert (len(again), again.rev, found(again, "graphs")) == (1, 1, {1})
    add(again, doc(2, "Trees"))
    assert len(list(index.path.glob("*.segment"))) == 2


def test_readers_see_whole_additions_while_a_writer_merges(index):
    add(index, doc(1, "Graphs"))
    reader = Index(index.path)
    model = matcher.fit(reader, TopicSpec("graphs"))
    seen, done = [[], []], threading.Event()

    def read(counts):
        while not done.wait(0.001):
            reader.refresh()
            counts.append(len(matcher.rank(reader, model)))

    threads = [threading.Thread(target=read, args=(counts,)) for counts in seen]
    for thread in threads:
        thread.start()
    try:
        for pk in range(2, 42, 2):
            add(index, doc(pk, "Graphs"), doc(pk + 1, "Graphs"))
    finally:
        done.set()
        for thread in threads:
            thread.join()
    for counts in seen:
        assert counts == sorted(counts)
        assert {count % 2 for count in counts} == {1}
    reader.refresh()
    assert len(reader) == 41
