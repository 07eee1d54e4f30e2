"""Composing, recording and sending Monday's digests."""

import statistics
import time
from contextlib import closing

import psycopg
from sqlalchemy import select

from benchmarks.scale import baselines
from benchmarks.scale.measuring import report, timed, timed_command
from benchmarks.scale.sink import sink
from benchmarks.scale.workload import copied, library_at
from notifier import pipeline
from notifier.store.tables import outbox, papers
from tests.processes import Fleet, notifier, service
from tests.servers import Postgres, Redis, wait_for
from tests.standins.slack import SlackStandIn
from tests.standins.slack_member import Member

PUBLIC = {"NOTIFIER_PUBLIC_URL": "https://papers.example.org"}
_baseline = {}


def _fresh(load, count):
    folder = copied(load.monday(count), load.folder / "scratch")
    return folder, PUBLIC | {"NOTIFIER_DATA_DIR": folder}


def _tick(load, count, latency=0.0):
    folder, env = _fresh(load, count)
    with sink(latency) as server:
        seconds, peak = timed_command("tick", "--offline", env=env | server.env)
        return folder, seconds, peak, server.mails


def _idle_tick(load, folder):
    with library_at(folder) as library:
        idle = lambda: pipeline.tick(library, lambda: load.now, offline=True)  # noqa: E731
        return statistics.median(timed(idle)[0] for _ in range(20))


def _plain_loop(load, folder):
    """The baselines' rates. The loop sends the very papers of the product's last 2,000 digests."""
    by_id = {row["id"]: row for row in load.rows}
    with library_at(folder) as library, library.db.read() as conn:
        rows = {pk: by_id[id_] for pk, id_ in conn.execute(select(papers.c.pk, papers.c.id))}
        contents = conn.scalars(select(outbox.c.content).order_by(outbox.c.pk.desc()).limit(2000))
        digests = [[rows[c[0]] for s in each["sections"] for c in s["cards"]] for each in contents]
    with sink() as server:
        rates = baselines.plain_loop(server.port, digests), baselines.wire_limit(server.port)
    _baseline["loop"] = rates[0]
    return *rates, statistics.mean(map(len, digests))


def one_process(load):
    results = []
    for count in (load.most_subscribers // 10, load.most_subscribers):
        folder, seconds, peak, mails = _tick(load, count)
        loop, limit, cards = _plain_loop(load, folder)
        rate = mails / seconds
        figures = f"{rate:,.0f}/s ({mails:,} digests of {cards:.1f} cards in {seconds:.1f} s)"
        report(
            f"Send / plain loop, SQLite, {count:,}",
            f"{figures}; loop {loop:,.0f}/s",
            rate / loop,
            at_least=1.5,
        )
        report("  share of the wire's limit", f"limit {limit:,.0f}/s", rate / limit)
        report("  peak memory", "", peak, at_most=1000, unit=" MB")
        report("  a tick with nothing due", "", _idle_tick(load, folder) * 1000, unit=" ms")
        results.append(seconds)
    report("Time for ten times the subscribers", "", results[1] / results[0], at_most=11)


def slow_provider(load):
    _, seconds, _, mails = _tick(load, load.most_subscribers // 10, latency=0.1)
    report(
        "With 100 ms of latency / serial",
        f"{mails / seconds:,.0f}/s",
        mails / seconds / 10,
        at_least=20,
    )


def slash_command(load):
    count, seconds = load.most_subscribers // 10, []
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


def fleet(load):
    count = load.most_subscribers // 10
    if not _baseline:
        _plain_loop(load, load.monday(count))
    backup = load.folder / f"monday-{count}.backup"
    if not backup.exists():
        notifier("backup", backup, env={"NOTIFIER_DATA_DIR": load.monday(count)})
    with closing(Postgres(durable=True)) as postgres:
        url = postgres.new_database()
        env = PUBLIC | {"NOTIFIER_DATA_DIR": load.folder / "fleet", "NOTIFIER_DATABASE_URL": url}
        notifier("restore", backup, env=env)
        with psycopg.connect(url, autocommit=True) as conn:
            conn.execute("UPDATE subscriber SET due_at = now() + interval '1 day'")
            conn.execute("VACUUM ANALYZE")
        for workers in (1, 2):
            with psycopg.connect(postgres.url(), autocommit=True) as conn:
                conn.execute(f"CREATE DATABASE run{workers} TEMPLATE {url.rpartition('/')[2]}")
            mails, seconds = _through_celery(env, postgres.url(f"run{workers}"), workers)
            figures = f"{mails / seconds:,.0f}/s ({mails:,} digests in {seconds:.1f} s)"
            work = f"Send / plain loop, PostgreSQL, {workers} worker{'s' * (workers > 1)}"
            report(work, figures, mails / seconds / _baseline["loop"], at_least=1.5)


def _through_celery(env, url, workers):
    """From the moment that everyone falls due until the last outcome is recorded."""
    broker = Redis()
    env = env | {"NOTIFIER_DATABASE_URL": url, "NOTIFIER_REDIS_URL": broker.url}
    try:
        with (
            sink() as server,
            Fleet(env | server.env | {"NOTIFIER_TICK_SECONDS": 1}, workers, concurrency=1),
            psycopg.connect(url, autocommit=True) as conn,
        ):

            def any_row(query):
                return conn.execute(f"SELECT EXISTS ({query})").fetchone()[0]

            def done():
                time.sleep(0.2)
                due = any_row("SELECT FROM subscriber WHERE due_at < '2002-01-01'")
                return not due and not any_row(
                    "SELECT FROM outbox WHERE state IN ('pending', 'sending')"
                )

            wait_for(lambda: any_row("SELECT FROM state WHERE key = 'last_tick'"), "a tick", 900)
            conn.execute("UPDATE subscriber SET due_at = '2001-01-01'")
            seconds, _ = timed(lambda: wait_for(done, "the digests", 3600))
            return server.mails, seconds
    finally:
        broker.stop()
