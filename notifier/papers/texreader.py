"""One pass over TeX that keeps whatever it does not understand.

Abstracts are only partly TeX: `%`, `&`, `_` and `$` are often meant literally, and macros from
the paper's preamble arrive undefined. A strict parser drops text at each of those.
"""

import re
import unicodedata
from collections.abc import Callable

from notifier.papers import texsymbols as signs
from notifier.papers.texcommands import COMMANDS, environment, parenthesised
from notifier.papers.texspans import URL_REST, Formula, formula_at, plain_url

MAX_DEPTH = 40

# Given a formula and its readable form, returns what stands in its place.
OnFormula = Callable[[Formula, str], str]

_TOKEN = re.compile(rf"[^\\{{}}$~^_&:`'-]+|\\(?:[a-zA-Z]+|.)|://{URL_REST}|-+|``|''|.")
_OPTION = re.compile(r" ?\[([^\[\]]{0,80})\](?= ?[{\\\w])")
_RAW = re.compile(r"\*? ?\{([^{}]{0,500})\}")
_SET = re.compile(r"[^ ,\\]+(?: [^ ,]+)?(?:, ?[^ ,]+(?: [^ ,]+)?)+")
_ABOUT_BEFORE = re.compile(r"(?:^|[ (\[=<>/~]|\d|\b[a-z]{1,2}|\b[A-Z])$")
_FACTOR = re.compile(r" (?:[A-Za-z]{1,2}(?![A-Za-z])|\d|\\([a-zA-Z]+))")
_NAME = re.compile(r"\\([a-zA-Z]+)")
_VERBATIM = re.compile(r"([^\w ])(.{0,200}?)\1")
_LETTER_ARGUMENT = re.compile(r" ?\{\\?[^\W\d]\}| \\?[^\W\d]|\\[ij]\b")


class TooDeep(Exception):
    """Groups are nested further than any paper nests them."""


