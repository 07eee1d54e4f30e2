"""The public topics, which tag cards and have pages: those shipped, and the operator's own."""

import difflib
import hashlib
import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from notifier.errors import InputError
from notifier.textfile import read_toml
from notifier.topics.cataloguefile import read_topics
from notifier.topics.names import slug
from notifier.topics.spec import TopicSpec

SHIPPED = Path(__file__).with_suffix(".toml")

_PLURAL = re.compile(r"(?<=\w{3})(?:(?:(?<=s)|(?<=x)|(?<=ch)|(?<=sh))es?|(?<!s)s)$")
_FILLER = frozenset(
    {"a", "an", "and", "as", "by", "for", "from", "in", "of", "on", "the", "to", "with"}
)


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    slug: str
    aliases: tuple[str, ...]
    description: str
    field: str  # its heading on the home page
    spec: TopicSpec


class Catalogue:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = tuple(entries)
        self._by_slug = {entry.slug: entry for entry in self.entries}
        self._by_key = {_key(name): entry for entry in self.entries for name in _names(entry)}

    @cached_property
    def stamp(self) -> str:
        """A hash that changes whenever an entry does."""
        return hashlib.sha256(repr(self.entries).encode()).hexdigest()[:16]

    def find(self, name: str) -> Entry | None:
        """The entry of this name or alias. Case, hyphens and plurals do not matter."""
        return self._by_key.get(_key(name))

    def by_slug(self, slug: str) -> Entry | None:
        return self._by_slug.get(slug)

    def near(self, text: str, limit: int = 3) -> list[Entry]:
        """What the text may have meant, best first: respellings, then names with its words."""
        words = _words(text[:200])
        key = "".join(words)
        exact = [self._by_key[key]] if key in self._by_key else []
        respelt = [self._by_key[known] for known in _respellings(key, self._by_key)]
        found = dict.fromkeys(exact + respelt + self._sharing(set(words) - _FILLER))
        return list(found)[:limit]

    @cached_property
    def _word_sets(self) -> list[tuple[set[str], Entry]]:
        return [(set(_words(n)) - _FILLER, entry) for entry in self.entries for n in _names(entry)]

    @cached_property
    def _weights(self) -> dict[str, float]:
        """A rare word such as "splatting" says more than "learning"."""
        counts = Counter(word for words, _ in self._word_sets for word in words)
        return {word: math.log(1 + len(self._word_sets) / n) for word, n in counts.items()}

    def _sharing(self, typed: set[str]) -> list[Entry]:
        weights = self._weights
        words = {w if w in weights else (*_respellings(w, weights), w)[0] for w in typed}
        total = sum(weights.get(word, math.log(1 + len(self._word_sets))) for word in words)
        scored = []
        for known, entry in self._word_sets:
            if shared := sum(weights[word] for word in words & known):
                of_text, of_name = shared / total, shared / sum(weights[word] for word in known)
                if of_text > 0.55 or words >= known:
                    scored.append((of_text + of_name, entry))
        return [entry for _, entry in sorted(scored, key=lambda pair: -pair[0])]


def load(extra: Path | None = None) -> Catalogue:
    """The shipped catalogue, with the operator's file if given, read again when it changes."""
    if extra is None:
        return _shipped()
    try:
        stat = extra.stat()
    except OSError as error:
        raise InputError(
            f"{extra}: the catalogue file cannot be read ({error.strerror}). "
            "Check NOTIFIER_CATALOGUE_FILE."
        ) from None
    return _extended(extra, (stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size))


@cache
def _shipped() -> Catalogue:
    return Catalogue(_entries(tomllib.loads(SHIPPED.read_text(encoding="utf-8")), SHIPPED))


@lru_cache(maxsize=4)
def _extended(path: Path, version: tuple[int, ...]) -> Catalogue:
    """The operator's names win, so a topic shipped later never makes their file wrong."""
    added = _entries(read_toml(path), path)
    taken: dict[str, Entry] = {}
    for number, entry in enumerate(added, 1):
        for name in _names(entry):
            other = taken.setdefault(_key(name), entry)
            if other is not entry:
                raise InputError(
                    f"{path}, topic {number} ({entry.name!r}): {name!r} already names the topic "
                    f"{other.name!r}. Merge the two topics or rename one."
                )
    kept = []
    for entry in _shipped().entries:
        if _key(entry.name) not in taken:
            aliases = tuple(alias for alias in entry.aliases if _key(alias) not in taken)
            kept.append(replace(entry, aliases=aliases, spec=replace(entry.spec, aliases=aliases)))
    return Catalogue(kept + added)


def _entries(data: dict[str, object], path: Path) -> list[Entry]:
    return [
        Entry(spec.name, slug(spec.name), spec.aliases, spec.description, field, spec)
        for spec, field in read_topics(data, path)
    ]


def _names(entry: Entry) -> tuple[str, ...]:
    return (entry.name, *entry.aliases)


def _words(name: str) -> list[str]:
    words = slug(name).split("-")
    return [w[:-3] + "y" if w[2:].endswith("ies") else _PLURAL.sub("", w) for w in words]


@lru_cache(maxsize=50_000)
def _key(name: str) -> str:
    return "".join(_words(name))


def _respellings(typed: str, known: Iterable[str]) -> list[str]:
    """Known words a slip or two away. In a short word one letter makes another word."""
    if len(typed) < 6:
        return []
    similar = [word for word in known if abs(len(word) - len(typed)) <= 2]
    return difflib.get_close_matches(typed, similar, cutoff=max(0.86, 1 - 2.5 / len(typed)))
