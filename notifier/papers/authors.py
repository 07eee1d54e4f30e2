"""arXiv's author string as names and affiliations."""

import re

from notifier.papers.affiliations import clean_affiliations
from notifier.papers.names import family_key, fold, same_author

__all__ = ["family_key", "fold", "parse_authors", "same_author"]


def parse_authors(raw: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    notes = re.findall(r"\(([^()]*)\)", raw)
    bare = re.sub(r"\([^()]*\)", " ", re.sub(r"\([^()]*\)", " ", raw))
    names = (" ".join(name.split()) for name in re.split(r",|\band\b", bare))
    return tuple(filter(None, names)), clean_affiliations(n for n in notes if " " in n)
