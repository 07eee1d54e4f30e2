"""TOML as people type it: limits, a word processor's quotes and spaces, and helpful errors."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from notifier.errors import InputError

MAX_DEPTH = 16  # of brackets, and of the parts of a dotted key
MAX_VALUES = 3_000_000
MAX_LINES = 3_000_000
MAX_TABLES = 1_000_000

STRING = (
    r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{3,5}'
    r"|'''(?:[^']++|'(?!''))*+'{3,5}"
    r'|"(?!"")(?:[^"\\\n]++|\\.)*+"'
    r"|'(?!'')[^'\n]*+'"
)
# A quote that never closes takes the rest with it, which keeps every scan linear.
_UNCLOSED = r"""(?:\"\"\"|''')[\s\S]*|["'].*"""
_NOT_STRUCTURE = re.compile(rf"{STRING}|#.*|(?P<unclosed>{_UNCLOSED})")
_LONG_KEY = re.compile(rf"\.(?:[^.=,\n]*+\.){{{MAX_DEPTH - 1}}}")
_BRACKET = re.compile(r"[\[\]{}]")

_SPACES = "\u00a0\u2000-\u200a\u202f\u3000"
_INVISIBLE = "\u200b-\u200f\u2060"
_VALUE_ENDS = rf"(?=[ \t{_SPACES}{_INVISIBLE}]*+(?:[,\]}}#=\n]|\Z))"
_NO_COMMA = r"(?![”’“]\s{0,9}[“‘„])"  # [“a” “b”] lacks a comma, and is not one text
_TYPESET = re.compile(
    rf"(?:{STRING}){_VALUE_ENDS}|#.*|\\."
    # Autocorrection often curls only one quote of a pair.
    rf'|(?!""")["“”„«»](?P<double>(?:{_NO_COMMA}[^"\n\\]|\\.){{0,5000}}?)["“”«»]{_VALUE_ENDS}'
    rf"|(?<!\w)(?!''')['‘’‚](?P<single>(?:{_NO_COMMA}[^'\n]|\b'\b){{0,5000}}?)['‘’]{_VALUE_ENDS}"
    rf"|(?P<space>[{_SPACES}{_INVISIBLE}]+)|{STRING}|{_UNCLOSED}|[“”„«»‘’‚].*"
)
_PLACE = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)
_STATEMENT = re.compile(r"\s*+(\[\[?[A-Za-z][\w.-]*\]|[\w -]+=)")
_OPEN_QUOTE = "a quote is never closed. End the text with the quote that it starts with."


@dataclass(frozen=True, slots=True)
class Toml:
    data: dict[str, Any]
    text: str  # valid TOML, with the same lines as the file


def parse_toml(text: str, where: str, parse_float: Callable[[str], Any] = float) -> Toml:
    """Parse the text of the file `where`. Errors never quote a value, which may be a secret."""
    try:
        return _load(text, where, parse_float)
    except tomllib.TOMLDecodeError:
        # Only now, so that valid TOML always means what the standard says.
        text = _TYPESET.sub(_straighten, text)
    try:
        return _load(text, where, parse_float)
    except tomllib.TOMLDecodeError as error:
        raise InputError(_explain(str(error), text, where)) from None


def _load(text: str, where: str, parse_float: Callable[[str], Any]) -> Toml:
    _check_limits(text, where)
    try:
        return Toml(tomllib.loads(text, parse_float=parse_float), text)
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:  # Python refuses to convert an integer of thousands of digits.
        raise InputError(f"{where}: a number has too many digits. Shorten it.") from None


