"""Working out the next digests of a batch of subscribers, in a fixed number of queries.

A follow's cursor says which matches to look at. The papers of earlier digests are then taken
out, so a paper is never sent twice, even by way of another follow or a later cross-listing.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Integer, func, select

from notifier.clock import day_of
from notifier.digests.choosing import Share, share_out
from notifier.digests.content import StoredDigest, StoredSection, unpack
from notifier.digests.news import News, Newsroom, Window
from notifier.follows.subscribers import LOOK_BACK, Subscriber
from notifier.store.sql import given, one_of
from notifier.store.tables import follows, outbox, papers, topics
from notifier.topics import momentum
from notifier.topics.library import Library
from notifier.topics.momentum import Backdrop, Momentum
from notifier.topics.spec import Kind


class Reading(NamedTuple):
    """A follow, with its topic's progress."""

    pk: int
    name: str
    kind: Kind
    since: date
    acronyms: dict[str, str]
    window: Window


@dataclass(frozen=True, slots=True)
class Draft:
    subscriber: Subscriber
    readings: list[Reading]
    content: StoredDigest | None  # None when there is nothing to send
    covered: list[int]


class Drafter:
    """Holds what the digests of one moment share."""

    def __init__(self, library: Library, now: datetime) -> None:
        self.now, self.today = now, day_of(now)
        self._library, self._catalogue = library, library.catalogue
        self._newsroom = Newsroom(self.today)
        self._scene: Backdrop | None = None
        self._newest: date | None = None
        self._momentum: dict[int, Momentum] = {}
        self._slugs: dict[str, str | None] = {}

    def draft(self, conn: Connection, batch: Sequence[Subscriber], matched: int) -> list[Draft]:
        """Leaves out whoever has a follow that is yet to be matched up to `matched`."""
        readings, behind = self._readings(conn, [s.pk for s in batch], matched)
        loaded = self._newsroom.load(conn, (r.window for rs in readings.values() for r in rs))
        news = {pk: [loaded[r.window].since(r.since) for r in rs] for pk, rs in readings.items()}
        earlier = _earlier(conn, news)
        self._load_momentum(conn, {window.topic_pk for window, n in loaded.items() if n.why})
        return [
            self._draft(s, readings.get(s.pk, []), news.get(s.pk, []), earlier.get(s.pk, []))
            for s in batch
            if s.pk not in behind
        ]

    def _readings(
        self, conn: Connection, pks: list[int], matched: int
    ) -> tuple[dict[int, list[Reading]], set[int]]:
        f, t = follows.c, topics.c
        of_follow = (f.subscriber_pk, f.pk, f.name, f.kind, f.since, f.covered_seq, f.covered_day)
        of_topic = (t.pk, t.fits, t.matched_rev, t.acronyms, t.error)
        query = select(*of_follow, *of_topic).join_from(follows, topics).order_by(f.pk)
        rows = conn.execute(query.where(one_of(conn, f.subscriber_pk, pks), ~f.dropped)).all()
        readings, behind = defaultdict(list), set()
        for owner, pk, name, kind, since, seq, day, topic, fits, rev, acronyms, error in rows:
            if error:
                continue  # its cursor stays, so its papers come once it is mended
            if rev < matched:
                behind.add(owner)
                continue
            # Made while the clock ran far ahead, unless stored papers show that it is behind now.
            if since > self.today and since > self._newest_day(conn):
                since = self.today - LOOK_BACK
                day, seq = since - date.resolution, None
            window = Window(topic, fits, rev, rev if seq is None else seq, day)
            readings[owner].append(Reading(pk, name, kind, since, acronyms, window))
        return readings, behind

    def _newest_day(self, conn: Connection) -> date:
        self._newest = self._newest or conn.scalar(select(func.max(papers.c.day))) or date.min
        return self._newest

    def _load_momentum(self, conn: Connection, topic_pks: set[int]) -> None:
        if missing := topic_pks - self._momentum.keys():
            self._scene = self._scene or self._library.backdrop(conn, self.today)
            self._momentum |= momentum.of_topics(conn, missing, self._scene)

    def _draft(
        self, subscriber: Subscriber, readings: list[Reading], news: list[News], sent: list[bytes]
    ) -> Draft:
        shares = share_out(
            [n.why for n in news], set(unpack(b"".join(sent))), subscriber.max_papers
        )
        covered = list(chain.from_iterable(share.cards + share.rest for share in shares))
        if not covered or self._scene is None:
            return Draft(subscriber, readings, None, [])
        content = StoredDigest(
            day=self.now.astimezone(ZoneInfo(subscriber.timezone)).date().isoformat(),
            today=self.today.isoformat(),
            schedule=subscriber.when,
            all_recent=self._scene.all_recent,
            narrowed=self._scene.narrowed,
            sections=[
                self._section(position, readings, news, share)
                for position, share in enumerate(shares)
                if share.cards or share.rest
            ],
        )
        return Draft(subscriber, readings, content, covered)

    def _section(
        self, position: int, readings: list[Reading], news: list[News], share: Share
    ) -> StoredSection:
        reading, why = readings[position], news[position].why
        others = [(r.name, n.why) for r, n in zip(readings, news, strict=True) if r is not reading]
        weeks = self._momentum[reading.window.topic_pk].weeks
        name = reading.name.casefold()
        return StoredSection(
            follow=reading.pk,
            name=reading.name,
            kind=reading.kind,
            slug=self._slug(reading.name) if reading.kind == "topic" else None,
            acronyms={k: v for k, v in reading.acronyms.items() if k.casefold() in name},
            weeks=None if reading.kind == "author" else list(weeks),
            cards=[(pk, why[pk], [n for n, has in others if pk in has]) for pk in share.cards],
            more=len(share.rest),
        )

    def _slug(self, name: str) -> str | None:
        if name not in self._slugs:
            entry = self._catalogue.find(name)
            self._slugs[name] = entry.slug if entry else None
        return self._slugs[name]


def _earlier(conn: Connection, news: dict[int, list[News]]) -> dict[int, list[bytes]]:
    """What each subscriber's digests covered, leaving out those of older papers only."""
    lowest = [
        (pk, min(pks)) for pk, all_ in news.items() if (pks := [n.lowest_pk for n in all_ if n.why])
    ]
    columns: dict[str, Any] = {"subscriber": Integer(), "lowest": Integer()}
    wanted, o = given(conn, columns, lowest), outbox.c
    query = select(o.subscriber_pk, o.covered).join_from(
        wanted,
        outbox,
        (o.subscriber_pk == wanted.c.subscriber) & (o.last_paper_pk >= wanted.c.lowest),
    )
    found = defaultdict(list)
    for pk, covered in conn.execute(query).all():
        found[pk].append(covered)
    return found
