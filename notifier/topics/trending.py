"""The catalogue topics that are rising."""

import math
from dataclasses import dataclass
from datetime import date

from sqlalchemy import select

from notifier.store.tables import topics
from notifier.topics import momentum
from notifier.topics.library import Library
from notifier.topics.momentum import Momentum

_DAMPING = 20  # papers added to both periods, so that 1 to 4 ranks below 100 to 150
_CHANCE = 1.0  # a rise must exceed this many standard deviations of counting noise


@dataclass(frozen=True, slots=True)
class Trend:
    name: str
    slug: str
    momentum: Momentum


def trending(library: Library, today: date, limit: int = 10) -> list[Trend]:
    """Steepest first. Empty until eight weeks are stored."""
    catalogue = library.catalogue
    with library.db.read() as conn:
        scene = library.backdrop(conn, today)
        listed = conn.execute(select(topics.c.pk, topics.c.slug).where(topics.c.slug.is_not(None)))
        entries = {pk: entry for pk, slug in listed if (entry := catalogue.by_slug(slug))}
        figures = momentum.of_topics(conn, entries, scene)
    rises = {pk: rise for pk, figure in figures.items() if (rise := _rise(figure)) > 1}
    best = sorted(rises, key=lambda pk: (-rises[pk], entries[pk].name))[: limit or None]
    return [Trend(entries[pk].name, entries[pk].slug, figures[pk]) for pk in best]


def _rise(figure: Momentum) -> float:
    recent, previous = figure.recent, figure.previous
    if recent is None or previous is None:
        return 0
    if recent - previous <= _CHANCE * math.sqrt(recent + previous):
        return 0
    return (recent + _DAMPING) / (previous + _DAMPING)
