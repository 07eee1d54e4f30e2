"""When two spellings name the same topic, and how a name appears in a URL."""

import re
import unicodedata

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚ʼ", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("‐‑‒–—−", "-")
)


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, typographic marks or spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).translate(_PLAIN).casefold().split())


def slug(name: str) -> str:
    """The name in a URL, such as rl-for-language-models."""
    letters = unicodedata.normalize("NFKD", name_key(name).replace("'", ""))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain)))
