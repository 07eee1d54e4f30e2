"""Following by email: the form, the confirmation, and asking for a sign-in link."""

from contextlib import suppress
from functools import partial

from fastapi import APIRouter
from starlette.responses import Response

from notifier.channels.dispatch import deliver
from notifier.digests import signup
from notifier.digests.links import MANAGE_LIFE
from notifier.errors import InputError
from notifier.follows import following, subscribers
from notifier.follows.addresses import email_address
from notifier.follows.schedule import DEFAULT, Schedule
from notifier.follows.specs import checked_name
from notifier.follows.timezones import resolve_timezone
from notifier.pipeline import send_now
from notifier.web.visit import Posted, Viewed, Visit

router = APIRouter()


@router.get("/follow")
def reloaded(visit: Viewed) -> Response:
    return visit.redirect(visit.site.url("search", q=visit.field("topic")) + "#follow")


@router.post("/follow")
def follow(visit: Posted) -> Response:
    topic, typed = checked_name(visit.field("topic")), visit.field("email")
    timezone = "UTC"
    with suppress(InputError):  # the browser chose it, and the confirmation page shows it
        timezone = resolve_timezone(visit.field("timezone") or "UTC")
    try:
        schedule = Schedule.parse(visit.field("schedule") or DEFAULT)
        wish = signup.Wish(email_address(typed), topic, schedule, timezone)
        queued = signup.request(visit.library, wish, visit.client, visit.now)
    except InputError as error:
        form = {"name": topic, "email": typed, "schedule": visit.field("schedule")}
        return visit.page("follow.html", _status(error), error=str(error), **form)
    return _check_your_mail(visit, queued, wish.address, topic)


@router.get("/confirm/{token}")
def offer(visit: Viewed, token: str) -> Response:
    with visit.library.db.read() as conn:
        if not (wish := signup.wish_of(conn, token, visit.now)):
            return _spent(visit)
        known = subscribers.find(conn, "email", wish.address)
        others = following.of(conn, known.pk) if known else []
    names = [follow.name for follow in others if follow.name != wish.topic]
    return visit.page("confirm.html", wish=wish, known=known, others=names, token=token)


@router.post("/confirm/{token}")
def confirm(visit: Posted, token: str) -> Response:
    site = visit.site
    subscriber = signup.confirm(visit.library, token, visit.now, bool(visit.field("reschedule")))
    if subscriber is None:
        return _spent(visit)
    site.digests.add(partial(send_now, visit.library, site.clock, subscriber.pk))
    key = site.tokens.sign("manage", subscriber.uid, visit.now + MANAGE_LIFE)
    return visit.redirect(site.url("manage", key, done="confirmed"))


@router.get("/manage")
def sign_in_form(visit: Viewed) -> Response:
    return visit.page("sign_in.html")


@router.post("/manage")
def sign_in(visit: Posted) -> Response:
    try:
        address = email_address(visit.field("email"))
        queued = signup.request_sign_in(visit.library, address, visit.client, visit.now)
    except InputError as error:
        typed = visit.field("email")
        return visit.page("sign_in.html", _status(error), error=str(error), email=typed)
    return _check_your_mail(visit, queued, address, None)


def _check_your_mail(visit: Visit, queued: int | None, address: str, topic: str | None) -> Response:
    """The mail goes out after the answer, whose timing then says nothing about the address."""
    if queued is not None:
        visit.site.notices.add(partial(deliver, visit.library, visit.site.clock, only=[queued]))
    return visit.page("check_mail.html", address=address, topic=topic)


def _spent(visit: Visit) -> Response:
    reason = (
        "This confirmation link has been used, or has expired. If you confirmed already, sign in "
        "below. If not, follow the topic again."
    )
    return visit.page("sign_in.html", 410, reason=reason)


def _status(error: InputError) -> int:
    return 429 if isinstance(error, signup.TooManyRequests) else 400
