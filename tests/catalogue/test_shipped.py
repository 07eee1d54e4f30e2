import gzip
import json
import re

import pytest

from notifier.papers.categories import ARCHIVES
from notifier.topics.catalogue import load


def test_every_entry_is_complete_and_owns_its_names():
    catalogue = load()
    assert len(catalogue.entries) >= 450
    for entry in catalogue.entries:
        assert re.fullmatch(r"[^\n]{10,120}\.", entry.description)
        assert entry.field != "More topics"
        assert catalogue.by_slug(entry.slug) is entry
        assert all(catalogue.find(name) is entry for name in (entry.name, *entry.aliases))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("rl for llms", "RL for Language Models"),
        ("LLM  quantization", "LLM Quantization"),
        ("mixture of experts", "Mixture-of-Experts"),
        ("MoE", "Mixture-of-Experts"),
        ("on policy distillation", "On-Policy Distillation"),
        ("black hole", "Black Holes"),
        ("Gaussian process", "Gaussian Processes"),
        ("diffusion policy", "Diffusion Policies"),
        ("parameter efficient finetuning", "Parameter-Efficient Fine-Tuning"),
    ],
)
def test_a_topic_is_found_however_it_is_typed(typed, name):
    assert load().find(typed).name == name


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Speculatve Decoding", "Speculative Decoding"),
        ("gausian splating", "Gaussian Splatting"),
        ("blak holes", "Black Holes"),
        ("splatting", "Gaussian Splatting"),
        ("new papers about reward hacking", "Reward Hacking"),
    ],
)
def test_a_typo_or_a_part_of_a_name_gets_a_suggestion(typed, name):
    assert load().find(typed) is None
    assert [entry.name for entry in load().near(typed, limit=1)] == [name]


@pytest.mark.parametrize("typed", ["Sourdough Baking", "Cat Grooming Models", "C++", "", "of the"])
def test_nothing_is_suggested_when_nothing_is_near(typed):
    assert load().near(typed) == []


SPACES = bytes(c if chr(c).isalnum() or c > 127 else 32 for c in range(256))


def words(text):
    """Lower-case words without a final s, each between spaces."""
    return f" {text.lower()} ".encode().translate(SPACES).replace(b"s ", b" ")


@pytest.fixture(scope="module")
def papers(shared):
    with gzip.open(shared / "corpus/papers-2026.jsonl.gz") as lines:
        return [
            (paper["categories"], words(f"{paper['title']}. {paper['abstract']}"))
            for paper in map(json.loads, lines)
        ]


def test_every_entry_occurs_in_real_papers(papers):
    text = b"".join(text for _, text in papers)
    entries = load().entries
    assert [
        e.name for e in entries if all(words(n) not in text for n in (e.name, *e.aliases))
    ] == []


def test_every_archive_has_topics_for_many_of_its_papers(papers):
    names = [words(name) for entry in load().entries for name in (entry.name, *entry.aliases)]
    samples = {archive: [] for archive in ARCHIVES}
    for categories, text in papers:
        for archive in {category.partition(".")[0] for category in categories.split()}:
            samples[archive].append(text)
    for archive, texts in samples.items():
        named = [text for text in texts[:40] if any(name in text for name in names)]
        assert len(named) > len(texts[:40]) / 3, archive
