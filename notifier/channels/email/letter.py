"""An addressed mail, and its bytes.

EmailMessage would cost several times the rest of a send, and it turns a long List-Unsubscribe URL
into an encoded word that no mail provider reads. So the fixed shape is written out here.
"""

import re
from binascii import b2a_base64
from dataclasses import dataclass
from datetime import datetime
from email.utils import format_datetime, formataddr
from hashlib import sha256
from urllib.parse import quote

from notifier.channels.email.render import Mail
from notifier.channels.email.sender import Sender

_BOUNDARY = "=_paper-notifier"  # quoted-printable text cannot hold "=_"
_PART = (
    f"\r\n--{_BOUNDARY}\r\nContent-Type: text/%s; charset=utf-8\r\n"
    "Content-Transfer-Encoding: quoted-printable\r\n\r\n"
).encode()
_END = f"\r\n--{_BOUNDARY}--\r\n".encode()
_WORD_BYTES = 39  # keeps a line with an encoded word within 76 characters
_PLAIN_UID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_URL_MARKS = "%/:?#[]@!$&'()*+,;="


@dataclass(frozen=True, slots=True)
class Letter:
    uid: str
    sender: Sender
    to: str  # from `wire_address`
    date: datetime
    mail: Mail
    unsubscribe: str | None

    @property
    def key(self) -> str:
        """The uid, in a form that is safe in a header and in a file's name."""
        plain = _PLAIN_UID.fullmatch(self.uid)
        return self.uid if plain else sha256(self.uid.encode()).hexdigest()[:32]

    def headers(self) -> dict[str, str]:
        """Those that SendGrid leaves to its customer."""
        headers = {
            "Message-ID": f"<{self.key}@{self.sender.domain}>",
            "Auto-Submitted": "auto-generated",
            "X-Auto-Response-Suppress": "OOF, AutoReply",  # Exchange's word for the same
        }
        if self.unsubscribe:
            headers["List-Unsubscribe"] = f"<{quote(self.unsubscribe, _URL_MARKS)}>"
            headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
        return headers

    def as_bytes(self) -> bytes:
        """No line starts with a dot, so SMTP can send these bytes as they are."""
        headers = {
            "From": _mailbox(self.sender),
            "To": self.to,
            "Subject": self.mail.subject
            if _is_plain(self.mail.subject)
            else _words(self.mail.subject),
            "Date": format_datetime(self.date),
            **self.headers(),
            "MIME-Version": "1.0",
            "Content-Type": f'multipart/alternative; boundary="{_BOUNDARY}"',
        }
        head = "".join([f"{name}: {value}\r\n" for name, value in headers.items()]).encode()
        text, html = self.mail.quoted_text, self.mail.quoted_html
        return b"".join((head, _PART % b"plain", text, _PART % b"html", html, _END))


def _mailbox(sender: Sender) -> str:
    if _is_plain(sender.name):
        return formataddr((sender.name, sender.address))
    # Readers disagree about the space between two encoded words of a name, so it stays one.
    return f"{_word(sender.name.encode())} <{sender.address}>"


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and "=?" not in text


def _words(text: str) -> str:
    """RFC 2047 encoded words, one a line, each of whole characters."""
    rest, words = text.encode(), []
    while rest:
        whole = rest[:_WORD_BYTES].decode(errors="ignore").encode()
        words.append(_word(whole))
        rest = rest[len(whole) :]
    return "\r\n ".join(words)


def _word(data: bytes) -> str:
    return f"=?utf-8?b?{b2a_base64(data, newline=False).decode()}?="
