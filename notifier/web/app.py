"""The web application."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from notifier.clock import Clock
from notifier.errors import InputError
from notifier.topics.library import Library
from notifier.web import machines, unsubscribe
from notifier.web.guard import Guard
from notifier.web.site import Site
from notifier.web.visit import Visit

log = logging.getLogger(__name__)


def create_app(library: Library, clock: Clock) -> FastAPI:
    site = Site(library, clock)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        for work in (site.notices, site.digests):
            await run_in_threadpool(work.close)

    # A redirect to the path without its slash would be built from the Host header.
    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=lifespan)
    app.state.site = site
    for door in (machines, unsubscribe):
        app.include_router(door.router)
    for kind in (HTTPException, InputError):
        app.add_exception_handler(kind, _problem)
    app.add_middleware(Guard, root=site.root)
    proxies = list(library.settings.trusted_proxies)
    app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=proxies)  # type: ignore[arg-type]
    return app


def _problem(request: Request, error: Exception) -> Response:
    refusal = error if isinstance(error, HTTPException) else HTTPException(400, str(error))
    status = refusal.status_code
    response = Visit(request).page("problem.html", status, code=status, message=refusal.detail)
    response.headers.update(refusal.headers or {})
    return response
