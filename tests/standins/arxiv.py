"""A loopback arXiv: OAI-PMH, RSS, the Query API and HTML pages, over papers that a test supplies.

    with ArxivStandIn(rows, today="2026-06-08") as arxiv:
        run_the_product(env=arxiv.env)
        arxiv.today = "2026-06-15"                  # another week is announced
        arxiv.fail(429, 429, Answer(503, headers={"Retry-After": "1"}))

A row has the fields of a JSON Lines import: id, title, abstract, authors (or authors_raw),
categories, comments and date (the announcement day). A held paper also has `submitted`, and one
with an HTML page has `affiliations`.
"""

import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.standins import arxiv_feeds as feeds
from tests.standins import arxiv_oai as oai
from tests.standins.arxiv_archive import Archive
from tests.standins.loopback import Loopback


@dataclass
class Answer:
    status: int = 200
    body: str | bytes = ""
    headers: dict = field(default_factory=dict)
    stall: float = 0  # seconds of silence first
    drop: bool = False  # close the connection with no answer


HTML_PAGE = Answer(200, "<!DOCTYPE html><html><body><h1>Down for maintenance</h1></body></html>")
DROP = Answer(drop=True)


@dataclass
class Request:
    service: str  # oai, rss, api or html
    path: str
    params: dict
    at: float  # time.monotonic()


def paper(id, date, **fields):
    """An invented row."""
    return {
        "id": id,
        "title": f"Invented paper {id}",
        "abstract": f"The abstract of {id}.",
        "authors": ["Ada Example", "Grace Example"],
        "categories": "cs.LG",
        "comments": None,
        "date": str(date),
    } | fields


class ArxivStandIn(Archive, Loopback):
    methods = ("GET",)

    def __init__(self, papers=(), today=None, page_size=1300):
        super().__init__(papers, today)
        self.page_size = page_size
        self.rss_limit = 2000
        self.requests = []
        self.hidden = set()  # ids that OAI leaves out for now
        self.cdn = False  # True keeps OAI errors until the day changes, as arXiv's CDN does
        self._cached = {}
        self._scripts = defaultdict(list)
        self._outages = {}
        self._lock = threading.Lock()

    @property
    def env(self):
        return {
            "NOTIFIER_ARXIV_OAI_URL": f"{self.url}/oai",
            "NOTIFIER_ARXIV_RSS_URL": f"{self.url}/rss",
            "NOTIFIER_ARXIV_API_URL": f"{self.url}/api/query",
            "NOTIFIER_ARXIV_HTML_URL": f"{self.url}/html",
            "NOTIFIER_ARXIV_DELAY": "0",
        }

    def fail(self, *answers, service="oai"):
        """Script the next requests: each a status, an Answer, or None for the true answer."""
        self._scripts[service].extend(answers)

    def outage(self, answer=503, services=("oai", "rss", "api", "html")):
        """Give every request this answer until `recover`."""
        self._outages.update(dict.fromkeys(services, answer))

    def recover(self):
        self._outages.clear()
        self._scripts.clear()

    def asked(self, service):
        return [request for request in self.requests if request.service == service]

    def answer(self, target, headers):
        url = urlsplit(target)
        service, _, rest = unquote(url.path).strip("/").partition("/")
        pairs = parse_qsl(url.query, keep_blank_values=True)
        with self._lock:
            self.requests.append(Request(service, rest, dict(pairs), time.monotonic()))
            script = self._scripts[service]
            scripted = script.pop(0) if script else self._outages.get(service)
        if scripted is not None:
            return Answer(scripted, "Rate exceeded.") if isinstance(scripted, int) else scripted
        if "accept" not in headers:
            return Answer(406)
        match service:
            case "oai":
                return self._oai(target, pairs)
            case "rss":
                return Answer(*feeds.rss(self, rest, self.rss_limit))
            case "api":
                return Answer(*feeds.api(self, dict(pairs)))
            case "html":
                return Answer(*feeds.html(self, rest))
        return Answer(404)

    def oai_error(self, code):
        return self._enveloped(oai.error(code))

    def _oai(self, target, pairs):
        key = self.today, target
        inner = self._cached.get(key) or oai.answer(self, pairs, self.page_size, self.hidden)
        if self.cdn and inner.startswith("<error "):
            self._cached[key] = inner
        return self._enveloped(inner)

    def _enveloped(self, inner):
        return Answer(body=oai.envelope(self.today, f"{self.url}/oai", inner))

    def _serve(self, exchange):
        answer = self.answer(exchange.path, exchange.headers)
        time.sleep(answer.stall)
        if not answer.drop:
            exchange.reply(answer.status, answer.body, answer.headers)
