"""Ranking a topic's papers against a question, from the text index."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from notifier.answers.question import Question, synonyms
from notifier.topics import features, words
from notifier.topics.features import Floats
from notifier.topics.index import Index
from notifier.topics.window import Window

SYNONYM = 0.6  # what another word for the same thing counts, against the word itself
PAIR = 0.3  # what two words count on top, when they stand side by side as in the question
ONCE = 0.33  # the index's value for one mention in an abstract of usual length


class Ranked(NamedTuple):
    pk: int
    score: float
    coverage: float  # the share of the question's subject that the paper has, rare words first
    evidence: float  # how unlikely that is by chance among these papers, in nats


class Ranking(NamedTuple):
    papers: list[Ranked]  # best first
    wordings: list[dict[str, float]]  # for each term of the question, what each wording is worth


def rank(index: Index, question: Question, pks: Sequence[int], limit: int) -> Ranking:
    window = Window(index.parts)
    wordings = [_wordings(window, term) for term in question.terms]
    wordings += [{" ".join(pair): PAIR} for pair in question.pairs]
    phrases = list(dict.fromkeys(phrase for each in wordings for phrase in each))
    keys = np.array([_key(phrase) for phrase in phrases], np.uint64)
    among = np.unique(np.array(pks, np.int64))
    values = _values(index, keys, among)

    # A word must be rare in the topic to tell its papers apart, and rare in general to mean much.
    inside = np.log((len(among) + 1) / (np.count_nonzero(values, axis=1) + 0.5))
    outside = np.log((window.size + 1) / (window.frequencies(keys) + 0.5))
    rarity = (inside + np.minimum(outside, np.log(window.size / 20 + 2))) / 2
    strength = np.sqrt(values / ONCE)

    score, covered, evidence = np.zeros((3, len(among)))
    whole = 0.0
    worth: list[dict[str, float]] = []
    for number, each in enumerate(wordings):
        rows = [phrases.index(phrase) for phrase in each]
        shares = np.array(list(each.values()))
        weights = shares * np.minimum(rarity[rows], rarity[rows[0]])
        score += (weights[:, None] * strength[rows]).max(axis=0)
        worth.append(dict(zip(each, weights.tolist(), strict=True)))
        if number < len(question.terms):
            has = (shares[:, None] * (values[rows] > 0)).max(axis=0)
            covered += has * rarity[rows[0]]
            whole += rarity[rows[0]]
            evidence += has * np.log((len(among) + 1) / (np.count_nonzero(has) + 0.5))
    best = [at for at in np.lexsort((-among, -score))[:limit] if covered[at] > 0]
    return Ranking(
        [
            Ranked(int(among[at]), float(score[at]), covered[at] / whole, float(evidence[at]))
            for at in best
        ],
        worth,
    )


def _wordings(window: Window, term: str) -> dict[str, float]:
    """The term first, then what may stand for it: synonyms, and the long form of an acronym."""
    found = {term: 1.0} | dict.fromkeys(sorted(synonyms(term)), SYNONYM)
    for (_, long), count in window.definitions("short", term).most_common(1):
        # Many plain words have once been some method's acronym.
        uses = window.frequencies(np.array([_key(term)], np.uint64))[0]
        if count * 10 >= uses and (stems := words.terms(long)):
            found[" ".join(stems[:2])] = 1.0 if len(stems) <= 2 else SYNONYM
    return found


def _key(phrase: str) -> int:
    return features.pair(*phrase.split()) if " " in phrase else features.key(phrase)


def _values(index: Index, keys: features.Keys, among: features.Ints) -> Floats:
    """How much of each feature (a row) each of these papers (a column) has, from 0 to 1."""
    table = np.zeros((len(keys), len(among)), np.float32)
    for part in index.parts:
        pks = part.segment["pk"]
        columns = np.minimum(among.searchsorted(pks), len(among) - 1)
        wanted = part.live & (among[columns] == pks)
        if wanted.any():
            counts, rows, values = part.segment.postings(keys)
            kept = wanted[rows]
            lines = np.repeat(np.arange(len(keys)), counts)
            table[lines[kept], columns[rows[kept]]] = values[kept] / features.FULL
    return table
