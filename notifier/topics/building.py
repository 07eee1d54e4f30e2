"""Turning papers, or the live rows of older segments, into the arrays of a new segment."""

from array import array
from collections import Counter
from dataclasses import dataclass
from datetime import date

import numpy as np

from notifier.topics import acronyms, features, words
from notifier.topics.features import Ints, Text, digest
from notifier.topics.segments import Arrays, Segment, lookup, pack

LONGEST_TEXT = 10_000  # characters; arXiv's own limit for an abstract is 1,920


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


class _Numbers(dict[str, int]):
    """Numbers each word when it is first seen."""

    def __init__(self) -> None:
        self.traits = array("I")  # the stem's hash, the form's hash and the kind of each word

    def __missing__(self, word: str) -> int:
        stem, form = words.stem(word), words.form(word)
        kind = features.BREAK if word == words.BREAK else features.STOP * words.is_stopword(word)
        self.traits.extend((digest(stem), 0 if form == stem else digest(form), kind))
        self[word] = len(self)
        return len(self) - 1


class Lexicon(dict[str, bytes]):
    """The word numbers of each piece of text between spaces. Most pieces have been seen before."""

    def __init__(self) -> None:
        self.numbers = _Numbers()

    def __missing__(self, chunk: str) -> bytes:
        self[chunk] = found = array("I", [self.numbers[w] for w in words.split(chunk)]).tobytes()
        return found

    def read(self, text: str) -> bytes:
        return b"".join(map(self.__getitem__, [*text[:LONGEST_TEXT].split(), words.BREAK]))


class Builder:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._text: list[bytes] = []
        self._rows: list[tuple[int, int, int, int, int]] = []
        self._ids: list[str] = []
        self._categories: list[str] = []
        self._acronyms: Counter[tuple[str, str]] = Counter()

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, doc: Doc) -> None:
        title, abstract = self.lexicon.read(doc.title), self.lexicon.read(doc.abstract)
        self._text += title, abstract
        length = (len(title) + len(abstract)) // 4
        self._rows.append((doc.pk, doc.rev, doc.day.toordinal(), length, len(title) // 4))
        self._ids.append("".join(doc.id.split()))
        self._categories.append(" ".join(" ".join(doc.categories).split()))
        self._acronyms.update(acronyms.definitions(doc.abstract[:LONGEST_TEXT]))

    def copy(self, segment: Segment, rows: Ints) -> None:
        numbers = np.array([self.lexicon.numbers[w] for w in segment.strings("word")], np.uint32)
        text, lengths = segment.words(rows)
        self._text.append(numbers[text].tobytes())
        pk, rev, day, title = (
            segment[n][rows].tolist() for n in ("pk", "rev", "day", "title_length")
        )
        self._rows += zip(pk, rev, day, lengths.tolist(), title, strict=True)
        for name, strings in (("id", self._ids), ("categories", self._categories)):
            held = segment.strings(name)
            strings += (held[row] for row in rows.tolist())
        for line in segment.strings("acronym"):
            short, long, count = line.split("\t")
            self._acronyms[short, long] += int(count)

    def arrays(self) -> Arrays:
        pk, rev, day, lengths, title_lengths = np.array(self._rows, np.int64).T
        text = np.frombuffer(b"".join(self._text), np.uint32)
        counts = np.bincount(text)
        used = np.flatnonzero(counts)
        text = (np.cumsum(counts > 0) - 1).astype(np.uint32)[text]
        spellings = list(self.lexicon.numbers)
        stems, forms, kinds = (
            np.array(self.lexicon.numbers.traits, np.uint32).reshape(-1, 3)[used].T
        )
        kinds = kinds.astype(np.uint8)
        found = features.invert(Text(stems[text], forms[text], kinds[text], lengths, title_lengths))
        return {
            "bounds": np.array([day.min(), day.max(), rev.max()]),
            "pk": pk,
            "rev": rev,
            "day": day,
            "title_length": title_lengths,
            "text": text.astype(np.min_scalar_type(len(used))),
            "text.starts": np.concatenate([[0], np.cumsum(lengths)]),
            "stems": stems,
            "forms": forms,
            "kinds": kinds,
            "counts": counts[used].astype(np.uint32),
            **pack("word", [spellings[number] for number in used.tolist()]),
            **lookup("stem", stems),
            **pack("id", self._ids),
            **lookup("id", np.array([digest(name) for name in self._ids], np.uint32)),
            **pack("categories", self._categories),
            **self._acronym_arrays(),
            **self._with_categories(found),
        }

    def _acronym_arrays(self) -> Arrays:
        lines = [f"{short}\t{long}\t{count}" for (short, long), count in self._acronyms.items()]
        shorts = [digest(words.stem(short)) for short, _ in self._acronyms]
        longs = [digest(" ".join(words.terms(long))) for _, long in self._acronyms]
        return {
            **pack("acronym", lines),
            **lookup("short", np.array(shorts, np.uint32)),
            **lookup("long", np.array(longs, np.uint32)),
        }

    def _with_categories(self, found: features.Postings) -> Arrays:
        """The postings, with one feature more for each category and each archive."""
        members: dict[str, list[int]] = {}
        for row, line in enumerate(self._categories):
            listed = line.lower().split()
            for name in {*listed, *(category.partition(".")[0] for category in listed)}:
                members.setdefault(name, []).append(row)
        ordered = sorted((features.key(n, features.CATEGORY), rows) for n, rows in members.items())
        keys = np.array([key for key, _ in ordered], np.uint64)
        sizes = np.array([len(rows) for _, rows in ordered], np.int64)
        at = found.keys.searchsorted(keys)
        places = np.repeat(found.starts[at], sizes)
        counts = np.insert(np.diff(found.starts), at, sizes)
        return {
            "keys": np.insert(found.keys, at, keys),
            "starts": np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32),
            "rows": np.insert(found.rows, places, [row for _, rows in ordered for row in rows]),
            "values": np.insert(found.values, places, (features.FULL + 1) // 2),
        }
