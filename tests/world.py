"""A small install for tests: invented papers, a follows file, ticks and a mailbox."""

import json
import random
import re
from datetime import date, datetime, timedelta
from itertools import count

from notifier import pipeline
from notifier.follows import subscribers
from notifier.papers.paper import Paper
from notifier.store import papers as paper_store
from notifier.topics.library import Library

MONDAY = "2026-07-20T09:00:00Z"
ADA, GRACE = "ada@example.org", "grace@example.org"
DECODING, HOLES, PROTEINS = "Speculative Decoding", "Black Holes", "Protein Design"

# A topic's category, and the words that its papers draw on.
SUBJECTS = {
    DECODING: ("cs.CL", "draft acceptance tokens latency verifier speedup serving batch"),
    HOLES: ("gr-qc", "horizon spin accretion merger ringdown geodesics entropy shadow"),
    PROTEINS: ("q-bio.BM", "enzyme binder backbone residues folding antibody helix affinity"),
    "Knot Invariants": ("math.GT", "braid genus polynomial surgery cobordism links torus crossing"),
    "Wage Dynamics": ("econ.GN", "labour firms households survey earnings unions tenure panel"),
    "Soil Moisture": ("physics.geo-ph", "rainfall radar drought runoff basin clay season sensor"),
}


def at(moment, **later):
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return moment + timedelta(**later)


def ids_in(text):
    """The papers that a mail's text links to, in order, with any repeats."""
    return re.findall(r"arxiv\.org/abs/(\d{4}\.\d{4,5})", text)


def invent(topic, day, number, **fields):
    """A paper that is plainly on its topic, the same for the same number."""
    category, words = SUBJECTS.get(topic, ("cs.LG", "method results study analysis bounds tasks"))
    a, b, c, d = random.Random(number).sample(words.split(), 4)
    day = date.fromisoformat(str(day))
    values = {
        "id": f"{day:%y%m}.{number:05}",
        "title": f"{topic}: {a} and {b}, part {number}",
        "abstract": f"We study {topic.lower()} through {a} and {c}. The {d} improves on {b}.",
        "authors": ("First Author", "Second Author"),
        "categories": (category,),
        "day": day,
    }
    return Paper(**values | fields)


def as_row(paper):
    """For a JSON Lines file or the arXiv stand-in."""
    row = {name: getattr(paper, name) for name in ("id", "title", "abstract", "comments")}
    listed = {"authors": list(paper.authors), "categories": " ".join(paper.categories)}
    return row | listed | {"date": paper.day.isoformat()}


def follows_toml(*entries, extra=""):
    """Each entry is a dict of one [[subscriber]]."""
    tables = (
        "[[subscriber]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in e.items())
        for e in entries
    )
    return "# follows\n" + "\n".join(tables) + extra


class World:
    """Starts with some old papers on every subject, from before any follow's reach."""

    def __init__(self, settings, mailbox=None):
        self.file = settings.data_dir.parent / "follows.toml"
        self.library = Library(settings)
        self.db, self.settings, self.mailbox = self.library.db, settings, mailbox
        self._begin()

    def _begin(self):
        self._numbers, self._read = count(1), 0
        self.store(*(self.paper(topic, "2026-03-02") for topic in SUBJECTS for _ in range(12)))

    def close(self):
        self.library.close()

    def paper(self, topic, day, **fields):
        return invent(topic, day, next(self._numbers), **fields)

    def store(self, *papers):
        paper_store.upsert(self.db, papers)
        return [paper.id for paper in papers]

    def announce(self, topic, day, number=1, **fields):
        """Store new papers, and return their ids."""
        return self.store(*(self.paper(topic, day, **fields) for _ in range(number)))

    def follows(self, *entries, extra=""):
        """Write follows.toml in the test's working directory."""
        self.file.write_text(follows_toml(*entries, extra=extra), encoding="utf-8")

    def tick(self, now=MONDAY, *, offline=True, **later):
        return pipeline.tick(self.library, lambda: at(now, **later), offline=offline)

    def mail(self):
        """What the mailbox got since the last look."""
        fresh, self._read = self.mailbox.messages[self._read :], len(self.mailbox.messages)
        return fresh

    def sent(self, now=MONDAY, **later):
        """Tick, and return the sorted ids of each recipient's new mail."""
        report = self.tick(now, **later)
        assert not report.errors
        assert not report.follows.error
        fresh = self.mail()
        assert len({mail.to for mail in fresh}) == len(fresh), "two mails to one address"
        return {mail.to: sorted(ids_in(mail.text)) for mail in fresh}

    def subscriber(self, address=ADA, channel="email"):
        with self.db.read() as conn:
            return subscribers.find(conn, channel, address)
