"""Commands and buttons that change something. Repeating one changes nothing more."""

import logging
from dataclasses import replace
from typing import Any

from notifier import pipeline
from notifier.channels.slack import controls
from notifier.channels.slack.blocks import context
from notifier.channels.wording import clip
from notifier.digests.standing import standings
from notifier.follows import feedback, following, subscribers
from notifier.follows.following import Follow
from notifier.follows.schedule import Schedule
from notifier.follows.specs import checked_spec
from notifier.follows.subscribers import Status, Subscriber
from notifier.papers.tex import readable
from notifier.slackapp import showing
from notifier.slackapp.caller import Caller, is_channel
from notifier.slackapp.parsing import Command
from notifier.slackapp.replies import Reply, say
from notifier.store import papers
from notifier.topics.names import name_key
from notifier.topics.spec import TopicSpec
from notifier.typed import closest, quoted

log = logging.getLogger(__name__)


def follow(caller: Caller, command: Command) -> Reply:
    spec, library = checked_spec(command.argument, command.kind), caller.library
    if command.here:
        caller.check_postable()
    subscriber = caller.enrol(command.here)
    with caller.changing(subscriber) as change:
        made, new = following.follow(
            change.conn, library.catalogue, subscriber.pk, spec, caller.clock()
        )
        if subscriber.status != Status.PAUSED:  # asking for papers undoes a refusal
            subscribers.resume(change.conn, subscriber, caller.clock())
        if new:
            change.announcement = f"added “{showing.title(made.spec)}” to this channel's follows."
            change.undo = lambda conn: following.unfollow(conn, made)
    who, ending = ("This channel", "s") if command.here else ("You", "")
    text = f"{who} {'now' if new else 'already'} follow{ending} “{showing.title(made.spec)}”."
    if subscriber.status == Status.PAUSED:
        text += f" Digests are paused until {caller.usage('resume', command.here)}."
    else:
        first = "" if subscriber.digests else ", and the first as soon as a paper matches"
        text += f" Digests come {subscriber.when}{first}."
    try:
        shown = showing.topic(caller, made.spec, command.here)
    except Exception:  # the follow is made, and the reply must say so
        log.exception("Cannot preview a new follow")
        shown = context("Its recent papers cannot be shown just now.")
    return say(text, *shown, *controls.actions(controls.follow_buttons(made.pk)))


def unfollow(caller: Caller, command: Command) -> Reply:
    subscriber = caller.subscriber(command.here)
    own: list[Follow] = []
    if subscriber:
        with caller.library.db.read() as conn:
            own = following.of(conn, subscriber.pk)
            spec = TopicSpec(command.argument, command.kind)
            found = following.named(conn, caller.library.catalogue, subscriber.pk, spec)
        # An author or a category can be named without its kind.
        alike = [f for f in own if name_key(f.name) == name_key(command.argument)]
        if found := found or next(iter(alike if command.kind == "topic" else ()), None):
            return _end(caller, subscriber, found)
    text = "This channel does not" if command.here else "You do not"
    text += f" follow {quoted(command.argument)}."
    names = {f.name.lower(): f for f in own}
    if meant := names.get(closest(command.argument.lower(), names, 0.6) or ""):
        button = controls.button(f"Unfollow {meant.name}", "drop", meant.pk)
        return say(f"{text} Did you mean “{meant.name}”?", *controls.actions([button]))
    elsewhere = ' For a follow of this channel, add "here".' * (
        caller.in_channel and not command.here
    )
    return say(f"{text} See {caller.usage('list', command.here)}.{elsewhere}")


def drop(caller: Caller, follow_pk: str) -> Reply:
    return _end(caller, *caller.follow(follow_pk))


def _end(caller: Caller, subscriber: Subscriber, gone: Follow) -> Reply:
    name, here = showing.title(gone.spec), is_channel(subscriber)
    with caller.changing(subscriber) as change:
        following.unfollow(change.conn, gone)
        change.announcement = f"removed “{name}” from this channel's follows."
    again = controls.actions([showing.follow_button("Follow again", gone.spec, here)])
    return say(
        f"{'This channel no longer follows' if here else 'You unfollowed'} “{name}”.", *again
    )


