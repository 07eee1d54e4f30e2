"""A loopback Slack workspace: the Web API, response URLs, incoming webhooks and Socket Mode.

    with SlackStandIn(rate=False) as slack:
        channel = slack.add_channel("ml-papers")  # its id; any id like U123 is a member
        hook = slack.add_webhook("lab")  # its URL
        slack.script(429, Answer(error="is_archived"), Fault.ACCEPT_THEN_DROP)  # the next posts
        slack.decide = lambda request: 500 if request.method == "conversations.history" else None
        run_the_product(env=slack.env)
        slack.posts[0].to, slack.posts[0].papers

A fate is None (the usual answer), an HTTP status, an Answer or a Fault. The script is for posts
alone. `decide` is asked about every request that is not scripted, in that request's thread.
tests/standins/slack_member.py types commands and presses buttons.
"""

import itertools
import json
import re
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tests.standins import slack_limits as limits
from tests.standins.loopback import Loopback
from tests.standins.mail import Fault
from tests.standins.slack_socket import SocketServer

SCOPES = (
    *("commands", "chat:write", "im:write", "users:read", "channels:read", "groups:read"),
    *("channels:history", "groups:history", "im:history"),
)
_GAP = 0.95  # seconds between posts to a conversation; unlike Slack, this allows no burst


@dataclass
class Answer:
    status: int = 200
    error: str = ""
    retry_after: int | None = None
    accepts: bool = False  # an error can come after the message was posted


@dataclass
class Request:
    method: str  # of the Web API, or "webhook", or "response_url"
    args: dict
    to: str = ""  # the channel as it was given, or the webhook's name

    @property
    def is_post(self):
        return self.method in ("chat.postMessage", "webhook")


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


class _Refused(Exception):
    def __init__(self, error, status=200, **extra):
        self.answer, self.extra = Answer(status, error, 1 if status == 429 else None), extra


