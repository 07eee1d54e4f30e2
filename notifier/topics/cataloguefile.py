"""The `[[topic]]` tables of a catalogue file, checked."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from notifier.errors import InputError
from notifier.papers.categories import resolve
from notifier.papers.ids import parse_id
from notifier.topics.spec import TopicSpec
from notifier.typed import closest

DEFAULT_FIELD = "More topics"
MAX_TOPICS = 5000
MAX_TEXT = 1000
MAX_ITEMS = 200

_KEYS = ("name", "aliases", "description", "field", "categories", "include", "exclude", "examples")


def read_topics(data: Mapping[str, object], path: Path) -> list[tuple[TopicSpec, str]]:
    """Each topic with its field. A mistake raises InputError with the file and the topic."""
    tables: list[object] = []
    for key, value in data.items():
        if key.strip().lower() not in ("topic", "topics"):
            raise InputError(f"{path}: {key!r} is not known here. Start each topic with [[topic]].")
        tables += value if isinstance(value, list) else [value]
    if len(tables) > MAX_TOPICS:
        raise InputError(f"{path}: there are more than {MAX_TOPICS:,} topics. Remove some.")
    topics = []
    for number, table in enumerate(tables, 1):
        if not isinstance(table, dict):
            raise InputError(f'{path}, topic {number}: write [[topic]], then name = "...".')
        try:
            topics.append(_topic(table))
        except InputError as error:
            named = f" ({str(table['name'])[:80]!r})" if table.get("name") else ""
            raise InputError(f"{path}, topic {number}{named}: {error}") from None
    return topics


def _topic(written: Mapping[str, object]) -> tuple[TopicSpec, str]:
    table: dict[str, object] = {}
    for typed, value in written.items():
        key = typed.strip().lower()
        if key not in _KEYS:
            close = closest(key[:40], _KEYS, 0.6)
            fix = f"Did you mean {close!r}?" if close else f"Use {', '.join(_KEYS)}."
            raise InputError(f"{typed[:40]!r} is not a key of a topic. {fix}")
        if key in table:
            raise InputError(f"{key} is given twice. Remove one.")
        table[key] = value

    def text(key: str) -> str:
        return _text(table.get(key, ""), key)

    def items(key: str, read: Callable[[str], str] = str) -> tuple[str, ...]:
        value = table.get(key, [])
        if isinstance(value, str):  # "cs.CL, cs.CV" where a list belongs
            value = re.split("[,;]", value)
        values = value if isinstance(value, list) else [value]
        if len(values) > MAX_ITEMS:
            raise InputError(f"{key} has more than {MAX_ITEMS} items. Remove some.")
        return tuple(dict.fromkeys(read(item) for v in values if (item := _text(v, key))))

    if not text("name"):
        raise InputError('it has no name. Add a line such as name = "Gaussian Splatting".')
    spec = TopicSpec(
        name=text("name"),
        description=text("description"),
        aliases=items("aliases"),
        include=items("include"),
        exclude=items("exclude"),
        categories=items("categories", resolve),
        examples=items("examples", parse_id),
    )
    return spec, text("field") or DEFAULT_FIELD


def _text(value: object, key: str) -> str:
    if not isinstance(value, str):
        # Unquoted, the id 2607.15810 is a number and has lost its last zero.
        raise InputError(f"{key} must be text, not {str(value)[:40]}. Put it in quotes.")
    if len(value) > MAX_TEXT:
        raise InputError(f"{key} is longer than {MAX_TEXT:,} characters. Shorten it.")
    return " ".join(value.split())
