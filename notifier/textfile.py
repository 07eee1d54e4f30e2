"""Text and TOML files, read as people really save them."""

import codecs
import os
import re
from pathlib import Path
from typing import Any

from notifier.errors import InputError
from notifier.tomltext import parse_toml

# 100,000 subscribers with five topics each take about 20 MB, or 40 MB as UTF-16.
MAX_TOML_BYTES = 64 * 2**20

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_FENCE = re.compile(r"(\s*)```\w* *(?=\n)")
_UNDECODED = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(128, 256)}


def read_text(path: str | os.PathLike[str], limit: int) -> str:
    """The text of a file of at most `limit` bytes, with Unix line ends and no byte-order mark."""
    try:
        with Path(path).open("rb") as file:
            # A pipe or a device reports no size, so the read is bounded as well.
            too_large = os.fstat(file.fileno()).st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path}: this is a folder. Give the path of a file.") from None
    except OSError as error:
        raise InputError(
            f"{path}: the file cannot be read ({error.strerror}). Check its path and permissions."
        ) from None
    if too_large or len(data) > limit:
        raise InputError(
            f"{path}: the file is larger than the limit of {_size(limit)}. "
            "Check that it is the right file, or shorten it."
        )
    text = _decode(data)
    if text is None or "\0" in text or text.startswith("{\\rtf"):
        raise InputError(f"{path}: this is not plain text. Save it as plain text in UTF-8.")
    # Joining files leaves a mark in the middle; DOS tools end a file with Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    # Text copied from a README or a chat brings its code fence. Lines keep their numbers.
    if (fence := _FENCE.match(text)) and text.rstrip().endswith("\n```"):
        return fence[1] + text.rstrip()[fence.end() :].removesuffix("```")
    return text


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The content of a TOML file. A syntax error names the file, the line and a likely fix."""
    return parse_toml(read_text(path, MAX_TOML_BYTES), str(path)).data


def _decode(data: bytes) -> str | None:
    if encoding := _wide_encoding(data):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            return None
    text = data.decode("utf-8", "surrogateescape")
    # Byte by byte, since a UTF-8 file may hold one line that was added in Windows-1252.
    return text.translate(_WINDOWS_1252) if _UNDECODED.search(text) else text


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero in every second byte of Latin text.
    even, odd = data[0:400:2], data[1:400:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > odd.count(0):
        return "utf-16-be"
    return None


def _size(count: int) -> str:
    return f"{count // 2**20} MB" if count % 2**20 == 0 else f"{count:,} bytes"
