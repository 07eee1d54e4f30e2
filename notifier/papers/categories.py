"""arXiv's archives (`cs`) and categories (`cs.LG`)."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from notifier.errors import InputError

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

ARCHIVES: dict[str, str] = _DATA["archives"]
ALIASES: dict[str, str] = _DATA["aliases"]
# Canonical ids only: math.IT is found in ALIASES, as cs.IT.
CATEGORIES: dict[str, str] = {
    f"{archive}.{subject}": name
    for archive, subjects in _DATA["subjects"].items()
    for subject, name in subjects.items()
} | {archive: name for archive, name in ARCHIVES.items() if archive not in _DATA["subjects"]}

_KNOWN = {known: known for known in (*ARCHIVES, *CATEGORIES)} | ALIASES
_BY_LOWER = {written.lower(): known for written, known in _KNOWN.items()}
_WELL_FORMED = re.compile(r"[a-z]{2,12}(?:-[a-z]{2,8})?(?:\.[A-Za-z][A-Za-z-]{1,15})?")
# arXiv lists math.IT papers under math too, although their canonical id is cs.IT.
_SECOND_ARCHIVE = {known: alias.split(".")[0] for alias, known in ALIASES.items() if "." in alias}
_OWN_GROUP = {"cs", "econ", "eess", "math", "q-bio", "q-fin", "stat"}


def canonical(raw: Iterable[str]) -> tuple[str, ...]:
    """A record's categories as canonical ids, in order and once each.

    An unknown id is kept, since arXiv adds categories. MSC and ACM classes ("68T50"), which the
    Query API lists among the categories, are dropped.
    """
    found: dict[str, None] = {}
    for written in raw:
        if known := _KNOWN.get(written) or _BY_LOWER.get(written.strip().lower()):
            found[known] = None
        elif _WELL_FORMED.fullmatch(written.strip()):
            found[written.strip()] = None
    return tuple(found)


def resolve(text: str) -> str:
    """The category or archive that a person means, or an InputError with a suggestion."""
    typed = "".join(text[:200].split()).lower()
    if known := _BY_LOWER.get(typed):
        return known
    raise InputError(f"{text.strip()[:80]!r} is not an arXiv category. {_suggestion(typed)}")


def _suggestion(typed: str) -> str:
    named = [
        known
        for known, name in CATEGORIES.items()
        if len(typed) > 4 and name.replace(" ", "").lower().startswith(typed)
    ]
    by_subject = [known for known in CATEGORIES if known.lower().endswith(f".{typed}")]
    archive, _, subject = typed.partition(".")
    swapped = [_BY_LOWER[key] for key in [f"{archive}.{subject[::-1]}"] if key in _BY_LOWER]
    close = [_BY_LOWER[key] for key in difflib.get_close_matches(typed, _BY_LOWER, cutoff=0.7)]
    if guesses := list(dict.fromkeys(named or by_subject or swapped + close))[:3]:
        names = ARCHIVES | CATEGORIES
        return f"Did you mean {' or '.join(f'{guess} ({names[guess]})' for guess in guesses)}?"
    hint = (
        f"Did you mean {archive}, the whole archive?" if archive in ARCHIVES else "Try cs.LG or cs."
    )
    return f"{hint} The list is at https://arxiv.org/category_taxonomy."


def within(categories: Iterable[str], wanted: Iterable[str]) -> bool:
    """Whether a paper is in one of the wanted categories or archives. None wanted means any."""
    chosen = wanted if isinstance(wanted, tuple | set | frozenset) else tuple(wanted)
    return not chosen or any(
        category in chosen
        or category.partition(".")[0] in chosen
        or _SECOND_ARCHIVE.get(category) in chosen
        for category in categories
    )


def oai_set(category: str) -> str:
    """The OAI-PMH set of a category or an archive: `cs:cs:LG`, `cs`, `physics:hep-th`."""
    archive, _, subject = category.partition(".")
    if archive in _OWN_GROUP:
        return f"{archive}:{archive}:{subject}" if subject else archive
    return f"physics:{archive}:{subject}" if subject else f"physics:{archive}"
