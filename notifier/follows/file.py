"""The follows file: who gets which papers, where and when. docs/follows.md is its reference."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from notifier.errors import InputError
from notifier.follows.addresses import email_address, slack_target, webhook_url
from notifier.follows.fields import Fields, Reader, Value, spellings
from notifier.follows.filetopics import TOPIC_KEYS, Follows, TopicReader, add_follow
from notifier.follows.limits import DEFAULT_MAX_PAPERS, MAX_FOLLOWS, MAX_PAPERS
from notifier.follows.schedule import DEFAULT, Schedule
from notifier.follows.subscribers import ChannelName
from notifier.follows.timezones import resolve_timezone
from notifier.textfile import MAX_TOML_BYTES, read_text
from notifier.tomltext import parse_toml
from notifier.topics.spec import TopicSpec
from notifier.typed import INVISIBLE, keyword, quoted

FORMAT_VERSION = 1

_FILE_KEYS = spellings(defaults="default", subscriber="subscribers", topic="topics", version="")
_DEFAULT_KEYS = spellings(schedule="", timezone="tz", max_papers="max_paper")
_SUBSCRIBER_KEYS = (
    spellings(email="emails", slack="slack_channel", slack_webhook="slack_webhooks webhook")
    | spellings(topics="topic", authors="author", categories="category")
    | _DEFAULT_KEYS
)
_HOMES = (
    {spelling: "under a [[topic]] header" for spelling, key in TOPIC_KEYS.items() if key != "name"}
    | dict.fromkeys(_SUBSCRIBER_KEYS, "under a [[subscriber]] header")
    | dict.fromkeys(_DEFAULT_KEYS, "under a [defaults] or [[subscriber]] header")
    | {"version": "at the top of the file"}
)
_ADDRESSES: dict[str, tuple[ChannelName, Callable[[str], str]]] = {
    "email": ("email", email_address),
    "slack": ("slack", slack_target),
    "slack_webhook": ("webhook", webhook_url),
}


@dataclass(frozen=True, slots=True)
class Listed:
    """One subscriber of the file, with the defaults filled in."""

    channel: ChannelName
    address: str = field(repr=False)  # a webhook's is a secret
    schedule: Schedule
    timezone: str
    max_papers: int
    follows: tuple[TopicSpec, ...]


@dataclass(frozen=True, slots=True)
class FollowsFile:
    subscribers: list[Listed]  # one for each channel and address
    topics: list[TopicSpec]  # the [[topic]] definitions
    warnings: list[str]


@dataclass(slots=True)
class _Entry:
    """A subscriber so far: the same address may be listed again further down."""

    table: Value
    settings: dict[str, Any]
    follows: Follows


def read_follows(path: str | os.PathLike[str]) -> FollowsFile:
    """The whole file, or one InputError with a line for each mistake in it."""
    text = read_text(path, MAX_TOML_BYTES)
    if all(letter.isspace() or INVISIBLE.match(letter) for letter in text):
        # An editor empties a file before it writes it. That must not read as "nobody follows".
        raise InputError(f"{path}: the file is empty. Add a [[subscriber]], or at least a comment.")
    # A float stays as typed, or the id 2607.15810 would lose its last digit.
    toml = parse_toml(text, str(path), parse_float=str)
    reader = Reader(str(path), toml.text)
    root = Value(toml.data, ())
    _check_version(toml.data, str(path))
    fields = reader.fields(root, _FILE_KEYS, _HOMES)

    defaults = {
        "schedule": Schedule.parse(DEFAULT),
        "timezone": "UTC",
        "max_papers": DEFAULT_MAX_PAPERS,
    }
    written: Fields = {}
    for table in reader.tables(fields, "defaults", "Write [defaults] on a line of its own."):
        for key, values in reader.fields(table, _DEFAULT_KEYS, _HOMES).items():
            written.setdefault(key, []).extend(values)
    defaults |= _settings(reader, written)

    topics = TopicReader(reader, _HOMES)
    for table in reader.tables(fields, "topic", "List topics under a [[subscriber]] header."):
        topics.define(table)
    entries: dict[tuple[ChannelName, str], _Entry] = {}
    for table in reader.tables(fields, "subscriber", "Start each with a [[subscriber]] line."):
        _add_subscriber(reader, topics, table, defaults, entries)
    topics.warn_of_near_misses()

    subscribers = [_listed(reader, *key, entry, defaults) for key, entry in entries.items()]
    if not subscribers:
        reader.warn(root, "The file lists nobody. Add a [[subscriber]] to get a digest.")
    return FollowsFile(subscribers, list(topics.defined.values()), reader.finish())


def _check_version(data: dict[str, Any], where: str) -> None:
    """Before anything else, since the keys of a later format would all look like mistakes."""
    known = (FORMAT_VERSION, str(FORMAT_VERSION), f"{FORMAT_VERSION}.0")
    for key, version in data.items():
        typed = version.strip() if isinstance(version, str) else version
        if key.strip().lower() == "version" and typed not in known:
            raise InputError(
                f"{where}: this release reads only version = {FORMAT_VERSION} of the follows "
                "file. Upgrade it, or correct the version."
            )


def _add_subscriber(
    reader: Reader,
    topics: TopicReader,
    table: Value,
    defaults: dict[str, Any],
    entries: dict[tuple[ChannelName, str], _Entry],
) -> None:
    before = reader.mistakes
    fields = reader.fields(table, _SUBSCRIBER_KEYS, _HOMES)
    addresses = list(_addresses(reader, fields))
    # After a misspelt key or a wrong address, this would only repeat the mistake.
    if not addresses and reader.mistakes == before:
        reader.mistake(
            table, 'This subscriber has no address. Add email = "...", slack or slack_webhook.'
        )
    settings = _settings(reader, fields)
    follows = topics.follows(fields)
    if len(follows) > MAX_FOLLOWS:  # before they are copied for each of many addresses
        reader.mistake(table, _too_many(follows))
        return
    for channel, address in addresses:
        entry = entries.get((channel, address))
        if entry is None:
            entries[channel, address] = _Entry(table, settings, follows)
            continue
        merged = settings | entry.settings
        for key, default in defaults.items():
            if settings.get(key, default) != entry.settings.get(key, default):
                who = "This webhook" if channel == "webhook" else address
                reader.warn(
                    table,
                    f"{who} is listed above with another {key}. "
                    f'All its follows go in one digest, with {key} = "{merged[key]}".',
                )
        # Addresses of one [[subscriber]] share their settings and follows, so both are copied.
        entry.settings, entry.follows = merged, dict(entry.follows)
        for follow, spec in follows.items():
            add_follow(entry.follows, follow, spec)
        if len(entry.follows) > MAX_FOLLOWS:
            reader.mistake(table, _too_many(entry.follows))


def _too_many(follows: Follows) -> str:
    return f"This subscriber has {len(follows)} follows; the limit is {MAX_FOLLOWS}. Remove some."


def _addresses(reader: Reader, fields: Fields) -> Iterator[tuple[ChannelName, str]]:
    for key, (channel, check) in _ADDRESSES.items():
        for item in reader.items(fields, key):
            parts = [item.data]
            # No address holds a comma, but the name in "Lovelace, Ada <ada@example.org>" does.
            if isinstance(item.data, str) and item.data.count("@") + item.data.count("#") > 1:
                parts = re.split(r"[,;]", item.data) if channel != "webhook" else parts
            for part in parts:
                if len(parts) > 1 and not part.strip():
                    continue
                if address := reader.read(Value(part, item.place), check):
                    yield channel, address


def _settings(reader: Reader, fields: Fields) -> dict[str, Any]:
    found = {
        "schedule": reader.one(fields, "schedule", Schedule.parse),
        "timezone": reader.one(fields, "timezone", resolve_timezone),
        "max_papers": reader.one(fields, "max_papers", _max_papers),
    }
    return {key: value for key, value in found.items() if value is not None}


def _max_papers(text: str) -> int:
    # "20.0" is twenty, but "1.000" may be a thousand.
    number = re.fullmatch(r"\+?([0-9]{1,9})(?:[.,]00?)?", keyword(text))
    if not number or not 1 <= int(number[1]) <= MAX_PAPERS:
        raise InputError(
            f"max_papers cannot be {quoted(text)}. Write a whole number from 1 to {MAX_PAPERS}."
        )
    return int(number[1])


def _listed(
    reader: Reader, channel: ChannelName, address: str, entry: _Entry, defaults: dict[str, Any]
) -> Listed:
    if not entry.follows:
        who = "This webhook" if channel == "webhook" else address
        reader.warn(entry.table, f"{who} follows nothing. Add topics, authors or categories.")
    follows = tuple(entry.follows.values())
    return Listed(channel, address, follows=follows, **defaults | entry.settings)
