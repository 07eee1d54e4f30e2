import pytest

from notifier.errors import InputError
from notifier.follows.limits import MAX_EXAMPLES, MAX_NAME, MAX_PHRASES
from notifier.follows.specs import checked_spec, flood_warning
from notifier.topics.spec import TopicSpec


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("  “Gaussian\u00a0 Splatting”\n", "Gaussian Splatting"),
        ("'Alzheimer's disease'", "Alzheimer's disease"),
        ('"RAG" or "agents"', '"RAG" or "agents"'),
        ("Schro\u0308dinger\0\u202e bridges", "Schrödinger bridges"),
        ("x" * MAX_NAME, "x" * MAX_NAME),
    ],
)
def test_a_name_is_cleaned(typed, name):
    assert checked_spec(typed) == TopicSpec(name)


def test_lists_are_resolved_and_lose_blanks_and_repeats():
    spec = checked_spec(
        "Inference",
        include=["KV cache", " kv  CACHE", ""],
        exclude="survey",
        categories=["cs.cl, cs.CV", "cs.CL stat.ml", "cs. LG"],
        examples=["https://arxiv.org/abs/2607.15810v2", "2607.15810 hep-th/9711200"],
    )
    assert spec == TopicSpec(
        "Inference",
        include=("KV cache",),
        exclude=("survey",),
        categories=("cs.CL", "cs.CV", "stat.ML", "cs.LG"),
        examples=("2607.15810", "hep-th/9711200"),
    )


def test_a_category_is_named_by_its_id():
    assert checked_spec(" 'CS.cl' ", "category") == TopicSpec("cs.CL", "category")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"name": ' "" '}, "empty"),
        ({"name": "***"}, "no letter or digit"),
        ({"name": "x" * (MAX_NAME + 1)}, "longer than 300"),
        ({"description": "x" * 2001}, "longer than 2,000"),
        ({"name": "cs.XX", "kind": "category"}, "not an arXiv category"),
        ({"examples": ["a paper"]}, "not an arXiv id"),
        ({"include": [f"p{n}" for n in range(MAX_PHRASES + 1)]}, "at most 50"),
        ({"examples": [f"2607.{n:05}" for n in range(MAX_EXAMPLES + 1)]}, "at most 100"),
    ],
)
def test_a_wrong_spec_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        checked_spec(**{"name": "Inference"} | given)


@pytest.mark.parametrize("name", ["Y. Wang", "Wang, Y.", "Wang", "J.-P. Serre", "A. van der Berg"])
def test_an_author_without_a_given_name_may_flood(name):
    assert "flood" in flood_warning(checked_spec(name, "author"))
    assert flood_warning(checked_spec(name, "author", categories=["cs.CL"])) is None
    assert flood_warning(checked_spec(name)) is None


@pytest.mark.parametrize("name", ["Yi Wang", "Wang, Yi", "Di Wu", "di wu", "J. Robert Example"])
def test_a_full_name_gets_no_warning(name):
    assert flood_warning(checked_spec(name, "author")) is None
