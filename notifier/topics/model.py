"""A fitted topic, and the score that it gives a paper.

Sums are of whole numbers, small enough for float32 to hold exactly, so a paper's score does not
depend on which other papers are scored with it.
"""

import json
import struct
from dataclasses import dataclass

import numpy as np

from notifier.topics.features import FULL, Floats, Keys, Values
from notifier.topics.overrides import Overrides

FORMAT = 4
KIN_FEATURES = 24

FLOOR = 0.1  # what a facet counts for without any evidence, so that rankings go on below the cut
MISSING = 4.0  # lacking one of n facets multiplies the name score by exp(-MISSING / n²)
DWELLING = 0.5  # this much evidence of every facet, about three mentions, makes a match
NAME_POWER = 0.15
WEAKEST_POWER = 0.5

_HEADER = struct.Struct("<10H2f")


@dataclass(slots=True, eq=False)
class Model:
    """Features, and rows of weights for them.

    The rows of `weights` are the name's facets as written (as in `readings`), then the learned
    profile, if any, then the learned evidence for each facet.
    """

    keys: Keys  # those with `terms` first; the last are KIN_FEATURES for each row of `kin`
    terms: tuple[str, ...]  # the stems of the features that can be given as reasons, best first
    anchors: Values  # the features of which a match has at least one
    weights: Values
    scales: Floats  # turns a row's sum into evidence
    readings: Values  # for each way to read the name, the weight of each named row
    clauses: Values  # over the features with terms: a title that has one of each...
    plain: Values  # ...of the clauses marked in some row here plainly names the topic
    kin: Values  # a row for each liked paper, then for each disliked one
    liked: int
    name_gain: float
    profile_gain: float
    overrides: Overrides

    def to_bytes(self) -> bytes:
        sizes = (*self.weights.shape, *self.readings.shape, len(self.anchors), *self.clauses.shape)
        sizes += (len(self.kin), self.liked)
        small = (self.anchors, self.weights, self.readings, self.clauses, self.plain)
        rules = json.dumps(self.overrides) if any(self.overrides) else ""
        return b"".join(
            [
                _HEADER.pack(FORMAT, *sizes, self.name_gain, self.profile_gain),
                self.keys.astype("<u8").tobytes(),
                self.scales.astype("<f4").tobytes(),
                *(array.tobytes() for array in (*small, self.kin)),
                "\n".join([*self.terms, rules]).encode(),
            ]
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        """Raises ValueError if these are not the bytes of a model in today's FORMAT."""
        if len(data) < _HEADER.size or int.from_bytes(data[:2], "little") != FORMAT:
            raise ValueError("This topic model is of another format. Fit the topic again.")
        header = _HEADER.unpack_from(data)
        rows, width, ways, named, anchors, clauses, span, kin, liked = header[1:10]
        keys = np.frombuffer(data, "<u8", width + kin * KIN_FEATURES, _HEADER.size)
        scales = np.frombuffer(data, "<f4", rows + kin, _HEADER.size + keys.nbytes)
        at = _HEADER.size + keys.nbytes + scales.nbytes

        def take(*shape: int) -> Values:
            nonlocal at
            array: Values = np.ndarray(shape, np.uint8, data, at)
            at += array.size
            return array

        try:
            marks, weights, readings = take(anchors), take(rows, width), take(ways, named)
            titles = take(clauses, span), take(ways, clauses)
            near = take(kin, KIN_FEATURES)
        except TypeError as error:
            raise ValueError("This topic model is cut short. Fit the topic again.") from error
        *terms, text = data[at:].decode().split("\n")
        rules = Overrides(*map(tuple, json.loads(text))) if text else Overrides()
        scoring = marks, weights, scales, readings, *titles, near
        return cls(keys, tuple(terms), *scoring, liked, header[10], header[11], rules)


def name_score(readings: Values, evidence: Floats) -> Floats:
    """How fully papers name the topic, from 0 to 1: a geometric mean over the best reading."""
    logs = np.rint(np.log(np.minimum(evidence, 1) + FLOOR) * 1024)
    mean: Floats = np.exp(readings @ logs / (1024 * FULL)) - FLOOR
    # Lacking a facet altogether is grave in a name of two, and usual in a sentence.
    own = np.sign(readings, dtype=np.float32)
    mean *= np.exp(own @ (evidence == 0) * (-MISSING / own.sum(axis=1, keepdims=True) ** 2))
    return mean.max(axis=0, initial=0)  # type: ignore[no-any-return]


def learned_score(evidence: Floats, named: Floats) -> Floats:
    """How like its seeds papers are. Evidence is the profile's row, then one for each facet."""
    weakest = evidence[1:].min(axis=0, initial=1) + FLOOR
    score: Floats = evidence[0] * weakest**WEAKEST_POWER * (named + 2 * FLOOR) ** NAME_POWER
    return score ** (1 / (1 + WEAKEST_POWER))


def strength(model: Model, values: Values) -> Floats:
    """From a row of values for each feature to a number for each paper. 1 or more is a match."""
    rows, width = model.weights.shape
    named = model.readings.shape[1]
    evidence = (model.weights @ values[:width].astype(np.float32)) * model.scales[:rows, None]
    name = name_score(model.readings, evidence[:named])
    total: Floats = name * model.name_gain
    if rows > named:
        total += learned_score(evidence[named:], name) * model.profile_gain

    # However unlike the seeds, a paper matches if its title names the topic or it dwells on it.
    titled = (values[: model.clauses.shape[1]] & 1).astype(np.float32)
    unmet = model.plain @ (model.clauses @ titled == 0).astype(np.float32)
    thin = model.readings @ (evidence[:named] < DWELLING).astype(np.float32)
    total = np.where((unmet * thin).all(axis=0), total, np.maximum(total, 1 + total / 100))
    anchored = model.anchors @ values[: len(model.anchors)].astype(np.float32)
    total = np.where(anchored, total, np.minimum(total, 0.9 + total / (10 + 10 * total)))
    return _with_feedback(model, values[width:], total) if len(model.kin) else total


def _with_feedback(model: Model, values: Values, total: Floats) -> Floats:
    """Kinship of 1 or more with a liked or disliked paper decides; less than that nudges."""
    blocks = values.reshape(len(model.kin), KIN_FEATURES, -1).astype(np.float32)
    kinship = (model.kin[:, None] @ blocks)[:, 0] * model.scales[len(model.weights) :, None]
    liked = kinship[: model.liked].max(axis=0, initial=0)
    disliked = kinship[model.liked :].max(axis=0, initial=0)
    up, down = (np.clip(2 * side - 1, 0, 1) for side in (liked, disliked))
    total = total * (1 + up / 4) / (1 + down / 4)
    total = np.where(liked >= 1, np.maximum(total, liked), total)
    judged: Floats = np.where((disliked >= 1) & (disliked > liked), total / (1 + total), total)
    return judged
