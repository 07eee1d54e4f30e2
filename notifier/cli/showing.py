"""Cards, headings and reports as the terminal shows them."""

import textwrap
from typing import TYPE_CHECKING

from notifier.channels import wording
from notifier.cli.common import out, say, warn
from notifier.digests.views import Card
from notifier.papers.sentences import shorten
from notifier.topics.momentum import Momentum

if TYPE_CHECKING:
    from notifier.pipeline import TickReport
    from notifier.settings import Settings

_ABSTRACT = 320  # characters in a list of cards


def wrapped(text: str, style: str | None = None) -> None:
    if text:
        say(
            textwrap.fill(
                text, min(out.width, 100), break_on_hyphens=False, break_long_words=False
            ),
            style,
        )


def show_card(card: Card, why: tuple[str, ...] = (), *, whole: bool = False) -> None:
    paper = card.paper
    say(wording.date_line(paper.day, paper.categories) + " · withdrawn" * paper.withdrawn, "dim")
    wrapped(card.title, "bold")
    wrapped(card.abstract if whole else shorten(card.abstract, _ABSTRACT))
    wrapped(wording.author_line(card.authors, 30 if whole else 3), "italic")
    wrapped(wording.affiliation_line(card.affiliations, 10 if whole else 2), "dim")
    wrapped(" ".join(f"[{tag.name}]" for tag in card.tags), "cyan")
    wrapped(wording.why_line(why), "green")
    say(" · ".join(filter(None, (card.url, card.code_url))), "blue")


def show_momentum(figures: Momentum) -> None:
    wrapped(f"Momentum  {figures.sentence}")
    if figures.per_week is not None:
        say(f"          {figures.sparkline}  (papers per week)", "cyan")


def tick_lines(report: "TickReport", settings: "Settings") -> list[str]:
    """What a tick did. Empty when there was nothing to do."""
    lines = []
    if (ingest := report.ingest) and (ingest.new or ingest.changed):
        lines.append(
            f"Stored {wording.counted(ingest.new, 'new paper')}; {ingest.changed:,} changed."
        )
    delivery = report.delivery
    if report.composed or delivery.sent or delivery.failed:
        failed = f"; {delivery.failed:,} failed" if delivery.failed else ""
        composed = wording.counted(report.composed, "digest")
        lines.append(f"Composed {composed}; sent {delivery.sent:,}{failed}.")
    folder = str(settings.mail_folder)
    if written := [receipt for receipt in delivery.receipts if receipt.startswith(folder)]:
        lines.append(f"Neither SMTP nor SendGrid is set, so mail was written to {folder}:")
        lines += [f"  {path}" for path in written[:5]]
    return lines


def show_skipped(count: int, named: list[str]) -> None:
    for line in named:
        warn(f"Skipped {line}")
    if count > len(named):
        warn(f"Skipped {count - len(named):,} more.")
