"""The two ways in: signed HTTP and Socket Mode. Bolt is loaded only when one is configured."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from notifier.channels.slack.install import EVENTS_PATH
from notifier.clock import Clock
from notifier.topics.library import Library

_SSL_CHECK = re.compile(rb"(?:token=[\w-]*&)?ssl_check=1(?:&token=[\w-]*)?")


def router(library: Library, clock: Clock) -> APIRouter:
    secret = library.settings.slack_signing_secret
    if secret is None:
        closed = APIRouter()
        closed.post(EVENTS_PATH)(_closed)
        return closed

    from slack_bolt import BoltRequest
    from slack_sdk.signature import SignatureVerifier

    from notifier.slackapp.listeners import Listeners

    listeners = Listeners(library, clock)
    verifier = SignatureVerifier(secret.get_secret_value())  # it reads the real clock

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(listeners.close)

    routes = APIRouter(lifespan=lifespan)

    # On the event loop, since the server's threads may all be busy with pages.
    @routes.post(EVENTS_PATH)
    async def events(request: Request) -> Response:
        data, headers = await request.body(), dict(request.headers)  # the web app bounds its size
        if _SSL_CHECK.fullmatch(data):  # Slack's probe of the certificate may come unsigned
            return Response()
        try:
            signed = verifier.is_valid_request(data, headers)
        except (ValueError, TypeError, OverflowError):  # a malformed header or body
            signed = False
        if not signed:
            return _refusal(401, "The signature is wrong, or more than five minutes old.")
        try:
            done = listeners.app.dispatch(BoltRequest(body=data.decode(), headers={**headers}))
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            return _refusal(400, "This is not a request from Slack.")
        return Response(done.body, done.status, done.first_headers())

    return routes


@contextmanager
def socket_mode(library: Library, clock: Clock) -> Iterator[None]:
    """Connects in the background when there is an app token, and keeps trying."""
    token = library.settings.slack_app_token
    if token is None:
        yield
        return

    from notifier.slackapp.connection import Connection
    from notifier.slackapp.listeners import Listeners

    with (
        closing(Listeners(library, clock)) as listeners,
        closing(Connection(listeners.app, token.get_secret_value())),
    ):
        yield


async def _closed() -> Response:
    return _refusal(403, "Closed, because NOTIFIER_SLACK_SIGNING_SECRET is not set.")


def _refusal(status: int, text: str) -> Response:
    return Response(text, status, media_type="text/plain")
