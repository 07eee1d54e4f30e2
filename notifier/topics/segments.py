"""A segment: a few thousand papers in one file that is never changed, read through mmap."""

import json
import mmap
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from notifier.topics.features import Ints, Keys, Mask, Text, Vocabulary, digest, spans

Arrays = Mapping[str, NDArray[Any]]
_ALIGN = 64


def write(path: Path, arrays: Arrays) -> None:
    """The arrays, then a checksummed table of them, so that a file cut short never opens."""
    table = {}
    with path.open("wb") as file:
        for name, array in arrays.items():
            table[name] = (array.dtype.str, len(array), file.tell())
            file.write(np.ascontiguousarray(array).data)
            file.write(bytes(-file.tell() % _ALIGN))
        footer = json.dumps(table).encode()
        file.write(footer + crc32(footer).to_bytes(4) + len(footer).to_bytes(4))
        file.flush()
        os.fsync(file.fileno())


def pack(name: str, strings: Sequence[str]) -> Arrays:
    """Strings without line breaks, as two arrays that `Segment.string` reads."""
    data = np.frombuffer("\n".join([*strings, ""]).encode("utf-8", "replace"), np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(data == ord("\n")) + 1])
    return {name: data, f"{name}.starts": starts.astype(np.uint32)}


def lookup(name: str, hashes: NDArray[np.uint32]) -> Arrays:
    """Two arrays with which `Segment.find` gets from a hash to its places."""
    order = np.argsort(hashes, kind="stable")
    return {f"{name}.hashes": hashes[order], f"{name}.places": order.astype(np.uint32)}


class Segment:
    """Raises ValueError or OSError if the file is not a whole segment."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        footer = data[-8 - int.from_bytes(data[-4:]) : -8]
        if crc32(footer).to_bytes(4) != data[-8:-4]:
            raise ValueError(f"{path} is damaged")
        self._arrays: Arrays = {
            name: np.frombuffer(data, dtype, count, offset)
            for name, (dtype, count, offset) in json.loads(footer).items()
        }
        self.size = len(self["pk"])
        self.first_day, self.last_day, self.last_rev = self["bounds"].tolist()

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name]

    def string(self, name: str, place: int) -> str:
        start, end = self._arrays[name + ".starts"][place : place + 2].tolist()
        return str(self._arrays[name].data[start : end - 1], "utf-8")

    def strings(self, name: str) -> list[str]:
        return self[name].tobytes().decode().split("\n")[:-1]

    def find(self, name: str, hashed: int) -> list[int]:
        hashes, value = self[f"{name}.hashes"], np.uint32(hashed)
        low, high = hashes.searchsorted(value), hashes.searchsorted(value, "right")
        return self[f"{name}.places"][low:high].tolist()  # type: ignore[no-any-return]

    def rows_of(self, paper_id: str) -> Iterator[int]:
        return (r for r in self.find("id", digest(paper_id)) if self.string("id", r) == paper_id)

    def locate(self, keys: Keys) -> tuple[Ints, Ints]:
        """Where each key's postings start, and how many there are."""
        held, starts = self["keys"], self["starts"]
        if not len(held):
            return np.zeros(len(keys), np.int64), np.zeros(len(keys), np.int64)
        at = held[:-1].searchsorted(keys)
        first = starts[at].astype(np.int64)
        return first, (starts[at + 1] - first) * (held[at] == keys)

    def postings(self, keys: Keys) -> tuple[Ints, NDArray[np.uint16], NDArray[np.uint8]]:
        """How many rows have each key, then those rows and their values, key after key."""
        starts, counts = self.locate(keys)
        rows, values = self["rows"], self["values"]
        if counts.sum() > 100 * len(keys):  # long runs are quicker to copy than to index
            runs = list(map(slice, starts.tolist(), (starts + counts).tolist()))
            return (
                counts,
                np.concatenate([rows[run] for run in runs]),
                np.concatenate([values[run] for run in runs]),
            )
        places = spans(starts, counts)
        return counts, rows[places], values[places]

    def text(self, rows: Ints) -> Text:
        starts = self["text.starts"]
        lengths = starts[rows + 1] - starts[rows]
        return Text(self["text"][spans(starts[rows], lengths)], lengths, self["title_length"][rows])

    def vocabulary(self, words: NDArray[Any]) -> Vocabulary:
        return Vocabulary(*(self[name][words] for name in Vocabulary._fields))

    def with_phrase(self, phrase: Sequence[int], among: Mask) -> Mask:
        """The rows, of those marked, in which these stem hashes follow one another."""
        found = np.zeros(self.size, np.bool_)
        wanted = np.array(phrase, np.uint64)
        counts, rows, _ = self.postings(np.unique(wanted) << np.uint64(32))
        # Stopwords have no postings, so the candidates are the rows with all the other words.
        shared = np.bincount(rows, minlength=self.size) == np.count_nonzero(counts)
        if not all(self.find("stem", hashed) for hashed in phrase):
            return found
        candidates = np.flatnonzero(among & shared)
        words, lengths, _ = self.text(candidates)
        stems = self["stems"][words]
        at = np.flatnonzero(stems[: max(0, len(stems) - len(phrase) + 1)] == phrase[0])
        for step, hashed in enumerate(phrase[1:], 1):
            at = at[stems[at + step] == hashed]
        found[candidates[np.cumsum(lengths).searchsorted(at, "right")]] = True
        return found
