import socket
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

from notifier.channels.email import smtp_session
from notifier.channels.email.render import render
from notifier.digests.outcome import Result
from notifier.errors import NotifierError
from tests.email.samples import NOW, digest, parcel
from tests.standins.mail import Fault
from tests.standins.smtp import SmtpStandIn

LOGIN = ("ada@example.org", "p@ss/w:rd#1")


@pytest.mark.parametrize("pipelining", [True, False])
@pytest.mark.parametrize("tls", ["implicit", "starttls", None])
def test_a_digest_arrives_whole_in_each_tls_mode(connect, tls, pipelining):
    with SmtpStandIn(tls, LOGIN, pipelining=pipelining) as smtp:
        assert connect(smtp).send(parcel(), NOW).result is Result.SENT
    (got,), mail = smtp.messages, render(digest())
    assert (got.sender, got.to, got.tls) == ("papers@example.org", "ada@example.org", bool(tls))
    assert (got.subject, got.text, got.html) == (mail.subject, mail.text, mail.html)


@pytest.mark.parametrize(
    ("tls", "scheme", "advice"),
    [
        ("implicit", "smtp", "with smtps://"),
        ("starttls", "smtps", "with smtp://"),
        (None, "smtps", "with smtp://"),
        ("starttls", "smtp+insecure", "STARTTLS"),
    ],
)
def test_a_wrong_tls_mode_names_the_setting(connect, tls, scheme, advice):
    with SmtpStandIn(tls) as smtp:
        outcome = connect(smtp, smtp_url=f"{scheme}://127.0.0.1:{smtp.port}").send(parcel(), NOW)
    assert outcome.result is Result.BLOCKED
    assert "NOTIFIER_SMTP_URL" in outcome.detail
    assert advice in outcome.detail


@pytest.mark.parametrize("tls", ["implicit", "starttls"])
@pytest.mark.parametrize(("trusted", "name"), [(False, "127.0.0.1"), (True, "other.example.org")])
def test_a_bad_certificate_gets_neither_password_nor_mail(connect, tls, trusted, name):
    steps = []
    with SmtpStandIn(tls, LOGIN, certified=name, decide=lambda s, *_: steps.append(s)) as smtp:
        outcome = connect(smtp, trusted=trusted).send(parcel(), NOW)
    assert outcome.result is Result.BLOCKED
    assert "certificate" in outcome.detail
    assert set(steps) <= {"connect"}


def test_plain_text_to_another_host_needs_the_explicit_scheme(connect, smtp, monkeypatch):
    monkeypatch.setattr(smtp_session, "is_loopback", lambda _: False)
    outcome = connect(smtp).send(parcel(), NOW)
    assert (outcome.result, smtp.messages) == (Result.BLOCKED, [])
    assert "smtp+insecure://" in outcome.detail
    insecure = connect(smtp, smtp_url=f"smtp+insecure://127.0.0.1:{smtp.port}")
    assert insecure.send(parcel(), NOW).result is Result.SENT


@pytest.mark.parametrize("pipelining", [True, False])
@pytest.mark.parametrize(
    ("step", "fate", "result", "arrived"),
    [
        ("connect", "421 4.7.0 Too many connections", Result.RETRY, 0),
        ("connect", "554 No service", Result.BLOCKED, 0),
        ("connect", Fault.DROP, Result.BLOCKED, 0),
        ("mail", "451 4.3.0 Try later", Result.RETRY, 0),
        ("mail", "550 Not a verified Sender Identity", Result.BLOCKED, 0),
        ("mail", Fault.DROP, Result.RETRY, 0),
        ("rcpt", "450 4.2.0 Greylisted", Result.RETRY, 0),
        ("rcpt", "550 5.1.1 No such user", Result.REFUSED, 0),
        ("rcpt", "554 5.7.1 Relay access denied", Result.BLOCKED, 0),
        ("data", "451 4.3.0 Try later", Result.RETRY, 0),
        ("data", Fault.DROP, Result.RETRY, 0),
        ("message", "451 4.3.0 Try later", Result.RETRY, 0),
        ("message", "552 5.3.4 Message too big", Result.REJECTED, 0),
        ("message", "gibberish", Result.UNKNOWN, 0),
        ("message", Fault.DROP, Result.UNKNOWN, 0),
        ("message", Fault.ACCEPT_THEN_DROP, Result.UNKNOWN, 1),
    ],
)
def test_each_failure_has_its_outcome_and_the_next_attempt_works(
    connect, pipelining, step, fate, result, arrived
):
    with SmtpStandIn(pipelining=pipelining) as smtp:
        channel = connect(smtp)
        smtp.script(step, fate)
        assert (channel.send(parcel(), NOW).result, len(smtp.messages)) == (result, arrived)
        assert channel.send(parcel(), NOW).result is Result.SENT
    assert len(smtp.messages) == arrived + 1
    assert len({got.raw for got in smtp.messages}) == 1


