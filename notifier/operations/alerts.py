"""Telling the operator, once, that the service is unhealthy, and once that it has recovered."""

import logging

from notifier.channels.dispatch import deliver
from notifier.clock import Clock
from notifier.digests.outbox import add_notice
from notifier.digests.views import Notice
from notifier.errors import InputError
from notifier.follows.addresses import email_or_slack
from notifier.operations.health import LAST_TICK, health
from notifier.store import state
from notifier.topics.library import Library

log = logging.getLogger(__name__)

_CHANGES = "health_changes"  # counter: odd while an alert is open


def watch(library: Library, clock: Clock) -> None:
    """Any process may call this. `serve` does, since stalled ticks cannot report themselves."""
    if not (operator := library.settings.alert_to):
        return
    with library.db.read() as conn:
        started, changes = state.get(conn, LAST_TICK), state.counter(conn, _CHANGES)
    problems = health(library, clock()).problems
    if not started or bool(problems) == bool(changes % 2):
        return
    try:
        destination = email_or_slack(operator)
    except InputError as error:  # which must not fail the tick
        log.error("No alert can be sent. NOTIFIER_ALERT_TO: %s", error)
        return
    with library.db.write() as conn:
        if state.advance(conn, _CHANGES, 0) != changes:
            return  # another process has just said so
        state.advance(conn, _CHANGES)
        pk = add_notice(conn, *destination, _notice(problems), clock())
    log.warning("%s", " ".join(problems) or "The service has recovered.")
    deliver(library, clock, only=[pk])


def _notice(problems: list[str]) -> Notice:
    if not problems:
        return Notice("Paper Notifier has recovered", ("All checks pass again.",))
    footer = 'Run "notifier status" for details. One more message follows on recovery.'
    return Notice("Paper Notifier needs attention", tuple(problems), footer=footer)
