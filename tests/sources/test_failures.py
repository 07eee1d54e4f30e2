import gzip
import multiprocessing
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import pairwise

import pytest

from notifier.errors import InputError, NotifierError
from notifier.sources import client, xmldoc
from notifier.sources.ingest import poll_due, probe
from notifier.sources.lookup import look_up
from notifier.store import locks
from notifier.store.db import Database
from tests.standins.arxiv import DROP, HTML_PAGE, Answer, paper

DAY = "2026-06-10"
ROWS = [paper(f"2606.{n:05}", DAY) for n in range(1, 7)]


def true_answer(arxiv):
    arxiv.today = DAY
    return arxiv.answer("/oai?verb=ListRecords&metadataPrefix=arXivRaw", {"accept": "*/*"}).body


def test_a_throttled_page_is_retried_as_told(site, arxiv):
    arxiv.add(*ROWS)
    arxiv.page_size = 2
    arxiv.fail(None, *[429] * 6, Answer(503, headers={"Retry-After": "1"}))
    report = site.poll(DAY)
    assert (report.new, report.error) == (6, None)
    assert arxiv.requests[8].at - arxiv.requests[7].at >= 1


def test_waits_double_from_the_delay(site, arxiv):
    site.configure(arxiv_delay=0.03)
    arxiv.fail(406, 429, 500, 502)
    assert site.poll(DAY).error is None
    gaps = [b.at - a.at for a, b in pairwise(arxiv.requests)]
    assert [gap >= 0.03 * 2**n for n, gap in enumerate(gaps)] == [True] * 4


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_pause_is_remembered_instead_of_slept(site, arxiv, as_date):
    arxiv.add(*ROWS)
    then = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    arxiv.fail(Answer(503, headers={"Retry-After": then if as_date else "3600"}))
    assert "pause" in site.poll(f"{DAY}T09:00").error
    assert "pause" in site.poll(f"{DAY}T09:50").error
    assert len(arxiv.asked("oai")) == 1
    assert site.poll(f"{DAY}T10:05").error is None


@pytest.mark.parametrize(
    "answer",
    [
        406,
        404,
        HTML_PAGE,
        DROP,
        Answer(),
        Answer(body="<OAI-PMH><ListRecords><record>"),
        Answer(body="<OAI-PMH/>"),
        Answer(body="<OAI-PMH><error code='badArgument'/></OAI-PMH>"),
        Answer(body=f"<OAI-PMH><ListRecords>{'<record/>' * 30}</ListRecords></OAI-PMH>"),
        Answer(body="<OAI-PMH>", headers={"Content-Length": 500}),
    ],
)
def test_an_outage_is_reported_and_loses_no_day(site, arxiv, answer):
    arxiv.add(*ROWS)
    site.poll("2026-06-09")
    arxiv.outage(answer)
    report = site.poll("2026-06-25")
    assert "OAI-PMH" in report.error
    assert "RSS" in report.error
    saved = site.state("ingest")
    assert (saved["error"], saved["succeeded_at"][:10]) == (report.error, "2026-06-09")
    arxiv.recover()
    assert site.poll("2026-06-26").new == 6
    assert site.state("ingest")["last_new_at"][:10] == "2026-06-26"


def test_a_failed_first_run_keeps_its_week(site, arxiv):
    arxiv.add(*ROWS)
    arxiv.outage()
    site.poll("2026-06-11")
    arxiv.recover()
    assert site.poll("2026-06-30").new == 6


def test_a_dead_host_is_named_without_its_password(site, arxiv):
    probe(site.settings, site.db)
    arxiv.close()
    site.configure(arxiv_oai_url=arxiv.url.replace("//", "//me:secret@") + "/oai")
    error = site.poll(DAY).error
    assert "cannot be reached" in error
    assert "NOTIFIER_ARXIV_OAI_URL" in error
    assert "secret" not in error
    with pytest.raises(NotifierError, match="cannot be reached"):
        probe(site.settings, site.db)


