"""Parsing XML within limits on size, nesting and expansion."""

import re

from lxml import etree

from notifier.errors import InputError

MAX_BYTES = 64 << 20  # a full OAI page has 3 to 7 MB
MAX_MARKUP = 1_500_000  # tags and attributes, which cost far more memory than their bytes

Element = etree._Element

# One stray character in one abstract must not cost the whole page.
_CONTROL = bytes(set(range(32)) - {9, 10, 13})
_SPACES = bytes.maketrans(_CONTROL, b" " * len(_CONTROL))
_CONTROL_REFERENCE = re.compile(
    rb"&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcef]|1\w));", re.I
)
_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_WEB_PAGE = re.compile(rb"<(?:!doctype )?html\b", re.I)


class Malformed(InputError):
    """Not well-formed, as when a download breaks off."""


def parse(data: bytes) -> Element:
    """The root of a UTF-8 document. Raises InputError."""
    if len(data) > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES >> 20} MB for XML")
    if data.count(b"<") + data.count(b"=") > MAX_MARKUP:
        raise InputError(f"it has more than the limit of {MAX_MARKUP:,} tags and attributes")
    if _WEB_PAGE.search(data, 0, 500):
        raise InputError("it is a web page, not a list of papers")
    if b"<!DOCTYPE" in data:
        raise InputError("it has a DOCTYPE, which arXiv never sends and which can hide expansion")
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True
    )
    try:
        return etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise InputError("it is nested deeper than the limit of 256 levels") from None
    mended = data.decode("utf-8", "replace").encode().translate(_SPACES).lstrip()
    mended = _BARE_AMPERSAND.sub(b"&amp;", _CONTROL_REFERENCE.sub(b" ", mended))
    try:
        return etree.fromstring(mended, parser)
    except etree.XMLSyntaxError as error:
        raise Malformed(f"it is not complete, well-formed XML ({error.msg[:200]})") from None


def name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def text(element: Element, child: str) -> str:
    """The text of the first child of that name, in any namespace."""
    found = next(element.iterchildren(f"{{*}}{child}"), None)
    if found is None:
        return ""
    return "".join(found.itertext()) if len(found) else found.text or ""
