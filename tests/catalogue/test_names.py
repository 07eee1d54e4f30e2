import pytest

from notifier.topics.names import name_key, slug


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("RL for Language Models", "rl-for-language-models"),
        (" Text-to-SQL? ", "text-to-sql"),
        ("Alzheimer’s Disease", "alzheimers-disease"),
        ("Moiré / Schrödinger", "moire-schrodinger"),
        ("C++", "c-plus-plus"),
        ("强化学习", "强化学习"),
        ("Нейронные сети", "нейронные-сети"),
        ("मशीन लर्निंग", "मशीन-लर्निंग"),
    ],
)
def test_a_slug_reads_like_the_name(name, expected):
    assert slug(name) == expected
    assert slug(expected) == expected


def test_names_that_differ_in_a_sign_stay_different():
    names = ["C", "C++", "C#", "C*", "R^3", "R3", "R 3", "🙂", "🙃"]
    assert len({slug(name) for name in names} - {""}) == len(names)
    assert len({name_key(name) for name in names}) == len(names)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("  gaussian\xa0 SPLATTING\u200b", "Gaussian Splatting"),
        ("“Alzheimer’s”", "alzheimer's"),
        ("Navier–Stokes", "Navier-Stokes"),
        ("Moire\u0301", "Moiré"),
        ("R³", "R^3"),
    ],
)
def test_case_typography_and_spaces_make_no_second_follow(one, other):
    assert name_key(one) == name_key(other)
