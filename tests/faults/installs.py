"""The two ways to run the product, as the harness drives them.

The harness reads the product's database only to know when to move on, never for its verdict.
"""

import json
import signal
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from unittest.mock import patch

from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from notifier.channels.breaker import resting
from notifier.channels.dispatch import CHANNELS
from notifier.digests.compose import due_subscribers
from notifier.settings import Settings
from notifier.sources.ingest import poll_due
from notifier.store import papers, state
from notifier.store.db import Database
from notifier.store.tables import outbox
from notifier.topics.matching import MATCHED
from tests.faults.launcher import Child
from tests.processes import http_status
from tests.servers import Postgres, Redis, free_port, wait_for


class Install(ExitStack):
    def __init__(self, launcher, control, disk, hopeless, **options):
        """`hopeless` are the addresses whose messages are not waited for."""
        super().__init__()
        database_url = self._open_servers(disk)
        self._launcher, self.control, self._hopeless = launcher, control, hopeless
        self.options, self.provider_env = options, {}
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        settings = Settings(data_dir=disk.folder / "data", database_url=database_url)
        self.env = {
            "NOTIFIER_DATA_DIR": str(settings.data_dir),
            "NOTIFIER_DATABASE_URL": database_url or "",
            "NOTIFIER_PUBLIC_URL": self.url,
            "NOTIFIER_TICK_SECONDS": "0.5",
        }
        self.db = self.enter_context(closing(Database(settings)))

    def _open_servers(self, disk):
        return None

    def spawn(self, *command, out=None):
        env = self.env | self.provider_env
        child = Child(self._launcher, self.control, command, env, out, **self.options)
        self.callback(child.kill)
        return child

    def wait(self, condition, what):
        return wait_for(condition, what, 180)

    def finish(self, child):
        self.wait(lambda: child.status is not None, f"{child.command} to end")
        assert child.status in (0, 1, -signal.SIGKILL), f"{child.command} ended with {child.status}"
        return child.status

    def status(self):
        out = self.control.folder / "status.json"
        out.unlink(missing_ok=True)
        self.finish(self.spawn("notifier", "status", "--json", out=str(out)))
        return json.loads(out.read_text())

    @contextmanager
    def web(self, command="serve"):
        child = self.spawn("notifier", command, "--port", str(self._port))
        self.wait(lambda: http_status(f"{self.url}/robots.txt"), f"notifier {command}")
        yield child
        child.terminate()
        assert self.finish(child) == 0, f"notifier {command} ended with {child.status}"

    def queued(self, *conditions):
        hopeful = outbox.c.due_at.is_not(None) & outbox.c.address.not_in(self._hopeless)
        with self.db.read() as conn:
            return conn.scalar(select(func.count()).where(hopeful, *conditions))


class OneProcess(Install):
    """`notifier tick` on SQLite, started again whenever it is killed."""

    name = "SQLite"

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.senders = []

    def start(self):
        """Begin the work that is due, and return at once."""
        self.senders = self.senders or [self.spawn("notifier", "tick")]

    def work(self):
        """Until all that is due has been tried."""
        self.start()
        while self.finish(self.senders.pop()) == -signal.SIGKILL:
            self.start()

    def attempt(self, struck):
        """Work that may not get through: a fleet goes on trying, so wait only until `struck`."""
        self.work()

    def stop(self):
        while self.senders:
            self.finish(self.senders.pop())

    def mend(self):
        pass

    def queued(self, *conditions):
        # An open connection would keep the log, and spare the next tick its recovery and growth.
        with closing(self.db):
            return super().queued(*conditions)


class Fleet(Install):
    """Two beats and two workers of two processes each, on PostgreSQL and Redis."""

    name = "PostgreSQL, Redis, Celery"
    _ROLES = ("beat", "beat", "ingest,match,compose", "deliver")

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.env["NOTIFIER_REDIS_URL"] = self.redis.url
        self._members = {}

    def _open_servers(self, disk):
        with patch.object(tempfile, "tempdir", str(disk.folder)):
            self.postgres = self.enter_context(closing(Postgres()))
        self.redis = Redis()
        self.callback(self.redis.stop)
        return self.postgres.url()

    @property
    def senders(self):
        return [self._members[self._ROLES.index("deliver")]]

    def start(self):
        """Start whatever is not running, as a supervisor would."""
        for n, role in enumerate(self._ROLES):
            if n not in self._members or self._members[n].status is not None:
                work = ("worker", "-Q", role, "-c", "2", "-n", f"w{n}@localhost")
                alone = ("--without-mingle", "--without-gossip")  # These only slow a start.
                arguments = ("beat",) if role == "beat" else (*work, *alone)
                self._members[n] = self.spawn("celery", "-A", "workers", *arguments)

    def wait(self, condition, what):
        return super().wait(lambda: (self._members and self.start()) or condition(), what)

    def work(self):
        self.start()
        while True:
            self.wait(self._idle, "the fleet to do what is due")
            with self.control.closed("any"):
                if self._idle():
                    return

    def attempt(self, struck):
        self.start()
        self.wait(lambda: self._idle() or struck(), "a fault to strike")

    def stop(self):
        members, self._members = self._members.values(), {}
        with self.control.closed("any"):
            for member in members:
                member.kill()
                self.finish(member)

    def mend(self):
        if self.postgres.process.poll() is not None:  # It stops when its log cannot grow.
            self.postgres.start()

    def _idle(self):
        time.sleep(0.1)  # Asking takes processor time from the fleet.
        now = self.control.now()
        try:
            with self.db.read() as conn:
                matched = state.get(conn, MATCHED) == state.counter(conn, papers.REV)
                awake = [name for name in CHANNELS if not resting(conn, name, now)]
            return (
                matched
                and not poll_due(self.db, now)
                and not due_subscribers(self, now)
                and not self.queued(outbox.c.due_at <= now, outbox.c.channel.in_(awake))
            )
        except DBAPIError:  # not migrated yet, or down
            return False
