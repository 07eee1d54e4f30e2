"""Unsubscribing. Mail gets forwarded, so this link shows nothing and can do nothing else."""

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.follows import subscribers
from notifier.follows.subscribers import Status
from notifier.web.visit import Viewed, Visit

router = APIRouter()


@router.get("/unsubscribe/{token}")
def offer(visit: Viewed, token: str) -> Response:
    """Mail scanners open every link, so this only asks."""
    with visit.library.db.read() as conn:
        subscriber = subscribers.by_uid(conn, _uid(visit, token))
    done = subscriber is None or subscriber.status == Status.UNSUBSCRIBED
    return visit.page("unsubscribe.html", done=done, token=token)


@router.post("/unsubscribe/{token}")
def unsubscribe(visit: Viewed, token: str) -> Response:
    """RFC 8058: a mail provider posts with no cookie, and must not be redirected."""
    uid = _uid(visit, token)
    with visit.library.db.write() as conn:
        if subscriber := subscribers.by_uid(conn, uid):
            subscribers.stop(conn, subscriber.pk, Status.UNSUBSCRIBED)
    return visit.page("unsubscribe.html", done=True)


def _uid(visit: Visit, token: str) -> str:
    if uid := visit.site.tokens.verify("unsubscribe", token, visit.now):
        return uid
    raise HTTPException(404, "This link is not complete. Open it from the mail again.")