def _check_limits(text: str, where: str) -> None:
    """tomllib recurses into brackets and needs quadratic memory for a long dotted key."""
    too_many = InputError(
        f"{where}: the file holds more than {MAX_VALUES:,} values or {MAX_TABLES:,} tables "
        "and lists. Check that it is the right file, or shorten it."
    )
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{where}: the file has more than {MAX_LINES:,} lines. Shorten it.")
    bare, found = _NOT_STRUCTURE.subn(_placeholder, text, count=MAX_VALUES + 1)
    tables = bare.count("[") - bare.count("[[") + bare.count("{") + bare.count(".")
    if max(found, bare.count(",") + bare.count("=")) > MAX_VALUES or tables > MAX_TABLES:
        raise too_many
    deep = _LONG_KEY.search(bare)
    depth = 0
    for bracket in _BRACKET.finditer(bare):
        depth += 1 if bracket[0] in "[{" else -1
        if depth > MAX_DEPTH:
            deep = bracket
        if deep or depth < 0:  # The parser stops at a stray closing bracket.
            break
    if deep:
        line = bare.count("\n", 0, deep.start()) + 1
        raise InputError(
            f"{where}, line {line}: nested more than {MAX_DEPTH} levels deep. "
            "Look for brackets that are never closed."
        )


def _placeholder(match: re.Match[str]) -> str:
    """Stands in for a string or a comment, on as many lines."""
    return "" if match[0][0] == "#" else "\n" * match[0].count("\n") + "s"


def _straighten(match: re.Match[str]) -> str:
    if match["double"] is not None:
        return f'"{match["double"]}"'
    if match["single"] is not None:
        return '"' + match["single"].replace("\\", "\\\\").replace('"', '\\"') + '"'
    return " " if match["space"] else match[0]


def _explain(message: str, text: str, where: str) -> str:
    place = _PLACE.fullmatch(message)
    cause = place[1] if place else message
    if place and place[2]:
        number, column = int(place[2]), int(place[3]) - 1
        before = text.split("\n", number)[:number]
    else:
        before = text.rstrip().split("\n")
        number, column = len(before), len(before[-1])
    line = before[-1]
    at_end = not (place and place[2])
    # The parser notices an open quote or list only further down, or at the end of the file.
    for found in _NOT_STRUCTURE.finditer(text) if at_end else ():
        if found["unclosed"]:
            number = text.count("\n", 0, found.start()) + 1
            return f"{where}, line {number}: {_OPEN_QUOTE}"
    if at_end or _STATEMENT.match(line):
        above = _NOT_STRUCTURE.sub(_placeholder, "\n".join(before if at_end else before[:-1]))
        if above.count("[") > above.count("]") and not cause.startswith("Expected"):
            number = above.rstrip().count("\n") + 1
            return f"{where}, line {number}: a list is never closed. Add ] after its last item."
    return f"{where}, line {number}: {_advice(cause, line, column)}"


def _advice(cause: str, line: str, column: int) -> str:
    rest = line[column:].strip()
    if cause.startswith(("Cannot", "Duplicate")):
        return (
            "this key or section is already set above. Remove one of the two, or start a new "
            "entry with its own [[header]] in double brackets."
        )
    if cause.startswith(("Illegal character '\\n'", "Found invalid")):
        return _OPEN_QUOTE
    if cause.startswith(("Unescaped", "Invalid hex", "Escaped")):
        return "a backslash starts an escape in double quotes. Double it, or use 'single quotes'."
    if cause == "Unclosed array" or re.search(r"[”’]\s*[“‘]", rest):
        return 'a comma, a quote or the closing ] is missing. Write a list as ["one", "two"].'
    if "inline table" in cause or line.count("{") > line.count("}"):
        return 'write a table on one line, as { key = "value", other = "value" }.'
    if line.lstrip().startswith("[") and "=" not in line:
        return "write a header alone on its line, as [name] or [[name]]."
    if rest.startswith(("//", ";")):
        return "a comment starts with #."
    if cause.startswith(("Expected '='", "Invalid statement", "Invalid initial")):
        return 'write key = "value", with no space inside the key, or start a comment with #.'
    if cause == "Invalid value" and not rest:
        return 'the value is missing. Write key = "value", or remove the line.'
    if cause.startswith("Expected newline") and rest.startswith(","):
        return 'several values need brackets, as in ["one", "two"]; one value needs no comma.'
    if cause.startswith(("Invalid value", "Expected newline", "Invalid date")):
        return 'text needs one pair of quotes around it, as in key = "some text".'
    return f"this is not valid TOML ({cause}). Retype the line."
