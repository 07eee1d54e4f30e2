"""Sentences of readable text, and shortening at one."""

import re

_END = re.compile(r"(?<![.!?])[.!?]+[\"'”’)\]]*(?= +\S)|[。！？]")
_LAST_WORD = re.compile(r"[^\s(\[\"'“‘]*$")
_NEVER_LAST = re.compile(
    r"(?i:e\.g|i\.e|cf|vs|v\.s|viz|resp|approx|incl|a\.k\.a|w\.r\.t|s\.t|i\.i\.d|eqs?|eqn|figs?"
    r"|refs?|thm|vol|pp|prof|ca|al)"
    r"|Dr|Mrs?|Ms|St|Mt|Nos?|Sec|Sect|Tab|Prop|Ch|Ph\.D|Jr|Sr|(?:[A-Z]\.-?)+[A-Z]"
    # Journals, as abstracts in physics and mathematics cite them.
    r"|Phys|Rev|Lett|Math|Nucl|Ann|Adv|Appl|Chem|Comput|Commun|Comm|Proc|Trans|Soc|Amer|Sci|Nat"
    r"|Int|Mod|Eur|Theor|Stat|Natl|Acad|Res|Geom|Anal|Combin|Comb|Probab|Invent|Funct|Astrophys"
)
_BEFORE_INITIAL = re.compile(r"(?:^|[(\[,]|\b(?:by|of|and|to|with|[A-Z][a-z]*\.|[A-Z][a-z]+) ) ?$")
_NAME_NEXT = re.compile(
    r" +(?!(?:We|The|This|These|In|It|Our|As|For|To|An?|If|When|Here|Then|Using|By|Its|However"
    r"|Moreover|Further|Furthermore|Finally|On|They|Such|While|With)[ ,])[A-Z]"
)


def _ends(text: str) -> list[int]:
    """The offsets just past each sentence but the last."""
    ends = []
    for mark in _END.finditer(text):
        before = text[max(0, mark.start() - 40) : mark.start()]
        after = text[mark.end() : mark.end() + 20]
        if mark[0] in "。！？" or _is_end(before, mark[0], after):
            ends.append(mark.end())
    return ends


def _is_end(before: str, mark: str, after: str) -> bool:
    first = after.lstrip().partition(" ")[0]
    if "a" <= first[:1] <= "z" and first.islower():  # "nGPT is ..." does start a sentence
        return False
    if mark != ".":
        return True
    word = _LAST_WORD.findall(before)[0]
    if _NEVER_LAST.fullmatch(word):
        return False
    if len(word) == 1 and word.isupper():  # "J. Smith", but not "a graph G. We"
        return not (_BEFORE_INITIAL.search(before[:-1]) and _NAME_NEXT.match(after))
    return True


def sentences(text: str) -> list[str]:
    """The sentences in order. Nothing but the space between them is dropped."""
    text = " ".join(text.split())
    ends = _ends(text)
    parts = (text[a:b].strip() for a, b in zip([0, *ends], [*ends, len(text)], strict=True))
    return [part for part in parts if part]


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters: whole sentences, or else whole words and an ellipsis."""
    if len(text) <= limit:
        return text
    if limit < 1:
        return ""
    ends = [end for end in _ends(text[: limit + 20]) if end <= limit]
    # A short opening such as "Let G be a graph." alone would say nothing about the paper.
    if ends and ends[-1] >= min(limit // 4, 60):
        return text[: ends[-1]]
    words = text[:limit].rpartition(" ")[0]
    if len(words) < limit // 3:  # one very long word, or a script without spaces
        words = text[: limit - 1]
    return words.rstrip(" ,;:.(-–—") + "…"
