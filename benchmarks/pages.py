"""A catalogue topic's page against /healthz, over real HTTP with the 2026 corpus loaded.

    python -m benchmarks.pages [--data-dir DIR] [--topics N]

The server runs in a process of its own. Each topic's page is fetched three times, each after a
/healthz: for the first time ever, from the cache, and once its cache entry has expired.
"""

import argparse
import http.client
import multiprocessing
import random
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import event, func, select

from benchmarks.corpus import CORPUS
from notifier.operations.health import LAST_TICK
from notifier.settings import Settings
from notifier.sources.files import import_file
from notifier.store import state
from notifier.store.tables import papers
from notifier.topics.library import Library
from notifier.topics.matching import match
from notifier.web.server import serving

TARGET = 10  # times the latency of /healthz
KINDS = ("first visit", "cached", "expired")


def load(settings):
    """Import and match the corpus, unless that is done. Returns a time on its last day."""
    with closing(Library(settings)) as library:
        newest = select(func.max(papers.c.day))
        with library.db.read() as conn:
            empty = conn.scalar(newest) is None
        if empty:
            import_file(library.db, CORPUS / "papers-2026.jsonl.gz")
        with library.db.read() as conn:
            day = conn.scalar(newest)
        now = datetime(day.year, day.month, day.day, 9, tzinfo=UTC)
        match(library, now)
        with library.db.write() as conn:
            state.put(conn, LAST_TICK, now.isoformat())  # or /healthz would answer 503
        return now, [entry.slug for entry in library.catalogue.entries]


def serve(settings, now, pipe):
    """Each message moves the clock, and is answered with the CPU time and queries so far."""
    library, queries = Library(settings), []

    @event.listens_for(library.db.engine, "before_cursor_execute")
    def count(*_):
        if threading.current_thread().name != "catch-up":
            queries.append(None)

    with serving(library, lambda: now, "127.0.0.1", 0) as url:
        pipe.send(url)
        while (seconds := pipe.recv()) is not None:
            now += timedelta(seconds=seconds)
            pipe.send((time.process_time(), len(queries)))


def measure(pipe, slugs):
    connection = http.client.HTTPConnection(pipe.recv().removeprefix("http://"))

    def meter(seconds=0):
        pipe.send(seconds)
        return pipe.recv()

    def fetch(path):
        cpu, queries = meter()
        began = time.perf_counter()
        connection.request("GET", path)
        response = connection.getresponse()
        body = response.read()
        latency = time.perf_counter() - began
        if response.status != 200:
            raise SystemExit(f"{path} answered {response.status}: {body[:200]}")
        cpu_after, queries_after = meter()
        return 1000 * latency, 1000 * (cpu_after - cpu), queries_after - queries

    fetch("/healthz"), fetch(f"/topics/{slugs[0]}")  # compiles the templates
    samples = defaultdict(list)
    for slug in slugs[1:]:
        for kind in KINDS:
            if kind == "expired":
                meter(61)
            samples["/healthz"].append(fetch("/healthz"))
            samples[kind].append(fetch(f"/topics/{slug}"))
        meter(-61)
    return samples


def report(samples):
    base = statistics.median(latency for latency, _, _ in samples["/healthz"])
    print(f"{'':12} {'median ms':>10} {'p95 ms':>8} {'x healthz':>10} {'CPU ms':>8}  queries")
    for kind, rows in samples.items():
        latencies, cpu, queries = zip(*rows, strict=True)
        median, p95 = statistics.median(latencies), statistics.quantiles(latencies, n=20)[-1]
        figures = f"{median:10.1f} {p95:8.1f} {median / base:10.1f} {statistics.median(cpu):8.1f}"
        over = "  over the target" * (median > TARGET * base)
        print(f"{kind:12} {figures}  {sorted(set(queries))}{over}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data-dir", type=Path, help="keep the loaded corpus here between runs")
    parser.add_argument("--topics", type=int, default=100, help="how many, drawn at random")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(
            data_dir=options.data_dir or Path(scratch),
            database_url=None,
            public_url="https://papers.example.org",
        )
        now, slugs = load(settings)
        ours, theirs = multiprocessing.Pipe()
        spawn = multiprocessing.get_context("spawn")
        server = spawn.Process(target=serve, args=(settings, now, theirs), daemon=True)
        server.start()
        report(measure(ours, random.Random(0).sample(slugs, options.topics + 1)))
        ours.send(None)
        server.join()


if __name__ == "__main__":
    main()
