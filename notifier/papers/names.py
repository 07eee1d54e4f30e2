"""Whether two spellings name the same person."""

import re
import unicodedata
from functools import lru_cache

from notifier.papers.tex import readable

SUFFIXES = frozenset({"jr", "sr", "ii", "iii", "iv", "phd"})

# Letters that Unicode does not decompose, and apostrophes (O'Neil is also written ONeil).
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h"}
    | dict.fromkeys("'’‘ʼ`", "")
)
_WORD = re.compile(r"[^\W_]+")
_ASIDE = re.compile(r"\([^()]*\)")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def fold(name: str) -> str:
    """The name's words in lower case, without TeX, accents or punctuation."""
    text = readable(name).casefold().translate(_PLAIN)
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(_WORD.findall(text))


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    """Folded words, given names first, without a nickname or a suffix."""
    text = _ASIDE.sub(" ", readable(name)) if "(" in name else readable(name)
    parts = [part for part in text.split(",") if fold(part).replace(" ", "") not in SUFFIXES]
    written = " ".join(parts[1:] + parts[:1]).split()
    if len(written) > 1 and re.fullmatch("[A-Z]{2}", written[0]) and not written[-1].isupper():
        written[0] = " ".join(written[0])  # "JK Rowling"
    words = fold(" ".join(written)).split()
    while len(words) > 2 and words[-1] in SUFFIXES:
        words.pop()
    return tuple(words)


def family_key(name: str) -> str:
    """A key that is equal for any two names that `same_author` accepts."""
    last = name.rpartition(" ")[2].lower()
    if last.isascii() and last.isalpha() and last not in SUFFIXES and "," not in name:
        if "\\" not in name and "(" not in name:
            return last
    words = _words(name)
    return words[-1] if words else ""


def same_author(wanted: str, name: str) -> bool:
    """Whether `name` can be the person `wanted`. Initials match; full given names must agree."""
    ours, theirs = _words(wanted), _words(name)
    if not ours or not theirs or ours[-1] != theirs[-1]:
        return False
    if len(ours) == 1 or "".join(ours) == "".join(theirs):
        return True
    if len(theirs) == 1:
        return False
    return all(
        a == b or (min(len(a), len(b)) == 1 and a[0] == b[0])
        for a, b in zip(ours[:-1], theirs[:-1], strict=False)
    )
