import gzip
import json

import pytest


@pytest.fixture(scope="package")
def corpus(shared):
    """Every tenth real paper, and all whose author string has parentheses."""
    papers = []
    for path in sorted((shared / "corpus").glob("papers-*.jsonl.gz")):
        with gzip.open(path, "rb") as lines:
            papers += [
                json.loads(line)
                for number, line in enumerate(lines)
                if number % 10 == 0 or b'"authors_raw"' in line
            ]
    return papers
