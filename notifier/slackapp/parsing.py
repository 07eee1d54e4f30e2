"""Reading what follows the slash command, as Slack and people's keyboards deliver it."""

import re
from dataclasses import dataclass

from notifier.errors import InputError
from notifier.papers.categories import resolve
from notifier.topics.spec import Kind
from notifier.typed import INVISIBLE, closest, keyword, quoted, tidy

MAX_COMMAND = 4000  # characters

# Each verb, with an example of its argument if it needs one.
VERBS = {
    "follow": "Speculative Decoding",
    "unfollow": "Speculative Decoding",
    "preview": "Speculative Decoding",
    "ask": "Speculative Decoding: what is new this week?",
    "why": "2607.15810",
    **dict.fromkeys(("schedule", "list", "digest", "pause", "resume"), ""),
    **dict.fromkeys(("trending", "status", "help"), ""),
}
_SYNONYMS = {
    **dict.fromkeys(("subscribe", "add", "watch"), "follow"),
    **dict.fromkeys(("unsubscribe", "remove", "delete"), "unfollow"),
    **dict.fromkeys(("ls", "follows", "following"), "list"),
    **dict.fromkeys(("", "h"), "help"),
    "search": "preview",
    "stop": "pause",
    "unpause": "resume",
    "send": "digest",
}
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ESCAPED = re.compile(
    r"<(?P<url>(?:https?://|mailto:|tel:)[^<>|\s]+)(?:\|(?P<label>[^<>]*))?>|&(?:amp|lt|gt);"
)
_HERE = re.compile(
    r"(?:^|,? )(?:(?:(?:in|for|to) )?(?:@|-{1,2}|[–—])?here|<!here(?:\|[^<>]*)?>|\[here\]"
    r"|(?:in|for|to|from) this channel"
    r"|(?:(?:in|for|to|from) )?<(?P<sign>[#@])(?P<id>\w+)(?:\|[^<>]*)?>)[.!]?$",
    re.IGNORECASE,
)
_KIND = re.compile(r"(author|category)(?::? |:|$)(.*)", re.IGNORECASE | re.ASCII)
_QUOTES = str.maketrans({"“": '"', "”": '"', "„": '"', "‘": "'", "’": "'"})
_WRAPPED = re.compile(r"\*([^*]+)\*|_([^_]+)_|<([^<>]+)>")


@dataclass(frozen=True, slots=True)
class Command:
    verb: str
    argument: str = ""
    here: bool = False  # it is about the channel, not the person
    kind: Kind = "topic"


class UnknownVerb(InputError):
    pass


def parse(text: str, slash: str = "/papers", user: str = "", channel: str = "") -> Command:
    """`user` and `channel` are the caller's, the only ones that a command may name."""
    if len(text) > MAX_COMMAND:
        raise InputError(f"The command is longer than {MAX_COMMAND:,} characters. Shorten it.")
    line = tidy(text)
    word, _, rest = line.partition(" ")
    if keyword(word) == slash:  # pasted whole after the command
        word, _, rest = rest.partition(" ")
    verb = keyword(word).strip("-–—:,?!*_")
    verb = _SYNONYMS.get(verb, verb)
    if verb not in VERBS:
        raise UnknownVerb(_unknown(word, verb, slash))
    if verb == "help":
        return Command(verb)
    rest, here = (rest, False) if verb == "ask" else _place(rest, user, channel)
    rest = _unescaped(rest, keep_url=verb == "why").translate(_QUOTES)
    kind: Kind = "topic"
    if verb in ("follow", "unfollow", "preview"):
        kind, rest = read_subject(rest)
    argument = rest.strip() if verb == "ask" else tidy(rest)
    if VERBS[verb] and not argument:
        example = {"author": "author Grace Example", "category": "category cs.CL"}.get(kind)
        raise InputError(f"Say what to {verb}, like: {slash} {verb} {example or VERBS[verb]}")
    if argument and not VERBS[verb] and verb != "schedule" and keyword(argument) != "now":
        raise InputError(
            f'"{verb}" takes nothing but "here", so {quoted(argument)} is not understood. '
            "Nothing was changed."
        )
    return Command(verb, argument, here, kind)


def read_subject(text: str) -> tuple[Kind, str]:
    """`author X`, `category X`, a category's id, or a topic. In quotes, anything is a topic."""
    text = " ".join(text.split())
    if wrapped := _WRAPPED.fullmatch(text):  # bold, italic, or the help's own brackets
        text = next(filter(None, wrapped.groups())).strip()
    named = _KIND.fullmatch(text)
    if named and named[1].lower() == "author":
        return "author", tidy(named[2])
    # "category theory" is a topic, and "category cs.XY" is a mistake to be named.
    if named and (_is_category(named[2]) or "." in named[2] or not named[2]):
        return "category", tidy(named[2])
    if re.fullmatch(r"[\w-]+\.[\w-]+", text) and _is_category(text):
        return "category", text
    return "topic", tidy(text)


def _is_category(text: str) -> bool:
    try:
        return bool(resolve(tidy(text)))
    except InputError:
        return False


def _place(text: str, user: str, channel: str) -> tuple[str, bool]:
    found = _HERE.search(text)
    if found is None:
        return text, False
    if found["id"] and found["id"] not in (user, channel):
        raise InputError(
            "You can change only your own follows and those of the channel you are in. For "
            'another channel, run the command there and end it with "here".'
        )
    return text[: found.start()], found["sign"] != "@"


def _unescaped(text: str, keep_url: bool) -> str:
    """In one pass, so that a typed "&lt;" is not decoded twice."""

    def decode(found: re.Match[str]) -> str:
        if not found["url"]:
            return _ENTITIES[found[0]]
        # Slack links whatever looks like a host, such as llama.cpp; the label is what was typed.
        inner = found["url"] if keep_url or not found["label"] else found["label"]
        return _ESCAPED.sub(decode, inner)

    return INVISIBLE.sub("", _ESCAPED.sub(decode, text))


def _unknown(word: str, verb: str, slash: str) -> str:
    meant = closest(verb, [*VERBS, *_SYNONYMS], 0.65)
    guess = f" Did you mean {slash} {_SYNONYMS.get(meant, meant)}?" if meant else ""
    return f"{quoted(word)} is not a command.{guess}"
