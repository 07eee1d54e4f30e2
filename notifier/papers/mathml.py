"""TeX as HTML for web pages: escaped prose, and formulas as MathML, which browsers draw."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from notifier.papers.tex import readable
from notifier.papers.texspans import Formula
from notifier.papers.texsymbols import styled

MAX_FORMULA = 1000
MAX_FORMULAS = 200

_ELEMENTS = re.compile(
    "m(?:row|i|n|o|text|space|frac|sqrt|root|style|padded|sub|sup|subsup|under|over|underover"
    "|table|tr|td)"
)
_ATTRIBUTES = re.compile(
    "mathvariant|stretchy|fence|separator|form|accent|accentunder|movablelimits|largeop"
    "|linethickness|displaystyle|scriptlevel|columnalign|width|[lr]space|(?:min|max)size"
)
# Lengths stay under 10 units, so that a formula cannot cover the page.
_VALUE = re.compile(r"[a-z][a-z -]{0,40}|-?\d?(?:\.\d{1,6})?(?:em|ex|pt|px)?")
# Not maths at all, or commands that the converter obeys: links, styles and definitions.
_AS_TEXT = re.compile(
    r"://|\\(?:href|url|unicode|cite|(?:text)?color|style|class|[hv]?phantom|def|let"
    r"|(?:re)?new[a-z]+|Declare[A-Za-z]+)(?![a-zA-Z])|^\s*\\(?:text[a-z]*|emph)\s*\{[^{}]*\}\s*$"
)
_NEEDS_LAYOUT = re.compile(r"[\\^_A-Za-z]")
# A script with nothing before it in the formula belongs to the word outside: H$_2$O.
_LEADING_SCRIPT = re.compile(r"\s*(?:\{\})?[\^_]")
_ENTITY = re.compile(r"&#x[0-9A-Fa-f]{1,6};")
# Private-use characters hold the places of formulas while the prose is escaped.
_FIRST_PLACE = 0xF0000
_PLACE = re.compile(f"[{chr(_FIRST_PLACE)}-{chr(_FIRST_PLACE + MAX_FORMULAS)}]")


class _Unsupported(Exception):
    """The formula is better shown as readable text."""


def to_html(text: str) -> str:
    """HTML that is safe inside an element. A formula that cannot be drawn is readable text."""
    drawn: list[str] = []

    def hold(formula: Formula, as_text: str) -> str:
        if len(drawn) < MAX_FORMULAS and (markup := _mathml(formula.source, formula.display)):
            drawn.append(markup)
            return chr(_FIRST_PLACE + len(drawn) - 1)
        return as_text

    prose = html.escape(readable(_PLACE.sub("\ufffd", text), hold))
    return _PLACE.sub(lambda place: drawn[ord(place[0]) - _FIRST_PLACE], prose)


@lru_cache(maxsize=4096)
def _mathml(source: str, display: bool) -> str | None:
    if len(source) > MAX_FORMULA or _AS_TEXT.search(source) or not _NEEDS_LAYOUT.search(source):
        return None
    if _LEADING_SCRIPT.match(source) and not re.search(r"[\^_]", readable(f"${source}$")):
        return None
    # TeX would read a bare % as a comment and drop the rest.
    tex = re.sub(r"\\.|(%)", lambda m: r"\%" if m[1] else m[0], source)
    try:
        body = "".join(map(_markup, convert_to_element(tex)))
    except Exception:  # the converter raises a dozen unrelated classes, and IndexError
        return None
    # Set inline even when displayed: an abstract is one paragraph, often on a phone.
    style = ' displaystyle="true"' if display else ""
    return f"<math{style}>{body}</math>" if _keeps_text(source, body) else None


def _markup(element: Element) -> str:
    """The element written out afresh, with allowed names and values alone."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), element.text or "")
    # The converter passes on a macro that it does not know, and maths inside \text.
    unparsed = re.search(r"\\.|\$" if element.tag == "mtext" else r"\\.", text)
    if unparsed or not _ELEMENTS.fullmatch(element.tag):
        raise _Unsupported
    # Chromium draws no mathvariant but "normal", so the letters themselves must differ.
    if (variant := element.get("mathvariant", "")) in ("fraktur", "script", "double-struck"):
        text = styled(text, variant.upper())
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if _ATTRIBUTES.fullmatch(name) and _VALUE.fullmatch(value)
    )
    children = "".join(map(_markup, element))
    return f"<{element.tag}{attributes}>{html.escape(text)}{children}</{element.tag}>"


def _keeps_text(source: str, body: str) -> bool:
    """The converter stops without a word at some mistakes, such as a stray brace."""
    written = re.sub(r"\\(?:begin|end)\{[^{}]*\}(?:\{[lcr|]+\})?|\\[a-zA-Z]+", "", source)
    shown = html.unescape(re.sub("<[^>]*>", "", body))
    return bool(shown) and sum(map(str.isalnum, shown)) >= sum(map(str.isalnum, written))
