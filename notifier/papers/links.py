"""The link to a paper's code, where its abstract or comments give one."""

import re
from urllib.parse import urlsplit

from notifier.papers.tex import MAX_LENGTH, readable

MAX_URL = 300

_FORGES = (
    r"github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|gitee\.com|anonymous\.4open\.science"
)
_URL = re.compile(
    rf"(?:https?://|(?<![\w./@-])(?=(?:www\.)?(?:{_FORGES}|huggingface\.co)/))"
    r"(?:(?!https?://(?<![=/]http://)(?<![=/]https://))[A-Za-z0-9\-._~:/?#@&+=%(),])+",
    re.IGNORECASE,
)
# Text copied from a PDF has a space where the line broke: "https: //", "github.com/my- lab/x".
_BROKEN = re.compile(r"(https?:) (?=//)|(github\.com/[\w./-]{1,100}-) (?=\w)")
_FORGE = re.compile(rf"(?:www\.|gist\.)?(?:{_FORGES})|git(?:lab)?\..+")
_MODEL_HUB = re.compile(r"(?:www\.)?(?:huggingface\.co|hf\.co|modelscope\.cn)")
_PACKAGES = re.compile(r"(?:www\.)?(?:pypi\.org|cran\.r-project\.org|crates\.io|codeocean\.com)")
_NEVER = re.compile(r"(?:.+\.)?(?:arxiv\.org|youtube\.com|youtu\.be|openreview\.net)")
_HOST = re.compile(r"(?:[a-z0-9_-]+\.)+[a-z]{2,}")
_SAYS_CODE = re.compile(
    r"\b(?:code(?:s|base)?|implementations?|software|scripts|package|library|toolkit|toolbox"
    r"|repo(?:sitory)?|open[- ]?sourced?|github)\b",
    re.IGNORECASE,
)
_SAYS_OTHER = re.compile(r"\b(?:page|website|homepage|demos?|videos?|data(?:sets?)?)\b", re.I)
_CLAUSE_END = re.compile(r"[.;!?] (?=[A-Z])|://")
_GLUED_SENTENCE = re.compile(r"\.(?:The|This|We|Our|In|Keywords|Code|Project)$")


def code_url(abstract: str, comments: str | None) -> str | None:
    """The likeliest link to the code: a repository, a page said to hold code, or a model hub."""
    best, best_rank = None, 0
    for written in (abstract, comments or ""):
        if "/" not in written:
            continue
        text = _BROKEN.sub(r"\1\2", readable(written[:MAX_LENGTH]))
        for found in _URL.finditer(text):
            if url := _trimmed(found[0]):
                before = _CLAUSE_END.split(text[max(0, found.start() - 200) : found.start()])[-1]
                if (rank := _rank(url, before)) > best_rank:
                    best, best_rank = url, rank
    return best


def _trimmed(url: str) -> str | None:
    """The URL without the punctuation of the sentence around it."""
    if len(url) > MAX_URL:
        return None
    url = re.split(r",(?!\d)|\((?![^()]*\))", url)[0]
    depth = 0
    for at, character in enumerate(url):
        depth += (character == "(") - (character == ")")
        if depth < 0:
            url = url[:at]
            break
    url = _GLUED_SENTENCE.sub("", url).rstrip(".,:?#&~%")
    scheme, separator, rest = url.partition("://")
    return f"{scheme.lower()}://{rest}" if separator else f"https://{url}"


def _rank(url: str, before: str) -> int:
    """How surely the link leads to code, given the words before it. Zero means not at all."""
    parts = urlsplit(url)
    # A host with a user name or a port is not accepted: github.com@example.org is not GitHub.
    host, path = parts.netloc.lower(), parts.path.strip("/")
    if not _HOST.fullmatch(host) or _NEVER.fullmatch(host):
        return 0
    says_code = _SAYS_CODE.search(before) is not None
    if _FORGE.fullmatch(host):
        if not path:
            return 0
        return 5 if says_code else 3 if _SAYS_OTHER.search(before) else 4
    if _PACKAGES.fullmatch(host) or says_code:
        return 2
    # A data set on a hub is not code, but a model or a Space comes with some.
    is_model = _MODEL_HUB.fullmatch(host) and path and not path.startswith(("datasets", "papers"))
    return 1 if is_model else 0
