"""Slack's documented limits on blocks, and what in a message would ping or link."""

import json
import re

TOTAL = 11_000  # undocumented; the lowest report of msg_blocks_too_long is a little above
_KINDS = {"header", "section", "context", "actions", "divider", "rich_text", "input"}


def walk(node):
    """Every object in a payload."""
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from walk(child)


def words(payload):
    """All text that a payload shows."""
    found = (node.get("text") for node in walk(payload))
    return "\n".join(text for text in found if isinstance(text, str))


def too_long(blocks):
    return len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > TOTAL


def problems(blocks, most=50):
    found = []

    def within(what, items, high, low=1):
        if not low <= len(items) <= high:
            found.append(f"{what} has {len(items)}, not {low} to {high}")

    def label(what, text, high):
        if text.get("type") != "plain_text":
            found.append(f"{what} is not plain_text")
        within(what, text.get("text", ""), high)

    within("blocks", blocks, most, 0)
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    if len(set(ids)) < len(ids):
        found.append("a block_id is used twice")
    for block in blocks:
        if block.get("type") not in _KINDS:
            found.append(f"unknown block {block.get('type')}")
        ids = [node["action_id"] for node in walk(block) if "action_id" in node]
        if len(set(ids)) < len(ids):
            found.append("an action_id is used twice in a block")
    for node in walk(blocks):
        for key, high in (("block_id", 255), ("action_id", 255), ("url", 3000)):
            within(key, node.get(key, "x"), high)
        match node.get("type"):
            case "mrkdwn" | "plain_text":
                within("text", node["text"], 3000)
            case "text":
                within("rich text", node["text"], 12_000)
            case "header":
                label("header", node["text"], 150)
            case "context":
                within("context", node["elements"], 10)
            case "actions":
                within("actions", node["elements"], 25)
            case "button":
                label("button", node["text"], 75)
                within("value", node.get("value", "x"), 2000)
            case "overflow" | "static_select":
                within("options", node["options"], 5 if node["type"] == "overflow" else 100)
                for option in node["options"]:
                    label("option", option["text"], 75)
                    within("option value", option["value"], 150)
            case "input":
                label("label", node["label"], 2000)
            case "plain_text_input":
                within("initial_value", node.get("initial_value", ""), 3000, 0)
                if "placeholder" in node:
                    label("placeholder", node["placeholder"], 150)
    return found


def view_problems(view):
    found = problems(view["blocks"], 100)
    if len(view.get("private_metadata", "")) > 3000:
        found.append("private_metadata is over 3000")
    if view["type"] == "modal":
        labels = [view["title"], *(view[key] for key in ("submit", "close") if key in view)]
        found += ["a modal's label is over 24" for text in labels if len(text["text"]) > 24]
        if "submit" not in view and any(block["type"] == "input" for block in view["blocks"]):
            found.append("a modal with inputs needs submit")
    return found


def _parsed(message):
    """Each text that Slack parses, and whether it also parses bare names."""
    yield message.get("text", ""), bool(message.get("link_names"))
    for node in walk(message.get("blocks", [])):
        if node.get("type") == "mrkdwn":
            yield node["text"], not node.get("verbatim")


def pings(message):
    found = [
        n["type"] for n in walk(message) if n.get("type") in ("user", "usergroup", "broadcast")
    ]
    for text, bare in _parsed(message):
        found += re.findall(r"<[!@][^>]*>", text) + (re.findall(r"@\w+", text) if bare else [])
    return found


def links(message):
    """The target of every link."""
    found = [node["url"] for node in walk(message.get("blocks", [])) if "url" in node]
    for text, _ in _parsed(message):
        found += re.findall(r"<([^!@#>|][^>|]*)[^>]*>", text)
    return found
