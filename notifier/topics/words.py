"""Text to words. Papers, topic names and questions are all read by these same rules."""

import re
import threading
import unicodedata
from array import array
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, compress, count
from operator import itemgetter

import Stemmer

BREAK = "."  # stands for any punctuation that a phrase cannot cross

STOPWORDS = frozenset(
    """. a about above across after again against all along also although among an and another any
    are as at be because been before being between both but by can cannot could did do does during
    each eg either etc even for from further had has have having here how however i ie if in
    into is it its itself just may might more moreover most much must my of often on only onto or
    other our ours over same several should since so some still such than that the their them then
    there thereby therefore these they this those though through thus to too toward towards under
    until upon us use used uses using very via was we well were what when where whereas whether
    which while who whose why will with within would yet you your""".split()  # noqa: SIM905
)

_GREEK = {
    code: " " + unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda") + " "
    for code in (*range(0x391, 0x3A2), *range(0x3A3, 0x3AA), *range(0x3B1, 0x3CA))
}
_RAISED = re.compile("[⁰¹²³⁴-⁹ⁿ]+")
_TEX_NOISE = re.compile(
    r"\\(?:text[a-z]*|math[a-z]*|emph|underline|operatorname|boldsymbol|mbox|bm|bf|it|rm|em|sc|tt"
    r"|cal|left|right)(?![a-zA-Z])|\\[`'^\"~=.]|\\[cvuHk](?=\{)|['’]s\b"
)
_TEX_COMMAND = re.compile(r"\\(?:var(?=[a-z]{2}))?([a-zA-Z]+)")
_TEX_MARKS = re.compile(r"[{}$]|_(?=[{$]*\d)")
# A bound prefix stays on its word: "multi-modal" is "multimodal", "non-convex" is not "convex".
PREFIXES = ("multi", "non", "pre", "semi", "anti", "auto", "re", "un")
_PREFIX = rf"(?:(?i:{'|'.join(PREFIXES)})-(?=[A-Za-z][a-z]{{2}}))?"
_SUFFIX = r"(?:\+\+|#(?!\w)|\^(?:\*|[^\W_]+)|(?<=\b[A-Z])\*)?"  # C++, C#, R^3, A*
_WORD = re.compile(rf"{_PREFIX}[^\W_]+{_SUFFIX}|[.,;:!?()\[\]—]")
_BRITISH = re.compile(r"(?<=...)is(?=ations?$)|(?<=..(?:al|im|ar|nt|on|et|or))is(?=e[drs]?$|ing$)")
_local = threading.local()  # a Stemmer must not be shared between threads


def split(chunk: str) -> list[str]:
    """The words of a piece of raw text without spaces, in their own letter case."""
    if chunk.isascii():
        if chunk.isalnum():
            return [chunk]
    else:
        chunk = unicodedata.normalize("NFKD", _RAISED.sub(r"^\g<0>", chunk)).translate(_GREEK)
        chunk = "".join(char for char in chunk if not unicodedata.combining(char))
    if "://" in chunk:
        return [BREAK]
    if "\\" in chunk or "'" in chunk or "’" in chunk:
        chunk = _TEX_COMMAND.sub(r" \1 ", _TEX_NOISE.sub("", chunk))
    if "$" in chunk or "{" in chunk or "}" in chunk or "_" in chunk:
        chunk = _TEX_MARKS.sub("", chunk)
    return [word if word[0].isalnum() else BREAK for word in _WORD.findall(chunk)]


def words(text: str) -> list[str]:
    """Every word of a text, with BREAK for punctuation."""
    return [word for chunk in text.split() for word in split(chunk)]


def is_acronym(word: str) -> bool:
    """True of "RL", "LoRA" and "3D", false of "Learning" and "Multi-Agent"."""
    return word[1:] != word[1:].lower() and "-" not in word


def analyse(word: str) -> tuple[str, str]:
    """A word's stem and its form.

    The form is the singular in American spelling, in lower case unless it is an acronym. It tells
    "Transformers" from "transforms" and "LoRA" from "LoRa", which share their stems.
    """
    lower = word.lower()
    if lower in STOPWORDS:
        return lower, lower
    if is_acronym(word):
        form = word[:-1] if word[-1] == "s" and len(word) > 2 else word
        return _stem(_singular(form.lower())), form
    form = _singular(lower.replace("-", ""))
    return _stem(form), form


def _singular(word: str) -> str:
    if word[-1] == "s" and len(word) > 3:
        if word.endswith("ies") and len(word) > 4:
            word = word[:-3] + "y"
        elif word.endswith(("sses", "xes", "ches", "shes")) and not word.endswith("caches"):
            word = word[:-2]
        elif word[-2] not in "suia":
            word = word[:-1]
    return _BRITISH.sub("iz", word) if "is" in word else word


def _stem(form: str) -> str:
    if not form.isalpha():
        return form
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(form))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The part that a word shares with its relatives: "quantized" and "quantisation" agree."""
    return analyse(word)[0]


def is_stopword(word: str) -> bool:
    return word.lower() in STOPWORDS


@lru_cache(maxsize=100_000)
def _spelled(chunk: str) -> tuple[tuple[str, str], ...]:
    """Each word with what joins it to the one before, and its stem or "" for a stopword."""
    return tuple(
        (
            ("-" if place and f"-{word}" in chunk else " ") + word,
            BREAK if word == BREAK else "" if is_stopword(word) else stem(word),
        )
        for place, word in enumerate(split(chunk))
    )


def terms(text: str) -> list[str]:
    """The stems of a text's words, in order, without stopwords."""
    found = (term for chunk in text.split() for _, term in _spelled(chunk))
    return [term for term in found if term and term != BREAK]


@lru_cache(maxsize=8192)  # a paper is quoted for every topic that it matches
def _read(title: str, abstract: str) -> tuple[list[tuple[str, str]], Sequence[int], str]:
    """A paper's words, then the places and the stems of those that are no stopwords."""
    # The abstract comes first because titles are often in Title Case.
    text = list(chain.from_iterable(map(_spelled, f"{abstract} . {title}".split())))
    every = list(map(itemgetter(1), text))
    return text, array("I", compress(count(), every)), f" {' '.join(filter(None, every))} "


def quote(terms: Sequence[str], title: str, abstract: str) -> list[str]:
    """A reason's terms as the paper words them. Terms that it does not use are dropped.

    Terms that overlap in the paper come back as one phrase, so "larg languag" and
    "languag model" give "large language models".
    """
    text, places, stems = _read(title, abstract)
    spans: list[tuple[int, int]] = []  # in `stems`, without the spaces around
    for term in filter(None, terms):
        _add_span(spans, f" {term} ", stems)
    phrases = []
    for start, end in spans:
        first = stems.count(" ", 1, start)
        last = first + stems.count(" ", start, end)
        phrases.append("".join(map(itemgetter(0), text[places[first] : places[last] + 1]))[1:])
    return list(dict.fromkeys(phrases))


def _add_span(spans: list[tuple[int, int]], phrase: str, stems: str) -> None:
    """Widen the first span that a use of the phrase overlaps, or else add its first use."""
    size, first = len(phrase) - 2, stems.find(phrase) + 1
    start = first if spans else 0
    while start:
        for number, (low, high) in enumerate(spans):
            if start < high and low < start + size:
                spans[number] = min(start, low), max(start + size, high)
                return
        start = stems.find(phrase, start) + 1
    if first:
        spans.append((first, first + size))
