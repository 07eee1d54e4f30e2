"""The keys and values of the follows file, read forgivingly, with a note of each mistake."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, NoReturn, TypeVar

from notifier.errors import InputError
from notifier.tomllines import Place, find_lines
from notifier.tomltext import MAX_TABLES
from notifier.typed import closest, keyword, quoted, tidy

MAX_NOTES = 100  # mistakes, and warnings, reported for one file
MAX_ITEMS = 10_000  # in one list, repeats included

T = TypeVar("T")


class Value(NamedTuple):
    """Something in the file, and where it stands."""

    data: Any
    place: Place

    @property
    def key(self) -> str:
        return next(part for part in reversed(self.place) if isinstance(part, str))


# For each known key, its values: more than one when it was written in two spellings.
Fields = dict[str, list[Value]]


def spellings(**keys: str) -> dict[str, str]:
    """A table from each key, and the other spellings given for it, to the key."""
    return {_squeeze(word): key for key, others in keys.items() for word in (key, *others.split())}


def _squeeze(key: str) -> str:
    return re.sub(r"[ _-]", "", keyword(key[:100]))


class Reader:
    """Reads the values of one file. A wrong one is noted and passed over, so all are found."""

    def __init__(self, where: str, text: str) -> None:
        self._where = where
        self._text = text
        self._mistakes: list[tuple[Place, str]] = []
        self._warnings: dict[str, Place] = {}
        self._converted: dict[tuple[Callable[[str], Any], str], Any] = {}

    def mistake(self, value: Value, message: str) -> None:
        if len(self._mistakes) == MAX_NOTES:
            self._fail("There are more; mend these first.")
        self._mistakes.append((value.place, message))

    def warn(self, value: Value, message: str) -> None:
        if len(self._warnings) < MAX_NOTES:
            self._warnings.setdefault(message, value.place)

    @property
    def mistakes(self) -> int:
        return len(self._mistakes)

    def finish(self) -> list[str]:
        """The warnings, or one InputError that lists the mistakes."""
        if self._mistakes:
            self._fail()
        return self._located([(place, message) for message, place in self._warnings.items()])

    def _fail(self, *ending: str) -> NoReturn:
        raise InputError("\n".join([*self._located(self._mistakes), *ending]))

    def _located(self, notes: list[tuple[Place, str]]) -> list[str]:
        lines = find_lines(self._text, [place for place, _ in notes if place])
        numbered = sorted({(lines.get(place, 0), message) for place, message in notes})
        return [
            f"{self._where}, line {line}: {message}" if line else f"{self._where}: {message}"
            for line, message in numbered
        ]

    def fields(self, table: Value, known: Mapping[str, str], homes: Mapping[str, str]) -> Fields:
        """The values of a table by key. `homes` says where the keys of other tables belong."""
        found: Fields = {}
        for written, data in table.data.items():
            value = Value(data, (*table.place, written))
            if key := known.get(written) or known.get(_squeeze(written)):
                if not (isinstance(data, str) and not data.strip()):
                    found.setdefault(key, []).append(value)
            elif home := homes.get(_squeeze(written)):
                self.mistake(value, f"{quoted(written)} does not belong here. Put it {home}.")
            elif meant := closest(_squeeze(written), known):
                self.mistake(
                    value, f'Unknown key {quoted(written)}. Did you mean "{known[meant]}"?'
                )
            else:
                keys = ", ".join(dict.fromkeys(known.values()))
                self.mistake(value, f"Unknown key {quoted(written)}. Here you can use: {keys}.")
        return found

    def items(self, fields: Fields, key: str, limit: int = MAX_ITEMS) -> Iterator[Value]:
        """The items of a list. A lone value is a list of one, and a text has an item a line."""
        for value in fields.get(key, ()):
            is_list = isinstance(value.data, list)
            if isinstance(value.data, str):
                found = value.data.split("\n", limit)
            else:
                found = value.data if is_list else [value.data]
            if len(found) > limit:
                self.mistake(value, f'"{key}" has more than {limit:,} items. Remove some.')
                continue
            for position, data in enumerate(found):
                if not isinstance(data, str) or data.strip():
                    yield Value(data, (*value.place, position) if is_list else value.place)

    def tables(self, fields: Fields, key: str, fix: str) -> Iterator[Value]:
        for value in self.items(fields, key, MAX_TABLES):
            if isinstance(value.data, dict):
                yield value
            else:
                self.mistake(value, f"{quoted(value.key)} cannot be set here. {fix}")

    def read(self, value: Value, convert: Callable[[str], T]) -> T | None:
        """A text or number, converted. Large files repeat their values, so results are kept."""
        if isinstance(value.data, bool) or not isinstance(value.data, str | int):
            found = {list: "a list", dict: "a table", bool: "true or false"}
            self.mistake(
                value,
                f"{quoted(value.key)} has {found.get(type(value.data), 'a date or time')} where "
                "text is needed. Write one value in quotes.",
            )
            return None
        if isinstance(value.data, int) and value.data.bit_length() > 64:
            self.mistake(value, f"{quoted(value.key)} has too many digits. Shorten it.")
            return None
        key = (convert, str(value.data))
        try:
            if key not in self._converted:
                self._converted[key] = convert(key[1])
        except InputError as error:
            self.mistake(value, str(error))
            return None
        result: T = self._converted[key]
        return result

    def one(self, fields: Fields, key: str, convert: Callable[[str], T]) -> T | None:
        """The value of a key that takes only one."""
        if key not in fields:
            return None
        first, *others = fields[key]
        for other in others:
            if not (isinstance(other.data, str) and isinstance(first.data, str)):
                agree = other.data == first.data
            else:
                agree = tidy(other.data) == tidy(first.data)
            if not agree:
                self.mistake(other, f'"{key}" is set twice. Remove one of the two.')
        return self.read(first, convert)
