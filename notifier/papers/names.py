"""Whether two spellings name the same person."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

from notifier.papers.tex import readable

SUFFIXES = frozenset({"jr", "sr", "ii", "iii", "iv", "phd"})

# Letters that Unicode does not decompose, and apostrophes (O'Neil is also written ONeil).
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h"}
    | dict.fromkeys("'’‘ʼ`´", "")
)
# Müller is written Mueller as often as Muller.
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe"})
_SPELT_VOWEL = re.compile("(?<=[aou])e+")
_WORD = re.compile(r"[^\W_]+")
_ASIDE = re.compile(r"\([^()]*\)")

# Given names first. A hyphenated name is one item of several parts.
_Name = tuple[tuple[str, ...], ...]


def fold(name: str) -> str:
    """The name's words in lower case, without TeX, accents or punctuation."""
    return " ".join(_words(readable(name)))


def family_key(name: str) -> str:
    """A key that is equal for any two names that `same_author` accepts."""
    family = name.rpartition(" ")[2].lower()
    plain = family.isascii() and family.isalpha() and family not in SUFFIXES
    if not plain or "," in name or "\\" in name:
        parsed = _spellings(name)[0]
        family = parsed[-1][-1] if parsed else ""
    return _SPELT_VOWEL.sub("", family) if "e" in family else family


def same_author(wanted: str, name: str) -> bool:
    """Whether `name` can be the person `wanted`. Initials match; full given names must agree."""
    return any(_same(ours, theirs) for ours in _spellings(wanted) for theirs in _spellings(name))


def _words(text: str) -> list[str]:
    text = text.casefold().translate(_PLAIN)
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return _WORD.findall(text)


@lru_cache(maxsize=8192)
def _spellings(name: str) -> tuple[_Name, ...]:
    """The name without a nickname or a suffix, and again with any umlaut spelt out."""
    text = _ASIDE.sub(" ", unicodedata.normalize("NFC", readable(name)))
    parts = [part for part in text.split(",") if "".join(_words(part)) not in SUFFIXES]
    written = " ".join(parts[1:] + parts[:1]).replace(".", ". ").split()
    if len(written) > 1 and re.fullmatch("[A-Z]{2}", written[0]) and written[-1].istitle():
        written[0] = " ".join(written[0])  # "JK Rowling"
    text = " ".join(written).lower()
    spellings = []
    for spelling in dict.fromkeys((text, text.translate(_SPELT_OUT))):
        items = [tuple(words) for item in spelling.split() if (words := _words(item))]
        while len(items) > 2 and "".join(items[-1]) in SUFFIXES:
            items.pop()
        spellings.append(tuple(items))
    return tuple(spellings)


def _same(ours: _Name, theirs: _Name) -> bool:
    a, b = list(chain(*ours)), list(chain(*theirs))
    if not a or not b or a[-1] != b[-1]:
        return False
    if "".join(a) == "".join(b):
        return True
    family = max(len(ours[-1]), len(theirs[-1]))
    if a[-family:] != b[-family:]:  # Lopez is not Garcia-Lopez
        return False
    a, b = a[:-family], b[:-family]
    if not a or not b:
        return not a  # a family name alone stands for all who bear it
    # A hyphenated given name is one name: Yi-Fan is Yifan and Y., but not Yi.
    for size_a, size_b in ((len(ours[0]), len(theirs[0])), (2, 1), (1, 2)):
        there = size_a <= len(a) and size_b <= len(b)
        if there and "".join(a[:size_a]) == "".join(b[:size_b]):
            return _middles_agree(a[size_a:], b[size_b:])
    if not _agree(a[0], b[0]):
        return False
    if len(a[0]) > 1 and len(b[0]) > 1 and not (a[1:] and b[1:] and _agree(a[1], b[1])):
        return False
    return _middles_agree(a[1:], b[1:])


def _agree(a: str, b: str) -> bool:
    return a == b or (min(len(a), len(b)) == 1 and a[0] == b[0])


def _middles_agree(a: list[str], b: list[str]) -> bool:
    """Either side may leave middle names out, but those that both give must agree, in order."""
    fewer, more = sorted((a, b), key=len)
    rest = iter(more)
    return all(any(_agree(name, other) for other in rest) for name in fewer)
