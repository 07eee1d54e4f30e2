"""Ranking a topic's papers against a question.

A paper scores for the question's words, for their synonyms, and for the company that those words
keep in other papers: "mammogram" favours a paper that speaks of tumour screening.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from notifier.answers.lookups import Lookups
from notifier.answers.question import Question, synonyms
from notifier.topics.index import Index

SYNONYM = 0.7  # what another word for the same thing counts, against the word itself
PAIR = 0.3  # what two words count on top, when they stand side by side as in the question
NEARNESS = 0.12  # what a word's company counts, for each standard deviation above the topic's mean


class Ranked(NamedTuple):
    pk: int
    score: float
    coverage: float  # the share of the question's subject that the paper has, rare words first


class Ranking(NamedTuple):
    papers: list[Ranked]  # best first; each has some word of the question, or a synonym
    wordings: list[dict[str, float]]  # for each term and pair, what each wording of it is worth
    foreign: float  # the share of the subject that none of the papers has


def rank(index: Index, question: Question, pks: Sequence[int], limit: int) -> Ranking:
    """The question must have terms, and there must be papers."""
    lookups = Lookups(index, pks)
    score, covered = np.zeros((2, len(lookups.pks)))
    whole = foreign = 0.0
    wordings = []
    for term in (*question.terms, *map(" ".join, question.pairs)):
        shares = {term: PAIR} if " " in term else _wordings(lookups, term)
        strengths = lookups.strengths(list(shares))
        # A word must be rare in the topic to tell papers apart, and rare elsewhere to mean much.
        inside = np.log((len(pks) + 1) / (np.count_nonzero(strengths, axis=1) + 0.5))
        outside = np.log((lookups.size + 1) / (lookups.frequencies(list(shares)) + 0.5))
        rarity = (inside + np.minimum(outside, np.log(lookups.size / 20 + 2))) / 2
        share = np.array(list(shares.values()))
        weights = share * np.minimum(rarity, rarity[0])
        if " " not in term:
            near = lookups.nearness(term)
            score += NEARNESS * weights[0] * (near - near.mean()) / (near.std() + 1e-6)
            has = (share[:, None] * (strengths > 0)).max(axis=0)
            covered += weights[0] * has
            whole += weights[0]
            foreign += weights[0] * (1 - has.max())
        score += (weights[:, None] * strengths).max(axis=0)
        wordings.append(dict(zip(shares, weights.tolist(), strict=True)))
    order = np.lexsort((-lookups.pks, -score))
    best = order[covered[order] > 0][:limit]
    papers = [Ranked(int(lookups.pks[at]), score[at], covered[at] / whole) for at in best]
    return Ranking(papers, wordings, foreign / whole)


def _wordings(lookups: Lookups, term: str) -> dict[str, float]:
    """The term first, then what may stand for it: synonyms, and the long form of an acronym."""
    found = {term: 1.0} | dict.fromkeys(sorted(synonyms(term)), SYNONYM)
    if long := lookups.long_form(term):
        found[" ".join(long[:2])] = 1.0 if len(long) <= 2 else SYNONYM
    return found
