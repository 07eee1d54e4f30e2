"""A model under construction, whose rows are still mappings from key to weight."""

from dataclasses import dataclass, field

import numpy as np

from notifier.topics.features import FULL, Floats, Keys, Values
from notifier.topics.model import KIN_FEATURES, Model
from notifier.topics.overrides import Overrides
from notifier.topics.query import Reading


def powers(readings: list[Reading]) -> Values:
    """For each reading, the share in 255ths of each facet of every reading."""
    shares = np.zeros((len(readings), sum(map(len, readings))))
    at = 0
    for row, reading in zip(shares, readings, strict=True):
        row[at : at + len(reading)] = [facet.weight for facet in reading]
        row /= row.sum()
        at += len(reading)
    return np.ceil(FULL * shares).astype(np.uint8)


@dataclass(slots=True)
class Draft:
    readings: list[Reading]
    terms: dict[int, str]
    overrides: Overrides
    rows: list[dict[int, float]] = field(default_factory=list)  # the learned ones
    reasons: list[int] = field(default_factory=list)
    anchors: set[int] = field(default_factory=set)
    liked: list[tuple[Keys, Floats]] = field(default_factory=list)
    disliked: list[tuple[Keys, Floats]] = field(default_factory=list)
    name_gain: float = 0.0
    profile_gain: float = 0.0

    def finish(self) -> Model:
        facets = [facet for reading in self.readings for facet in reading]
        rows = [facet.evidence for facet in facets] + self.rows
        core = [key for facet in facets for key in (*facet.link, *facet.core)]
        sayable = list(dict.fromkeys(core + self.reasons + [k for f in facets for k in f.evidence]))
        keys = list(dict.fromkeys(sayable + [key for row in self.rows[:1] for key in row]))
        places = {key: place for place, key in enumerate(keys)}
        weights = np.zeros((len(rows), len(keys)))
        for line, row in zip(weights, rows, strict=True):
            line[[places[key] for key in row]] = list(row.values())
        judged = self.liked + self.disliked
        kin = np.array([row for _, row in judged]).reshape(-1, KIN_FEATURES)
        tops = [np.maximum(m.max(axis=1, initial=0), 1e-9)[:, None] for m in (weights, kin)]

        asked = [(n, c) for n, r in enumerate(self.readings) for f in r for c in f.clauses]
        span = 1 + max((places[key] for _, clause in asked for key in clause), default=-1)
        clauses = np.zeros((len(asked), span), np.uint8)
        plain = np.zeros((len(self.readings), len(asked)), np.uint8)
        for number, (reading, clause) in enumerate(asked):
            clauses[number, [places[key] for key in clause]] = 1
            plain[reading, number] = 1
        # A reading's first facet is its rarest. A title that plainly names it has an anchor.
        anchors = self.anchors.union(*(r[0].core for r in self.readings))
        anchors.update(*(r[0].clauses[0] for r in self.readings))
        return Model(
            keys=np.concatenate([np.array(keys, np.uint64), *(held for held, _ in judged)]),
            terms=tuple(self.terms[key] for key in sayable),
            anchors=np.array([key in anchors for key in sayable], np.uint8),
            weights=np.rint(FULL * weights / tops[0]).astype(np.uint8),
            scales=(np.concatenate(tops)[:, 0] / FULL**2).astype(np.float32),
            readings=powers(self.readings),
            clauses=clauses,
            plain=plain,
            kin=np.rint(FULL * kin / tops[1]).astype(np.uint8),
            liked=len(self.liked),
            name_gain=float(np.float32(self.name_gain)),
            profile_gain=float(np.float32(self.profile_gain)),
            overrides=self.overrides,
        )
