"""All that is stored about a subscriber, for them to take away."""

from typing import Any

from sqlalchemy import Connection, select

from notifier.digests import history
from notifier.follows import following
from notifier.follows.subscribers import Subscriber
from notifier.store.sql import one_of
from notifier.store.tables import papers, subscribers
from notifier.topics import registry

FORMAT = 1


def export(conn: Connection, subscriber: Subscriber) -> dict[str, Any]:
    """Ready for JSON. A webhook's URL is a secret, and is left out."""
    digests = history.of(conn, subscriber.pk)
    covered = {pk for digest in digests for section in digest.sections for pk in section.pks}
    rows = conn.execute(select(papers.c.pk, papers.c.id).where(one_of(conn, papers.c.pk, covered)))
    ids = {row.pk: row.id for row in rows}
    created = select(subscribers.c.created_at).where(subscribers.c.pk == subscriber.pk)
    return {
        "format": FORMAT,
        "channel": subscriber.channel,
        "address": subscriber.name if subscriber.channel == "webhook" else subscriber.address,
        "label": subscriber.label,
        "created": conn.execute(created).scalar_one().isoformat(),
        "status": subscriber.status,
        "status_reason": subscriber.status_reason,
        "schedule": str(subscriber.schedule),
        "timezone": subscriber.timezone,
        "max_papers": subscriber.max_papers,
        "follows": [
            {"kind": follow.spec.kind, **registry.to_json(follow.spec), "since": str(follow.since)}
            for follow in following.of(conn, subscriber.pk)
        ],
        "digests": [
            {
                "composed": digest.composed.isoformat(),
                "state": digest.state,
                "sections": [
                    {"name": s.heading.name, "papers": [ids[pk] for pk in s.pks if pk in ids]}
                    for s in digest.sections
                ],
            }
            for digest in digests
        ],
    }
