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
_MARGIN = b" " * 8  # so that eight bytes can be read on either side of any place
_LOWER = np.uint64(0x2020202020202020)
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
        data = _joined(texts)
        starts, ends = _pieces(data)
        firsts, groups = _distinct(_hashes(data, starts, ends))
        pieces = map(slice, starts[firsts].tolist(), ends[firsts].tolist())
        known = [self[data[piece]] for piece in pieces]
        sizes = np.fromiter(map(len, known), np.int64, len(known)) // 4
        lengths = sizes[groups]
        places = spans((np.cumsum(sizes) - sizes)[groups], lengths)
        bounds = starts.searchsorted(np.flatnonzero(np.frombuffer(data, np.uint8) == 0))
        return np.frombuffer(b"".join(known), np.uint32)[places], np.add.reduceat(lengths, bounds)


def _joined(texts: Sequence[str]) -> bytes:
    """The texts, each after a NUL and before a full stop, and without their URLs."""
    plain = (_URL.sub(" . ", text) if "://" in text else text for text in texts)
    each = (b"\0%b . " % text.replace("\0", " ").encode("utf-8", "replace") for text in plain)
    return b"".join([_MARGIN, *each, _MARGIN])


def _pieces(data: bytes) -> tuple[Ints, Ints]:
    """Their starts and ends: at spaces, and where a cut changes no word but makes them repeat."""
    chars = np.frombuffer(data, np.uint8)
    solid, spaced = chars > ord(" "), chars == ord(" ")
    hyphens = np.flatnonzero(chars == ord("-"))
    before, bound = _eights(data)[hyphens - 8] | _LOWER, np.zeros(len(hyphens), np.bool_)
    for prefix in map(str.encode, words.PREFIXES):
        bound |= before >> np.uint64(64 - 8 * len(prefix)) == int.from_bytes(prefix, "little")
    solid[hyphens], spaced[hyphens] = bound, ~bound
    alone = (chars == ord("(")) | (chars == ord(")"))
    alone[:-1] |= ((chars == ord(",")) | (chars == ord(".")))[:-1] & spaced[1:]
    inner = solid & ~alone
    cut = ~(inner[:-1] & inner[1:])
    return np.flatnonzero(cut & solid[1:]) + 1, np.flatnonzero(cut & solid[:-1]) + 1


def _eights(data: bytes) -> Keys:
    """The eight bytes from each place on, as one number."""
    return np.ndarray(len(data) - 7, "<u8", data, strides=(1,))


def _hashes(data: bytes, starts: Ints, ends: Ints) -> Keys:
    """A 64-bit hash of each piece, taken eight bytes at a time."""
    eights, left = _eights(data), ends - starts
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
