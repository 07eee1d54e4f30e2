"""The matcher on the last four weeks of the 2026 corpus."""

import re
from datetime import timedelta
from itertools import combinations

import pytest

from benchmarks import corpus
from notifier.topics import matcher
from notifier.topics.index import Index
from notifier.topics.spec import TopicSpec
from notifier.topics.words import quote
from tests.matcher.papers import add, found


@pytest.fixture(scope="module")
def docs(shared):
    papers = corpus.papers(2026)
    return {doc.pk: doc for doc in papers if doc.day > papers[-1].day - timedelta(days=28)}


@pytest.fixture(scope="module")
def real(docs, tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("real"))
    add(index, *docs.values())
    return index


def saying(docs, pattern, *, title=False):
    search = re.compile(pattern.replace(" ", r"[\s-]+"), re.I).search
    return {pk for pk, d in docs.items() if search(d.title if title else f"{d.title} {d.abstract}")}


@pytest.mark.parametrize("name", ["Large Language Models", "Black Holes"])
def test_a_broad_topic_takes_the_papers_with_it_in_their_title(real, docs, name):
    titled = saying(docs, name[:-1], title=True)
    assert len(titled & found(real, name)) >= 0.95 * len(titled) > 50


@pytest.mark.parametrize("name", ["Sourdough Baking", "Wedding Planning", "Medieval Falconry"])
def test_a_topic_without_papers_matches_none(real, name):
    assert found(real, name) == set()


def test_paraphrases_give_much_the_same_papers(real):
    names = (
        "RL for LLMs",
        "rl for language models",
        "reinforcement learning for large language models",
    )
    for one, other in combinations([found(real, name) for name in names], 2):
        assert len(one & other) > 0.75 * len(one | other) > 100


def test_x_for_y_needs_both_and_related_terms_count(real, docs):
    matched = found(real, "RL for Language Models")
    robots = saying(docs, "reinforcement learning", title=True) & saying(docs, "robot|vehicle")
    robots -= saying(docs, r"language|\bM?LLM|\bVL[AM]")
    assert len(matched & robots) < 0.05 * len(robots)
    assert (matched & saying(docs, "GRPO")) - saying(docs, r"reinforcement|\bRL")


@pytest.mark.parametrize(
    ("name", "sign"),
    [
        ("Quantum Error Correction", "error correct|fault toleran|QEC|codes?"),
        ("Elliptic Curves", "elliptic|isogen"),
        ("Protein Structure Prediction", "protein|AlphaFold"),
        ("Text-to-SQL", "SQL"),
        ("C++", r"C\+\+"),
        ("I want papers about defending LLM agents against prompt injection", "injection|attack"),
        ("How can the KV cache be made smaller for long-context inference?", "KV|cache"),
    ],
)
def test_names_and_sentences_of_any_field_find_their_papers(real, docs, name, sign):
    matched = found(real, name)
    assert len(matched & saying(docs, sign)) >= 0.85 * len(matched) >= 4


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Speculatve Decoding", "Speculative Decoding"),
        ("Black Hols", "Black Holes"),
        ("gaussian spaltting", "gaussian splatting"),
        ("Quantizaton", "Quantization"),
        ("Difusion Models for Audio", "Diffusion Models for Audio"),
        ("Speculative Decoding", None),
        ("Sourdough Baking", None),
        ("RL for LLMs", None),
    ],
)
def test_a_typo_gets_a_suggestion(real, typed, meant):
    assert real.suggest(typed) == meant


def test_acronyms_are_read_in_context(real):
    assert real.acronyms("DM halos") == {"DM": "Dark Matter"}
    assert real.acronyms("rl for vlas")["VLA"] == "Vision-Language-Action"


@pytest.mark.parametrize("name", ["Speculative Decoding", "RAG", "Gravitational Waves"])
def test_a_model_from_one_week_holds_on_later_papers(real, docs, index, name):
    end = min(doc.day for doc in docs.values()) + timedelta(days=7)
    add(index, *(doc for doc in docs.values() if doc.day < end))
    young = {hit.pk for hit in matcher.rank(real, matcher.fit(index, TopicSpec(name)), since=end)}
    grown = {pk for pk in found(real, name) if docs[pk].day >= end}
    assert len(young & grown) > 0.65 * len(young | grown)


def test_a_score_depends_only_on_the_model_and_the_paper(real, docs, index):
    ids = [docs[pk].id for pk in sorted(found(real, "RAG"))]
    specs = [
        TopicSpec("RL for LLMs"),
        TopicSpec("Black Holes", aliases=("BH",), exclude=("primordial",), include=("quasar",)),
        TopicSpec("RAG", liked=(ids[0], ids[-1]), disliked=(ids[-2],), categories=("cs",)),
        TopicSpec("Sourdough Baking"),
    ]
    models = [matcher.fit(real, spec) for spec in specs]
    stored = [matcher.Model.from_bytes(model.to_bytes()) for model in models]
    after = real.rev - 1900
    add(index, *(doc for doc in docs.values() if doc.rev > after))
    expected = [[h for h in matcher.rank(real, m) if docs[h.pk].rev > after] for m in models]
    assert list(matcher.match(real, stored, after)) == expected
    assert list(matcher.match(index, stored, 0)) == expected
    for model, hits in zip(stored, expected, strict=True):
        assert [hit for hit in matcher.rank(index, model, ranked=True) if hit.matched] == hits
        assert len(model.to_bytes()) < 5000
    assert all(expected[:3])
    for hit in (hit for hits in expected for hit in hits):
        assert quote(hit.terms, docs[hit.pk].title, docs[hit.pk].abstract), hit


def test_feedback_moves_a_papers_kin_and_leaves_the_rest(real, docs):
    name = "Diffusion Models"
    before = found(real, name)
    kin = before & saying(docs, "concept erasure")
    after = found(real, name, disliked=(docs[min(kin)].id,))
    assert len(after & kin) <= len(kin) / 2 > 1
    assert len(after & before) > 0.85 * len(before)

    kin = saying(docs, "speculative decoding", title=True) - before
    after = found(real, name, liked=(docs[min(kin)].id,))
    assert len(after & kin) >= 5
    assert before <= after
    assert len(after) < 1.2 * len(before)


def test_examples_alone_define_a_topic(real, docs):
    titled = sorted(saying(docs, "speculative decoding", title=True))
    matched = found(real, "Thesis reading", examples=tuple(docs[pk].id for pk in titled[:4]))
    assert len(matched & set(titled)) > 0.7 * len(titled)
    assert len(matched & saying(docs, "speculat|draft")) > 0.7 * len(matched)


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("Spoken Language Models", "speech|spoken|audio|voice"),
        ("Diffusion Large Language Models", "diffusion"),
    ],
)
def test_the_common_part_of_a_name_does_not_stand_for_all_of_it(real, docs, name, needed):
    matched = found(real, name)
    assert len(matched & saying(docs, needed)) >= 0.8 * len(matched) > 0


def test_a_name_that_repeats_a_word_does_not_take_all_papers_with_that_word(real, docs):
    assert len(found(real, "Learning to Learn")) < 0.01 * len(saying(docs, "learning", title=True))
