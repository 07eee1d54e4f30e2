"""The receiving stand-ins: how they misbehave, and the ledger of what they accepted."""

import hashlib
import json
import quopri
import re
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass

from tests.standins import sendgrid, slack
from tests.standins.mail import Fault
from tests.standins.smtp import SmtpStandIn
from tests.world import ids_in

_WAIT = 600  # seconds that a 429 asks for

# For each kind of trouble, what SMTP, SendGrid and Slack may do with a message.
_HANG = (Fault.HANG, Fault.ACCEPT_THEN_HANG)
_DROP = (Fault.DROP, Fault.ACCEPT_THEN_DROP)
TROUBLES = {
    "hang": dict.fromkeys(("smtp", "sendgrid", "slack"), _HANG),
    "drop": dict.fromkeys(("smtp", "sendgrid", "slack"), _DROP),
    "429": {
        "smtp": ("421 4.7.0 Too many messages",),
        "sendgrid": (sendgrid.Answer(429, headers={"Retry-After": str(_WAIT)}),),
        "slack": (slack.Answer(429, "ratelimited", _WAIT),),
    },
    "5xx": {
        "smtp": ("451 4.3.0 Local error in processing",),
        "sendgrid": (sendgrid.Answer(503), sendgrid.Answer(500, accepts=True)),
        "slack": (slack.Answer(503), slack.Answer(500, accepts=True)),
    },
}
_POISONS = {
    "smtp": {
        "unknown": "550 5.1.1 No such user",
        "blocked": "550 5.7.1 Relaying denied",
        "dropping": Fault.DROP,
        "rejecting": "554 5.6.0 Content rejected",
    },
    "sendgrid": {"unknown": 400, "blocked": 403, "dropping": Fault.DROP, "rejecting": 413},
    "slack": {
        "archived": slack.Answer(error="is_archived"),
        "failing": slack.Answer(500),
        "gone": slack.Answer(404, "no_service"),
        "dropping": Fault.DROP,
    },
}


@dataclass(frozen=True)
class Copy:
    """A message that a stand-in accepted."""

    service: str  # smtp, sendgrid, bot or webhook
    to: str
    key: object  # the same for a repeat: the Message-ID, the bot's metadata, a webhook's body
    papers: tuple
    at: float
    unsubscribe: str = ""


class Providers(ExitStack):
    def __init__(self, rng):
        super().__init__()
        self._rng = rng
        self.smtp = self.enter_context(SmtpStandIn(decide=self._at_smtp))
        self.sendgrid = self.enter_context(sendgrid.SendGridStandIn(decide=self._at_sendgrid))
        self.slack = self.enter_context(slack.SlackStandIn(rate=False, decide=self._at_slack))
        self.poisoned = {}  # by destination
        self.trouble = None  # a key of TROUBLES, for every message
        self.meddle = None  # called with each message's destination; may return its fate
        self.failed = defaultdict(int)  # requests that met the trouble, by service
        self.unanswered = defaultdict(list)  # by destination: when one was accepted in silence
        self._copies, self._read = [], defaultdict(int)

    def env(self, mail):
        return {"smtp": self.smtp, "sendgrid": self.sendgrid}[mail].env | self.slack.env

    @property
    def accepted(self):
        return len(self.smtp.messages) + len(self.sendgrid.messages) + len(self.slack.posts)

    def ledger(self):
        for read, rows in (
            (_from_smtp, self.smtp.messages),
            (_from_sendgrid, self.sendgrid.messages),
            (_from_slack, self.slack.posts),
        ):
            fresh = rows[self._read[read] :]
            self._read[read] += len(fresh)
            self._copies += map(read, fresh)
        return sorted(self._copies, key=lambda copy: copy.at)

    def _at_smtp(self, step, to, mail):
        if step == "rcpt" and self.poisoned.get(to) in ("unknown", "blocked"):
            return self._fate("smtp", to)
        return self._fate("smtp", to, mail.at) if step == "message" else None

    def _at_sendgrid(self, mail):
        return self._fate("sendgrid", mail.to, mail.at)

    def _at_slack(self, request):
        if request.is_post:
            return self._fate("slack", re.sub("^D", "U", request.to), time.monotonic())
        # Reading back fails as well, though not always, or the bot would try no further post.
        trouble, reads = self.trouble, request.method != "conversations.open"
        if trouble and reads and (trouble == "hang" or self._rng.random() < 0.5):
            self.failed["slack"] += 1
            return TROUBLES[trouble]["slack"][0]
        return None

    def _fate(self, service, to, at=None):
        if poison := self.poisoned.get(to):
            return _POISONS[service][poison]
        trouble, meddle = self.trouble, self.meddle
        fate = meddle(to) if meddle else None
        if trouble:
            fate = self._rng.choice(TROUBLES[trouble][service])
            self.failed[service] += 1
        if getattr(fate, "accepts", False):
            self.unanswered[to].append(at)
        return fate


def _from_smtp(mail):
    """Read without the email package, which would take most of the run's time."""
    head, _, body = mail.raw.partition(b"\r\n\r\n")
    headers = dict(re.findall(r"^([\w-]+): (.*)\r", head.decode() + "\r", re.M))
    text = quopri.decodestring(body.partition(b"Content-Type: text/html")[0]).decode()
    return _mail("smtp", mail, headers, text)


def _from_sendgrid(mail):
    return _mail("sendgrid", mail, mail.body["headers"], mail.body["content"][0]["value"])


def _mail(service, mail, headers, text):
    link = headers["List-Unsubscribe"].strip("<>")
    return Copy(service, mail.to, headers["Message-ID"], tuple(ids_in(text)), mail.at, link)


def _from_slack(post):
    key = post.key or hashlib.sha256(json.dumps(post.body).encode()).hexdigest()
    return Copy("bot" if post.key else "webhook", post.to, key, tuple(post.papers), post.at)
