import random

import pytest

from notifier.papers.affiliations import MAX_NAME, clean_affiliations
from tests.papers.fuzz import tex_soup


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Affiliation:\xa0University of California, Davis\n", ["University of California, Davis"]),
        ("Temple University{ada_e, bo_s}@example.org", ["Temple University"]),
        ("Temple Universityada@example.org", ["Temple University"]),
        ("Google Research, ada@example.org", ["Google Research"]),
        ("Dept. of Physics, Yale University, New Haven, CT 06520, USA", ["Yale University"]),
        ("Department of Law, Economics, University of Oslo", ["University of Oslo"]),
        ("1 University Avenue, Waterloo, Canada", []),
        ("Beijing, China", []),
        ("¹MIT ²ETH Zürich†", ["MIT", "ETH Zürich"]),
        ("1Tsinghua University 2Microsoft Research", ["Tsinghua University", "Microsoft Research"]),
        (r"$^{1,2}$Universit\'e Laval \\ $^*$Equal contribution", ["Université Laval"]),
        ("Hozhoke, Inc., Austin, TX", ["Hozhoke, Inc."]),
        ("Qhala, Nairobi, Kenya", ["Qhala"]),
        (
            "University of Science,Technology of China",
            ["University of Science and Technology of China"],
        ),
        ("Work done during an internship at Google", []),
    ],
)
def test_only_the_institutions_remain(text, names):
    assert clean_affiliations([text]) == tuple(names)


def test_an_institution_is_named_once_and_a_department_only_for_want_of_one():
    texts = ["Department of Physics", "The University of Tokyo", "University of TOKYO.", "RIKEN"]
    assert clean_affiliations(texts) == ("The University of Tokyo", "RIKEN")
    assert clean_affiliations(texts[:1]) == ("Department of Physics",)


def test_any_text_gives_short_names_without_addresses_or_marks():
    chance = random.Random(4)
    texts = [f"{tex_soup(chance)} ada@example.org †{tex_soup(chance)}" for _ in range(2000)]
    names = [name for text in texts for name in clean_affiliations([text])]
    assert len(names) > 1000
    for name in names:
        assert 0 < len(name) <= MAX_NAME
        assert "@example" not in name
        assert "†" not in name
