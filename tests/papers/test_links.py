import random
import re

import pytest

from notifier.papers.links import code_url
from tests.papers.fuzz import tex_soup

REPO = "https://github.com/a-lab/x_y"


@pytest.mark.parametrize(
    "text",
    [
        f"See {REPO}.",
        f"It is open ({REPO}), and fast.",
        f"[Code]({REPO}).",
        f"Code: {REPO}.The end",
        r"Code: \url{https://github.com/a-lab/x\_y}.",
        rf"\href{{{REPO}}}{{here}}.",
        rf"\href{{{REPO}}}{{{REPO}}}.%",
        "Code at github.com/a-lab/x_y, data later.",
        "Code at https: //github.com/a- lab/x_y",
        f"Data: https://github.com/a-lab/data and code: {REPO}",
        f"Code and demo: https://example.org/x. Mirror: {REPO}",
    ],
)
def test_a_repository_is_found_without_what_surrounds_it(text):
    assert code_url(text, "") == REPO
    assert code_url("No link.", text) == REPO


@pytest.mark.parametrize(
    ("before", "url"),
    [
        ("Our code and videos are at", "https://example.org/project/"),
        ("See", "https://anonymous.4open.science/r/x-1"),
        ("Weights:", "https://huggingface.co/a-lab/x"),
    ],
)
def test_other_homes_of_code_count(before, url):
    assert code_url(f"{before} {url}.", None) == url


@pytest.mark.parametrize(
    "text",
    [
        "We write code. Videos: https://example.org/project",
        "Data: https://huggingface.co/datasets/a-lab/x",
        "The code is described in https://arxiv.org/abs/2607.15810",
        "Code will be at https://github.com/.",
        "Code: https://github.com@example.org/a",
        "Code: javascript:alert(1)//x",
    ],
)
def test_other_links_are_not_code(text):
    assert code_url(text, "") is None


def test_any_text_gives_a_plain_web_link_or_none():
    chance = random.Random(5)
    texts = [f"Code: {tex_soup(chance)}https://{tex_soup(chance)}" for _ in range(3000)]
    urls = [url for text in texts if (url := code_url(text, "")) is not None]
    assert len(urls) > 200
    for url in urls:
        assert re.fullmatch(r"https?://[\w.-]+(?:[/?#][^\s<>\"'|\\]*)?", url)


def test_nearly_every_real_github_link_is_found(corpus):
    linked = [paper for paper in corpus if "github.com/" in paper["abstract"]]
    found = [code_url(paper["abstract"], paper["comments"]) for paper in linked]
    assert sum(url is not None for url in found) > 0.99 * len(linked)
