"""Short text that a person typed or pasted: tidying it, and quoting it in a message."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

# Joiners (U+200C, U+200D) stay, because Persian and Indic names are spelled with them.
INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff]"
)
_QUOTES = ('"“”„«»', "'‘’‚", "`")


def tidy(text: str) -> str:
    """One line, with single spaces and no control characters or wrapping quotes."""
    text = " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", text)).split())
    while _is_wrapped(text):
        text = text[1:-1].strip()
    return text


def keyword(text: str) -> str:
    """Text to compare with fixed words: lower case, in ordinary letters, with no full stop."""
    return unicodedata.normalize("NFKC", tidy(text)).lower().removesuffix(".")


def _is_wrapped(text: str) -> bool:
    for quotes in _QUOTES:
        if len(text) > 1 and text[0] in quotes and text[-1] in quotes:
            # In `"a" or "b"` the outer quotes are no pair. An apostrophe is no quote.
            return not re.search(rf"(?<!\w)[{quotes}]|[{quotes}](?!\w)", text[1:-1])
    return False


def quoted(text: str) -> str:
    """The text for a message: short, on one line, and cut before a URL, which may be a secret."""
    text = " ".join(INVISIBLE.sub("", text[:200]).split())
    text = re.sub(r"(://|hooks\.slack\.com|xox[a-z]-|xapp-).*", r"\1…", text)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:59]}…"'


def closest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """What a misspelt word was most likely meant to be."""
    return next(iter(difflib.get_close_matches(word[:100], list(known), 1, cutoff)), None)
