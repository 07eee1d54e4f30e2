"""A `.env` file, read as people really write it."""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from dotenv.parser import parse_stream
from dotenv.variables import parse_variables

from notifier.errors import InputError
from notifier.textfile import read_text
from notifier.typed import INVISIBLE

MAX_ENV_BYTES = 64 * 1024

# Besides NAME=value: the forms of cmd, PowerShell and YAML, from which lines get pasted.
_ASSIGNMENT = re.compile(
    r"(?:export\s+|set\s+|\$env:|-\s+)?([\w.-]+)\s*[=:]\s*(.*)", re.IGNORECASE | re.DOTALL
)
_QUOTED = re.compile(
    r"""(?:["“”„]([^"“”„]*)["“”]|['‘’]([^'‘’]*)['‘’])[,;]?(?:\s+#.*)?""", re.DOTALL
)
_WINDOWS_PATH = re.compile(r"[A-Za-z]:\\(?!\\)|[.~]{1,2}\\(?!\\)|\\\\(?!\\)")


class Assignment(NamedTuple):
    name: str  # in capitals; empty when the line is no assignment
    value: str
    written: str  # the value as it stands in the file
    line: int


def read_env(path: Path, prefix: str, environment: Mapping[str, str]) -> list[Assignment]:
    """The file's assignments in order, with ${NAME} filled in.

    Other programs share the file, so only a broken value under `prefix` is an error.
    """
    known = dict(environment)
    found = []
    for written, parsed, line in _statements(INVISIBLE.sub("", read_text(path, MAX_ENV_BYTES))):
        assignment = _ASSIGNMENT.fullmatch(written)
        if not assignment:
            found.append(Assignment("", "", "", line))
            continue
        name, raw = re.sub("[.-]", "_", assignment[1].upper()), assignment[2]
        value = _value(raw, parsed)
        # An open quote runs on to the next one, and would hide the settings in between.
        if (value is None and name.startswith(prefix)) or f"\n{prefix}" in raw.upper():
            raise InputError(
                f"{path}, line {line}: a quote in {name} is never closed. Close or remove it."
            )
        value = value or ""
        if not raw.startswith(("'", "‘")):  # As in a shell and in Docker Compose.
            parts, size = [], 0
            for part in parse_variables(value):
                parts.append(part.resolve(known))
                size += len(parts[-1])
                if size > MAX_ENV_BYTES:
                    raise InputError(f"{path}, line {line}: {name} grows too long. Shorten it.")
            value = "".join(parts)
        known[assignment[1]] = environment.get(assignment[1]) or value
        found.append(Assignment(name, value, raw, line))
    return found


def unquoted(text: str) -> str:
    """A value without the spaces and quotes around it, which `docker --env-file` passes on."""
    text = text.strip()
    found = _QUOTED.fullmatch(text)
    return (found[1] or found[2] or "").strip() if found else text


def _statements(text: str) -> Iterator[tuple[str, str | None, int]]:
    """Each statement as written, the value that python-dotenv finds in it, and its line."""
    for binding in parse_stream(io.StringIO(text)):
        original, line = binding.original
        written = original.strip()
        if written and not written.startswith(("#", ";", "//")):
            skipped = original[: len(original) - len(original.lstrip())]
            # In NAME:a=b python-dotenv takes "NAME:a" for the name.
            parsed = None if ":" in (binding.key or "") else binding.value
            yield written, parsed, line + skipped.count("\n")


def _value(raw: str, parsed: str | None) -> str | None:
    # Quotes are taken off here where python-dotenv knows none, or reads C:\new as a line break.
    if _QUOTED.fullmatch(raw) and (
        parsed is None or raw[0] not in "\"'" or _WINDOWS_PATH.match(raw, 1)
    ):
        return unquoted(raw)
    if parsed is not None:
        return parsed
    if raw.startswith(('"', "'")) and raw.count(raw[0]) % 2:
        return None
    return re.sub(r"\s#.*", "", raw).strip()  # such as "Our Lab" <lab@example.org>
