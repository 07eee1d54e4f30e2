"""The text index: a directory of segments, and a manifest that says which rows of them count.

A change writes new segments and then swaps the manifest, so it happens wholly or not at all.
Writers must take turns. Readers need no lock.
"""

import json
import os
import threading
import uuid
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from notifier.topics import segments, spelling
from notifier.topics.building import Builder, Doc
from notifier.topics.features import Mask
from notifier.topics.lexicon import Lexicon
from notifier.topics.segments import Segment
from notifier.topics.window import Part, Window

__all__ = ["Doc", "Index"]

LAYOUT = 2  # raise it when words, features or segments change: older indexes then read as empty
SEGMENT_SIZE = 8192  # bounds the memory and the time of any one write or merge
MERGE_WIDTH = 4
LEXICON_SIZE = 400_000


class _State(NamedTuple):
    stamp: str = ""
    rev: int = 0
    parts: tuple[Part, ...] = ()


class Index:
    """Opens or creates the directory. One that cannot be read counts as empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._manifest = path / "manifest"
        self._state = _State()
        self._lock = threading.RLock()
        path.mkdir(parents=True, exist_ok=True)
        self.refresh()

    @property
    def rev(self) -> int:
        return self._state.rev

    @property
    def parts(self) -> tuple[Part, ...]:
        """The papers held now. Later changes leave this value as it is."""
        return self._state.parts

    def __len__(self) -> int:
        return sum(part.count for part in self.parts)

    def acronyms(self, name: str) -> dict[str, str]:
        """What the acronyms in a name stand for, by the abstracts that define them."""
        return spelling.acronyms(Window(self.parts), name)

    def suggest(self, name: str) -> str | None:
        """The name with its typos corrected, or None if it seems to have none."""
        return spelling.suggest(Window(self.parts), name)

    def refresh(self) -> None:
        """Picks up what another process has written."""
        if self._stamp() == self._state.stamp:
            return
        with self._lock:
            while (stamp := self._stamp()) != self._state.stamp:
                try:
                    self._state = self._load()
                except (OSError, ValueError, KeyError, TypeError):
                    # If a writer merged a segment away meanwhile, the stamp has moved on too.
                    self._state = _State(stamp)

    def add(self, docs: Iterable[Doc], rev: int) -> None:
        """Adds or replaces papers by pk, removes withdrawn ones, and sets `rev`."""
        self.refresh()
        parts = list(self.parts)
        lexicon = Lexicon()
        batch: dict[int, Doc] = {}
        for doc in docs:
            batch[doc.pk] = doc
            if len(batch) == SEGMENT_SIZE:
                parts, batch = self._append(parts, batch, lexicon), {}
                if len(lexicon) > LEXICON_SIZE:
                    lexicon = Lexicon()
        if batch:
            parts = self._append(parts, batch, lexicon)
        elif tuple(map(id, parts)) == tuple(map(id, self.parts)) and rev == self.rev:
            return
        self._commit(self._merged(parts), rev)

    def drop_before(self, day: date) -> None:
        """Forgets the papers announced before this day."""
        self.refresh()
        parts = [part.without(part.segment["day"] < day.toordinal()) for part in self.parts]
        if sum(part.count for part in parts) < len(self):
            self._commit(self._merged(parts), self.rev)

    def _append(self, parts: Sequence[Part], batch: dict[int, Doc], lexicon: Lexicon) -> list[Part]:
        pks = np.fromiter(batch, np.int64)
        kept = [part.without(np.isin(part.segment["pk"], pks)) for part in parts]
        builder = Builder(lexicon)
        builder.add([doc for doc in batch.values() if not doc.withdrawn])
        return [*kept, self._write(builder)] if len(builder) else kept

    def _merged(self, parts: Sequence[Part]) -> list[Part]:
        """Joins small segments of like size, so that a paper is rewritten only a few times."""
        parts = sorted((part for part in parts if part.count), key=lambda part: part.count)
        for start in range(len(parts) - 1):
            group = parts[start : start + MERGE_WIDTH]
            alike = group[-1].count <= MERGE_WIDTH * group[0].count
            while sum(part.count for part in group) > SEGMENT_SIZE:
                group.pop()
            if alike and len(group) > 1 and start + MERGE_WIDTH <= len(parts):
                builder = Builder(Lexicon())
                for part in group:
                    builder.copy(part.segment, np.flatnonzero(part.live))
                rest = parts[:start] + parts[start + len(group) :]
                return self._merged([*rest, self._write(builder)])
        return parts

    def _write(self, builder: Builder) -> Part:
        path = self.path / f"{uuid.uuid4().hex}.segment"
        segments.write(path, builder.arrays())
        return Part(Segment(path), np.ones(len(builder), np.bool_), len(builder))

    def _commit(self, parts: Sequence[Part], rev: int) -> None:
        stamp = uuid.uuid4().hex
        live = {part.segment.name: np.packbits(part.live).tobytes().hex() for part in parts}
        draft = self.path / "manifest.draft"
        with draft.open("w") as file:
            file.write(stamp + "\n" + json.dumps({"layout": LAYOUT, "rev": rev, "live": live}))
            file.flush()
            os.fsync(file.fileno())
        with self._lock:
            draft.replace(self._manifest)
            self._state = _State(stamp, rev, tuple(parts))
        # Readers that still have one of these mapped keep it until they let go.
        for path in self.path.glob("*.segment"):
            if path.name not in live:
                path.unlink(missing_ok=True)

    def _stamp(self) -> str:
        try:
            with self._manifest.open("rb") as file:
                return file.readline(64).decode("latin-1").strip()
        except OSError:
            return ""

    def _load(self) -> _State:
        stamp, _, body = self._manifest.read_text("latin-1").partition("\n")
        manifest = json.loads(body)
        if manifest["layout"] != LAYOUT or stamp != self._stamp():
            raise ValueError("the manifest is of another layout, or has just been replaced")
        opened = {part.segment.name: part.segment for part in self.parts}
        parts = []
        for name, bits in dict(manifest["live"]).items():
            segment = opened.get(name) or Segment(self.path / name)
            packed = np.frombuffer(bytes.fromhex(bits), np.uint8)
            live: Mask = np.unpackbits(packed, count=segment.size).astype(np.bool_)
            parts.append(Part(segment, live, int(live.sum())))
        return _State(stamp, int(manifest["rev"]), tuple(parts))
