import random
from datetime import UTC, date, datetime, timedelta

import pytest

from notifier.errors import InputError
from notifier.sources.days import estimate_day
from notifier.sources.history import fill_history
from notifier.sources.ingest import ingest, ingest_latest
from notifier.sources.lookup import look_up
from notifier.store import papers, state
from tests.standins.arxiv import paper


def weekdays(first, last, each=1, **fields):
    """Rows whose ids run in the order of announcement, as arXiv's do."""
    rows, day = [], date.fromisoformat(first)
    while day <= date.fromisoformat(last):
        eve = day - timedelta(days=1)
        if day.weekday() < 5:
            rows += [paper(f"{eve:%y%m}.{eve.day:02}{n + 100}", day, **fields) for n in range(each)]
        day += timedelta(days=1)
    return rows


def announced(rows, since=""):
    return {row["id"]: row["date"] for row in rows if row["date"] >= since}


@pytest.mark.parametrize(
    ("id", "submitted", "day"),
    [
        ("2610.30341", "2026-10-21T17:59", "2026-10-22"),
        ("2610.30341", "2026-10-21T18:00", "2026-10-23"),  # 14:00 in New York
        ("2612.00001", "2026-12-09T18:30", "2026-12-10"),  # 13:30 there in winter
        ("2610.30341", "2026-10-22T19:00", "2026-10-26"),
        ("2610.30341", "2026-10-24T12:00", "2026-10-27"),
        ("2605.30355", "2026-05-29T12:00", "2026-06-01"),
        ("2607.00001", "2026-04-01T12:00", "2026-07-02"),  # held until July
    ],
)
def test_a_day_is_estimated_from_the_schedule_and_the_id(id, submitted, day):
    assert str(estimate_day(id, datetime.fromisoformat(submitted).replace(tzinfo=UTC))) == day


def test_a_first_run_takes_the_last_seven_days_and_a_second_nothing(any_site, arxiv):
    arxiv.add(*(rows := weekdays("2026-05-20", "2026-06-30", 3)))
    arxiv.page_size = 4
    report = any_site.poll("2026-06-15")
    assert (report.new, report.error, report.source) == (18, None, "oai")
    assert any_site.days() == announced(
        [r for r in rows if r["date"] <= "2026-06-15"], "2026-06-08"
    )
    again = any_site.poll("2026-06-15")
    assert (again.new, again.changed) == (0, 0)


def test_a_held_paper_is_news_on_the_day_it_is_released(site, arxiv):
    arxiv.add(*weekdays("2026-06-01", "2026-06-19"))
    arxiv.add(paper("2606.19999", "2026-06-20", submitted="2026-06-01"))
    site.poll("2026-06-19")
    assert site.poll("2026-06-20").new == 1
    assert site.days()["2606.19999"] == "2026-06-20"


def test_a_first_run_tells_held_papers_from_edited_and_revised_ones(site, arxiv):
    arxiv.add(*weekdays("2026-06-01", "2026-06-26", 20))
    arxiv.add(paper("2606.22001", "2026-06-23", submitted="2026-05-04"))
    arxiv.add(paper("2606.22002", "2026-06-23", submitted="2026-05-04"))
    arxiv.revise("2606.22002", "2026-06-25")
    arxiv.edit("2606.02100", "2026-06-24", comments="Accepted")
    arxiv.revise("2606.03100", "2026-06-24")
    assert site.poll("2026-06-26").new == 6 * 20 + 2
    site.poll("2026-06-27")  # The overlap meets them all again.
    days = site.days()
    assert (days["2606.22001"], days["2606.22002"]) == ("2026-06-23", "2026-06-25")
    assert (days["2606.02100"], days["2606.03100"]) == ("2026-06-03", "2026-06-04")


def test_a_new_version_changes_the_text_and_is_not_news(site, arxiv):
    arxiv.add(paper("2606.00001", "2026-06-08"))
    arxiv.revise("2606.00001", "2026-06-10", title="Better")
    site.poll("2026-06-08")
    seq = site.rows()["2606.00001"].seq
    report = site.poll("2026-06-10")
    row = site.rows()["2606.00001"]
    assert (report.new, report.changed) == (0, 1)
    assert (row.title, row.version, str(row.day), row.seq) == ("Better", 2, "2026-06-08", seq)


def test_an_old_paper_that_gains_a_journal_reference_stays_out(site, arxiv):
    arxiv.add(paper("1905.00001", "2019-05-02"))
    arxiv.edit("1905.00001", "2026-06-09")
    arxiv.add(paper("1905.00002", "2019-05-02"))
    arxiv.edit("1905.00002", "2026-05-12")
    report = site.poll("2026-06-10")
    assert (report.new, report.error) == (0, None)
    site.fill("2026-06-10")
    assert site.days() == {}


