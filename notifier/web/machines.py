"""Routes for programs: monitors, SendGrid, and browsers fetching static files."""

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, PlainTextResponse, Response

from notifier.web.templating import static_files
from notifier.web.visit import Viewed

router = APIRouter()

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@router.get("/healthz")
def healthz(visit: Viewed) -> Response:
    from notifier.operations.health import health

    found = health(visit.library, visit.now)
    body = {"healthy": found.healthy, "problems": found.problems}
    return JSONResponse(body, 200 if found.healthy else 503)


@router.get("/metrics")
def prometheus(visit: Viewed) -> Response:
    from notifier.operations.metrics import metrics

    text = metrics(visit.library, visit.now)
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in static_files():
        raise HTTPException(404)
    kept = {"Cache-Control": "public, max-age=31536000, immutable"}  # its link holds its hash
    return Response(static_files()[name], headers=kept, media_type=_TYPES[name.split(".")[-1]])