def test_a_failure_on_the_last_page_leaves_the_watermark(site, arxiv):
    arxiv.add(*(paper(f"2606.{d:05}", f"2026-06-{d:02}") for d in range(2, 30)))
    site.poll("2026-06-02")
    before = site.state("harvest")
    arxiv.page_size = 10
    arxiv.fail(None, None, 400)
    assert site.poll("2026-06-30").error
    assert site.state("harvest") == before
    site.poll("2026-06-30")
    assert len(site.days()) == 28


@pytest.mark.parametrize("code", ["badResumptionToken", "noRecordsMatch"])
def test_a_stale_token_restarts_the_list(site, arxiv, code):
    arxiv.add(*ROWS)
    arxiv.page_size = 2
    arxiv.fail(None, arxiv.oai_error(code))
    report = site.poll(DAY)
    assert (report.new, report.error) == (6, None)


def test_a_list_that_never_ends_is_given_up(site, arxiv):
    arxiv.add(*ROWS)
    arxiv.page_size = 2
    arxiv.outage(Answer(body=true_answer(arxiv)), ["oai"])
    assert "token" in site.poll(DAY).error


def test_rss_brings_today_and_oai_the_missed_days(site, arxiv):
    arxiv.add(
        paper("2606.00001", "2026-06-02", categories="math.AG"),
        paper("2606.08000", "2026-06-09"),
        paper("2606.09000", DAY, categories="math.OC cs.LG"),
        paper("2606.09001", DAY, comments="9 pages"),
        paper("2401.00001", "2024-01-03"),
    )
    arxiv.edit("2606.00001", DAY, categories="math.AG cs.LG")
    arxiv.revise("2401.00001", DAY)
    site.configure(archives=("cs",))
    site.poll("2026-06-08")
    arxiv.outage(503, ["oai"])
    report = site.poll(DAY)
    assert (report.source, "503" in report.error) == ("rss", True)
    assert site.days() == {"2606.09000": DAY, "2606.09001": DAY}
    arxiv.recover()
    site.poll("2026-06-11")
    assert site.days()["2606.08000"] == "2026-06-09"
    assert site.paper("2606.09001").comments == "9 pages"


def test_a_feed_at_its_silent_cap_is_split(site, arxiv, monkeypatch):
    monkeypatch.setattr("notifier.sources.rss.CAP", 4)
    arxiv.rss_limit = 4
    subjects = ["cs.LG", "cs.CL", "cs.CV", "hep-th"] * 3
    arxiv.add(*(paper(f"2606.{n:05}", DAY, categories=c) for n, c in enumerate(subjects, 1)))
    arxiv.outage(404, ["oai"])
    assert site.poll(DAY).new == 12


def test_bad_records_are_named_and_the_rest_arrive(any_site, arxiv):
    crowd = [f"Author Number{n}" for n in range(3000)]
    arxiv.add(
        paper("2606.00001", DAY, title="Long " * 80),
        paper("2606.00002", DAY, authors=crowd),
        paper("2606.00003", DAY, title=" "),
        paper("2606.00004", DAY, title="BROKEN"),
        paper("2606.00005", DAY, title="STRAY"),
    )
    undated = (
        "<record><header><identifier>oai:arXiv.org:2606.00006</identifier></header>"
        "<metadata><arXivRaw><title>T</title></arXivRaw></metadata></record>"
        "<record><header status='deleted'/></record></ListRecords>"
    )
    body = true_answer(arxiv).replace("BROKEN", "a <b").replace("STRAY", "Q&A\x0b&#8;now")
    arxiv.fail(Answer(body=body.replace("</ListRecords>", undated)))
    report = any_site.poll(DAY)
    assert (report.new, report.error, report.skipped_count) == (3, None, 3)
    assert [line[:10] for line in report.skipped] == ["2606.00003", "2606.00004", "2606.00006"]
    assert len(any_site.paper("2606.00002").authors) == 3000
    assert any_site.paper("2606.00005").title == "Q&A now"


