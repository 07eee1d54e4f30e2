"""Matching for follows that need no learning: authors and categories."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from notifier.papers.categories import within
from notifier.papers.names import family_key, same_author
from notifier.papers.tex import readable
from notifier.store.tables import papers
from notifier.topics.spec import TopicSpec


class RuleHit(NamedTuple):
    spec: int  # its position among the specs
    pk: int
    score: float
    why: str  # the author as the paper writes the name, or the category


def scan(
    conn: Connection, specs: Sequence[TopicSpec], *which: ColumnElement[bool]
) -> Iterator[RuleHit]:
    """One pass over the chosen papers, whatever the number of specs."""
    by_family: dict[str, list[int]] = defaultdict(list)
    by_category: dict[str, list[int]] = defaultdict(list)
    for position, spec in enumerate(specs):
        if spec.kind == "author":
            by_family[family_key(spec.name)].append(position)
        else:
            by_category[spec.name].append(position)

    chosen = select(papers.c.pk, papers.c.categories, papers.c.authors)
    chosen = chosen.where(~papers.c.withdrawn, *which).execution_options(yield_per=5000)
    for pk, listed, authors in conn.execute(chosen):
        categories = listed.split()
        found: dict[int, tuple[float, str]] = {}
        for rank, category in enumerate(categories):
            for wanted in (category, category.partition(".")[0]):
                for position in by_category.get(wanted, ()):
                    # Papers of the category come before those cross-listed to it.
                    found.setdefault(position, (0.9 if rank else 1.0, category))
        for name in authors if by_family else ():
            for position in by_family.get(family_key(name), ()):
                if same_author(specs[position].name, name):
                    found.setdefault(position, (1.0, readable(name)))
        for position, (score, why) in found.items():
            if within(categories, specs[position].categories):
                yield RuleHit(position, pk, score, why)
