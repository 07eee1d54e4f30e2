"""What the launcher changes in a process before the product, which knows none of it, starts."""

import itertools
import os
import re
import signal
import sys
from contextlib import contextmanager, suppress
from datetime import timedelta

import redis
from celery.beat import Scheduler
from sqlalchemy import Engine, event

from notifier import clock
from notifier.channels import dispatch, lane
from notifier.channels.email.channel import EmailChannel
from notifier.channels.slack import api, pacing, posting
from notifier.digests import compose, outbox
from notifier.sources import ingest
from notifier.store import schema
from notifier.store.db import Database
from notifier.topics import catalogue, matching

_STAGES = {
    "migration": schema.open_database,
    "ingest": ingest.ingest,
    "match": matching.match,
    "compose": compose.compose,
    "deliver": dispatch.deliver,
}
_PERIOD_KEY = re.compile(r",\s*CONSTRAINT \w+ UNIQUE \(subscriber_pk, period\)")


class Watcher:
    """Follows a process through the stages, and kills it at the step that a trap names.

    A step is a statement, a commit, a file opened for writing or renamed, or the start or end of a
    send. Steps count from the stage's first write, so a stage with nothing to do is never hit.
    """

    def __init__(self, control):
        self._control = control
        self._stage = self._trap = self._steps = None

    def attach(self):
        for name, function in _STAGES.items():
            _replace(function, self._staged(name, function))
        Database.write = self._writing(Database.write)
        _replace(dispatch.open_channel, self._sending(dispatch.open_channel))
        for moment in ("before_cursor_execute", "commit"):
            event.listen(Engine, moment, lambda *_: self._step())
        sys.addaudithook(self._audit)

    def _staged(self, name, function):
        def staged(*args, **options):
            if name == "deliver":
                self._control.note("ready")
            with self._control.inside(name), self._control.inside("any"):
                self._stage = name
                try:
                    return function(*args, **options)
                finally:
                    if self._steps:
                        self._control.note("done", stage=name, steps=next(self._steps))
                    self._stage = self._trap = self._steps = None

        return staged

    def _writing(self, write):
        @contextmanager
        def writing(db):
            if self._stage == "compose" and not self._steps:
                self._control.note("drafted")
                with self._control.inside("drafted"):
                    pass
            if self._stage and not self._steps:
                self._trap, self._steps = self._control.next_trap(self._stage), itertools.count(1)
            with write(db) as conn:
                yield conn

        return writing

    def _sending(self, open_channel):
        def opened(settings, name):
            channel = open_channel(settings, name)
            send = channel.send

            def watched(parcel, now):
                self._step()
                self._control.note("send", address=parcel.address)
                outcome = send(parcel, now)
                self._step()
                return outcome

            channel.send = watched
            return channel

        return opened

    def _audit(self, name, args):
        writes = name == "os.rename" or (name == "open" and args[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and not str(args[0]).startswith(str(self._control.folder)):
            self._step()

    def _step(self):
        steps, trap = self._steps, self._trap
        if steps and (step := next(steps)) and trap and step >= trap[1]:
            try:
                trap[0].unlink()
            except FileNotFoundError:  # Another process has fallen into it.
                self._trap = self._control.next_trap(self._stage)
                return
            self._control.note("kill", stage=self._stage, whom=trap[2])
            os.kill(0 if trap[2] == "group" else os.getpid(), signal.SIGKILL)


def prepare(control, *, impatient=False, sabotage=None):
    """`impatient` is for an hour in which every provider hangs."""
    _replace(clock.system_clock, control.now)
    catalogue.SHIPPED = control.folder / "catalogue.toml"
    # Waits in real time are shortened; leases and back-off run on the harness's clock, unchanged.
    posting.GRACE, pacing.GAP, lane._RECORD_PATIENCE = 1, 0.01, 1
    if impatient:
        api.TIMEOUT = posting.TIMEOUT = 0.3
        EmailChannel.__init__.__defaults__ = (0.2,)
    if sabotage == "lease":
        outbox.LEASE = timedelta(0)
    if sabotage == "unique key":
        event.listen(Engine, "before_cursor_execute", _without_period_key, retval=True)
    Watcher(control).attach()


def prepare_celery():
    """The beats are many times faster than usual, so they skip a turn while a queue is behind."""
    from workers import tasks  # It reads the settings as it is imported.

    tasks._DELIVERY_SLICE = 3
    broker, apply = redis.Redis.from_url(os.environ["NOTIFIER_REDIS_URL"]), Scheduler.apply_entry

    def apply_unless_behind(scheduler, entry, **options):
        with suppress(redis.ConnectionError):
            if broker.llen(entry.task.partition(".")[0]):
                return
        apply(scheduler, entry, **options)

    Scheduler.apply_entry = apply_unless_behind


def _without_period_key(conn, cursor, statement, parameters, *_):
    return _PERIOD_KEY.sub("", statement), parameters


def _replace(old, new):
    """In every module of the product, under whatever name it was imported."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "notifier":
            for attribute in [key for key, value in vars(module).items() if value is old]:
                setattr(module, attribute, new)
