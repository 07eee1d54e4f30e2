"""Finding the papers of a topic that bear on a question, and what to quote from each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import select

from notifier.answers import quoting
from notifier.answers.periods import Period, spelled
from notifier.answers.question import Question
from notifier.papers.paper import Paper
from notifier.store import papers as paper_store
from notifier.store import state
from notifier.store.sql import one_of
from notifier.store.tables import papers
from notifier.topics import registry, search
from notifier.topics.library import Library
from notifier.topics.spec import TopicSpec

MAX_PAPERS = 5
FOREIGN = 0.5  # with this share of a question in none of the papers, they hold no answer
RELATED = 0.2  # under this coverage, a paper is not about the question at all
ANSWERS = 0.5  # from this coverage on, it is offered with no reservation
NEAR_BEST = 0.5  # a paper with less of the best one's score would be padding
LATEST = timedelta(days=7)  # what "new" means when no period is named
OPENINGS = 200  # the papers in which a definition of the topic is looked for
NO_DIRECT_ANSWER = "I found no direct answer"

Days = Mapping[int, date]  # the day of each of a topic's papers by its pk, best match first


class Retrieved(NamedTuple):
    lead: str  # what was searched and how it went; the whole answer when there are no quotes
    quotes: Sequence[tuple[Paper, str]] = ()  # best first


def retrieve(
    library: Library,
    spec: TopicSpec,
    names: Sequence[Sequence[str]],
    question: Question,
    today: date,
) -> Retrieved:
    """`names` are the stems of each of the topic's names."""
    with library.db.read() as conn:
        rev = state.counter(conn, paper_store.REV)
    days = _topic_days(library, spec, today, (rev, registry.resolved(spec, library.catalogue)))
    if not days:
        return Retrieved("There are no papers on this topic yet, so they hold no answer.")
    pks = _within(days, question.period) if question.period else list(days)
    if not pks and question.period == (today, today) and "this week" in question.text.lower():
        # On a Monday with no papers yet, people mean the week that is behind them.
        period = Period(today - LATEST + timedelta(days=1), today)
        question, pks = replace(question, period=period), _within(days, period)
    if not pks:
        return Retrieved(
            f"There are no papers on this topic {question.period}. The stored ones run from "
            f"{spelled(min(days.values()))} to {spelled(max(days.values()))}."
        )
    if question.ids:
        return _named(library, question, pks)
    if question.terms:
        return _searched(library, question, pks)
    if question.wants_definition:
        openings = ((p, quoting.definition(p, names)) for p in _load(library, pks[:OPENINGS]))
        if found := [(paper, quote) for paper, quote in openings if quote]:
            return Retrieved("How the papers put it:", found[:3])
    return _overview(library, question.period, days)


@lru_cache(maxsize=16)
def _topic_days(library: Library, spec: TopicSpec, today: date, _version: object) -> Days:
    """Matching a broad topic costs more than all the rest, and people ask several questions."""
    pks = [hit.pk for hit in search.find(library, spec, until=today)]
    with library.db.read() as conn:
        rows = conn.execute(select(papers.c.pk, papers.c.day).where(one_of(conn, papers.c.pk, pks)))
        days = dict(rows.all())
    return {pk: days[pk] for pk in pks if pk in days}


def _within(days: Days, period: Period) -> list[int]:
    since, until = period.since or date.min, period.until
    return [pk for pk, day in days.items() if since <= day <= until]


def _named(library: Library, question: Question, pks: Sequence[int]) -> Retrieved:
    with library.db.read() as conn:
        stored = paper_store.pks_of(conn, question.ids)
    on_topic = set(pks)
    wanted = [stored[i] for i in question.ids if stored.get(i) in on_topic][:MAX_PAPERS]
    if not wanted:
        return Retrieved(f"{question.ids[0]} is not among {_scope(pks, question.period)}.")
    wordings = [{term: 1.0} for term in question.terms]
    quotes = [(paper, quoting.relevant(paper, wordings)) for paper in _load(library, wanted)]
    return Retrieved("From the abstract:" if len(quotes) == 1 else "From the abstracts:", quotes)


def _searched(library: Library, question: Question, pks: Sequence[int]) -> Retrieved:
    from notifier.answers.ranking import rank  # loads NumPy

    ranked, wordings, foreign = rank(library.index(), question, pks, MAX_PAPERS)
    scope = _scope(pks, question.period)
    coverage = max((paper.coverage for paper in ranked), default=0)
    if coverage < RELATED or foreign >= FOREIGN:
        return Retrieved(f"I found no answer to that in {scope}. Other words may find one.")
    kept = [paper.pk for paper in ranked if paper.score >= NEAR_BEST * ranked[0].score]
    return Retrieved(
        f"The most relevant sentences from {scope}:"
        if coverage >= ANSWERS
        else f"{NO_DIRECT_ANSWER} in {scope}. These sentences come closest:",
        [(paper, quoting.relevant(paper, wordings)) for paper in _load(library, kept)],
    )


def _overview(library: Library, period: Period | None, days: Days) -> Retrieved:
    last = max(days.values())
    period = period or Period(last - LATEST + timedelta(days=1), last)
    pks = _within(days, period)
    lead = f"This topic has {len(pks):,} paper{'s' * (len(pks) != 1)} {period}"
    lead += f". The {MAX_PAPERS} closest to it:" if len(pks) > MAX_PAPERS else ":"
    return Retrieved(lead, [(p, quoting.main_claim(p)) for p in _load(library, pks[:MAX_PAPERS])])


def _scope(pks: Sequence[int], period: Period | None) -> str:
    count = "one paper" if len(pks) == 1 else f"{len(pks):,} papers"
    return f"this topic's {count} {period or ''}".rstrip()


def _load(library: Library, pks: Sequence[int]) -> list[Paper]:
    with library.db.read() as conn:
        stored = paper_store.by_pk(conn, pks)
    return [stored[pk] for pk in pks if pk in stored]
