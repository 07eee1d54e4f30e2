"""Requests to arXiv: paced, bounded in time and size, and retried as arXiv asks."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, TypeVar
from urllib.parse import urlsplit

import requests
from urllib3 import exceptions as transport

from notifier.errors import InputError, NotifierError
from notifier.settings import Settings
from notifier.sources import pacing
from notifier.sources.records import read_time
from notifier.sources.xmldoc import MAX_BYTES
from notifier.store import state
from notifier.store.db import Database

T = TypeVar("T")
Service = Literal["oai", "rss", "api", "html"]

NAMES = {"oai": "OAI-PMH service", "rss": "RSS feed", "api": "Query API", "html": "website"}
HEADERS = {
    "User-Agent": "paper-notifier (self-hosted alerts for new papers)",
    # A request without Accept has been answered with 406.
    "Accept": "application/xml, application/atom+xml, application/rss+xml, */*;q=0.8",
}
ARXIV_DELAY = 3.0
CRAWL_DELAY = 15.0  # for web pages, from robots.txt
CONNECT_TIMEOUT = 4.0
LONGEST_HOLD = 24 * 3600  # a longer Retry-After is taken for a mistake
PAGE_BYTES = 2 << 20  # of a web page, which has its authors at the top


class ArxivError(NotifierError):
    """arXiv gave no usable answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class NotYet(ArxivError):
    """No request was made: it is another's turn, or arXiv has asked for a pause."""


@dataclass(frozen=True, slots=True)
class Patience:
    tries: int  # when throttled; other faults get fewer
    timeout: float  # seconds of silence; a whole answer may take three times this
    sleep: float  # the longest single wait


PATIENT = Patience(tries=9, timeout=60, sleep=60)  # a harvest
BRIEF = Patience(tries=3, timeout=15, sleep=6)  # someone is waiting
ONCE = Patience(tries=1, timeout=5, sleep=0)


class _Failure(Exception):
    def __init__(self, cause: str, tries: int, status: int = 0, pause: float = 0) -> None:
        self.cause, self.tries, self.status, self.pause = cause, tries, status, pause


