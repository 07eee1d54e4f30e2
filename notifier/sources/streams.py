"""A saved file as a stream of text, however it was compressed or encoded."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from notifier.errors import InputError
from notifier.textfile import BYTE_ORDER_MARKS

MAX_BYTES = 20 << 30  # unpacked; arXiv's whole snapshot has 5 GB
MAX_RATIO = 200  # of unpacked to packed size; real papers reach 4
GRACE_BYTES = 4 << 20

_OTHER_PACKING = {b"PK\x03\x04": "zip", b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"(\xb5/\xfd": "zstd"}


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 were most likely saved by Windows."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("notifier.windows", _as_windows)


class _Counted(io.RawIOBase):
    """Counts what is read, and stops at the limits."""

    def __init__(self, source: io.BufferedIOBase, packed: "_Counted | None" = None) -> None:
        self.source, self.packed, self.count = source, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # Unlike a full read, this hands over what came before a break in a gzip file.
        size = self.source.readinto1(buffer)
        self.count += size
        if self.count > MAX_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_BYTES >> 30} GB")
        if self.packed and self.count > GRACE_BYTES + MAX_RATIO * self.packed.count:
            raise InputError(f"it unpacks to more than the limit of {MAX_RATIO} times its size")
        return size


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Raises InputError, also for a fault met while reading."""
    try:
        with path.open("rb") as file:
            head = file.peek(8)
            for mark, name in _OTHER_PACKING.items():
                if head.startswith(mark):
                    raise InputError(f"it is a {name} file. Unpack it, or pack it with gzip")
            raw = _Counted(file)
            if head.startswith(b"\x1f\x8b"):
                raw = _Counted(gzip.GzipFile(fileobj=io.BufferedReader(raw)), raw)
            data = io.BufferedReader(raw, 1 << 16)
            encoding = _encoding(data.peek(4)[:4])
            errors = "notifier.windows" if encoding == "utf-8-sig" else "replace"
            yield io.TextIOWrapper(data, encoding, errors)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("its gzip data is damaged or cut short. Download it again") from None
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror})") from None


def _encoding(head: bytes) -> str:
    for mark, encoding in BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    if head[1::2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if head[0::2] == b"\0\0" else "utf-8-sig"
