"""arXiv's OAI-PMH service, as strict about arguments as the real one."""

import re
from datetime import date
from email.utils import format_datetime
from urllib.parse import parse_qsl, quote, unquote, urlencode

from tests.standins.arxiv_archive import EARLIEST, xml_text

GROUPS = {"cs", "econ", "eess", "math", "q-bio", "q-fin", "stat"}  # All else is under physics.


def envelope(today, url, inner):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
        f"<responseDate>{today}T05:00:00Z</responseDate>"
        f"<request>{url}</request>{inner}</OAI-PMH>"
    )


def error(code, text=""):
    return f"<error code='{code}'>{text}</error>"


def answer(archive, pairs, page_size, hidden):
    """What goes inside the envelope."""
    args = dict(pairs)
    verb = args.pop("verb", None)
    if len(dict(pairs)) != len(pairs):
        return error("badArgument", "Repeated argument")
    if verb == "Identify" and not args:
        return "<Identify><repositoryName>Stand-in</repositoryName></Identify>"
    if verb != "ListRecords":
        return error("badVerb")
    skip = 0
    if token := args.pop("resumptionToken", None):
        if args:
            return error("badArgument", "No other argument may go with a token")
        args = dict(parse_qsl(unquote(token)))
        if args.pop("day", None) != str(archive.today):
            return error("badResumptionToken")
        skip = int(args.pop("skip"))
    if set(args) - {"metadataPrefix", "from", "until", "set"} or "metadataPrefix" not in args:
        return error("badArgument", "Unknown or missing argument")
    if args["metadataPrefix"] != "arXivRaw":
        return error("cannotDisseminateFormat")
    bounds = args.get("from", str(EARLIEST)), args.get("until", "9999-12-31")
    if not all(re.fullmatch(r"\d{4}-\d\d-\d\d", bound) for bound in bounds):
        return error("badArgument", "Dates are whole days")
    start, end = map(date.fromisoformat, bounds)
    if not EARLIEST <= start <= min(end, archive.today):
        return error("badArgument", "Start date out of range")
    if "set" in args and args["set"].split(":")[0] not in GROUPS | {"physics"}:
        return error("badArgument", "Set does not exist")
    found = [
        state
        for state in archive.public()
        if start <= state.stamp <= end
        and state.row["id"] not in hidden
        and ("set" not in args or any(_in_set(c, args["set"]) for c in state.categories))
    ]
    if not found:
        return error("noRecordsMatch")
    found.sort(key=lambda state: (state.stamp, state.row["id"]))
    stop = skip + page_size
    tail = "<resumptionToken/>" if skip else ""
    if stop < len(found):
        token = quote(urlencode(args | {"skip": stop, "day": archive.today}))
        tail = f"<resumptionToken>{token}</resumptionToken>"
    records = "".join(map(_record, found[skip:stop]))
    return f"<ListRecords>{records}{tail}</ListRecords>"


def _in_set(category, spec):
    archive, _, subject = category.partition(".")
    own = f"{archive if archive in GROUPS else 'physics'}:{archive}:{subject}"
    return f"{own}:".startswith(f"{spec}:")


def _record(state):
    row = state.row
    versions = "".join(
        f'<version version="v{n}"><date>{format_datetime(sent, usegmt=True)}</date>'
        f"<size>1kb</size>{'<source_type>I</source_type>' if gone else ''}</version>"
        for n, (sent, gone) in enumerate(state.versions, 1)
    )
    comments = f"<comments>{xml_text(row['comments'])}</comments>" if row.get("comments") else ""
    return (
        f"<record><header><identifier>oai:arXiv.org:{row['id']}</identifier>"
        f"<datestamp>{state.stamp}</datestamp></header><metadata>"
        f'<arXivRaw xmlns="http://arxiv.org/OAI/arXivRaw/"><id>{row["id"]}</id>{versions}'
        f"<title>{xml_text(row['title'])}</title><authors>{xml_text(state.authors)}</authors>"
        f"<categories>{' '.join(state.categories)}</categories>{comments}"
        f"<abstract>{xml_text(row['abstract'])}</abstract></arXivRaw></metadata></record>"
    )
