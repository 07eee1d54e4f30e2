"""Topics as sparse weights: fitting them, and scoring papers with them."""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from notifier.topics import features, words
from notifier.topics.features import Floats, Keys, Mask, Text
from notifier.topics.index import Index
from notifier.topics.spec import TopicSpec
from notifier.topics.window import Part, Window

FORMAT = 1
CUT = 0.5


class Hit(NamedTuple):
    pk: int
    score: float
    matched: bool
    terms: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Model:
    terms: list[str]
    weights: list[float]
    include: list[str]
    exclude: list[str]
    categories: list[str]

    def to_bytes(self) -> bytes:
        fields = [self.terms, self.weights, self.include, self.exclude, self.categories]
        return zlib.compress(json.dumps(fields).encode())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        return cls(*json.loads(zlib.decompress(data)))


def _keys(terms: Sequence[str]) -> Keys:
    keys = [features.pair(*t.split()) if " " in t else features.key(t) for t in terms]
    return np.array(keys, np.uint64)


def fit(index: Index, spec: TopicSpec) -> Model:
    window = Window(index.parts)
    query: dict[str, float] = {}
    for text in (spec.name, *window.acronyms(spec.name).values()):
        stems = words.terms(text)
        query |= dict.fromkeys([*stems, *map(" ".join, pairwise(stems))], 1.0)

    def rarity(keys: Keys) -> Floats:
        return np.log((window.size + 100) / (window.frequencies(keys) + 1)).astype(np.float32)

    weights = rarity(_keys(list(query)))
    weights /= max(weights.sum(), 1e-6)
    query = dict(zip(query, weights.tolist(), strict=True))
    scores = window.scores(_keys(list(query)), weights)
    best = np.argsort(-scores)[:15]
    best = np.sort(best[scores[best] > 0.3])
    if len(best) > 4:
        found = features.invert(Text(*map(np.concatenate, zip(*window.texts(best), strict=True))))
        mean = np.add.reduceat(found.values.astype(float), found.starts[:-1]) * rarity(found.keys)
        mean[(found.keys & 0xFFFFFFFF) == features.FORM] = 0
        top = np.argsort(-mean)[:40]
        for key, weight in zip(found.keys[top].tolist(), mean[top] / mean[top].sum(), strict=True):
            term = " ".join(window.stem(h) for h in divmod(key, 1 << 32) if h)
            query[term] = query.get(term, 0) + float(weight)
        scores = window.scores(_keys(list(query)), np.array(list(query.values()), np.float32))
    cut = max(0.3, 0.55 * float(np.sort(scores)[-10:].mean())) if len(best) > 4 else 0.3
    terms = sorted(query, key=lambda term: -query[term])
    scaled = [query[term] / cut for term in terms]
    return Model(terms, scaled, [*spec.include], [*spec.exclude], [*spec.categories])


def _hits(part: Part, model: Model, among: Mask, ranked: bool) -> Iterator[Hit]:
    segment = part.segment
    counts, rows, values = segment.postings(_keys(model.terms))
    raw = np.bincount(rows, np.repeat(model.weights, counts) * values / 255, segment.size)
    reasons = np.repeat(np.arange(len(counts)), counts)
    extra: dict[int, str] = {}
    for phrases, value in ((model.include, 1.0), (model.exclude, 0.0)):
        for phrase in phrases:
            hashes = [features.digest(words.stem(word)) for word in words.words(phrase)]
            found = segment.with_phrase(hashes, among)
            raw[found] = np.maximum(raw[found], 1) * value
            extra |= dict.fromkeys(np.flatnonzero(found).tolist(), " ".join(words.terms(phrase)))
    if model.categories:
        keys = [features.key(name.lower(), features.CATEGORY) for name in model.categories]
        raw *= np.bincount(segment.postings(np.array(keys, np.uint64))[1], None, segment.size) > 0
    for row in np.flatnonzero(among & (ranked | (raw >= 1))).tolist():
        matched = bool(raw[row] >= 1)
        terms = [model.terms[n] for n in reasons[rows == row][:4]] if matched else []
        terms = [extra[row], *terms[:3]] if matched and row in extra else terms
        yield Hit(int(segment["pk"][row]), float(raw[row] / (1 + raw[row])), matched, tuple(terms))


def rank(
    index: Index,
    model: Model,
    *,
    since: date | None = None,
    until: date | None = None,
    ranked: bool = False,
    limit: int = 0,
) -> list[Hit]:
    first, last = (since or date.min).toordinal(), (until or date.max).toordinal()
    hits: list[Hit] = []
    for part in index.parts:
        days = part.segment["day"]
        hits += _hits(part, model, part.live & (days >= first) & (days <= last), ranked)
    return sorted(hits, key=lambda hit: (-hit.score, -hit.pk))[: limit or None]


def match(index: Index, models: Sequence[Model], after_rev: int) -> Iterator[list[Hit]]:
    parts = [part for part in index.parts if part.segment.last_rev > after_rev]
    for model in models:
        hits: list[Hit] = []
        for part in parts:
            hits += _hits(part, model, part.live & (part.segment["rev"] > after_rev), False)
        yield sorted(hits, key=lambda hit: (-hit.score, -hit.pk))
