"""The match stage: bring every topic up to date with the stored papers."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, or_, select

from notifier.clock import day_of
from notifier.progress import Progress, silent
from notifier.store import locks, state
from notifier.store import papers as paper_store
from notifier.store.sql import one_of
from notifier.store.tables import papers, topic_models, topics
from notifier.topics import registry, rules
from notifier.topics.library import Library
from notifier.topics.results import Fitted, Outcome, Pending, record, record_error
from notifier.topics.spec import TopicSpec

if TYPE_CHECKING:
    from notifier.topics.index import Index

log = logging.getLogger(__name__)

MATCHED = "matched_rev"  # state: every topic without an error is matched up to this rev
MATCH_LOCK = "match"  # held for a whole pass
_PASS = "last_match_pass"  # state: what the last whole pass saw
_BATCH = 250  # topics per transaction
_REFITS = 50  # outgrown models learned again per pass
_YOUNG = 20_000  # papers; a model from fewer is learned again as soon as the store doubles
_RULE_HISTORY = timedelta(days=100)  # of a new author or category: enough for momentum


@dataclass(slots=True)
class MatchReport:
    topics: int = 0
    matches: int = 0
    errors: list[str] = field(default_factory=list)
    busy: bool = False


def match(
    library: Library, now: datetime, progress: Progress = silent, *, wait: bool = True
) -> MatchReport:
    """If another process is making a pass, wait for it and do what is left, or return `busy`."""
    report = MatchReport()
    with locks.hold(library.db, MATCH_LOCK, wait=wait) as got:
        if not got:
            return MatchReport(busy=True)
        catalogue, today = library.catalogue, day_of(now)
        this_pass = {"day": today.isoformat(), "catalogue": catalogue.stamp}
        with library.db.read() as conn:
            is_new = state.get(conn, _PASS) != this_pass
        if is_new:
            with library.db.write() as conn:
                registry.publish(conn, catalogue, today)
                registry.drop_unwanted(conn, today)
        with library.db.read() as conn:
            rev, size = state.counter(conn, paper_store.REV), store_size(conn)
            if not is_new and state.get(conn, MATCHED) == rev and not _any_work(conn, rev, size):
                return report
            pending = _pending(conn, library, rev, size, everything=is_new)

        ruled = [topic for topic in pending if topic.spec.kind != "topic"]
        learned = [topic for topic in pending if topic.spec.kind == "topic"]
        for batch in _outcomes(library, ruled, learned, size, today, progress, report):
            report.matches += record(library.db, batch, rev)
            report.topics += len(batch)
        with library.db.write() as conn:
            state.put(conn, MATCHED, rev)
            state.put(conn, _PASS, this_pass)
    return report


def store_size(conn: Connection) -> int:
    """About how many papers were ever stored, so that models age also when old ones are pruned."""
    return conn.scalar(select(func.max(papers.c.pk))) or 0


def outgrown_below(size: int) -> int:
    """A model learned from fewer papers than this has missed too much new vocabulary."""
    return max(size * 4 // 5, size - 30_000)


def _any_work(conn: Connection, rev: int, size: int) -> bool:
    due = or_(topics.c.matched_rev < rev, topics.c.fitted_size < outgrown_below(size))
    return conn.scalar(select(topics.c.pk).where(due).limit(1)) is not None


def _pending(
    conn: Connection, library: Library, rev: int, size: int, everything: bool
) -> list[Pending]:
    """The topics that are behind, each marked with whether it starts afresh."""
    t, catalogue, limit = topics.c, library.catalogue, outgrown_below(size)
    query = select(t.pk, t.spec, t.matched_rev, t.fits, t.fitted_as, t.fitted_size)
    if not everything:
        query = query.where(or_(t.matched_rev < rev, t.fitted_size < limit))
    rows = sorted(conn.execute(query), key=lambda row: (row.fitted_size or 0, row.pk))
    specs = [registry.resolved(registry.from_json(row.spec), catalogue) for row in rows]
    stored = paper_store.pks_of(conn, (id_ for spec in specs for id_ in spec.papers))
    pending, refits = [], 0
    for row, spec in zip(rows, specs, strict=True):
        recipe = recipe_of(spec, stored)
        afresh = recipe != row.fitted_as
        if not afresh and row.fitted_size is not None and row.fitted_size < limit:
            refits += 1
            afresh = refits <= _REFITS or row.fitted_size < min(size / 2, _YOUNG)
        if afresh or row.matched_rev < rev:
            pending.append(Pending(row.pk, spec, row.matched_rev, row.fits, recipe, afresh))
    return pending


def recipe_of(spec: TopicSpec, stored: dict[str, int]) -> str:
    """Changes with the spec, with the matcher, and when one of its example papers arrives."""
    from notifier.topics.matcher import FORMAT

    return registry.fingerprint(
        FORMAT, registry.to_json(spec), [id_ for id_ in spec.papers if id_ in stored]
    )


def _outcomes(
    library: Library,
    ruled: Sequence[Pending],
    learned: Sequence[Pending],
    size: int,
    today: date,
    progress: Progress,
    report: MatchReport,
) -> Iterator[list[Outcome]]:
    for after, group in _by_start(ruled).items():
        yield _by_rule(library, group, after, today)
    if not learned:
        return
    index = library.index(progress)
    done = 0
    for after, group in _by_start(learned).items():
        waiting = iter(group)
        while batch := list(islice(waiting, _BATCH if after is not None else _BATCH // 10)):
            progress(f"Matching: {done:,} of {len(learned):,} topics")
            yield _guarded(library, index, batch, after, size, report)
            done += len(batch)


def _by_start(pending: Sequence[Pending]) -> dict[int | None, list[Pending]]:
    """Grouped by the rev after which they read papers; None for all papers."""
    groups: dict[int | None, list[Pending]] = defaultdict(list)
    for topic in pending:
        groups[None if topic.afresh else topic.matched_rev].append(topic)
    return groups


def _by_rule(
    library: Library, group: Sequence[Pending], after: int | None, today: date
) -> list[Outcome]:
    outcomes = [Outcome(topic, []) for topic in group]
    with library.db.read() as conn:
        if after is None:
            newest = conn.scalar(select(func.max(papers.c.day))) or today
            which = papers.c.day >= min(newest, today) - _RULE_HISTORY
        else:
            which = papers.c.rev > after
        for hit in rules.scan(conn, [topic.spec for topic in group], which):
            outcomes[hit.spec].hits.append((hit.pk, hit.score, hit.why))
    return outcomes


def _guarded(
    library: Library,
    index: "Index",
    batch: Sequence[Pending],
    after: int | None,
    size: int,
    report: MatchReport,
) -> list[Outcome]:
    """A topic that cannot be matched is reported and tried again, and stops no other."""
    with library.db.read() as conn:
        wanted = one_of(conn, topic_models.c.topic_pk, (t.pk for t in batch if not t.afresh))
        models: dict[int, bytes] = dict(conn.execute(select(topic_models).where(wanted)).all())
    try:
        if after is None:
            return [_learn(index, topic, size) for topic in batch]
        return _apply(index, batch, [models[topic.pk] for topic in batch], after)
    except Exception as error:
        if len(batch) > 1:
            return [o for t in batch for o in _guarded(library, index, [t], after, size, report)]
        log.exception("Cannot match topic %d", batch[0].pk)
        report.errors.append(f"Cannot match {batch[0].spec.name!r}: {error!r}")
        record_error(library.db, batch[0], repr(error))
        return []


def _learn(index: "Index", topic: Pending, size: int) -> Outcome:
    from notifier.topics import matcher

    model = matcher.fit(index, topic.spec)
    hits = [(hit.pk, hit.score, "|".join(hit.terms)) for hit in matcher.rank(index, model)]
    return Outcome(topic, hits, Fitted(model.to_bytes(), size, index.acronyms(topic.spec.name)))


def _apply(
    index: "Index", batch: Sequence[Pending], stored: Sequence[bytes], after: int
) -> list[Outcome]:
    from notifier.topics import matcher

    found = matcher.match(index, [matcher.Model.from_bytes(data) for data in stored], after)
    return [
        Outcome(topic, [(hit.pk, hit.score, "|".join(hit.terms)) for hit in hits])
        for topic, hits in zip(batch, found, strict=True)
    ]
