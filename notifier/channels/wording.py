"""Phrases that mail, Slack and the web share. All are plain text, and none is escaped."""

from collections.abc import Sequence
from datetime import date

from notifier.digests.views import Digest

PRODUCT = "Paper Notifier"
# arXiv asks for these very words.
ACKNOWLEDGEMENT = "Thank you to arXiv for use of its open access interoperability."

# strftime would follow the server's locale.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, the last being an ellipsis when some were cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def counted(count: int, noun: str = "paper") -> str:
    """Like `1 paper` or `1,200 new papers`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_date(day: date) -> str:
    """Like `Jul 17`."""
    return f"{_MONTHS[day.month - 1]} {day.day}"


def long_date(day: date) -> str:
    """Like `Jul 17, 2026`."""
    return f"{short_date(day)}, {day.year}"


def date_line(day: date, categories: Sequence[str]) -> str:
    """Like `Jul 17, 2026 · cs.LG`."""
    return " · ".join((long_date(day), *categories[:1]))


def author_line(authors: Sequence[str], shown: int = 3) -> str:
    """Like `A, B, C +4`."""
    return _first(authors, shown, ", ", 80)


def affiliation_line(affiliations: Sequence[str], shown: int = 2) -> str:
    """Like `One · Two +1`, or nothing."""
    return _first(affiliations, shown, " · ", 100)


def why_line(why: Sequence[str]) -> str:
    """Like `Why: “LLM”, “rollout”`, or nothing."""
    return "Why: " + ", ".join(f"“{clip(words, 80)}”" for words in why[:6]) if why else ""


def also_line(also: Sequence[str]) -> str:
    """Like `Also matches: One, Two`, or nothing."""
    return f"Also matches: {_first(also, 5, ', ', 80)}" if also else ""


def acronym_line(acronyms: Sequence[tuple[str, str]]) -> str:
    """Like `RL: Reinforcement Learning · LLM: Large Language Model`, or nothing."""
    return " · ".join(clip(f"{short}: {long}", 100) for short, long in acronyms[:6])


def summary(digest: Digest) -> str:
    """A mail's subject, like `34 new papers: RL for Language Models, Speculative Decoding +2`."""
    names = [section.heading.name for section in digest.sections]
    total = counted(digest.total, "new paper")
    shown = 3 if sum(map(len, names[:3])) <= 60 else 2
    return f"{total}: {_first(names, shown, ', ', 60)}" if names else total


def web_url(url: str | None, longest: int | None = 500) -> str | None:
    """Only web addresses become links: a code link is taken from what authors wrote."""
    fits = url and url == url[:longest] and url.isprintable() and " " not in url
    return url if url and fits and url.lower().startswith(("https://", "http://")) else None


def _first(items: Sequence[str], shown: int, separator: str, width: int) -> str:
    line = separator.join([clip(item, width) for item in items[:shown]])
    return f"{line} +{len(items) - shown:,}" if len(items) > shown else line
