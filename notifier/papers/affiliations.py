"""Institution names out of what authors write as their affiliation."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from notifier.papers import institutions as words
from notifier.papers.names import fold
from notifier.papers.tex import readable

MAX_TEXTS = 500
MAX_TEXT = 1000
MAX_NAME = 120

_LABEL = re.compile(
    r"\b(?:affiliations?|(?:(?:e-?mail|current|present) )?address(?:es)?|e-?mails?|contact) ?:"
    r"|\bfootnote(?:mark|text):?|^(?:also|now|currently) (?:at|with)\b",
    re.IGNORECASE,
)
# arXiv's HTML glues an address to the word before it: "Temple Universityada@example.org".
_GLUED = re.compile(r"(University|Institute|Technology|College|Research|Sciences)(?=[\w.]{2,40}@)")
_CONTACT = re.compile(
    r"(?:[{\[(][^{}\[\]()]*\\?[}\])] ?|(?<![\w.+-])(?:[a-z][\w.+-]*, ?){0,12}[\w.+-]+ ?)?@ ?[\w.-]+"
    r"|(?:https?://|www\.)\S+"
)
# A footnote mark starts a new affiliation: "¹MIT ²ETH Zurich", or "1MIT 2ETH Zurich".
_BREAK = re.compile(
    r"[;\n|•·*∗⋆★†‡§¶♠-♧◇◆⋄✉#]+|\^\(?[\w,]{0,5}\)?(?=[A-Z ])|\^|[⁰¹²³⁴-⁹ᵃᵇᶜᵈᵉᶠ]+|\(\d\d?\)"
    r"|(?:^|(?<=[ ,a-z]))\d\d?(?=[A-Z][A-Za-z]{2})|^\d\d?(?:, ?\d\d?)*[.)]? "
)
_COMMA = re.compile(r",(?![^()]*\))(?! ?(?:Inc|Ltd|LLC|L\.P|Co|GmbH)\b)")
_TRAILING_MARK = re.compile(r"(?<=[a-z]{6})\d$|(?<=[a-z]) \d$")
_FULL_STOP = re.compile(r"(?<!\bInc)(?<!\bLtd)(?<!\bCo)(?<!\bCorp)(?<!\.\w)\.$")
# Here the town is part of the name.
_CAMPUSES = re.compile(
    r"(?:The )?(?:University of California|California State University"
    r"|Indian Institute of Technology|State University of New York)"
)
# arXiv's feeds turn "and" into a bare comma, even inside an affiliation.
_LOST_AND = re.compile(r"(?<=[a-z])(?<!University),(?=([A-Z][a-z][^,]{0,80}))")


def clean_affiliations(texts: Iterable[str]) -> tuple[str, ...]:
    """The institutions that the texts name, in order and once each. Nothing is inferred.

    Departments are left out, unless they are all that is given.
    """
    found: dict[str, str] = {}
    for text in islice(dict.fromkeys(texts), MAX_TEXTS):
        for line in _lines(text[:MAX_TEXT]):
            for name in _names(line):
                found.setdefault(fold(name).removeprefix("the "), name)
    names = tuple(found.values())
    return tuple(name for name in names if not _is_department(name)) or names


def _lines(text: str) -> Iterator[str]:
    text = _CONTACT.sub(";", _GLUED.sub(r"\1;", text.replace("\\_", "_").replace("\\{", "{")))
    # A page's source wraps lines anywhere, so only TeX's own line break separates.
    text = _LABEL.sub(";", readable(re.sub(r"\\\\|\\and\b|\\q?quad\b", ";", text)))
    for part in text.split(";"):
        yield from _BREAK.split(part.strip())


def _names(line: str) -> list[str]:
    parts = [part for piece in _COMMA.split(_LOST_AND.sub(_and, line)) if (part := _trim(piece))]
    names: list[str] = []
    for at, part in enumerate(parts):
        if words.REMARK.search(part):
            continue
        if names and names[-1] == parts[at - 1] and _is_campus(names[-1], part):
            names[-1] += f", {part}"
        elif _is_name(part, parts[:at], parts[at + 1 :]) and len(part) <= MAX_NAME:
            names.append(part)
    if any(words.UNIVERSITY.search(name) and not words.UNIT.match(name) for name in names):
        # A plain word after a department is the rest of its name: "Department of Law, Economics".
        rest = {b for a, b in pairwise(parts) if _is_department(a) and not _is_marked(b)}
        return [name for name in names if not _is_unit(name) and name not in rest]
    return names


def _and(comma: re.Match[str]) -> str:
    return "," if _is_address(comma[1]) or words.TOWN.fullmatch(comma[1]) else " and "


def _trim(part: str) -> str:
    part = re.sub(r"^(?:and|&) | (?:and|&)$|\( ?\)", "", part.strip(" :-–—/{}[]")).strip()
    if part.count('"') % 2 or part[:1] == part[-1:] == '"':
        part = part.replace('"', "")
    if part.count("(") != part.count(")") or re.fullmatch(r"\([^()]*\)", part):
        part = " ".join(re.sub("[()]", " ", part).split())
    if words.BODY.search(part):  # "Tsinghua University Beijing 100084", with no comma
        part = re.sub(r"(?: [A-Z]{1,2})?[ -]\d{5,6}\b.*", "", part)
    part = _TRAILING_MARK.sub("", _FULL_STOP.sub("", part))
    return part if sum(map(str.isalpha, part)) > 1 or part == "3M" else ""


def _is_campus(name: str, part: str) -> bool:
    is_town = not (_is_marked(part) or _is_address(part))
    return is_town and _CAMPUSES.fullmatch(name) is not None


def _is_marked(part: str) -> bool:
    return bool(words.BODY.search(part) or words.ACRONYM.search(part))


def _is_address(part: str) -> bool:
    town = words.TOWN.match(part)
    rest = part[town.end() :].strip() if town else part
    return bool(words.COUNTRY.fullmatch(rest) or words.STREET.search(part))


def _is_name(part: str, before: list[str], after: list[str]) -> bool:
    if words.BODY.search(part):
        # "1 University Avenue" and "College Park" are addresses all the same.
        return not re.search(r"^\d+ |\b(?:Road|Rd|Street|Ave|Avenue|Drive|Park|Station)$", part)
    if _is_address(part) and not (words.ACRONYM.match(part) and " - " in part):
        return False
    if words.ACRONYM.search(part):
        return len(part) > 2 or not before  # later on, two capitals are a state
    if words.TOWN.fullmatch(part) or not all(map(_is_department, before)):
        return False
    # What is left is a company or a town. A town stands just before its country or post code.
    return not (after and (_is_address(after[0]) or re.fullmatch("[A-Z]{2}", after[0])))


def _is_unit(name: str) -> bool:
    whole = words.KNOWN.search(name) or re.search(r"(?i)\buniv|\bAnt Group", name)
    return words.UNIT.match(name) is not None and not whole


def _is_department(name: str) -> bool:
    return _is_unit(name) and bool(re.search(r"(?i)d[eé]p(?:t|art)|dipart|facult|^school", name))