class SlackStandIn(Loopback):
    def __init__(self, *, rate=True, decide=None):
        self.rate, self.decide = rate, decide
        self.scopes = set(SCOPES)
        self.bot_token, self.app_token = "xoxb-stand-in", "xapp-stand-in"
        self.signing_secret = "stand-in-signing-secret"
        self.revoked = False
        self.lag = 0.0  # seconds before a post shows in the history
        self.posts = []  # the ledger of all that was posted, by the bot or by webhook
        self.requests = []
        self.invalid = []  # why a message or a view was refused
        self.throttled = 0  # posts that came too fast
        self.conversations = {}
        self.timezones = {}  # by member
        self.webhooks = {}  # by name: "" or the error that it gives
        self.responses = {}  # by response URL
        self.homes, self.modals = {}, {}  # the latest view, by member
        self._triggers, self._last, self._script = {}, {}, deque()
        self._serial = itertools.count(1)
        self._lock = threading.RLock()

    def __enter__(self):
        self.socket = SocketServer()
        return super().__enter__()

    def close(self):
        self.socket.close()
        super().close()

    @property
    def env(self):
        """For posting, and for commands over HTTP."""
        return {
            "NOTIFIER_SLACK_API_URL": f"{self.url}/api/",
            "NOTIFIER_SLACK_BOT_TOKEN": self.bot_token,
            "NOTIFIER_SLACK_SIGNING_SECRET": self.signing_secret,
        }

    @property
    def socket_env(self):
        return self.env | {"NOTIFIER_SLACK_APP_TOKEN": self.app_token}

    def script(self, *fates):
        self._script.extend(fates)

    def add_channel(self, name, *, id=None, private=False, **state):
        id = id or f"C0{next(self._serial):08}"
        self.conversations[id] = Conversation(
            id, name, "groups" if private else "channels", **state
        )
        return id

    def add_webhook(self, name):
        self.webhooks[name] = ""
        return f"{self.url}/services/{name}"

    def direct(self, user):
        """The id of a member's conversation with the bot."""
        id = f"D{user[1:]}"
        return self.conversations.setdefault(id, Conversation(id, kind="im", members=[user])).id

    def posts_to(self, to):
        return [post for post in self.posts if post.to == to]

    def new_response_url(self):
        url = f"{self.url}/respond/{uuid.uuid4().hex}"
        self.responses[url] = []
        return url

    def new_trigger(self, user):
        trigger = uuid.uuid4().hex
        self._triggers[trigger] = user
        return trigger

    def _serve(self, exchange):
        url, data = urlsplit(exchange.path), exchange.body
        is_json = "json" in exchange.headers.get("Content-Type", "")
        args = json.loads(data) if is_json and data else dict(parse_qsl(data.decode()))
        args |= dict(parse_qsl(url.query))
        token = exchange.headers.get("Authorization", "").removeprefix("Bearer ")
        answer, result = self._answer(url.path, token, args)
        if isinstance(answer, Fault):
            if answer.hangs:
                self._hang()
            return
        ok = answer.status == 200 and not answer.error
        if not ok and not answer.error:
            body = "<html>Something went wrong</html>"
        elif url.path.startswith("/api/"):
            body = json.dumps({"ok": ok, **result} | ({} if ok else {"error": answer.error}))
        else:
            body = answer.error or "ok"
        headers = {"x-oauth-scopes": ",".join(sorted(self.scopes))}
        if answer.retry_after is not None:
            headers["Retry-After"] = answer.retry_after
        exchange.reply(answer.status, body, headers)

    def _answer(self, path, token, args):
        """A Fault, or an Answer with the body of a success."""
        area, _, name = path.strip("/").partition("/")
        method = {"api": name, "services": "webhook", "respond": "response_url"}.get(area, "")
        request = Request(method, args, args.get("channel", "") if area == "api" else name)
        self.requests.append(request)
        with self._lock:
            scripted = request.is_post and bool(self._script)
            fate = self._script.popleft() if scripted else None
        if self.decide and not scripted:
            fate = self.decide(request)
        if isinstance(fate, int):
            fate = Answer(429, "ratelimited", 1) if fate == 429 else Answer(fate)
        if fate is not None and not fate.accepts:
            return fate, {}
        try:
            with self._lock:
                if area == "api":
                    body = self._api(method, token, args)
                else:
                    body = (self._webhook if area == "services" else self._respond)(name, args)
        except _Refused as refused:
            return fate or refused.answer, refused.extra
        return fate or Answer(), body

    def _api(self, method, token, args):
        if not token:
            raise _Refused("not_authed")
        if token != (self.app_token if method == "apps.connections.open" else self.bot_token):
            raise _Refused("invalid_auth")
        if self.revoked:
            raise _Refused("token_revoked")
        handler = getattr(self, "_" + method.replace(".", "_").lower(), None)
        if handler is None or "." not in method:
            raise _Refused("unknown_method")
        return handler(args)

    def _need(self, scope):
        if scope not in self.scopes:
            raise _Refused("missing_scope", needed=scope)

    def _conversation(self, given, *, by_name=False, joined=True):
        named = (c for c in self.conversations.values() if by_name and f"#{c.name}" == given)
        found = self.conversations.get(given) or next(named, None)
        if found is None or (found.kind == "groups" and not found.joined):
            raise _Refused("channel_not_found")
        if joined and not found.joined:
            raise _Refused("not_in_channel")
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
            raise _Refused(error, status)

    def _record(self, to, channel, message):
        if self.rate and time.monotonic() < self._last.get(channel, -_GAP) + _GAP:
            self.throttled += 1
            raise _Refused("ratelimited", 429)
        post = Post(to, channel, f"{int(time.time())}.{next(self._serial):06}", message)
        self._last[channel] = post.at
        self.posts.append(post)
        return post

    def _webhook(self, name, message):
        if error := self.webhooks.get(name, "no_service"):
            raise _Refused(error, 410 if "archived" in error else 404)
        self._check(message, 400)
        self._record(name, name, message)
        return {}

    def _respond(self, name, message):
        uses = self.responses.get(f"{self.url}/respond/{name}")
        if uses is None or len(uses) >= 5:
            self.invalid.append("a response URL is used up")
            raise _Refused("used_url", 404)
        self._check(message, 400)
        uses.append(message)
        return {}

    def _auth_test(self, args):
        return {"team": "Example Lab", "user": "papers", "team_id": "T01", "user_id": "U0BOT"}

    def _apps_connections_open(self, args):
        return {"url": self.socket.url}

    def _chat_postmessage(self, args):
        self._need("chat:write")
        place = self._conversation(args["channel"], by_name=True)
        if place.archived or place.read_only:
            raise _Refused("is_archived" if place.archived else "restricted_action")
        self._check(args)
        if args.get("thread_ts") not in (None, *(post.ts for post in place.posts)):
            raise _Refused("cannot_reply_to_message")
        post = self._record(place.members[0] if place.kind == "im" else place.id, place.id, args)
        place.posts.append(post)
        return {"channel": place.id, "ts": post.ts}

    def _conversations_open(self, args):
        self._need("im:write")
        if not re.fullmatch(r"[UW]\w+", args["users"]):
            raise _Refused("user_not_found")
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
            raise _Refused("thread_not_found")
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
            raise _Refused("invalid_arguments")
        return args["view"]

    def _views_publish(self, args):
        self.homes[args["user_id"]] = self._view(args)
        return {}

    def _views_open(self, args):
        if (user := self._triggers.pop(args["trigger_id"], None)) is None:
            raise _Refused("invalid_trigger_id")
        self.modals[user] = self._view(args) | {"id": f"V{next(self._serial)}"}
        return {"view": self.modals[user]}

    def _views_update(self, args):
        for user, view in self.modals.items():
            if view["id"] == args["view_id"]:
                self.modals[user] = self._view(args) | {"id": view["id"]}
                return {}
        raise _Refused("not_found")


def _page(name, items, args):
    start = int(args.get("cursor") or 0)
    end = start + min(int(args.get("limit", 100)), 200)
    cursor = str(end) if end < len(items) else ""
    return {name: items[start:end], "response_metadata": {"next_cursor": cursor}}
