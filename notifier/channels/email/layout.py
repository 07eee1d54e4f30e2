"""How much of a digest is shown, and what gives way first when it is too large."""

from dataclasses import dataclass, field
from enum import IntEnum

from notifier.digests.views import Digest, Section

CHARTS_KEPT = 6  # sections whose chart outlasts the detail of the other cards
CARDS_KEPT = 20  # cards that stay whole while all else shrinks


class Form(IntEnum):
    FULL = 0
    BRIEF = 1  # a card without tags and with a shorter abstract; a heading without its chart
    LINE = 2  # a title, or a follow's name
    COUNTED = 3  # only part of a count


ABSTRACT_LENGTH = {Form.FULL: 560, Form.BRIEF: 260}
TITLE_LENGTH = 500
NAME_LENGTH = 200


@dataclass(slots=True)
class Block:
    """A section as it will be shown."""

    section: Section
    heading: Form
    cards: list[Form]
    titles: int  # how many of `section.rest` are listed

    @property
    def more(self) -> int:
        """Papers with no card or line of their own. The listed titles are among them."""
        return self.section.more + self.cards.count(Form.COUNTED)


@dataclass(frozen=True, slots=True)
class Cut:
    """One saving: of a card, of the last listed title, or else of the heading."""

    section: int
    form: Form = Form.COUNTED
    card: int | None = None
    title: bool = False


@dataclass(slots=True)
class Layout:
    blocks: list[Block]
    left_out: list[Section] = field(default_factory=list)  # from the end, so numbers hold


def lay_out(digest: Digest, savings: list[Cut]) -> Layout:
    blocks = [
        Block(s, Form.FULL, [Form.FULL] * len(s.entries), len(s.rest)) for s in digest.sections
    ]
    for cut in savings:
        block = blocks[cut.section]
        if cut.title:
            block.titles -= 1
        elif cut.card is None:
            block.heading = cut.form
        else:
            block.cards[cut.card] = cut.form
    return Layout(
        [block for block in blocks if block.heading != Form.COUNTED],
        [block.section for block in blocks if block.heading == Form.COUNTED],
    )


def cuts(digest: Digest) -> list[Cut]:
    """Every possible saving, the least missed first. After all of them only counts are left."""
    sections = digest.sections
    # By rank within the section, so that a busy follow gives way before a quiet one.
    titles = sorted((rank, at) for at, s in enumerate(sections) for rank in range(len(s.rest)))
    cards = sorted((rank, at) for at, s in enumerate(sections) for rank in range(len(s.entries)))
    best, others = cards[:CARDS_KEPT], cards[CARDS_KEPT:]
    every = list(range(len(sections)))
    bare = [at for at in every if not sections[at].entries]
    carded = [at for at in every if sections[at].entries]

    def of_cards(which: list[tuple[int, int]], form: Form) -> list[Cut]:
        return [Cut(at, form, card=rank) for rank, at in reversed(which)]

    def of_headings(which: list[int], form: Form) -> list[Cut]:
        return [Cut(at, form) for at in reversed(which)]

    return [
        *of_headings(bare, Form.LINE),
        *of_headings(carded[CHARTS_KEPT:], Form.BRIEF),
        *(Cut(at, title=True) for _, at in reversed(titles)),
        *of_headings(carded[CHARTS_KEPT:], Form.LINE),
        *of_cards(others, Form.BRIEF),
        *of_cards(others, Form.LINE),
        *of_headings(carded[:CHARTS_KEPT], Form.BRIEF),
        *of_cards(best, Form.BRIEF),
        *of_cards(best, Form.LINE),
        *of_headings(carded[:CHARTS_KEPT], Form.LINE),
        *of_cards(others, Form.COUNTED),
        *of_headings(every, Form.COUNTED),
    ]
