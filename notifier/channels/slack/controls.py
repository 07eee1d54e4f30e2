"""Buttons and menus. A value reads `verb argument`, and confers no right: the app checks who
pressed it, and where."""

from collections.abc import Iterable

from notifier.channels.slack.blocks import Block, plain


def button(label: str, verb: str, argument: object = "", style: str = "") -> Block:
    value = f"{verb} {argument}".strip()
    made = {"type": "button", "action_id": verb, "text": plain(label, 75), "value": value}
    return made | ({"style": style} if style else {})


def actions(buttons: Iterable[Block]) -> list[Block]:
    """Slack wants each action_id to be unique within its block."""
    row = [b | {"action_id": f"{b['action_id']}.{n}"} for n, b in enumerate(buttons)]
    return [{"type": "actions", "elements": row}] if row else []


def follow_menu(follow_pk: int) -> Block:
    choices = (("Refine…", "refine"), ("Unfollow", "drop"))
    options = [{"text": plain(label), "value": f"{verb} {follow_pk}"} for label, verb in choices]
    return {"type": "overflow", "action_id": "menu", "options": options}


def follow_buttons(follow_pk: int) -> list[Block]:
    return [button("Refine…", "refine", follow_pk), button("Unfollow", "drop", follow_pk)]


def read(action: Block) -> tuple[str, str]:
    """The verb and the argument of what was pressed."""
    value = (action.get("selected_option") or action).get("value") or ""
    verb, _, argument = str(value).partition(" ")
    return verb, argument
