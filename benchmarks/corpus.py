"""The real papers and topic lists beside the checkout, for benchmarks."""

import gzip
import json
from datetime import date
from pathlib import Path

from notifier.topics.index import Doc

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"


def papers(year: int) -> list[Doc]:
    """A year's papers in order of announcement. A paper's pk is its place; its rev is one more."""
    path = CORPUS / f"papers-{year}.jsonl.gz"
    if not path.exists():
        raise SystemExit(f"{path} is missing. Put the corpus folder there to run this benchmark.")
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = sorted(map(json.loads, file), key=lambda row: (row["date"], row["id"]))
    return [
        Doc(
            pk,
            row["id"],
            row["title"],
            row["abstract"],
            tuple(row["categories"].split()),
            date.fromisoformat(row["date"]),
            pk + 1,
        )
        for pk, row in enumerate(rows)
    ]


def topic_lists() -> dict[str, list[str]]:
    """Each topic's name and the ids, lowest first, of the 2025 papers that its list holds."""
    lines = (CORPUS / "topics-2025.jsonl").read_text("utf-8").splitlines()
    return {row["topic"]: sorted(row["ids"]) for row in map(json.loads, lines)}
