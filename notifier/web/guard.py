"""What every request passes through: a size limit, security headers and the access log."""

import logging
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from notifier.channels.slack.install import EVENTS_PATH

log = logging.getLogger("notifier.web.access")

MAX_FORM = 64 * 1024
MAX_QUERY = 8 * 1024
# SendGrid closes a batch once it passes 768 KB. Slack sends a whole message back with a click.
_LARGER = {"/sendgrid/events": 2 * 1024 * 1024, EVENTS_PATH: 1024 * 1024}
_POLLED = ("/healthz", "/metrics", "/static/{name}")

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",  # private pages have their token in the path
    "x-content-type-options": "nosniff",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, root: str) -> None:
        self._app, self._root = app, root

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        method, began, status = scope["method"], time.perf_counter(), 500
        # The server holds back the body of a HEAD, by the scope that it kept.
        scope = {**scope, "method": "GET" if method == "HEAD" else method}
        if f"{scope['path']}/".startswith(f"{self._root}/"):  # not every proxy strips it
            scope["path"] = scope["path"].removeprefix(self._root)
        scope["path"] = scope["path"].rstrip("/") or "/"

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await self._limited(scope, receive, send_guarded)
        finally:
            # The route's pattern, since a path can hold a token even when it matches no route.
            route = getattr(scope.get("route"), "path", "(no route)")
            level = logging.DEBUG if route in _POLLED or status == 404 else logging.INFO
            spent = 1000 * (time.perf_counter() - began)
            log.log(level, "%s %s %d %.0f ms", method, route, status, spent)

    async def _limited(self, scope: Scope, receive: Receive, send: Send) -> None:
        if len(scope["query_string"]) > MAX_QUERY:
            await PlainTextResponse("The address is too long.", 414)(scope, receive, send)
            return
        limit = _LARGER.get(scope["path"], MAX_FORM)
        declared = Headers(scope=scope).get("content-length", "")
        too_large = declared.isdecimal() and (len(declared) > 12 or int(declared) > limit)
        body, more = bytearray(), scope["method"] == "POST"
        while more and not too_large:  # a chunked body declares no length
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more, too_large = message.get("more_body", False), len(body) > limit
        if too_large:
            refusal = f"The request is larger than {limit // 1024} KB."
            await PlainTextResponse(refusal, 413)(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)
