"""How commands with arguments are written on one line."""

import re
import unicodedata
from collections.abc import Callable

from notifier.papers.texsymbols import enclosed, script

_ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV", "5": "V", "6": "VI", "7": "VII"}
_BRACKETS = {"cases": ("{", "}"), "bmatrix": ("[", "]"), "vmatrix": ("|", "|")}


def environment(kind: str, opens: bool) -> str:
    brackets = _BRACKETS.get(kind, ("(", ")") if kind.endswith("matrix") else (" ", " "))
    return brackets[not opens]


def parenthesised(text: str) -> str:
    return text if re.fullmatch(r"\([^()]*\)", text) else f"({text})"


def _fraction(top: str, bottom: str) -> str:
    # 1/(2n), since 1/2n could be read either way.
    product = re.fullmatch(r"\d+[^\W\d⁰¹²³⁴-⁹]\w*", bottom)
    return f"{enclosed(top)}/{f'({bottom})' if product else enclosed(bottom)}"


def _root(degree: str, text: str) -> str:
    single = len(text) == 1 or text.isdecimal()
    return f"{script(degree, '^')}√{text if single else parenthesised(text)}"


def _link(url: str, label: str) -> str:
    if "://" in label and "://" not in url:  # the arguments are often swapped
        url, label = label, url
    if label.rstrip("/.") in url and ("/" in label or not label):
        return url
    return f"{label} ({url})" if url else label


def _citation(note: str, second_note: str, keys: str) -> str:
    return f"[{', '.join(filter(None, [*map(str.strip, keys.split(',')), note, second_note]))}]"


def _character(code: str) -> str:
    """MathJax's way to write a dash or a letter by its number."""
    try:
        character = chr(int(code[1:], 16) if code[:1] in "xX" else int(code, 0))
    except (ValueError, OverflowError):
        return code
    return code if unicodedata.category(character)[0] == "C" else character


def _quantity(number: str, unit: str) -> str:
    return number + unit if unit in "%×°" else f"{number} {unit}"


# Each command's arguments (m: maths, t: text, r: as written, o: in square brackets) and its form.
COMMANDS: dict[str, tuple[str, Callable[..., str]]] = {
    **dict.fromkeys(("frac", "tfrac", "dfrac", "cfrac", "sfrac", "nicefrac"), ("mm", _fraction)),
    **dict.fromkeys(("binom", "tbinom", "dbinom"), ("mm", "({} choose {})".format)),
    **dict.fromkeys(("cite", "citep", "citet", "citealt", "citealp"), ("oor", _citation)),
    **dict.fromkeys(("ref", "eqref", "cref", "Cref", "autoref"), ("r", "[{}]".format)),
    **dict.fromkeys(("href", "hyperlink"), ("rt", _link)),
    **dict.fromkeys(("SI", "qty"), ("mm", _quantity)),
    **dict.fromkeys(("overset", "stackrel"), ("mm", lambda top, base: base + script(top, "^"))),
    "underset": ("mm", lambda bottom, base: base + script(bottom, "_")),
    "sqrt": ("om", _root),
    "pmod": ("m", " (mod {})".format),
    "xrightarrow": ("m", lambda label: f" –{label}→ " if label else " → "),
    "ket": ("m", "|{}⟩".format),
    "bra": ("m", "⟨{}|".format),
    "abs": ("m", "|{}|".format),
    "norm": ("m", "‖{}‖".format),
    "tag": ("t", " ({})".format),
    "ensuremath": ("m", str),
    "url": ("r", str),
    "unicode": ("r", _character),
    "footnote": ("ot", lambda _number, note: f" ({note})" if note else ""),
    "enquote": ("t", "“{}”".format),
    "textsuperscript": ("t", lambda text: script(text, "^")),
    "textsubscript": ("t", lambda text: script(text, "_")),
    "texorpdfstring": ("tt", lambda shown, _bookmark: shown),
    "ion": ("tt", lambda element, stage: f"{element} {_ROMAN.get(stage, stage.upper())}"),
}
