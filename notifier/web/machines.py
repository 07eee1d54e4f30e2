"""Routes for programs: monitors, SendGrid, and browsers fetching static files."""

import logging

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, PlainTextResponse, Response

from notifier.channels.email import events
from notifier.errors import NotifierError
from notifier.operations.health import health
from notifier.operations.metrics import metrics
from notifier.web.templating import static_files
from notifier.web.visit import Viewed

log = logging.getLogger(__name__)
router = APIRouter()

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@router.get("/healthz")
def healthz(visit: Viewed) -> Response:
    found = health(visit.library, visit.now)
    body = {"healthy": found.healthy, "problems": found.problems}
    return JSONResponse(body, 200 if found.healthy else 503)


@router.get("/metrics")
def prometheus(visit: Viewed) -> Response:
    text = metrics(visit.library, visit.now)
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")


@router.post("/sendgrid/events")
async def sendgrid_events(visit: Viewed) -> Response:
    """SendGrid sends a batch again for a day, unless the answer is 2xx."""
    if not (key := visit.library.settings.sendgrid_webhook_key):
        return PlainTextResponse("Set NOTIFIER_SENDGRID_WEBHOOK_KEY to accept events.", 403)
    body, headers = await visit.request.body(), visit.request.headers
    signature = headers.get("x-twilio-email-event-webhook-signature", "")
    timestamp = headers.get("x-twilio-email-event-webhook-timestamp", "")
    try:
        genuine = events.is_genuine(key.get_secret_value(), signature, timestamp, body, visit.now)
    except NotifierError as error:
        log.error("%s", error)
        return PlainTextResponse(str(error), 503)
    if not genuine:
        return PlainTextResponse("The signature is wrong or too old.", 403)
    await run_in_threadpool(events.apply, visit.library.db, body, visit.now)
    return PlainTextResponse("OK")


@router.get("/robots.txt")
async def robots(visit: Viewed) -> Response:
    paths = ("search", "manage", "confirm", "unsubscribe", "digests", "feedback", "*?page=")
    lines = "".join(f"Disallow: {visit.site.root}/{path}\n" for path in paths)
    return PlainTextResponse(f"User-agent: *\n{lines}")


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in static_files():
        raise HTTPException(404)
    kept = {"Cache-Control": "public, max-age=31536000, immutable"}  # its link holds its hash
    return Response(static_files()[name], headers=kept, media_type=_TYPES[name.split(".")[-1]])