def test_an_answer_that_unpacks_past_the_limit_is_refused(site, arxiv):
    bomb = gzip.compress(b" " * (xmldoc.MAX_BYTES + 1), 1)
    arxiv.fail(Answer(body=bomb, headers={"Content-Encoding": "gzip"}))
    assert "limit of 64 MB" in site.poll(DAY).error


def test_a_poll_yields_to_one_under_way(any_site, arxiv):
    with locks.hold(any_site.db, "ingest"):
        assert any_site.poll(DAY).busy
    assert arxiv.requests == []


def test_polls_are_hourly_and_sooner_after_a_failure(site, arxiv):
    def due(*times):
        return [poll_due(site.db, site.at(f"{DAY}T{time}")) for time in times]

    assert due("09:00") == [True]
    site.poll(f"{DAY}T09:00")
    assert due("09:59", "10:00", "03:00") == [False, True, True]
    arxiv.outage()
    site.poll(f"{DAY}T10:00")
    assert due("10:04", "10:05") == [False, True]
    site.poll(f"{DAY}T10:05")
    assert due("10:14", "10:15") == [False, True]


def test_processes_take_turns(any_site, any_settings, arxiv):
    settings = any_site.settings.model_copy(update={"arxiv_delay": 0.15})

    def work():
        db = Database(any_settings)
        for _ in range(2):
            probe(settings, db)

    workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert len(arxiv.requests) == 6
    assert min(b.at - a.at for a, b in pairwise(arxiv.requests)) >= 0.15


def test_a_clock_set_back_costs_one_delay(site, arxiv, monkeypatch):
    site.configure(arxiv_delay=0.05)
    probe(site.settings, site.db)
    real = time.time
    monkeypatch.setattr("notifier.sources.pacing.time.time", lambda: real() - 86_400)
    probe(site.settings, site.db)
    first, second = arxiv.requests
    assert second.at - first.at >= 0.05  # A wait of a day would meet the test's timeout.


def test_a_look_up_stores_what_arxiv_knows_and_asks_once(site, arxiv):
    arxiv.add(*(paper(f"2606.{n:05}", DAY, categories="math.OC cs.LG") for n in range(1, 351)))
    arxiv.today = DAY
    ids = [f"arXiv:2606.{n:05}v1" for n in range(1, 352)]
    assert look_up(site.db, site.settings, ids, site.at(DAY)) == ["2606.00351"]
    found = site.paper("2606.00350")
    assert (str(found.day), found.categories) == (DAY, ("math.OC", "cs.LG"))
    assert look_up(site.db, site.settings, ids[:5], site.at(DAY)) == []
    assert len(arxiv.requests) == 4
    with pytest.raises(InputError):
        look_up(site.db, site.settings, ["abc"], site.at(DAY))


@pytest.mark.parametrize(
    "answer",
    [
        503,
        HTML_PAGE,
        Answer(),
        Answer(stall=0.5),
        Answer(body="<feed><totalResults>1</totalResults></feed>"),
        Answer(body="<feed><entry><id>https://arxiv.org/api/errors#x</id></entry></feed>"),
    ],
)
def test_a_failed_look_up_never_passes_for_an_unknown_id(site, arxiv, answer, monkeypatch):
    monkeypatch.setattr("notifier.sources.lookup.BRIEF", client.Patience(2, 0.3, 0))
    arxiv.outage(answer)
    with pytest.raises(NotifierError, match="silent" if getattr(answer, "stall", 0) else "API"):
        look_up(site.db, site.settings, ["2606.00001"], site.at(DAY))


def test_a_failed_step_of_history_is_reported(site, caplog):
    site.poll("2026-07-20")
    site.arxiv.outage(404)
    site.fill("2026-07-20")
    assert "History will be filled in later. arXiv's OAI-PMH service answered" in caplog.text
