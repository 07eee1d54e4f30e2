"""Commands that only look."""

import re

from notifier.answers.ask import ask as answer_about
from notifier.channels import wording
from notifier.channels.breaker import trouble_key
from notifier.channels.slack import cards, controls
from notifier.channels.slack.blocks import context, escape, link, section, sections
from notifier.clock import day_of
from notifier.digests.cards import load_titles
from notifier.digests.explain import explain
from notifier.digests.standing import standings
from notifier.errors import InputError
from notifier.follows import following
from notifier.follows.specs import checked_spec
from notifier.follows.subscribers import Subscriber
from notifier.papers.ids import parse_id
from notifier.slackapp import showing
from notifier.slackapp.caller import Caller, is_channel
from notifier.slackapp.parsing import VERBS, Command
from notifier.slackapp.replies import Reply, say
from notifier.store import papers, state
from notifier.topics import matching
from notifier.topics.spec import TopicSpec
from notifier.topics.trending import trending as rising

_PAGE = 12  # follows
_WHY_LINES = 15
_TOPIC_WORDS = 12  # how far into a question a topic's name is looked for
_SEPARATED = re.compile(r'"([^"]+)"[:,]? ?(.*)|(.+?)(?:: | ?\| ?| [–—] | --? )(.*)')


def listing(caller: Caller, command: Command) -> Reply:
    page = int(command.argument) if re.fullmatch("[0-9]{1,3}", command.argument) else 0
    subscriber = caller.subscriber(command.here)
    with caller.library.db.read() as conn:
        own = following.of(conn, subscriber.pk) if subscriber else []
    if not (subscriber and own):
        raise caller.nothing_yet(command.here)
    text = f"{'This channel has' if command.here else 'You have'} "
    text += f"{wording.counted(len(own), 'follow')}. Digests come {subscriber.when}."
    paused = "" if subscriber.status == "active" else " They are paused."
    verb = "list-here" if command.here else "list"
    return say(text + paused, *showing.follow_rows(own, page, _PAGE, verb))


def preview(caller: Caller, command: Command) -> Reply:
    spec = checked_spec(command.argument, command.kind)
    buttons = [showing.follow_button("Follow this topic", spec, False, "primary")]
    if caller.in_channel:
        buttons.append(showing.follow_button("Follow for this channel", spec, True))
    shown = showing.topic(caller, spec, command.here)
    return Reply(f"A preview of {spec.name}", [*shown, *controls.actions(buttons)])


def trending(caller: Caller, command: Command) -> Reply:
    matching.match(caller.library, caller.clock())
    if not (trends := rising(caller.library, day_of(caller.clock()))):
        return say("No topic is clearly rising. It takes eight weeks of stored papers to tell.")
    rows = [
        section(
            f"*{escape(trend.name)}*\n{cards.momentum_line(trend.momentum)}",
            showing.follow_button("Follow", TopicSpec(trend.name), command.here),
        )
        for trend in trends
    ]
    return say("These topics are rising fastest.", *rows)


def why(caller: Caller, command: Command) -> Reply:
    paper_id = parse_id(command.argument)
    if not (concerned := _concerned(caller, command.here)):
        raise caller.nothing_yet(command.here)
    matching.match(caller.library, caller.clock())
    with caller.library.db.read() as conn:
        found = [explain(conn, subscriber, paper_id, caller.clock()) for subscriber in concerned]
    lines = [f"*{escape(found[0].title)}* ({paper_id})"]
    for subscriber, each in zip(concerned, found, strict=True):
        lines.append(f"*{_whose(subscriber)}:* {escape(each.verdict, 1000)}")
        ranked = sorted(each.follows, key=lambda line: ": matches (" not in line)
        lines += [f"• {escape(line, 500)}" for line in ranked[:_WHY_LINES]]
        if len(ranked) > _WHY_LINES:
            lines.append(f"• and {len(ranked) - _WHY_LINES} more follows")
    return Reply(found[0].verdict, sections(lines))


def status(caller: Caller, command: Command) -> Reply:
    concerned = _concerned(caller, command.here)
    with caller.library.db.read() as conn:
        found = standings(conn, concerned, caller.clock())
        trouble = state.get(conn, trouble_key("slack"), {}).get("detail")
    if not found:
        raise caller.nothing_yet(command.here)
    made = []
    for each in found:
        head = f"*{_whose(each.subscriber)}* · {wording.counted(each.follows, 'follow')}"
        made += sections([head, *showing.standing_lines(each)])
    if trouble:
        made.append(section(f"*Delivery to Slack is paused.* {escape(trouble, 1200)}"))
    return Reply(found[0].why_nothing or f"Digests come {found[0].subscriber.when}.", made)


def ask(caller: Caller, command: Command) -> Reply:
    spec, question = _topic_and_question(caller, command.argument)
    answer = answer_about(caller.library, spec, question, caller.clock())
    with caller.library.db.read() as conn:
        titles = load_titles(conn, papers.pks_of(conn, answer.citations).values())
    by_id = {title.id: title for title in titles.values()}
    cited = [by_id[paper_id] for paper_id in answer.citations if paper_id in by_id]
    marks = {title.id: link(title.url, f"[{n}]") for n, title in enumerate(cited, 1)}
    lines = [f"*{escape(spec.name)}:* {escape(question, 600)}"]
    for part in answer.parts:
        quote = "> " if part.ids and not answer.written else ""
        sources = "".join(f" {marks[i]}" for i in part.ids if i in marks)
        lines.append(f"\n{quote}{escape(' '.join(part.text.split()), 2000)}{sources}")
    made = sections(lines)
    for start in range(0, len(cited), 8):
        numbered = enumerate(cited[start : start + 8], start + 1)
        made += context(*(f"[{n}] {link(t.url, t.title, 200)}" for n, t in numbered))
    written = "Written by a language model from these papers, and it can be wrong."
    made += context(written if answer.written else "", escape(answer.notice))
    return Reply(f"An answer about {spec.name}", made)


def _topic_and_question(caller: Caller, text: str) -> tuple[TopicSpec, str]:
    """The topic ends at a colon, or is a follow or a catalogue topic that the text starts with."""
    catalogue, concerned = caller.library.catalogue, _concerned(caller, here=False)
    with caller.library.db.read() as conn:

        def followed(name: str) -> TopicSpec | None:
            named = (following.named(conn, catalogue, s.pk, TopicSpec(name)) for s in concerned)
            return next((follow.spec for follow in named if follow), None)

        if split := _SEPARATED.fullmatch(text):
            name, question = (split[1], split[2]) if split[1] else (split[3], split[4])
            return followed(name) or checked_spec(name), question
        words = text.split()
        for count in range(min(len(words) - 1, _TOPIC_WORDS), 0, -1):
            name = " ".join(words[:count]).rstrip(",")
            if spec := followed(name) or (catalogue.find(name) and checked_spec(name)):
                return spec, " ".join(words[count:])
        own = {f.spec for s in concerned for f in following.of(conn, s.pk)}
    if len(own) == 1:
        return own.pop(), text
    raise InputError(f"Put a colon after the topic, like: {caller.slash} ask {VERBS['ask']}")


def _concerned(caller: Caller, here: bool) -> list[Subscriber]:
    """The channel alone, or the person together with the channel that they are in."""
    places = [True] if here else [False, True] if caller.in_channel else [False]
    return [subscriber for place in places if (subscriber := caller.subscriber(place))]


def _whose(subscriber: Subscriber) -> str:
    return "This channel" if is_channel(subscriber) else "You"
