from datetime import date

import pytest

from notifier.errors import InputError
from notifier.papers.ids import abs_url, id_month, parse_id, pdf_url, split_version


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2607.15810", ("2607.15810", 0)),
        (" arXiv: 2607.15810v12. ", ("2607.15810", 12)),
        ("arXiv:1207.7214v2 [hep-ex]", ("1207.7214", 2)),
        ("https://arxiv.org/abs/2607.15810?context=cs", ("2607.15810", 0)),
        ("<http://export.arxiv.org/pdf/2607.15810v1.pdf>", ("2607.15810", 1)),
        ("arxiv.org/html/2607.15810v3/#S2", ("2607.15810", 3)),
        ("https://doi.org/10.48550%2FarXiv.2607.15810", ("2607.15810", 0)),
        ("oai:arXiv.org:hep-th/9711200", ("hep-th/9711200", 0)),
        ("math.GT/0309136v2", ("math/0309136", 2)),
        ("solv-int/9901001", ("solv-int/9901001", 0)),
    ],
)
def test_an_id_is_read_from_any_way_of_citing_it(text, expected):
    assert split_version(text) == expected
    assert parse_id(text) == expected[0]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "demo.0001",
        "2613.00001",
        "2607.158100",
        "２６０７.15810",
        "https://example.org/abs/2607.15810",
        "2607.15810 2607.15811",
        "1" * 10_000,
    ],
)
def test_anything_else_is_refused_with_an_example(text):
    with pytest.raises(InputError, match="hep-th/9711200") as caught:
        parse_id(text)
    assert len(str(caught.value)) < 250


def test_an_id_gives_its_month_in_either_century():
    assert id_month("2607.15810") == date(2026, 7, 1)
    assert id_month("hep-th/9711200") == date(1997, 11, 1)
    assert id_month("math/0309136") == date(2003, 9, 1)
    with pytest.raises(InputError):
        id_month("demo.0001")


def test_links_lead_to_arxiv():
    assert abs_url("hep-th/9711200") == "https://arxiv.org/abs/hep-th/9711200"
    assert pdf_url("2607.15810") == "https://arxiv.org/pdf/2607.15810"
