"""What TeX's commands look like in Unicode."""

import re
import unicodedata
from functools import cache


def _each(names: str, value: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), value)


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in text.split())


ACCENTS = (
    _each("` grave", "\u0300")
    | _each("' acute", "\u0301")
    | _each("^ hat widehat Hat", "\u0302")
    | _each("~ tilde widetilde Tilde", "\u0303")
    | _each("= bar overline widebar Bar", "\u0304")
    | _each("u breve", "\u0306")
    | _each(". dot", "\u0307")
    | _each('" ddot', "\u0308")
    | _each("r mathring", "\u030a")
    | _each("v check widecheck", "\u030c")
    | _each("vec overrightarrow", "\u20d7")
    | _each("not slashed", "\u0338")
    | {"H": "\u030b", "d": "\u0323", "c": "\u0327", "k": "\u0328", "b": "\u0331"}
)
ALPHABETS = (
    _each("mathbb Bbb mathbbm mathds", "DOUBLE-STRUCK")
    | _each("mathcal cal mathscr", "SCRIPT")
    | _each("mathfrak frak", "FRAKTUR")
)
# Inside a word, these letters end at a space that is not printed: Bj\o rn.
LETTERS = _pairs("o=ø O=Ø l=ł L=Ł i=ı j=ȷ ss=ß ae=æ AE=Æ oe=œ OE=Œ aa=å")

# Commands that only change how their argument looks.
PROSE_STYLE = re.compile(r"text(?:rm|bf|it|tt|sc|sf|sl|up|md|normal)?|emph|[mh]box|ul|uline")
MATHS_STYLE = re.compile(
    r"math(?:rm|bf|it|sf|tt|normal|op|bin|rel|ord)|bm|boldsymbol|bold|pmb|underline|underbrace"
    r"|overbrace|smash|substack|boxed|num|si|unit|mbf|operatorname"
)
# Commands that print nothing, without an argument and with one.
SILENT = re.compile(
    r"rm|it|bf|em|tt|sf|sc|sl|(?:bf|md)series|(?:it|sc|up|sl)shape|(?:rm|sf|tt)family|normalfont"
    r"|tiny|scriptsize|footnotesize|small|normalsize|[lL]arge|LARGE|[hH]uge|boldmath|xspace"
    r"|(?:display|text|script|scriptscript)style|(?:no)?limits|noindent|nonumber|notag|protect"
    r"|relax|allowbreak|nobreak|centering|left|right|middle|[bB]igg?[lrm]?|[-/!@]"
)
SILENT_WITH_ARGUMENT = re.compile(r"(?:text)?color|colorbox|[hv]space|label|[hv]?phantom|raisebox")

# Where the libraries' tables have no entry, or not the sign that a reader expects.
_OWN = (
    _each(", ; : > quad qquad enspace thinspace space par newline linebreak hfill", " ")
    | _each("smallskip medskip bigskip", " ")
    | _each("ldots dots dotsc dotso", "…")
    | _each("Msun msun Msol", "M⊙")
    | _each("degree degr arcdeg textdegree", "°")
    | _pairs(
        "|=‖ Vert=‖ lVert=‖ rVert=‖ vert=| lvert=| rvert=| mid=| colon=: over=/ ast=* prime=′ "
        "setminus=∖ smallsetminus=∖ backslash=∖ cdot=· sim=∼ epsilon=ϵ varepsilon=ε eps=ε "
        "phi=ϕ varphi=φ mu=μ textmu=μ hbar=ℏ top=⊤ bot=⊥ langle=⟨ rangle=⟩ lbrace={ rbrace=} "
        "lbrack=[ rbrack=] lt=< gt=> sun=⊙ Lsun=L⊙ Rsun=R⊙ Zsun=Z⊙ arcsec=″ arcmin=′ micron=μm "
        "AA=Å Re=Re Im=Im bmod=mod item=• eg=e.g. ie=i.e. LaTeX=LaTeX TeX=TeX kms=km/s Bbbk=𝕜 "
        "R=ℝ RR=ℝ Z=ℤ ZZ=ℤ Q=ℚ QQ=ℚ N=ℕ NN=ℕ C=ℂ CC=ℂ F=𝔽 FF=𝔽 lq=‘ rq=’ percent=% "
        "textasciitilde=~ textunderscore=_ textbackslash=\\ textasciicircum=^"
    )
    | {"etal": "et al."}
)
# siunitx, whose prefix and unit join without a space.
UNITS = _pairs(
    "meter=m metre=m second=s minute=min hour=h gram=g kelvin=K hertz=Hz watt=W volt=V joule=J "
    "tesla=T byte=B decibel=dB electronvolt=eV celsius=°C per=/ squared=² cubed=³ "
    "pico=p nano=n micro=μ milli=m centi=c kilo=k mega=M giga=G tera=T"
)

