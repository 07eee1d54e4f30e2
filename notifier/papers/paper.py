"""The record of one paper, as every source gives it and the store keeps it."""

from dataclasses import dataclass
from datetime import date
from enum import IntEnum


class DaySource(IntEnum):
    """How a paper's day is known. A better source replaces a worse one."""

    ESTIMATED = 0  # from v1's date and the id's month
    OBSERVED = 1  # met in a live harvest or a feed
    STATED = 2  # an imported `date`


@dataclass(frozen=True, slots=True)
class Paper:
    """Text keeps its TeX, with white space collapsed; cards make it readable."""

    id: str  # without version
    title: str
    abstract: str
    authors: tuple[str, ...]
    categories: tuple[str, ...]  # canonical ids, primary first
    day: date  # the announcement day
    day_source: DaySource = DaySource.STATED
    version: int = 0  # 0 when the source does not say
    comments: str = ""
    affiliations: tuple[str, ...] = ()
    withdrawn: bool = False
