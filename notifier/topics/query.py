"""Reading a topic's name as facets, each of which a paper must give evidence of.

"RL for Language Models" has two. Evidence of the first is "RL" or "reinforcement learning".
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from notifier.topics import features, spelling, words
from notifier.topics.window import Window

FORM_SHARE = 0.5  # of a word's evidence that takes its exact form, not just its stem
PAIR_SHARE = 0.75  # of a phrase's evidence that takes its words side by side
LINK_SHARE = 0.3  # of a facet's evidence that takes it to stand next to its neighbours
UNHEARD_LINK_SHARE = 0.55
REPEAT_LINK_SHARE = 0.9  # "learning to learn" is nothing without its words side by side
COLLOCATION = 0.3  # two words are a phrase if this share of the rarer one's papers pair them
MOST_FACETS = 12
SENTENCE = 7  # words

_BINDING = frozenset({"of", "to", "the", "a", "an"})  # "theory of mind", "text to SQL"
_NEGATION = re.compile(r"[,;]?\s(?:but not|not about|except|excluding)\s.*", re.I | re.S)
_REQUEST = frozenset(
    words.terms(
        """am anything approach find follow get help interested latest like look make me method
        new paper please recent related research send show study technique thing topic want way
        work"""
    )
)


@dataclass(slots=True)
class Facet:
    """`clauses` says when a title plainly names it: the title has a feature of each."""

    evidence: dict[int, float]
    clauses: list[set[int]]
    ends: list[tuple[str, str]]  # the first and last stem of each way to write it
    core: list[int]  # the features that by themselves show it
    weight: float  # the rarer, the higher
    link: tuple[int, ...] = ()  # the features that show it right after the facet before


Reading = list[Facet]


@dataclass(slots=True)
class Reader:
    window: Window
    terms: dict[int, str] = field(default_factory=dict)  # the stems behind each key handed out
    _facets: dict[tuple[tuple[str, ...], str], Facet] = field(default_factory=dict)

    def read(self, text: str) -> list[Reading]:
        """The ways to read a name. "Image and video detection" has two."""
        typed = words.words(_NEGATION.sub("", text[:1000]))[: spelling.LONGEST_NAME]
        if len(typed) >= SENTENCE or (typed and typed[0].lower() in ("papers", "i")):
            typed = [words.BREAK if words.stem(w) in _REQUEST else w for w in typed]
        readings = (self._reading(option) for option in self._options(typed))
        return [reading for reading in readings if reading]

    def _key(self, *stems: str) -> int:
        key = features.pair(*stems) if len(stems) == 2 else features.key(stems[0])
        self.terms[key] = " ".join(stems)
        return key

    def _form(self, word: str) -> int:
        stem, form = words.analyse(word)
        key = features.key(stem) if form == stem else features.key(form, features.FORM)
        self.terms[key] = stem
        return key

    def _counts(self, *keys: int) -> list[int]:
        return self.window.frequencies(np.array(keys, np.uint64)).tolist()  # type: ignore[no-any-return]

    def _together(self, first: str, second: str) -> float:
        """The share of the rarer word's papers in which the two stand side by side."""
        one, two = words.stem(first), words.stem(second)
        both, *each = self._counts(features.pair(one, two), features.key(one), features.key(two))
        return both / (min(each) + 5)

    def _options(self, typed: list[str]) -> list[list[str]]:
        lower = [word.lower() for word in typed]
        at = next((n for n in range(1, len(typed) - 1) if lower[n] in ("and", "or")), 0)
        if not at or words.is_stopword(typed[at - 1]) or words.is_stopword(typed[at + 1]):
            return [typed]
        if self._together(typed[at - 1], typed[at + 1]) >= COLLOCATION:  # "vision and language"
            return [typed]
        start, end = at - 1, at + 2
        while start and not words.is_stopword(typed[start - 1]):
            start -= 1
        while end < len(typed) and not words.is_stopword(typed[end]):
            end += 1
        crossed = [(at - 2, at + 1)] * (start < at - 1) + [(at - 1, at + 2)] * (end > at + 2)
        if crossed and all(self._together(typed[a], typed[b]) > 0.002 for a, b in crossed):
            start, end = at - 1, at + 2  # "generated image and video": only the two words vary
        elif lower[at] == "and" and (start, end) == (0, len(typed)):
            return [typed]  # "privacy and fairness" asks for both
        return [typed[:at] + typed[end:], typed[:start] + typed[at + 1 :]]

    def _reading(self, typed: list[str]) -> Reading:
        places = [at for at, word in enumerate(typed) if not words.is_stopword(word)]
        shouted = len(places) > 1 and "".join(typed).isupper()
        content = [spelling.as_written(self.window, typed[at], shouted=shouted) for at in places]
        bound = [all(w.lower() in _BINDING for w in typed[a + 1 : b]) for a, b in pairwise(places)]
        facets: Reading = []
        linked: list[int] = []
        at = 0
        while at < len(content):
            phrase, acronym = self._phrase(content[at:]), ""
            if at and bound[at - 1]:
                linked.append(len(facets))
            context, at = content[:at] + content[at + 1 :], at + len(phrase)
            if len(phrase) == 1 and words.is_acronym(phrase[0]) and not phrase[0][0].isdigit():
                acronym = phrase[0]
                if long := spelling.meaning(self.window, acronym, context):
                    phrase = [word for word in words.words(long) if not words.is_stopword(word)]
            facets.append(self._facet(phrase or [acronym], acronym))
        links = {
            n: {self._key(a, b) for _, a in facets[n - 1].ends for b, _ in facets[n].ends}
            for n in linked
        }
        # Words that no paper puts side by side are likely to meet by chance: "dog training".
        unheard = not any(self._counts(*(key for link in links.values() for key in link)))
        share = UNHEARD_LINK_SHARE if unheard else LINK_SHARE
        if any(facets[n].core == facets[n - 1].core for n in linked):
            share = REPEAT_LINK_SHARE
        reading = []
        for n, facet in enumerate(facets):
            own = [links[side] for side in (n, n + 1) if side in links]
            kept = 1 - share if own else 1
            evidence = defaultdict(float, {k: kept * v for k, v in facet.evidence.items()})
            for link in own:
                for key in link:
                    evidence[key] += share / len(own)
            before = tuple(sorted(links.get(n, ())))
            clauses = facet.clauses + [set(before)] * bool(before)
            reading.append(replace(facet, evidence=evidence, clauses=clauses, link=before))
        return sorted(reading, key=lambda facet: -facet.weight)[:MOST_FACETS]

    def _phrase(self, content: list[str]) -> list[str]:
        """The longest phrase at the start that papers treat as one thing."""
        stems = [words.stem(word) for word in content[:5]]
        for length in range(len(stems), 1, -1):
            if self.window.definitions("long", " ".join(stems[:length])).total() >= 3:
                return content[:length]
        if len(content) > 1:
            joined, paired = self._counts(
                features.key(words.stem(content[0] + content[1])), features.pair(*stems[:2])
            )
            if joined > max(2, paired / 5) or self._together(*content[:2]) >= COLLOCATION:
                return content[:2]
        return content[:1]

    def _facet(self, phrase: list[str], acronym: str) -> Facet:
        known = (tuple(phrase), acronym)
        if known not in self._facets:
            self._facets[known] = self._new_facet(phrase, acronym)
        return self._facets[known]

    def _new_facet(self, phrase: list[str], acronym: str) -> Facet:
        stems = [words.stem(word) for word in phrase]
        evidence: dict[int, float] = defaultdict(float)
        ends = [(stems[0], stems[-1])]
        others: dict[int, float] = {}  # other ways to write the whole of it
        if len(phrase) == 1:
            telling = parts = [self._form(phrase[0])]
            evidence[parts[0]] += FORM_SHARE
            evidence[self._key(stems[0])] += 1 - FORM_SHARE
            if halves := self._halves(phrase[0]):
                others[self._key(*halves)] = 1.0
                ends.append(halves)
            shorts = {}
        else:
            parts = [self._key(*two) for two in pairwise(stems)]
            # Of "speech language model", the pair that thousands of papers have shows nothing.
            rarity = 1 / (np.array(self._counts(*parts)) + 10)
            for key, share in zip(parts, (rarity / rarity.sum()).tolist(), strict=True):
                evidence[key] += PAIR_SHARE * share
            telling = [
                key for key, rare in zip(parts, rarity, strict=True) if 2 * rare >= rarity.max()
            ]
            for stem in stems:
                evidence[self._key(stem)] += (1 - PAIR_SHARE) / len(stems)
            shorts = spelling.short_forms(self.window, " ".join(stems))
            if len(phrase) == 2:
                shorts[(phrase[0] + phrase[1]).lower()] = 1.0
        if acronym and acronym != phrase[0]:
            shorts[acronym] = 1.0
        for short, share in shorts.items():
            key = self._form(short) if words.is_acronym(short) else self._key(words.stem(short))
            others[key] = share
            ends.append((words.stem(short),) * 2)
        sure = {key for key, share in others.items() if share > 0.85}
        counts = self._counts(*parts, *others)
        papers = max([min(counts[: len(parts)]), *counts[len(parts) :]])
        weight = math.log(1 + (self.window.size + 100) / (papers + 10))
        core = [*(telling if len(phrase) > 1 or acronym else [self._key(stems[0])]), *others]
        return Facet(evidence | others, [{key} | sure for key in parts], ends, core, weight)

    def _halves(self, word: str) -> tuple[str, str] | None:
        """The two words that papers also write a compound as: "feedforward"."""
        word = word.lower().replace("-", "")
        halves = [(words.stem(word[:n]), words.stem(word[n:])) for n in range(3, len(word) - 2)]
        if not halves:
            return None
        whole, *counts = self._counts(
            self._key(words.stem(word)), *(features.pair(*h) for h in halves)
        )
        return halves[int(np.argmax(counts))] if max(counts) > max(2, whole / 10) else None
