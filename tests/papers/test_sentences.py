import random

import pytest

from notifier.papers.sentences import sentences, shorten


@pytest.mark.parametrize(
    "parts",
    [
        ["We use tools, e.g. Python.", "It gains 3.5% vs. GPT-4."],
        ["Smith et al. (2020) asked this.", "Why?", '"Nobody knows."', "We do."],
        ["It extends work by J. Smith in Phys. Rev. Lett. 12.", "See Fig. 2."],
        ["Take a graph G.", "We colour it.", "nGPT is next."],
        ["第一句。", "第二句。"],
        [],
    ],
)
def test_abbreviations_and_initials_end_no_sentence(parts):
    assert sentences(" ".join(parts)) == parts


def test_text_is_cut_at_the_last_sentence_that_fits():
    text = "One thing is shown. Another, e.g. This one, follows. A third."
    assert shorten(text, len(text)) == text
    assert shorten(text, 52) == "One thing is shown. Another, e.g. This one, follows."
    assert shorten(text, 51) == "One thing is shown."


def test_without_a_sentence_end_it_is_cut_at_a_word():
    assert shorten("A long title, without any end", 18) == "A long title…"
    assert shorten("x" * 400, 10) == "x" * 9 + "…"


def test_the_limit_always_holds_and_no_text_is_invented():
    chance = random.Random(2)
    for _ in range(2000):
        text = "".join(chance.choices(["We", "go", " ", " ", ".", "e.g.", "?", "A", ")"], k=30))
        limit = chance.randint(0, 50)
        short = shorten(text, limit)
        assert len(short) <= limit
        assert text.startswith(short.removesuffix("…"))
        assert "".join(sentences(text)).replace(" ", "") == text.replace(" ", "")
