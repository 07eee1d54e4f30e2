"""What the HTML and the plain text of a digest both say."""

from functools import lru_cache

from notifier.channels.email.layout import ABSTRACT_LENGTH, Form, Layout
from notifier.channels.wording import counted
from notifier.digests.views import Card, Digest
from notifier.papers.sentences import shorten

_HOW_TO_SEE = "The command “notifier search” lists all of a topic’s papers."
_HOW_TO_CHANGE = (
    "To change what you follow or to stop these mails, edit your entry in the follows file "
    "(follows.toml), or ask whoever runs this service."
)


@lru_cache(maxsize=256)  # from the HTML of a card until its text
def abstract(card: Card, form: Form) -> str:
    return shorten(card.abstract, ABSTRACT_LENGTH[form])


def welcome(digest: Digest) -> str:
    return "This is your first digest." if digest.first else ""


def schedule(digest: Digest) -> str:
    return f"You get new papers {digest.schedule}."


def listing(more: int, listed: int) -> str:
    """What follows "N more papers" when there is no web copy to link to."""
    if not listed:
        return ""
    return ", starting with:" if listed < more else ":"


def without_links(layout: Layout) -> str:
    """What stands in for the links to the web copy and to the reader's settings."""
    unlisted = layout.left_out or any(block.more > block.titles for block in layout.blocks)
    return f"{_HOW_TO_SEE} {_HOW_TO_CHANGE}" if unlisted else _HOW_TO_CHANGE


def left_out(layout: Layout) -> str:
    if not layout.left_out:
        return ""
    papers = counted(sum(section.total for section in layout.left_out), "more paper")
    return (
        f"{papers} from {counted(len(layout.left_out), 'other follow')} did not fit in this mail."
    )
