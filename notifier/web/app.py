"""The web application."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from notifier.clock import Clock
from notifier.errors import InputError
from notifier.slackapp import door as slack
from notifier.topics.library import Library
from notifier.web import account, asking, browsing, joining, machines, reading, unsubscribe
from notifier.web.catchup import CatchUp
from notifier.web.guard import Guard
from notifier.web.site import Site
from notifier.web.visit import Visit

log = logging.getLogger(__name__)


def create_app(library: Library, clock: Clock) -> FastAPI:
    site = Site(library, clock)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        catch_up = CatchUp(library, clock)
        yield
        for work in (catch_up, site.notices, site.digests):
            await run_in_threadpool(work.close)

    # A redirect to the path without its slash would be built from the Host header.
    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=lifespan)
    app.state.site = site
    for door in (machines, browsing, asking, joining, account, reading, unsubscribe):
        app.include_router(door.router)
    app.include_router(slack.router(library, clock))
    for kind in (HTTPException, InputError):
        app.add_exception_handler(kind, _problem)
    app.add_exception_handler(account.SignedOut, _signed_out)
    app.add_exception_handler(OperationalError, _database_down)
    app.add_middleware(Guard, root=site.root)
    proxies = list(library.settings.trusted_proxies)
    app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=proxies)
    return app


def _signed_out(request: Request, _: Exception) -> Response:
    reason = "This link has expired or is not valid. Ask for a new one."
    return Visit(request).page("sign_in.html", 403, reason=reason)


def _database_down(request: Request, error: Exception) -> Response:
    log.error("The database cannot be used: %s", getattr(error, "orig", ""))
    return _problem(request, HTTPException(503, "The database is not answering. Try again soon."))


def _problem(request: Request, error: Exception) -> Response:
    refusal = error if isinstance(error, HTTPException) else HTTPException(400, str(error))
    status = refusal.status_code
    response = Visit(request).page("problem.html", status, code=status, message=refusal.detail)
    response.headers.update(refusal.headers or {})
    return response
