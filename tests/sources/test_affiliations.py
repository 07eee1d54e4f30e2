import pytest

from notifier.sources.affiliations import fetch_next, read_affiliations, want
from tests.standins.arxiv import paper

DAY = "2026-06-10"


def want_all(site):
    site.poll(DAY)
    want(site.db, [row.pk for row in site.rows().values()])


def fetch(site):
    return fetch_next(site.db, site.settings, site.at(DAY))


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("1706.03762v7", ("Google Brain", "Google Research", "University of Toronto")),
        ("2401.00001v1", ("University of California, Davis",)),
        ("2601.00086v3", ("Intuit AI Research", "Temple University")),
    ],
)
def test_real_pages_give_clean_names(shared, name, places):
    assert read_affiliations((shared / f"samples/arxiv/html/{name}.html").read_bytes()) == places


def test_footnote_marks_separate_institutions():
    page = (
        '<div class="ltx_authors"><span class="ltx_contact ltx_role_affiliation">'
        "<sup>1</sup>Université de Lille<sup>2</sup>Example\nUniversity"
        '<span class="ltx_note"><sup>†</sup>Equal contribution</span></span></div>'
    )
    assert read_affiliations(page.encode()) == ("Université de Lille", "Example University")


@pytest.mark.parametrize("page", [b"", b"\xff\x00", b'<div class="ltx_authors">' + b"<b>" * 9999])
def test_a_broken_page_gives_nothing(page):
    assert read_affiliations(page) == ()


def test_hits_and_misses_are_fetched_once_and_kept(any_site, arxiv):
    arxiv.add(
        paper("2606.00001", DAY, affiliations=["Example University"]),
        paper("2606.00002", DAY),
        paper("2606.00003", DAY, authors_raw="Ada Example (Example Institute)"),
    )
    arxiv.revise("2606.00001", "2026-06-11", title="Revised")
    want_all(any_site)
    assert [fetch(any_site) for _ in range(3)] == [True, True, False]
    want_all(any_site)
    assert not fetch(any_site)
    assert [request.path for request in arxiv.asked("html")] == ["2606.00001v1", "2606.00002v1"]
    any_site.poll("2026-06-11")
    assert any_site.paper("2606.00001").affiliations == ("Example University",)


def test_the_crawl_delay_is_kept_without_sleeping(site, arxiv):
    arxiv.add(paper("2606.00001", DAY), paper("2606.00002", DAY))
    want_all(site)
    site.configure(arxiv_delay=600)
    assert [fetch(site), fetch(site)] == [True, False]
    assert len(arxiv.asked("html")) == 1


def test_a_failing_page_goes_to_the_back_and_is_given_up(site, arxiv):
    arxiv.add(paper("2606.00001", DAY), paper("2606.00002", DAY, affiliations=["Example Labs"]))
    want_all(site)
    arxiv.fail(503, None, 503, 503, service="html")
    assert [fetch(site) for _ in range(6)] == [False, True, False, False, False, False]
    assert len(arxiv.asked("html")) == 4
    assert site.paper("2606.00002").affiliations == ("Example Labs",)
