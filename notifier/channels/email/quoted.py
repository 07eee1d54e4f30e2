"""Text as quoted-printable fragments that can be joined in any order.

Digests share most of their text. Kept in this form, it is encoded once, and a body is one join.
"""

import re
from binascii import a2b_qp, b2a_qp
from functools import lru_cache

# Short enough to gain an escaped dot and a soft break within 76, and never ending inside an escape.
_LINE = re.compile(rb"[^\r]{0,73}\r|[^\r]{1,73}(?<!=)(?<!=.)")


def encode(text: str) -> bytes:
    """Whole lines, none starting with a dot, so SMTP needs no pass of its own over them."""
    escaped = b2a_qp(text.replace("\r", "").encode(errors="replace")).replace(b"=\n", b"")
    # Every line gets a soft break, which then gives way to a hard one.
    lines = b"=\r\n".join([*_LINE.findall(escaped.replace(b"\n", b"\r")), b""])
    lines = lines.replace(b"\r=\r", b"\r").replace(b"\n.", b"\n=2E")
    return b"=2E" + lines[1:] if lines[:1] == b"." else lines


@lru_cache(maxsize=4096)
def encode_short(text: str) -> bytes:
    """For counts and links, which come up again and again."""
    return encode(text)


def decode(fragments: bytes) -> str:
    return a2b_qp(fragments).replace(b"\r\n", b"\n").decode()
