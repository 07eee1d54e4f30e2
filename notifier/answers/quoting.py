"""Choosing the words of an abstract that answer a question."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from notifier.papers.paper import Paper
from notifier.papers.sentences import sentences, shorten
from notifier.papers.tex import readable
from notifier.topics import words

MAX_QUOTE = 520  # characters

_CLAIM = re.compile(
    r"(?i)\b(?:we|this (?:paper|work|study|article|survey|note)) (?:\w+ ){0,2}?(?:propos|present"
    r"|introduc|show|prov|develop|stud|investigat|report|find|deriv|establish|construct|describ)"
)
_FINDING = re.compile(r"(?i)\b(?:we|our|results?|experiments?|achiev\w+|outperform\w*)\b")
_LEANS_BACK = re.compile(
    r"(?:It|Its|They|Their|These|Such|This(?! (?:paper|work|study|article)))\b"
)
_LINKING = re.compile(
    r"(?:However|Moreover|Furthermore|Further|Additionally|In addition|Finally|Specifically|Notably"
    r"|Therefore|Thus|Here|First|Second|Third|To this end|In this (?:paper|work|study)"
    r"|To (?:address|tackle|overcome|bridge|fill|close|solve) (?:this|these)(?: \w+)?), ([a-z]+\b)"
)
_DEFINES = re.compile(r" (?:is an?|are|refers to|aims? to|enables?|allows?|[a-z]+(?:ates|izes)) ")


def relevant(paper: Paper, wordings: Sequence[Mapping[str, float]]) -> str:
    """The sentence with most of the question in it, and a second one if that adds much."""
    said = _sentences(paper)
    table = []
    for sentence in said:
        stems = words.terms(sentence)
        held = {*stems, *map(" ".join, pairwise(stems))}
        table.append(
            [max((w for p, w in each.items() if p in held), default=0) for each in wordings]
        )

    def gain(at: int, known: Sequence[float]) -> float:
        # What a paper did or found answers more often than its opening does.
        boost = 1.3 if _CLAIM.search(said[at]) or _FINDING.search(said[at]) else 1.0
        return boost * sum(max(0, new - old) for new, old in zip(table[at], known, strict=True))

    nothing = [0.0] * len(wordings)
    first = max(range(len(said)), key=lambda at: gain(at, nothing))
    if not gain(first, nothing):  # the title matched
        return main_claim(paper)
    second = max(range(len(said)), key=lambda at: gain(at, table[first]))
    if first and _LEANS_BACK.match(said[first]):
        second = first - 1
    elif gain(second, table[first]) < 0.4 * gain(first, nothing):
        second = first if _FINDING.search(said[first]) else _claim_at(said)
    return _quote(said, first, second)


def main_claim(paper: Paper) -> str:
    """The sentence in which a paper says what it does."""
    said = _sentences(paper)
    at = _claim_at(said)
    # "We introduce Foo." says little without the next sentence.
    return _quote(said, at, min(at + (len(said[at]) < 100), len(said) - 1))


def definition(paper: Paper, names: Sequence[Sequence[str]]) -> str:
    """The paper's opening, if that says what the topic is. `names` are the stems of its names."""
    opening = _sentences(paper)[0]
    verb = _DEFINES.search(opening)
    subject = words.terms(re.sub(r"\(\w+\)", "", opening[: verb.start()])) if verb else []
    return shorten(opening, MAX_QUOTE) if subject and subject in map(list, names) else ""


def _sentences(paper: Paper) -> list[str]:
    return sentences(readable(paper.abstract)) or [readable(paper.title)]


def _claim_at(said: Sequence[str]) -> int:
    places = (at for mark in (_CLAIM, _FINDING) for at, one in enumerate(said) if mark.search(one))
    return next(places, 0)


def _quote(said: Sequence[str], first: int, second: int) -> str:
    low, high = sorted((first, second))
    if low == high or len(said[low]) + len(said[high]) + 3 > MAX_QUOTE:
        return shorten(_standing_alone(said[first]), MAX_QUOTE)
    rest = said[high] if high == low + 1 else f"… {_standing_alone(said[high])}"
    return f"{_standing_alone(said[low])} {rest}"


def _standing_alone(sentence: str) -> str:
    """Without a "However," that refers to something left out."""
    found = _LINKING.match(sentence)
    return found[1].capitalize() + sentence[found.end() :] if found else sentence
