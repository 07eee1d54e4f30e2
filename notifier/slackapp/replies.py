"""What a person is told in answer, and the help."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from notifier.channels.slack import blocks
from notifier.channels.slack.blocks import Block, escape
from notifier.follows.limits import MAX_FOLLOWS, MAX_NAME

_HELP = {
    "follow <topic>": "Get a topic's new papers by direct message. Any words will do.",
    "follow author <name>": "…or an author's",
    "follow category cs.CL": "…or all of an arXiv category",
    "unfollow <name>": "Stop following",
    "list": "Your follows, each with a menu to refine it",
    "preview <topic>": "What a topic would bring, without following it",
    "ask <topic>: <question>": "An answer from the topic's papers, with sources",
    "trending": "Topics on the rise",
    "schedule weekly mon 9am": "Or daily 08:00, or instant, in your Slack time zone",
    "digest": "Send what is new, now",
    "pause": "Hold digests back",
    "resume": "Start again, with all that you missed",
    "why <arXiv id or link>": "Why a paper was or was not sent",
    "status": "The last digest, the next, and why nothing came",
}


@dataclass(frozen=True, slots=True)
class Reply:
    text: str  # plain, for notifications and screen readers
    blocks: list[Block]

    def messages(self) -> Iterator[dict[str, Any]]:
        """Seen by the caller alone. Nearly always one."""
        part: list[Block] = []
        for block in self.blocks:
            if part and not blocks.fits([*part, block]):
                yield self._message(part)
                part = []
            part.append(block)
        yield self._message(part)

    def _message(self, part: list[Block]) -> dict[str, Any]:
        private = {"response_type": "ephemeral", "replace_original": False}
        return blocks.message(self.text, part) | private


def say(text: str, *more: Block) -> Reply:
    return Reply(text, [blocks.section(escape(text, blocks.MAX_TEXT)), *more])


def help_reply(slash: str, lead: str = "") -> Reply:
    lead = lead or "New arXiv papers on the topics you follow."
    lines = [f"`{slash} {escape(usage)}`  {meaning}" for usage, meaning in _HELP.items()]
    notes = blocks.context(
        f"End a command with `here` to apply it to this channel: `{slash} follow RAG here`.",
        f"A name can have {MAX_NAME} characters, and a person or a channel {MAX_FOLLOWS} follows.",
    )
    return say(lead, *blocks.sections(lines), *notes)
