"""A paper as a BibTeX entry."""

import re
from contextlib import suppress

from notifier.errors import InputError
from notifier.papers.ids import abs_url, id_month
from notifier.papers.names import SUFFIXES, fold
from notifier.papers.paper import Paper
from notifier.papers.tex import readable
from notifier.papers.texspans import formula_at

MAX_AUTHORS = 100  # BibTeX runs out of room on a whole collaboration

_TOKEN = re.compile(r"\\(?:[a-zA-Z]+|.)?|[{}$%&#_^]")
_ESCAPES = {
    "^": r"\^{}",
    "\\": r"\textbackslash{}",
    # BibTeX counts braces even after a backslash.
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
}
_GROUP = re.compile(r"(?i)\b(?:collaboration|consortium|team|group|project|and)\b|,")
_NOT_IN_KEY = frozenset({"a", "an", "the", "on", "of", "in", "to", "for", "is", "are", "towards"})


def entry(paper: Paper) -> str:
    """A @misc entry in the form that arXiv exports. Its key holds the id, so it is unique."""
    year = paper.day.year
    with suppress(InputError):  # the demo's invented ids have no month
        year = id_month(paper.id).year
    authors = [_author(name) for name in paper.authors[:MAX_AUTHORS] if name.strip()]
    fields = {
        # The second pair of braces keeps styles from lowering the capitals of "LLM".
        "title": f"{{{_escaped(paper.title)}}}",
        "author": " and ".join(authors + ["others"] * (len(paper.authors) > MAX_AUTHORS)),
        "year": str(year),
        "eprint": paper.id,
        "archivePrefix": "arXiv",
        "primaryClass": paper.categories[0] if paper.categories else "",
        "url": abs_url(paper.id),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{{_key(paper, year)},\n{lines}}}\n"


def _key(paper: Paper, year: int) -> str:
    names = [word for word in fold("".join(paper.authors[:1])).split() if word not in SUFFIXES]
    title = [word for word in fold(paper.title).split() if word not in _NOT_IN_KEY]
    stem = re.sub("[^a-z0-9]", "", f"{''.join(names[-1:])}{year}{''.join(title[:1])}")
    return f"{stem[:40]}-{re.sub('[^A-Za-z0-9.]', '-', paper.id)}"


def _author(name: str) -> str:
    *rest, last = name.replace(", ", " ").split() or [""]
    if len(rest) > 1 and fold(last) in SUFFIXES and not _GROUP.search(" ".join(rest)):
        return ", ".join(map(_escaped, (rest[-1], last, " ".join(rest[:-1]))))
    # Braces stop BibTeX from reading "The ATLAS Collaboration" as given and family names.
    return f"{{{_escaped(name)}}}" if _GROUP.search(name) else _escaped(name)


def _escaped(text: str) -> str:
    """The author's TeX with bare specials escaped, or plain text if its braces do not pair."""
    text = " ".join(text.split())
    if not (text.isprintable() and _balanced(text) and _balanced(re.sub(r"\\.", "", text))):
        return re.sub(r"[\\{}$%&#_^]", lambda sign: _escape(sign[0]), readable(text))
    parts, at = [], 0
    while token := _TOKEN.search(text, at):
        parts.append(text[at : token.start()])
        formula = formula_at(text, token.start())
        at = formula.end if formula else token.end()
        written = text[token.start() : at]
        if formula:
            parts.append(re.sub(r"\\.|([%#])", lambda m: "\\" * bool(m[1]) + m[0], written))
        else:
            parts.append(_escape(written) if written in "\\$%&#_^" else written)
    return "".join(parts) + text[at:]


def _escape(sign: str) -> str:
    return _ESCAPES.get(sign, f"\\{sign}")


def _balanced(text: str) -> bool:
    depth = 0
    for brace in re.findall("[{}]", text):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return depth == 0
