"""Reading thousands of texts at once as word numbers.

`words.split` sees each distinct piece of text between spaces once. Finding which pieces are the
same is done in NumPy, because a dictionary look-up for every word takes most of an import.
"""

import re
from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from notifier.topics import features, words
from notifier.topics.features import Ints, Keys, Vocabulary, digest, spans

_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_URL = re.compile(r"(?<!\S)\S*://\S*")
_HYPHEN = re.compile(b"-" + "".join(f"(?<!(?i:{p})-)" for p in words.PREFIXES).encode())
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Numbers(dict[str, int]):
    """Numbers each word when it is first seen."""

    def __init__(self) -> None:
        self._traits = array("I")

    def __missing__(self, word: str) -> int:
        stem, form = words.analyse(word)
        kind = features.BREAK if word == words.BREAK else features.STOP * words.is_stopword(word)
        self._traits.extend((digest(stem), 0 if form == stem else digest(form), kind))
        self[word] = number = len(self)
        return number

    def vocabulary(self, numbers: Ints) -> Vocabulary:
        stems, forms, kinds = np.array(self._traits, np.uint32).reshape(-1, 3)[numbers].T
        return Vocabulary(stems, forms, kinds.astype(np.uint8))


class Lexicon(dict[bytes, bytes]):
    """The word numbers of each piece of text."""

    def __init__(self) -> None:
        self.numbers = Numbers()

    def __missing__(self, piece: bytes) -> bytes:
        numbers = [self.numbers[word] for word in words.split(piece.decode())]
        self[piece] = packed = array("I", numbers).tobytes()
        return packed

    def read(self, texts: Sequence[str]) -> tuple[NDArray[np.uint32], Ints]:
        """The texts' words end to end, with a break after each text, and how many each has."""
        data = _loosened(texts)
        blank = np.frombuffer(data, np.uint8) <= ord(" ")
        edges = np.flatnonzero(blank[1:] != blank[:-1]) + 1
        starts, ends = edges[::2], edges[1::2]
        firsts, groups = _distinct(_hashes(data, starts, ends))
        pieces = map(slice, starts[firsts].tolist(), ends[firsts].tolist())
        known = [self[data[piece]] for piece in pieces]
        sizes = np.fromiter(map(len, known), np.int64, len(known)) // 4
        lengths = sizes[groups]
        places = spans((np.cumsum(sizes) - sizes)[groups], lengths)
        bounds = starts.searchsorted(np.flatnonzero(np.frombuffer(data, np.uint8) == 0))
        return np.frombuffer(b"".join(known), np.uint32)[places], np.add.reduceat(lengths, bounds)


def _loosened(texts: Sequence[str]) -> bytes:
    """The texts, each after a NUL, with spaces where they change no word but make pieces repeat."""
    plain = (_URL.sub(" . ", text) if "://" in text else text for text in texts)
    data = b"".join(b"\0%b . " % t.replace("\0", " ").encode("utf-8", "replace") for t in plain)
    data = _HYPHEN.sub(b" ", data).replace(b", ", b" , ").replace(b". ", b" . ")
    return data.replace(b"(", b" ( ").replace(b")", b" ) ") + b" " * 8


def _hashes(data: bytes, starts: Ints, ends: Ints) -> Keys:
    """A 64-bit hash of each piece, taken eight bytes at a time."""
    eights: Keys = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    left = ends - starts
    hashes: Keys = (eights[starts] & _MASKS[np.minimum(left, 8)]) * _MIXER
    longer, done = np.flatnonzero(left > 8), 8
    while len(longer):
        so_far = hashes[longer]
        more = eights[starts[longer] + done] & _MASKS[np.minimum(left[longer] - done, 8)]
        hashes[longer] = ((so_far ^ so_far >> np.uint64(29)) * _MIXER + more) * _MIXER
        done += 8
        longer = longer[left[longer] > done]
    return hashes


def _distinct(hashes: Keys) -> tuple[Ints, Ints]:
    """A place of each run of equal hashes, and each place's run. Quicker than `np.unique`."""
    low = np.uint64((1 << len(hashes).bit_length()) - 1)
    packed = hashes & ~low | np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    order = (packed & low).view(np.int64)
    fresh = features.changes(hashes[order])
    groups = np.empty(len(hashes), np.int64)
    groups[order] = np.cumsum(fresh) - 1
    return order[fresh], groups