def test_a_withdrawal_is_marked_and_a_later_version_undoes_it(site, arxiv):
    arxiv.add(paper("2606.00001", "2026-06-08", comments="Withdrawn from ICLR"))
    arxiv.withdraw("2606.00001", "2026-06-10", "Lemma 2 is wrong")
    arxiv.revise("2606.00001", "2026-06-12")
    seen = []
    for day in ("2026-06-08", "2026-06-10", "2026-06-12"):
        site.poll(day)
        seen.append(site.paper("2606.00001").withdrawn)
    assert seen == [False, True, False]


def test_sixteen_days_of_downtime_lose_nothing(site, arxiv):
    arxiv.add(*(rows := weekdays("2026-06-15", "2026-07-08", 2)))
    arxiv.revise("2606.23100", "2026-07-02")  # already at v2 when first met
    site.poll("2026-06-22")
    assert site.poll("2026-07-08").new == 24
    assert site.days() == announced(rows) | {"2606.23100": "2026-07-02"}


def test_a_batch_that_comes_late_is_taken_despite_a_cached_empty_answer(site, arxiv):
    arxiv.cdn = True
    assert site.poll("2026-06-10T02:00").error is None
    arxiv.add(paper("2606.00001", "2026-06-10"))
    assert ingest(site.db, site.settings, site.at("2026-06-10T04:00")).new == 1


def test_records_served_late_are_found_by_the_overlap_or_the_weekly_sweep(site, arxiv):
    arxiv.add(*weekdays("2026-06-08", "2026-06-30"))
    arxiv.hidden = {"2606.08100", "2606.15100"}
    site.poll("2026-06-15")
    site.poll("2026-06-17")
    arxiv.hidden = set()
    site.poll("2026-06-18")
    assert ("2606.15100" in site.days(), "2606.08100" in site.days()) == (True, False)
    site.poll("2026-06-22")
    assert site.days()["2606.08100"] == "2026-06-09"


def test_a_large_overlap_is_read_every_six_hours(site, arxiv, monkeypatch):
    monkeypatch.setattr("notifier.sources.ingest.LARGE_OVERLAP", 3)
    arxiv.add(*weekdays("2026-06-08", "2026-06-12", 2))
    for hour in ("05", "06", "11"):
        site.poll(f"2026-06-12T{hour}:00")
    starts = [request.params["from"] for request in arxiv.asked("oai")]
    assert starts == ["2026-06-05", "2026-06-12", "2026-06-09"]


@pytest.mark.parametrize("clock", ["2031-01-01", "2026-07-20", "2026-01-01", "1970-01-09"])
@pytest.mark.parametrize("wrong_poll", [0, 1])
def test_a_clock_that_jumps_loses_nothing(site, arxiv, clock, wrong_poll):
    arxiv.add(*(rows := weekdays("2026-06-08", "2026-06-30")))
    for n, day in enumerate(["2026-06-15", "2026-06-22", "2026-06-30"]):
        assert site.poll(day, clock if n == wrong_poll else None).error is None
    assert site.days() == announced(rows)


def test_narrowing_keeps_cross_lists_and_widening_fills_in(site, arxiv):
    arxiv.add(
        paper("2605.00001", "2026-05-12", categories="hep-th"),
        paper("2606.00001", "2026-06-09", categories="cs.LG cs.CL"),
        paper("2606.00002", "2026-06-09", categories="hep-th"),
        paper("2606.00003", "2026-06-09", categories="cs.CV"),
    )
    arxiv.edit("2606.00003", "2026-06-11", categories="cs.CV cs.CL")
    site.configure(archives=("cs.cl",))
    site.poll("2026-06-10")
    site.fill("2026-06-10")
    assert set(site.days()) == {"2606.00001"}
    assert site.poll("2026-06-11").new == 1

    site.configure(archives=())
    assert site.poll("2026-06-12").new == 1
    assert site.state("history") == {"complete_from": "2026-06-05", "done": False}
    site.fill("2026-06-12")
    assert site.days()["2605.00001"] == "2026-05-12"

    site.configure(archives=("hep-th",))
    site.poll("2026-06-12")
    assert site.state("history")["done"]


def test_a_wrong_archive_names_the_setting(site):
    site.configure(archives=("cs.XX",))
    with pytest.raises(InputError, match=r"NOTIFIER_ARCHIVES.*cs\.XX"):
        site.poll("2026-06-10")


