import csv

import pytest

from notifier.errors import InputError
from notifier.papers.categories import ARCHIVES, CATEGORIES, canonical, oai_set, resolve, within


def test_the_taxonomy_agrees_with_arxivs(shared):
    with (shared / "samples/arxiv/categories.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    active = [row for row in rows if row["active"] == "1" and not row["alias_of"]]
    assert {row["id"]: row["name"] for row in active} == CATEGORIES
    assert [oai_set(row["id"]) for row in active] == [row["oai_set"] for row in active]
    for row in rows:
        assert canonical([row["id"]]) == (row["alias_of"] or row["id"],)
    sets = (shared / "samples/arxiv/oai/listsets_2026.xml").read_text(encoding="utf-8")
    assert all(f"<setSpec>{oai_set(archive)}<" in sets for archive in ARCHIVES)


def test_a_records_categories_keep_their_order_and_lose_duplicates_and_subject_classes():
    raw = ["math.IT", "cs.lg", "cs.IT", "68T50", "I.2.7", "", "cs.ZZ"]
    assert canonical(raw) == ("cs.IT", "cs.LG", "cs.ZZ")


@pytest.mark.parametrize(
    ("typed", "meant"), [(" cs.cl ", "cs.CL"), ("CS", "cs"), ("cs. SY", "eess.SY")]
)
def test_case_spaces_and_aliases_are_forgiven(typed, meant):
    assert resolve(typed) == meant


@pytest.mark.parametrize(
    ("typed", "hint"),
    [("cs.XX", "Did you mean cs"), ("csLG", "cs.LG"), ("robotics", "cs.RO"), ("", "cs.LG")],
)
def test_an_unknown_category_gets_a_suggestion(typed, hint):
    with pytest.raises(InputError, match=hint):
        resolve(typed)


def test_a_cross_list_or_an_archive_is_enough():
    assert within(("cs.LG", "cs.CL"), ["cs.CL"])
    assert within(("astro-ph.CO",), ("astro-ph",))
    assert within(("cs.IT",), ("math",))
    assert within(("cs.LG",), ())
    assert not within(("cs.LG",), ("cs.CL", "math"))
