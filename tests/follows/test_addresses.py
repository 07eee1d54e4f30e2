import random
from email.message import EmailMessage

import pytest

from notifier.errors import InputError
from notifier.follows.addresses import email_address, slack_target, webhook_url


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        (" Ada@Example.ORG\u200b\n", "ada@example.org"),
        ("Ada Lovelace <ada@example.org>,", "ada@example.org"),
        ('"Lovelace, Ada" <ada@example.org>', "ada@example.org"),
        ("mailto:ada%2Bml@example.org?subject=Hi", "ada+ml@example.org"),
        ("<mailto:ada@example.org|ada@example.org>", "ada@example.org"),
        ("o'neil@example.org", "o'neil@example.org"),
        ("ada@bücher.example", "ada@xn--bcher-kva.example"),
        ("ada@lab.test", "ada@lab.test"),
        ("ada@localhost", "ada@localhost"),
    ],
)
def test_an_email_address_is_normalised(typed, address):
    assert email_address(typed) == address


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "ada",
        "ada@gmail",
        "@example.org",
        "ada@example,org",
        "a da@example.org",
        "ada..l@example.org",
        "zoë@example.org",
        "ada@example.org, bob@example.org",
        "Ada <ada@example.org>, Bob <bob@example.org>",
        "ada@example.org\r\nBcc: bob@example.org",
        "mailto:ada%0d%0aBcc:x@example.org",
        "=?utf-8?q?a=0abcc=3a?=@example.org",
        "a" * 65 + "@example.org",
    ],
)
def test_anything_but_one_safe_address_is_refused(typed):
    with pytest.raises(InputError, match="is not an email address") as caught:
        email_address(typed)
    assert "\n" not in str(caught.value)


def test_an_accepted_address_is_stable_and_is_one_recipient_in_a_header():
    rng = random.Random(1)
    pieces = [*"ab.+'\"`<>,;:=?%@ \n\\(|ü。", "mailto:", "%41", "%0a", ".test", "xn--"]
    accepted = 0
    for _ in range(4000):
        a, b, c = ("".join(rng.choices(pieces, k=rng.randint(0, 2))) for _ in range(3))
        try:
            address = email_address(f"{a}x{b}@example.org{c}")
        except InputError:
            continue
        accepted += 1
        message = EmailMessage()
        message["To"] = address
        assert [to.addr_spec for to in message["To"].addresses] == [address]
        assert email_address(address) == address
    assert accepted > 200


@pytest.mark.parametrize(
    ("typed", "target"),
    [
        (" #ML-Papers ", "#ml-papers"),
        ("general", "#general"),
        ("cvpr2026", "#cvpr2026"),
        ("#CVPR2026", "#cvpr2026"),
        ("#論文", "#論文"),
        ("C0123456789", "C0123456789"),
        ("u0123abcdef", "U0123ABCDEF"),
        ("<#C0123456789|ml-papers>", "C0123456789"),
        ("<@W0123456789>", "W0123456789"),
        ("https://lab.slack.com/archives/G0123456789", "G0123456789"),
    ],
)
def test_a_slack_target_is_a_name_or_an_id(typed, target):
    assert slack_target(typed) == target


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ("#", "#ml-papers"),
        ("ml papers", "no spaces"),
        ("<!channel>", "#ml-papers"),
        ("@ada", "member ID"),
        ("https://hooks.slack.com/services/hunter2", "slack_webhook"),
        ("xoxb-hunter2", "token"),
    ],
)
def test_a_wrong_slack_target_gets_a_fix(typed, fix):
    with pytest.raises(InputError, match=fix) as caught:
        slack_target(typed)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "url", ["https://hooks.example.org/T0/B0/aB", "http://127.0.0.1:8000/a", "http://[::1]/a?b=C"]
)
def test_a_webhook_is_https_or_local(url):
    assert webhook_url(f" <{url}> ") == url


@pytest.mark.parametrize(
    "typed",
    [
        "hooks.example.org/hunter2",
        "http://hooks.example.org/hunter2",
        "http://127.0.0.1.example.org/hunter2",
        "http://example.org\\@127.0.0.1/hunter2",
        "https://ada:hunter2@example.org/",
        "https://example.org:hunter2/",
        "https://example.org/a hunter2",
        "https://[hunter2",
        "ftp://example.org/hunter2",
    ],
)
def test_a_wrong_webhook_is_refused_without_being_repeated(typed):
    with pytest.raises(InputError, match="webhook URL") as caught:
        webhook_url(typed)
    assert "hunter2" not in str(caught.value)
