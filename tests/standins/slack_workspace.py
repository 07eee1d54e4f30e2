"""The stand-in workspace's conversations and views, and the Web API methods that act on them."""

import itertools
import re
import time
import uuid
from dataclasses import dataclass, field

from tests.standins import slack_limits as limits

SCOPES = (
    *("commands", "chat:write", "im:write", "users:read", "channels:read", "groups:read"),
    *("channels:history", "groups:history", "im:history"),
)
_GAP = 0.95  # seconds between posts to a conversation; unlike Slack, this allows no burst


@dataclass
class Post:
    to: str  # a member's id for a direct message, a channel's id, or a webhook's name
    channel: str  # the conversation's id
    ts: str
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def thread(self):
        return self.body.get("thread_ts")

    @property
    def key(self):
        """The same for a message and its repeat. None for a webhook's."""
        mark = self.body.get("metadata", {}).get("event_payload")
        return mark and (mark["delivery_id"], mark["part"])

    @property
    def text(self):
        return limits.words(self.body)

    @property
    def papers(self):
        """The ids of the papers that it links to, as cards or as titles."""
        return re.findall(r"arxiv\.org/abs/(\S+)", " ".join(limits.links(self.body)))


@dataclass
class Conversation:
    id: str
    name: str = ""
    kind: str = "channels"  # as its scopes begin: channels, groups or im
    joined: bool = True  # by the bot
    archived: bool = False
    read_only: bool = False
    members: list = field(default_factory=list)
    posts: list = field(default_factory=list)


class Refused(Exception):
    def __init__(self, error, status=200, **extra):
        self.error, self.status, self.extra = error, status, extra


