"""The time, as stages that run for a while are given it."""

from collections.abc import Callable
from datetime import UTC, date, datetime

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def day_of(moment: datetime) -> date:
    """Papers are dated in UTC, whatever the reader's time zone."""
    return moment.astimezone(UTC).date()
