from email import message_from_bytes, policy
from pathlib import Path

import pytest

from notifier.channels.email.channel import EmailChannel
from notifier.channels.email.render import render
from notifier.digests.outcome import Result
from notifier.errors import InputError, NotifierError
from notifier.settings import Settings
from tests.email.samples import NOW, digest, parcel


def test_with_no_service_mail_lands_in_the_folder_and_a_retry_overwrites(settings):
    channel = EmailChannel(settings)
    channel.check()
    outcomes = [channel.send(parcel(), NOW.replace(day=day)) for day in (20, 21)]
    page = Path(outcomes[1].provider_id)
    assert channel.folder == settings.data_dir / "outbox"
    assert str(channel.folder) in channel.describe()
    assert sorted(channel.folder.iterdir()) == [page.with_suffix(".eml"), page]
    assert page.read_text("utf-8") == render(digest()).html
    mail = message_from_bytes(page.with_suffix(".eml").read_bytes(), policy=policy.default)
    assert mail["To"] == "ada@example.org"


def test_no_address_or_uid_leaves_the_folder(settings, tmp_path):
    channel = EmailChannel(settings)
    assert channel.send(parcel(address="../../x@example.org", uid="/../y"), NOW).provider_id
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {channel.folder}


@pytest.mark.parametrize(
    "address",
    ["", "ada", "a@example.org\r\nBcc: b@example.org", "a>b@example.org", "a@example.org\n"],
)
def test_an_address_that_could_break_a_header_is_refused(settings, address):
    channel = EmailChannel(settings)
    assert channel.send(parcel(address=address), NOW).result is Result.REFUSED
    assert not channel.folder.exists()


def test_a_folder_that_cannot_be_written_blocks(settings):
    settings.data_dir.write_text("a file")
    channel = EmailChannel(settings)
    assert channel.send(parcel(), NOW).result is Result.BLOCKED
    with pytest.raises(NotifierError, match="NOTIFIER_DATA_DIR"):
        channel.check()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (2, None)),
        ({"smtp_url": "smtp://localhost:1025"}, (32, None)),
        ({"smtp_url": "smtps://mail.example.org"}, (3, 5)),
        ({"smtp_url": "smtps://mail.example.org", "mail_rate": 0}, (3, None)),
        ({"smtp_url": "smtp://[::1]", "mail_rate": 2, "mail_concurrency": 9}, (9, 2)),
        ({"sendgrid_api_key": "SG.k"}, (32, None)),
        ({"sendgrid_api_key": "SG.k", "sendgrid_host": "https://api.sendgrid.com"}, (32, 100)),
    ],
)
def test_the_pace_suits_the_service_unless_it_is_set(given, expected):
    channel = EmailChannel(Settings(**given))
    assert (channel.concurrency, channel.rate) == expected


@pytest.mark.parametrize(
    ("given", "sender"),
    [
        ({"mail_from": " Our Lab <Lab@Example.org> "}, "lab@example.org"),
        ({"public_url": "https://papers.example.org/x"}, "notifier@papers.example.org"),
        ({"public_url": "http://127.0.0.1:8000"}, "notifier@localhost"),
        ({}, "notifier@localhost"),
    ],
)
def test_there_is_always_a_sender(given, sender):
    channel = EmailChannel(Settings(smtp_url="smtps://apikey:hunter2@mail.example.org", **given))
    assert channel.describe() == f"the SMTP server mail.example.org:465 (TLS), from {sender}"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("smtp_url", "ada:hunter2@mail.example.org"),
        ("smtp_url", "smtp://ada:hunter2"),
        ("smtp_url", "smtp://ada:hunter2@"),
        ("smtp_url", "smtp://ada:hunter2@mail.example.org:99999"),
        ("smtp_url", "smtp://ada:hunter2@mail.example.org?tls=no"),
        ("sendgrid_api_key", "hunter2\nmore"),
        ("sendgrid_host", "http://api.example.org"),
        ("sendgrid_host", "api.example.org"),
        ("mail_from", "nobody"),
    ],
)
def test_a_bad_setting_is_named_without_its_secret(name, value):
    given = {"sendgrid_api_key": "hunter2"} if name == "sendgrid_host" else {}
    with pytest.raises(InputError, match=f"NOTIFIER_{name.upper()}") as caught:
        EmailChannel(Settings(**given | {name: value}))
    assert "hunter2" not in str(caught.value)