def test_history_comes_in_steps_and_lies_before_the_first_week(any_site, arxiv):
    arxiv.add(*(rows := weekdays("2026-03-02", "2026-06-15")))
    assert not fill_history(any_site.db, any_site.settings, any_site.at("2026-06-15"))
    assert arxiv.requests == []  # News comes first.
    any_site.poll("2026-06-15")
    assert any_site.state("history") == {"complete_from": "2026-06-08", "done": False}
    assert any_site.fill("2026-06-15") == 3
    assert any_site.state("history") == {"complete_from": "2026-03-16", "done": True}
    assert any_site.days() == announced(rows, "2026-03-16")

    arxiv.edit("2606.01100", "2026-06-16", comments="Accepted")
    assert any_site.poll("2026-06-16").new == 0
    assert any_site.days()["2606.01100"] == "2026-06-02"


def test_history_resumes_after_a_failure(site, arxiv):
    arxiv.add(*(rows := weekdays("2026-03-16", "2026-06-15")))
    site.poll("2026-06-15")
    arxiv.fail(None, None, 400)
    site.fill("2026-06-15")
    asked = len(arxiv.requests)
    site.fill("2026-06-15T09:01")
    assert len(arxiv.requests) == asked
    assert site.state("history") == {"complete_from": "2026-05-31", "done": False}
    site.fill("2026-06-15T10:00")
    assert site.days() == announced(rows)


def test_a_paper_that_was_looked_up_first_is_still_news(site, arxiv):
    arxiv.add(paper("2606.19999", "2026-06-22", submitted="2026-06-01"))
    site.poll("2026-06-19")
    arxiv.today = "2026-06-22"
    look_up(site.db, site.settings, ["2606.19999"], site.at("2026-06-22"))
    before = site.rows()["2606.19999"]
    site.poll("2026-06-22")
    after = site.rows()["2606.19999"]
    assert (str(before.day), str(after.day)) == ("2026-06-02", "2026-06-22")
    assert after.seq > before.seq


@pytest.mark.parametrize(
    ("today", "clock", "days"),
    [
        ("2026-06-14", "2026-06-14", {"2026-06-12", "2026-06-11"}),  # a Sunday
        ("2026-06-16", "2026-06-16", {"2026-06-12", "2026-06-11"}),  # two days of holiday
        ("2026-06-10", "2027-01-04", {"2026-06-10", "2026-06-09"}),
    ],
)
def test_the_demo_takes_the_latest_two_announcements(site, arxiv, today, clock, days):
    arxiv.add(*weekdays("2026-06-01", "2026-06-12", 2))
    arxiv.today = today
    report = ingest_latest(site.db, site.settings, site.at(clock))
    assert (report.new, report.error, set(site.days().values())) == (4, None, days)


@pytest.mark.parametrize("seed", range(8))
def test_any_run_of_faults_and_gaps_ends_with_each_paper_counted_once(site, arxiv, seed):
    rng = random.Random(seed)
    arxiv.add(*(rows := weekdays("2026-06-08", "2026-07-17", 2)))
    for row in rng.sample(rows, 15):
        later = date.fromisoformat(row["date"]) + timedelta(days=rng.randint(1, 9))
        rng.choice([arxiv.revise, arxiv.edit])(row["id"], later)
    arxiv.page_size = 7
    new, day = 0, date(2026, 6, 15)
    while day < date(2026, 7, 17):
        stale = arxiv.oai_error("badResumptionToken")
        arxiv.fail(*rng.choices([None, None, None, 429, 400, stale], k=4))
        new += site.poll(str(day)).new
        arxiv.recover()
        day += timedelta(days=rng.choice([0, 1, 1, 2, 9]))
    new += site.poll("2026-07-31").new
    days = site.days()
    assert new == len(days) == len(rows)
    assert all(days[row["id"]] >= row["date"] for row in rows)


def test_a_pruned_paper_can_be_looked_up_but_is_never_news_again(site, arxiv):
    arxiv.add(paper("2604.00001", "2026-04-02"), paper("2604.00002", "2026-04-02"))
    arxiv.edit("2604.00001", "2026-06-10", categories="cs.LG cs.CL")
    arxiv.edit("2604.00002", "2026-06-10")
    with site.db.write() as conn:
        state.put(conn, papers.HORIZON, "2026-05-01")
    arxiv.today = "2026-06-09"
    assert look_up(site.db, site.settings, ["2604.00001"], site.at("2026-06-09")) == []
    site.poll("2026-06-10")
    rows = site.rows().values()
    assert [(row.id, row.categories, row.seq) for row in rows] == [("2604.00001", "cs.LG cs.CL", 0)]
