"""Asking about any topic, followed or not. Nothing here is stored."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, Row, func, select

from notifier.store import papers as paper_store
from notifier.store import state
from notifier.store.sql import one_of
from notifier.store.tables import matches, papers, topic_models, topics
from notifier.topics import matching, registry, rules
from notifier.topics.library import Library
from notifier.topics.momentum import Momentum
from notifier.topics.spec import TopicSpec

if TYPE_CHECKING:
    from notifier.topics.matcher import Model


class Found(NamedTuple):
    pk: int
    score: float
    matched: bool
    why: str  # as stored with a match; `digests.cards.reason` makes it readable


@dataclass(frozen=True, slots=True)
class Overview:
    """A topic as its page shows it."""

    name: str  # as the catalogue spells it, when it is there
    slug: str | None
    description: str
    acronyms: dict[str, str]
    total: int
    momentum: Momentum
    latest: list[Found]  # newest day first, then best first


def find(
    library: Library,
    spec: TopicSpec,
    *,
    since: date | None = None,
    until: date | None = None,
    ranked: bool = False,
    limit: int = 0,
) -> list[Found]:
    """What a follower would get, best first. `ranked` adds the papers under the cut."""
    if spec.kind != "topic":
        days = papers.c.day.between(since or date.min, until or date.max)
        with library.db.read() as conn:
            found = [Found(h.pk, h.score, True, h.why) for h in rules.scan(conn, [spec], days)]
        return sorted(found, key=lambda hit: (-hit.score, -hit.pk))[: limit or None]

    from notifier.topics.matcher import rank

    model = _model(library, spec)
    hits = rank(library.index(), model, since=since, until=until, ranked=ranked, limit=limit)
    return [Found(hit.pk, hit.score, hit.matched, "|".join(hit.terms)) for hit in hits]


def overview(
    library: Library, spec: TopicSpec, today: date, *, offset: int = 0, limit: int = 20
) -> Overview:
    """Read from stored matches when the topic has them, in a fixed number of queries."""
    entry = registry.entry_of(spec, library.catalogue)
    name = (entry or spec).name
    with library.db.read() as conn:
        scene = library.backdrop(conn, today)
        row = _row(conn, library, spec)
        if row and row.matched_rev >= state.get(conn, matching.MATCHED, 0):
            per_day, latest = _stored(conn, row.pk, today, offset, limit)
            acronyms = row.acronyms
        else:
            per_day, latest = _computed(conn, library, spec, today, offset, limit)
            acronyms = library.index().acronyms(name) if spec.kind == "topic" else {}
    return Overview(
        name=name,
        slug=entry.slug if entry else None,
        description=spec.description or (entry.description if entry else ""),
        acronyms=acronyms,
        total=sum(per_day.values()),
        momentum=scene.momentum(per_day),
        latest=latest,
    )


def correction(library: Library, name: str) -> str | None:
    """The name with a likely typo mended."""
    catalogue = library.catalogue
    corrected = None if catalogue.find(name) else library.index().suggest(name)
    entry = catalogue.find(corrected) if corrected else None
    return entry.name if entry else corrected


def suggestions(library: Library, name: str, limit: int = 3) -> list[str]:
    """What someone who typed this name may have meant: a corrected spelling, catalogue topics."""
    catalogue = library.catalogue
    near = [e.name for e in catalogue.near(name, limit + 1) if e != catalogue.find(name)]
    return list(dict.fromkeys(filter(None, [correction(library, name), *near])))[:limit]


def _row(conn: Connection, library: Library, spec: TopicSpec) -> Row[Any] | None:
    key = registry.key_of(spec, library.catalogue)
    return conn.execute(select(topics).where(topics.c.key == key)).first()


def _model(library: Library, spec: TopicSpec) -> "Model":
    """The model that followers get, or a new one when there is none or it is about to change."""
    from notifier.topics.matcher import Model, fit

    whole = registry.resolved(spec, library.catalogue)
    with library.db.read() as conn:
        if row := _row(conn, library, spec):
            recipe = matching.recipe_of(whole, paper_store.pks_of(conn, whole.papers))
            fresh = (row.fitted_size or 0) >= matching.outgrown_below(matching.store_size(conn))
            data = conn.scalar(select(topic_models.c.data).where(topic_models.c.topic_pk == row.pk))
            if data and fresh and row.fitted_as == recipe:
                return Model.from_bytes(data)
    return fit(library.index(), whole)


def _stored(
    conn: Connection, topic_pk: int, today: date, offset: int, limit: int
) -> tuple[dict[date, int], list[Found]]:
    m = matches.c
    so_far = (m.topic_pk == topic_pk) & (m.day <= today)
    per_day = conn.execute(select(m.day, func.count()).where(so_far).group_by(m.day))
    counts = dict(per_day.all())
    page = select(m.paper_pk, m.score, m.why).where(so_far).offset(offset).limit(limit)
    rows = conn.execute(page.order_by(m.day.desc(), m.score.desc(), m.paper_pk.desc()))
    return counts, [Found(pk, score, True, why) for pk, score, why in rows]


def _computed(
    conn: Connection, library: Library, spec: TopicSpec, today: date, offset: int, limit: int
) -> tuple[dict[date, int], list[Found]]:
    found = find(library, spec, until=today)
    wanted = one_of(conn, papers.c.pk, (hit.pk for hit in found))
    days = {
        row.pk: row.day for row in conn.execute(select(papers.c.pk, papers.c.day).where(wanted))
    }
    found = [hit for hit in found if hit.pk in days]
    found.sort(key=lambda hit: (days[hit.pk], hit.score, hit.pk), reverse=True)
    return Counter(days.values()), found[offset : offset + limit]
