"""The HTML part. Whatever digests share is rendered once and kept."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from notifier.channels import wording
from notifier.channels.email import phrases
from notifier.channels.email.layout import (
    ABSTRACT_LENGTH,
    NAME_LENGTH,
    TITLE_LENGTH,
    Block,
    Form,
    Layout,
)
from notifier.digests.links import feedback_query, topic_url
from notifier.digests.views import Card, Digest, Heading, Notice, Title
from notifier.papers.sentences import shorten
from notifier.topics.momentum import PERIOD, Momentum

CHART_HEIGHT = 40  # pixels; Outlook for Windows draws no thicker border
CONTENTS = 12  # follows named at the top

# Gaps in a kept fragment, for what differs between readers. Escaped text cannot hold a "<".
_GAP = "<gap>"
_LAYOUT_SPACE = re.compile(r"\n\s*")


class _Templates(PackageLoader):
    """Drops line breaks and indents, which count against the size limit."""

    def get_source(
        self, environment: Environment, template: str
    ) -> tuple[str, str, Callable[[], bool] | None]:
        source, path, fresh = super().get_source(environment, template)
        return _LAYOUT_SPACE.sub("", source), path, fresh


@dataclass(frozen=True, slots=True)
class _Bar:
    height: int | None  # None for a week that is not known
    recent: bool
    label: str


@cache
def _macros(name: str) -> Any:
    environment = Environment(
        loader=_Templates(__package__), autoescape=True, undefined=StrictUndefined
    )
    environment.globals.update(
        say=wording,
        phrases=phrases,
        topic_url=topic_url,
        feedback_query=feedback_query,
        GAP=Markup(_GAP),
        INK="#1c2826",
        MUTED="#5b6967",
        ACCENT="#0f766e",
        RULE="#e2e8e7",
        FONT="-apple-system,Segoe UI,Roboto,Helvetica,Arial,sans-serif",
    )
    return environment.get_template(f"{name}.html").module


def digest_html(digest: Digest, layout: Layout, subject: str) -> str:
    links = digest.links
    home, feedback, web_copy = (
        (links.home, str(escape(links.feedback)), str(escape(links.web_copy)))
        if links
        else (None, "", "")
    )
    best = [section.entries[0].card.title for section in digest.sections[:3] if section.entries]
    top, bottom = _page(subject, wording.clip(" · ".join(best), 160))
    parts = [top, _macros("digest").masthead(digest, CONTENTS)]
    for number, block in enumerate(layout.blocks, 1):
        _add_section(parts, block, home, feedback, f"{web_copy}#section-{number}")
    parts += _macros("digest").footer(digest, phrases.left_out(layout)), bottom
    return "".join(parts)


def notice_html(notice: Notice, subject: str) -> str:
    top, bottom = _page(subject, wording.clip("".join(notice.paragraphs[:1]), 160))
    return "".join((top, _macros("notice").body(notice), bottom))


def _add_section(
    parts: list[str], block: Block, home: str | None, feedback: str, web_copy: str
) -> None:
    section = block.section
    opening, middle, closing = _frame(section.heading, block.heading, home)
    parts += opening, f"{section.total:,}", middle
    votes = home is not None and section.heading.kind == "topic"
    for entry, form in zip(section.entries, block.cards, strict=True):
        if form < Form.LINE:
            above, below = _card(entry.card, form, home, votes)
            parts += above, _reasons(entry.why, entry.also), feedback.join(below)
        elif form == Form.LINE:
            card = entry.card
            parts.append(_title(Title(card.paper.id, card.title, card.url)))
    if more := block.more:
        lean = block.heading == Form.LINE
        parts.append(web_copy.join(_more(more, block.titles, home is not None, lean)))
        parts += map(_title, section.rest[: block.titles])
    parts.append(closing)


def _page(subject: str, preheader: str) -> tuple[str, str]:
    start, after_title, top, bottom = _shell()
    return "".join((start, escape(subject), after_title, escape(preheader), top)), bottom


@cache
def _shell() -> list[str]:
    return str(_macros("page").page()).split(_GAP)


@lru_cache(maxsize=16_384)
def _frame(heading: Heading, form: Form, home: str | None) -> list[str]:
    """A section's HTML before its count, between the count and the cards, and after them."""
    name = wording.clip(heading.name, NAME_LENGTH)
    page = topic_url(home, heading.slug) if home and heading.slug else None
    if form == Form.LINE:
        return str(_macros("section").line(name)).split(_GAP)
    bars = _bars(heading.momentum) if heading.momentum and form == Form.FULL else None
    return str(_macros("section").panel(heading, name, page, bars, CHART_HEIGHT)).split(_GAP)


def _bars(momentum: Momentum) -> list[_Bar]:
    top = max((count or 0 for count in momentum.weeks), default=0) or 1
    return [
        _Bar(
            # One paper must stand above the line that stands for none.
            None if count is None else max(round(CHART_HEIGHT * count / top), 3 if count else 1),
            at >= len(momentum.weeks) - PERIOD,
            f"{wording.short_date(start)}: {'not known' if count is None else count}",
        )
        for at, (start, count) in enumerate(zip(momentum.starts, momentum.weeks, strict=True))
    ]


@lru_cache(maxsize=16_384)
def _card(card: Card, form: Form, home: str | None, votes: bool) -> tuple[str, list[str]]:
    """A card above its reasons, and the pieces below them that the feedback URL joins."""
    title = wording.clip(card.title, TITLE_LENGTH)
    abstract = shorten(card.abstract, ABSTRACT_LENGTH[form])
    html = _macros("card").card(card, title, abstract, form == Form.FULL, home, votes)
    above, *below = str(html).split(_GAP)
    return above, below


@lru_cache(maxsize=32_768)
def _reasons(why: tuple[str, ...], also: tuple[str, ...]) -> str:
    lines = (wording.why_line(why), wording.also_line(also))
    return "".join([f"{escape(line)}<br>" for line in lines if line])


@lru_cache(maxsize=16_384)
def _title(title: Title) -> str:
    return str(_macros("card").line(wording.clip(title.title, TITLE_LENGTH), title.url))


@lru_cache(maxsize=4096)
def _more(more: int, listed: int, linked: bool, lean: bool) -> list[str]:
    return str(_macros("section").more(more, listed, linked, lean)).split(_GAP)
