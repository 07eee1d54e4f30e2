"""Why a paper was, or was not, sent to a subscriber."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, select

from notifier.clock import day_of
from notifier.digests.cards import reason
from notifier.digests.content import papers_by_section
from notifier.digests.outbox import State
from notifier.digests.standing import local_time
from notifier.errors import InputError
from notifier.follows import following
from notifier.follows.following import Follow
from notifier.follows.subscribers import Status, Subscriber
from notifier.papers.categories import within
from notifier.papers.paper import Paper
from notifier.papers.tex import readable
from notifier.store import papers as paper_store
from notifier.store.tables import follows, matches, outbox, papers
from notifier.topics.words import quote, terms


@dataclass(frozen=True, slots=True)
class Explanation:
    paper_id: str
    title: str
    sent: bool
    verdict: str
    follows: list[str]  # a line for each


def explain(conn: Connection, subscriber: Subscriber, paper_id: str, now: datetime) -> Explanation:
    """Run the match stage first."""
    row = conn.execute(select(papers).where(papers.c.id == paper_id)).first()
    if row is None:
        raise InputError(f"Paper {paper_id} is not stored here, so it could not be sent.")
    paper, own = paper_store.from_row(row), following.of(conn, subscriber.pk)
    query = select(matches.c.topic_pk, matches.c.why).where(matches.c.paper_pk == row.pk)
    found = dict(conn.execute(query).all())
    covering = _covering(conn, subscriber, row.pk)
    matching = [follow for follow in own if follow.topic_pk in found]
    return Explanation(
        paper_id=paper_id,
        title=readable(paper.title),
        sent=covering is not None and covering[0],
        verdict=covering[1] if covering else _uncovered(conn, subscriber, row, matching, now),
        follows=[_line(paper, follow, found.get(follow.topic_pk)) for follow in own],
    )


def _covering(conn: Connection, subscriber: Subscriber, pk: int) -> tuple[bool, str] | None:
    o = outbox.c
    query = select(outbox).where(o.subscriber_pk == subscriber.pk, o.last_paper_pk >= pk)
    for digest in conn.execute(query).all():
        for section, pks in papers_by_section(digest.content, digest.covered):
            if pk in pks:
                more = f'behind "{section["more"]} more" ' * (
                    pks.index(pk) >= len(section["cards"])
                )
                when = local_time(digest.created_at, subscriber.timezone)
                place = f'the digest of {when}, {more}under "{section["name"]}"'
                if digest.state == State.SENT:
                    return True, f"Sent in {place}."
                return False, f"It is in {place}, which is {digest.state}. {digest.detail}".strip()
    return None


def _uncovered(
    conn: Connection, subscriber: Subscriber, paper: Row[Any], matching: list[Follow], now: datetime
) -> str:
    if paper.withdrawn:
        return "Not sent: the paper was withdrawn."
    if not matching:
        return "Not sent: it matches none of the follows."
    if not (in_time := [follow.pk for follow in matching if follow.since <= paper.day]):
        return f"Not sent: it was announced on {paper.day}, over a week before the follow began."
    if paper.day > day_of(now):
        return f"Not sent yet: its announcement day, {paper.day}, has not come."
    f = follows.c
    passed = (f.covered_seq >= paper.seq) & (f.covered_day >= paper.day)
    if set(conn.scalars(select(f.pk).where(f.pk.in_(in_time), passed))) == set(in_time):
        return "Not sent: it did not match yet when its day was covered by a digest."
    if subscriber.status != Status.ACTIVE:
        return f"Not sent: it matches, but the subscription is {subscriber.status}."
    return "Not sent yet: it will be in the next digest."


def _line(paper: Paper, follow: Follow, why: str | None) -> str:
    spec = follow.spec
    if why is not None:
        return f"{spec.name}: matches ({_listed(reason(paper, spec.kind, why))})"
    if paper.id in spec.disliked:
        cause = "marked as not relevant"
    elif not within(paper.categories, spec.categories):
        cause = f"not in {', '.join(spec.categories)}"
    elif spec.kind != "topic":
        cause = "not among the authors" if spec.kind == "author" else "not listed in it"
    elif excluded := [phrase for phrase in spec.exclude if _has_phrase(paper, phrase)]:
        cause = f"excluded by {_listed(excluded)}"
    elif words := quote(terms(spec.name), paper.title, paper.abstract):
        cause = f"it mentions {_listed(words)}, but scores under the cut"
    else:
        cause = "it scores under the cut"
    return f"{spec.name}: no match ({cause})"


def _has_phrase(paper: Paper, phrase: str) -> bool:
    return (
        f" {' '.join(terms(phrase))} " in f" {' '.join(terms(f'{paper.title} {paper.abstract}'))} "
    )


def _listed(words: Iterable[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)
