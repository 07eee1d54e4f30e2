"""The recent papers from which topics are learned, seen as one collection."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from notifier.topics import features, words
from notifier.topics.features import Floats, Ints, Keys, Mask, Text, digest
from notifier.topics.segments import Segment

WINDOW_SIZE = 60_000  # papers; keeps the cost of learning the same however many are stored


class Part(NamedTuple):
    """A segment, and which of its rows have not been replaced or removed since."""

    segment: Segment
    live: Mask
    count: int  # type: ignore[assignment]

    def without(self, rows: Mask) -> "Part":
        live = self.live & ~rows
        return Part(self.segment, live, int(live.sum()))


class Window:
    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts: list[Part] = []
        self.count = 0
        for part in sorted(parts, key=lambda p: (-p.segment.last_day, -p.segment.last_rev)):
            if self.count < WINDOW_SIZE:
                self.parts.append(part)
                self.count += part.count
        self.segments = [part.segment for part in self.parts]
        self.starts = np.cumsum([0, *(segment.size for segment in self.segments)])
        self.size = int(self.starts[-1])
        self.live = np.concatenate([np.zeros(0, np.bool_), *(part.live for part in self.parts)])

    def frequencies(self, keys: Keys) -> Ints:
        """How many papers have each feature."""
        return sum((s.locate(keys)[1] for s in self.segments), np.zeros(len(keys), np.int64))

    def scores(self, keys: Keys, weights: Floats) -> Floats:
        """Each paper's weighted sum of these features."""
        total = np.zeros(self.size, np.float32)
        for start, segment in zip(self.starts, self.segments, strict=False):
            counts, rows, values = segment.postings(keys)
            sums = np.bincount(rows, np.repeat(weights, counts) * values, segment.size)
            total[start : start + segment.size] = sums
        return total * self.live / features.FULL

    def texts(self, rows: Ints) -> list[Text]:
        """The words of these papers, which must be in ascending order."""
        groups = np.split(rows, rows.searchsorted(self.starts[1:-1]))
        return [
            segment.text(group - start)
            for start, segment, group in zip(self.starts, self.segments, groups, strict=False)
            if len(group)
        ]

    def spellings(self, stem_hash: int) -> Counter[str]:
        """The words with this stem, and how often each is used."""
        found: Counter[str] = Counter()
        for segment in self.segments:
            for place in segment.find("stem", stem_hash):
                found[segment.string("word", place)] += int(segment["counts"][place])
        return found

    def stem(self, stem_hash: int) -> str:
        for segment in self.segments:
            for place in segment.find("stem", stem_hash):
                return words.stem(segment.string("word", place))
        return ""

    def definitions(self, side: str, stems: str) -> Counter[tuple[str, str]]:
        """The (acronym, long form) pairs whose "short" or "long" side has these stems."""
        found: Counter[tuple[str, str]] = Counter()
        for segment in self.segments:
            for place in segment.find(side, digest(stems)):
                short, long, count = segment.string("acronym", place).split("\t")
                found[short, long] += int(count)
        return found

    def acronyms(self, name: str) -> dict[str, str]:
        found = {}
        for word in words.words(name):
            if words.is_acronym(word) and (known := self.definitions("short", words.stem(word))):
                found[word] = known.most_common(1)[0][0][1].title()
        return found

    def suggest(self, name: str) -> str | None:
        return None
