"""How papers write what a person typed: letter case, acronyms and typos."""

import re
from collections import Counter
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from notifier.topics import features, words
from notifier.topics.window import Window

LONGEST_NAME = 40  # words
USUAL_MEANING = 0.5  # the share of an acronym's definitions that one long form must have


class Meaning(NamedTuple):
    long: str
    share: float  # of the acronym's definitions


def as_written(window: Window, word: str, *, shouted: bool = False) -> str:
    """A word in the letter case that papers give it: "llms" becomes "LLM", "HOLES" "holes"."""
    known = window.spellings(features.digest(words.stem(word)))
    if len(word) > 3 and word[-1] in "sS":  # "vlas" shows no sign of being a plural
        singular = window.spellings(features.digest(words.stem(word[:-1])))
        if singular.total() > 10 * known.total():
            usual = singular.most_common(1)[0][0]
            if words.is_acronym(usual) and (word.islower() or shouted):
                return words.analyse(usual)[1]
    form = words.analyse(word)[1]
    forms: Counter[str] = Counter()
    for spelling, count in known.items():
        if (other := words.analyse(spelling)[1]).lower() in (form.lower(), word.lower()):
            forms[other] += count
    if not forms or (words.is_acronym(word) and not shouted and forms[form] * 50 > forms.total()):
        return word
    usual = forms.most_common(1)[0][0]
    if len(usual) < len(word) and word.istitle() and forms.total() < 50:  # "Hols" is not HOL
        return word.lower()
    return usual if words.is_acronym(usual) else word.lower()


def meanings(window: Window, acronym: str) -> dict[str, Meaning]:
    """An acronym's long forms by their stems, the commonest first."""
    form = words.analyse(acronym)[1]
    defined = window.definitions("short", words.stem(acronym)).most_common()
    exact = [entry for entry in defined if entry[0][0] in (form, form + "s")]
    counts: Counter[str] = Counter()
    wording: dict[str, str] = {}
    for (_, long), count in exact or defined:
        stems = " ".join(words.terms(long))
        counts[stems] += count
        wording.setdefault(stems, long)
    total = counts.total()
    return {stems: Meaning(wording[stems], n / total) for stems, n in counts.most_common()}


def meaning(window: Window, acronym: str, context: list[str]) -> str | None:
    """What an acronym stands for beside these other words: "DM halos" are dark matter."""
    known = list(meanings(window, acronym).items())[:4]
    if len(known) > 1 and known[0][1].share < 0.9 and context:
        near = np.ones(window.size, np.bool_)
        for word in context[:6]:
            near &= window.having([features.key(words.stem(word))])
        near &= window.having([features.key(words.stem(acronym))])
        first = [stems.split()[:2] for stems, _ in known]
        keys = [features.pair(*s) if len(s) == 2 else features.key("".join(s)) for s in first]
        together = window.overlaps(np.array(keys, np.uint64), near[None])[0]
        if together.any():
            return known[int(together.argmax())][1].long
    if not known:
        return None
    # Names such as "SQL" and "CLIP" are defined seldom, but a stray definition is rarer still.
    uses = window.frequencies(np.array([features.key(words.stem(acronym))], np.uint64))[0]
    defined = window.definitions("short", words.stem(acronym)).total()
    return known[0][1].long if uses < 100 * defined * known[0][1].share else None


def short_forms(window: Window, stems: str) -> dict[str, float]:
    """The acronyms that imply a phrase, and how surely: "LLM" implies "languag model"."""
    counts: Counter[str] = Counter()
    for side in ("long", "tail"):
        for (short, _), count in window.definitions(side, stems).items():
            counts[words.analyse(short)[1]] += count
    found = {}
    for short, count in counts.most_common(3):
        if count >= max(2, counts.total() / 10):
            known = meanings(window, short)
            share = sum(m.share for long, m in known.items() if f" {long}".endswith(f" {stems}"))
            if share > USUAL_MEANING:
                found[short] = share * (1 - 0.5 / count)
    return found


def acronyms(window: Window, name: str) -> dict[str, str]:
    typed = [word for word in words.words(name)[:LONGEST_NAME] if not words.is_stopword(word)]
    found = {}
    for word in typed:
        written = as_written(window, word, shouted=name.isupper() and len(typed) > 1)
        if not words.is_acronym(written) or written[0].isdigit():  # "3D" needs no gloss
            continue
        if len(typed) > 6 and not words.is_acronym(word):  # "am" in a sentence is not AM
            continue
        if long := meaning(window, written, [other for other in typed if other != word]):
            head, space, last = long.rpartition(" ")
            if last.endswith("s") and last[:-1].lower() == words.analyse(last)[1]:
                plural = word.lower() == words.analyse(written)[1].lower() + "s"
                long = long if plural else head + space + last[:-1]
            elif word.endswith("s") and words.is_acronym(word) and not last.endswith(("s", "y")):
                long += "s"
            found[word if words.is_acronym(word) else written] = _title(long)
    return found


def _title(text: str) -> str:
    return re.sub(
        r"\w+", lambda w: w[0] if words.is_stopword(w[0]) else w[0][0].upper() + w[0][1:], text
    )


def suggest(window: Window, name: str) -> str | None:
    typed = [word for word in words.words(name)[:LONGEST_NAME] if not words.is_stopword(word)]
    fixed = name
    for at, word in enumerate(typed):
        if word.isascii() and word.isalpha() and 3 < len(word) < 30:
            better = _correction(window, word, typed[max(0, at - 1) : at], typed[at + 1 : at + 2])
            if better:
                typed[at] = better
                fixed = re.sub(rf"\b{word}\b", better, fixed)
    return fixed if fixed != name else None


def _correction(window: Window, word: str, before: list[str], after: list[str]) -> str | None:
    """A word one slip away that papers use far more, if possible beside the same neighbours."""

    def uses(text: str) -> int:
        known = window.spellings(features.digest(words.stem(text)))
        form = words.analyse(text)[1].lower()
        return sum(n for w, n in known.items() if words.analyse(w)[1].lower() == form)

    def beside(text: str) -> int:
        keys = [features.pair(words.stem(other), words.stem(text)) for other in before]
        keys += [features.pair(words.stem(text), words.stem(other)) for other in after]
        return int(window.frequencies(np.array(keys, np.uint64)).sum())

    own = uses(word)
    if own > 2 and (beside(word) or not (before or after)):
        return None
    slips = sorted(_slips(word.lower()))
    held = window.frequencies(np.array([features.key(words.stem(s)) for s in slips], np.uint64))
    options = [(beside(s), uses(s), s) for s, n in zip(slips, held, strict=True) if n]
    options = [option for option in options if option[1] >= max(2, 10 * own)]
    if not options:
        return None
    paired, _, best = max(options)
    # A real word, or a short one ("baking" for "making"), is changed only to make a known phrase.
    alone = not own and (len(word) > 6 or all(map(uses, before + after)))
    if not alone and paired < (20 if own > 2 else 2):
        return None
    best = best.capitalize() if word[0].isupper() else best
    written = as_written(window, best)
    return written if words.is_acronym(written) else best


def _slips(word: str) -> set[str]:
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    found = {a + b[1:] for a, b in cuts} | {a + b[1:2] + b[:1] + b[2:] for a, b in cuts}
    found |= {a + c + b[skip:] for a, b in cuts for c in ascii_lowercase for skip in (0, 1)}
    return found - {word}
