"""When a subscriber's digests are due, on the subscriber's own clock."""

import datetime as dt
import re
from dataclasses import dataclass
from typing import Literal, Self
from zoneinfo import ZoneInfo

from notifier.errors import InputError
from notifier.follows.timezones import resolve_timezone
from notifier.typed import closest, keyword, quoted

DEFAULT = "weekly mon 08:00"

_MAX_LENGTH = 200
_EXAMPLES = 'Write "weekly mon 08:00", "weekly mon,thu 9am", "daily 09:00" or "instant".'
_DEFAULT_TIME = dt.time(8)
_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_EVERY_DAY = tuple(range(7))
_WORKDAYS = _EVERY_DAY[:5]
_DAYS = {
    spelling: day
    for day, name in enumerate(_NAMES)
    for spelling in (f"{name.lower()}s"[:length] for length in range(2, 11))
} | {"weds": 2}
_GROUPS = {
    **dict.fromkeys(("weekday", "weekdays", "workday", "workdays"), _WORKDAYS),
    **dict.fromkeys(("weekend", "weekends"), (5, 6)),
}
_KINDS = {
    **dict.fromkeys(("instant", "instantly", "immediate", "immediately", "realtime"), "instant"),
    **dict.fromkeys(("daily", "day", "everyday"), "daily"),
    **dict.fromkeys(("weekly", "week"), "weekly"),
}
_FILLERS = {"every", "each", "on", "at", "and", "once", "a", "per", "o'clock", "o’clock"}
_NAMED_TIMES = {"noon": dt.time(12), "midday": dt.time(12), "midnight": dt.time(0)}
_TOKEN = re.compile(
    r"(?P<hour>[0-9]{1,2})(?:[:.h]?(?P<minute>[0-9]{2})(?::00)?|h)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?(?![\w:])"
    r"|(?P<first>[a-z]+)(?: ?[-–—] ?| (?:to|through) )(?P<last>[a-z]+)"
    r"|\+[0-9]+|[^ ,;&/+@.]+"
)
# In "every 2 weeks" and "3 a day" the number is no hour.
_COUNT = re.compile(
    r"(every|each) [0-9]+ (?![ap]\.?m|o.clock)|(?<![:.\w])[0-9]+ ?(a|per|x|times|/) ?(day|week)"
)
_OFFERED = "digests go out weekly, daily or at once"


