"""Blocks that replies and the App Home share."""

from collections.abc import Sequence

from notifier.channels import wording
from notifier.channels.slack import cards, controls
from notifier.channels.slack.blocks import Block, context, escape, link, section, sections
from notifier.clock import day_of
from notifier.digests.cards import load_cards, reason
from notifier.digests.links import topic_url
from notifier.digests.standing import Standing, local_time
from notifier.digests.views import Entry, Heading
from notifier.follows.following import Follow
from notifier.follows.specs import flood_warning
from notifier.slackapp.caller import Caller
from notifier.topics import search
from notifier.topics.spec import TopicSpec

_RECENT = 3
_BUSY = 100  # papers a week


def title(spec: TopicSpec) -> str:
    return spec.name if spec.kind == "topic" else f"{spec.kind} {spec.name}"


def follow_button(label: str, spec: TopicSpec, here: bool, style: str = "") -> Block:
    subject = f'"{spec.name}"' if spec.kind == "topic" else title(spec)
    return controls.button(label, "follow-here" if here else "follow", subject, style)


def topic(caller: Caller, spec: TopicSpec, here: bool) -> list[Block]:
    """Enough to see at once whether it is a good topic. This may load the index."""
    library = caller.library
    view = search.overview(library, spec, day_of(caller.clock()), limit=_RECENT)
    with library.db.read() as conn:
        loaded = load_cards(conn, library.catalogue, [found.pk for found in view.latest])
    head = Heading(view.name, spec.kind, view.slug, tuple(view.acronyms.items()), view.momentum)
    made = [*cards.heading(head), *sections(_outlook(view, spec, library.settings.public_url))]
    for found in view.latest:
        if card := loaded.get(found.pk):
            made += cards.card(Entry(card, reason(card.paper, spec.kind, found.why)), abstract=0)
    if spec.kind == "topic" and (near := search.suggestions(library, spec.name)):
        buttons = [follow_button(f"+ {name}", TopicSpec(name), here) for name in near]
        made += [*context("Related topics"), *controls.actions(buttons)]
    return made


def _outlook(view: search.Overview, spec: TopicSpec, home: str | None) -> list[str]:
    weekly = view.momentum.per_week
    if not view.total:
        line = "*No stored paper matches.* Check the spelling, or try other words."
    elif weekly is None:
        line = "It is too early to say how many papers to expect a week."
    elif weekly < 1:
        line = "Expect *less than one paper a week*."
    else:
        line = f"Expect about *{wording.counted(round(weekly))} a week*."
    if weekly and weekly > _BUSY:
        line += " That is a lot: a digest shows the best, and a narrower topic would show more."
    if view.total:
        page = topic_url(home, view.slug) if home and view.slug else None
        line += f" The latest of {link(page, wording.counted(view.total))}:"
    return [*filter(None, [escape(flood_warning(spec) or "", 600)]), line]


def follow_rows(follows: Sequence[Follow], page: int, size: int, verb: str) -> list[Block]:
    """One page of follows, with buttons that send `verb` and another page's number."""
    page = max(min(page, (len(follows) - 1) // size), 0)
    rows = [
        section(f"*{escape(f.name, 150)}*{_details(f)}", controls.follow_menu(f.pk))
        for f in follows[page * size : (page + 1) * size]
    ]
    turns = [("Previous", page - 1), ("Next", page + 1)]
    buttons = [
        controls.button(label, verb, n) for label, n in turns if 0 <= n * size < len(follows)
    ]
    return rows + controls.actions(buttons)


def _details(follow: Follow) -> str:
    spec = follow.spec
    notes = [
        "" if spec.kind == "topic" else spec.kind,
        spec.include and f"always {', '.join(spec.include)}",
        spec.exclude and f"never {', '.join(spec.exclude)}",
        spec.categories and f"only in {', '.join(spec.categories)}",
        spec.papers and f"learns from {wording.counted(len(spec.papers))}",
    ]
    line = " · ".join(note for note in notes if note)
    return f"\n{escape(line, 160)}" if line else ""


def standing_lines(standing: Standing) -> list[str]:
    subscriber = standing.subscriber
    times = (("Last digest", standing.last_digest), ("Next digest", standing.next_digest))
    return [
        f"Up to {wording.counted(subscriber.max_papers)}, {escape(subscriber.when)}.",
        *(f"{label}: {local_time(at, subscriber.timezone)}" for label, at in times if at),
        *filter(None, [escape(standing.why_nothing, 1200)]),
    ]
