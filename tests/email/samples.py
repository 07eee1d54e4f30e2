"""Invented digests."""

from dataclasses import replace
from datetime import UTC, date, datetime

from notifier.channels.base import Parcel
from notifier.digests.links import DigestLinks
from notifier.digests.views import Card, Digest, Entry, Heading, Section, Tag, Title
from notifier.papers.paper import Paper
from notifier.topics.momentum import Momentum

NOW = datetime(2026, 7, 20, 9, tzinfo=UTC)
HOME = "https://papers.example.org"
TOKEN = "1.0." + "u" * 22 + "." + "s" * 43
LINKS = DigestLinks(
    HOME, *(f"{HOME}/{path}/{TOKEN}" for path in ("unsubscribe", "manage", "digests", "feedback"))
)
MOMENTUM = Momentum(NOW.date(), (None, None, 3, 0, 4, 6, 5, 6, 8, 7, 9, 12), 9000)
SENTENCE = "We study how rollouts shape what a language model learns from sparse rewards. "


def card(number=1, **changes):
    paper = Paper(f"2607.{number:05}", "", "", (), ("cs.LG", "cs.CL"), date(2026, 7, 17))
    whole = Card(
        paper,
        f"https://arxiv.org/abs/{paper.id}",
        f"https://arxiv.org/pdf/{paper.id}",
        f"https://example.org/code/{number}",
        f"Paper {number}: Rollouts and Sparse Rewards in the Training of Language Models",
        (SENTENCE * 25)[:1900],
        ("Ana Lazić", "Bo Example", "Cy Example", *["Di Example"] * 4),
        ("Example University", "Example Institute", "Example Labs"),
        tuple(Tag(f"Language Model Tag {n}", f"language-model-tag-{n}") for n in range(6)),
    )
    return replace(whole, **changes)


def section(cards=(), name="RL for Language Models", more=0, rest=0, **changes):
    heading = Heading(
        name, "topic", "rl-for-language-models", (("RL", "Reinforcement Learning"),), MOMENTUM
    )
    entries = tuple(
        Entry(each, ("reinforcement learning", "LLM"), ("Reasoning",)) for each in cards
    )
    others = map(card, range(50_000, 50_000 + rest))
    titles = tuple(Title(each.paper.id, each.title, each.url) for each in others)
    return Section(1, replace(heading, **changes), entries, more, titles)


def digest(*sections, **changes):
    schedule = "every Monday at 08:00 (Europe/Berlin)"
    whole = Digest("d1", NOW.date(), False, schedule, sections or (section([card()]),), LINKS)
    return replace(whole, **changes)


def parcel(message=None, address="ada@example.org", uid="uid-1"):
    return Parcel(uid, address, message or digest(), NOW)
