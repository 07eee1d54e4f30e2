import gzip
import json
import random
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from notifier.errors import InputError
from notifier.sources.files import import_file
from tests.standins.arxiv import paper

ROWS = [
    paper("2606.10000", "2026-06-10", title="Café", categories="cs.LG cs.CL"),
    paper("1905.00001", "2026-06-23", authors_raw="Ada Example (Example University)"),
]
TEXT = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def load(site, content):
    path = content
    if not isinstance(content, Path):
        path = Path("papers.dat")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return import_file(site.db, path)


def test_every_saved_response_is_read_whole(site, shared):
    files = [
        p for kind in ("oai", "api", "rss") for p in (shared / "samples/arxiv" / kind).iterdir()
    ]
    assert len(files) > 20
    for path in files:
        if ("error" in path.name and "noRecords" not in path.name) or "listsets" in path.name:
            with pytest.raises(InputError, match=r"error from arXiv|without papers"):
                load(site, path)
            continue
        size = sum(map(path.read_text().count, ("<record>", "<entry>", "<item>")))
        report = load(site, path)
        assert (report.read, report.skipped) == (size, []), path
    days = site.days()
    assert days["2610.30341"] == "2026-10-23"
    assert days["1706.03762"] == "2017-06-13"  # not the date of its latest version
    assert days["2608.11232"] == days["2608.11212"] == "2026-08-13"  # new, and new but `cross`
    assert days["2608.08514"] < "2026-08-13"  # an older paper, cross-listed that day
    assert site.paper("astro-ph/0601001").affiliations[0] == "Ohio State"
    assert site.paper("2608.11232").abstract.startswith("Evaluating LLM")
    assert site.paper("1608.06937").authors[0] == "Kevin T. Grosvenor"


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("cp1252"),
        gzip.compress(TEXT.encode("utf-16")),
        "\n \n" + TEXT.replace("\n", "\r\n\r\n"),
        TEXT.replace("\n", "\r").strip(),
        TEXT.replace("\n", ",\n\ufeff"),
        f"```json\n// saved today\n{TEXT}```\n",
        TEXT.replace('"title"', '" Title"').replace("cs.LG cs.CL", "cs.lg, CS.CL"),
        TEXT.replace('"2606.10000"', "2606.10000").replace("null", "NaN"),
        TEXT.replace("2026-06-10", "2026/6/10").replace("2026-06-23", "Jun 23, 2026"),
        TEXT.replace("2026-06-10", "2026-06-10T00:00:00Z").replace("2026-06-23", "23 June 2026"),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
    ids=range(17),
)
def test_a_file_reads_the_same_however_it_was_saved(site, content):
    assert load(site, content).skipped == []
    assert site.days() == {"2606.10000": "2026-06-10", "1905.00001": "2026-06-23"}
    first = site.paper("2606.10000")
    assert (first.title, first.categories, first.comments) == ("Café", ("cs.LG", "cs.CL"), "")
    assert site.paper("1905.00001").affiliations == ("Example University",)


def test_a_kaggle_row_is_dated_by_its_first_version(site):
    row = {
        "id": "0704.0001",
        "title": "A title\n  on two lines",
        "abstract": "  Text.\n",
        "authors": "A. Example, B. Example and C. Example",
        "categories": "math.IT cs.IT",
        "comments": "This paper has been withdrawn",
        "versions": [
            {"version": "v1", "created": "Mon, 2 Apr 2007 19:18:42 GMT"},
            {"version": "v2", "created": "Tue, 24 Jul 2007 20:10:27 GMT"},
        ],
        "update_date": "2026-11-30",
    }
    load(site, json.dumps(row))
    found = site.paper("0704.0001")
    assert (found.day, found.version, found.withdrawn) == (date(2007, 4, 4), 2, True)
    assert (found.title, found.categories) == ("A title on two lines", ("cs.IT",))
    assert len(found.authors) == 3


def test_an_imported_date_outranks_a_harvest_and_a_second_import_changes_nothing(site, arxiv):
    arxiv.add(paper("2606.10000", "2026-06-12"))
    site.poll("2026-06-12")
    load(site, TEXT)
    site.poll("2026-06-13")
    assert site.days()["2606.10000"] == "2026-06-10"
    again = load(site, TEXT)
    assert (again.read, again.new, again.changed) == (2, 0, 0)


