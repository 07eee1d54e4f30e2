"""What a paper is to the matcher: its stems, word forms, pairs of stems and categories.

A feature's key is made of hashes of its text, and its value in a paper depends on that paper
alone, so a model fitted on one index scores the same on any other.
"""

from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

# A key's high half is a hash. Its low half is one of these, or the hash of a pair's second stem.
STEM, FORM, CATEGORY = 0, 1, 2
STOP, BREAK = 1, 2  # kinds of word; any other word is 0

TITLE_COUNT = 3.0  # a word in the title counts as this many in the abstract
SATURATION = 2.0  # the count at which a feature has half its greatest value
USUAL_LENGTH = 200  # words and punctuation marks
FULL = 255  # values are bytes; the lowest bit says that the feature is in the title


def digest(text: str) -> int:
    return max(crc32(text.encode("utf-8", "replace")), CATEGORY + 1)


def key(text: str, kind: int = STEM) -> int:
    return digest(text) << 32 | kind


def pair(first: str, second: str) -> int:
    return digest(first) << 32 | digest(second)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges start..start+length, joined."""
    ends = np.cumsum(lengths)
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)


class Text(NamedTuple):
    """The words of some papers, end to end. Each paper is its title, a break, its abstract."""

    stems: NDArray[np.uint32]
    forms: NDArray[np.uint32]  # 0 where the form says no more than the stem
    kinds: NDArray[np.uint8]
    lengths: Ints
    title_lengths: Ints


class Postings(NamedTuple):
    """For each key, in order, the rows that have it and its value there."""

    keys: Keys
    starts: Ints
    rows: NDArray[np.uint16]
    values: NDArray[np.uint8]


def invert(text: Text) -> Postings:
    """The features of at most 65,536 papers."""
    rows = np.repeat(np.arange(len(text.lengths), dtype=np.uint16), text.lengths)
    titled = np.zeros(len(rows), np.bool_)
    titled[spans(np.cumsum(text.lengths) - text.lengths, text.title_lengths)] = True
    kept = text.kinds != STOP  # pairs reach over stopwords: "mixture of experts"
    rows, titled, stems, forms = rows[kept], titled[kept], text.stems[kept], text.forms[kept]
    word = text.kinds[kept] != BREAK
    high = stems.astype(np.uint64) << np.uint64(32)
    single, formed = np.flatnonzero(word), np.flatnonzero(forms)
    paired = np.flatnonzero(word[:-1] & word[1:])
    keys = np.concatenate(
        [
            high[single],
            forms[formed].astype(np.uint64) << np.uint64(32) | np.uint64(FORM),
            high[paired] | stems[paired + 1],
        ]
    )
    if not len(keys):
        return Postings(keys, np.zeros(1, np.int64), rows[:0], np.zeros(0, np.uint8))
    places = np.concatenate([single, formed, paired])
    marks = (rows.astype(np.uint32) << 1 | titled)[places]
    del high, single, formed, paired, places

    # Two plain sorts are several times quicker than one stable or two-column sort.
    order = np.argsort(keys)
    keys, marks = keys[order], marks[order]
    del order
    fresh = np.concatenate([[True], keys[1:] != keys[:-1]])
    keys = keys[fresh]
    cells = (np.cumsum(fresh) - 1) << 17 | marks
    cells.sort()
    titled = (cells & 1).astype(np.bool_)
    cells >>= 1
    last = np.flatnonzero(np.concatenate([cells[1:] != cells[:-1], [True]]))
    cells, titled = cells[last], titled[last]
    rows = cells.astype(np.uint16)
    counts = np.diff(last, prepend=-1).astype(np.float32) + titled * np.float32(TITLE_COUNT - 1)
    half = (SATURATION * (0.5 + 0.5 * text.lengths / USUAL_LENGTH)).astype(np.float32)
    values = np.maximum(FULL * counts / (counts + half[rows]), 2).astype(np.uint8) & 0xFE | titled
    starts = np.concatenate([[0], np.cumsum(np.bincount(cells >> 16))])
    return Postings(keys, starts, rows, values)
