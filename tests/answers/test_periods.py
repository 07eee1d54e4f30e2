import random
from contextlib import suppress
from datetime import date, timedelta

import pytest

from notifier.answers.periods import split_period
from notifier.errors import InputError

TODAY = date(2026, 7, 22)  # a Wednesday


@pytest.mark.parametrize(
    ("phrase", "since", "until"),
    [
        ("today", "2026-07-22", "2026-07-22"),
        ("Yesterday", "2026-07-21", "2026-07-21"),
        ("this week", "2026-07-20", "2026-07-22"),
        ("last week", "2026-07-13", "2026-07-19"),
        ("last week's", "2026-07-13", "2026-07-19"),
        ("the last week", "2026-07-16", "2026-07-22"),
        ("this month", "2026-07-01", "2026-07-22"),
        ("last month", "2026-06-01", "2026-06-30"),
        ("past month", "2026-06-23", "2026-07-22"),
        ("past 3 weeks", "2026-07-02", "2026-07-22"),
        ("last two days", "2026-07-21", "2026-07-22"),
        ("past couple of weeks", "2026-07-09", "2026-07-22"),
        ("last 48 hours", "2026-07-21", "2026-07-22"),
        ("two weeks ago", "2026-07-06", "2026-07-12"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("in July", "2026-07-01", "2026-07-22"),
        ("in may", "2026-05-01", "2026-05-31"),
        ("in December", "2025-12-01", "2025-12-31"),
        ("last July", "2025-07-01", "2025-07-31"),
        ("Feb 2024", "2024-02-01", "2024-02-29"),
        ("in 2025", "2025-01-01", "2025-12-31"),
        ("on July 3rd", "2026-07-03", "2026-07-03"),
        ("on 3 July 2025", "2025-07-03", "2025-07-03"),
        ("on Monday", "2026-07-20", "2026-07-20"),
        ("last Wednesday", "2026-07-15", "2026-07-15"),
        ("since June", "2026-06-01", "2026-07-22"),
        ("since last week", "2026-07-13", "2026-07-22"),
        ("after 2026-07-10", "2026-07-11", "2026-07-22"),
        ("before June", None, "2026-05-31"),
        ("between May and June", "2026-05-01", "2026-06-30"),
        ("from June 5 to June 9", "2026-06-05", "2026-06-09"),
        ("from June to August", "2026-06-01", "2026-07-22"),
        ("between May and June 2025", "2025-05-01", "2025-06-30"),
        ("in June and July", "2026-06-01", "2026-07-22"),
    ],
)
def test_a_phrase_names_its_days_and_leaves_the_question(phrase, since, until):
    period, rest = split_period(f"Drafters {phrase}?", TODAY)
    assert period == (since and date.fromisoformat(since), date.fromisoformat(until))
    assert rest.split() == ["Drafters", "?"]


@pytest.mark.parametrize(
    "question",
    [
        "What may go wrong in the last layer?",
        "Can today's models plan?",
        "How good are the models of today's labs?",
        "Does it converge in 2000 steps?",
        "What is the climate in 2050?",
        "Is it used in marching cubes or in decoding?",
        "Do weekly forecasts improve?",
        "Can this march of progress go on?",
        "Is it true that this may fail?",
        "What is known of MAR data?",
        "Is the energy of 2020 samples enough?",
    ],
)
def test_words_that_only_look_like_a_period_stay_in_the_question(question):
    assert split_period(question, TODAY) == (None, question)


def test_an_impossible_day_is_named():
    with pytest.raises(InputError, match="on June 31"):
        split_period("What came on June 31?", TODAY)


def test_last_week_and_month_end_just_before_this_one_on_any_day():
    for day in (TODAY + timedelta(days=n) for n in range(0, 800, 3)):
        for unit in ("week", "month", "year"):
            last, this = (split_period(f"{word} {unit}", day)[0] for word in ("last", "this"))
            assert last.since < last.until == this.since - timedelta(days=1)
            assert this.until == day


def test_any_words_give_an_ordered_period_or_a_clear_error():
    pieces = "in since after before between from and to last past the this 0 3 31 9999 2026 2099"
    pieces += " 2026-13 2026-02-30 2026-07-22 May Sept. ſept frİday week days months ago today few"
    draw, periods = random.Random(1), []
    for _ in range(20_000):
        with suppress(InputError):
            periods.append(split_period(" ".join(draw.choices(pieces.split(), k=5)), TODAY)[0])
    found = [period for period in periods if period]
    assert len(found) > 1000
    assert [each for each in found if (each.since or date.min) > each.until] == []
