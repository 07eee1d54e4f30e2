import random
import re
from dataclasses import replace
from datetime import date
from itertools import accumulate

import pytest

from notifier.papers.bibtex import entry
from notifier.papers.paper import Paper
from tests.papers.fuzz import tex_soup

PAPER = Paper(
    id="2512.00001",
    title="The LLM Way",
    abstract="",
    authors=(r"Ada Lazi\'c", "Bo Sample Jr.", "The X Collaboration"),
    categories=("cs.LG", "cs.CL"),
    day=date(2026, 1, 2),
)


def test_an_entry_has_the_fields_that_arxiv_exports():
    assert entry(PAPER).splitlines() == [
        "@misc{lazic2025llm-2512.00001,",
        "  title = {{The LLM Way}},",
        r"  author = {Ada Lazi\'c and Sample, Jr., Bo and {The X Collaboration}},",
        "  year = {2025},",
        "  eprint = {2512.00001},",
        "  archivePrefix = {arXiv},",
        "  primaryClass = {cs.LG},",
        "  url = {https://arxiv.org/abs/2512.00001},",
        "}",
    ]


@pytest.mark.parametrize(
    ("title", "written"),
    [
        (r"Q&A on 5% of a_b, 6\% of $x_i^2$", r"Q\&A on 5\% of a\_b, 6\% of $x_i^2$"),
        ("For $5 or $10", r"For \$5 or \$10"),
        ("Open { brace", r"Open \textbraceleft{} brace"),
    ],
)
def test_specials_are_escaped_and_maths_is_kept(title, written):
    assert f"title = {{{{{written}}}}}," in entry(replace(PAPER, title=title))


def test_a_huge_author_list_ends_in_others():
    assert " and others}," in entry(replace(PAPER, authors=("Ada Example",) * 3000))


def test_an_invented_paper_takes_the_year_of_its_day():
    assert "year = {2026}" in entry(replace(PAPER, id="demo.0001", authors=()))


def test_no_title_or_name_can_leave_its_field():
    chance = random.Random(7)
    for _ in range(3000):
        paper = replace(PAPER, title=tex_soup(chance), authors=(tex_soup(chance),))
        head, *fields, _ = entry(paper).splitlines()
        assert re.fullmatch(r"@misc\{[A-Za-z0-9.-]+,", head)
        for line in fields:
            value = line.partition(" = ")[2].removesuffix(",")
            *inside, last = accumulate((c == "{") - (c == "}") for c in value)
            assert (min(inside), last) == (1, 0), line
            assert not re.search("[%#]", re.sub(r"\\.", "", value)), line
