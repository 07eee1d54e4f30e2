import pytest

from notifier.channels.email.channel import EmailChannel
from tests.standins.mail import settings_from


@pytest.fixture
def connect(monkeypatch):
    """Makes a channel to a stand-in, trusting its certificate authority."""
    channels = []

    def make(standin, timeout=10, trusted=True, **settings):
        if trusted and "SSL_CERT_FILE" in standin.env:
            monkeypatch.setenv("SSL_CERT_FILE", standin.env["SSL_CERT_FILE"])
        channels.append(EmailChannel(settings_from(standin.env, **settings), timeout))
        return channels[-1]

    yield make
    for channel in channels:
        channel.close()
