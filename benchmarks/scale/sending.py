"""Composing, recording and sending Monday's digests in one process."""

import statistics
import time
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple

from sqlalchemy import select

from benchmarks.scale import baselines
from benchmarks.scale.measuring import report, timed, timed_command
from benchmarks.scale.sink import sink
from benchmarks.scale.workload import WEEK, copied, library_at
from notifier import pipeline
from notifier.clock import system_clock
from notifier.settings import Settings
from notifier.store.tables import outbox, papers
from notifier.topics.library import Library
from tests.processes import service
from tests.standins.slack import SlackStandIn
from tests.standins.slack_member import Member

PUBLIC = {"NOTIFIER_PUBLIC_URL": "https://papers.example.org"}


class Run(NamedTuple):
    mails: int
    seconds: float
    kilobytes: float  # of a mail
    cards: float  # in a mail
    peak: float  # megabytes of the largest process

    @property
    def rate(self):
        return self.mails / self.seconds


def checked_run(settings, server, seconds, peak):
    """A run counts only if each of this week's digests was sent, and as many mails arrived."""
    o, cards = outbox.c, []
    new = select(o.state, o.content).where(o.created_at > system_clock() - WEEK / 2)
    with closing(Library(settings)) as library, library.db.read() as conn:
        for state, content in conn.execute(new.execution_options(yield_per=1000)):
            assert state == "sent", state
            cards.append(sum(len(section["cards"]) for section in content["sections"]))
    assert server.mails == len(cards), (server.mails, len(cards))
    return Run(server.mails, seconds, server.kilobytes_a_mail, statistics.mean(cards), peak)


def _fresh(load, count):
    folder = copied(load.monday(count), load.folder / "scratch")
    return folder, PUBLIC | {"NOTIFIER_DATA_DIR": folder}


def _tick(env, latency=0.0):
    with sink(latency) as server:
        seconds, peak = timed_command("tick", "--offline", env=env | server.env)
        return checked_run(Settings(data_dir=env["NOTIFIER_DATA_DIR"]), server, seconds, peak)


def _idle_tick(load, folder):
    with library_at(folder) as library:
        idle = lambda: pipeline.tick(library, lambda: load.now, offline=True)  # noqa: E731
        return statistics.median(timed(idle)[0] for _ in range(20))


@cache
def _sample(load):
    """The papers of 2,000 of the digests that the product composed last week."""
    by_id = {row["id"]: row for row in load.rows}
    with library_at(load.monday(load.sizes[0])) as library, library.db.read() as conn:
        rows = {pk: by_id[id_] for pk, id_ in conn.execute(select(papers.c.pk, papers.c.id))}
        contents = conn.scalars(select(outbox.c.content).order_by(outbox.c.pk.desc()).limit(2000))
        return [[rows[c[0]] for s in each["sections"] for c in s["cards"]] for each in contents]


def beside_the_baselines(load, work, send):
    """Report the run that `send` makes, against the plain loop's mean from before and after."""
    digests = _sample(load)
    with sink() as server:
        before = baselines.plain_loop(server.port, digests)
        run = send()
        loop = (before + baselines.plain_loop(server.port, digests)) / 2
        limit = max(baselines.wire_limit(server.port) for _ in range(3))
    figures = f"{run.rate:,.0f}/s with {run.cards:.1f} cards"
    figures += f" ({run.mails:,} of {run.kilobytes:.0f} KB in {run.seconds:.1f} s)"
    figures += f"; loop {loop:,.0f}/s with {statistics.mean(map(len, digests)):.1f} cards"
    report(f"Send / plain loop, {work}", figures, run.rate / loop, at_least=1.5)
    report("  share of the wire's limit", f"limit {limit:,.0f}/s", run.rate / limit, aim=0.5)
    report("  peak memory", "", run.peak, at_most=1000, unit=" MB")
    return run


def report_growth(work, small, large):
    report(f"Time for ten times as many, {work}", "", large.seconds / small.seconds, at_most=11)


def one_process(load):
    runs = []
    for count in load.sizes:
        folder, env = _fresh(load, count)
        runs.append(beside_the_baselines(load, f"SQLite, {count:,}", partial(_tick, env)))
        report("  a tick with nothing due", "", _idle_tick(load, folder) * 1000, unit=" ms")
    report_growth("SQLite", *runs)


def slow_provider(load):
    for count in load.sizes:
        rate = _tick(_fresh(load, count)[1], latency=0.1).rate
        work = f"With 100 ms of latency / serial, {count:,}"
        report(work, f"{rate:,.0f}/s", rate / 10, at_least=20)
    paced = _fresh(load, load.sizes[0])[1] | {"NOTIFIER_MAIL_RATE": 100}
    rate = _tick(paced, latency=0.1).rate
    report(f"  with a rate of 100 set, {load.sizes[0]:,}", "", rate, at_most=100, unit="/s")


def slash_command(load):
    count, seconds = load.sizes[0], []
    _, env = _fresh(load, count)
    with (
        sink() as server,
        SlackStandIn() as slack,
        service(
            "run", "--offline", env=env | server.env | slack.env | {"NOTIFIER_SLACK_APP_TOKEN": ""}
        ) as run,
    ):
        member = Member(slack, "U0ADA", door=run.url)
        while "Composed" not in run.log:
            seconds.append(timed(lambda: member.type("list"))[0])
            time.sleep(0.3)
    figures = f"the slowest of {len(seconds)}, while {server.mails:,} digests went out"
    report("Acknowledging a slash command", figures, max(seconds), at_most=3, unit=" s")
