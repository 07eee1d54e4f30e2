"""The plain-text part. Paragraphs are left for the reader's window to wrap."""

from functools import lru_cache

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
from notifier.digests.links import DigestLinks, feedback_query, topic_url
from notifier.digests.views import Card, Digest, Heading, Notice
from notifier.papers.sentences import shorten

_RULE = "=" * 60


def digest_text(digest: Digest, layout: Layout) -> str:
    links = digest.links
    total = wording.counted(digest.total, "new paper")
    parts = [
        _lines(
            f"{wording.PRODUCT}: {total}, {wording.long_date(digest.day)}",
            phrases.welcome(digest),
            links and f"Manage follows: {links.manage}",
            digest.note and f"\n{digest.note}",
        )
    ]
    for number, block in enumerate(layout.blocks, 1):
        _add_section(parts, block, links, number)
    if left_out := phrases.left_out(layout):
        parts += "\n", _lines(left_out, links and links.web_copy)
    change = f"Unsubscribe: {links.unsubscribe}" if links else phrases.HOW_TO_CHANGE
    parts.append(_lines("\n-- ", phrases.schedule(digest), change, wording.ACKNOWLEDGEMENT))
    return "".join(parts)


def notice_text(notice: Notice) -> str:
    button = notice.button and f"{notice.button[0]}:\n{notice.button[1]}"
    signature = _lines("-- ", notice.footer, wording.PRODUCT)
    return "\n\n".join(filter(None, (*notice.paragraphs, button, signature)))


def _add_section(parts: list[str], block: Block, links: DigestLinks | None, number: int) -> None:
    section = block.section
    heading = _heading(section.heading, links.home if links else None)
    parts += heading, f"Latest papers: {section.total:,}\n{_RULE}\n"
    feedback = links.feedback if links and section.heading.kind == "topic" else None
    for entry, form in zip(section.entries, block.cards, strict=True):
        if form < Form.LINE:
            card, liked, disliked = _card(entry.card, form)
            parts += card, _reasons(entry.why, entry.also)
            if feedback:
                parts += "More like this: ", feedback, liked, "Not relevant: ", feedback, disliked
        elif form == Form.LINE:
            parts += "\n", _title(entry.card.title, entry.card.url)
    if more := block.more:
        words = wording.counted(more, "more paper")
        if links:
            words += f": {links.web_copy}#section-{number}"
        elif block.titles:
            words += f", of which the best {block.titles:,}:" if block.titles < more else ":"
        parts.append(f"\n{words}\n")
        parts += [_title(title.title, title.url) for title in section.rest[: block.titles]]


@lru_cache(maxsize=16_384)
def _heading(heading: Heading, home: str | None) -> str:
    momentum = heading.momentum
    page = topic_url(home, heading.slug) if home and heading.slug else None
    return _lines(
        f"\n\n{_RULE}",
        wording.clip(heading.name, NAME_LENGTH),
        wording.acronym_line(heading.acronyms),
        momentum and f"Momentum: {momentum.sentence}",
        momentum and f"{momentum.sparkline} (papers per week)",
        page and f"Topic page: {page}\nAsk about this topic: {page}#ask",
    )


@lru_cache(maxsize=16_384)
def _card(card: Card, form: Form) -> tuple[str, str, str]:
    """The card, and the ends of its two feedback lines."""
    pdf, code = phrases.web_url(card.pdf_url), phrases.web_url(card.code_url)
    text = _lines(
        f"\n* {wording.clip(card.title, TITLE_LENGTH)}",
        phrases.web_url(card.url),
        wording.date_line(card.paper.day, card.paper.categories),
        wording.author_line(card.authors),
        wording.affiliation_line(card.affiliations),
        f"\n{shorten(card.abstract, ABSTRACT_LENGTH[form])}\n",
        " ".join(f"[{tag.name}]" for tag in card.tags[:6]),
        pdf and f"PDF: {pdf}",
        code and f"Code: {code}",
    )
    paper_id = card.paper.id
    return text, f"{feedback_query(paper_id, True)}\n", f"{feedback_query(paper_id, False)}\n"


@lru_cache(maxsize=32_768)
def _reasons(why: tuple[str, ...], also: tuple[str, ...]) -> str:
    return _lines(wording.why_line(why), wording.also_line(also))


def _title(title: str, url: str | None) -> str:
    url = phrases.web_url(url)
    return _lines(f"* {wording.clip(title, TITLE_LENGTH)}", url and f"  {url}")


def _lines(*lines: str | None) -> str:
    return "".join([f"{line}\n" for line in lines if line])
