"""A digest or a notice as named pieces, and which pieces go into which message.

A delivery stores the names, so it resumes with the same split even when a paper has changed.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from notifier.channels import wording
from notifier.channels.slack import blocks, cards, controls
from notifier.channels.slack.blocks import Block, context, escape, link
from notifier.digests.views import Digest, Notice, Section

Audience = Literal["person", "channel", "webhook"]

_LEAD_CARDS = 3  # in a channel's first message
_LEAD_SECTIONS = 6
_TITLES = {"person": 300, "channel": 300, "webhook": 60}  # behind "N more", in all
_TITLES_A_PIECE = 15


class Plan(NamedTuple):
    parts: list[list[str]]  # the pieces of each message
    top: int  # so many are posted in the open; the rest go into the last one's thread


class Layout:
    def __init__(self, message: Digest | Notice, audience: Audience, command: str) -> None:
        self.audience, self._command = audience, command
        self._pieces: dict[str, list[Block]] = {}
        self._texts: dict[str, str] = {}  # of a card, should Slack refuse its blocks
        if isinstance(message, Notice):
            self._summary = message.subject
            self.plan = self._notice(message)
        else:
            self._summary = wording.summary(message)
            self.plan = self._digest(message)

    def blocks(self, names: Iterable[str]) -> list[Block]:
        """A piece that no longer exists, such as a pruned paper, is left out."""
        return [block for name in names for block in self._pieces.get(name, ())]

    def text(self, position: int) -> str:
        return f"{self._summary} (continued)" if position else self._summary

    def bare_text(self, name: str) -> str:
        return self._texts.get(name, self._summary)

    def _add(self, name: str, *parts: Block) -> str:
        self._pieces[name] = list(parts)
        return name

    def _pack(self, groups: Iterable[list[str]]) -> list[list[str]]:
        """Fill messages in order. A group, such as a heading and its first card, stays whole."""
        parts: list[list[str]] = []
        for group in groups:
            if parts and blocks.fits(self.blocks(parts[-1] + group)):
                parts[-1] += group
            else:
                parts.append(list(group))
        return parts

    def _notice(self, notice: Notice) -> Plan:
        lines = [escape(text, 2500) for text in notice.paragraphs]
        subject = escape(notice.subject, 1000)
        lines.insert(0, f"*{subject}*" if lines else subject)
        if notice.button:
            lines.append(link(notice.button[1], notice.button[0]))
        made = [*blocks.sections(lines), *context(escape(notice.footer, 1000))]
        self._texts["text:0"] = "\n".join((notice.subject, *notice.paragraphs))
        parts = self._pack([self._add(f"text:{n}", block)] for n, block in enumerate(made))
        return Plan(parts, len(parts))

    def _digest(self, digest: Digest) -> Plan:
        count = wording.counted(digest.total, "new paper")
        title = f"*{count}* · {wording.long_date(digest.day)}"
        self._add("title", *blocks.sections([title, *filter(None, [escape(digest.note)])]))
        self._add("footer", *context(self._footer(digest)))
        followed = {section.heading.slug or "" for section in digest.sections}
        room = _TITLES[self.audience]
        crowded = sum(bool(section.rest) for section in digest.sections)
        titles: list[list[str]] = []
        for number, section in enumerate(digest.sections, 1):
            listed = min(len(section.rest), max(room // max(crowded, 1), 1), room)
            room, crowded = room - listed, crowded - bool(section.rest)
            self._section(digest, number, section, followed, listed)
            titles += self._titles(section, listed)
        if self.audience == "channel":
            return self._channel_plan(digest.sections, titles)
        groups = [["title"], *(g for s in digest.sections for g in _groups(s, 0, "head"))]
        if self.audience == "webhook":  # which has no threads
            groups, titles = groups + titles, []
        groups[-1].append("footer")
        parts = self._pack(groups)
        return Plan(parts + self._pack(titles), len(parts))

    def _section(
        self, digest: Digest, number: int, section: Section, followed: set[str], listed: int
    ) -> None:
        pk, name = section.follow_pk, escape(section.heading.name)
        live = self.audience != "webhook"  # a webhook's buttons would reach no app
        self._add(f"head:{pk}", blocks.divider(), *cards.heading(section.heading))
        self._add(f"again:{pk}", blocks.header(section.heading.name))
        for entry in section.entries:
            learner = pk if section.heading.kind == "topic" else None
            buttons = cards.card_buttons(entry, learner, followed) if live else []
            paper = entry.card.paper.id
            self._add(f"card:{paper}", *cards.card(entry), *buttons, blocks.divider())
            self._add(f"brief:{paper}", *cards.card(entry, cards.BRIEF_ABSTRACT), *buttons)
            text = f"{entry.card.title} (arXiv:{paper})"
            self._texts[f"card:{paper}"] = self._texts[f"brief:{paper}"] = text

        more = f"{section.more:,} more" if section.entries else wording.counted(section.more)
        if not section.more:
            line = f"That is all for *{name}*."
        elif digest.links:
            line = f"{link(f'{digest.links.web_copy}#section-{number}', more)} for *{name}*"
        elif listed:
            which = "" if listed == section.more else f"the best {listed:,} "
            line = f"{more} for *{name}*, {which}listed {'in the thread' if live else 'below'}"
        else:
            line = f"{more} for *{name}*"
        if section.more > listed and not digest.links:
            line += ". `notifier search` lists them all."
        if live:
            buttons = controls.actions(controls.follow_buttons(pk))
            self._add(f"end:{pk}", blocks.section(line), *buttons)
        else:
            self._add(f"end:{pk}", *([blocks.section(line)] if section.more else []))
        for shown in range(_LEAD_CARDS + 1):
            rest = wording.counted(section.total - shown, "more paper" if shown else "paper")
            self._add(f"below:{pk}:{shown}", *context(f"↳ *{rest}* in the thread"))

    def _titles(self, section: Section, listed: int) -> list[list[str]]:
        lines = [f"• {link(title.url, title.title, 140)}" for title in section.rest[:listed]]
        groups = []
        for start in range(0, listed, _TITLES_A_PIECE):
            label = [] if start else [f"*More for {escape(section.heading.name)}*"]
            made = blocks.sections(label + lines[start : start + _TITLES_A_PIECE])
            groups.append([self._add(f"titles:{section.follow_pk}:{start}", *made)])
        return groups

    def _channel_plan(self, sections: Sequence[Section], titles: list[list[str]]) -> Plan:
        """One message with the best card of each follow, and all else in its thread."""
        self._add("others", *context("↳ The other follows are in the thread."))
        led, budget = min(len(sections), _LEAD_SECTIONS), _LEAD_CARDS
        while True:
            shown = _shares(sections[:led], budget)
            lead = [
                "title",
                *(n for s, k in zip(sections, shown, strict=False) for n in _lead(s, k)),
            ]
            lead += ["others", "footer"] if led < len(sections) else ["footer"]
            if blocks.fits(self.blocks(lead)) or not led:
                break
            led, budget = (led - 1, budget) if led > budget else (led, budget - 1)
        groups = []
        for position, section in enumerate(sections):
            if position >= led:
                groups += _groups(section, 0, "head")
            elif shown[position] < len(section.entries) or not section.entries:
                groups += _groups(section, shown[position], "again")
        return Plan([lead, *self._pack(groups + titles)], 1)

    def _footer(self, digest: Digest) -> str:
        change = {
            "person": f"Change that with `{self._command} help`.",
            "channel": f"`{self._command} list here` shows this channel's follows.",
            "webhook": "The follows are set in the follows file.",
        }[self.audience]
        return f"Sent {escape(digest.schedule)}. {change}"


def _groups(section: Section, skipped: int, heading: str) -> list[list[str]]:
    groups = [[f"card:{entry.card.paper.id}"] for entry in section.entries[skipped:]]
    if groups:
        groups[0].insert(0, f"{heading}:{section.follow_pk}")
    return [*groups[:-1], [*(groups[-1] if groups else ()), f"end:{section.follow_pk}"]]


def _lead(section: Section, shown: int) -> list[str]:
    pk, whole = section.follow_pk, 0 < shown == len(section.entries)
    briefs = [f"brief:{entry.card.paper.id}" for entry in section.entries[:shown]]
    return [f"head:{pk}", *briefs, f"end:{pk}" if whole else f"below:{pk}:{shown}"]


def _shares(sections: Sequence[Section], budget: int) -> list[int]:
    """Cards for each section, dealt in turn."""
    turns = [n for rank in range(budget) for n, s in enumerate(sections) if rank < len(s.entries)]
    return [turns[:budget].count(n) for n in range(len(sections))]
