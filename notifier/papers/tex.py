"""TeX in titles, abstracts and names as readable Unicode."""

import re
from contextlib import suppress

from notifier.papers.texreader import OnFormula, Reader, TooDeep

# arXiv allows an abstract 1,920 characters. Text past this limit is shown as written.
MAX_LENGTH = 20_000

# XML, mail headers and terminals cannot take these; the last few reverse the text after them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)
_MARKERS = ("\\", "$", "{", "~", "--", "``")


def readable(text: str, on_formula: OnFormula | None = None) -> str:
    """The text on one line, with no word lost. Never raises.

    `on_formula` may put something else in the place of each formula.
    """
    if not text.isprintable():
        text = " ".join(_UNPRINTABLE.sub("", text).split())
    if len(text) <= MAX_LENGTH and any(marker in text for marker in _MARKERS):
        with suppress(TooDeep):
            text = Reader(_spaced(text), on_formula).read(maths=False)
    return _spaced(text)


def _spaced(text: str) -> str:
    return " ".join(text.split()) if "  " in text else text.strip()
