"""When a paper was announced. arXiv publishes no such date, so it is worked out."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from notifier.papers.ids import id_month

DAY = timedelta(days=1)
EASTERN = ZoneInfo("America/New_York")
CUT_OFF_HOUR = 14


def weekday_from(day: date) -> date:
    return day + DAY * {5: 2, 6: 1}.get(day.weekday(), 0)


def weekday_until(day: date) -> date:
    return day - DAY * {5: 1, 6: 2}.get(day.weekday(), 0)


def last_day_of(paper_id: str) -> date:
    """The latest day that an id allows: a month's last evening is the next month in UTC."""
    return (id_month(paper_id) + 32 * DAY).replace(day=1)


def estimate_day(paper_id: str, submitted: datetime | None) -> date:
    """The earliest announcement day that the id and v1's date allow. Holds and holidays delay it.

    What is in by a weekday's cut-off is announced with the next weekday's date.
    """
    first, last = weekday_from(id_month(paper_id) + DAY), last_day_of(paper_id)
    if submitted is None or submitted.date() > last:  # Some formats date a later version.
        return first
    local = submitted.astimezone(EASTERN)
    cut_off = weekday_from(local.date() + DAY * (local.hour >= CUT_OFF_HOUR))
    return min(max(weekday_from(cut_off + DAY), first), last)