def schedule(caller: Caller, command: Command) -> Reply:
    if not command.argument:
        now = _existing(caller, command.here).when
        example = caller.usage("schedule weekly mon 9am", command.here)
        return say(f"Digests come {now}. Change that like this: {example}")
    wanted = Schedule.parse(command.argument)
    subscriber = caller.enrol(command.here)
    after = replace(subscriber, schedule=wanted, timezone=caller.timezone or subscriber.timezone)
    if after != subscriber:
        with caller.changing(subscriber) as change:
            subscribers.configure(
                change.conn, subscriber, caller.clock(), schedule=wanted, timezone=after.timezone
            )
            change.announcement = f"changed this channel's digests to come {after.when}."
    return say(f"Digests come {after.when}.")


def pause(caller: Caller, command: Command) -> Reply:
    subscriber = _existing(caller, command.here)
    if subscriber.status in (Status.ACTIVE, Status.REFUSED):
        with caller.changing(subscriber) as change:
            subscribers.stop(change.conn, subscriber.pk, Status.PAUSED)
            change.announcement = "paused this channel's digests."
    return say(f"Digests are paused. {caller.usage('resume', command.here)} catches up.")


def resume(caller: Caller, command: Command) -> Reply:
    subscriber = _existing(caller, command.here)
    if command.here:
        caller.check_postable()
    if subscriber.status != Status.ACTIVE:
        with caller.changing(subscriber) as change:
            subscribers.resume(change.conn, subscriber, caller.clock())
            change.announcement = "resumed this channel's digests."
    return say(f"Digests are on. They come {subscriber.when}.")


def digest(caller: Caller, command: Command) -> Reply:
    subscriber = _existing(caller, command.here)
    if subscriber.status == Status.ACTIVE:
        composed, report = pipeline.send_now(caller.library, caller.clock, subscriber.pk)
        if report.errors:
            return say(f"The digest could not be delivered yet. {report.errors[0]}")
        if report.sent:
            return say("The digest is posted." if command.here else "Your digest is sent, by DM.")
        return say("The digest is on its way." if composed else "There is nothing new to send.")
    with caller.library.db.read() as conn:
        why = standings(conn, [subscriber], caller.clock())[0].why_nothing
    return say(f"{why} {caller.usage('resume', command.here)} starts digests again.")


def judge(caller: Caller, about: str, liked: bool) -> Reply:
    follow_pk, _, paper_id = about.partition(" ")
    subscriber, judged = caller.follow(follow_pk)
    with caller.changing(subscriber) as change:
        conn, catalogue = change.conn, caller.library.catalogue
        taught = feedback.give(
            conn, catalogue, subscriber.pk, paper_id, liked, caller.clock(), judged.pk
        )
        (paper,) = papers.by_pk(conn, papers.pks_of(conn, [paper_id]).values()).values()
        effect = f"{'more' if liked else 'fewer'} papers like “{clip(readable(paper.title), 150)}”"
        if any(paper_id not in (f.spec.liked if liked else f.spec.disliked) for f in taught):
            change.announcement = f"asked for {effect}."
    return say(f"“{judged.name}” will bring {effect}.")


def refine(caller: Caller, follow_pk: str, fields: dict[str, Any], max_papers: int) -> Reply:
    subscriber, refined = caller.follow(follow_pk)
    spec = replace(refined.spec, **fields)
    with caller.changing(subscriber) as change:
        if max_papers != subscriber.max_papers:
            subscribers.configure(change.conn, subscriber, caller.clock(), max_papers=max_papers)
            change.announcement = f"set this channel's digest size to {max_papers}."
        if spec != refined.spec:
            following.redefine(change.conn, caller.library.catalogue, refined, spec, caller.clock())
            also = change.announcement and f" and {change.announcement}"
            change.announcement = f"refined this channel's follow “{refined.name}”{also or '.'}"
    return say(f"“{refined.name}” is saved.", *showing.topic(caller, spec, is_channel(subscriber)))


def _existing(caller: Caller, here: bool) -> Subscriber:
    if subscriber := caller.subscriber(here):
        return subscriber
    raise caller.nothing_yet(here)
