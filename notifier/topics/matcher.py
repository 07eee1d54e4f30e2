"""Which papers are about a topic. docs/matching.md explains the method."""

from collections.abc import Iterator, Sequence
from datetime import date

from notifier.topics import learning, scoring
from notifier.topics.index import Index
from notifier.topics.model import FORMAT, Model
from notifier.topics.scoring import Hit
from notifier.topics.spec import TopicSpec

__all__ = ["CUT", "FORMAT", "Hit", "Model", "fit", "match", "rank"]

CUT = 0.5  # the least score of a match, in every topic


def fit(index: Index, spec: TopicSpec) -> Model:
    """Learns a topic from the index's recent papers. The model works on any index."""
    return learning.fit(index.parts, spec)


def rank(
    index: Index,
    model: Model,
    *,
    since: date | None = None,
    until: date | None = None,
    ranked: bool = False,
    limit: int = 0,
) -> list[Hit]:
    """The matches of these days, best first. `ranked` adds every other paper after them."""
    first, last = (since or date.min).toordinal(), (until or date.max).toordinal()
    parts = [
        part.without((part.segment["day"] < first) | (part.segment["day"] > last))
        for part in index.parts
        if part.segment.first_day <= last and part.segment.last_day >= first
    ]
    return next(scoring.hits(parts, [model], ranked=ranked))[: limit or None]


def match(index: Index, models: Sequence[Model], after_rev: int) -> Iterator[list[Hit]]:
    """For each model, what `rank` would give of the papers with a later rev."""
    parts = [
        part.without(part.segment["rev"] <= after_rev)
        for part in index.parts
        if part.segment.last_rev > after_rev
    ]
    return scoring.hits(parts, models, ranked=False)