class Client:
    def __init__(
        self, db: Database, settings: Settings, now: datetime, patience: Patience = PATIENT
    ) -> None:
        self.db, self.settings, self.patience = db, settings, patience
        self.requests = 0
        self._now, self._began = now, time.monotonic()
        self._reached: set[Service] = set()

    def url(self, service: Service) -> str:
        return str(getattr(self.settings, f"arxiv_{service}_url")).rstrip("/")

    def get(
        self,
        service: Service,
        params: Mapping[str, str] | None = None,
        *,
        path: str = "",
        read: Callable[[bytes], T],
    ) -> T:
        """`read` parses the answer, and raises InputError if it is wrong. Raises ArxivError."""
        self._honour_hold(service)
        tries = 0
        while True:
            tries += 1
            try:
                return _read(read, self._fetch(service, self.url(service) + path, params))
            except _Failure as failure:
                message = f"arXiv's {NAMES[service]} {failure.cause}"
                if tries >= min(failure.tries, self.patience.tries) or (
                    failure.pause > self.patience.sleep
                ):
                    message += self._hold(service, failure.pause)
                    raise ArxivError(f"{message}.", failure.status) from None
                back_off = min(self._gap(service) * 2 ** (tries - 1), self.patience.sleep)
                time.sleep(max(failure.pause, back_off))

    def _gap(self, service: Service) -> float:
        delay = self.settings.arxiv_delay
        if f".{_host(self.url(service))}".endswith(".arxiv.org"):
            delay = max(delay, ARXIV_DELAY)
        return delay * CRAWL_DELAY / ARXIV_DELAY if service == "html" else delay

    def _fetch(self, service: Service, url: str, params: Mapping[str, str] | None) -> bytes:
        lane, wait = ("pages", 0.0) if service == "html" else ("data", 3 * self.patience.timeout)
        unreachable = (
            f"at {_host(url)} cannot be reached ({{}}). "
            f"Check the network and NOTIFIER_ARXIV_{service.upper()}_URL"
        )
        with pacing.turn(self.db, lane, self._gap(service), wait) as may:
            if not may:
                raise NotYet("Another request to arXiv is under way. Try again shortly.")
            self.requests += 1
            try:
                return self._download(service, url, params)
            except (requests.ReadTimeout, transport.ReadTimeoutError):
                raise _Failure(f"was silent for {self.patience.timeout:g} s", 2) from None
            except (requests.RequestException, transport.HTTPError, ValueError) as error:
                # The error's own text is left out, since a URL can hold a password.
                if cause := _never_connected(error):
                    tries = 3 if service in self._reached else 1
                    raise _Failure(unreachable.format(cause), tries) from None
                raise _Failure("broke off its answer", 4) from None

    def _download(self, service: Service, url: str, params: Mapping[str, str] | None) -> bytes:
        timeout = self.patience.timeout
        deadline = time.monotonic() + 3 * timeout
        with requests.get(
            url, params, headers=HEADERS, timeout=(CONNECT_TIMEOUT, timeout), stream=True
        ) as response:
            self._reached.add(service)
            if (status := response.status_code) != 200:
                passing = status in (406, 408, 429) or status >= 500  # 406 is throttling too
                tries = self.patience.tries if passing else 1
                raise _Failure(f"answered HTTP {status}", tries, status, _retry_after(response))
            body = bytearray()
            while chunk := response.raw.read1(1 << 16, decode_content=True):
                body += chunk
                if service == "html" and len(body) >= PAGE_BYTES:
                    break
                if len(body) > MAX_BYTES:
                    raise _Failure(f"sent more than the limit of {MAX_BYTES >> 20} MB", 1)
                if time.monotonic() > deadline:
                    raise _Failure(f"took over {3 * timeout:g} s to answer", 1)
            return bytes(body)

    def _clocks(self) -> tuple[float, float]:
        return self._now.timestamp() + time.monotonic() - self._began, time.time()

    def _hold(self, service: Service, seconds: float) -> str:
        if not seconds:
            return ""
        with self.db.write() as conn:
            state.put(conn, f"arxiv_{service}_hold", {"from": self._clocks(), "seconds": seconds})
        return f" and asked for a pause of {timedelta(seconds=round(seconds))}"

    def _honour_hold(self, service: Service) -> None:
        with self.db.read() as conn:
            hold = state.get(conn, f"arxiv_{service}_hold")
        if hold:
            # It ends by the given clock or the real one, and when either is set far back.
            passed = [now - then for now, then in zip(self._clocks(), hold["from"], strict=True)]
            left = hold["seconds"] - max(passed)
            if left > 0 and min(passed) > -3600:
                raise NotYet(
                    f"arXiv's {NAMES[service]} asked for a pause, "
                    f"of which {timedelta(seconds=round(left))} remains."
                )


def _read(read: Callable[[bytes], T], body: bytes) -> T:
    try:
        return read(body)
    except InputError as error:
        raise _Failure(f"gave an unusable answer: {error}", 3) from None


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or "?"
    except ValueError:
        return "?"


def _never_connected(error: Exception) -> str:
    reason = getattr(error.args[0], "reason", None) if error.args else None
    if isinstance(error, requests.exceptions.SSLError):
        return "TLS failed"
    if isinstance(error, requests.exceptions.ProxyError):
        return "the proxy failed"
    if isinstance(error, ValueError):
        return "the URL is not valid"
    if isinstance(reason, transport.NameResolutionError):
        return "its name was not found"
    return "no connection" if isinstance(reason, transport.ConnectTimeoutError) else ""


def _retry_after(response: requests.Response) -> float:
    """The header holds seconds or a date. A date is read against the server's own clock."""
    value = response.headers.get("Retry-After", "").strip()
    if value.isascii() and value.isdigit():
        return min(float(value), LONGEST_HOLD)
    if until := read_time(value):
        sent = read_time(response.headers.get("Date")) or datetime.now(UTC)
        return min(max((until - sent).total_seconds(), 0), LONGEST_HOLD)
    return 0
