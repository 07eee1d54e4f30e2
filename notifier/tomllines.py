"""The line on which a value stands in a TOML text, which tomllib does not keep."""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator

from notifier.tomltext import STRING

# The keys and list positions that lead to a value, such as ("subscriber", 2, "topics", 0).
Place = tuple[str | int, ...]

_TOKEN = re.compile(rf"""{STRING}|#.*|[\[\]{{}},=\n]|[^\[\]{{}},=\s#"'][^\[\]{{}},=\n#"']*""")
_BARE_KEY = re.compile(r"[\w-]+")


def find_lines(text: str, places: Collection[Place]) -> dict[Place, int]:
    """The line of each place in `text`, which must be valid TOML."""
    missing = set(places)
    lines: dict[Place, int] = {}
    for place, line in _Walk(text).document():
        if not missing:
            break
        if place in missing:
            missing.remove(place)
            lines[place] = line
    return lines


class _Walk:
    """Yields every place with its line, in the order of the text."""

    def __init__(self, text: str) -> None:
        self._tokens = (match[0] for match in _TOKEN.finditer(text))
        self._token = "\n"
        self._line = 0
        self._entries: Counter[Place] = Counter()  # how many of each [[header]] came so far

    def document(self) -> Iterator[tuple[Place, int]]:
        table: Place = ()
        while self._skip_blanks():
            if self._token == "[":
                table = self._header()
                yield from ((table[:end], self._line) for end in range(1, len(table) + 1))
            else:
                yield from self._pair(table)

    def _advance(self) -> None:
        self._line += self._token.count("\n")
        self._token = next(self._tokens, "")

    def _skip_blanks(self) -> str:
        while self._token.startswith(("\n", "#", ",")):
            self._advance()
        return self._token

    def _header(self) -> Place:
        self._advance()
        if is_entry := self._token == "[":
            self._advance()
        *parents, last = self._key("]")
        place: Place = ()
        for key in parents:
            place += (key,)
            if place in self._entries:
                place += (self._entries[place] - 1,)
        place += (last,)
        if not is_entry:
            return place
        self._advance()
        self._entries[place] += 1
        return (*place, self._entries[place] - 1)

    def _key(self, end: str) -> list[str]:
        written = ""
        while self._token not in (end, ""):
            written += self._token
            self._advance()
        self._advance()
        if _BARE_KEY.fullmatch(written.strip()):
            return [written.strip()]
        keys = []
        nested = tomllib.loads(f"{written} = {{}}")
        while nested:
            key, nested = nested.popitem()
            keys.append(key)
        return keys

    def _pair(self, place: Place) -> Iterator[tuple[Place, int]]:
        for key in self._key("="):
            place += (key,)
            yield place, self._line
        yield from self._value(place)

    def _value(self, place: Place) -> Iterator[tuple[Place, int]]:
        opening = self._token
        self._advance()
        if opening not in ("[", "{"):
            return
        position = 0
        while self._skip_blanks() not in ("]", "}", ""):
            if opening == "{":
                yield from self._pair(place)
            else:
                yield (*place, position), self._line
                yield from self._value((*place, position))
                position += 1
        self._advance()
