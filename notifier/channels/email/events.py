"""SendGrid's Event Webhook: what became of a mail after it was accepted.

Events repeat and arrive out of order, and a late bounce may name nothing but the address.
"""

import base64
import json
import re
from datetime import datetime, timedelta
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_der_public_key
from sqlalchemy import Connection, select, update

from notifier.digests import signup
from notifier.digests.outbox import State
from notifier.errors import InputError, NotifierError
from notifier.follows import subscribers
from notifier.follows.subscribers import Status
from notifier.store import throttle
from notifier.store.db import Database
from notifier.store.tables import outbox
from notifier.typed import tidy

# A batch is believed for less time than its events are remembered, so a replay changes nothing.
_BELIEVED = timedelta(days=7)
_REMEMBERED = timedelta(days=30)
_ACCEPTED = ("processed", "deferred", "delivered", "open", "click", "spamreport", "unsubscribe")
_COMPLAINT = Status.UNSUBSCRIBED, "A mail was reported as spam."
_OPT_OUT = Status.UNSUBSCRIBED, "The address opted out at the mail provider."
_DROPS = {  # by the reason that SendGrid gives
    "spam reporting address": _COMPLAINT,
    "unsubscribed address": _OPT_OUT,
    "bounced address": (Status.REFUSED, "The address bounced before."),
    "invalid": (Status.REFUSED, "The address is not valid."),
}


def is_genuine(key: str, signature: str, timestamp: str, body: bytes, now: datetime) -> bool:
    """The SDK's own check takes no bytes, ignores the age, and raises on bad base64."""
    public = public_key(key)
    if not re.fullmatch("[0-9]{1,12}", timestamp):
        return False
    try:
        public.verify(base64.b64decode(signature), timestamp.encode() + body, ec.ECDSA(SHA256()))
    except (InvalidSignature, ValueError):
        return False
    return int(timestamp) > (now - _BELIEVED).timestamp()


def apply(db: Database, body: bytes, now: datetime) -> None:
    """Act on a genuine batch. An event of unknown kind or shape is passed over."""
    try:
        events = json.loads(body)
    except (ValueError, RecursionError):
        events = None
    if not isinstance(events, list):
        raise InputError("The body must be a JSON list of events.")
    with db.write() as conn:
        for event in events:
            if isinstance(event, dict):
                _apply(conn, event, now)


def _apply(conn: Connection, event: dict[str, Any], now: datetime) -> None:
    def text(name: str) -> str:
        return tidy(event[name][:300]) if isinstance(event.get(name), str) else ""

    kind, ours, o = text("event"), outbox.c.uid == text("delivery"), outbox.c
    ended = update(outbox).where(ours).values(due_at=None, finished_at=now)
    if kind in _ACCEPTED:
        # SendGrid has the mail, so an attempt with an unknown outcome must not be made again.
        open_ = o.due_at.is_not(None) | (o.state == State.FAILED if kind == "delivered" else False)
        conn.execute(ended.where(open_).values(state=State.SENT, detail=""))
    stop, lost = _stop(kind, text("type"), text("reason")), kind in ("bounce", "dropped")
    name = text("sg_event_id") or json.dumps(event, sort_keys=True)
    if not (stop or lost) or not throttle.allow(conn, f"event:{name}", 1, _REMEMBERED, now):
        return
    if lost:
        state = State.REFUSED if stop and stop[0] == Status.REFUSED else State.FAILED
        detail = f"SendGrid could not deliver it. {text('reason')}".strip()
        conn.execute(ended.values(state=state, detail=detail))
    if stop:
        address = conn.scalar(select(o.address).where(ours)) or text("email").lower()
        signup.silence(conn, address, now)
        if subscriber := subscribers.find(conn, "email", address):
            subscribers.stop(conn, subscriber.pk, *stop)


def _stop(kind: str, bounce_type: str, reason: str) -> tuple[Status, str] | None:
    if kind == "bounce" and bounce_type in ("bounce", ""):  # "blocked" is temporary
        return Status.REFUSED, f"The address bounced. {reason}".strip()
    if kind == "dropped":
        return _DROPS.get(reason.lower())
    return {"spamreport": _COMPLAINT, "unsubscribe": _OPT_OUT}.get(kind)


def public_key(key: str) -> ec.EllipticCurvePublicKey:
    try:
        public = load_der_public_key(base64.b64decode(re.sub("-----[A-Z ]+-----", "", key)))
    except (ValueError, UnsupportedAlgorithm):
        public = None
    if isinstance(public, ec.EllipticCurvePublicKey):
        return public
    raise NotifierError(
        "NOTIFIER_SENDGRID_WEBHOOK_KEY is not a verification key. Copy it from the settings of "
        "SendGrid's signed Event Webhook."
    )
