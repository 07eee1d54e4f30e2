"""A topic's heading and a paper's card, as blocks."""

from collections.abc import Collection

from notifier.channels import wording
from notifier.channels.slack import controls
from notifier.channels.slack.blocks import Block, context, escape, header, inert, link, linkable
from notifier.digests.views import Entry, Heading
from notifier.papers.sentences import shorten
from notifier.topics.momentum import Momentum

ABSTRACT = 420  # characters
BRIEF_ABSTRACT = 300
_TAGS = 3
_REASONS = 3


def heading(head: Heading) -> list[Block]:
    acronyms = escape(wording.acronym_line(head.acronyms), 600)
    return [header(head.name), *context(acronyms, momentum_line(head.momentum))]


def momentum_line(momentum: Momentum | None) -> str:
    if momentum is None:
        return ""
    chart = momentum.sparkline.lstrip("·") if momentum.recent else ""
    return f"{chart}  {momentum.sentence}".strip()


def card(entry: Entry, abstract: int = ABSTRACT) -> list[Block]:
    paper = entry.card
    # Rich text is never parsed, so the stars and underscores of mathematics survive in it.
    title = {"type": "text", "text": inert(wording.clip(paper.title, 300)) or paper.paper.id}
    if url := linkable(paper.url):
        title |= {"type": "link", "url": url}
    words: list[Block] = [title | {"style": {"bold": True}}]
    if summary := inert(shorten(paper.abstract, abstract)):
        words.append({"type": "text", "text": f"\n{summary}"})
    body = {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": words}]}

    people = (wording.author_line(paper.authors), wording.affiliation_line(paper.affiliations))
    files = ((paper.pdf_url, "PDF"), (paper.code_url, "Code"))
    facts = [
        escape(wording.date_line(paper.paper.day, paper.paper.categories)),
        *(link(url, label) for url, label in files if linkable(url)),
        escape(wording.why_line(entry.why[:_REASONS])),
        escape(wording.also_line(entry.also)),
    ]
    return [
        body,
        *context(
            "  —  ".join(escape(line) for line in people if line),
            " · ".join(filter(None, facts)),
            " ".join(f"`{escape(tag.name, 60)}`" for tag in paper.tags[:_TAGS]),
        ),
    ]


def card_buttons(entry: Entry, follow_pk: int | None, followed: Collection[str]) -> list[Block]:
    """Feedback when there is a follow to learn from it, and the best tag that is not followed."""
    about = f"{follow_pk} {entry.card.paper.id}"
    feedback = [
        controls.button("More like this", "like", about),
        controls.button("Not relevant", "dislike", about),
    ]
    tags = [tag for tag in entry.card.tags[:_TAGS] if tag.slug not in followed][:1]
    follow = [controls.button(f"+ {tag.name}", "follow", f'"{tag.name}"') for tag in tags]
    return controls.actions((feedback if follow_pk else []) + follow)
