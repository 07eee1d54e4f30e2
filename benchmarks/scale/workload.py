"""The papers, topics and subscribers of the benchmark, and stores that hold them."""

import gzip
import json
import os
import random
import re
import shutil
from collections import Counter
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property
from itertools import accumulate

from sqlalchemy import select, update

from benchmarks.corpus import CORPUS
from notifier.clock import day_of, system_clock
from notifier.digests.compose import compose
from notifier.follows.file import Listed
from notifier.follows.schedule import DEFAULT, Schedule
from notifier.follows.sync import apply
from notifier.settings import Settings
from notifier.sources.files import import_file
from notifier.store.tables import matches, outbox, papers
from notifier.topics import catalogue, registry
from notifier.topics.library import Library
from notifier.topics.matching import match
from notifier.topics.spec import TopicSpec
from notifier.topics.words import is_stopword

PAPERS = CORPUS / "papers-2026.jsonl.gz"
NEW_DAY = 1900
WEEK = timedelta(days=7)


def library_at(folder):
    return closing(Library(Settings(data_dir=folder)))


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def copied(source, target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target)
    os.sync()  # or the next timed commit would wait for the copy to reach the disk
    return target


class Workload:
    """Celery runs on the real clock, so the corpus is moved to end today."""

    def __init__(self, folder, topics, subscribers):
        self.folder, self.topic_count, self.most_subscribers = folder, topics, subscribers
        self.sizes = subscribers // 10, subscribers
        self.now = system_clock()
        with gzip.open(PAPERS, "rt", encoding="utf-8") as file:
            rows = sorted(map(json.loads, file), key=lambda row: (row["date"], row["id"]))
        shift = day_of(self.now) - date.fromisoformat(rows[-1]["date"])
        self.rows = [row | {"date": str(date.fromisoformat(row["date"]) + shift)} for row in rows]
        self.past, self.new_day = self.rows[:-NEW_DAY], self.rows[-NEW_DAY:]

    @cached_property
    def names(self):
        """The catalogue's topics and the commonest title phrases, the busiest first."""
        known, counts = catalogue.load(), Counter()
        for row in self.rows:
            words = re.findall(r"[a-z][a-z0-9-]+|[^a-z\s]", row["title"].lower())
            for size in (2, 3):
                phrases = (words[i : i + size] for i in range(len(words) - size + 1))
                counts.update(
                    " ".join(p) for p in phrases if not any(len(w) < 2 or is_stopword(w) for w in p)
                )
        busy = Counter({entry.name: 1 for entry in known.entries})
        for phrase, count in counts.most_common(3 * self.topic_count):
            entry = known.find(phrase)
            busy[entry.name if entry else phrase] += count
        listed = {entry.name for entry in known.entries}
        free = [name for name, _ in busy.most_common() if name not in listed]
        chosen = listed | set(free[: max(self.topic_count - len(listed), 0)])
        self.unfollowed = free[self.topic_count :]
        return [name for name, _ in busy.most_common() if name in chosen]

    def subscribers(self, library, count):
        """Each has 1 to 8 follows, drawn Zipf-wise. Every tenth has judged one of their cards."""
        rng, schedule = random.Random(1), Schedule.parse(DEFAULT)
        specs = [TopicSpec(name) for name in self.names]
        weights = list(accumulate(1 / rank for rank in range(1, len(specs) + 1)))
        cards = self._cards(library, specs)
        for number in range(count):
            own = list(dict.fromkeys(rng.choices(specs, cum_weights=weights, k=rng.randint(1, 8))))
            if number % 10 == 0 and (seen := cards[own[0]]):
                own[0] = replace(own[0], **{rng.choice(["liked", "disliked"]): (rng.choice(seen),)})
            yield Listed("email", f"reader{number}@example.org", schedule, "UTC", 20, tuple(own))

    def _cards(self, library, specs):
        """Each topic's five best papers up to last week."""
        m, today, cards = matches.c, day_of(self.now), {}
        with library.db.write() as conn:
            for spec, pk in registry.ensure(conn, specs, library.catalogue, today).items():
                best = select(papers.c.id).join(matches, m.paper_pk == papers.c.pk)
                best = best.where(m.topic_pk == pk, m.day <= today - WEEK)
                order = (m.day < today - 2 * WEEK, m.score.desc(), m.paper_pk)
                cards[spec] = conn.scalars(best.order_by(*order).limit(5)).all()
        return cards

    def learn(self, library, specs):
        with library.db.write() as conn:
            registry.ensure(conn, specs, library.catalogue, day_of(self.now))
        report = match(library, self.now)
        assert not report.errors, report.errors
        return report.topics

    def store(self, library, rows):
        path = write_rows(self.folder / "rows.jsonl", rows)
        assert import_file(library.db, path).new == len(rows)

    def kept(self, name, make):
        """A store that is made once. A later run with the same `--keep` folder reuses it."""
        folder, draft = self.folder / name, self.folder / "draft"
        if not folder.exists():
            print(f"Preparing the store {name!r}", flush=True)
            shutil.rmtree(draft, ignore_errors=True)
            make(draft)
            draft.rename(folder)
        return folder

    def before_the_new_day(self):
        """All papers but the last day's, with every topic learned, private ones included."""

        def make(folder):
            with library_at(folder) as library:
                self.store(library, self.past)
                self.learn(library, map(TopicSpec, self.names))
                everyone = self.subscribers(library, self.most_subscribers)
                self.learn(library, {spec for entry in everyone for spec in entry.follows})

        return self.kept("learned", make)

    def monday(self, count):
        """The new day is matched, and `count` subscribers who got a digest last week are due."""
        learned = self.before_the_new_day()

        def make(folder):
            with library_at(copied(learned, folder)) as library:
                everyone, last_week = list(self.subscribers(library, count)), self.now - WEEK
                for start in range(0, count, 2000):
                    with library.db.write() as conn:
                        apply(conn, library.catalogue, everyone[start : start + 2000], last_week)
                compose(library, last_week)
                with library.db.write() as conn:
                    conn.execute(update(outbox).values(state="sent", due_at=None))
                self.store(library, self.new_day)
                match(library, self.now)

        return self.kept(f"monday-{count}", make)
