"""Feedback: "More like this" and "Not relevant".

A verdict moves each follow that it concerns to a private variant of its topic, which is learned
with that paper as an example or a counter-example. Other followers stay where they are.
"""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, select

from notifier.errors import InputError
from notifier.follows import following
from notifier.follows.following import Follow
from notifier.store import papers as paper_store
from notifier.store.tables import matches
from notifier.topics.catalogue import Catalogue

KEPT = 50  # verdicts of each kind per follow; the oldest are forgotten


def give(
    conn: Connection,
    catalogue: Catalogue,
    subscriber_pk: int,
    paper_id: str,
    liked: bool,
    now: datetime,
    follow_pk: int | None = None,
) -> list[Follow]:
    """Apply a verdict, and return the follows that it applies to. Repeating it changes nothing.

    Those are the subscriber's topics that match the paper, and `follow_pk`, if it is theirs.
    """
    paper_pk = paper_store.pks_of(conn, [paper_id]).get(paper_id)
    if paper_pk is None:
        raise InputError(f"Paper {paper_id} is not stored here.")
    matching = set(conn.scalars(select(matches.c.topic_pk).where(matches.c.paper_pk == paper_pk)))
    own = [follow for follow in following.of(conn, subscriber_pk) if follow.spec.kind == "topic"]
    concerned = [
        follow
        for follow in own
        if follow.pk == follow_pk or follow.topic_pk in matching or paper_id in follow.spec.papers
    ]
    if not concerned and len(own) != 1:
        raise InputError(f"Paper {paper_id} matches none of the followed topics. Name the topic.")
    for follow in concerned or own:
        spec = replace(
            follow.spec,
            liked=_marked(follow.spec.liked, paper_id, liked),
            disliked=_marked(follow.spec.disliked, paper_id, not liked),
        )
        if spec != follow.spec:
            following.redefine(conn, catalogue, follow, spec, now)
    return concerned or own


def _marked(ids: tuple[str, ...], paper_id: str, present: bool) -> tuple[str, ...]:
    if not present:
        return tuple(other for other in ids if other != paper_id)
    return ids if paper_id in ids else (*ids, paper_id)[-KEPT:]
