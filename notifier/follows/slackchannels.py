"""A Slack channel is one subscriber, whether it is known as "#name" or by its id.

The follows file may name it, while Slack's commands give its id. Whichever comes first makes
the subscriber. One made by id carries the name as its label, which the file then finds.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select, update

from notifier.follows import subscribers
from notifier.follows.subscribers import Subscriber
from notifier.store import tables
from notifier.store.sql import one_of

if TYPE_CHECKING:
    from notifier.follows.file import Listed


def find(conn: Connection, channel_id: str, name: str) -> Subscriber | None:
    """`name` is like "#ml-papers", or empty when it is not known."""
    by_id = subscribers.find(conn, "slack", channel_id)
    return by_id or (subscribers.find(conn, "slack", name) if name else None)


def label(conn: Connection, subscriber: Subscriber, name: str) -> None:
    """Record the channel's present name, and take it from any channel that had it before."""
    if name and name not in (subscriber.label, subscriber.address):
        table = tables.subscribers
        in_slack = update(table).where(table.c.channel == "slack")
        conn.execute(in_slack.where(table.c.label == name).values(label=""))
        conn.execute(in_slack.where(table.c.pk == subscriber.pk).values(label=name))


def by_id(conn: Connection, listed: Sequence["Listed"]) -> Sequence["Listed"]:
    """The file's entries, with the id in place of each name that a subscriber carries."""
    s = tables.subscribers.c
    names = [e.address for e in listed if e.channel == "slack" and e.address.startswith("#")]
    if not names:
        return listed
    known = select(s.label, s.address).where(s.channel == "slack", one_of(conn, s.label, names))
    ids = {row.label: row.address for row in conn.execute(known)}
    return [replace(e, address=ids[e.address]) if e.address in ids else e for e in listed]
