"""Fitting a topic: find the papers that name it best, then learn what else they have in common."""

from collections.abc import Sequence

import numpy as np

from notifier.topics import features, model, profile
from notifier.topics.draft import Draft, powers
from notifier.topics.features import Floats, Ints
from notifier.topics.model import Model
from notifier.topics.overrides import Overrides
from notifier.topics.profile import Profile
from notifier.topics.query import Reader, Reading
from notifier.topics.spec import TopicSpec
from notifier.topics.window import Paper, Part, Window, find

SEEDS = 30
FEWEST_SEEDS = 3
SEED_NAMING = 0.33  # the least name score of a seed: more than one mention in passing
SEED_RATIO = 0.5  # and its least share of the score of the five best papers
NAMING = 0.25  # the name score that makes a match when there is nothing to learn from
CUT = 0.58  # the share of the seeds' usual score that makes a match
# A small store has fewer good seeds, and the poorer ones would pull the cut down. So from
# MATURE papers down to YOUNG, the seeds get fewer and both cuts stricter, by these factors.
YOUNG, MATURE = 3_500, 20_000
YOUNG_SEEDS, YOUNG_CUT = 0.5, 1.1
EXAMPLE_WEIGHT = 0.8  # of all the examples, beside 1 for the other seeds
RELATED = 0.2  # a term stands in for a facet if this share of its papers name the facet
TELLING = 0.6  # the same for the commoner side of "X for Y"
MOST_REQUIRED = 4  # facets
REASONS = 40
MOST_READINGS = 8
MOST_JUDGED = 25  # of the examples, the liked and the disliked, the last so many are learned from


def fit(parts: Sequence[Part], spec: TopicSpec) -> Model:
    window = Window(parts)
    reader = Reader(window)
    readings: dict[frozenset[int], Reading] = {}
    for name in (spec.name, *spec.aliases[: 2 * MOST_READINGS]):
        for reading in reader.read(name):
            readings.setdefault(frozenset(k for f in reading for k in f.evidence), reading)
    unwanted = tuple(dict.fromkeys(spec.disliked))
    wanted = tuple(i for i in dict.fromkeys(spec.examples + spec.liked) if i not in unwanted)
    overrides = Overrides(spec.include, spec.exclude, spec.categories, wanted, unwanted)
    draft = Draft(list(readings.values())[:MOST_READINGS], reader.terms, overrides)
    examples = find(parts, [i for i in spec.examples if i in wanted][-MOST_JUDGED:])

    strictness = _by_size(window, YOUNG_CUT)
    naming = _naming(window, draft.readings)
    seeds = _seeds(window, draft, naming, reader.read(spec.description), examples)
    common: dict[int, float] = {}
    trust = 0.0
    if len(seeds) >= FEWEST_SEEDS or examples:
        shares = 1 / (10 + np.arange(len(seeds), dtype=np.float32))
        each = EXAMPLE_WEIGHT * max(float(shares.sum()), 1) / max(len(examples), FEWEST_SEEDS)
        shares = np.append(shares, np.full(len(examples), each, np.float32))
        shares /= shares.sum()
        papers = window.papers(seeds) + examples
        found = profile.learn(window, papers, shares, least=2 if len(papers) > 2 else 1)
        if len(found.keys):
            trust = 1.0 if examples else 1 - (2 / len(papers)) ** 2
            _add_profile(draft, window, found, shares, by_name=not examples)
            named = naming[seeds].mean(keepdims=True) if len(seeds) else np.zeros(1, np.float32)
            usual = model.learned_score(np.ones((len(draft.rows), 1), np.float32), named)
            draft.profile_gain = trust / (strictness * CUT * float(usual[0]))
            common = dict(zip(found.keys.tolist(), (found.values > 0).mean(axis=0), strict=True))
    draft.name_gain = (1 - trust) / (strictness * NAMING * _demand(draft.readings))

    common |= {key: 1.0 for reading in draft.readings for f in reading for key in f.evidence}
    liked = find(parts, [i for i in spec.liked if i in wanted][-MOST_JUDGED:])
    draft.liked = [profile.kin(window, paper, common) for paper in liked]
    draft.disliked = [profile.kin(window, p, common) for p in find(parts, unwanted[-MOST_JUDGED:])]
    return draft.finish()


def _by_size(window: Window, young: float) -> float:
    """`young` for a young store, 1 for a mature one, and in between by the logarithm."""
    return float(np.interp(np.log1p(window.size), np.log([YOUNG, MATURE]), [young, 1]))


