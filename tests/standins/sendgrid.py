"""A loopback SendGrid Mail Send API with a ledger and scriptable faults.

    with SendGridStandIn(spec=shared / "specs/sendgrid_mail_v3.openapi.json") as sendgrid:
        sendgrid.script(429, Answer(401, "Maximum credits exceeded"), Fault.ACCEPT_THEN_DROP)
        sendgrid.decide = lambda mail: 500 if mail.to == "x@y.org" else None
        run_the_product(env=sendgrid.env)
        sendgrid.messages[0].body["personalizations"][0]["custom_args"]

A fate is None (accept), a status, an Answer or a Fault. `decide` is asked about each valid request
when nothing is scripted, in that request's thread.
"""

import json
import time
from collections import deque
from dataclasses import dataclass, field
from email import policy
from email.message import EmailMessage
from email.utils import formataddr
from pathlib import Path

from jsonschema import Draft202012Validator

from tests.standins.loopback import Loopback
from tests.standins.mail import Received

RESERVED = {
    *("x-sg-id", "x-sg-eid", "received", "dkim-signature", "content-type"),
    *("content-transfer-encoding", "to", "from", "subject", "reply-to", "cc", "bcc"),
}
MESSAGES = {
    401: "The provided authorization grant is invalid, expired, or revoked",
    403: "The from address does not match a verified Sender Identity.",
    429: "too many requests",
}


@dataclass
class Answer:
    status: int
    message: str = ""
    headers: dict = field(default_factory=dict)
    about: str | None = None  # the error's `field`
    accepts: bool = False  # a 5xx can come after the mail was queued


class SendGridStandIn(Loopback):
    key = "SG.stand-in.key"

    def __init__(self, spec=None, *, decide=None):
        self.decide = decide
        self.messages = []  # every accepted mail, as Received
        self.sandboxed = []  # bodies that were only validated
        self.invalid = []  # why a request was answered with 400
        self._script = deque()
        self._validator = _validator(Path(spec)) if spec else None

    @property
    def env(self):
        return {
            "NOTIFIER_SENDGRID_API_KEY": self.key,
            "NOTIFIER_SENDGRID_HOST": self.url,
            "NOTIFIER_MAIL_FROM": "papers@example.org",
        }

    def script(self, *fates):
        self._script.extend(fates)

    def _serve(self, exchange):
        answer = self._answer(exchange.path, exchange.headers, exchange.body)
        if isinstance(answer, Answer):
            message = answer.message or MESSAGES.get(answer.status, "error")
            errors = json.dumps({"errors": [{"message": message, "field": answer.about}]})
            exchange.reply(answer.status, errors if answer.status >= 400 else "", answer.headers)
        elif answer.hangs:
            self._hang()

    def _answer(self, path, headers, data):
        if path != "/v3/mail/send":
            return Answer(404, "not found")
        if headers["Authorization"] != f"Bearer {self.key}":
            return Answer(401)
        if len(data) > 30_000_000:
            return Answer(413, "too large")
        try:
            body = json.loads(data)
            errors = self._validator.iter_errors(body) if self._validator else ()
            problems = [error.message for error in errors] or list(_problems(body))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            problems = [repr(error)]
        if problems:
            self.invalid += problems
            return Answer(400, problems[0])
        mails = [
            _received(body, each, to) for each in body["personalizations"] for to in each["to"]
        ]
        try:
            fate = self._script.popleft()
        except IndexError:
            fate = self.decide(mails[0]) if self.decide else None
        if fate is None and body.get("mail_settings", {}).get("sandbox_mode", {}).get("enable"):
            self.sandboxed.append(body)
            return Answer(200)
        if fate is None:
            fate = Answer(202, headers={"X-Message-Id": f"sg-{time.monotonic_ns()}"}, accepts=True)
        elif isinstance(fate, int):
            reset = {"X-RateLimit-Reset": str(int(time.time()) + 2)} if fate == 429 else {}
            fate = Answer(fate, headers=reset, accepts=fate == 202)
        if fate.accepts:
            self.messages += mails
        return fate


def _validator(path):
    spec = json.loads(path.read_text(encoding="utf-8"))
    request = spec["paths"]["/v3/mail/send"]["post"]["requestBody"]
    if "$ref" in request:
        request = spec["components"]["requestBodies"][request["$ref"].rpartition("/")[2]]
    schema = request["content"]["application/json"]["schema"]
    return Draft202012Validator(schema | {"components": spec["components"]})


def _problems(body):
    """What SendGrid documents and its schema lets through."""
    people = body["personalizations"]
    if not 1 <= len(people) <= 1000:
        yield "personalizations must have 1 to 1000 items"
    if "@" not in body["from"]["email"]:
        yield "from is not an address"
    kinds = [part["type"] for part in body.get("content", [])]
    if not kinds or not all(part["value"] for part in body["content"]):
        yield "content must not be empty"
    if "text/plain" in kinds[1:]:
        yield "text/plain must come first"
    for each in people:
        addresses = [to["email"].lower() for key in ("to", "cc", "bcc") for to in each.get(key, [])]
        if not each["to"] or len(set(addresses)) < len(addresses):
            yield "each personalization needs recipients, none of them twice"
        if not all("@" in address for address in addresses):
            yield "a recipient is not an address"
        if not (each.get("subject") or body.get("subject")):
            yield "the subject is required"
        headers, args = (
            body.get("headers", {}) | each.get("headers", {}),
            each.get("custom_args", {}),
        )
        if RESERVED & {name.lower() for name in headers}:
            yield "a header is reserved"
        if not all(isinstance(value, str) for value in (*headers.values(), *args.values())):
            yield "headers and custom_args must be strings"
        if len(json.dumps(args)) > 10_000:
            yield "custom_args are over 10,000 bytes"


def _received(body, personalization, to):
    message = EmailMessage(policy.SMTP.clone(max_line_length=998))
    message["From"] = formataddr((body["from"].get("name"), body["from"]["email"]))
    message["To"] = to["email"]
    message["Subject"] = personalization.get("subject") or body["subject"]
    for name, value in (body.get("headers", {}) | personalization.get("headers", {})).items():
        message[name] = value
    for part in body["content"]:
        kind, _, subtype = part["type"].partition("/")
        data = part["value"].encode(errors="replace")
        message.add_alternative(data, kind, subtype, params={"charset": "utf-8"})
    raw = message.as_bytes()
    return Received(body["from"]["email"], to["email"], raw, time.monotonic(), body=body)
