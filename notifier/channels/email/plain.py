"""The plain-text part, quoted-printable. Paragraphs are left for the reader's window to wrap."""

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
from notifier.channels.email.quoted import encode, encode_short
from notifier.digests.cards import entry_cache
from notifier.digests.links import DigestLinks, feedback_query, topic_url
from notifier.digests.views import Card, Digest, Entry, Heading, Notice

_RULE = "=" * 60


def digest_text(digest: Digest, layout: Layout) -> bytes:
    links = digest.links
    total = wording.counted(digest.total, "new paper")
    parts = [encode_short(f"{wording.PRODUCT}: {total}, {wording.long_date(digest.day)}\n")]
    if links:
        parts += _link("Manage follows", links.manage)
    parts += [
        encode_short(f"\n{line}\n") for line in (phrases.welcome(digest), digest.note) if line
    ]
    for number, block in enumerate(layout.blocks, 1):
        _add_section(parts, block, links, number)
    if left_out := phrases.left_out(layout):
        parts.append(encode(f"\n{left_out}\n"))
        parts += _link("See them all", links.web_copy) if links else ()
    parts.append(encode_short(f"\n-- \n{phrases.schedule(digest)}\n"))
    if links:
        parts += _link("Unsubscribe", links.unsubscribe)
    else:
        parts.append(encode_short(f"{phrases.without_links(layout)}\n"))
    parts.append(encode_short(f"{wording.ACKNOWLEDGEMENT}\n"))
    return b"".join(parts)


def notice_text(notice: Notice) -> bytes:
    button = notice.button and f"{notice.button[0]}:\n{notice.button[1]}"
    body = "\n\n".join(filter(None, (*notice.paragraphs, button)))
    return _lines(body, "\n-- ", notice.footer, wording.PRODUCT)


def _add_section(parts: list[bytes], block: Block, links: DigestLinks | None, number: int) -> None:
    section = block.section
    heading = _heading(section.heading, links.home if links else None)
    parts += heading, encode_short(f"Latest papers: {section.total:,}\n{_RULE}\n")
    feedback = encode_short(links.feedback) if links and section.heading.kind == "topic" else None
    for entry, form in zip(section.entries, block.cards, strict=True):
        if form in ABSTRACT_LENGTH:
            card, reasons, votes = _entry(entry, form)
            parts += card, reasons, feedback.join(votes) if feedback else b""
        elif form == Form.LINE:
            parts.append(_title(entry.card.title, entry.card.url))
    if more := block.more:
        words = f"\n{wording.counted(more, 'more paper')}"
        if links:
            parts += _link(words, links.web_copy, f"#section-{number}")
        else:
            parts.append(encode_short(f"{words}{phrases.listing(more, block.titles)}\n"))
        parts += [_title(title.title, title.url) for title in section.rest[: block.titles]]


def _link(label: str, url: str, anchor: str = "") -> tuple[bytes, ...]:
    return encode_short(f"{label}: "), encode_short(url), encode_short(f"{anchor}\n")


@lru_cache(maxsize=16_384)
def _heading(heading: Heading, home: str | None) -> bytes:
    momentum = heading.momentum
    page = topic_url(home, heading.slug) if home and heading.slug else None
    return _lines(
        f"\n\n{_RULE}",
        wording.clip(heading.name, NAME_LENGTH),
        wording.acronym_line(heading.acronyms),
        f"Momentum: {momentum.sentence}" if momentum else "",
        f"{momentum.sparkline} (papers per week)" if momentum else "",
        page and f"Topic page: {page}\nAsk about this topic: {page}#ask",
    )


@lru_cache(maxsize=16_384)
def _card(card: Card, form: Form) -> tuple[bytes, list[bytes]]:
    """The card, and the pieces of its feedback lines that the feedback URL joins."""
    pdf, code = wording.web_url(card.pdf_url), wording.web_url(card.code_url)
    text = _lines(
        f"\n* {wording.clip(card.title, TITLE_LENGTH)}",
        wording.web_url(card.url),
        wording.date_line(card.paper.day, card.paper.categories),
        wording.author_line(card.authors),
        wording.affiliation_line(card.affiliations),
        f"\n{phrases.abstract(card, form)}\n",
        " ".join(f"[{tag.name}]" for tag in card.tags[:6]),
        pdf and f"PDF: {pdf}",
        code and f"Code: {code}",
    )
    liked, disliked = feedback_query(card.paper.id, True), feedback_query(card.paper.id, False)
    return text, [*map(encode, ("More like this: ", f"{liked}\nNot relevant: ", f"{disliked}\n"))]


@entry_cache
def _entry(entry: Entry, form: Form) -> tuple[bytes, bytes, list[bytes]]:
    card, votes = _card(entry.card, form)
    return card, _lines(wording.why_line(entry.why), wording.also_line(entry.also)), votes


@lru_cache(maxsize=16_384)
def _title(title: str, url: str | None) -> bytes:
    return _lines(f"\n* {wording.clip(title, TITLE_LENGTH)}", wording.web_url(url))


def _lines(*lines: str | None) -> bytes:
    return encode("".join([f"{line}\n" for line in lines if line]))
