"""The email channel: renders a parcel and hands it to whichever transport the settings name."""

from datetime import UTC, datetime
from pathlib import Path

from notifier.channels.base import Parcel
from notifier.channels.email.folder import FolderTransport
from notifier.channels.email.letter import Letter
from notifier.channels.email.render import render
from notifier.channels.email.sender import choose_sender, wire_address
from notifier.channels.email.smtp import SmtpTransport
from notifier.channels.email.smtp_url import smtp_server
from notifier.channels.email.transport import Transport
from notifier.digests.outcome import Outcome, Result
from notifier.digests.views import Digest, Notice
from notifier.errors import NotifierError
from notifier.settings import Settings

TIMEOUT = 20.0  # seconds for each reply; a whole attempt stays well within a lease


class EmailChannel:
    def __init__(self, settings: Settings, timeout: float = TIMEOUT) -> None:
        """Raises InputError for a malformed setting. Nothing is contacted yet."""
        self.folder: Path | None = None
        self._transport: Transport
        login = ""
        if key := settings.sendgrid_api_key:
            # The SDK is slow to import, and most installs never need it.
            from notifier.channels.email.sendgrid import SendGridTransport

            host = settings.sendgrid_host
            self._transport = SendGridTransport(key.get_secret_value(), host, timeout)
        elif server := smtp_server(settings):
            self._transport, login = SmtpTransport(server, timeout), server.user
        else:
            self.folder = settings.mail_folder
            self._transport = FolderTransport(self.folder)
        self._sender = choose_sender(settings, login)
        self.concurrency = settings.mail_concurrency or self._transport.concurrency
        rate = settings.mail_rate
        self.rate = self._transport.rate if rate is None else rate or None

    def describe(self) -> str:
        """Completes "Mail goes to ..."."""
        place = self._transport.describe()
        return place if self.folder else f"{place}, from {self._sender.address}"

    def check(self) -> None:
        """Raises NotifierError when the service would take no mail. Sends none."""
        mail = render(Notice("Settings check", ("This mail is never sent.",)))
        letter = Letter("check", self._sender, self._sender.address, datetime.now(UTC), mail, None)
        if problem := self._transport.check(letter):
            raise NotifierError(problem.detail)

    def send(self, parcel: Parcel, now: datetime) -> Outcome:
        if (to := wire_address(parcel.address)) is None:
            return Outcome(Result.REFUSED, f"{parcel.address[:80]!r} is not an email address.")
        message = parcel.message
        links = message.links if isinstance(message, Digest) else None
        # Dated by the parcel, so that a repeat is the same mail to a mailbox that drops those.
        letter = Letter(
            parcel.uid,
            self._sender,
            to,
            parcel.created_at,
            render(message),
            links.unsubscribe if links else None,
        )
        return self._transport.send(letter)

    def close(self) -> None:
        """Closes idle connections. A later send opens new ones."""
        self._transport.close()
