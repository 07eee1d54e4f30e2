"""One install with its subscribers and stand-ins, taken through a list of episodes."""

import random
import shutil
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count
from pathlib import Path

from tests.faults import verdict
from tests.faults.cast import Cast
from tests.faults.control import STAGES, Control
from tests.faults.disk import Disk
from tests.faults.providers import Providers
from tests.standins.arxiv import ArxivStandIn
from tests.world import MONDAY, at

PAST_THE_LEASE = timedelta(minutes=11)


@dataclass
class Report:
    counts: dict
    breaches: dict  # the cases of each kind
    problems: list = field(default_factory=list)  # an episode's own checks that failed
    skipped: list = field(default_factory=list)

    @property
    def failures(self):
        found = [f"{name}: {len(c)}, such as {c[:3]}" for name, c in self.breaches.items() if c]
        return found + self.problems


class Trial(ExitStack):
    def __init__(self, launcher, kind, folder, *, subscribers, kills, seed, sabotage=None):
        """`kills` is for each stage."""
        super().__init__()
        self.rng, self.kills = random.Random(seed), kills
        self.counts, self.problems, self.skipped = Counter(), [], []
        self.episode, self.poisoning = "", False
        with ExitStack() as stack:
            self.control = Control(folder / "control")
            self.control.set_clock(at(MONDAY, days=-1))
            self.began = self.today
            self.disk = stack.enter_context(closing(Disk(folder / "disk")))
            self.arxiv = stack.enter_context(ArxivStandIn(today=self.today, page_size=12))
            self.providers = stack.enter_context(Providers(random.Random(seed)))
            self.cast = Cast(subscribers, random.Random(seed), self.arxiv, self.providers.slack)
            self.cast.past(self.today)
            (self.control.folder / "follows.toml").write_text(self.cast.follows_file)
            (self.control.folder / "catalogue.toml").write_text(self.cast.catalogue)
            poisoned = [reader for reader in self.cast.readers if reader.poison]
            self.providers.poisoned = {reader.to: reader.poison for reader in poisoned}
            hopeless = [reader.address for reader in poisoned]
            self.install = kind(launcher, self.control, self.disk, hopeless, sabotage=sabotage)
            stack.enter_context(self.install)
            self.install.env |= self.arxiv.env
            self.install.env["NOTIFIER_MAIL_CONCURRENCY"] = str(verdict.IN_FLIGHT["email"])
            self.restart("smtp")
            self.push(stack.pop_all())

    @property
    def today(self):
        return self.control.now().date()

    @property
    def log(self):
        return (self.control.folder / "log").read_text(errors="replace")

    def check(self, holds, otherwise):
        if not holds:
            self.problems.append(f"{self.episode}: {otherwise}")

    def restart(self, mail=None, impatient=False):
        self.install.stop()
        self.mail = mail or self.mail
        self.install.provider_env = self.providers.env(self.mail)
        self.install.options["impatient"] = impatient

    def wait(self, span):
        """Move the clock, between stages: time that passes is no jump."""
        with self.control.closed("any"):
            self.control.set_clock(self.control.now() + span)

    def next_day(self, share=0.15):
        """09:00 on the next day, which has new papers."""
        share = max(share, 24 / len(self.cast.readers))  # so that a small run has enough to send
        with self.control.closed("any"):
            self.control.set_clock(at(f"{self.today}T09:00:00Z", days=1))
            self.arxiv.today = self.today
            self.cast.announce(self.today, share)
            if self.poisoning:
                self.cast.announce_poison(self.today)

    def settle(self):
        """Let leases and back-offs run out, until the queue is empty."""
        self.install.work()
        for span in (PAST_THE_LEASE, PAST_THE_LEASE, *[timedelta(hours=1)] * 4):
            if not self.install.queued():
                break
            self.wait(span)
            self.install.work()
        self.check_nobody_waits()

    def check_nobody_waits(self):
        eager = [reader for reader in self.cast.readers if reader.schedule == "instant"]
        late = verdict.missing(eager, self.providers.ledger())
        self.check(not late, f"{len(late)} papers are late, such as {late[:3]}")

    @contextmanager
    def mid_send(self, share=0.15):
        """A new day, with the block run while the stand-ins keep some messages waiting."""
        held, go = threading.Event(), threading.Event()
        seen = count(-self.rng.randint(0, len(self.cast.readers) // 50))

        def hold(to):
            if "@" in to and next(seen) >= 0:
                held.set()
                go.wait(60)

        self.providers.meddle = hold
        self.next_day(share)
        self.install.start()
        try:
            self.install.wait(held.is_set, "a mail to be in flight")
            yield
        finally:
            self.providers.meddle = None
            go.set()

    @contextmanager
    def database_failure(self):
        began = time.monotonic()
        yield
        self.control.note("database failure", began=began)

    def killed(self):
        return Counter(event["stage"] for event in self.control.events("kill"))

    def report(self):
        ledger, killed, readers = self.providers.ledger(), self.killed(), self.cast.readers
        events = self.control.events("send", "done", "kill", "database failure")
        breaches, allowed = verdict.judge(readers, ledger, self.providers.unanswered, events)
        by_service = Counter(copy.service for copy in ledger)
        counts = {
            "Subscribers": len(readers),
            "Papers announced": self.cast.papers,
            "Papers owed, summed over subscribers": sum(
                len(r.owed) for r in readers if not r.poison
            ),
            **{f"Messages accepted: {name}": by_service[name] for name in sorted(by_service)},
            **{f"SIGKILLs in {stage}": killed[stage] for stage in STAGES},
            **self.counts,
            **allowed,
            **{name: len(cases) for name, cases in breaches.items()},
        }
        return Report(counts, breaches, self.problems, self.skipped)


def run(launcher, kind, episodes, progress=print, **options):
    """A run that fails leaves its log and journal behind, and says where."""
    folder, began, report = (
        Path(tempfile.mkdtemp(prefix="notifier-faults-")),
        time.monotonic(),
        None,
    )
    folder.chmod(0o755)  # PostgreSQL may run as another user.
    try:
        with Trial(launcher, kind, folder, **options) as trial:
            for episode in episodes:
                trial.episode = episode.__name__
                progress(f"{time.monotonic() - began:4.0f} s  {kind.name}: {trial.episode}")
                episode(trial)
            report = trial.report()
    finally:
        if report and (not report.failures or options.get("sabotage")):
            shutil.rmtree(folder)
        else:
            progress(f"The log and the journal are in {folder / 'control'}")
    return report
