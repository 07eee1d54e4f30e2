"""Importing papers from a file. Its content, not its name, tells the format."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from notifier.errors import InputError
from notifier.papers.paper import Paper
from notifier.progress import Progress, silent
from notifier.sources import jsonl, oai, xmldoc
from notifier.sources.feeds import read_feed, split_news
from notifier.sources.records import Skips
from notifier.sources.streams import open_text
from notifier.store import papers
from notifier.store.db import Database

BATCH = 5_000  # papers
BATCH_CHARACTERS = 20_000_000
HOPELESS = 1_000  # bad records with not one good
FORMATS = "Import takes JSON Lines, or a saved OAI-PMH, Query API, RSS or Atom response"


@dataclass(frozen=True, slots=True)
class ImportReport:
    read: int  # papers, not counting skipped records
    new: int
    changed: int
    skipped_count: int
    skipped: list[str]  # the first 50


def import_file(db: Database, path: Path, progress: Progress = silent) -> ImportReport:
    """Store a file's papers. Their days come from the file alone.

    Raises InputError if the file cannot be read to its end. Papers before the fault are kept.
    """
    skips = Skips()
    read = new = changed = 0
    try:
        for batch in _batches(_papers(path, skips)):
            stored = papers.upsert(db, batch)
            read, new, changed = read + len(batch), new + stored.new, changed + stored.changed
            progress(f"{path.name}: {read:,} papers")
        if skips.count and not read:
            raise InputError(f"none of its records is a paper ({skips.named[0]}). {FORMATS}")
    except InputError as error:
        kept = f" The {read:,} papers before that were imported." if read else ""
        raise InputError(f"{path}: {error}.{kept}") from None
    return ImportReport(read, new, changed, skips.count, [f"{path}, {s}" for s in skips.named])


def _batches(source: Iterator[Paper]) -> Iterator[list[Paper]]:
    batch: list[Paper] = []
    size, fault = 0, None
    try:
        for paper in source:
            batch.append(paper)
            size += len(paper.title) + len(paper.abstract) + len(paper.comments)
            size += 60 * len(paper.authors)
            if len(batch) >= BATCH or size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except InputError as error:
        fault = error
    if batch:
        yield batch
    if fault:
        raise fault


def _papers(path: Path, skips: Skips) -> Iterator[Paper]:
    with open_text(path) as text:
        number, first = 1, text.readline(jsonl.MAX_LINE)
        while first.isspace():
            if number > jsonl.MAX_BARREN:
                raise InputError(jsonl.BARREN)
            number, first = number + 1, text.readline(jsonl.MAX_LINE)
        if not first:
            raise InputError(f"it is empty. {FORMATS}")
        if first.lstrip().startswith("<"):
            yield from _from_xml(first, text, skips)
        else:
            yield from _from_json(jsonl.rows(first, number, text), skips)


def _from_json(rows: jsonl.Rows, skips: Skips) -> Iterator[Paper]:
    any_good, barren = False, 0
    for number, row in rows:
        try:
            yield jsonl.read_row(row)
            any_good, barren = True, 0
        except InputError as cause:
            named = row.get("id") if isinstance(row, dict) else None
            label = f" ({named[:40]})" if isinstance(named, str) else ""
            skips.add(f"line {number}{label}", str(cause).rstrip("."))
            if not any_good and skips.count >= HOPELESS:
                return
            if (barren := barren + 1) > jsonl.MAX_BARREN:
                raise InputError(f"line {number}: {jsonl.BARREN}") from None


def _from_xml(first: str, text: TextIO, skips: Skips) -> Iterator[Paper]:
    data = bytearray(first.encode())
    while len(data) <= xmldoc.MAX_BYTES and (chunk := text.read(1 << 20)):
        data += chunk.encode()
    root = oai.parse(bytes(data))
    if xmldoc.name(root) != "OAI-PMH":
        feed = read_feed(root)
        skips.merge(feed.skips)
        for part in split_news(feed):
            yield from part
        return
    page = oai.read_page(root)
    if page.error == "noRecordsMatch":  # an ordinary empty list
        return
    if page.error:
        raise InputError(f"it is an error from arXiv: {page.error} ({page.message})")
    if root.find("{*}ListRecords") is None and root.find("{*}GetRecord") is None:
        raise InputError("it is an OAI-PMH response without papers. Save ListRecords or GetRecord")
    skips.merge(page.skips)
    yield from (record.paper for record in page.records)
