import random

import pytest

from notifier.papers.authors import parse_authors
from notifier.papers.names import family_key, fold, same_author
from tests.papers.fuzz import HOSTILE, tex_soup

ADA, BO = "Ada Example", "Bo Sample"


@pytest.mark.parametrize(
    ("raw", "names", "places"),
    [
        ("Ada Example, Bo Sample, and Cy Anderson", [ADA, BO, "Cy Anderson"], []),
        ("Ada Example, Jr. and\n Bo Sample et al.", [f"{ADA} Jr.", BO], []),
        (r"Ko\c{c} Jim\'enez; Bo Sample", [r"Ko\c{c} Jim\'enez", BO], []),
        ("ATLAS Collaboration: Ada Example, et al", ["ATLAS Collaboration", ADA], []),
        ("Ada Example (for the CMS Collaboration)", [ADA], []),
        ("Ada Example (MIT, Cambridge, USA), Bo Sample (Inria)", [ADA, BO], ["MIT", "Inria"]),
        ("Ada Example (MIT) Bo Sample (CERN)", [ADA, BO], ["MIT", "CERN"]),
        (
            "Ada Example (1 and 2), Bo Sample (2) ((1) Yale University, (2) Qhala)",
            [ADA, BO],
            ["Yale University", "Qhala"],
        ),
        ("Ada Example (MIT, Bo Sample", [ADA, BO], ["MIT"]),
        ("Yi (Celine) Sample, Ada Example (Addie)", ["Yi Sample", ADA], []),
        ("Ada Example (Celine),  Yi (Celine),  Sample", [ADA, "Yi Sample"], []),
        ("Ada Example (JC), Yi (JC),  Sample, Bo Sample", [ADA, "Yi Sample", BO], []),
        ("Ada Example (李明), Bo Sample (Bo Tuan Anh Sample)", [ADA, BO], []),
        ("Ada Example (equal contribution), Bo Sample (equal contribution)", [ADA, BO], []),
        ("", [], []),
    ],
)
def test_an_author_string_gives_names_and_affiliations(raw, names, places):
    assert parse_authors(raw) == (tuple(names), tuple(places))


def test_three_thousand_authors_all_arrive():
    names = [f"A. Example{number}" for number in range(3000)]
    assert parse_authors(" (CERN), ".join(names)) == (tuple(names), ("CERN",))


def test_no_real_nickname_passes_for_an_affiliation(corpus):
    parsed = [parse_authors(paper["authors_raw"]) for paper in corpus if "authors_raw" in paper]
    places = {place for _, found in parsed for place in found}
    assert not places & {"Celine", "Richard", "Mike", "James", "Justina", "JC", "Zhiqi Zhang"}
    assert not places & {"China", "USA", "Beijing", "Germany"}
    assert sum(bool(found) for _, found in parsed) > 0.8 * len(parsed)
    assert not [name for names, _ in parsed for name in names if "(" in name or ")" in name]


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ("jose lazic", r"Jos\'e Lazi\'{c}"),
        ("Example, Ada", "ADA EXAMPLE"),
        ("A. Example", "Ada B. Example"),
        ("Ada Example", "A. Example Jr."),
        ("Yifan Wang", "Yi-Fan Wang"),
        ("Yi Fan Wang", "Yifan Wang"),
        ("J.-P. Example", "Jean-Pierre Example"),
        ("JP Example", "Jean Pierre Example"),
        ("Ana Garcia Lopez", "Ana Maria García-López"),
        ("van der Berg, Jan", "Jan van der Berg"),
        ("Jan Mueller", r"Jan M\"uller"),
        ("Lukasz O'Neil", "Łukasz O’Neil"),
        ("Yi Sample", "Yi (Celine) Sample"),
        ("Example", "Ada Example"),
    ],
)
def test_spellings_of_one_name_match_and_share_a_key(wanted, name):
    assert same_author(wanted, name)
    assert family_key(wanted) == family_key(name)


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ("Yi Wang", "Yifan Wang"),
        ("Yi Wang", "Yi-Fan Wang"),
        ("Yi-Fan Wang", "Yi-Ming Wang"),
        ("Ada B. Example", "Ada C. Example"),
        ("B. Example", "Ada Example"),
        ("Ana Lopez", "Ana Garcia-Lopez"),
        ("Li Yue", "Li Yu"),
        ("Ada Example", "Example"),
        ("", ""),
    ],
)
def test_different_people_do_not_match(wanted, name):
    assert not same_author(wanted, name)


def test_folding_leaves_plain_lower_case_words():
    assert fold(r" Jean-Fran\c{c}ois  Groß ") == "jean francois gross"


def test_any_string_gives_clean_names_that_can_be_followed():
    chance = random.Random(3)
    for raw in [tex_soup(chance) for _ in range(3000)] + [piece * 5000 for piece in HOSTILE]:
        names, places = parse_authors(raw)
        assert all(text and text == text.strip() for text in names + places), raw
        for name in names:
            assert same_author(name, name) == bool(family_key(name)), raw
