import random
from xml.etree import ElementTree

import pytest

from notifier.papers.mathml import to_html
from notifier.papers.tex import readable
from tests.papers.fuzz import HOSTILE, tex_soup

TAGS = {"p", "math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot"}
TAGS |= {"mstyle", "mpadded", "msub", "msup", "msubsup", "munder", "mover", "munderover"}
TAGS |= {"mtable", "mtr", "mtd"}


def parsed(text):
    """The page fragment, which must be well formed and hold MathML alone."""
    root = ElementTree.fromstring(f"<p>{to_html(text)}</p>")
    for element in root.iter():
        assert element.tag in TAGS, text
        assert not {"href", "style", "class", "id", "mathcolor"} & set(element.attrib), text
        assert not any("900" in value for value in element.attrib.values()), text
    return root


def test_a_formula_is_drawn_and_prose_is_readable():
    root = parsed(r"Lazi\'c shows \emph{that $\frac{\alpha}{2}<n$} holds")
    assert root.text == "Lazić shows that "
    assert "".join(root.find("math//mfrac").itertext()) == "α2"
    assert root.find("math").tail == " holds"


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> & more",
        "costs $5 or $10",
        r"$\ourmacro^2$",
        r"$x^$",
        r"$\href{javascript:alert(1)}{x}$",
        r"$\style{position:fixed}{x}$",
        r"$\def\a{\a\a}\a$",
        "H$_2$O",
    ],
)
def test_what_cannot_be_drawn_is_readable_text(text):
    root = parsed(text)
    assert (root.text, len(root)) == (readable(text), 0)


def test_text_inside_a_formula_stays_text():
    shown = "".join(parsed(r"$x \text{<img/onerror=a>} 5% y$").itertext())
    assert shown == "x<img/onerror=a>5%y"


def test_alphabets_are_letters_since_browsers_ignore_the_attribute():
    assert "".join(parsed(r"$\mathfrak{gl}_n$").itertext()) == "𝔤𝔩n"


def test_any_tex_gives_safe_markup():
    chance = random.Random(6)
    texts = [f"${tex_soup(chance)}$" for _ in range(4000)]
    texts += [f"$x{piece * (900 // len(piece))}$" for piece in HOSTILE]
    assert sum(len(parsed(text)) for text in texts) > 100


def test_most_real_formulas_are_drawn(corpus):
    abstracts = [paper["abstract"] for paper in corpus if "\\frac" in paper["abstract"]]
    drawn = [text for text in abstracts if parsed(text).find(".//mfrac") is not None]
    assert len(drawn) > 0.9 * len(abstracts)
