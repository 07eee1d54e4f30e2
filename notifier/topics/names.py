"""When two topic names are the same, and how a name looks in a URL."""

import hashlib
import re
import unicodedata

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛′`´ʼ", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
)
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹]+")
_QUOTED = re.compile(r"""(["'])((?:(?!\1).)+)\1""")
# These signs tell names apart (C, C++, C#; A, A*), so a slug spells them out.
_SIGNS = str.maketrans(
    {"+": " plus ", "#": " sharp ", "*": " star ", "^": " pow ", "&": " and ", "'": ""}
    | {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"}
)
_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")


def name_key(name: str) -> str:
    """Equal for names that differ only in case, typography, spacing or enclosing quotes."""
    if not name.isascii():
        # NFKC alone would turn R³ into R3.
        name = _SUPERSCRIPT.sub(r"^\g<0>", name.translate(_TYPOGRAPHY))
        name = unicodedata.normalize("NFKC", name)
    key = " ".join(name.replace("`", "'").casefold().split())
    quoted = _QUOTED.fullmatch(key)
    return quoted[2].strip() if quoted else key


def slug(name: str) -> str:
    """Lower-case words joined by hyphens, never empty. Other scripts keep their letters."""
    key = name_key(name)
    text = key.translate(_SIGNS)
    if text.isascii():
        words = re.findall("[a-z0-9]+", text)
    else:
        text = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
        # Marks stay: they are the vowels of Indic scripts, and `\w` leaves them out.
        kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
        words = unicodedata.normalize("NFC", "".join(kept)).split()
    return "-".join(words) or hashlib.sha256(key.encode(errors="replace")).hexdigest()[:8]
