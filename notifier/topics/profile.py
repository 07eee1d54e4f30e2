"""What a few papers have in common that other papers do not."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from notifier.topics import features
from notifier.topics.features import Floats, Ints, Keys
from notifier.topics.model import KIN_FEATURES
from notifier.topics.window import Paper, Window, describe

PROFILE_SIZE = 160
SHARE_POWER = 0.4
RARE = 0.0005  # a feature's mean value below which being rarer earns it nothing
USUAL_VALUE = 0.4  # of a feature in a paper that has it
PAIR_WEIGHT = 0.7  # a pair repeats what its two words have said
KINSHIP = 0.2  # the share of a paper's own score that makes another its kin
MOST_KIN = 0.0003  # of the window's papers; a paper in a crowded field must be matched closer


class Profile(NamedTuple):
    keys: Keys
    weights: Floats
    papers: Ints  # how many of the window's papers have each feature
    values: Floats  # a row for each seed
    left_out: Floats  # a seed's values, each shrunk as its weight would be without that seed
    all_keys: Keys
    all_values: Floats

    def share_with(self, keys: Collection[int]) -> float:
        """The share of the seeds that have any of these features."""
        columns = np.isin(self.all_keys, np.array(list(keys), np.uint64))
        return float(self.all_values[:, columns].any(axis=1).mean())


def _worth(keys: Keys) -> Floats:
    """How much a feature of each kind counts. A form says nearly the same as its stem."""
    return np.array([1, 0, 1, PAIR_WEIGHT], np.float32)[features.kinds(keys)]


def _weigh(means: Floats, usual: Floats) -> Floats:
    return means**SHARE_POWER * np.log(np.maximum(means / usual, 1))  # type: ignore[no-any-return]


def learn(window: Window, seeds: Sequence[Paper], shares: Floats, *, least: int) -> Profile:
    """The features that best tell these papers from the rest, of those in `least` of them."""
    all_keys, all_values = describe(seeds)
    holders = np.count_nonzero(all_values, axis=0)
    shared = np.flatnonzero((holders >= least) & (_worth(all_keys) > 0))
    keys, values = all_keys[shared], all_values[:, shared]
    papers = window.frequencies(keys)
    usual = USUAL_VALUE * papers / (window.size + 1) + RARE
    means = shares @ values
    worth = _worth(keys) * (papers > 1)
    weights = _weigh(means, usual) * worth
    best = np.argsort(-weights * means ** (1 - SHARE_POWER), kind="stable")[:PROFILE_SIZE]
    best = best[weights[best] > 0]
    values, own = values[:, best], shares[:, None]
    if len(seeds) > 1:
        others = np.maximum(means[best] - own * values, 0) / (1 - own)
        left_out = values * _weigh(others, usual[best]) * worth[best] / weights[best]
    else:
        left_out = values / 2
    return Profile(keys[best], weights[best], papers[best], values, left_out, all_keys, all_values)


def kin(window: Window, paper: Paper, common: Mapping[int, float]) -> tuple[Keys, Floats]:
    """Weights whose sum is 1 or more in a paper's close kin.

    `common` gives the share of the topic's papers that have a feature. What they all have says
    nothing about this one.
    """
    keys, (values,) = describe([paper])
    papers = window.frequencies(keys)
    weights = values * np.log(1 + window.size / (papers + 2)) * _worth(keys)
    weights *= np.maximum(papers - 1, 0) / (papers + 5)  # its own coinages lead to no other paper
    weights *= [(1 - common.get(key, 0)) ** 2 for key in keys.tolist()]
    weights *= features.kinds(keys) != features.CATEGORY
    best = np.argsort(-weights, kind="stable")[:KIN_FEATURES]
    scores = window.scores(dict(zip(keys[best].tolist(), weights[best].tolist(), strict=True)))
    crowd = int(MOST_KIN * window.size) + 10
    level = max(KINSHIP * float(weights[best] @ values[best]), 1e-6)
    if len(scores) > crowd:
        level = max(level, float(np.partition(scores, -crowd)[-crowd]))
    spare = (0, KIN_FEATURES - len(best))
    return np.pad(keys[best], spare), np.pad(weights[best] / level, spare)
