from datetime import date, timedelta

import pytest

from notifier.store import state
from notifier.topics.momentum import Momentum
from notifier.topics.search import overview
from notifier.topics.spec import TopicSpec
from notifier.topics.trending import trending
from tests.world import DECODING, HOLES, PROTEINS

TODAY = date(2026, 7, 20)


def figures(previous, recent, everything=9000, **others):
    weeks = (0,) * 4 + (0, 0, 0, previous) + (0, 0, 0, recent)
    return Momentum(TODAY, weeks, everything, **others)


@pytest.mark.parametrize(
    ("previous", "recent", "begins", "comparison"),
    [
        (21, 36, "36 papers", ", up 71% on the four weeks before. 0.4% of all new papers."),
        (40, 30, "30 papers", ", down 25% on the four weeks before. 0.3% of all new papers."),
        (0, 1, "1 paper", ", after none in the four weeks before. Under 0.1% of all new papers."),
        (9, 9, "9 papers", ", the same as in the four weeks before. 0.1% of all new papers."),
        (3, 0, "No papers", ", after 3 in the four weeks before."),
        (0, 0, "No papers", " or the four before."),
    ],
)
def test_the_sentence_is_right_at_the_edges(previous, recent, begins, comparison):
    assert figures(previous, recent).sentence == f"{begins} in the last four weeks{comparison}"


def test_too_little_history_is_said_to_be_still_collected():
    assert figures(None, None).sentence == "History is still being collected."
    assert figures(None, 9).sentence.endswith("papers. Earlier history is still being collected.")


def test_a_narrowed_ingest_does_not_claim_all_of_arxiv():
    assert figures(21, 36, narrowed=True).sentence.endswith("in the archives covered here.")


def test_no_change_is_given_from_an_empty_period():
    assert figures(0, 5).as_json()["change_percent"] is None


def fill(world, first, last, topics):
    """Each weekday gets five papers on wages, and one on each topic that `topics(day)` names."""
    days = (first + timedelta(days=n) for n in range((last - first).days + 1))
    world.store(
        *(
            world.paper(topic, day)
            for day in days
            if day.weekday() < 5
            for topic in ["Wage Dynamics"] * 5 + topics(day)
        )
    )


@pytest.mark.parametrize("stored", [True, False])
def test_periods_are_the_28_days_that_end_today_and_the_28_before(any_world, stored):
    edges = {TODAY - timedelta(days=back) for back in (-1, 0, 27, 28, 55, 56)}
    fill(any_world, date(2026, 4, 20), date(2026, 7, 24), lambda day: [HOLES] * (day in edges))
    if stored:
        any_world.tick()
    view = overview(any_world.library, TopicSpec(HOLES), TODAY)
    seen = view.momentum.as_json()
    assert (seen["recent"], seen["previous"], seen["change_percent"]) == (2, 2, 0)
    assert seen["share_percent"] == round(100 * 2 / 102, 3)
    assert seen["weeks"][-1] == {"start": "2026-07-14", "count": 1}
    assert view.total == 12 + 5


def test_a_young_store_supports_no_figure_despite_stray_old_papers(world):
    fill(world, date(2026, 7, 13), TODAY, lambda day: [HOLES] * 3)
    for week in range(2, 12):
        world.announce(HOLES, TODAY - timedelta(weeks=week))
    seen = overview(world.library, TopicSpec(HOLES), TODAY).momentum
    assert seen.weeks == (None,) * 11 + (15,)
    assert (seen.recent, seen.previous, seen.share_percent) == (None, None, None)


def harvested(world, first, last):
    with world.db.write() as conn:
        state.put(conn, "history", {"complete_from": first, "done": False})
        state.put(conn, "ingest", {"succeeded_at": f"{last}T09:00:00+00:00"})


def test_a_week_that_history_has_half_filled_supports_no_figure(world):
    fill(world, date(2026, 6, 29), TODAY, lambda day: [HOLES] * 3)
    edited = (date(2026, 4, 20) + timedelta(days=n) for n in range(70))
    world.store(*(world.paper(HOLES, day) for day in edited))
    harvested(world, "2026-06-27", TODAY)
    seen = overview(world.library, TopicSpec(HOLES), TODAY).momentum
    assert seen.weeks == (None,) * 9 + (15,) * 3


@pytest.mark.parametrize(("polled", "recent"), [(TODAY, 2), ("2026-07-10", None)])
def test_a_small_archives_empty_week_is_no_hole_once_it_was_harvested(world, polled, recent):
    world.settings.archives = ("gr-qc",)
    for day in ("2026-04-22", "2026-06-03", "2026-06-24", "2026-07-08"):
        world.announce(HOLES, day)
    harvested(world, "2026-04-20", polled)
    seen = overview(world.library, TopicSpec(HOLES), TODAY).momentum
    assert (seen.recent, seen.previous) == (recent, 1)


def test_a_hole_in_the_history_is_not_shown_as_a_fall(world):
    fill(world, date(2026, 4, 20), date(2026, 6, 26), lambda day: [HOLES])
    assert overview(world.library, TopicSpec(HOLES), TODAY).momentum.recent is None


def test_trending_puts_a_solid_rise_above_a_steep_tiny_one(world):
    def topics(day):
        recent = (TODAY - day).days < 28
        return [HOLES] * (3 if recent else 2) + [PROTEINS] * (1 if recent else 2)

    fill(world, date(2026, 4, 20), TODAY, topics)
    world.announce(DECODING, "2026-06-10")
    world.announce(DECODING, "2026-07-10", 5)
    world.tick()
    assert [trend.name for trend in trending(world.library, TODAY)] == [HOLES, DECODING]
