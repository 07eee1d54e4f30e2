"""arXiv's author string as names and affiliations.

The forms are `A, B and C`, `A (Place), B (Place)` and `A (1), B (2) ((1) Place, (2) Place)`.
Parentheses also hold nicknames, names in another script and remarks.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from notifier.papers import institutions as words
from notifier.papers.affiliations import clean_affiliations
from notifier.papers.names import SUFFIXES, fold
from notifier.papers.tex import readable

# The largest collaborations list some 5,000 authors in 100,000 characters.
MAX_LENGTH = 500_000

_DELIMITER = re.compile(r"\\.|[(),;]|(?<![^ ,)])(?:and|AND|&)(?= )|(?<= ):|:(?= )")
_NUMBER = re.compile(r"\( ?\d+ ?\)")
_NUMBERS = re.compile(r"(?:[\d,&* ]|and)*")
_NOBODY = re.compile(r"(?:et\.? al\.?|(?:\d+ )?(?:others?|additional authors?)(?: .*)?)", re.I)
_AFTER_NAME = re.compile(r"(?:^| )(?:(?:for|on behalf of) (?=the )|et\.? al\.?$)", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")


@dataclass
class _Author:
    name: str = ""
    notes: list[str] = field(default_factory=list)
    nicknames: list[str] = field(default_factory=list)


def parse_authors(raw: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names, with their TeX, and the readable affiliations. Never raises."""
    authors, nicknames = _rejoined(list(_split(" ".join(raw[:MAX_LENGTH].split()))))
    names = tuple(
        name.strip()
        for author in authors
        for name in _AFTER_NAME.split(author.name)
        if _LETTER.search(name) and not _NOBODY.fullmatch(name)
    )
    uses = Counter(note for author in authors for note in author.notes)
    owners = {note: author.name for author in authors for note in author.notes}
    places: list[str] = []
    for note, count in uses.items():
        if _NUMBER.match(note):
            places += _NUMBER.split(note)
        elif note not in nicknames and _is_place(note[:1000], owners[note][:200], count):
            places.append(note)
    return names, clean_affiliations(places) if places else ()


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """("text", words), ("note", what outer parentheses hold) and ("end", "") after each author."""
    start = depth = 0
    for mark in _DELIMITER.finditer(text):
        sign = mark[0]
        if sign[0] == "\\" and (sign != r"\&" or depth):
            continue
        if depth == 0:
            yield "text", text[start : mark.start()]
            start = mark.end()
            if sign == "(":
                depth = 1
            elif sign != ")":
                yield "end", ""
        elif sign in "()":
            depth += 1 if sign == "(" else -1
            if depth == 0:
                yield "note", text[start : mark.start()].strip()
                start = mark.end()
    if depth:  # never closed, so it is taken to end at the next comma
        note, _, rest = text[start:].partition(",")
        yield "note", note.strip()
        yield "end", ""
        yield from _pieces(re.sub(r"\([^()]*\)|[()]", " ", rest))
    else:
        yield "text", text[start:]


def _split(text: str) -> Iterator[_Author]:
    author = _Author()
    for kind, piece in _pieces(text):
        piece = piece.strip()
        if kind == "note":
            author.notes.append(piece)
        elif kind == "end":
            yield author
            author = _Author()
        elif _LETTER.search(piece):
            if author.notes and " " in author.name and " " in piece:  # a forgotten comma
                yield author
                author = _Author()
            elif author.name:
                author.nicknames += author.notes  # inside a name: Yingyan (Celine) Lin
                author.notes = []
            author.name = f"{author.name} {piece}".strip()
    yield author


def _rejoined(pieces: list[_Author]) -> tuple[list[_Author], set[str]]:
    """Authors with the parts that a comma cut off, and the nicknames found on the way."""
    authors: list[_Author] = []
    nicknames = {nickname for piece in pieces for nickname in piece.nicknames}
    for piece in pieces:
        last = authors[-1] if authors else None
        if last and (not piece.name or piece.name.replace(".", "").lower() in SUFFIXES):
            last.name = f"{last.name} {piece.name}".strip()
            last.notes += piece.notes
        elif last and _cut_at_nickname(last, piece):
            # arXiv's feeds write "Yingyan (Celine), Lin", and give "(Celine)" to all before her.
            nicknames.add(last.notes[0])
            authors[-1] = _Author(f"{last.name} {piece.name}", piece.notes)
        elif piece.name or piece.notes:
            authors.append(piece)
    return authors, nicknames


def _cut_at_nickname(first: _Author, second: _Author) -> bool:
    if len(first.notes) != 1 or " " in second.name or _NOBODY.fullmatch(second.name):
        return False
    note = first.notes[0][:200]
    if _NUMBERS.fullmatch(note) or words.BODY.search(note) or "," in note:
        return False
    if " " not in first.name:
        return True
    # A whole name before the cut carries a copy of the nickname, or an affiliation of its own.
    return second.notes != first.notes and not words.ACRONYM.search(note)


def _is_place(note: str, owner: str, uses: int) -> bool:
    """Whether a note after a name is an affiliation. In doubt it is not."""
    text = readable(note)
    if _NUMBERS.fullmatch(text):
        return False
    if words.BODY.search(text):
        return True
    if {word for word in fold(text).split() if len(word) > 1} & set(fold(owner).split()):
        return False  # another form of the name
    if not re.search("[A-Za-z]", text):
        return False  # the name in its own script
    # Even one word that several authors share may be a nickname, which arXiv's feeds repeat.
    size = len(text.split())
    return bool(words.ACRONYM.search(text)) or "," in text or size > (1 if uses > 1 else 3)