_RAISED = dict(
    zip(
        "0123456789+-−=()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVWβγδθφχ⊤",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂᵝᵞᵟᶿᵠᵡᵀ",
        strict=True,
    )
) | {"∘": "°", **{mark: mark for mark in "*′'†‡°"}}
_LOWERED = dict(
    zip(
        "0123456789+-−=()aehijklmnoprstuvxβγρφχ⊙☉⊕",
        "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦᵧᵨᵩᵪ⊙⊙⊕",
        strict=True,
    )
)
_ATOM = re.compile(r"[√∂]?(?:[^\W_]|[\u0300-\u036f]|(?<=\d)\.)+|.|[^\W\d_]*\([^()]*\)|\|[^|]*\|")
_WORD = re.compile("[A-Za-z]{4}")


@cache
def _symbols() -> dict[str, str]:
    """Built on first use, since most commands of the program meet no TeX."""
    from latex2mathml.symbols_parser import SYMBOLS
    from pylatexenc.latex2text import get_default_latex_context_db

    table = {name[1:]: chr(int(code, 16)) for name, code in SYMBOLS.items() if name[0] == "\\"}
    for macro in get_default_latex_context_db().iter_macro_specs():
        if isinstance(macro.simplify_repl, str) and len(macro.simplify_repl) == 1:
            table[macro.macroname] = macro.simplify_repl
    # A one-letter command is nearly always the author's own: \E, \P, \x.
    known = {n: s for n, s in table.items() if len(n) > 1 and not unicodedata.combining(s)}
    known = {name: sign for name, sign in known.items() if sign.isprintable()}
    return known | {"S": "§"} | _OWN | UNITS


def symbol(name: str) -> str | None:
    return _symbols().get(name)


def accented(text: str, mark: str) -> str:
    """The text with a combining mark on its letter, or a bar over all of a short symbol."""
    text = text.strip().replace("ı", "i").replace("ȷ", "j")
    if mark == "\u0304" and text.isalpha() and len(text) <= 3:
        return unicodedata.normalize("NFC", "".join(letter + mark for letter in text))
    return unicodedata.normalize("NFC", text[:1] + mark + text[1:]) if text else ""


def styled(text: str, alphabet: str) -> str:
    """ℝ, 𝒪 or 𝔤. A whole word stays in plain letters, which can be read and searched."""
    return text if _WORD.search(text) else "".join(_letter(c, alphabet) for c in text)


def _letter(letter: str, alphabet: str) -> str:
    if letter.isascii() and letter.isalpha():
        name = f"{'CAPITAL' if letter.isupper() else 'SMALL'} {letter.upper()}"
        # The commonest letters were encoded earlier, under other names.
        for prefix in (f"MATHEMATICAL {alphabet}", alphabet.replace("FRAKTUR", "BLACK-LETTER")):
            try:
                return unicodedata.lookup(f"{prefix} {name}")
            except KeyError:
                continue
    return letter


def script(text: str, sign: str, crowded: bool = False) -> str:
    """x², or x^(1/2) where Unicode lacks a form. `crowded` means that a letter comes next."""
    table = _RAISED if sign == "^" else _LOWERED
    text = text.strip()
    tight = text.replace(" ", "")
    if all(c in table for c in tight) and not _WORD.search(tight):
        return "".join(table[c] for c in tight)
    return sign + (f"({text})" if crowded and len(text) > 1 else enclosed(text))


def enclosed(text: str) -> str:
    """The text as one term: in parentheses, unless it is a single word, number or sign."""
    text = text.strip()
    return text if _ATOM.fullmatch(text) else f"({text})"
