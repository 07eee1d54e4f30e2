import random

import pytest

from notifier.topics.acronyms import definitions
from notifier.topics.lexicon import Lexicon
from notifier.topics.words import BREAK, quote, terms, words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("LLMs", "llm"),
        ("VLAs", "VLA"),
        ("quantisation", "Quantized"),
        ("multi-modal", "Multimodal"),
        (r"Schr\"{o}dinger's", "Schrödinger"),
        (r"$\mathbb{R}^{3}$", "R^3"),
        ("ℝ³", "R^3"),
        (r"$\Lambda$CDM", "ΛCDM"),
        (r"\textbf{C}orrectness", "correctness"),
        ("CO$_2$", "CO2"),
        ("Navier--Stokes", "Navier–Stokes"),
        ("Text-to-SQL", "text to SQL"),
    ],
)
def test_spellings_of_one_thing_agree(one, other):
    assert terms(one) == terms(other) != []


def test_names_with_signs_stay_apart():
    assert terms("C, C++, C#, R, R^3, R^4, A*") == ["c", "c++", "c#", "r", "r^3", "r^4", "a*"]


def test_quote_uses_the_papers_wording_and_drops_what_it_lacks():
    asked = ["reinforc learn", "larg languag", "languag model", "llm", "galaxi", "text sql"]
    abstract = "We train large language models (LLMs) by reinforcement\nlearning."
    assert quote(asked, "Reinforcement Learning for Text-to-SQL", abstract) == [
        "reinforcement learning",
        "large language models",
        "LLMs",
        "Text-to-SQL",
    ]


def test_acronyms_are_mined_only_where_the_words_spell_them():
    text = "A mixture of experts (MoE) with low-rank adaptation (LoRA) does well (SOTA) (see (a))."
    assert list(definitions(text)) == [
        ("MoE", "mixture of experts"),
        ("LoRA", "low-rank adaptation"),
    ]


def test_bulk_reading_gives_the_same_words_as_reading_one_text():
    pieces = [
        *"  \n\t-(),.;${}^_'\0é³Λ\ud800",
        *("Multi", "non", "pre", "agent", "C++", "LLMs", "3", r"\emph", "https://x.org/a-b "),
        "antidisestablishmentarianism",
    ]
    chance = random.Random(1)
    texts = ["".join(chance.choices(pieces, k=chance.randrange(25))) for _ in range(3000)]
    lexicon = Lexicon()
    numbers, lengths = lexicon.read(texts)
    spelled, at = list(lexicon.numbers), 0
    for text, length in zip(texts, lengths, strict=True):
        read = [spelled[number] for number in numbers[at : at + length]]
        assert [w for w in read if w != BREAK] == [w for w in words(text) if w != BREAK], text
        at += length