class Workspace:
    def __init__(self, rate):
        self.rate = rate  # whether posts that come too fast are refused
        self.scopes = set(SCOPES)
        self.lag = 0.0  # seconds before a post shows in the history
        self.posts = []  # the ledger of all that was posted, by the bot or by webhook
        self.invalid = []  # why a message or a view was refused
        self.throttled = 0  # posts that came too fast
        self.conversations = {}
        self.timezones = {}  # by member
        self.homes, self.modals = {}, {}  # the latest view, by member
        self._triggers, self._last = {}, {}
        self._serial = itertools.count(1)

    def add_channel(self, name, *, id=None, private=False, **state):
        id = id or f"C0{next(self._serial):08}"
        self.conversations[id] = Conversation(
            id, name, "groups" if private else "channels", **state
        )
        return id

    def direct(self, user):
        """The id of a member's conversation with the bot."""
        id = f"D{user[1:]}"
        return self.conversations.setdefault(id, Conversation(id, kind="im", members=[user])).id

    def posts_to(self, to):
        return [post for post in self.posts if post.to == to]

    def new_trigger(self, user):
        trigger = uuid.uuid4().hex
        self._triggers[trigger] = user
        return trigger

    def _call(self, method, args):
        """chat.postMessage is `_chat_postmessage`, and so on."""
        handler = getattr(self, "_" + method.replace(".", "_").lower(), None)
        if handler is None or "." not in method:
            raise Refused("unknown_method")
        return handler(args)

    def _need(self, scope):
        if scope not in self.scopes:
            raise Refused("missing_scope", needed=scope)

    def _conversation(self, given, *, by_name=False, joined=True):
        named = (c for c in self.conversations.values() if by_name and f"#{c.name}" == given)
        found = self.conversations.get(given) or next(named, None)
        if found is None or (found.kind == "groups" and not found.joined):
            raise Refused("channel_not_found")
        if joined and not found.joined:
            raise Refused("not_in_channel")
        return found

    def _check(self, message, status=200):
        blocks = message.get("blocks", [])
        if not message.get("text") and not blocks:
            problems, error = ["no text"], "no_text"
        elif limits.too_long(blocks) or len(message.get("text", "")) > 40_000:
            problems, error = ["too long"], "msg_blocks_too_long"
        else:
            problems, error = limits.problems(blocks), "invalid_blocks"
        if problems:
            self.invalid += problems
            raise Refused(error, status)

    def _record(self, to, channel, message):
        if self.rate and time.monotonic() < self._last.get(channel, -_GAP) + _GAP:
            self.throttled += 1
            raise Refused("ratelimited", 429)
        post = Post(to, channel, f"{int(time.time())}.{next(self._serial):06}", message)
        self._last[channel] = post.at
        self.posts.append(post)
        return post

    def _auth_test(self, args):
        return {"team": "Example Lab", "user": "papers", "team_id": "T01", "user_id": "U0BOT"}

    def _chat_postmessage(self, args):
        self._need("chat:write")
        place = self._conversation(args["channel"], by_name=True)
        if place.archived or place.read_only:
            raise Refused("is_archived" if place.archived else "restricted_action")
        self._check(args)
        if args.get("thread_ts") not in (None, *(post.ts for post in place.posts)):
            raise Refused("cannot_reply_to_message")
        post = self._record(place.members[0] if place.kind == "im" else place.id, place.id, args)
        place.posts.append(post)
        return {"channel": place.id, "ts": post.ts}

    def _conversations_open(self, args):
        self._need("im:write")
        if not re.fullmatch(r"[UW]\w+", args["users"]):
            raise Refused("user_not_found")
        return {"channel": {"id": self.direct(args["users"])}}

    def _conversations_info(self, args):
        place = self._conversation(args["channel"], joined=False)
        self._need(f"{place.kind}:read")
        state = {"is_member": place.joined, "is_archived": place.archived}
        return {"channel": {"id": place.id, "name": place.name, **state}}

    def _conversations_members(self, args):
        place = self._conversation(args["channel"], joined=False)
        self._need(f"{place.kind}:read")
        return _page("members", place.members, args)

    def _conversations_history(self, args):
        return self._read(args, lambda posts: [p for p in reversed(posts) if not p.thread])

    def _conversations_replies(self, args):
        page = self._read(args, lambda posts: [p for p in posts if args["ts"] in (p.ts, p.thread)])
        if all(post.ts != args["ts"] for post in self.conversations[args["channel"]].posts):
            raise Refused("thread_not_found")
        return page

    def _read(self, args, choose):
        place = self._conversation(args["channel"])
        self._need(f"{place.kind}:history")
        messages = []
        for post in choose([p for p in place.posts if p.at + self.lag <= time.monotonic()]):
            metadata = dict(post.body.get("metadata", {}))
            if str(args.get("include_all_metadata")).lower() not in ("1", "true"):
                metadata.pop("event_payload", None)
            if float(post.ts) > float(args.get("oldest", 0)):
                messages.append({"ts": post.ts} | ({"metadata": metadata} if metadata else {}))
        return _page("messages", messages, args)

    def _users_conversations(self, args):
        self._need("channels:read")
        kinds = ["channels"]
        if "private_channel" in args.get("types", ""):
            self._need("groups:read")
            kinds.append("groups")
        joined = [c for c in self.conversations.values() if c.joined and c.kind in kinds]
        return _page("channels", [{"id": c.id, "name": c.name} for c in joined], args)

    def _users_info(self, args):
        self._need("users:read")
        user = args["user"]
        zone = self.timezones.get(user, "UTC")
        return {"user": {"id": user, "real_name": f"Member {user}", "tz": zone}}

    def _view(self, args):
        if problems := limits.view_problems(args["view"]):
            self.invalid += problems
            raise Refused("invalid_arguments")
        return args["view"]

    def _views_publish(self, args):
        self.homes[args["user_id"]] = self._view(args)
        return {}

    def _views_open(self, args):
        if (user := self._triggers.pop(args["trigger_id"], None)) is None:
            raise Refused("invalid_trigger_id")
        self.modals[user] = self._view(args) | {"id": f"V{next(self._serial)}"}
        return {"view": self.modals[user]}

    def _views_update(self, args):
        for user, view in self.modals.items():
            if view["id"] == args["view_id"]:
                self.modals[user] = self._view(args) | {"id": view["id"]}
                return {}
        raise Refused("not_found")


def _page(name, items, args):
    start = int(args.get("cursor") or 0)
    end = start + min(int(args.get("limit", 100)), 200)
    cursor = str(end) if end < len(items) else ""
    return {name: items[start:end], "response_metadata": {"next_cursor": cursor}}
