"""Signed links. Each purpose has its own key, so one kind of token is useless as another."""

import hmac
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Literal
from urllib.parse import quote

from itsdangerous import BadSignature, Signer
from sqlalchemy import Connection

from notifier.store import state
from notifier.store.schema import SECRET

FORMAT = "1"
MANAGE_LIFE = timedelta(days=30)

Purpose = Literal["unsubscribe", "manage", "digest", "feedback", "confirm", "csrf"]


class Tokens:
    """A token reads `FORMAT.expiry.subject.signature`, where an expiry of 0 is never."""

    def __init__(self, conn: Connection) -> None:
        self._secret: str = state.get(conn, SECRET)
        self._signers: dict[Purpose, Signer] = {}

    def sign(self, purpose: Purpose, subject: str, expires: datetime | None = None) -> str:
        """The subject must be safe in a URL's path. It is signed, not hidden."""
        expiry = int(expires.timestamp()) if expires else 0
        return self._signer(purpose).sign(f"{FORMAT}.{expiry:x}.{subject}").decode()

    def verify(self, purpose: Purpose, token: str, now: datetime) -> str | None:
        """The subject, or None when the token is forged, for another purpose or expired."""
        try:
            _, expiry, subject = self._signer(purpose).unsign(token).decode().split(".", 2)
        except (BadSignature, UnicodeError):
            return None
        return subject if expiry == "0" or now.timestamp() < int(expiry, 16) else None

    def _signer(self, purpose: Purpose) -> Signer:
        if purpose not in self._signers:  # or the key would be derived again for every token
            key = hmac.digest(self._secret.encode(), purpose.encode(), "sha256")
            self._signers[purpose] = Signer(key, key_derivation="none", digest_method=sha256)
        return self._signers[purpose]


@dataclass(frozen=True, slots=True)
class DigestLinks:
    home: str  # the public URL
    unsubscribe: str  # names the subscriber's uid
    manage: str  # names the subscriber's uid
    web_copy: str  # names the digest's uid; add #section-N, from 1, for one section
    feedback: str  # names the digest's uid; append `feedback_query`


def digest_links(
    home: str, tokens: Tokens, subscriber_uid: str, digest_uid: str, composed: datetime
) -> DigestLinks:
    return DigestLinks(
        home=home,
        unsubscribe=f"{home}/unsubscribe/{tokens.sign('unsubscribe', subscriber_uid)}",
        manage=f"{home}/manage/{tokens.sign('manage', subscriber_uid, composed + MANAGE_LIFE)}",
        web_copy=f"{home}/digests/{tokens.sign('digest', digest_uid)}",
        feedback=f"{home}/feedback/{tokens.sign('feedback', digest_uid)}",
    )


def feedback_query(paper_id: str, liked: bool) -> str:
    return f"?{'more' if liked else 'less'}={quote(paper_id)}"


def topic_url(home: str, slug: str) -> str:
    return f"{home}/topics/{quote(slug)}"
