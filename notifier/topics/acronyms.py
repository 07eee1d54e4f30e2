"""Acronyms as abstracts define them: "reinforcement learning (RL)"."""

import re
from collections.abc import Iterator

from notifier.topics.words import STOPWORDS

_SHORT = re.compile(r"\(([A-Za-z0-9]{2,10})\)")
_LONG = re.compile(r"[A-Za-z0-9]+(?:-[A-Za-z0-9]+)*")


def definitions(text: str) -> Iterator[tuple[str, str]]:
    """Each (acronym, long form) that a text defines."""
    seen: dict[str, str] = {}
    for found in _SHORT.finditer(text):
        short, end = found[1], found.start()
        if short in seen and text.endswith(f" {seen[short]} ", 0, end):
            yield short, seen[short]
        elif short[1:] != short[1:].lower():
            before = text[max(0, end - 120) : end].split()
            if long := _long_form(short, before[-len(short) - 2 :]):
                seen[short] = long
                yield short, long


def _long_form(short: str, before: list[str]) -> str | None:
    letters = (short[:-1] if short[-1] == "s" else short).lower()
    for start in range(len(before) - 1, -1, -1):
        if not _LONG.fullmatch(before[start]):
            return None
        if before[start][0].lower() == letters[0] and before[start].lower() not in STOPWORDS:
            long = " ".join(before[start:])
            parts = long.lower().replace("-", " ").split()
            if len(long) > len(short) + 2 and letters not in parts and _spells(letters, parts):
                return long
    return None


def _spells(letters: str, parts: list[str]) -> bool:
    """Whether the words give these letters in order, each but the stopwords its initial."""
    if not parts:
        return not letters
    word, rest = parts[0], parts[1:]
    if word in STOPWORDS and _spells(letters, rest):
        return True
    if not letters or word[0] != letters[0]:
        return False
    at = 0
    for taken in range(1, len(letters) + 1):
        if _spells(letters[taken:], rest):
            return True
        at = word.find(letters[taken : taken + 1], at + 1)
        if at < 0:
            break
    return False
