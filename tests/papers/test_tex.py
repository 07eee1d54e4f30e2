import random
import re
import unicodedata

import pytest

from notifier.papers.tex import MAX_LENGTH, readable
from tests.papers.fuzz import HOSTILE, tex_soup


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"Lazi\'c", "Lazić"),
        (
            r"Ko\c{c}, Erd\H os, Bj\o rn, Mart\'{\i}n, Schr{\"o}dinger",
            "Koç, Erdős, Bjørn, Martín, Schrödinger",
        ),
        (r"Micha\l Nowak", "Michał Nowak"),
        (r"$28\%$", "28%"),
        ("$k<n$", "k<n"),
        (r"\textbf{C}orrectness", "Correctness"),
        (r"5% of \emph{all} R&D, $50% more$ too", "5% of all R&D, 50% more too"),
        (r"H$_2$O at $10^{-3}$ and $45^\circ$", "H₂O at 10⁻³ and 45°"),
        (r"$\mathcal{O}(n\log n)$ in $\mathbb R^d$", "𝒪(n log n) in ℝᵈ"),
        (r"$T^{2/3}$, $M_{\rm eff}$, $M_\odot$", "T^(2/3), M_eff, M⊙"),
        (r"$\frac{a+b}{2n}$, $2\frac12$, $\sqrt{2}x$", "(a+b)/(2n), 2 1/2, √2 x"),
        (r"$a \leq b$, $a\leq b$, $\sim 5\,\mu m$", "a ≤ b, a≤b, ∼5 μm"),
        (r"$x \not\in A$", "x ∉ A"),
        (r"so\[ x = 1 \]holds", "so x = 1 holds"),
        (r"$\text{if $x>0$}$ then", "if x>0 then"),
        (r"\ours{} and \ours beat \hl{the rest}", "ours and ours beat the rest"),
        (r"a {\em very} {\color{red}good} one", "a very good one"),
        (r"see~\cite[Thm 3]{a,b}", "see [a, b, Thm 3]"),
        (r"free\footnote{For now.}", "free (For now.)"),
        ("Fig.~2, ``Einstein--Rosen''---1{,}000", "Fig. 2, “Einstein–Rosen”—1,000"),
        (r"a$\unicode{x2013}$b, \SI{5}{\milli\meter}, \ion{H}{2}", "a–b, 5 mm, H II"),
        (r"\url{https://example.org/~a/b\_c--d}", "https://example.org/~a/b_c--d"),
        (r"\href{https://example.org/a_b}{our code}", "our code (https://example.org/a_b)"),
        (r"$\href{https://example.org/a_b}{\text{example.org/a\_b}}$", "https://example.org/a_b"),
        (r"from $5 to $10 when $n$ grows", "from $5 to $10 when n grows"),
        ("two\n  lines\x00\u202e", "two lines"),
    ],
)
def test_tex_becomes_readable(tex, text):
    assert readable(tex) == text


@pytest.mark.parametrize(
    "text",
    [
        "costs $5 or $10",
        "$5-$10 a month, or US$3",
        "~16% higher at z~3",
        "snake_case, R^3 and C++",
        "h in {10, 20, 50}",
        "run it with --verbose",
        "https://example.org/~a/b_c--d?x=1&y=%20#z",
    ],
)
def test_what_only_looks_like_tex_is_unchanged(text):
    assert readable(text) == text


@pytest.mark.parametrize("piece", HOSTILE)
def test_hostile_input_keeps_its_words(piece):
    text = readable("before " + piece * (MAX_LENGTH // len(piece) - 20) + " . after")
    assert "before" in text
    assert "after" in text


def test_any_mix_of_tex_gives_one_printable_line():
    chance = random.Random(1)
    for _ in range(4000):
        tex = tex_soup(chance)
        text = readable(f"first {tex}")
        assert text.startswith("first"), tex
        assert not {"Cc", "Cs"} & set(map(unicodedata.category, text)), tex


def test_real_papers_lose_no_word_and_keep_almost_no_backslash(corpus):
    markup = re.compile(
        r"\\(?:begin|end|(?:text)?color|label|[hv]space|unicode)\{.*?\}|\\[a-zA-Z]+"
    )
    texts = [paper[part] for paper in corpus for part in ("title", "abstract")]
    raw = 0
    for tex in (text for text in texts if "\\" in text or "$" in text):
        text = readable(tex)
        letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        words = re.findall("[A-Za-z]{4,}", markup.sub(" ", tex))
        assert [word for word in words if word not in letters] == [], tex
        raw += "\\" in text
    assert raw <= 1
