"""Importing, matching and searching."""

import shutil
import statistics
import time
from datetime import date, timedelta
from functools import cache
from urllib.parse import quote

from benchmarks.scale import baselines
from benchmarks.scale.measuring import memory, middle_round, report, timed, timed_command
from benchmarks.scale.sink import sink
from benchmarks.scale.workload import PAPERS, copied, library_at, write_rows
from notifier.sources.files import import_file
from notifier.topics.matching import match
from notifier.topics.spec import TopicSpec
from tests.processes import http_status, service
from tests.servers import wait_for
from tests.world import follows_toml

GROWTH_TOPICS = 1000


@cache
def _svm(load):
    return baselines.Svm(load.rows)


def _svm_seconds(load):
    return _svm(load).seconds_per_topic(load.names[:: len(load.names) // 15])


def importing(load):
    def measure():
        fts5 = baselines.fts5_insert(load.folder / "fts5.db", load.rows)
        folder = load.folder / "imported"
        shutil.rmtree(folder, ignore_errors=True)
        seconds, peak = timed_command("import", PAPERS, env={"NOTIFIER_DATA_DIR": folder})
        return seconds / fts5, f"{seconds:.1f} s and {peak:.0f} MB; FTS5 {fts5:.1f} s"

    work = f"Import and index {len(load.rows):,} papers / FTS5"
    report(work, *middle_round(measure), at_most=5, aim=2)


def _new_day(load, source):
    """Seconds to store the day and to index and match it, and what was matched."""
    path = write_rows(load.folder / "day.jsonl", load.new_day)
    with library_at(copied(source, load.folder / "scratch")) as library:
        match(library, load.now)
        storing, _ = timed(lambda: import_file(library.db, path))
        matching, done = timed(lambda: match(library, load.now))
    return storing, matching, done


def new_day(load):
    def measure():
        _, seconds, done = _new_day(load, load.before_the_new_day())
        each, svm = seconds / done.topics, _svm_seconds(load)
        figures = f"{seconds:.1f} s for {done.topics:,} topics and {done.matches:,} matches"
        return svm / each, f"{figures}, {each * 1000:.2f} ms a topic; SVM {svm * 1000:.0f} ms"

    report("SVM / matching a new day, per topic", *middle_round(measure), at_least=300, aim=2000)


def free_text(load):
    folder = copied(load.before_the_new_day(), load.folder / "scratch")
    svm, names, seconds = _svm_seconds(load), load.unfollowed[:16], []
    with service("serve", env={"NOTIFIER_DATA_DIR": folder}) as server:
        for name in names:
            took, status = timed(lambda n=name: http_status(f"{server.url}/search?q={quote(n)}"))
            assert status == 200
            seconds.append(took)
    median = statistics.median(seconds[1:])
    figures = f"{median * 1000:.0f} ms a page, the server's first {seconds[0] * 1000:.0f} ms"
    figures += f"; SVM {svm * 1000:.0f} ms"
    report("SVM / first results for a new topic", figures, svm / median, at_least=3, aim=10)


def growth(load):
    """The larger store has nine more copies of the papers, under other ids, in earlier quarters."""

    def store_of(copies):
        def make(folder):
            with library_at(folder) as library:
                for back in reversed(range(copies)):
                    load.store(library, [_moved(row, back) for row in load.past])
                load.learn(library, map(TopicSpec, load.names[:GROWTH_TOPICS]))

        return load.kept(f"papers-x{copies}", make)

    stores = [store_of(1), store_of(10)]
    small, large = (min(sum(_new_day(load, store)[:2]) for _ in range(2)) for store in stores)
    figures = f"{small:.1f} s with {len(load.past):,} papers stored, {large:.1f} s with ten times"
    report("A day's ingest and matching, 10 times the store", figures, large / small, at_most=2)


def _moved(row, back):
    day = date.fromisoformat(row["date"]) - back * timedelta(weeks=12)
    return row | {"id": f"{int(row['id'][:2]) - back}{row['id'][2:]}", "date": str(day)}


def idling(load):
    def make(folder):
        with library_at(folder) as library:
            load.store(library, load.rows)

    folder = copied(load.kept("papers", make), load.folder / "scratch")
    file = load.folder / "one-person.toml"
    file.write_text(follows_toml({"email": "ada@example.org", "topics": load.names[10:15]}))
    env = {"NOTIFIER_DATA_DIR": folder, "NOTIFIER_FOLLOWS_FILE": file}
    with sink() as server, service("run", "--offline", env=env | server.env) as run:
        wait_for(lambda: server.mails, "the first digest", 1200)
        time.sleep(5)
        now, peak = (memory(run.popen.pid, field) for field in ("VmRSS", "VmHWM"))
    report("A one-person run, idle", f"at most {peak:.0f} MB before", now, at_most=300, unit=" MB")
