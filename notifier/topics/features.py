"""What a paper is to the matcher: its stems, word forms, pairs of stems and categories.

A feature's key is made of hashes of its text, and its value in a paper depends on that paper
alone, so a model fitted on one index scores the same on any other.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Rows = NDArray[np.uint16]
Values = NDArray[np.uint8]

# A key's high half is a hash. Its low half is its kind or, in a pair, the second stem's hash.
STEM, FORM, CATEGORY, PAIR = 0, 1, 2, 3
STOP, BREAK = 1, 2  # kinds of word; any other word is 0

TITLE_COUNT = 5.0  # a word in the title counts as this many in the abstract
SATURATION = 2.0  # the count at which a feature has half its greatest value
USUAL_LENGTH = 200  # words and punctuation marks
FULL = 255  # values are bytes; the lowest bit says that the feature is in the title
CATEGORY_VALUE = 96
_RANK_BITS = 23


def digest(text: str) -> int:
    return max(crc32(text.encode("utf-8", "replace")), PAIR)


def key(text: str, kind: int = STEM) -> int:
    return digest(text) << 32 | kind


def pair(first: str, second: str) -> int:
    return digest(first) << 32 | digest(second)


def kinds(keys: Keys) -> Keys:
    return (keys & np.uint64(0xFFFFFFFF)).clip(max=PAIR)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges start..start+length, joined."""
    ends = np.cumsum(lengths)
    places = np.repeat(starts - ends + lengths, lengths)
    places += np.arange(len(places))
    return places


def changes(ordered: NDArray[Any]) -> Mask:
    """Where each run of equal items starts."""
    fresh = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=fresh[1:])
    return fresh


class Vocabulary(NamedTuple):
    """The hashes and the kind of each of some words."""

    stems: NDArray[np.uint32]
    forms: NDArray[np.uint32]  # 0 where the form says no more than the stem
    kinds: NDArray[np.uint8]


class Text(NamedTuple):
    """Some papers end to end, as places in a vocabulary. Each is its title, then its abstract."""

    words: NDArray[Any]
    lengths: Ints
    title_lengths: Ints


class Postings(NamedTuple):
    """For each key, in order, the rows that have it and its value there."""

    keys: Keys
    starts: Ints
    rows: NDArray[np.uint16]
    values: NDArray[np.uint8]


def invert(text: Text, vocabulary: Vocabulary) -> Postings:
    """The features of at most 65,536 papers."""
    # Hashes are replaced by their ranks, so that key, row and title bit sort as a single number.
    hashes, ranks = np.unique(
        np.concatenate([[STEM, FORM], vocabulary.stems, vocabulary.forms]), return_inverse=True
    )
    cells = _cells(text, vocabulary, *np.split(ranks[2:], 2))
    cells.sort()
    titled = cells.astype(np.uint8) & 1
    cells >>= 1
    last = np.flatnonzero(np.roll(changes(cells), -1))
    cells, titled = cells[last], titled[last]
    counts = np.diff(last, prepend=-1).astype(np.float32) + titled * np.float32(TITLE_COUNT - 1)
    del last
    rows = cells.astype(np.uint16)
    half = (SATURATION * (0.5 + 0.5 * text.lengths / USUAL_LENGTH)).astype(np.float32)
    values = np.maximum(FULL * counts / (counts + half[rows]), 2).astype(np.uint8) & 0xFE | titled
    cells >>= 16
    starts = np.flatnonzero(changes(cells))
    high, low = (hashes[r].astype(np.uint64) for r in np.divmod(cells[starts], 1 << _RANK_BITS))
    keys = high << np.uint64(32) | low
    return Postings(keys, np.append(starts, len(rows)), rows, values.astype(np.uint8))


def _cells(text: Text, vocabulary: Vocabulary, stems: Ints, forms: Ints) -> Ints:
    """A number for each use of a feature: its two ranks, the row, and whether in the title."""
    marks = np.repeat(np.arange(len(text.lengths), dtype=np.int32) << 1, text.lengths)
    marks[spans(np.cumsum(text.lengths) - text.lengths, text.title_lengths)] |= 1
    # Pairs reach over stopwords: "mixture of experts".
    kept = np.flatnonzero((vocabulary.kinds != STOP).take(text.words))
    words, marks = text.words[kept].astype(np.int32), marks[kept]
    stems = np.where(vocabulary.kinds == BREAK, 0, stems << 17).take(words)
    single = stems << _RANK_BITS | marks
    word = stems > 0
    formed = np.flatnonzero((forms > 0).take(words))
    return np.concatenate(
        [
            single.compress(word),
            (forms[words[formed]] << _RANK_BITS | FORM) << 17 | marks[formed],
            (single[:-1] | stems[1:]).compress(word[:-1] & word[1:]),
        ]
    )


def with_categories(found: Postings, categories: Sequence[str]) -> Postings:
    """Adds a feature for each category and archive. Each row's are given with spaces between."""
    members: dict[str, list[int]] = {}
    for row, line in enumerate(categories):
        listed = line.lower().split()
        for name in {*listed, *(category.partition(".")[0] for category in listed)}:
            members.setdefault(name, []).append(row)
    ordered = sorted((key(name, CATEGORY), rows) for name, rows in members.items())
    keys = np.array([hashed for hashed, _ in ordered], np.uint64)
    sizes = np.array([len(rows) for _, rows in ordered], np.int64)
    at = found.keys.searchsorted(keys)
    places = np.repeat(found.starts[at], sizes)
    return Postings(
        np.insert(found.keys, at, keys),
        np.concatenate([[0], np.cumsum(np.insert(np.diff(found.starts), at, sizes))]),
        np.insert(found.rows, places, [row for _, rows in ordered for row in rows]),
        np.insert(found.values, places, CATEGORY_VALUE),
    )
