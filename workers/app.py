"""The Celery app and its beat schedule.

Redis only carries nudges. Every task asks the database what is due, so a lost, repeated or late
task changes nothing, and the next beat makes up for a wiped broker.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery, signals
from kombu import Queue

from notifier import logs
from notifier.errors import InputError
from notifier.settings import load_settings
from notifier.tuning import tune

STAGES = ("ingest", "match", "compose", "deliver")

tune()


@contextmanager
def _exit_on_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(error, file=sys.stderr)
        raise SystemExit(2) from None


def _every(seconds: float, task: str) -> dict[str, Any]:
    # A nudge that waited while the workers were away is dropped; a newer one is behind it.
    return {"task": task, "schedule": seconds, "options": {"expires": max(5 * seconds, 60)}}


with _exit_on_bad_input():
    settings = load_settings()
app = Celery("notifier", include=["workers.tasks"])
app.conf.update(
    broker_url=settings.redis_url and settings.redis_url.get_secret_value(),
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_transport_options={"socket_timeout": 30, "socket_connect_timeout": 10},
    task_ignore_result=True,
    task_queues=[Queue(stage, routing_key=stage) for stage in STAGES],
    task_default_queue="match",
    task_routes={f"{stage}.*": {"queue": stage} for stage in STAGES},
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
    # Beat's schedule is three intervals, so it needs no file to remember them in.
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        "ingest": _every(settings.tick_seconds, "ingest.poll"),
        "tick": _every(settings.tick_seconds, "match.tick"),
        "affiliations": _every(16, "ingest.affiliations"),
    },
)


@signals.setup_logging.connect
def _log_as_the_commands_do(**_: Any) -> None:
    logs.configure(settings)


@signals.celeryd_init.connect
@signals.beat_init.connect
def _refuse_wrong_settings(**_: Any) -> None:
    from notifier.pipeline import check_settings  # slow to import, and `inspect` does without

    with _exit_on_bad_input():
        if settings.redis_url is None:
            raise InputError(
                'Set NOTIFIER_REDIS_URL, or use "notifier run", which needs no broker.'
            )
        check_settings(settings)


@signals.beat_init.connect
def _start_at_once(**_: Any) -> None:
    """Beat would wait a whole interval first."""
    app.send_task("ingest.poll")
