"""Sending through SendGrid's Mail Send API."""

import json
import logging
import time
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.error import URLError
from urllib.parse import urlsplit

from python_http_client.exceptions import HTTPError
from sendgrid import SendGridAPIClient

from notifier.channels.email.letter import Letter
from notifier.channels.email.transport import quotable, tls_context
from notifier.digests.outcome import Outcome, Result
from notifier.errors import InputError
from notifier.follows.addresses import is_loopback

DEFAULT_WAIT = 60.0
LONGEST_WAIT = 86_400.0

# Tracking rewrites links, and adds a second unsubscribe link that this service never hears of.
_NO_TRACKING = {
    "click_tracking": {"enable": False, "enable_text": False},
    "open_tracking": {"enable": False},
    "subscription_tracking": {"enable": False},
}
_FIXES = {
    401: "Check NOTIFIER_SENDGRID_API_KEY and the account's quota.",
    403: "NOTIFIER_MAIL_FROM must be a verified sender, and NOTIFIER_SENDGRID_API_KEY must be "
    "allowed to send mail.",
    429: "Lower NOTIFIER_MAIL_RATE if this goes on.",
}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would carry the key to the new host."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class SendGridTransport:
    concurrency = 32

    def __init__(self, key: str, host: str, timeout: float) -> None:
        self._key, self._host = key.strip(), host.strip().rstrip("/")
        if not (self._key.isascii() and self._key.isprintable()) or " " in self._key:
            raise InputError(
                "NOTIFIER_SENDGRID_API_KEY has a character that no key has. Copy it again."
            )
        self.rate: float | None = None if _is_local(self._host) else 100.0
        # At debug level the SDK logs the key, and each mail with its signed links.
        logging.getLogger("python_http_client.client").disabled = True
        client = SendGridAPIClient(self._key, host=self._host).client
        client.timeout = timeout  # It has none by default.
        self._endpoint = client.mail.send
        # The SDK's own opener reads every root certificate again for each mail.
        https = urllib.request.HTTPSHandler(context=tls_context())
        opener, ask = urllib.request.build_opener(https, _NoRedirects), self._endpoint._make_request
        self._endpoint._make_request = lambda _, request, timeout: ask(opener, request, timeout)

    def describe(self) -> str:
        return f"SendGrid ({self._host})"

    def send(self, letter: Letter) -> Outcome:
        return self._post(_body(letter), accepted=202)

    def check(self, letter: Letter) -> Outcome | None:
        sandbox = {"mail_settings": {"sandbox_mode": {"enable": True}}}
        outcome = self._post(_body(letter) | sandbox, accepted=200)
        return None if outcome.result is Result.SENT else outcome

    def close(self) -> None:
        """The SDK keeps no connection open."""

    def _post(self, body: dict[str, Any], accepted: int) -> Outcome:
        try:
            response = self._endpoint.post(request_body=body)
        except HTTPError as error:
            return self._refused(error)
        except URLError as error:  # urllib wraps only what fails before the request is out.
            return Outcome(
                Result.BLOCKED,
                f"{self.describe()} cannot be reached ({self._quote(error.reason)}). "
                "Check the network and NOTIFIER_SENDGRID_HOST.",
            )
        except (OSError, HTTPException) as error:
            return Outcome(
                Result.UNKNOWN,
                f"SendGrid took the request but did not answer ({self._quote(error)}).",
            )
        if response.status_code not in (accepted, 202):
            return Outcome(
                Result.BLOCKED,
                f"{self._host} answered {response.status_code}, which is not how SendGrid accepts "
                "a mail. Check NOTIFIER_SENDGRID_HOST.",
            )
        return Outcome(Result.SENT, provider_id=response.headers.get("X-Message-Id", ""))

    def _refused(self, error: HTTPError) -> Outcome:
        status, words, fields = error.status_code, error.reason, []
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            errors = json.loads(error.body)["errors"]
            words = "; ".join(each["message"] for each in errors)
            fields = [str(each.get("field")) for each in errors]
        said = f"SendGrid answered {status}: {self._quote(words)}."
        if status >= 500:
            return Outcome(Result.UNKNOWN, said)
        if status == 408:
            return Outcome(Result.RETRY, said)
        if status == 400 and any(field.startswith("from") for field in fields):
            return Outcome(Result.BLOCKED, f"{said} Check NOTIFIER_MAIL_FROM.")
        if status in (400, 413):
            return Outcome(Result.REJECTED, said)
        fix = _FIXES.get(status, "Check NOTIFIER_SENDGRID_HOST.")
        wait = _wait(error.headers) if status == 429 else None
        return Outcome(Result.BLOCKED, f"{said} {fix}", retry_after=wait)

    def _quote(self, words: object) -> str:
        return quotable(str(words), [self._key])


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(host)
        local = is_loopback(parts.hostname or "")
        sound = parts.hostname and parts.port != 0 and "@" not in host and " " not in host
        if sound and (parts.scheme == "https" or (parts.scheme == "http" and local)):
            return local
    raise InputError(
        "NOTIFIER_SENDGRID_HOST must be https:// and a host, like https://api.eu.sendgrid.com."
    )


def _body(letter: Letter) -> dict[str, Any]:
    return {
        # SendGrid's schema takes custom_args as an object only here. Its events echo them.
        "personalizations": [
            {"to": [{"email": letter.to}], "custom_args": {"delivery": letter.uid}}
        ],
        "from": {"email": letter.sender.address, "name": letter.sender.name},
        "subject": letter.mail.subject,
        "content": [
            {"type": "text/plain", "value": letter.mail.text},
            {"type": "text/html", "value": letter.mail.html},
        ],
        "headers": letter.headers(),
        "tracking_settings": _NO_TRACKING,
    }


def _wait(headers: Any) -> float:
    # The reset is a time on SendGrid's clock, which `--now` does not move.
    for name, since in (("Retry-After", 0.0), ("X-RateLimit-Reset", time.time())):
        with suppress(ValueError):
            return min(max(int(headers.get(name, "")) - since, 1.0), LONGEST_WAIT)
    return DEFAULT_WAIT