@pytest.mark.parametrize(("step", "result"), [("data", Result.RETRY), ("message", Result.UNKNOWN)])
def test_silence_is_unknown_only_after_the_final_dot(connect, smtp, step, result):
    smtp.script(step, Fault.HANG)
    assert connect(smtp, timeout=0.5).send(parcel(), NOW).result is result


@pytest.mark.parametrize("farewell", [None, "421 4.4.2 Idle for too long"])
def test_a_stale_connection_is_replaced_unnoticed(connect, smtp, farewell):
    channel = connect(smtp)
    channel.send(parcel(), NOW)
    smtp.hang_up(farewell)
    assert channel.send(parcel(uid="uid-2"), NOW).result is Result.SENT
    assert (len(smtp.messages), smtp.connections) == (2, 2)


def test_a_reused_connection_does_not_repeat_a_doubtful_or_refused_mail(connect, smtp):
    channel = connect(smtp)
    smtp.script("message", None, Fault.ACCEPT_THEN_DROP)
    smtp.script("rcpt", None, None, None, "550 5.1.1 No such user")
    results = [channel.send(parcel(), NOW).result for _ in range(4)]
    assert results == [Result.SENT, Result.UNKNOWN, Result.SENT, Result.REFUSED]
    assert len(smtp.messages) == 3


def test_threads_share_a_few_connections_and_mix_nothing_up(connect, smtp):
    channel = connect(smtp)
    parcels = [parcel(address=f"r{n}@example.org", uid=f"r{n}") for n in range(60)]
    for batch in (parcels[:30], parcels[30:]):
        with ThreadPoolExecutor(4) as pool:
            assert {o.result for o in pool.map(channel.send, batch, [NOW] * 30)} == {Result.SENT}
    assert smtp.connections <= 4
    assert sorted(got.to for got in smtp.messages) == sorted(each.address for each in parcels)
    assert all(got.message_id == f"<{got.to}>" for got in smtp.messages)


def test_a_server_that_is_down_blocks(connect, smtp):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        channel = connect(smtp, smtp_url=f"smtp://127.0.0.1:{closed.getsockname()[1]}")
        assert channel.send(parcel(), NOW).result is Result.BLOCKED
        with pytest.raises(NotifierError, match=r"cannot be reached.*NOTIFIER_SMTP_URL"):
            channel.check()


def test_an_echoed_password_stays_out_of_the_detail(connect):
    encoded = b64encode(f"\0{LOGIN[0]}\0{LOGIN[1]}".encode()).decode()
    with SmtpStandIn("starttls", LOGIN) as smtp:
        smtp.script("auth", *[f"535 5.7.8 Bad login {LOGIN[1]} {encoded}"] * 2)
        channel = connect(smtp)
        outcome = channel.send(parcel(), NOW)
    assert outcome.result is Result.BLOCKED
    assert "535 5.7.8 Bad login *** ***." in outcome.detail
    assert LOGIN[1] not in channel.describe()


@pytest.mark.parametrize("password", ["p@ss/w:rd#1?", "pässwörd"])
def test_a_password_works_as_typed(connect, password):
    with SmtpStandIn("starttls", ("ada@example.org", password)) as smtp:
        url = f" SMTP://ada@example.org:{password}@127.0.0.1:{smtp.port}/ "
        assert connect(smtp, smtp_url=url, mail_from=None).send(parcel(), NOW).result is Result.SENT
    assert smtp.messages[0].message["From"] == "Paper Notifier <ada@example.org>"


def test_check_tries_the_login_and_the_sender_but_sends_nothing(connect):
    with SmtpStandIn("implicit", LOGIN) as smtp:
        connect(smtp).check()
        with pytest.raises(NotifierError, match="refused the login: 535"):
            connect(smtp, smtp_url=f"smtps://ada:wrong@127.0.0.1:{smtp.port}").check()
        smtp.script("mail", "553 5.7.1 Not your address")
        with pytest.raises(NotifierError, match="NOTIFIER_MAIL_FROM"):
            connect(smtp).check()
    assert smtp.messages == []


def test_non_ascii_addresses_go_as_far_as_the_server_allows(connect):
    with SmtpStandIn() as modern, SmtpStandIn(utf8=False) as old:
        assert connect(modern).send(parcel(address="josé@example.org"), NOW).result is Result.SENT
        assert connect(old).send(parcel(address="josé@example.org"), NOW).result is Result.REFUSED
        assert connect(old).send(parcel(address="a@bü.example.org"), NOW).result is Result.SENT
    assert [got.to for got in modern.messages + old.messages] == [
        "josé@example.org",
        "a@xn--b-eha.example.org",
    ]
