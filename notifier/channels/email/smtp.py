"""Sending by SMTP, over connections that stay open between mails."""

import ssl
import time
from collections import deque
from contextlib import suppress

from notifier.channels.email.letter import Letter
from notifier.channels.email.smtp_replies import Step, classify
from notifier.channels.email.smtp_session import RefusalError, Session, WrongModeError
from notifier.channels.email.smtp_url import Server
from notifier.channels.email.transport import quotable, tls_context
from notifier.digests.outcome import Outcome, Result
from notifier.follows.addresses import is_loopback

IDLE_LIMIT = 30.0  # seconds; a firewall may forget an idle connection without a word
VERDICT_TIMEOUTS = 4  # giving up on the last reply risks a duplicate, so it gets longer

_FIXES = {
    Step.CONNECT: "Check NOTIFIER_SMTP_URL.",
    Step.LOGIN: "Check the user and password in NOTIFIER_SMTP_URL, and the account's quota.",
}
_FIX = "Check NOTIFIER_MAIL_FROM, the login in NOTIFIER_SMTP_URL and the account's quota."


class SmtpTransport:
    def __init__(self, server: Server, timeout: float) -> None:
        self._server, self._timeout = server, timeout
        self._tls = tls_context()
        # A thread takes one for a send and puts it back, so they outlive the threads.
        self._idle: deque[Session] = deque()
        local = is_loopback(server.host)
        self.concurrency = 32 if local else 3
        self.rate: float | None = None if local else 5.0

    def describe(self) -> str:
        modes = {"smtps": "TLS", "smtp": "STARTTLS", "smtp+insecure": "unencrypted"}
        mode = modes[self._server.scheme]
        if mode == "STARTTLS" and is_loopback(self._server.host):
            mode += " if offered"
        return f"the SMTP server {self._server} ({mode})"

    def send(self, letter: Letter) -> Outcome:
        data = letter.as_bytes() + b".\r\n"
        session = self._resume(letter) or self._begin(letter)
        if isinstance(session, Outcome):
            return session
        written = False
        try:
            session.send(data)
            written = True  # Until now the server lacked the final dot.
            words = session.verdict(self._timeout * VERDICT_TIMEOUTS)
        except (OSError, RefusalError) as error:
            session.close()
            if isinstance(error, RefusalError) and 400 <= error.code < 600:
                return self._refused(error)
            if not written:
                return self._interrupted(error)
            return Outcome(
                Result.UNKNOWN,
                f"The SMTP server {self._server} took the mail but did not confirm it "
                f"({self._cause(error)}).",
            )
        self._idle.append(session)
        return Outcome(Result.SENT, provider_id=quotable(words, self._server.secrets))

    def check(self, letter: Letter) -> Outcome | None:
        session = self._connect(letter)
        if isinstance(session, Outcome):
            return session
        try:
            session.try_sender(letter.sender.address)
        except (OSError, RefusalError) as error:
            return self._failed(session, error)
        session.leave()
        return None

    def close(self) -> None:
        while session := self._take():
            session.leave()

    def _take(self) -> Session | None:
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _resume(self, letter: Letter) -> Session | Outcome | None:
        """An open connection that is ready for the mail. None asks for a new one."""
        while (session := self._take()) and time.monotonic() - session.used_at > IDLE_LIMIT:
            session.leave()
        if session is None:
            return None
        try:
            session.announce(letter.sender.address, letter.to)
        except (OSError, RefusalError) as error:
            # Servers close idle connections, and limit the mails that one may carry.
            worn = isinstance(error, OSError) or error.step is Step.SENDER or error.code == 421
            outcome = self._failed(session, error)
            return None if worn else outcome
        return session

    def _begin(self, letter: Letter) -> Session | Outcome:
        session = self._connect(letter)
        if isinstance(session, Session):
            try:
                session.announce(letter.sender.address, letter.to)
            except (OSError, RefusalError) as error:
                return self._failed(session, error)
        return session

    def _connect(self, letter: Letter) -> Session | Outcome:
        session = Session(self._server, self._tls, letter.sender.domain, self._timeout)
        try:
            session.open()
        except RefusalError as error:
            return self._failed(session, error)
        except WrongModeError as error:
            problem = f"{error}."
        except ssl.SSLCertVerificationError as error:
            problem = (
                f"has a certificate that is not trusted ({error.verify_message.rstrip('.')}). "
                "Check the host in NOTIFIER_SMTP_URL, or name your own authority in SSL_CERT_FILE."
            )
        except OSError as error:
            problem = f"cannot be reached ({self._cause(error)}). Check NOTIFIER_SMTP_URL."
        else:
            return session
        session.close()
        return Outcome(Result.BLOCKED, f"The SMTP server {self._server} {problem}")

    def _failed(self, session: Session, error: OSError | RefusalError) -> Outcome:
        session.leave()
        return self._refused(error) if isinstance(error, RefusalError) else self._interrupted(error)

    def _refused(self, error: RefusalError) -> Outcome:
        result = classify(error.step, error.code, error.text)
        verb = "put off" if result is Result.RETRY else "refused"
        fix = f" {_FIXES.get(error.step, _FIX)}" if result is Result.BLOCKED else ""
        return Outcome(
            result,
            f"The SMTP server {self._server} {verb} {error.step}: {self._cause(error)}.{fix}",
        )

    def _interrupted(self, error: Exception) -> Outcome:
        return Outcome(
            Result.RETRY,
            f"The SMTP server {self._server} broke off before it had the mail "
            f"({self._cause(error)}).",
        )

    def _cause(self, error: Exception) -> str:
        words = f"{error.code} {error.text}" if isinstance(error, RefusalError) else str(error)
        return quotable(words, self._server.secrets)