class Reader:
    def __init__(self, text: str, on_formula: OnFormula | None = None, depth: int = 0) -> None:
        self.text, self.at = text, 0
        self.on_formula, self.depth = on_formula, depth

    def read(self, maths: bool, in_group: bool = False) -> str:
        """The text up to the brace that closes the group, or to the end."""
        parts: list[str] = []
        while self.at < len(self.text):
            if in_group and self.text[self.at] == "}":
                break
            if part := self._token(maths, parts[-1][-1] if parts else ""):
                parts.append(part)
        return "".join(parts)

    def _token(self, maths: bool, last: str) -> str:
        token = self._take(_TOKEN) or ""
        first = token[0]
        if first not in "\\{$~^_&:`'-":
            return token
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeep
        if first == ":":
            part = plain_url(token)
        elif first in "\\$" and not maths and (formula := self._formula(token)) is not None:
            part = formula
        elif first == "\\":
            part = self._command(token[1:], maths, last)
        elif first == "{":
            part = self._group(maths, last)
        elif first in "^_" and (maths or self._next() == "{"):
            part = signs.script(self._argument(True), first, self._next().isalnum())
        elif maths:
            part = {"~": " ", "&": " ", "$": "", "'": "′", "''": "″"}.get(token, token)
        else:
            part = self._punctuation(token, last)
        self.depth -= 1
        return part

    def _next(self) -> str:
        return self.text[self.at : self.at + 1]

    def _take(self, pattern: re.Pattern[str], group: int = 0) -> str | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
            return found[group]
        return None

    def _skip(self, character: str) -> bool:
        there = self._next() == character
        self.at += there
        return there

    def _formula(self, token: str) -> str | None:
        if token not in ("$", r"\(", r"\[", r"\begin"):
            return None
        if not (formula := formula_at(self.text, self.at - len(token))):
            return None
        self.at = formula.end
        part = Reader(formula.source, depth=self.depth).read(maths=True)
        # Space at the edges is kept only where it was asked for, as in 5$\,$km.
        part = part.strip() if formula.source != formula.source.strip() else part
        part = self.on_formula(formula, part) if self.on_formula else part
        return f" {part} " if formula.display else part

    def _group(self, maths: bool, last: str) -> str:
        start = self.at
        part = self.read(maths, in_group=True)
        if not self._skip("}"):
            return part if maths or self.text.startswith("\\", start) else "{" + part
        is_set = not maths and not last.isalnum() and _SET.fullmatch(self.text, start, self.at - 1)
        return f"{{{part}}}" if is_set else part

    def _argument(self, maths: bool) -> str:
        self._skip(" ")
        if self._skip("{"):
            part = self.read(maths, in_group=True)
            self._skip("}")
            return part
        if self._next() == "\\":
            return self._token(maths, "")
        part = "" if self._next() in "}$" else self._next()
        self.at += len(part)
        return part

    def _punctuation(self, token: str, last: str) -> str:
        following = self._next()
        if token == "~":  # "Fig.~2" ties two words; "~16%" and "z~3" say "about"
            before = self.text[max(0, self.at - 5) : self.at - 1]
            about = following.isdigit() and _ABOUT_BEFORE.search(before)
            loose = last in " (" and following != "\\"
            return "~" if about or loose or "/" in (last, following) else " "
        if token == "--":  # but not in "--verbose" or "C--"
            return "–" if (last in " (") == (following in " ") or following.isdigit() else token
        if token == "''" and (last in " (" or "``" not in self.text[: self.at][-500:]):
            return '"' if last in " (" or "''" in self.text[: self.at - 2][-200:] else token
        return {"---": "—", "``": "“", "''": "”"}.get(token, token)

    def _command(self, name: str, maths: bool, last: str) -> str:
        if not name:
            return ""
        if name in signs.ACCENTS and (part := self._accent(name, maths, last)) is not None:
            return part
        if name in COMMANDS:
            return self._with_arguments(name, maths, last)
        if name == "\\":
            self._take(_OPTION)
            return "; " if maths else " "
        if name in ("begin", "end"):
            kind = self._take(_RAW, 1) or ""
            if name == "begin" and kind in ("array", "tabular"):
                self._take(_RAW)  # the alignment of its columns
            return environment(kind, name == "begin")
        if name in signs.ALPHABETS:
            return signs.styled(self._argument(maths), signs.ALPHABETS[name])
        if signs.SILENT.fullmatch(name):
            if name in ("left", "right"):
                self._skip(".")
            if name.isalpha() and name != "xspace" and not (last.isalnum() and not maths):
                self._skip(" ")
            return ""
        if signs.SILENT_WITH_ARGUMENT.fullmatch(name):
            self._take(_OPTION)
            self._take(_RAW)
            return " " if name == "hspace" else ""
        if signs.PROSE_STYLE.fullmatch(name):
            return self._argument(False)
        if name == "verb":
            return self._take(_VERBATIM, 2) or ""
        if name == "operatorname":
            self._skip("*")
            return self._function(self._argument(True), last)
        if signs.MATHS_STYLE.fullmatch(name):
            return self._argument(maths)
        return self._sign(name, maths, last)

    def _accent(self, name: str, maths: bool, last: str) -> str | None:
        # \b and \k are accents before a letter, and somebody's macros anywhere else.
        if len(name) == 1 and name.isalpha() and not _LETTER_ARGUMENT.match(self.text, self.at):
            return None
        if not name.isalpha() and not maths and (self._next() in " " or self._next().isdigit()):
            return name
        if name == "not" and self._next() == "\\":  # spaced like the sign that it strikes out
            base = self._token(maths, last)
            return signs.accented(base, signs.ACCENTS[name]) + " " * base.endswith(" ")
        base = self._argument(maths)
        return signs.accented(base, signs.ACCENTS[name]) or ("" if name.isalpha() else name)

    def _with_arguments(self, name: str, maths: bool, last: str) -> str:
        kinds, write = COMMANDS[name]
        arguments = []
        for kind in kinds:
            if kind == "o":
                arguments.append(self._nested(self._take(_OPTION, 1) or ""))
            elif kind == "r" and (raw := self._take(_RAW, 1)) is not None:
                arguments.append(self._nested(plain_url(raw).strip()))
            elif kind == "m" or self.text.startswith(("{", " {"), self.at):
                arguments.append(self._argument(kind == "m").strip())
            else:
                arguments.append("")
        part = write(*arguments)
        if not name.endswith(("frac", "sqrt")):
            return part
        # Without the spaces, 2 1/2 and √2 x would read as other numbers.
        following = self._next()
        before = last.isalnum() and name != "sqrt"
        after = maths and (following.isalnum() or following in ("(", "\\")) and not self._closes()
        return " " * before + part + " " * (after and not self._operator_follows())

    def _nested(self, raw: str) -> str:
        return Reader(raw, depth=self.depth).read(maths=False) if "\\" in raw else raw

    def _operator_follows(self) -> bool:
        command = _NAME.match(self.text, self.at)
        sign = command and signs.symbol(command[1])
        return bool(sign and unicodedata.category(sign[0]) in ("Sm", "Pe"))

    def _closes(self) -> bool:
        return self.text.startswith((r"\right", r"\big", r"\Big", r"\}", r"\%"), self.at)

    def _sign(self, name: str, maths: bool, last: str) -> str:
        if name in signs.LETTERS and not maths:
            if self.text[self.at + 1 : self.at + 2].islower():
                self._skip(" ")
            return signs.LETTERS[name]
        sign = signs.symbol(name)
        if sign is None:
            return self._unknown(name, maths, last) if name.isalpha() else name
        if maths and sign.isascii() and sign.isalpha() and name not in signs.UNITS:
            return self._function(sign, last)
        if maths and name.isalpha():
            return sign + self._space_after(sign, last)
        return sign

    def _space_after(self, sign: str, last: str) -> str:
        """The space that ends a command's name means nothing, so it is set by the sign's kind."""
        kind = unicodedata.category(sign[0])
        if sign in ":∑∏∫…⋯":
            return ""
        if (kind == "Sm" and sign not in "∞∂∇∅") or sign == "·":  # as much space as before it
            self._skip(" ")
            return " " if last == " " and self._next() not in "^_" else ""
        factor = _FACTOR.match(self.text, self.at)
        if kind == "Ps" or (factor and (signs.symbol(factor[1] or "mu") or "").isalpha()):
            self._skip(" ")
        return ""

    def _function(self, name: str, last: str) -> str:
        following = self._next()
        apart = following.isalnum() or (following == "\\" and not self._is_delimiter())
        return " " * (last.isalnum() or last == ")") + name + " " * apart

    def _is_delimiter(self) -> bool:
        return self._closes() or self.text.startswith((r"\left", r"\{", r"\!"), self.at)

    def _unknown(self, name: str, maths: bool, last: str) -> str:
        r"""\log, or the author's own macro: \ours{} is a name, and \hl{words} is a style."""
        arguments = []
        while self._next() == "{":
            arguments.append(self._argument(maths))
        given = [argument for argument in arguments if argument.strip()]
        if not maths:
            return " ".join(given) or name
        if given:
            return " " * last.isalnum() + name + parenthesised(", ".join(given))
        return self._function(name, last) if len(name) > 1 else name
