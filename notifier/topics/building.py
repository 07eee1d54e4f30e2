"""Turning papers, or the live rows of older segments, into the arrays of a new segment."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from notifier.topics import acronyms, features, words
from notifier.topics.features import Ints, Text, digest
from notifier.topics.lexicon import Lexicon
from notifier.topics.segments import Arrays, Segment, lookup, pack

LONGEST_TEXT = 10_000  # characters; arXiv's own limit for an abstract is 1,920
READ_SIZE = 4096  # papers at a time


@dataclass(frozen=True, slots=True)
class Doc:
    """A paper as the index takes it. Title and abstract may hold raw TeX."""

    pk: int
    id: str
    title: str
    abstract: str
    categories: tuple[str, ...]
    day: date
    rev: int
    withdrawn: bool = False


class Builder:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._text: list[NDArray[np.uint32]] = []
        self._rows: list[tuple[int, int, int, int, int]] = []
        self._ids: list[str] = []
        self._categories: list[str] = []
        self._acronyms: Counter[tuple[str, str]] = Counter()

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, docs: Sequence[Doc]) -> None:
        for start in range(0, len(docs), READ_SIZE):
            some = docs[start : start + READ_SIZE]
            texts = [text[:LONGEST_TEXT] for doc in some for text in (doc.title, doc.abstract)]
            numbers, lengths = self.lexicon.read(texts)
            self._text.append(numbers)
            for doc, (title, rest) in zip(some, lengths.reshape(-1, 2).tolist(), strict=True):
                self._rows.append((doc.pk, doc.rev, doc.day.toordinal(), title + rest, title))
                self._ids.append("".join(doc.id.split()))
                self._categories.append(" ".join(" ".join(doc.categories).split()))
            self._acronyms.update(acronyms.definitions(" . ".join(texts[1::2])))

    def copy(self, segment: Segment, rows: Ints) -> None:
        numbers = np.array([self.lexicon.numbers[w] for w in segment.strings("word")], np.uint32)
        text = segment.text(rows)
        self._text.append(numbers[text.words])
        columns = [*(segment[name][rows] for name in ("pk", "rev", "day")), *text[1:]]
        self._rows += zip(*(column.tolist() for column in columns), strict=True)
        for name, strings in (("id", self._ids), ("categories", self._categories)):
            held = segment.strings(name)
            strings += (held[row] for row in rows.tolist())
        for line in segment.strings("acronym"):
            short, long, count = line.split("\t")
            self._acronyms[short, long] += int(count)

    def arrays(self) -> Arrays:
        pk, rev, day, lengths, title_lengths = np.array(self._rows, np.int64).T
        text = np.concatenate(self._text)
        counts = np.bincount(text)
        used = np.flatnonzero(counts)
        text = (np.cumsum(counts > 0) - 1).astype(np.min_scalar_type(len(used))).take(text)
        spellings = list(self.lexicon.numbers)
        vocabulary = self.lexicon.numbers.vocabulary(used)
        found = features.invert(Text(text, lengths, title_lengths), vocabulary)
        found = features.with_categories(found, self._categories)
        return {
            "bounds": np.array([day.min(), day.max(), rev.max()]),
            "pk": pk,
            "rev": rev,
            "day": day,
            "title_length": title_lengths,
            "text": text,
            "text.starts": np.concatenate([[0], np.cumsum(lengths)]),
            **vocabulary._asdict(),
            "counts": counts[used].astype(np.uint32),
            **pack("word", [spellings[number] for number in used.tolist()]),
            **lookup("stem", vocabulary.stems),
            **pack("id", self._ids),
            **lookup("id", np.array([digest(name) for name in self._ids], np.uint32)),
            **pack("categories", self._categories),
            **self._acronym_arrays(),
            "keys": found.keys,
            "starts": found.starts.astype(np.uint32),
            "rows": found.rows,
            "values": found.values,
        }

    def _acronym_arrays(self) -> Arrays:
        lines = [f"{short}\t{long}\t{count}" for (short, long), count in self._acronyms.items()]
        shorts = [digest(words.stem(short)) for short, _ in self._acronyms]
        longs = [words.terms(long) for _, long in self._acronyms]
        return {
            **pack("acronym", lines),
            **lookup("short", np.array(shorts, np.uint32)),
            **lookup("long", np.array([digest(" ".join(s)) for s in longs], np.uint32)),
            **lookup("tail", np.array([digest(" ".join(s[1:])) for s in longs], np.uint32)),
        }
