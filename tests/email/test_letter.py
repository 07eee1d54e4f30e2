import re
from email import message_from_bytes, policy

from hypothesis import given, settings
from hypothesis import strategies as st

from notifier.channels.email.letter import Letter
from notifier.channels.email.quoted import encode
from notifier.channels.email.render import Mail, render
from notifier.channels.email.sender import Sender
from notifier.digests.views import Notice
from tests.email.samples import LINKS, NOW, digest

SENDER = Sender("Paper Notifier", "papers@example.org")
AWKWARD = ["\n", ".", " ", "\t", "=", "=\n", "é", "𝔽", "\0", "x" * 35, "x" * 71, "." * 80]
texts = st.lists(st.sampled_from([*AWKWARD, "\n--=_paper-notifier--\n"]), max_size=20).map("".join)
quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)


def written(mail, sender=SENDER, unsubscribe=None, uid="uid-1"):
    raw = Letter(uid, sender, "ada@example.org", NOW, mail, unsubscribe).as_bytes()
    return raw, message_from_bytes(raw, policy=policy.default)


@quick
@given(st.lists(texts, max_size=4))
def test_joined_fragments_read_back_exactly_from_legal_lines(fragments):
    body = b"".join(map(encode, fragments))
    mail = Mail("Hello", body, body)
    raw, message = written(mail)
    parts = [part.get_content().replace("\r\n", "\n") for part in message.iter_parts()]
    assert [*parts, mail.text] == ["".join(fragments)] * 3
    assert not any(part.defects for part in message.walk())
    assert all(re.fullmatch(rb"(?!\.)[\t -~]{0,76}(?<![ \t])", line) for line in raw.split(b"\r\n"))


@quick
@given(st.text(max_size=300) | st.sampled_from(["Hi\r\nBcc: x@example.org", "=?utf-8?q?=0A?="]))
def test_any_subject_reads_back_and_adds_no_header(subject):
    mail = render(Notice(subject, ("Text.",)))
    raw, message = written(mail)
    assert message["Subject"] == mail.subject
    assert message.keys() == written(render(Notice("Plain", ())))[1].keys()
    assert raw.isascii()
    assert max(map(len, raw.split(b"\r\n"))) <= 998


def test_the_unsubscribe_url_stays_one_plain_line():
    raw, message = written(render(digest()), unsubscribe=LINKS.unsubscribe)
    assert len(LINKS.unsubscribe) > 78
    assert f"\r\nList-Unsubscribe: <{LINKS.unsubscribe}>\r\n".encode() in raw
    assert message["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    assert message["Auto-Submitted"] == "auto-generated"
    assert message["Date"].datetime == NOW
    assert b"List-Unsubscribe" not in written(render(digest(links=None)))[0]


def test_neither_a_url_nor_a_uid_adds_a_header():
    _, message = written(render(digest()), unsubscribe="https://a/\r\nBcc: x", uid="1\r\nBcc: x")
    assert "Bcc" not in message
    assert message["List-Unsubscribe"] == "<https://a/%0D%0ABcc:%20x>"


def test_a_senders_name_survives():
    for name in ("Doe, J. (lab)", 'The "lab"', "Bibliothèque de l’École, articles récents du jour"):
        (sender,) = written(render(digest()), Sender(name, "a@example.org"))[1]["From"].addresses
        assert (sender.display_name, sender.addr_spec) == (name, "a@example.org")
