"""The days that a question names: "this week", "past 3 weeks", "in July"."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from notifier.errors import InputError

_DAY = timedelta(days=1)
_FIRST_YEAR = 1991  # arXiv's
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {word: count for count, word in enumerate((*_NUMBERS, "eleven", "twelve"), 1)}
_COUNTS |= {"a": 1, "couple of": 2, "couple": 2, "few": 3, "several": 4}
_LENGTHS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "quarter": 91, "year": 365}

_MONTH = "|".join([*_MONTHS, "Sept", *(name[:3] for name in _MONTHS)])
_NAMES_MONTH = re.compile(_MONTH, re.IGNORECASE)
_COUNT = rf"\d{{1,4}}|{'|'.join(_COUNTS)}"
_YEAR = r"(?:199|20\d)\d"
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_NOUN = re.compile(r" (?!papers|was|is|has|does|this)[a-z]+s\b")
_OWNER = r"(?:['’]s)?"
# Each of these names a run of days, which "since" or "before" can turn into another.
_SPAN = (
    rf"(?:{_YEAR}-\d\d(?:-\d\d)?|{_NTH} (?:of )?(?:{_MONTH})(?:,? {_YEAR})?"
    rf"|(?:last |this )?(?:{_MONTH})\.?(?: {_NTH}\b)?(?:,? {_YEAR})?|{_YEAR}(?![.-]\d)"
    rf"|(?:last )?(?:{'|'.join(_WEEKDAYS)})|(?:this|last|previous) (?:week|month|year)"
    rf"|yesterday|today|(?:{_COUNT}) (?:day|week|month)s? ago)\b"
)


class Period(NamedTuple):
    since: date | None
    until: date

    def __str__(self) -> str:
        if self.since is None:
            return f"up to {spelled(self.until)}"
        if self.since == self.until:
            return f"on {spelled(self.until)}"
        return f"from {spelled(self.since)} to {spelled(self.until)}"


def spelled(day: date) -> str:
    return f"{_MONTHS[day.month - 1][:3]} {day.day}, {day.year}"


def split_period(question: str, today: date) -> tuple[Period | None, str]:
    """The period that a question names, if any, and the question without those words."""
    for pattern, read in _RULES:
        for found in re.finditer(pattern, question, re.IGNORECASE | re.ASCII):
            try:
                period = read(found, today)
            except ValueError:
                raise InputError(
                    f"The question says {found[0]!r}, which is not in the calendar. "
                    "Write a day like July 20 or 2026-07-20."
                ) from None
            if period:
                rest = f"{question[: found.start()]} {question[found.end() :]}"
                begun = period.since is None or period.since <= today
                return Period(
                    period.since, min(period.until, today) if begun else period.until
                ), rest
    return None, question


def _count(text: str) -> int:
    return _COUNTS.get(text.lower()) or int(text)


def _month(year: int, month: int) -> tuple[date, date]:
    return date(year, month, 1), date(year, month, monthrange(year, month)[1])


def _around(day: date, unit: str, back: int) -> tuple[date, date]:
    """The calendar day, week, month or year that lies so many before that of this day."""
    if unit == "day":
        return day - back * _DAY, day - back * _DAY
    if unit == "week":
        monday = day - (day.weekday() + 7 * back) * _DAY
        return monday, monday + 6 * _DAY
    if unit == "month":
        year, month = divmod(day.year * 12 + day.month - 1 - back, 12)
        return _month(year, month + 1)
    return date(day.year - back, 1, 1), date(day.year - back, 12, 31)


def _span(text: str, today: date) -> tuple[date, date]:
    text = text.lower()
    first, last = text.split()[0], text.split()[-1]
    if last in ("today", "yesterday"):
        return _around(today, "day", last == "yesterday")
    if last in ("week", "month", "year"):
        return _around(today, last, first != "this")
    if last == "ago":
        count, unit, _ = text.rsplit(" ", 2)
        return _around(today, unit.removesuffix("s"), _count(count))
    if last in _WEEKDAYS:
        back = (today.weekday() - _WEEKDAYS.index(last)) % 7
        return _around(today, "day", back or 7 * (first == "last"))
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if named := re.search(_MONTH.lower(), text):
        month = [name[:3].lower() for name in _MONTHS].index(named[0][:3]) + 1
        days = [number for number in numbers if number < 100]
        # With no year given, it is the last such month that has begun.
        ahead = (month, *days) > (today.month, today.day) or (first, month) == ("last", today.month)
        numbers = [max(numbers) if len(numbers) > len(days) else today.year - ahead, month, *days]
    if len(numbers) == 1:
        return date(numbers[0], 1, 1), date(numbers[0], 12, 31)
    return _month(*numbers) if len(numbers) == 2 else (date(*numbers), date(*numbers))


def _between(found: re.Match[str], today: date) -> Period:
    last = _span(found[2], today)
    if re.search(_YEAR, found[2]):  # "May and June 2025"
        first = _span(found[1], last[1] if _NAMES_MONTH.search(found[1]) else today)
    elif (first := _span(found[1], today))[0] > last[1] and _NAMES_MONTH.search(found[2]):
        # "June to August", asked in July, does not mean last year's August.
        last = _span(found[2], date(first[0].year, 12, 31))
    return Period(min(first[0], last[0]), max(first[1], last[1]))


def _rolling(found: re.Match[str], today: date) -> Period:
    count, unit = _count(found["count"] or "1"), found["unit"].lower()
    days = -(-count // 24) if unit == "hour" else count * _LENGTHS[unit]
    if found["count"] is None and found[0].lower().endswith(f"{unit}s"):
        days *= 3  # "the past weeks"
    days = min(max(days, 1), (today - date(_FIRST_YEAR, 1, 1)).days)
    return Period(today - (days - 1) * _DAY, today)


def _relative(found: re.Match[str], today: date) -> Period | None:
    word, (first, last) = (found["word"] or "in").lower(), _span(found["span"], today)
    before_noun = _NOUN.match(found.string, found.end())
    if found["span"].isdigit() and (first > today or before_noun):  # "in 2050", "in 2000 steps"
        return None
    if found["span"] in ("MAR", "DEC", "OCT", "SEP") and not found.string.isupper():  # acronyms
        return None
    if word in ("since", "after"):
        first = first if word == "since" else last + _DAY
        return Period(first, max(today, first))
    if word in ("before", "until"):
        return Period(None, first - _DAY if word == "before" else last)
    return Period(first, last)


_UNIT = rf"(?P<unit>hour|{'|'.join(_LENGTHS)})s?\b{_OWNER}"
_ROLLING = rf"(?:past|the last|recent|last(?= (?:{_COUNT}) ))(?: (?P<count>{_COUNT}))? {_UNIT}"
_LEADING = "since|after|before|until|in|during|from|on|for|of"
# These need no word such as "in" before them. "Today's models" is not about today.
_PLAIN = (
    rf"(?:this|last|previous) (?:week|month|year)|last (?:{_MONTH}|{'|'.join(_WEEKDAYS)})"
    rf"|yesterday|today(?!['’]s (?!papers|new))|(?:{_COUNT}) (?:day|week|month)s? ago"
    rf"|{_YEAR}-\d\d-\d\d|(?:{_NTH} (?:{_MONTH})|(?:{_MONTH})(?: {_NTH},?)?) {_YEAR}"
)
_RULES: list[tuple[str, Callable[[re.Match[str], date], Period | None]]] = [
    (rf"\b(?:between|from|in) ({_SPAN}) (?:and|or|to|until|through) ({_SPAN})", _between),
    (rf"\b{_ROLLING}", _rolling),  # "The last week" is seven days; "last week" is the calendar's.
    (rf"\b(?P<word>{_LEADING}) (?P<span>{_SPAN})(?!['’-])", _relative),
    (rf"\b(?P<word>)(?P<span>{_PLAIN})\b{_OWNER}", _relative),
]
