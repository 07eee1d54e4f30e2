"""A subscriber's own page, opened by a signed link."""

import json
import re
from collections.abc import Callable
from functools import cache, partial
from zoneinfo import available_timezones

from fastapi import APIRouter
from sqlalchemy import Connection
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.digests import history
from notifier.digests.export import export
from notifier.digests.standing import standings
from notifier.errors import InputError
from notifier.follows import following, subscribers
from notifier.follows.limits import MAX_PAPERS
from notifier.follows.schedule import Schedule
from notifier.follows.specs import checked_spec, flood_warning
from notifier.follows.subscribers import Status, Subscriber
from notifier.follows.timezones import resolve_timezone
from notifier.pipeline import send_now
from notifier.topics.spec import Kind
from notifier.web.visit import Posted, Viewed, Visit

router = APIRouter()

_PAST = 30  # digests listed; the export has them all
_KINDS: dict[str, Kind] = {"topic": "topic", "author": "author", "category": "category"}


class SignedOut(Exception):
    """The link is forged or expired, or its subscriber was deleted."""


@router.get("/manage/{token}")
def overview(visit: Viewed, token: str) -> Response:
    return _page(visit, token)


@router.get("/manage/{token}/export.json")
def download(visit: Viewed, token: str) -> Response:
    with visit.library.db.read() as conn:
        data = export(conn, _owner(visit, conn, token))
    saved = {"Content-Disposition": 'attachment; filename="paper-notifier.json"'}
    text = json.dumps(data, indent=2, ensure_ascii=False)
    return Response(text, headers=saved, media_type="application/json")


@router.get("/manage/{token}/delete")
def offer_deletion(visit: Viewed, token: str) -> Response:
    with visit.library.db.read() as conn:
        return visit.page("delete.html", subscriber=_owner(visit, conn, token), token=token)


@router.post("/manage/{token}/delete")
def delete(visit: Posted, token: str) -> Response:
    with visit.library.db.write() as conn:
        subscribers.erase(conn, _owner(visit, conn, token))
    return visit.page("delete.html", subscriber=None)


@router.post("/manage/{token}")
def change(visit: Posted, token: str) -> Response:
    if not (action := _ACTIONS.get(name := visit.field("do"))):
        raise HTTPException(400, "The form does not say what to change. Reload the page.")
    try:
        with visit.library.db.write() as conn:
            subscriber = _owner(visit, conn, token)
            action(visit, conn, subscriber)
    except InputError as error:
        return _page(visit, token, str(error))
    if name in ("follow", "resume") and not subscriber.digests:
        visit.site.digests.add(partial(send_now, visit.library, visit.site.clock, subscriber.pk))
    return visit.redirect(visit.site.url("manage", token, done=name))


def _follow(visit: Visit, conn: Connection, subscriber: Subscriber) -> None:
    spec = checked_spec(visit.field("name"), _KINDS.get(visit.field("kind"), "topic"))
    following.follow(conn, visit.library.catalogue, subscriber.pk, spec, visit.now)


def _unfollow(visit: Visit, conn: Connection, subscriber: Subscriber) -> None:
    for follow in following.of(conn, subscriber.pk):
        if str(follow.pk) == visit.field("follow"):
            following.unfollow(conn, follow)


def _schedule(visit: Visit, conn: Connection, subscriber: Subscriber) -> None:
    kind, time = visit.field("kind"), visit.field("time")
    days = ",".join(day for day in visit.form.getlist("day") if isinstance(day, str))
    if kind == "weekly" and not days:
        raise InputError("A weekly digest needs a day. Tick at least one.")
    written = {"weekly": f"weekly {days} {time}", "daily": f"daily {time}"}.get(kind, kind)
    if not re.fullmatch("[0-9]{1,9}", size := visit.field("max_papers")):
        raise InputError(f"Papers per digest must be a whole number from 1 to {MAX_PAPERS}.")
    subscribers.configure(
        conn,
        subscriber,
        visit.now,
        schedule=Schedule.parse(written),
        timezone=resolve_timezone(visit.field("timezone")),
        max_papers=int(size),
    )


_ACTIONS: dict[str, Callable[[Visit, Connection, Subscriber], None]] = {
    "follow": _follow,
    "unfollow": _unfollow,
    "schedule": _schedule,
    "pause": lambda _, conn, who: subscribers.stop(conn, who.pk, Status.PAUSED),
    "unsubscribe": lambda _, conn, who: subscribers.stop(conn, who.pk, Status.UNSUBSCRIBED),
    "resume": lambda visit, conn, who: subscribers.resume(conn, who, visit.now),
}


def _page(visit: Visit, token: str, error: str = "") -> Response:
    with visit.library.db.read() as conn:
        subscriber = _owner(visit, conn, token)
        [standing] = standings(conn, [subscriber], visit.now)
        follows = following.of(conn, subscriber.pk)
        past = history.of(conn, subscriber.pk, _PAST)
    return visit.page(
        "manage.html",
        400 if error else 200,
        token=token,
        subscriber=subscriber,
        standing=standing,
        follows=[(follow, flood_warning(follow.spec)) for follow in follows],
        past=[(digest, visit.site.tokens.sign("digest", digest.uid)) for digest in past],
        zones=sorted({*_zones(), subscriber.timezone}),
        most_papers=MAX_PAPERS,
        done=visit.field("done"),
        error=error,
        typed=visit.field("name"),
    )


def _owner(visit: Visit, conn: Connection, token: str) -> Subscriber:
    uid = visit.site.tokens.verify("manage", token, visit.now)
    if subscriber := uid and subscribers.by_uid(conn, uid):
        return subscriber
    raise SignedOut


@cache
def _zones() -> list[str]:
    regions = "Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific"
    return [zone for zone in available_timezones() if re.match(f"({regions})/|UTC$", zone)]