def _naming(window: Window, readings: list[Reading]) -> Floats:
    """How fully each of the window's papers names any of these."""
    naming = np.zeros(window.size, np.float32)
    for reading in readings:
        rows = np.flatnonzero(
            window.having([k for f in reading[: (len(reading) + 1) // 2] for k in f.evidence])
        )
        evidence = np.array([window.scores(facet.evidence)[rows] for facet in reading])
        own = model.name_score(powers([reading]), evidence)
        naming[rows] = np.maximum(naming[rows], own)
    return naming


def _demand(readings: list[Reading]) -> float:
    """No paper has every word of a sentence, so more facets ask for less of each."""
    return min(1.0, 3 / min(map(len, readings), default=1))


def _seeds(
    window: Window, draft: Draft, naming: Floats, described: list[Reading], examples: list[Paper]
) -> Ints:
    """The window's papers to learn from, best first, the examples left out."""
    promise = naming * (naming >= SEED_NAMING * _demand(draft.readings))
    if described:
        says = _naming(window, described)
        if not promise.any():  # a name such as "My thesis"
            promise = says * (says >= SEED_NAMING * _demand(described))
        promise = promise * (says + 3 * model.FLOOR)
    if examples:
        shares = np.full(len(examples), 1 / len(examples), np.float32)
        first = profile.learn(window, examples, shares, least=1)
        likeness = window.scores(dict(zip(first.keys.tolist(), first.weights, strict=True)))
        alike = likeness >= 0.4 * (first.values @ first.weights).mean()
        promise = (naming + model.FLOOR) * likeness * ((promise > 0) | alike)
        promise[window.rows(examples)] = 0
    if any(draft.overrides) and window.parts:
        promise *= np.concatenate(
            [draft.overrides.allowed(p.segment, p.live) for p in window.parts]
        )
    rows = np.flatnonzero(promise)
    rows = rows[
        np.argsort(-promise[rows], kind="stable")[: round(SEEDS * _by_size(window, YOUNG_SEEDS))]
    ]
    return rows[promise[rows] >= SEED_RATIO * promise[rows[:5]].mean()] if len(rows) else rows


def _add_profile(
    draft: Draft, window: Window, found: Profile, shares: Floats, *, by_name: bool
) -> None:
    """Adds the profile's row, and for each facet a row of the terms that go with it."""
    # Of the readings, the one that the seeds use most; of its facets, those that most seeds have.
    held = [[found.share_with(facet.core) for facet in reading] for reading in draft.readings]
    best = max(range(len(held)), key=lambda n: round(min(held[n]), 1), default=None)
    facets = [] if best is None else zip(draft.readings[best], held[best], strict=True)
    required = [facet for facet, share in facets if share >= 0.5][:MOST_REQUIRED]
    groups = [window.having(facet.core) for facet in required]
    gates: list[dict[int, float]] = []
    rows = found.weights[None]
    stands_in = np.ones(len(found.keys), np.bool_)
    if groups:
        usual = np.mean(groups, axis=1, keepdims=True)
        with_facet = window.overlaps(found.keys, np.array(groups)) / (found.papers + 3)
        lift = np.maximum(with_facet - usual, 0) / (1.001 - usual)
        rows = np.concatenate([rows, lift[lift.any(axis=1)]])
        stands_in = lift[0] >= RELATED
        # In "X for Y" many weak terms must not add up to Y: most RL papers are about language
        # models, yet "reward" and "policy" do not show that this one is.
        if by_name and sum(not facet.link for facet in required) == 2:
            for facet, row in zip(required[1:], lift[1:], strict=True):
                gates.append(dict.fromkeys(facet.core + found.keys[row >= TELLING].tolist(), 10.0))

    keys = found.keys.tolist()
    order = np.argsort(-(found.weights * (1 + stands_in)), kind="stable")
    for number in order[features.kinds(found.keys[order]) != features.CATEGORY][:REASONS]:
        key = keys[number]
        if key not in draft.terms:
            draft.terms[key] = " ".join(window.stem(half) for half in divmod(key, 1 << 32) if half)
        draft.reasons.append(key)
        if stands_in[number]:
            draft.anchors.add(key)

    # Each seed is scored without its own part in the profile, as a paper still to come would be.
    levels = np.maximum(rows @ (shares @ found.left_out), 1e-3)
    draft.rows = [dict(zip(keys, row, strict=True)) for row in (rows / levels[:, None]).tolist()]
    draft.rows += gates
