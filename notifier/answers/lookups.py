"""What answers read from the text index: who uses a word, and what else they say."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from notifier.topics import features, words
from notifier.topics.features import Floats, Ints, Keys
from notifier.topics.index import Index
from notifier.topics.window import Window

ONCE = 0.33  # the index's value for one mention in an abstract of usual length
SAMPLE = 200  # the papers from which a word's company is learned
COMPANY = 100  # the words kept of it
_HALF = np.uint64(32)  # a stem's key is its hash in the high half


class Lookups:
    """A phrase is one stem, or two with a space. Results have a column for each of `pks`."""

    def __init__(self, index: Index, pks: Sequence[int]) -> None:
        self.pks = np.unique(np.array(pks, np.int64))
        self._window = Window(index.parts)
        self.size = self._window.size
        self._segments = []
        for part in index.parts:
            held = part.segment["pk"]
            columns = np.minimum(self.pks.searchsorted(held), len(self.pks) - 1)
            wanted = part.live & (self.pks[columns] == held)
            if wanted.any():
                self._segments.append((part.segment, wanted, columns))

    def frequencies(self, phrases: Sequence[str]) -> Ints:
        return self._window.frequencies(_keys(phrases))

    def strengths(self, phrases: Sequence[str]) -> Floats:
        """A row for each phrase: 0 where a paper lacks it, about 1 for one mention, at most 1.7."""
        table = np.zeros((len(phrases), len(self.pks)), np.float32)
        keys = _keys(phrases)
        for segment, wanted, columns in self._segments:
            counts, rows, values = segment.postings(keys)
            kept = wanted[rows]
            lines = np.repeat(np.arange(len(keys)), counts)
            table[lines[kept], columns[rows[kept]]] = values[kept]
        np.sqrt(table / (features.FULL * ONCE), out=table)
        return table

    def nearness(self, stem: str) -> Floats:
        """How much of a word's company each paper has."""
        company, closeness = self._company(stem)
        total = np.zeros(len(self.pks), np.float32)
        for segment, wanted, columns in self._segments:
            counts, rows, values = segment.postings(company)
            weights = np.repeat(closeness, counts) * np.sqrt(values, dtype=np.float32)
            total[columns[wanted]] = np.bincount(rows, weights, segment.size)[wanted]
        return total

    def _company(self, stem: str) -> tuple[Keys, Floats]:
        """The words that are far more common beside this one than elsewhere, and how much so."""
        values = self._window.scores({features.key(stem): 1.0})
        users = np.flatnonzero(values)
        if not len(users):
            return _keys([]), np.zeros(0, np.float32)
        sample = np.sort(users[np.argsort(-values[users], kind="stable")[:SAMPLE]])
        keys, together = self._stem_counts(sample)
        kept = (together > 1) & (keys != features.key(stem))
        keys, together = keys[kept], together[kept]
        share = self._window.frequencies(keys) / self.size
        lift = np.maximum(np.log((together + 1) / (len(sample) * share + 1)) - 0.3, 0)
        closeness = (lift * -np.log(np.clip(share, 1e-9, 1))).astype(np.float32)
        top = np.argsort(-lift * np.sqrt(together), kind="stable")[:COMPANY]
        return keys[top], closeness[top]

    def _stem_counts(self, sample: Ints) -> tuple[Keys, Ints]:
        """The stems in these papers of the window, and how many of the papers have each."""
        rows = defaultdict(list)
        for segment, row in self._window.papers(sample):
            rows[segment].append(row)
        found = []
        for segment, own in rows.items():
            text = segment.text(np.array(own))
            known = segment.vocabulary(text.words)
            paper = np.repeat(np.arange(len(own), dtype=np.uint64), text.lengths)
            cells = np.sort((known.stems.astype(np.uint64) << _HALF | paper)[known.kinds == 0])
            found.append(cells[features.changes(cells)] >> _HALF << _HALF)
        return np.unique(np.concatenate(found), return_counts=True)

    def long_form(self, stem: str) -> list[str]:
        """The stems of what an acronym stands for; none for any other word."""
        for (_, long), count in self._window.definitions("short", stem).most_common(1):
            # Many plain words have once been some method's acronym.
            if count * 10 >= self.frequencies([stem])[0]:
                return words.terms(long)
        return []


def _keys(phrases: Sequence[str]) -> Keys:
    keys = [features.pair(*p.split()) if " " in p else features.key(p) for p in phrases]
    return np.array(keys, np.uint64)
