"""Papers as JSON: one object a line, with a `date` or as in arXiv's Kaggle snapshot."""

import json
import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import Any, TextIO

from notifier.errors import InputError
from notifier.papers.authors import parse_authors
from notifier.papers.paper import Paper
from notifier.sources.records import MAX_AUTHORS, make_paper, read_day, read_time, tidy

MAX_LINE = 2 << 20  # characters; the longest author lists need a sixth of it
MAX_PASSED_OVER = 16 * MAX_LINE
MAX_DEPTH = 20
MAX_BARREN = 100_000  # lines in a row without a paper

# An id written as a number keeps its zeros, and no number is too long to convert.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
_PLAIN_KEYS = {
    "id",
    "title",
    "abstract",
    "authors",
    "authors_raw",
    "categories",
    "comments",
    "date",
}
_AROUND = "\ufeff\x1a\x1e\xa0, \t\n"  # Files that were joined keep their byte order marks.
_REMARKS = ("#", "//", "```")
_BETWEEN = re.compile(r"[\s,\[\]]*")
_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)")
_MONTH_NAMED = re.compile(r"(?:\d\d? [A-Za-z]+|[A-Za-z]+ \d\d?),? \d{4}")
_TOO_LONG = f"it is longer than the limit of {MAX_LINE:,} characters"
BARREN = f"it has more than the limit of {MAX_BARREN:,} lines in a row without a paper"
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels"

Rows = Iterator[tuple[int, Any]]  # a line number, with a value or the InputError that it gave


def rows(first: str, number: int, text: TextIO) -> Rows:
    """`first`, which is line `number`, was already read from `text`."""
    if first.strip() == "{" or first.lstrip().startswith("["):
        yield from _spread_rows(first, number, text)
        return
    line, last_row = first, number
    while line:
        if number - last_row > MAX_BARREN:
            raise InputError(f"line {number}: {BARREN}")
        if len(line) >= MAX_LINE and not line.endswith("\n"):
            _pass_over(text, number)
            yield number, InputError(_TOO_LONG)
        elif (line := line.strip(_AROUND)) and not line.startswith(_REMARKS):
            last_row = number
            yield number, _decode(line)
        line, number = text.readline(MAX_LINE), number + 1


def _pass_over(text: TextIO, number: int) -> None:
    for _ in range(MAX_PASSED_OVER // MAX_LINE):
        if (rest := text.readline(MAX_LINE)).endswith("\n") or not rest:
            return
    raise InputError(f"line {number}: {_TOO_LONG}")


def _decode(line: str) -> Any:
    try:
        return _DECODER.decode(line)
    except json.JSONDecodeError as error:
        return InputError(f"it is not JSON ({error.msg}: column {error.colno})")
    except RecursionError:
        return InputError(_TOO_DEEP)


def _spread_rows(buffer: str, number: int, text: TextIO) -> Rows:
    """An array, or indented objects. After a mistake there is no next line to go on from."""
    position = 0
    while True:
        if len(buffer) - position < MAX_LINE:
            buffer, position = buffer[position:] + text.read(2 * MAX_LINE), 0
        between = _BETWEEN.match(buffer, position)
        assert between
        if between[0].count("[") > MAX_DEPTH:
            raise InputError(f"line {number}: {_TOO_DEEP}")
        number, position = number + between[0].count("\n"), between.end()
        if position == len(buffer) and not between[0]:
            return
        if between[0]:
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, position)
        except json.JSONDecodeError as error:
            number += buffer.count("\n", position, error.pos)
            cause = f"it is not JSON ({error.msg}), or {_TOO_LONG}"
            raise InputError(f"line {number}: {cause}") from None
        except RecursionError:
            raise InputError(f"line {number}: {_TOO_DEEP}") from None
        yield number, value
        number, position = number + buffer.count("\n", position, end), end


def read_row(row: Any) -> Paper:
    """Raises InputError with the reason to skip the row."""
    if isinstance(row, InputError):
        raise row
    if not isinstance(row, dict):
        raise InputError("it is not a JSON object")
    if not row.keys() <= _PLAIN_KEYS:  # whose types are all checked below
        _check_depth(row.values())
        row = {key.strip().lower(): value for key, value in row.items()}
    versions = row.get("versions")
    versions = versions if isinstance(versions, list) else []
    first = versions[0] if versions and isinstance(versions[0], dict) else {}
    submitted = read_time(_text(first, "created")) if first else None
    stated = _day(written) if (written := _text(row, "date").strip()[:80]) else None
    if not (stated or submitted):
        raise InputError('it has no date. Add "date": "YYYY-MM-DD", the announcement day')
    authors, raw = row.get("authors"), _text(row, "authors_raw")
    places = _texts(row, "affiliations")
    if isinstance(authors, list) and authors:
        authors = _texts(row, "authors")
        if raw and not places:
            places = list(parse_authors(tidy(raw[:MAX_AUTHORS]))[1])
    else:
        authors = raw or "".join(_texts(row, "authors"))
    return make_paper(
        identifier=_text(row, "id"),
        title=_text(row, "title"),
        abstract=_text(row, "abstract"),
        authors=authors,
        affiliations=places,
        categories=" ".join(_texts(row, "categories")).replace(",", " ").replace(";", " ").split(),
        comments=_text(row, "comments"),
        version=len(versions),
        submitted=submitted,
        stated=stated,
    )


def _check_depth(values: Any, depth: int = 1) -> None:
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    for value in values:
        if type(value) is list:
            _check_depth(value, depth + 1)
        elif type(value) is dict:
            _check_depth(value.values(), depth + 1)


def _text(row: dict[str, Any], key: str) -> str:
    value = row.get(key)
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas writes NaN for a missing value
        return ""
    raise InputError(f'its "{key}" must be text')


def _texts(row: dict[str, Any], key: str) -> list[str]:
    value = row.get(key)
    if not isinstance(value, list):
        return [text] if (text := _text(row, key)) else []
    if not set(map(type, value)) <= {str}:
        raise InputError(f'its "{key}" must be text or a list of texts')
    return value


@lru_cache(maxsize=1024)
def _day(written: str) -> date:
    parts = _YEAR_FIRST.fullmatch(written)
    if day := read_day("{}-{:0>2}-{:0>2}".format(*parts.groups()) if parts else written):
        return day
    if _MONTH_NAMED.fullmatch(written) and (day := read_day(f"{written.replace(',', '')} 00:00")):
        return day
    raise InputError(f"its date {written!r} is not a day written as YYYY-MM-DD")
