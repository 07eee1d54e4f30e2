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
slack_workspace.py holds what is posted; slack_member.py types commands and presses buttons.
"""

import json
import threading
import uuid
from collections import deque
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from tests.standins.loopback import Loopback
from tests.standins.mail import Fault
from tests.standins.slack_socket import SocketServer
from tests.standins.slack_workspace import Refused, Workspace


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


class SlackStandIn(Workspace, Loopback):
    def __init__(self, *, rate=True, decide=None):
        super().__init__(rate)
        self.decide = decide
        self.bot_token, self.app_token = "xoxb-stand-in", "xapp-stand-in"
        self.signing_secret = "stand-in-signing-secret"
        self.revoked = False
        self.requests = []
        self.webhooks = {}  # by name: "" or the error that it gives
        self.responses = {}  # by response URL
        self._script = deque()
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

    def add_webhook(self, name):
        self.webhooks[name] = ""
        return f"{self.url}/services/{name}"

    def new_response_url(self):
        url = f"{self.url}/respond/{uuid.uuid4().hex}"
        self.responses[url] = []
        return url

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
        except Refused as refused:
            refusal = Answer(refused.status, refused.error, 1 if refused.status == 429 else None)
            return fate or refusal, refused.extra
        return fate or Answer(), body

    def _api(self, method, token, args):
        if not token:
            raise Refused("not_authed")
        if token != (self.app_token if method == "apps.connections.open" else self.bot_token):
            raise Refused("invalid_auth")
        if self.revoked:
            raise Refused("token_revoked")
        if method == "apps.connections.open":
            return {"url": self.socket.url}
        return self._call(method, args)

    def _webhook(self, name, message):
        if error := self.webhooks.get(name, "no_service"):
            raise Refused(error, 410 if "archived" in error else 404)
        self._check(message, 400)
        self._record(name, name, message)
        return {}

    def _respond(self, name, message):
        uses = self.responses.get(f"{self.url}/respond/{name}")
        if uses is None or len(uses) >= 5:
            self.invalid.append("a response URL is used up")
            raise Refused("used_url", 404)
        self._check(message, 400)
        uses.append(message)
        return {}
