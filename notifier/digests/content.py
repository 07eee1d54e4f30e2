"""What a digest holds, as its outbox row stores it: references to papers, and no rendering."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from notifier.topics.spec import Kind


class StoredSection(TypedDict):
    follow: int
    name: str
    kind: Kind
    slug: str | None
    acronyms: dict[str, str]
    weeks: list[int | None] | None  # its momentum
    cards: list[tuple[int, str, list[str]]]  # the paper, the reason, other follows that match
    more: int


class StoredDigest(TypedDict):
    day: str  # the reader's
    today: str  # in UTC; the last day of the momentum
    schedule: str
    all_recent: int
    narrowed: bool
    sections: list[StoredSection]


def pack(pks: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(pks)}i", *pks)


def unpack(covered: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(covered) // 4}i", covered)


def papers_by_section(
    content: Any, covered: bytes
) -> Iterator[tuple[StoredSection, Sequence[int]]]:
    """Each section with every paper that it covers: its cards, then the rest, best first."""
    pks, start = unpack(covered), 0
    for section in content["sections"]:
        end = start + len(section["cards"]) + section["more"]
        yield section, pks[start:end]
        start = end
