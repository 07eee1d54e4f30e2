"""Monday's digests through PostgreSQL, Redis and Celery."""

import time
from collections import defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path

import psycopg

from benchmarks.scale.measuring import memory, timed
from benchmarks.scale.sending import PUBLIC, beside_the_baselines, checked_run, report_growth
from benchmarks.scale.sink import sink
from notifier.settings import Settings
from tests.processes import Fleet, notifier
from tests.servers import Postgres, Redis, wait_for


def fleet(load):
    runs = defaultdict(list)
    for count in load.sizes:
        with closing(Postgres(durable=True)) as postgres:
            env = PUBLIC | {"NOTIFIER_DATA_DIR": load.folder / "fleet"}
            template = _restored(load, count, postgres, env)
            for workers, name in ((1, "1 worker"), (2, "2 workers")):
                with psycopg.connect(postgres.url(), autocommit=True) as conn:
                    conn.execute(f"CREATE DATABASE run{workers} TEMPLATE {template}")
                    conn.execute("CHECKPOINT")  # or the copy would reach the disk during the run
                send = partial(_through_celery, env, postgres.url(f"run{workers}"), workers)
                runs[name].append(
                    beside_the_baselines(load, f"PostgreSQL, {name}, {count:,}", send)
                )
    for name, both in runs.items():
        report_growth(f"PostgreSQL, {name}", *both)


def _restored(load, count, postgres, env):
    """The name of a database with Monday's store, in which nobody is due yet."""
    backup, url = load.folder / f"monday-{count}.backup", postgres.new_database()
    if not backup.exists():
        notifier("backup", backup, env={"NOTIFIER_DATA_DIR": load.monday(count)})
    notifier("restore", backup, env=env | {"NOTIFIER_DATABASE_URL": url})
    with psycopg.connect(url, autocommit=True) as conn:
        conn.execute("UPDATE subscriber SET due_at = now() + interval '1 day', awaits_rev = NULL")
        conn.execute("VACUUM ANALYZE")
    return url.rpartition("/")[2]


def _through_celery(env, url, workers):
    """From the moment that everyone falls due until the last outcome is recorded."""
    broker = Redis()
    env = env | {"NOTIFIER_DATABASE_URL": url, "NOTIFIER_REDIS_URL": broker.url}
    try:
        with (
            sink() as server,
            Fleet(
                env | server.env | {"NOTIFIER_TICK_SECONDS": 1}, workers, concurrency=1
            ) as running,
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
            peak = max(memory(pid, "VmHWM") for each in running.workers for pid in _pool(each))
            settings = Settings(data_dir=env["NOTIFIER_DATA_DIR"], database_url=url)
            return checked_run(settings, server, seconds, peak)
    finally:
        broker.stop()


def _pool(worker):
    pid = worker.popen.pid
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
