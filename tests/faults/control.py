"""What the harness shares with the processes under test: a clock, gates, traps and a journal."""

import fcntl
import json
import os
import time
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

STAGES = ("migration", "ingest", "match", "compose", "deliver")


class Control:
    def __init__(self, folder):
        self.folder = Path(folder)
        self._traps = self.folder / "traps"
        self._traps.mkdir(parents=True, exist_ok=True)
        self._journal = self.folder / "journal"
        self._journal.touch()
        self._events, self._read = [], 0

    def now(self):
        """The time for every process. It stands still until the harness sets it."""
        return datetime.fromisoformat((self.folder / "clock").read_text())

    def set_clock(self, moment):
        draft = self.folder / "clock.new"
        draft.write_text(moment.isoformat())
        draft.replace(self.folder / "clock")

    def note(self, event, **fields):
        """The monotonic clock is the machine's, so notes and ledgers can be put in one order."""
        line = {"event": event, "at": time.monotonic(), "pid": os.getpid(), "group": os.getpgrp()}
        with self._journal.open("ab", buffering=0) as journal:
            journal.write(json.dumps(line | fields).encode() + b"\n")

    def events(self, *kinds, since=0):
        with self._journal.open("rb") as journal:
            journal.seek(self._read)
            whole = journal.read().rpartition(b"\n")[0]
        self._read += len(whole) + bool(whole)
        self._events += map(json.loads, whole.splitlines())
        return [e for e in self._events if e["event"] in kinds and e["at"] >= since]

    def arm(self, stage, step, whom):
        """The next process to reach this step of the stage is killed: "process" or "group"."""
        (self._traps / f"{stage}-{step:06}-{whom}-{time.monotonic_ns()}").touch()

    def next_trap(self, stage):
        """Its file, step and victim; the earliest step comes first."""
        if path := min(self._traps.glob(f"{stage}-*"), default=None):
            _, step, whom, _ = path.name.split("-")
            return path, int(step), whom
        return None

    def disarm(self):
        for path in self._traps.iterdir():
            path.unlink(missing_ok=True)

    @contextmanager
    def closed(self, gate):
        """Wait for those inside the gate to leave, and let nobody in."""
        with self._lock(f"{gate}.door", fcntl.LOCK_EX), self._lock(gate, fcntl.LOCK_EX):
            yield

    @contextmanager
    def inside(self, gate):
        with ExitStack() as stack:
            with self._lock(f"{gate}.door", fcntl.LOCK_EX):
                stack.enter_context(self._lock(gate, fcntl.LOCK_SH))
            yield

    @contextmanager
    def _lock(self, name, kind):
        with (self.folder / f"gate-{name}").open("a") as file:
            fcntl.flock(file, kind)
            yield