def test_bad_rows_are_counted_and_named_and_the_rest_stored(any_site):
    lines = [
        json.dumps(paper("2606.00001", "")),
        json.dumps(paper("2606.00002", "01/02/2026")),
        json.dumps(paper("nonsense", "2026-06-10")),
        json.dumps(paper("2606.00004", "2026-06-10", title=["a"])),
        json.dumps(paper("2606.00005", "2026-06-10", abstract="x" * 3_000_000)),
        '{"a":' * 50_000,
        "{broken",
        json.dumps(paper("2606.00008", "2026-06-10", title="A\x00B\ud800\t\\N")),
        *["null"] * 100,
    ]
    report = load(any_site, "\n".join(lines))
    assert (report.read, report.skipped_count, len(report.skipped)) == (1, 107, 50)
    causes = ["no date", "YYYY-MM-DD", "not an arXiv id", "title", "longer", "nested", "not JSON"]
    for number, (line, cause) in enumerate(zip(report.skipped, causes, strict=False), 1):
        assert line.startswith(f"papers.dat, line {number}")
        assert cause in line
    assert any_site.paper("2606.00008").title == "AB \\N"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (Path("missing.jsonl"), "No such file"),
        (Path(), "directory"),
        ("", "empty"),
        ("id,title\n1,2\n", "JSON Lines"),
        ("<!DOCTYPE html><html></html>", "web page"),
        ("<svg/>", "not an OAI-PMH"),
        ("<feed><entry>", "well-formed"),
        ("<rss><channel><title>Feed error for query: x</title></channel></rss>", "error from"),
        (b"PK\x03\x04", "zip"),
    ],
)
def test_a_file_without_papers_is_refused_with_its_cause(site, content, cause):
    with pytest.raises(InputError, match=cause):
        load(site, content)
    assert site.days() == {}


def test_a_download_that_broke_off_keeps_its_papers_and_says_so(site):
    text = "".join(json.dumps(paper(f"2606.{n:05}", "2026-06-10")) + "\n" for n in range(900))
    with pytest.raises(InputError, match=r"cut short.*papers before that were imported"):
        load(site, gzip.compress(text.encode())[:-100])
    assert len(site.days()) > 800


def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    bombs = {
        "times its size": gzip.compress(b" " * (1 << 20)) * 4000,
        "lines in a row": gzip.compress(b"{}" + b"\n" * (1 << 20)) * 4000,
        "DOCTYPE": f'<!DOCTYPE f [<!ENTITY e0 "ha">{entities}]><feed>&e9;</feed>'.encode(),
        "256 levels": b"<feed>" * 100_000,
        "tags and attributes": b"<feed>" + b"<a/>" * 2_000_000,
        "64 MB": b"<feed>" + b" " * (65 << 20),
        "20 levels": b"[" * 1_000_000,
        "2,097,152 characters": b'{"title": "' + b"x" * (40 << 20),
    }
    for number, content in enumerate(bombs.values()):
        (tmp_path / f"{number}.bomb").write_bytes(content)
    script = """
import datetime, pathlib, resource
from notifier.errors import InputError
from notifier.sources.files import import_file
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)
for path in sorted(pathlib.Path().glob("*.bomb")):
    try:
        import_file(None, path)
    except InputError as error:
        print(error)
    path.unlink()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == ""
    for line, limit in zip(done.stdout.splitlines(), bombs, strict=True):
        assert limit in line


def test_mangled_files_give_a_report_or_an_input_error(site, arxiv):
    arxiv.add(*ROWS[:1])
    arxiv.today = "2026-06-10"
    targets = [
        "/oai?verb=ListRecords&metadataPrefix=arXivRaw",
        "/rss/cs",
        "/api?id_list=2606.10000",
    ]
    seeds = [arxiv.answer(target, {"accept": ""}).body.encode() for target in targets]
    seeds += [TEXT.encode(), json.dumps(ROWS, indent=1).encode()]
    bits = [b"", b"\0", b"\xff", b"<", b"&", b'"', b"[", b"{}", b"9" * 30, b"-", b"\n", b"<a/>"]
    rng, outcomes = random.Random(1), set()
    for _ in range(300):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([0, 1, 4, 30])] = rng.choice(bits)
        try:
            outcomes.add("skipped" if load(site, bytes(data)).skipped else "read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "skipped", "refused"}
