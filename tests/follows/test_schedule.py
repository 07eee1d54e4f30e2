import random
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

import pytest

from notifier.errors import InputError
from notifier.follows.schedule import DEFAULT, Schedule
from notifier.follows.timezones import resolve_timezone


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        ("weekly mon 08:00", DEFAULT),
        ("weekly", DEFAULT),
        ("once a week", DEFAULT),
        ("  “Weekly\u00a0MON 8:00”  ", DEFAULT),
        ("weekly: Mon. 0800", DEFAULT),
        ("weekly mon 9am", "weekly mon 09:00"),
        ("Mondays at 9:30 pm", "weekly mon 21:30"),
        ("5 p.m. every Friday.", "weekly fri 17:00"),
        ("weekly thu, mon & thu 08:00", "weekly mon,thu 08:00"),
        ("Tues and Thurs at noon", "weekly tue,thu 12:00"),
        ("weekdays 8", "weekly mon,tue,wed,thu,fri 08:00"),
        ("daily Monday to Friday", "weekly mon,tue,wed,thu,fri 08:00"),
        ("sat–mon 7h30", "weekly mon,sat,sun 07:30"),
        ("weekly mon-sun 9.15", "daily 09:15"),
        ("daily", "daily 08:00"),
        ("every day @ 12am", "daily 00:00"),
        ("daily 12:30PM", "daily 12:30"),
        ("ｄａｉｌｙ ０９：００", "daily 09:00"),
        ("Instantly", "instant"),
    ],
)
def test_a_schedule_is_read_as_people_say_it(typed, canonical):
    assert str(Schedule.parse(typed)) == canonical


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "how often"),
        ("09:00", "how often"),
        ("weekly mnday", 'did you mean "monday"'),
        ("daily 24:00", "not a time"),
        ("daily 8:60", "not a time"),
        ("daily 8:5", "not a time"),
        ("daily 13pm", "not a time"),
        ("daily 8, 17", "more than one time"),
        ("daily mon", "disagree"),
        ("daily weekly", "disagree"),
        ("instant 9am", "no day or time"),
        ("daily 9am PST", "time zone"),
        ("monthly", "weekly, daily"),
        ("every other monday", "weekly, daily"),
        ("daily " * 50, "longer than"),
        # A number here counts days or digests, and must not be read as an hour.
        ("every 2 weeks", "weekly, daily"),
        ("every 3 mondays", "weekly, daily"),
        ("2 per day", "weekly, daily"),
        ("3 a week", "weekly, daily"),
        ("daily +2", "not understood"),
    ],
)
def test_a_wrong_schedule_is_refused_with_the_cause_and_examples(typed, cause):
    with pytest.raises(InputError, match=cause) as caught:
        Schedule.parse(typed)
    assert '"daily 09:00"' in str(caught.value)


def test_a_schedule_has_parts_and_a_description():
    schedule = Schedule.parse("weekly thu,mon 9pm")
    assert (schedule.kind, schedule.weekdays, schedule.time) == ("weekly", (0, 3), time(21))
    assert schedule.describe() == "every Monday and Thursday at 21:00"
    assert Schedule.parse(DEFAULT).describe() == "every Monday at 08:00"
    assert Schedule.parse("weekdays").describe() == "every weekday at 08:00"
    assert Schedule.parse("daily 9").describe() == "every day at 09:00"


def test_any_text_is_refused_or_parses_back_to_itself():
    rng = random.Random(1)
    words = "daily weekly instant mon Fri sundays weekdays - , : . at 8 12 09:30 am p.m. ٣ ² \0 “"
    accepted = 0
    for _ in range(5000):
        text = rng.choice(["", " ", " "]).join(rng.choices(words.split(), k=rng.randint(1, 5)))
        try:
            schedule = Schedule.parse(text)
        except InputError:
            continue
        accepted += 1
        assert Schedule.parse(str(schedule)) == schedule
        assert schedule.kind == "instant" or Schedule.parse(schedule.describe()) == schedule
    assert accepted > 300


@pytest.mark.parametrize(
    ("schedule", "zone", "now", "expected"),
    [
        (DEFAULT, "UTC", "2026-07-20T07:59:59Z", "2026-07-20T08:00Z"),
        (DEFAULT, "UTC", "2026-07-20T08:00:00Z", "2026-07-27T08:00Z"),
        (DEFAULT, "Asia/Shanghai", "2026-03-02T00:00Z", "2026-03-09T00:00Z"),
        (DEFAULT, "America/New_York", "2026-03-02T13:00Z", "2026-03-09T12:00Z"),
        (DEFAULT, "Pacific/Auckland", "2026-07-19T12:00Z", "2026-07-19T20:00Z"),
        ("daily 02:30", "Europe/Berlin", "2026-03-28T12:00Z", "2026-03-29T01:30Z"),  # skipped
        ("daily 02:30", "Europe/Berlin", "2026-10-24T12:00Z", "2026-10-25T00:30Z"),  # doubled
        ("daily 02:30", "Europe/Berlin", "2026-10-25T01:00Z", "2026-10-26T01:30Z"),
        ("weekly fri", "Pacific/Apia", "2011-12-24T00:00Z", "2012-01-05T18:00Z"),  # no Friday
        ("instant", "Asia/Tokyo", "2026-07-20T09:00+02:00", "2026-07-20T07:00Z"),
    ],
)
def test_the_next_slot_is_on_local_time(schedule, zone, now, expected):
    slot = Schedule.parse(schedule).next_after(datetime.fromisoformat(now), zone)
    assert (slot, slot.tzinfo) == (datetime.fromisoformat(expected), UTC)


@pytest.mark.parametrize(
    "zone",
    ["America/New_York", "America/Nuuk", "America/Santiago", "Australia/Lord_Howe", "Africa/Cairo"],
)
@pytest.mark.parametrize("clock", ["00:00", "01:45", "02:15", "23:30"])
def test_each_local_day_of_a_year_has_one_slot(zone, clock):
    schedule, local = Schedule.parse(f"daily {clock}"), ZoneInfo(zone)
    slot = datetime(2025, 12, 31, 23, 59, tzinfo=local)
    for day in range(365):
        slot = schedule.next_after(slot, zone)
        assert slot.astimezone(local).date() == date(2026, 1, 1) + timedelta(day)


@pytest.mark.parametrize(
    ("typed", "zone"),
    [
        (" europe / BERLIN ", "Europe/Berlin"),
        ("America/New York", "America/New_York"),
        ("São Paulo", "America/Sao_Paulo"),
        ("utc", "UTC"),
        ("UTC+02:00", "Etc/GMT-2"),
        ("GMT-10", "Etc/GMT+10"),
    ],
)
def test_a_time_zone_is_read_as_people_name_it(typed, zone):
    assert resolve_timezone(typed) == zone


def test_every_time_zone_resolves_to_itself():
    zones = sorted(available_timezones() - {"localtime", "Factory", "GMT+0", "GMT-0"})
    assert [resolve_timezone(zone) for zone in zones] == zones


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ("Europe/Berlinn", 'Did you mean "Europe/Berlin"'),
        ("America/Tokyo", 'Did you mean "Asia/Tokyo"'),
        ("PST", 'Did you mean "America/Los_Angeles"'),
        ("UTC+5:30", "Write one like"),
        ("../../etc/passwd", "Write one like"),
        ("localtime", "Write one like"),
        ("", "Write one like"),
    ],
)
def test_a_wrong_time_zone_gets_a_suggestion(typed, fix):
    with pytest.raises(InputError, match=fix):
        resolve_timezone(typed)
