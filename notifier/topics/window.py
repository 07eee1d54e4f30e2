"""The recent papers from which topics are learned, seen as one collection."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from notifier.topics import features, words
from notifier.topics.features import (
    Floats,
    Ints,
    Keys,
    Mask,
    Rows,
    Text,
    Values,
    Vocabulary,
    digest,
)
from notifier.topics.segments import Segment

WINDOW_SIZE = 60_000  # papers; keeps the cost of learning the same however many are stored

Paper = tuple[Segment, int]  # and its row there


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
        # A name and its aliases ask about the same few words again and again.
        self._spellings: dict[int, Counter[str]] = {}
        self._definitions: dict[tuple[str, str], Counter[tuple[str, str]]] = {}
        self.segments = [part.segment for part in self.parts]
        self.starts = np.cumsum([0, *(segment.size for segment in self.segments)])
        self.size = int(self.starts[-1])
        self.live = np.concatenate([np.zeros(0, np.bool_), *(part.live for part in self.parts)])

    def frequencies(self, keys: Keys) -> Ints:
        """How many papers have each feature."""
        return sum((s.locate(keys)[1] for s in self.segments), np.zeros(len(keys), np.int64))

    def postings(self, keys: Keys) -> Iterator[tuple[slice, Ints, Rows, Values]]:
        """For each segment: its place in the window, then what `Segment.postings` gives."""
        for start, segment in zip(self.starts.tolist(), self.segments, strict=False):
            yield slice(start, start + segment.size), *segment.postings(keys)

    def scores(self, weights: Mapping[int, float]) -> Floats:
        """Each paper's weighted sum of these features."""
        total = np.zeros(self.size, np.float32)
        scaled = np.array(list(weights.values())) / features.FULL
        for place, counts, rows, values in self.postings(np.array(list(weights), np.uint64)):
            sums = np.bincount(rows, np.repeat(scaled, counts) * values, place.stop - place.start)
            total[place] = sums
        total[~self.live] = 0
        return total

    def having(self, keys: Collection[int]) -> Mask:
        """The papers with any of these features."""
        found = np.zeros(self.size, np.bool_)
        for place, _, rows, _ in self.postings(np.array(list(keys), np.uint64)):
            found[place][rows] = True
        return found

    def overlaps(self, keys: Keys, groups: Mask) -> Floats:
        """For each of at most eight groups of papers, how many have each feature."""
        codes = np.zeros(self.size, np.uint64)  # a byte for each group, so one look-up serves all
        for number, group in enumerate(groups):
            codes |= group.astype(np.uint64) << np.uint64(8 * number)
        table = np.zeros((len(keys), 8), np.float32)
        for place, counts, rows, _ in self.postings(keys):
            # Sums of 255 postings at a time cannot carry from one byte into the next.
            runs = -(-counts // 255)
            steps = features.spans(np.zeros_like(runs), runs)
            starts = np.repeat(np.cumsum(counts) - counts, runs) + 255 * steps
            sums = np.add.reduceat(codes[place].take(rows), starts).astype("<u8").view(np.uint8)
            firsts = (np.cumsum(runs) - runs)[runs > 0]
            table[runs > 0] += np.add.reduceat(sums.reshape(-1, 8), firsts, dtype=np.float32)
        return table.T[: len(groups)]

    def papers(self, rows: Ints) -> list[Paper]:
        numbers = self.starts.searchsorted(rows, "right") - 1
        own = rows - self.starts[numbers]
        return [(self.segments[n], row) for n, row in zip(numbers, own.tolist(), strict=True)]

    def rows(self, papers: Sequence[Paper]) -> list[int]:
        """The places of those of these papers that are in the window."""
        starts = dict(zip(self.segments, self.starts.tolist(), strict=False))
        return [starts[segment] + row for segment, row in papers if segment in starts]

    def spellings(self, stem_hash: int) -> Counter[str]:
        """The words with this stem, and how often each is used."""
        if stem_hash in self._spellings:
            return self._spellings[stem_hash]
        found = self._spellings[stem_hash] = Counter()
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
        """The (acronym, long form) pairs with these stems as "short", "long" or "tail".

        The tail is the long form without its first word.
        """
        if (side, stems) in self._definitions:
            return self._definitions[side, stems]
        found = self._definitions[side, stems] = Counter()
        for segment in self.segments:
            for place in segment.find(side, digest(stems)):
                short, long, count = segment.string("acronym", place).split("\t")
                found[short, long] += int(count)
        return found


def find(parts: Sequence[Part], ids: Sequence[str]) -> list[Paper]:
    """The papers with these ids, in order, as far as they are held."""
    return [
        (part.segment, row)
        for name in dict.fromkeys(ids)
        for part in parts
        for row in part.segment.rows_of(name)
        if part.live[row]
    ]


def describe(papers: Sequence[Paper]) -> tuple[Keys, Floats]:
    """The features of a few papers, and a row of their values for each paper."""
    groups: dict[Segment, list[int]] = {}
    for place, (segment, _) in enumerate(papers):
        groups.setdefault(segment, []).append(place)
    order = np.concatenate(list(groups.values()))
    texts = [s.text(np.array([papers[n][1] for n in places])) for s, places in groups.items()]
    known = [s.vocabulary(text.words) for s, text in zip(groups, texts, strict=True)]
    numbers, *lengths = map(np.concatenate, zip(*texts, strict=True))
    vocabulary = Vocabulary(*map(np.concatenate, zip(*known, strict=True)))
    found = features.invert(Text(np.arange(len(numbers)), *lengths), vocabulary)
    found = found._replace(rows=order[found.rows].astype(np.uint16))
    found = features.with_categories(found, [s.string("categories", row) for s, row in papers])
    values = np.zeros((len(papers), len(found.keys)), np.float32)
    values[found.rows, np.repeat(np.arange(len(found.keys)), np.diff(found.starts))] = found.values
    return found.keys, values / features.FULL
