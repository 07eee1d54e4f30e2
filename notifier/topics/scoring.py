"""Applying models to stored papers, many of each at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from notifier.topics import features, words
from notifier.topics.features import Floats, Ints, Keys, Mask, Values
from notifier.topics.model import Model, strength
from notifier.topics.window import Paper, Part

TABLE_PAPERS = 60_000
TABLE_CELLS = 100_000_000  # at most; models share features, and papers lack many, so far fewer
MOST_TERMS = 4


class Hit(NamedTuple):
    pk: int
    score: float  # from 0 to 1; a match has 0.5 or more
    matched: bool
    terms: tuple[str, ...]  # stems, strongest first, for `words.quote`


def hits(parts: Sequence[Part], models: Sequence[Model], *, ranked: bool) -> Iterator[list[Hit]]:
    """For each model, its hits among the live rows of these parts, best first."""
    groups: list[list[Part]] = []
    for part in parts:
        if part.count and (not groups or sum(p.count for p in groups[-1]) >= TABLE_PAPERS):
            groups.append([])
        if part.count:
            groups[-1].append(part)
    papers = max(1000, sum(part.count for part in parts))
    sizes = np.cumsum([len(model.keys) + 1 for model in models], dtype=np.int64)
    starts = np.flatnonzero(features.changes(sizes * papers // TABLE_CELLS)).tolist()
    for start, end in pairwise([*starts, len(models)]):
        batch = models[start:end]
        keys, places = np.unique(np.concatenate([m.keys for m in batch]), return_inverse=True)
        own = np.split(places, np.cumsum([len(model.keys) for model in batch])[:-1])
        found: list[list[Hit]] = [[] for _ in batch]
        for group in groups:
            narrow = len(batch) == 1 and not ranked and not any(batch[0].overrides)
            table = _Table([_anchored(p, batch[0]) for p in group] if narrow else group, keys)
            for some, model, wanted in zip(found, batch, own, strict=True):
                some += table.hits(model, wanted, ranked)
        for some in found:
            yield sorted(some, key=lambda hit: (-hit.score, -hit.pk))


def _anchored(part: Part, model: Model) -> Part:
    """Only the papers that could match, which makes one model's table many times smaller."""
    _, rows, _ = part.segment.postings(model.keys[model.anchors.nonzero()])
    return part.without(np.bincount(rows, minlength=part.segment.size) == 0)


class _Table:
    """The values of some features (lines) in some papers (columns)."""

    def __init__(self, parts: Sequence[Part], keys: Keys) -> None:
        self.parts = parts
        self.rows = np.concatenate([np.flatnonzero(part.live) for part in parts])
        self.pks = np.concatenate([part.segment["pk"][part.live] for part in parts])
        self.starts = np.cumsum([0, *(part.count for part in parts)])
        postings = [part.segment.postings(keys) for part in parts]
        held = np.any([counts for counts, _, _ in postings], axis=0)
        self.lines = np.cumsum(held) * held  # line 0 stays empty, for features that no paper has
        width = len(self.rows) + 1  # the last column takes the rows that are not asked for
        cells = np.zeros((np.count_nonzero(held) + 1) * width, np.uint8)
        for part, start, (counts, rows, values) in zip(parts, self.starts, postings, strict=False):
            columns = np.where(part.live, start + np.cumsum(part.live) - 1, width - 1)
            cells[np.repeat(self.lines * width, counts) + columns.take(rows)] = values
        self.values = cells.reshape(-1, width)

    def hits(self, model: Model, places: Ints, ranked: bool) -> list[Hit]:
        lines = self.lines[places]
        allowed, forced = self._overrides(model)
        if ranked:
            columns = np.arange(len(self.rows))
        else:
            anchors = lines[model.anchors.nonzero()]
            if len(model.kin):
                anchors = np.append(anchors, lines[model.weights.shape[1] :])
            possible = self.values.take(anchors, axis=0).max(axis=0, initial=0)[:-1]
            if forced:
                possible[list(forced)] = 1
            columns = possible.nonzero()[0]
        if not len(columns):
            return []
        values = self.values.take(lines, axis=0).take(columns, axis=1, mode="clip")
        total = strength(model, values)
        if allowed is not None:
            total *= allowed[columns]
            lifted = columns.searchsorted(list(forced))
            total[lifted] = np.maximum(total[lifted], 1 + total[lifted] / 100)
        if not ranked:
            kept = (total >= 1).nonzero()[0]
            columns, total, values = columns[kept], total[kept], values[: len(model.terms), kept]
        return self._explained(model, columns, total, values, forced) if len(columns) else []

    def _overrides(self, model: Model) -> tuple[Mask | None, dict[int, str]]:
        if not any(model.overrides):
            return None, {}
        masks, forced = [], {}
        for part, start in zip(self.parts, self.starts.tolist(), strict=False):
            allowed = model.overrides.allowed(part.segment, part.live)
            masks.append(allowed[part.live])
            rows = self.rows[start : start + part.count]
            for row, phrase in model.overrides.forced(part.segment, allowed).items():
                forced[start + int(rows.searchsorted(row))] = phrase
        return np.concatenate(masks), forced

    def _explained(
        self, model: Model, columns: Ints, total: Floats, values: Values, forced: dict[int, str]
    ) -> list[Hit]:
        # Bit n of a paper's number says that it has the model's nth term.
        present = np.packbits(values[: len(model.terms)].T, axis=1, bitorder="little")
        data, size = present.tobytes(), present.shape[1]
        found = []
        listed = zip(columns.tolist(), self.pks[columns].tolist(), total.tolist(), strict=True)
        for at, (column, pk, level) in enumerate(listed):
            bits = int.from_bytes(data[at * size : (at + 1) * size], "little")
            terms = _reasons(model.terms, bits)
            if phrase := forced.get(column):
                terms = (phrase, *(term for term in terms if term not in phrase))[:MOST_TERMS]
            if level >= 1 and not terms:
                number = int(self.starts.searchsorted(column, "right")) - 1
                terms = _opening_terms((self.parts[number].segment, int(self.rows[column])))
            found.append(Hit(pk, level / (1 + level), level >= 1, terms))
        return found


def _reasons(terms: Sequence[str], present: int) -> tuple[str, ...]:
    """The first few terms whose bits are set, leaving out those that add no word."""
    chosen: list[str] = []
    said: set[str] = set()
    while present and len(chosen) < MOST_TERMS:
        lowest = present & -present
        present ^= lowest
        term = terms[lowest.bit_length() - 1]
        if not said.issuperset(stems := term.split()):
            said.update(stems)
            chosen.append(term)
    return tuple(chosen)


def _opening_terms(paper: Paper) -> tuple[str, ...]:
    """For a paper that matches only as a liked one or its kin: the start of its title."""
    segment, row = paper
    numbers = segment.text(np.array([row])).words[:20].tolist()
    return tuple(words.terms(" ".join(segment.string("word", n) for n in numbers))[:3])
