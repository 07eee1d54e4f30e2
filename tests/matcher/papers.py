"""Made-up papers for the index and the matcher."""

import random
from datetime import date

from notifier.topics import matcher
from notifier.topics.index import Doc
from notifier.topics.spec import TopicSpec

DAY = date(2026, 7, 1)
FILLER = ["".join(random.Random(n).choices("bdfgklmnprtv", k=7)) for n in range(600)]


def doc(pk, title, abstract="", categories=("cs.LG",), day=DAY, rev=None, withdrawn=False):
    """A paper whose abstract is padded to a usual length with words that mean nothing."""
    padding = " ".join(random.Random(pk).choices(FILLER, k=150))
    text = f"{abstract} {padding}."
    return Doc(pk, f"2607.{pk:05}", title, text, categories, day, rev or pk, withdrawn)


def others(start, count):
    return [doc(pk, f"Note {pk}") for pk in range(start, start + count)]


def add(index, *docs):
    index.add(docs, max(index.rev, *(paper.rev for paper in docs)))


def found(index, name, **fields):
    model = matcher.fit(index, TopicSpec(name, **fields))
    return {hit.pk for hit in matcher.rank(index, matcher.Model.from_bytes(model.to_bytes()))}
