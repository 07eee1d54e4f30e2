"""A digest or a notice as a subject, plain text and HTML."""

from binascii import a2b_qp
from bisect import bisect_left
from dataclasses import dataclass

from notifier.channels import wording
from notifier.channels.email.layout import Layout, cuts, lay_out
from notifier.channels.email.markup import digest_html, notice_html
from notifier.channels.email.plain import digest_text, notice_text
from notifier.channels.email.quoted import decode
from notifier.digests.views import Digest, Notice

# Gmail clips a mail near 102 KB, which hides the unsubscribe link.
MAX_HTML_BYTES = 90_000
MAX_SUBJECT = 200


@dataclass(frozen=True, slots=True)
class Mail:
    subject: str
    quoted_text: bytes
    quoted_html: bytes

    @property
    def text(self) -> str:
        return decode(self.quoted_text)

    @property
    def html(self) -> str:
        return decode(self.quoted_html)


def render(message: Digest | Notice) -> Mail:
    if isinstance(message, Notice):
        subject = _one_line(message.subject)
        return Mail(subject, notice_text(message), notice_html(message, subject))
    subject = _one_line(wording.summary(message))
    layout = lay_out(message, [])
    html = digest_html(message, layout, subject)
    if not _fits(html):
        layout = _fullest_that_fits(message, subject)
        html = digest_html(message, layout, subject)
    return Mail(subject, digest_text(message, layout), html)


def _fullest_that_fits(digest: Digest, subject: str) -> Layout:
    savings = cuts(digest)

    def enough(count: int) -> bool:
        return _fits(digest_html(digest, lay_out(digest, savings[:count]), subject))

    return lay_out(digest, savings[: bisect_left(range(len(savings)), True, key=enough)])


def _fits(quoted: bytes) -> bool:
    """Encoding only adds bytes, so most mails pass without being decoded."""
    return len(quoted) < MAX_HTML_BYTES or len(a2b_qp(quoted)) < MAX_HTML_BYTES


def _one_line(text: str) -> str:
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return wording.clip(" ".join(text.split()), MAX_SUBJECT)
