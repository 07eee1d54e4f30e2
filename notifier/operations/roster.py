"""What an operator may do to a subscriber. Callers own the transaction."""

from datetime import datetime

from sqlalchemy import Connection, select

from notifier.errors import InputError
from notifier.follows import subscribers
from notifier.follows.subscribers import Status, Subscriber
from notifier.store import tables


def pause(conn: Connection, subscriber: Subscriber) -> None:
    """Whoever is stopped already keeps the reason for that."""
    if _locked(conn, subscriber).status == Status.ACTIVE:
        subscribers.stop(conn, subscriber.pk, Status.PAUSED, "The operator paused it.")


def resume(conn: Connection, subscriber: Subscriber, now: datetime) -> None:
    subscriber = _locked(conn, subscriber)
    if subscriber.status == Status.UNSUBSCRIBED:
        raise InputError(
            f"{subscriber.name} has unsubscribed. Only they can undo that, by following again "
            "on the web pages or in Slack."
        )
    subscribers.resume(conn, subscriber, now)


def _locked(conn: Connection, subscriber: Subscriber) -> Subscriber:
    """As it is now; an unsubscribe that arrives from here on waits, and so has the last word."""
    query = select(tables.subscribers).where(tables.subscribers.c.pk == subscriber.pk)
    if (row := conn.execute(query.with_for_update(key_share=True)).first()) is None:
        raise InputError(f"{subscriber.name} has just been deleted.")
    return Subscriber.from_row(row)
