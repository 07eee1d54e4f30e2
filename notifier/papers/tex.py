"""TeX as readable Unicode."""

import re


def readable(text: str) -> str:
    if not re.search(r"[\\$]", text):
        return text
    from pylatexenc.latex2text import LatexNodes2Text

    try:
        return str(LatexNodes2Text().latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", text)))
    except Exception:
        return text
