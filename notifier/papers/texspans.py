"""Where a formula or a URL ends in running text."""

import re
from typing import NamedTuple

MAX_FORMULA = 3000

# The part of a URL after "://", with the escapes that authors add for TeX's sake.
URL_REST = (
    r"(?:[^\s{}\\$<>\"]|\\[_%#&~](?:\{\})?|\{\\?[_~]\}"
    r"|\\text(?:underscore|asciitilde)(?:\{\}| )?)+"
)
_URL_ESCAPE = re.compile(r"\{\\?([_~])\}|\\([_%#&~])(?:\{\})?|\\text(under|ascii)[a-z]+(?:\{\}| )?")
_CLOSERS = {"$$": "$$", r"\(": r"\)", r"\[": r"\]"}
_ENVIRONMENT = re.compile(
    r"\\begin\{((?:equation|align|eqnarray|gather|multline|displaymath)\*?)\}"
)
_DOLLAR_OR_BRACE = re.compile(r"\\.|[${}]")
_TEXT_ARGUMENT = re.compile(r"\\[a-zA-Z]+ ?\{[^{}]*\}")
_TWO_WORDS = re.compile(r"(?<![\\\w])[A-Za-z]{2,}[,.;]? [A-Za-z]{2,}\b")
_AMOUNT = re.compile(r" ?\.?\d")
_MATHS_SIGN = re.compile(r"\\[a-zA-Z]|[\^_]")


class Formula(NamedTuple):
    source: str  # without its delimiters
    end: int  # the offset past the closing delimiter
    display: bool


def plain_url(written: str) -> str:
    return _URL_ESCAPE.sub(lambda m: m[1] or m[2] or ("_" if m[3] == "under" else "~"), written)


def formula_at(text: str, start: int) -> Formula | None:
    """The formula that opens at `start`. None for a price, or a delimiter that is never closed."""
    opener = text[start : start + 2]
    closer = _CLOSERS.get(opener)
    if environment := _ENVIRONMENT.match(text, start):
        opener, closer = environment[0], rf"\end{{{environment[1]}}}"
    if closer:
        inside = start + len(opener)
        end = text.find(closer, inside, inside + MAX_FORMULA)
        return Formula(text[inside:end], end + len(closer), opener != r"\(") if end >= 0 else None
    if text[start] != "$" or (end := _closing_dollar(text, start + 1)) <= start + 1:
        return None
    source = text[start + 1 : end]
    return None if _is_prose(source, text[end + 1 : end + 2]) else Formula(source, end + 1, False)


def _closing_dollar(text: str, start: int) -> int:
    r"""The next dollar outside braces, as in $\text{if $x$}$, or else simply the next one."""
    first, depth = -1, 0
    for count, token in enumerate(_DOLLAR_OR_BRACE.finditer(text, start, start + MAX_FORMULA)):
        if token[0] == "$":
            if depth <= 0:
                return token.start()
            first = token.start() if first < 0 else first
        depth += (token[0] == "{") - (token[0] == "}")
        if first >= 0 and count > 60:
            break
    return first


def _is_prose(source: str, following: str) -> bool:
    """Whether the text between two dollars lies between two prices, or after a stray dollar."""
    looks_open = source[-1] in " (~" or following.isdigit()
    if not looks_open:
        return bool(_AMOUNT.match(source)) and len(_TWO_WORDS.findall(_bare(source))) > 2
    if _AMOUNT.match(source) and following.isdigit() and not _MATHS_SIGN.search(source):
        return True
    words = len(_TWO_WORDS.findall(_bare(source)))
    if _AMOUNT.match(source):
        return words > 0 or ((following.isalpha() or following == "\\") and _ends_in_word(source))
    return words > 1


def _bare(source: str) -> str:
    return _TEXT_ARGUMENT.sub("#", source)


def _ends_in_word(source: str) -> bool:
    return re.search(r" [a-z]{2,} $", source) is not None
