"""A loopback arXiv: OAI-PMH, RSS, the Query API and HTML pages, over papers that a test supplies.

    with ArxivStandIn(rows, today="2026-06-08") as arxiv:
        run_the_product(env=arxiv.env)
        arxiv.today = "2026-06-15"                  # another week is announced
        arxiv.fail(429, 429, Answer(503, headers={"Retry-After": "1"}))

A row has the fields of a JSON Lines import: id, title, abstract, authors (or authors_raw),
categories, comments and date (the announcement day). A held paper also has `submitted`, and one
with an HTML page has `affiliations`.
"""

import re
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit
from xml.sax.saxutils import escape

from tests.standins.loopback import Loopback

GROUPS = {"cs", "econ", "eess", "math", "q-bio", "q-fin", "stat"}  # All else is under physics.
EARLIEST = date(2005, 9, 16)
ID = re.compile(r"(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(v\d+)?")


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


@dataclass
class _State:
    """A paper as it stands from `stamp` on."""

    stamp: date
    row: dict
    versions: tuple  # (submission time, withdrawn)
    event: str  # new, replace or edit

    @property
    def categories(self):
        raw = self.row["categories"]
        return raw.split() if isinstance(raw, str) else list(raw)

    @property
    def authors(self):
        return self.row.get("authors_raw") or ", ".join(self.row["authors"])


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


def _day(value):
    return date.fromisoformat(str(value)[:10])


def _noon(day):
    return datetime(day.year, day.month, day.day, 12, tzinfo=UTC)


def _submitted_for(day):
    return _noon(day - timedelta(days={0: 3, 6: 2}.get(day.weekday(), 1)))