@dataclass(frozen=True, slots=True)
class Schedule:
    """Build one with `parse`. `str` gives the canonical form, which parses back."""

    kind: Literal["instant", "daily", "weekly"]
    weekdays: tuple[int, ...] = _EVERY_DAY  # ascending; Monday is 0
    time: dt.time = dt.time(0)  # local; of no meaning when instant

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a schedule as people say it. The day defaults to Monday and the time to 08:00."""
        try:
            kinds, days, times = _read(text)
            if not (kinds or days):
                raise InputError("it does not say how often")
            if len(times) > 1:
                raise InputError("it has more than one time of day")
            # "daily mon-fri" is clear, "daily mon" is not.
            if len(kinds) > 1 or ("daily" in kinds and len(days) == 1):
                raise InputError("it says how often in two ways that disagree")
            if "instant" in kinds and (days or times):
                raise InputError('"instant" takes no day or time')
        except InputError as error:
            raise InputError(f"{quoted(text)} is not a schedule: {error}. {_EXAMPLES}") from None
        if "instant" in kinds:
            return cls("instant")
        weekdays = tuple(sorted(days)) or (_EVERY_DAY if "daily" in kinds else (0,))
        time = times.pop() if times else _DEFAULT_TIME
        return cls("daily" if weekdays == _EVERY_DAY else "weekly", weekdays, time)

    def __str__(self) -> str:
        if self.kind == "instant":
            return "instant"
        if self.kind == "daily":
            return f"daily {self.time:%H:%M}"
        days = ",".join(_NAMES[day][:3].lower() for day in self.weekdays)
        return f"weekly {days} {self.time:%H:%M}"

    def describe(self) -> str:
        """Words that complete "Digests are sent ..."."""
        if self.kind == "instant":
            return "as soon as papers appear"
        if self.kind == "daily":
            days = "day"
        elif self.weekdays == _WORKDAYS:
            days = "weekday"
        else:
            *others, last = (_NAMES[day] for day in self.weekdays)
            days = f"{', '.join(others)} and {last}" if others else last
        return f"every {days} at {self.time:%H:%M}"

    def next_after(self, now: dt.datetime, timezone: str) -> dt.datetime:
        """The first slot strictly after `now`, in UTC. An instant schedule is due at `now`."""
        if now.tzinfo is None:
            raise ValueError("now must carry a time zone")
        now = now.astimezone(dt.UTC)
        if self.kind == "instant":
            return now
        zone = ZoneInfo(resolve_timezone(timezone))
        today = now.astimezone(zone).date()
        days = (today + dt.timedelta(days=ahead) for ahead in range(15))
        slots = (self._slot(day, zone) for day in days if day.weekday() in self.weekdays)
        return next(slot for slot in slots if slot and slot > now)

    def _slot(self, day: dt.date, zone: ZoneInfo) -> dt.datetime | None:
        """The one slot of a local day, or None if the zone skipped that day (Samoa, 2011).

        Fold 0 takes the first of a doubled time and moves a skipped time later. Where that
        would cross midnight (Greenland skips 23:00 to 24:00), fold 1 moves it earlier.
        """
        for fold in (0, 1):
            slot = dt.datetime.combine(day, self.time, zone).replace(fold=fold).astimezone(dt.UTC)
            if slot.astimezone(zone).date() == day:
                return slot
        return None


def _read(text: str) -> tuple[set[str], set[int], set[dt.time]]:
    """The frequencies, weekdays and times that the text names, in any order."""
    if len(text) > _MAX_LENGTH:
        raise InputError(f"it is longer than {_MAX_LENGTH} characters")
    text = keyword(text)
    if _COUNT.search(text):
        raise InputError(_OFFERED)
    kinds: set[str] = set()
    days: set[int] = set()
    times: set[dt.time] = set()
    for token in _TOKEN.finditer(text):
        word = token[0].removesuffix(":")
        if token["hour"]:
            times.add(_time(token))
        elif token["first"] in _DAYS and token["last"] in _DAYS:
            first, last = _DAYS[token["first"]], _DAYS[token["last"]]
            days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
        elif word in _NAMED_TIMES:
            times.add(_NAMED_TIMES[word])
        elif word in _DAYS:
            days.add(_DAYS[word])
        elif word in _GROUPS:
            days.update(_GROUPS[word])
        elif word in _KINDS:
            kinds.add(_KINDS[word])
        elif word not in _FILLERS:
            raise InputError(_unknown(word))
    return kinds, days, times


def _time(token: re.Match[str]) -> dt.time:
    hour, minute = int(token["hour"]), int(token["minute"] or 0)
    if minute > 59 or hour > 23 or (token["half"] and not 1 <= hour <= 12):
        raise InputError(f"{quoted(token[0])} is not a time of day")
    if token["half"]:
        hour = hour % 12 + (12 if token["half"] == "p" else 0)
    return dt.time(hour, minute)


def _unknown(word: str) -> str:
    if word[:1].isdigit():
        return f"{quoted(word)} is not a time of day"
    if re.fullmatch(r"utc|gmt|[a-z]{1,2}[sde]?t|europe|america|asia|africa|australia", word):
        return f"{quoted(word)} looks like a time zone, which is set on its own"
    if re.fullmatch(r"(bi-?|fort).*ly|hourly|month(ly)?|year(ly)?|other|twice", word):
        return _OFFERED
    meant = closest(word, ["daily", "weekly", "instant", "weekdays", *map(str.lower, _NAMES)])
    return f"{quoted(word)} is not understood" + (f' (did you mean "{meant}"?)' if meant else "")
