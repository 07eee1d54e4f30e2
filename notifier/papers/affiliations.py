"""Institution names out of what authors write as their affiliation."""

import re
from collections.abc import Iterable

from notifier.papers.tex import readable


def clean_affiliations(texts: Iterable[str]) -> tuple[str, ...]:
    bare = (re.sub(r"^\s*Affiliation:|(\{[^{}]*\}|\S+)@\S+", "", text[:1000]) for text in texts)
    return tuple(dict.fromkeys(filter(None, (" ".join(readable(t).split()) for t in bare))))
