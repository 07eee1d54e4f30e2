"""Block Kit pieces that keep to Slack's limits, and in which foreign text stays text."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from notifier.channels.wording import clip, web_url
from notifier.typed import INVISIBLE

Block = dict[str, Any]

MAX_BLOCKS = 50
# Slack has an undocumented total for a message, reported from about 11,000 characters on.
MAX_SIZE = 10_000
MAX_TEXT = 3000

_REFERENCE = re.compile(r"<(?=[!@#]|[a-z][a-z0-9+.-]{0,20}:\S)", re.IGNORECASE)
_BROADCAST = re.compile(r"@(?=here|channel|everyone|group)", re.IGNORECASE)
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_EMOJI = re.compile(r":(?=[a-z_+-][\w+-]{0,40}:|100:)")
# mrkdwn has no escape for its own marks, so they give way to characters that look the same.
_MARKS = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "*": "∗", "~": "∼", "`": "ʼ", "|": "∣"}
)


def inert(text: str) -> str:
    """For fields that Slack does not parse. It cannot ping where a client quotes it either."""
    return _BROADCAST.sub("@\u2060", _REFERENCE.sub("‹", INVISIBLE.sub("", text)))


def escape(text: str, limit: int = 300) -> str:
    """For mrkdwn: at most `limit` characters, which format nothing, link nowhere, ping nobody."""
    safe = _EMOJI.sub(":\u2060", _EMPHASIS.sub("ˍ", inert(text[: limit + 1]))).translate(_MARKS)
    if len(safe) <= limit:
        return safe
    return re.sub(r"&[a-z]*$", "", safe[: limit - 1]).rstrip() + "…"


def linkable(url: str | None) -> str | None:
    """A web address that cannot break out of mrkdwn's `<url|label>`."""
    return None if re.search("[<>|]", url or "") else web_url(url)


def link(url: str | None, label: str, limit: int = 300) -> str:
    text = escape(" ".join(label.split()), limit)
    return f"<{target.replace('&', '&amp;')}|{text}>" if (target := linkable(url)) else text


def plain(text: str, limit: int = MAX_TEXT) -> Block:
    return {"type": "plain_text", "text": clip(inert(text).strip(), limit) or "–", "emoji": False}


def mrkdwn(markup: str) -> Block:
    # Without `verbatim`, Slack turns a bare @here or #name into a mention.
    return {"type": "mrkdwn", "text": markup or "–", "verbatim": True}


def header(text: str) -> Block:
    return {"type": "header", "text": plain(text, 150)}


def section(markup: str, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": mrkdwn(markup)} | (
        {"accessory": accessory} if accessory else {}
    )


def sections(lines: Iterable[str]) -> list[Block]:
    """Lines of mrkdwn, in as few sections as hold them."""
    texts: list[str] = []
    for line in lines:
        if texts and len(texts[-1]) + len(line) < MAX_TEXT:
            texts[-1] += f"\n{line}"
        else:
            texts.append(line)
    return [section(text) for text in texts]


def context(*lines: str) -> list[Block]:
    """Small grey lines of mrkdwn. Empty ones are left out, and so is an empty block."""
    text = "\n".join(filter(None, lines))
    return [{"type": "context", "elements": [mrkdwn(text)]}] if text else []


def divider() -> Block:
    return {"type": "divider"}


def size(blocks: Sequence[Block]) -> int:
    """In UTF-16 units, which is never less than Slack can count."""
    text = json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))
    return len(text.encode("utf-16-le", "replace")) // 2


def fits(blocks: Sequence[Block]) -> bool:
    return len(blocks) <= MAX_BLOCKS and size(blocks) <= MAX_SIZE


def message(text: str, blocks: Sequence[Block] = ()) -> dict[str, Any]:
    """The fields that every message has. Notifications and screen readers use `text`."""
    fields = {"text": escape(text, MAX_TEXT), "unfurl_links": False, "unfurl_media": False}
    return fields | {"parse": "none"} | ({"blocks": list(blocks)} if blocks else {})
