"""What the follows file says to follow: [[topic]] definitions, and a subscriber's lists."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from notifier.errors import InputError
from notifier.follows.fields import Fields, Reader, Value, spellings
from notifier.follows.specs import (
    category_ids,
    checked_description,
    checked_name,
    checked_spec,
    flood_warning,
    paper_ids,
)
from notifier.papers.names import SUFFIXES, fold
from notifier.topics.names import name_key
from notifier.topics.spec import TopicSpec
from notifier.typed import closest, quoted

TOPIC_KEYS = spellings(
    name="",
    description="",
    include="includes",
    exclude="excludes",
    categories="category",
    examples="example",
)
_AUTHOR_KEYS = spellings(name="", categories="category")
_SEPARATOR = re.compile(r"[,;] *(?![0-9])")  # "1,000" and "3,4-dihydro" are one word
_CURLED_COMMA = re.compile(r"[”’], ?[“‘]")
_MAX_COMPARISONS = 50_000  # in the search for a misspelt topic

# A subscriber's follows, by kind and by the key of the name.
Follows = dict[tuple[str, str], TopicSpec]


def add_follow(follows: Follows, key: tuple[str, str], spec: TopicSpec) -> None:
    """Add a follow. An author who is listed twice is followed in the categories of both."""
    first = follows.setdefault(key, spec)
    if first.categories != spec.categories:
        both = first.categories and spec.categories and first.categories + spec.categories
        follows[key] = replace(first, categories=tuple(dict.fromkeys(both)))


class TopicReader:
    """Give it every definition first, and then each subscriber's lists."""

    def __init__(self, reader: Reader, homes: Mapping[str, str]) -> None:
        self._reader = reader
        self._homes = homes
        self.defined: dict[str, TopicSpec] = {}
        self._undefined: dict[str, Value] = {}
        self._followed: set[str] = set()
        self._authors: dict[str, tuple[tuple[str, str], TopicSpec]] = {}

    def define(self, table: Value) -> None:
        reader = self._reader
        before = reader.mistakes
        fields = reader.fields(table, TOPIC_KEYS, self._homes)
        if "name" not in fields and reader.mistakes == before:
            reader.mistake(table, 'This topic has no name. Add name = "...".')
        name = reader.one(fields, "name", checked_name)
        description = reader.one(fields, "description", checked_description) or ""
        include, exclude = (list(self._phrases(fields, key)) for key in ("include", "exclude"))
        categories = list(self._categories(fields))
        examples = [
            found
            for item in reader.items(fields, "examples")
            for found in reader.read(item, paper_ids) or ()
        ]
        if name is None:
            return
        try:
            spec = checked_spec(name, "topic", description, include, exclude, categories, examples)
        except InputError as error:
            reader.mistake(table, str(error))
            return
        first = self.defined.setdefault(name_key(name), spec)
        if replace(spec, name=first.name) != first:
            reader.mistake(table, f"{quoted(name)} is defined twice. Join the two, or rename one.")

    def follows(self, fields: Fields) -> Follows:
        follows: Follows = {}
        topics = list(self._reader.items(fields, "topics"))
        for item in topics:
            if found := self._topic(item, alone=len(topics) == 1):
                add_follow(follows, ("topic", found[0]), found[1])
        for item in self._reader.items(fields, "authors"):
            # A large file repeats its names, and a second look at one would add nothing.
            seen = item.data if isinstance(item.data, str) and "," not in item.data else ""
            if seen in self._authors:
                add_follow(follows, *self._authors[seen])
            elif spec := self._author(item):
                key = ("author", fold(spec.name))
                add_follow(follows, key, spec)
                if seen:
                    self._authors[seen] = key, spec
        for category in self._categories(fields):
            add_follow(follows, ("category", category), TopicSpec(category, "category"))
        return follows

    def warn_of_near_misses(self) -> None:
        """Any name is a topic, so a misspelt one shows only as a definition that nobody uses."""
        unused = (key for key in self.defined if key not in self._followed)
        for key in islice(unused, _MAX_COMPARISONS // max(len(self._undefined), 1)):
            if near := closest(key, self._undefined, 0.88):
                item = self._undefined[near]
                self._reader.warn(
                    item,
                    f"{quoted(str(item.data))} has no [[topic]] definition. "
                    f"Did you mean {quoted(self.defined[key].name)}?",
                )

    def _topic(self, item: Value, alone: bool) -> tuple[str, TopicSpec] | None:
        if isinstance(item.data, dict):
            self._reader.mistake(
                item, "List a topic by its name, and define it in a [[topic]] of its own."
            )
            return None
        found = self._reader.read(item, _bare_topic)
        if not found:
            return None
        key, spec = found
        if key in self.defined:
            self._followed.add(key)
            return key, self.defined[key]
        self._undefined.setdefault(key, item)
        # Someone who wrote several items knows how, so a comma in one of them is meant.
        # Curly quotes around the comma are two items that TOML took for one.
        doubtful = alone or _CURLED_COMMA.search(spec.name)
        if doubtful and self._is_one(item, spec.name) and _SEPARATOR.search(spec.name):
            self._reader.warn(
                item,
                f"{quoted(spec.name)} is read as one topic. For several, write "
                f"{_as_list(spec.name)}; to confirm that it is one, give it a [[topic]].",
            )
        return found

    def _author(self, item: Value) -> TopicSpec | None:
        reader = self._reader
        if isinstance(item.data, dict):
            fields = reader.fields(item, _AUTHOR_KEYS, {})
            if "name" not in fields:
                reader.mistake(item, 'This author has no name. Add name = "...".')
            name = reader.one(fields, "name", checked_name)
            categories = tuple(dict.fromkeys(self._categories(fields)))
        else:
            name, categories = reader.read(item, checked_name), ()
        if name is None:
            return None
        parts = [part for part in name.split(",") if fold(part) not in {"", *SUFFIXES}]
        if len(parts) > 2 or re.search(r";| and | & ", name):
            reader.mistake(
                item, f'{quoted(name)} is more than one author. List each: ["One", "Another"].'
            )
        elif len(parts) == 2 and all(" " in part.strip() for part in parts):
            if self._is_one(item, name):
                reader.warn(
                    item,
                    f"{quoted(name)} is read as one author, family name first. For two, write "
                    f"{_as_list(name)}; for one, put the given name first.",
                )
        elif len(parts) == 2:
            self._is_one(item, name)
        spec = TopicSpec(name, "author", categories=categories)
        if warning := flood_warning(spec):
            reader.warn(item, warning)
        return spec

    def _phrases(self, fields: Fields, key: str) -> Iterator[str]:
        for item in self._reader.items(fields, key):
            if (phrase := self._reader.read(item, checked_name)) and self._is_one(item, phrase):
                yield phrase

    def _categories(self, fields: Fields) -> Iterator[str]:
        for item in self._reader.items(fields, "categories"):
            yield from self._reader.read(item, category_ids) or ()

    def _is_one(self, item: Value, text: str) -> bool:
        """A name may hold a comma, so only brackets can tell one name from two."""
        if isinstance(item.place[-1], int) or isinstance(item.data, dict):
            return True
        if not _SEPARATOR.search(text):
            return True
        self._reader.mistake(
            item,
            f"{quoted(text)} could be one item or several. "
            f"Write {_as_list(text)} for several, or [{quoted(text)}] for one.",
        )
        return False


def _bare_topic(text: str) -> tuple[str, TopicSpec]:
    spec = TopicSpec(checked_name(text))
    return name_key(spec.name), spec


def _as_list(text: str) -> str:
    parts = [part.strip("“”‘’ ") for part in _SEPARATOR.split(text) if part]
    return f"[{', '.join(map(quoted, parts[:4]))}{', …' if len(parts) > 4 else ''}]"
