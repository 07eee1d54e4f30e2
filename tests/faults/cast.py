"""Invented subscribers and papers, and who is owed which. Nothing here asks the product."""

from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count

from tests.standins import arxiv
from tests.world import SUBJECTS, as_row, follows_toml, invent

AUTHORS = [f"Ada Example{first}{second}" for first in "abcd" for second in "efghi"]
CATEGORIES = ("cs.DL", "math.HO", "stat.OT", "q-fin.GN", "astro-ph.IM", "cs.OS")
SCHEDULES = (*["instant"] * 5, *["daily 06:00"] * 4, "weekly mon,thu 06:00")
ZONES = ("UTC", "Europe/Berlin", "Asia/Shanghai")  # 06:00 comes before the harness's 09:00 UTC
POISONER = "Grace Poisonexample"  # whom the poisonous destinations follow, and nobody else
POISONS = {
    "email": ("unknown", "blocked", "dropping", "rejecting"),
    "slack": ("archived", "failing"),
    "webhook": ("gone", "dropping"),
}


@dataclass
class Reader:
    channel: str
    to: str  # as the ledgers name it
    address: str  # as the follows file does
    follows: dict
    schedule: str = "instant"
    timezone: str = "UTC"
    poison: str = ""
    owed: set = field(default_factory=set)
    left_at: float | None = None  # when it unsubscribed, on the monotonic clock

    def wants(self, topic, row):
        about = {topic, *row["authors"], *row["categories"].split()}
        return any(name in about for names in self.follows.values() for name in names)

    @property
    def entry(self):
        key = {"webhook": "slack_webhook"}.get(self.channel, self.channel)
        when = {"schedule": self.schedule, "timezone": self.timezone}
        return {key: self.address, **self.follows, **when, "max_papers": 100}


class Cast:
    def __init__(self, size, rng, source, slack):
        self._rng, self._arxiv, self._slack = rng, source, slack
        self._numbers, self._recent = count(1), []
        self.papers = 0
        poisoned = [
            Reader(channel, *self._place(channel, n), {"authors": [POISONER]}, poison=poison)
            for channel, poisons in POISONS.items()
            for n, poison in enumerate(poisons, size)
        ]
        self.readers = poisoned + [self._reader(n) for n in range(size)]
        self.by_name = {reader.to: reader for reader in self.readers}

    @property
    def follows_file(self):
        return follows_toml(*(reader.entry for reader in self.readers))

    @property
    def catalogue(self):
        entry = '[[topic]]\nname = "{0}"\ndescription = "{0}."\nfield = "Invented"\n'
        return "".join(map(entry.format, SUBJECTS))

    def past(self, today):
        """Papers from before any follow's reach, which nobody is owed."""
        for topic in (*SUBJECTS, "Sundry Matters"):
            for age in range(20, 44, 2):
                self._arxiv.add(self._row(topic, today - timedelta(days=age)))

    def announce(self, day, share=1.0):
        """A day of arXiv, with news for about this share of the follows."""
        for topic in SUBJECTS:
            if self._rng.random() < share:
                self._publish(topic, self._row(topic, day))
        for author in self._rng.sample(AUTHORS, max(round(share * len(AUTHORS)), 2)):
            listed = self._rng.sample(CATEGORIES, self._rng.choice((0, 0, 0, 1, 2)))
            fields = {"authors": (author, "Second Author"), "categories": ("cs.LG", *listed)}
            self._publish(None, self._row("Sundry Matters", day, **fields))
        for row in self._recent[:2]:  # A new version is no news.
            if row["date"] < str(day):
                self._arxiv.revise(row["id"], day, comments=f"Revised on {day}")
        del self._recent[:-5]

    def announce_poison(self, day):
        """A paper for the poisonous destinations, hostile ones for others, and a broken record."""
        self._publish(None, self._row("Sundry Matters", day, authors=(POISONER,)))
        crowd = tuple(f"Member Number{n}" for n in range(3000))
        for fields in (
            {"authors": (AUTHORS[0], *crowd), "title": "Long " * 80},
            {"authors": (AUTHORS[1],), "abstract": "\\frac{" * 400 + "$ <!channel> </td> \u202e %"},
        ):
            self._publish(None, self._row("Sundry Matters", day, **fields))
        self._arxiv.add(arxiv.paper(f"not an id {next(self._numbers)}", day, title=""))

    def _row(self, topic, day, **fields):
        return as_row(invent(topic, day, next(self._numbers), **fields))

    def _publish(self, topic, row):
        self._arxiv.add(row)
        self._recent.append(row)
        self.papers += 1
        for reader in self.readers:
            if reader.left_at is None and reader.wants(topic, row):
                reader.owed.add(row["id"])

    def _reader(self, n):
        rng = self._rng
        channel = {0: "slack", 1: "slack", 2: "webhook"}.get(n % 10, "email")
        follows = {"authors": [rng.choice(AUTHORS)]}
        if rng.random() < 0.4:
            follows["topics"] = [rng.choice(list(SUBJECTS))]
        if rng.random() < 0.3:
            follows["categories"] = [rng.choice(CATEGORIES)]
        when = rng.choice(SCHEDULES), rng.choice(ZONES)
        return Reader(channel, *self._place(channel, n), follows, *when)

    def _place(self, channel, n):
        if channel == "email":
            return (f"reader{n}@example.org",) * 2
        if channel == "webhook":
            return f"hook{n}", self._slack.add_webhook(f"hook{n}")
        return (f"U0{n:08}" if n % 2 else self._slack.add_channel(f"room{n}"),) * 2
