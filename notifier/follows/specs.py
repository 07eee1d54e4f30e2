"""What a person asks to follow, cleaned and checked once for every door."""

import re
from collections.abc import Callable, Iterable

from notifier.errors import InputError
from notifier.follows.limits import MAX_DESCRIPTION, MAX_EXAMPLES, MAX_NAME, MAX_PHRASES
from notifier.papers.categories import resolve
from notifier.papers.ids import parse_id
from notifier.papers.names import SUFFIXES, fold
from notifier.topics.names import name_key
from notifier.topics.spec import Kind, TopicSpec
from notifier.typed import quoted, tidy

_MAX_TYPED = 20_000  # characters of one value before it is tidied or split
_PARTICLES = frozenset({"al", "da", "de", "del", "den", "der", "di", "la", "ten", "van", "von"})


def checked_spec(
    name: str,
    kind: Kind = "topic",
    description: str = "",
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    categories: Iterable[str] = (),
    examples: Iterable[str] = (),
) -> TopicSpec:
    """A clean spec within the limits, or InputError. Blank and repeated items are dropped."""
    ids = tuple(dict.fromkeys(found for text in _filled(examples) for found in paper_ids(text)))
    _check_count(len(ids), MAX_EXAMPLES, "examples")
    within = (found for text in _filled(categories) for found in category_ids(text))
    return TopicSpec(
        name=resolve(tidy(name[:_MAX_TYPED])) if kind == "category" else checked_name(name),
        kind=kind,
        description=checked_description(description),
        include=_phrases(include, "phrases to include"),
        exclude=_phrases(exclude, "phrases to exclude"),
        categories=tuple(dict.fromkeys(within)),
        examples=ids,
    )


def checked_name(text: str) -> str:
    """The name of a topic or an author, or a phrase."""
    name = _within(text, MAX_NAME)
    if not name:
        raise InputError('The name is empty. Write one like "Speculative Decoding".')
    if not any(character.isalnum() for character in name):
        raise InputError(f"{quoted(name)} has no letter or digit. Write it in words.")
    return name


def checked_description(text: str) -> str:
    return _within(text, MAX_DESCRIPTION)


def category_ids(text: str) -> list[str]:
    """The categories in "cs.CL" or "cs.cl, cs.CV"."""
    return _each(text, resolve)


def paper_ids(text: str) -> list[str]:
    """The ids in a text of one or more ids or links."""
    return _each(text, parse_id)


def flood_warning(spec: TopicSpec) -> str | None:
    """A warning for an author follow such as "Y. Wang", which matches many people."""
    if spec.kind != "author" or spec.categories:
        return None
    words = re.split(r"[ ,.]+", spec.name)
    spelled_out = [
        word
        for word in words
        if re.search(r"\w\w", fold(word))
        and not (len(word) == 2 and word.isupper() and not spec.name.isupper())  # "JK Rowling"
        and not (word.islower() and word in _PARTICLES and not spec.name.islower())
        and word.lower() not in SUFFIXES
    ]
    if len(spelled_out) > 1:
        return None
    return (
        f"{quoted(spec.name)} has no full given name, so it can match many people and flood "
        "the digest. Write the full name, or limit it to categories."
    )


def _within(text: str, limit: int) -> str:
    if len(text) <= _MAX_TYPED and len(clean := tidy(text)) <= limit:
        return clean
    raise InputError(f"{quoted(text)} is longer than {limit:,} characters. Shorten it.")


def _filled(texts: Iterable[str]) -> list[str]:
    # A lone string is one item, and never its letters.
    return [text for text in ([texts] if isinstance(texts, str) else texts) if text.strip()]


def _phrases(texts: Iterable[str], what: str) -> tuple[str, ...]:
    found: dict[str, str] = {}
    for phrase in map(checked_name, _filled(texts)):
        found.setdefault(name_key(phrase), phrase)
        _check_count(len(found), MAX_PHRASES, what)
    return tuple(found.values())


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"A topic can have at most {limit} {what}. Remove some.")


def _each(text: str, read: Callable[[str], str]) -> list[str]:
    if len(text) > _MAX_TYPED:
        raise InputError(f"{quoted(text)} is longer than {_MAX_TYPED:,} characters. Shorten it.")
    found: list[str] = []
    for part in filter(None, map(tidy, re.split(r"[,;\n]| and ", tidy(text.replace("\n", ","))))):
        try:
            found.append(read(part))
        except InputError as error:
            # A space may stand inside one item ("cs. CL") or between two ("cs.CL cs.CV").
            try:
                found.extend([read(word) for word in part.split()])
            except InputError:
                raise error from None
    return found
