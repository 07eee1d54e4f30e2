"""Modals: refining a follow, adding one, and changing the schedule."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from notifier.channels.slack.blocks import MAX_TEXT, Block, context, escape, plain, section
from notifier.errors import InputError
from notifier.follows.limits import MAX_PAPERS
from notifier.follows.schedule import DEFAULT, Schedule
from notifier.follows.specs import checked_spec
from notifier.slackapp import changes
from notifier.slackapp.caller import Caller, is_channel
from notifier.slackapp.parsing import Command, read_subject
from notifier.slackapp.replies import Reply
from notifier.typed import tidy

TITLES = {"refine": "Refine a follow", "add": "Follow a topic", "reschedule": "Your schedule"}
_LISTS = {
    "include": ("Always include", "Papers with one of these phrases. One on each line."),
    "exclude": ("Never include", "Papers with one of these phrases. One on each line."),
    "categories": ("Only in these categories", "Like cs.CL, cs.LG. Empty means any."),
    "examples": ("Example papers", "arXiv ids or links of papers that are spot on."),
}


class Mistakes(Exception):
    def __init__(self, by_field: dict[str, str]) -> None:
        self.by_field = by_field


def placeholder(kind: str, text: str = "Loading…") -> Block:
    return {"type": "modal", "title": plain(TITLES[kind]), "blocks": [section(escape(text, 1000))]}


def form(caller: Caller, kind: str, argument: str) -> Block:
    if kind == "refine":
        made = _refine_form(caller, argument)
    elif kind == "add":
        made = [_input("subject", "Topic", "Any words, or: author Grace Example, category cs.CL")]
    else:
        subscriber = caller.subscriber(here=False)
        hint = "Like weekly mon,thu 9am, or daily 08:00, or instant. In your Slack time zone."
        made = [
            _input("schedule", "When", hint, str(subscriber.schedule if subscriber else DEFAULT))
        ]
    # A submission does not say where its modal was opened.
    origin = [caller.user, caller.channel, caller.channel_name, caller.response_url, argument]
    return placeholder(kind) | {
        "callback_id": kind,
        "private_metadata": json.dumps(origin),
        "submit": plain("Follow" if kind == "add" else "Save"),
        "blocks": made,
    }


def origin(view: Block, user: str) -> tuple[str, str, str, str]:
    """The channel, its name, the response URL and the argument, if this person opened the view."""
    match json.loads(view.get("private_metadata") or "null"):
        case [opener, str(channel), str(name), str(url), str(argument)] if opener == user:
            return channel, name, url, argument
    raise InputError("This form was opened by someone else.")


def read(view: Block, argument: str) -> Callable[[Caller], Reply]:
    """What a submission asks for, or Mistakes. It is part of the acknowledgement, so it is pure."""
    values: dict[str, Any] = {}
    mistakes = {}
    for name, inputs in view["state"]["values"].items():
        try:
            values[name] = _value(name, inputs["value"].get("value") or "")
        except InputError as error:
            mistakes[name] = plain(str(error), 300)["text"]
    if mistakes:
        raise Mistakes(mistakes)
    if view["callback_id"] == "add":
        return partial(changes.follow, command=values["subject"])
    if view["callback_id"] == "reschedule":
        return partial(changes.schedule, command=values["schedule"])
    size = values.pop("size")
    return partial(changes.refine, follow_pk=argument, fields=values, max_papers=size)


def _value(name: str, text: str) -> Any:
    if name in _LISTS:
        lines: dict[str, Any] = {name: text.splitlines()}
        return getattr(checked_spec("any", **lines), name)
    if name == "subject":
        kind, subject = read_subject(text)
        return Command("follow", checked_spec(subject, kind).name, kind=kind)
    if name == "schedule":
        return Command("schedule", str(Schedule.parse(text)))
    number = tidy(text)
    if name == "size" and number.isdecimal() and len(number) < 5 and 1 <= int(number) <= MAX_PAPERS:
        return int(number)
    raise InputError(f"Write a number from 1 to {MAX_PAPERS}.")


def _refine_form(caller: Caller, follow_pk: str) -> list[Block]:
    subscriber, follow = caller.follow(follow_pk)
    whose = "this channel" if is_channel(subscriber) else "you"
    made = [section(f"*{escape(follow.name)}*, for {whose}")]
    for name in _LISTS if follow.spec.kind == "topic" else ["categories"]:
        label, hint = _LISTS[name]
        text = (", " if name == "categories" else "\n").join(getattr(follow.spec, name))
        if len(text) > MAX_TEXT:  # showing a part would lose the rest on saving
            made += context(f"“{label}” is too long to edit in Slack, and stays as it is.")
        else:
            field = _input(name, label, hint, text, multiline=name != "categories")
            made.append(field | {"optional": True})
    hint = "Cards in a digest, for all follows together. Other papers are listed by title."
    return [*made, _input("size", "Digest size", hint, str(subscriber.max_papers))]


def _input(name: str, label: str, hint: str, text: str = "", multiline: bool = False) -> Block:
    element = {"type": "plain_text_input", "action_id": "value", "multiline": multiline}
    return {
        "type": "input",
        "block_id": name,
        "label": plain(label),
        "hint": plain(hint),
        "element": element | ({"initial_value": text} if text else {}),
    }
