"""What a topic states outright, and so overrides its score: phrases, categories and papers."""

from typing import NamedTuple

import numpy as np

from notifier.topics import features, words
from notifier.topics.features import Mask
from notifier.topics.segments import Segment


class Overrides(NamedTuple):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    wanted: tuple[str, ...] = ()  # ids
    unwanted: tuple[str, ...] = ()

    def allowed(self, segment: Segment, among: Mask) -> Mask:
        """The rows, of those marked, that may match."""
        allowed = among.copy()
        if self.categories:
            keys = [features.key(name.lower(), features.CATEGORY) for name in self.categories]
            _, rows, _ = segment.postings(np.array(keys, np.uint64))
            allowed &= np.bincount(rows, minlength=segment.size) > 0
        for phrase in self.exclude:
            allowed &= ~_with_phrase(segment, phrase, allowed)
        for name in self.unwanted:
            allowed[list(segment.rows_of(name))] = False
        return allowed

    def forced(self, segment: Segment, allowed: Mask) -> dict[int, str]:
        """The allowed rows that must match, each with the stems of the phrase behind it, if any."""
        found = {row: "" for name in self.wanted for row in segment.rows_of(name) if allowed[row]}
        for phrase in reversed(self.include):
            rows = np.flatnonzero(_with_phrase(segment, phrase, allowed)).tolist()
            found |= dict.fromkeys(rows, " ".join(words.terms(phrase)))
        return found


def _with_phrase(segment: Segment, phrase: str, among: Mask) -> Mask:
    stems = " ".join(map(words.stem, words.words(phrase))).strip(f" {words.BREAK}").split()
    if not stems:
        return np.zeros(segment.size, np.bool_)
    return segment.with_phrase([features.digest(stem) for stem in stems], among)
