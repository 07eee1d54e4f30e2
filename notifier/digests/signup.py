"""Following by email, with no password: whoever can read a mailbox may decide what it gets.

A request lives in its signed link alone, so nobody is a subscriber until that link is used.
"""

import json
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from itsdangerous import base64_decode, base64_encode
from sqlalchemy import Connection

from notifier.digests import outbox
from notifier.digests.links import MANAGE_LIFE, Tokens
from notifier.digests.views import Notice
from notifier.errors import InputError
from notifier.follows import following, subscribers
from notifier.follows.schedule import Schedule
from notifier.follows.subscribers import Status, Subscriber
from notifier.settings import Settings
from notifier.store import throttle
from notifier.topics.library import Library
from notifier.topics.spec import TopicSpec
from notifier.typed import quoted

CONFIRM_LIFE = timedelta(days=3)
PER_CLIENT = 20  # requests an hour; a whole lab can share one address
PER_ADDRESS = {timedelta(hours=1): 5, timedelta(days=1): 10}  # mails
SILENCE = timedelta(days=30)

_IGNORE = "If you did not ask for this, ignore it. Nothing changes unless you use the link."


class TooManyRequests(InputError):
    """One client has asked for too many mails."""


@dataclass(frozen=True, slots=True)
class Wish:
    """What someone asked for. Each part is checked already."""

    address: str
    topic: str
    schedule: Schedule
    timezone: str


def why_closed(settings: Settings) -> str:
    """Why nobody can sign up, or nothing."""
    if settings.signup == "closed":
        return "Sign-up is closed on this site. Ask whoever runs it to add you."
    if not settings.public_url:
        return (
            "Following by email is not set up here yet. Whoever runs this site can switch it on "
            "by setting NOTIFIER_PUBLIC_URL to its address."
        )
    return ""


def request(library: Library, wish: Wish, client: str, now: datetime) -> int | None:
    """Queue a confirmation mail and return its pk, or None when that address must be spared.

    Show the same answer for both, and for known and unknown addresses.
    """
    _check_allowed(library.settings, wish.address)
    parts = [wish.address, wish.topic, str(wish.schedule), wish.timezone, secrets.token_hex(4)]
    subject = base64_encode(json.dumps(parts, ensure_ascii=False, separators=(",", ":"))).decode()
    # A stranger wrote a free-text name, so it is kept short and out of the subject.
    public = library.catalogue.find(wish.topic) is not None
    name = f"“{wish.topic if public else quoted(wish.topic)[1:-1]}”"
    with library.db.write() as conn:
        _count_client(conn, client, now)
        if not _may_mail(conn, wish.address, now):
            return None
        token = Tokens(conn).sign("confirm", subject, now + CONFIRM_LIFE)
        notice = Notice(
            subject=f"Confirm that you want to follow {name if public else 'a topic'}",
            paragraphs=(
                f"You asked for new arXiv papers on {name}, {wish.schedule.describe()}.",
                f"Confirm within {CONFIRM_LIFE.days} days, and your first digest follows at once.",
            ),
            button=("Confirm", f"{library.settings.public_url}/confirm/{token}"),
            footer=_IGNORE,
        )
        return outbox.add_notice(conn, "email", wish.address, notice, now)


def request_sign_in(library: Library, address: str, client: str, now: datetime) -> int | None:
    """Queue a link to a subscriber's own page. Show the same answer when there is none."""
    if not library.settings.public_url:
        raise InputError("Sign-in links need NOTIFIER_PUBLIC_URL to be set to this site's address.")
    with library.db.write() as conn:
        _count_client(conn, client, now)
        allowed = _may_mail(conn, address, now)  # counted either way, so both take as long
        if not (subscriber := subscribers.find(conn, "email", address)) or not allowed:
            return None
        token = Tokens(conn).sign("manage", subscriber.uid, now + MANAGE_LIFE)
        notice = Notice(
            subject="Your sign-in link",
            paragraphs=(
                "Change your follows and schedule, pause, or read past digests.",
                f"The link works for {MANAGE_LIFE.days} days. Keep it to yourself.",
            ),
            button=("Open my follows", f"{library.settings.public_url}/manage/{token}"),
            footer=_IGNORE,
        )
        return outbox.add_notice(conn, "email", address, notice, now)


def wish_of(conn: Connection, token: str, now: datetime) -> Wish | None:
    """None when the link is forged, expired or used."""
    subject = Tokens(conn).verify("confirm", token, now)
    if subject is None or throttle.used(conn, f"confirmed:{subject}", now):
        return None
    return _decoded(subject)


def confirm(library: Library, token: str, now: datetime, reschedule: bool) -> Subscriber | None:
    """Grant a wish, once: a link opened again must not undo an unsubscribe or a deletion.

    Someone who gets digests already keeps their schedule, unless `reschedule`.
    """
    with library.db.write() as conn:
        subject = Tokens(conn).verify("confirm", token, now)
        # Keyed on what is signed, since base64 can spell one signature in several ways.
        if not subject or not throttle.allow(conn, f"confirmed:{subject}", 1, CONFIRM_LIFE, now):
            return None
        wish = _decoded(subject)
        _check_allowed(library.settings, wish.address)
        subscriber = subscribers.ensure(
            conn, "email", wish.address, now, schedule=str(wish.schedule), timezone=wish.timezone
        )
        if reschedule or subscriber.status == Status.UNSUBSCRIBED:
            subscribers.configure(
                conn, subscriber, now, schedule=wish.schedule, timezone=wish.timezone
            )
        subscribers.resume(conn, subscriber, now)
        following.follow(conn, library.catalogue, subscriber.pk, TopicSpec(wish.topic), now)
        subscribers.make_due(conn, subscriber.pk)
        return subscriber


def silence(conn: Connection, address: str, now: datetime) -> None:
    """After a bounce or a complaint, strangers cannot have mail sent to this address."""
    throttle.allow(conn, f"silenced:{address}", 1, SILENCE, now)


def _decoded(subject: str) -> Wish:
    address, topic, schedule, timezone, _ = json.loads(base64_decode(subject))
    return Wish(address, topic, Schedule.parse(schedule), timezone)


def _check_allowed(settings: Settings, address: str) -> None:
    if reason := why_closed(settings):
        raise InputError(reason)
    domains, own = settings.signup_domains, "." + address.rpartition("@")[2]
    if domains and not any(own.endswith("." + d.encode("idna").decode()) for d in domains):
        raise InputError(f"Sign-up here is for addresses at {', '.join(domains)}. Use one of them.")


def _count_client(conn: Connection, client: str, now: datetime) -> None:
    if not throttle.allow(conn, f"client:{client}", PER_CLIENT, timedelta(hours=1), now):
        raise TooManyRequests("Too many mails were asked for from your network. Try in an hour.")


def _may_mail(conn: Connection, address: str, now: datetime) -> bool:
    local, _, domain = address.rpartition("@")
    mailbox = f"{local.partition('+')[0].replace('.', '')}@{domain}"  # a.da+1@ reaches ada@
    return not throttle.used(conn, f"silenced:{address}", now) and all(
        throttle.allow(conn, f"mails:{window}:{mailbox}", limit, window, now)
        for window, limit in PER_ADDRESS.items()
    )
