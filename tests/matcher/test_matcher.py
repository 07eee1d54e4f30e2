from datetime import timedelta

import pytest

from notifier.topics import matcher
from notifier.topics.index import Index
from notifier.topics.spec import TopicSpec
from notifier.topics.words import quote
from tests.matcher.papers import DAY, add, doc, found, others


def test_acronyms_match_their_long_forms_and_not_other_words(index):
    add(
        index,
        doc(1, "Offline RL", "We study reinforcement learning (RL)."),
        doc(2, "Reinforcement learning for chess"),
        doc(3, "A world of URLs and storage", "The URL of the world's average storage."),
        doc(4, "Faster RAG", "Retrieval-augmented generation (RAG) is slow."),
        doc(5, "Retrieval augmented generation for law"),
        *others(10, 50),
    )
    assert found(index, "RL") == found(index, "rl") == {1, 2}
    assert found(index, "RAG") == {4, 5}
    assert index.acronyms("RL for chess") == {"RL": "Reinforcement Learning"}


def test_a_niche_topic_gets_its_two_papers_and_then_none(index):
    add(index, doc(1, "Tardigrade genomes"), doc(2, "On tardigrade genomes"), *others(3, 298))
    model = matcher.fit(index, TopicSpec("Tardigrade Genomes"))
    assert {hit.pk for hit in matcher.rank(index, model)} == {1, 2}
    add(index, doc(301, "Human genomes", "Genomes, genomes, genomes."), *others(302, 299))
    assert list(matcher.match(index, [model], 300)) == [[]]


@pytest.mark.parametrize("stored", [0, 20])
def test_a_topic_fitted_before_its_first_paper_matches_it(index, stored):
    index.add(others(1, stored), stored)
    model = matcher.fit(index, TopicSpec("Sourdough Baking"))
    assert matcher.rank(index, model) == []
    add(
        index,
        doc(31, "Sourdough baking at altitude"),
        doc(32, "Bread", "We model sourdough baking."),
        doc(33, "Baking textures", "Baking light into baked meshes."),
    )
    (hits,) = matcher.match(index, [model], stored)
    assert [hit.pk for hit in hits] == [31, 32]
    assert quote(hits[1].terms, "Bread", "We model sourdough baking.") == ["sourdough baking"]


def test_x_for_y_needs_both(index):
    add(index, doc(1, "Chemistry by transformers"), doc(2, "Transformers"), doc(3, "Chemistry"))
    assert found(index, "Transformers for Chemistry") == {1}


def test_and_between_two_words_offers_a_choice(index):
    add(index, doc(1, "Image restoration"), doc(2, "Video restoration"), doc(3, "Video and image"))
    assert found(index, "Image or Video Restoration") >= {1, 2}
    assert 3 not in found(index, "Image or Video Restoration")


def test_names_with_signs_are_different_topics(index):
    titles = ["Safe C++", "Safe C", r"Knots in $\mathbb{R}^3$", "Plots in R", "Text-to-SQL", "Text"]
    add(index, *(doc(pk, title) for pk, title in enumerate(titles, 1)))
    assert [found(index, n) for n in ("C++", "C", "R^3", "Text-to-SQL")] == [{1}, {2}, {3}, {5}]


@pytest.mark.parametrize("name", ["", "the", "?!", "\0", "x " * 5000, "of and or", "$\\"])
def test_a_name_that_says_nothing_matches_nothing(index, name):
    add(index, *others(1, 5))
    assert (found(index, name), index.acronyms(name), index.suggest(name)) == (set(), {}, None)


def test_aliases_are_names_and_a_description_stands_in_for_an_empty_name(index):
    text = "Tardigrade genomes resist radiation."
    add(index, *(doc(pk, "Tardigrade genomes", text) for pk in range(1, 7)), *others(10, 200))
    assert found(index, "Water bears") == set()
    assert found(index, "Water bears", aliases=("Tardigrades",)) == set(range(1, 7))
    assert found(index, "My thesis", description="Genomes of tardigrades") == set(range(1, 7))


def test_include_and_exclude_are_whole_phrases_and_exclude_wins(index):
    add(
        index,
        doc(1, "Graphs"),
        doc(2, "Graphs", "A survey of the field."),
        doc(3, "Trees", "Out-of-distribution shift detection."),
        doc(4, "Trees", "Out of distribution. Shift detection, or distribution shift."),
        doc(5, "Trees", "Out of distribution shift detection: surveys of the field."),
        doc(6, "Graphs", "A survey in the field of ours."),
    )
    rules = {
        "include": ("out of distribution shift detection",),
        "exclude": ("survey of the field",),
    }
    assert found(index, "Graphs", **rules) == {1, 3, 6}


def test_an_archive_covers_its_categories_and_cross_lists_count(index):
    listed = [("astro-ph.GA",), ("cs.LG", "cs.CL"), ("cs.CV",), ("math.CO",)]
    add(index, *(doc(pk, "Graphs", categories=c) for pk, c in enumerate(listed, 1)))
    assert found(index, "Graphs", categories=("astro-ph", "cs.CL")) == {1, 2}


def test_judged_papers_obey_and_unknown_ids_are_ignored(index):
    add(index, doc(1, "Graphs"), doc(2, "Graphs"), doc(3, "Trees"), *others(4, 100))
    unknown = ("1999.00001",)
    assert found(index, "Graphs", examples=unknown, liked=unknown, disliked=unknown) == {1, 2}
    model = matcher.fit(index, TopicSpec("Graphs", liked=("2607.00003",), disliked=("2607.00002",)))
    hits = {hit.pk: hit.terms for hit in matcher.rank(index, model)}
    assert (hits[1], hits[3][0], 2 in hits) == (("graph",), "tree", False)


def test_ranked_lists_every_paper_of_the_days_with_matches_first(index):
    days = [DAY + timedelta(days=n) for n in range(4)]
    add(index, *(doc(n + 1, "Graphs", day=day) for n, day in enumerate(days)))
    add(index, doc(9, "Trees", day=days[1]))
    model = matcher.fit(index, TopicSpec("Graphs"))
    hits = matcher.rank(index, model, since=days[1], until=days[2], ranked=True)
    assert {hit.pk for hit in hits[:2]} == {2, 3}
    assert [(hit.matched, hit.score >= matcher.CUT) for hit in hits] == [(True, True)] * 2 + [
        (False, False)
    ]
    assert matcher.rank(index, model, since=days[1], until=days[2], limit=1) == hits[:1]


def test_bytes_that_are_no_model_are_refused(tmp_path):
    data = matcher.fit(Index(tmp_path), TopicSpec("Graph theory")).to_bytes()
    for bad in (b"", b"\xff" + data[1:], data[:70]):
        with pytest.raises(ValueError, match=r"model|buffer"):
            matcher.Model.from_bytes(bad)
