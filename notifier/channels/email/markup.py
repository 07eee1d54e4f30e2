"""The HTML part, quoted-printable. Whatever digests share is rendered once and kept."""

import html
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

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
from notifier.channels.email.quoted import encode, encode_short
from notifier.digests.cards import entry_cache
from notifier.digests.links import feedback_query, topic_url
from notifier.digests.views import Card, Digest, Entry, Heading, Notice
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


def digest_html(digest: Digest, layout: Layout, subject: str) -> bytes:
    links, sections = digest.links, digest.sections
    home = links.home if links else None
    urls = (links.web_copy, links.manage, links.unsubscribe, links.feedback) if links else ("",) * 4
    web_copy, manage, unsubscribe, feedback = map(_text, urls)
    best = [section.entries[0].card.title for section in sections[:3] if section.entries]
    top, bottom = _page(subject, " · ".join(best))
    parts = [top, _fill(_kept("digest", "brand", bool(links)), web_copy, manage)]
    parts += _kept("digest", "headline", digest.total, digest.day, phrases.welcome(digest))
    if len(sections) > 1:
        named = [_named(section.heading.name, section.total) for section in sections[:CONTENTS]]
        parts.append(b"".join(named).join(_kept("digest", "contents", len(sections) - len(named))))
    if digest.note:
        parts += _kept("digest", "note", digest.note)
    for number, block in enumerate(layout.blocks, 1):
        _add_section(parts, block, home, feedback, web_copy + encode_short(f"#section-{number}"))
    if left_out := phrases.left_out(layout):
        parts.append(web_copy.join(_kept("digest", "left_out", left_out, bool(links))))
    advice = "" if links else phrases.without_links(layout)
    footer = _kept("digest", "footer", phrases.schedule(digest), advice)
    parts += _fill(footer, manage, unsubscribe), bottom
    return b"".join(parts)


def notice_html(notice: Notice, subject: str) -> bytes:
    top, bottom = _page(subject, "".join(notice.paragraphs[:1]))
    return b"".join((top, *_render("notice", "body", notice), bottom))


def _add_section(
    parts: list[bytes], block: Block, home: str | None, feedback: bytes, web_copy: bytes
) -> None:
    section = block.section
    opening, middle, closing = _frame(section.heading, block.heading, home)
    parts += opening, encode_short(f"{section.total:,}"), middle
    votes = home is not None and section.heading.kind == "topic"
    for entry, form in zip(section.entries, block.cards, strict=True):
        if form in ABSTRACT_LENGTH:
            above, reasons, below = _entry(entry, form, home, votes)
            parts += above, reasons, feedback.join(below)
        elif form == Form.LINE:
            parts.append(_title(entry.card.title, entry.card.url))
    if more := block.more:
        lean = block.heading == Form.LINE
        pieces = _kept("section", "more", more, block.titles, home is not None, lean)
        parts.append(web_copy.join(pieces))
        parts += [_title(title.title, title.url) for title in section.rest[: block.titles]]
    parts.append(closing)


def _page(subject: str, preheader: str) -> tuple[bytes, bytes]:
    *top, bottom = _kept("page", "page")
    return _fill(top, _text(subject), _text(wording.clip(preheader, 140))), bottom


def _render(template: str, macro: str, *args: object) -> list[bytes]:
    """The macro's output, in pieces that meet at its gaps."""
    return [encode(piece) for piece in str(getattr(_macros(template), macro)(*args)).split(_GAP)]


_kept = lru_cache(maxsize=8192)(_render)


def _fill(pieces: list[bytes], *values: bytes) -> bytes:
    filled = [pieces[0]]
    for value, piece in zip(values, pieces[1:], strict=False):
        filled += value, piece
    return b"".join(filled)


def _text(text: str) -> bytes:
    return encode_short(html.escape(text))


@lru_cache(maxsize=16_384)
def _named(name: str, total: int) -> bytes:
    return _render("digest", "named", name, total)[0]


@lru_cache(maxsize=16_384)
def _frame(heading: Heading, form: Form, home: str | None) -> list[bytes]:
    """A section's HTML before its count, between the count and the cards, and after them."""
    name = wording.clip(heading.name, NAME_LENGTH)
    if form == Form.LINE:
        return _render("section", "line", name)
    page = topic_url(home, heading.slug) if home and heading.slug else None
    bars = _bars(heading.momentum) if heading.momentum and form == Form.FULL else None
    return _render("section", "panel", heading, name, page, bars)


def _bars(momentum: Momentum) -> Markup:
    weeks, cells = momentum.weeks, []
    top = max((count or 0 for count in weeks), default=0) or 1
    for at, (start, count) in enumerate(zip(momentum.starts, weeks, strict=True)):
        # One paper must stand above the line that stands for none.
        height = max(round(CHART_HEIGHT * count / top), 3) if count else 1
        recent = at >= len(weeks) - PERIOD
        cells.append(_bar(start, count, height, recent, 0 if at else CHART_HEIGHT))
    return Markup("".join(cells))


@lru_cache(maxsize=16_384)
def _bar(*args: object) -> str:
    return str(_macros("section").bar(*args))


@lru_cache(maxsize=16_384)
def _card(card: Card, form: Form, home: str | None, votes: bool) -> tuple[bytes, list[bytes]]:
    """A card above its reasons, and the pieces below them that the feedback URL joins."""
    title = wording.clip(card.title, TITLE_LENGTH)
    abstract = phrases.abstract(card, form)
    above, *below = _render("card", "card", card, title, abstract, form == Form.FULL, home, votes)
    return above, below


@entry_cache
def _entry(
    entry: Entry, form: Form, home: str | None, votes: bool
) -> tuple[bytes, bytes, list[bytes]]:
    above, below = _card(entry.card, form, home, votes)
    line = " · ".join(filter(None, (wording.why_line(entry.why), wording.also_line(entry.also))))
    return above, encode(line and f"{html.escape(line)}<br>"), below


@lru_cache(maxsize=16_384)
def _title(title: str, url: str | None) -> bytes:
    return _render("card", "line", wording.clip(title, TITLE_LENGTH), url)[0]