def _text(value):
    return escape(re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", value or ""))


def _in_set(category, spec):
    archive, _, subject = category.partition(".")
    own = f"{archive if archive in GROUPS else 'physics'}:{archive}:{subject}"
    return f"{own}:".startswith(f"{spec}:")


class ArxivStandIn(Loopback):
    methods = ("GET",)

    def __init__(self, papers=(), today=None, page_size=1300):
        self.page_size = page_size
        self.rss_limit = 2000
        self.requests = []
        self.hidden = set()  # ids that OAI leaves out for now
        self.cdn = False  # True keeps OAI errors until the day changes, as arXiv's CDN does
        self._cached = {}
        self._history = {}
        self._scripts = defaultdict(list)
        self._outages = {}
        self._lock = threading.Lock()
        self.add(*papers)
        self.today = today or max((s[0].stamp for s in self._history.values()), default=EARLIEST)

    @property
    def env(self):
        return {
            "NOTIFIER_ARXIV_OAI_URL": f"{self.url}/oai",
            "NOTIFIER_ARXIV_RSS_URL": f"{self.url}/rss",
            "NOTIFIER_ARXIV_API_URL": f"{self.url}/api/query",
            "NOTIFIER_ARXIV_HTML_URL": f"{self.url}/html",
            "NOTIFIER_ARXIV_DELAY": "0",
        }

    @property
    def today(self):
        """Nothing dated later is served. Takes a date, a datetime or ISO text."""
        return self._today

    @today.setter
    def today(self, value):
        self._today = _day(value)
        self._cached.clear()

    def add(self, *rows):
        for row in rows:
            day = _day(row["date"])
            sent = _noon(_day(row["submitted"])) if "submitted" in row else _submitted_for(day)
            self._history[row["id"]] = [_State(day, row, ((sent, False),), "new")]

    def revise(self, id, on, **changes):
        """Announce a new version."""
        self._change(id, on, changes, ((_submitted_for(_day(on)), False),))

    def withdraw(self, id, on, reason="This paper has been withdrawn by the authors"):
        self._change(id, on, {"comments": reason}, ((_submitted_for(_day(on)), True),))

    def edit(self, id, on, **changes):
        """Change metadata with no new version, as a journal reference or a cross-list does."""
        self._change(id, on, changes, ())

    def _change(self, id, on, changes, versions):
        last = self._history[id][-1]
        event = "replace" if versions else "edit"
        state = _State(_day(on), last.row | changes, last.versions + versions, event)
        self._history[id].append(state)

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
        if service == "oai":
            answer = self._cached.get(target) or self._oai(pairs)
            if self.cdn and "<error " in answer.body:
                self._cached[target] = answer
            return answer
        if service == "api":
            return self._api(dict(pairs))
        if service in ("rss", "html"):
            return self._rss(rest) if service == "rss" else self._html(rest)
        return Answer(404)

    def _serve(self, exchange):
        answer = self.answer(exchange.path, exchange.headers)
        time.sleep(answer.stall)
        if not answer.drop:
            exchange.reply(answer.status, answer.body, answer.headers)

    def _current(self, id):
        states = reversed(self._history.get(id, ()))
        return next((state for state in states if state.stamp <= self.today), None)

    def _public(self):
        return [state for id in list(self._history) if (state := self._current(id))]

    def _envelope(self, inner):
        return Answer(
            body='<?xml version="1.0" encoding="UTF-8"?>\n'
            '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
            f"<responseDate>{self.today}T05:00:00Z</responseDate>"
            f"<request>{self.url}/oai</request>{inner}</OAI-PMH>"
        )

    def oai_error(self, code, text=""):
        return self._envelope(f"<error code='{code}'>{text}</error>")

    def _oai(self, pairs):
        args = dict(pairs)
        verb = args.pop("verb", None)
        if len(dict(pairs)) != len(pairs):
            return self.oai_error("badArgument", "Repeated argument")
        if verb == "Identify" and not args:
            return self._envelope("<Identify><repositoryName>Stand-in</repositoryName></Identify>")
        if verb != "ListRecords":
            return self.oai_error("badVerb")
        skip = 0
        if token := args.pop("resumptionToken", None):
            if args:
                return self.oai_error("badArgument", "No other argument may go with a token")
            args = dict(parse_qsl(unquote(token)))
            if args.pop("day", None) != str(self.today):
                return self.oai_error("badResumptionToken")
            skip = int(args.pop("skip"))
        if set(args) - {"metadataPrefix", "from", "until", "set"} or "metadataPrefix" not in args:
            return self.oai_error("badArgument", "Unknown or missing argument")
        if args["metadataPrefix"] != "arXivRaw":
            return self.oai_error("cannotDisseminateFormat")
        bounds = args.get("from", str(EARLIEST)), args.get("until", "9999-12-31")
        if not all(re.fullmatch(r"\d{4}-\d\d-\d\d", bound) for bound in bounds):
            return self.oai_error("badArgument", "Dates are whole days")
        start, end = map(_day, bounds)
        if not EARLIEST <= start <= min(end, self.today):
            return self.oai_error("badArgument", "Start date out of range")
        if "set" in args and args["set"].split(":")[0] not in GROUPS | {"physics"}:
            return self.oai_error("badArgument", "Set does not exist")
        found = [
            state
            for state in self._public()
            if start <= state.stamp <= end
            and state.row["id"] not in self.hidden
            and ("set" not in args or any(_in_set(c, args["set"]) for c in state.categories))
        ]
        if not found:
            return self.oai_error("noRecordsMatch")
        found.sort(key=lambda state: (state.stamp, state.row["id"]))
        stop = skip + self.page_size
        tail = "<resumptionToken/>" if skip else ""
        if stop < len(found):
            token = quote(urlencode(args | {"skip": stop, "day": self.today}))
            tail = f"<resumptionToken>{token}</resumptionToken>"
        records = "".join(map(_oai_record, found[skip:stop]))
        return self._envelope(f"<ListRecords>{records}{tail}</ListRecords>")

    def _rss(self, query):
        if not re.fullmatch(r"[a-z-]+(\.[\w-]+)?(\+[a-z-]+(\.[\w-]+)?)*", query):
            return Answer(400, "<rss><channel><title>Feed error for query</title></channel></rss>")
        wanted = set(query.split("+"))
        published = f"<pubDate>{self.today:%a, %d %b %Y} 00:00:00 -0400</pubDate>"
        items = []
        for state in self._public():
            inside = [bool({c, c.partition(".")[0]} & wanted) for c in state.categories]
            if state.stamp != self.today or not any(inside):
                continue
            if state.event == "edit":
                before = self._history[state.row["id"]][0]
                if before.categories == state.categories:
                    continue
                kind = "cross"
            elif state.event == "new":
                kind = "new" if inside[0] else "cross"
            else:
                kind = "replace" if inside[0] else "replace-cross"
            items.append((kind == "new", _rss_item(state, kind, published)))
        items.sort(key=lambda item: item[0])  # The silent cap cuts new papers first.
        return Answer(
            body='<rss xmlns:arxiv="http://arxiv.org/schemas/atom" version="2.0" '
            'xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>'
            f"<title>{query} updates on arXiv.org</title>{published}"
            f"{''.join(xml for _, xml in items[: self.rss_limit])}</channel></rss>"
        )

    def _api(self, args):
        ids = [id for id in args.get("id_list", "").split(",") if id]
        if len(ids) > 300:
            return Answer(400, HTML_PAGE.body)
        if not ids or not all(map(ID.fullmatch, ids)):
            entry = (
                "<entry><id>https://arxiv.org/api/errors#incorrect_id_format</id>"
                "<title>Error</title><summary>incorrect id format</summary></entry>"
            )
            return Answer(400, _feed(entry, 1))
        found = [state for id in ids if (state := self._current(ID.fullmatch(id)[1]))]
        start = int(args.get("start", 0))
        page = found[start : start + int(args.get("max_results", 10))]
        return Answer(body=_feed("".join(map(_api_entry, page)), len(found)))

    def _html(self, name):
        id = re.sub(r"v\d+$", "", name)
        state = self._current(id)
        if not state or "affiliations" not in state.row:
            return Answer(404, "No HTML for this paper")
        contacts = "".join(
            '<span class="ltx_contact ltx_role_affiliation">'
            f'<span class="ltx_contact_name">Affiliation: </span>{_text(place)}</span>'
            for place in state.row["affiliations"]
        )
        return Answer(body=f'<html><body><div class="ltx_authors">{contacts}</div></body></html>')


def _oai_record(state):
    row = state.row
    versions = "".join(
        f'<version version="v{n}"><date>{format_datetime(sent, usegmt=True)}</date>'
        f"<size>1kb</size>{'<source_type>I</source_type>' if gone else ''}</version>"
        for n, (sent, gone) in enumerate(state.versions, 1)
    )
    comments = f"<comments>{_text(row['comments'])}</comments>" if row.get("comments") else ""
    return (
        f"<record><header><identifier>oai:arXiv.org:{row['id']}</identifier>"
        f"<datestamp>{state.stamp}</datestamp></header><metadata>"
        f'<arXivRaw xmlns="http://arxiv.org/OAI/arXivRaw/"><id>{row["id"]}</id>{versions}'
        f"<title>{_text(row['title'])}</title><authors>{_text(state.authors)}</authors>"
        f"<categories>{' '.join(state.categories)}</categories>{comments}"
        f"<abstract>{_text(row['abstract'])}</abstract></arXivRaw></metadata></record>"
    )


def _rss_item(state, kind, published):
    row = state.row
    name = f"{row['id']}v{len(state.versions)}"
    return (
        f"<item><title>{_text(row['title'])}</title><link>https://arxiv.org/abs/{row['id']}</link>"
        f"<description>arXiv:{name} Announce Type: {kind} \nAbstract: {_text(row['abstract'])}"
        f'</description><guid isPermaLink="false">oai:arXiv.org:{name}</guid>'
        f"{''.join(f'<category>{c}</category>' for c in state.categories)}{published}"
        f"<arxiv:announce_type>{kind}</arxiv:announce_type>"
        f"<dc:creator>{_text(state.authors)}</dc:creator></item>"
    )


def _api_entry(state):
    row = state.row
    url = f"http://arxiv.org/abs/{row['id']}v{len(state.versions)}"
    categories = "".join(f'<category term="{c}"/>' for c in sorted(state.categories))
    authors = "".join(f"<author><name>{_text(name)}</name></author>" for name in row["authors"])
    return (
        f"<entry><id>{url}</id><title>{_text(row['title'])}</title>"
        f"<updated>{state.versions[-1][0]:%Y-%m-%dT%H:%M:%SZ}</updated>"
        f'<link href="{url}" rel="alternate" type="text/html"/>'
        f"<summary>{_text(row['abstract'])}</summary>{categories}"
        f"<published>{state.versions[0][0]:%Y-%m-%dT%H:%M:%SZ}</published>"
        f"<arxiv:comment>{_text(row.get('comments'))}</arxiv:comment>"
        f'<arxiv:primary_category term="{state.categories[0]}"/>{authors}</entry>'
    )


def _feed(entries, total):
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom" '
        'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"><title>arXiv Query</title>'
        f"<opensearch:totalResults>{total}</opensearch:totalResults>{entries}</feed>"
    )
