"""One SMTP connection: TLS, the login, and the exchange for each mail."""

import smtplib
import socket
import ssl
import time
from contextlib import suppress

from notifier.channels.email.smtp_replies import Step
from notifier.channels.email.smtp_url import Server
from notifier.follows.addresses import is_loopback

CONNECT_TIMEOUT = 10.0
GREETING_PATIENCE = 1.5  # before asking whether the silence is that of a TLS port


class RefusalError(Exception):
    def __init__(self, step: Step, code: int, text: bytes | str) -> None:
        self.step, self.code = step, code
        self.text = text.decode(errors="replace") if isinstance(text, bytes) else text


class WrongModeError(Exception):
    """The URL's scheme does not suit the server. The message says what would."""


class Session(smtplib.SMTP):
    def __init__(self, server: Server, tls: ssl.SSLContext, name: str, timeout: float) -> None:
        super().__init__(local_hostname=name, timeout=timeout)
        self._server, self._tls = server, tls
        self._host = server.host  # the name that `starttls` checks the certificate against
        self.used_at = time.monotonic()

    def open(self) -> None:
        server = self._server
        self._expect(Step.CONNECT, self.connect(server.host, server.port))
        try:
            self.ehlo_or_helo_if_needed()
            if server.scheme == "smtp" and self.has_extn("starttls"):
                self.starttls(context=self._tls)
                self.ehlo_or_helo_if_needed()
            elif server.scheme == "smtp" and not is_loopback(server.host):
                raise WrongModeError(
                    "offers no STARTTLS, so nothing was sent. In NOTIFIER_SMTP_URL use smtps:// "
                    "and its TLS port, or smtp+insecure:// to send unencrypted"
                )
        except smtplib.SMTPResponseException as error:
            raise RefusalError(Step.CONNECT, error.smtp_code, error.smtp_error) from None
        # A relay that trusts this machine offers no login. One that wants it says so at MAIL.
        if server.user and self.has_extn("auth"):
            self._log_in()

    def announce(self, sender: str, to: str) -> None:
        """Everything before the mail itself, so a failure here has delivered nothing."""
        utf8 = "" if to.isascii() else " SMTPUTF8"
        if utf8 and not self.has_extn("smtputf8"):
            raise RefusalError(Step.RECIPIENT, 553, "5.1.3 No support for non-ASCII addresses")
        commands = (
            (Step.SENDER, f"MAIL FROM:<{sender}>{utf8}\r\n".encode(), 2),
            (Step.RECIPIENT, f"RCPT TO:<{to}>\r\n".encode(), 2),
            (Step.MESSAGE, b"DATA\r\n", 3),
        )
        if together := self.has_extn("pipelining"):
            self.send(b"".join([command for _, command, _ in commands]))
        for step, command, wanted in commands:
            if not together:
                self.send(command)
            self._expect(step, self.getreply(), wanted)

    def verdict(self, timeout: float) -> str:
        """The server's words on accepting the mail, which it may scan first."""
        assert self.sock
        self.sock.settimeout(timeout)
        reply = self.getreply()
        self.sock.settimeout(self.timeout)
        self.used_at = time.monotonic()
        return self._expect(Step.MESSAGE, reply).decode(errors="replace")

    def try_sender(self, sender: str) -> None:
        self._expect(Step.SENDER, self.docmd("MAIL", f"FROM:<{sender}>"))
        self.rset()

    def leave(self) -> None:
        """Say goodbye without waiting long for the answer."""
        with suppress(OSError):
            if self.sock:
                self.sock.settimeout(0.2)
                self.quit()
        self.close()

    def _log_in(self) -> None:
        server = self._server
        if not (server.user + server.password).isascii():  # smtplib's login takes only ASCII
            self._expect(Step.LOGIN, self.docmd("AUTH", f"PLAIN {server.plain_login}"))
            return
        try:
            self.login(server.user, server.password)
        except smtplib.SMTPResponseException as error:
            raise RefusalError(Step.LOGIN, error.smtp_code, error.smtp_error) from None

    def _expect(self, step: Step, reply: tuple[int, bytes], wanted: int = 2) -> bytes:
        if reply[0] // 100 != wanted:
            raise RefusalError(step, *reply)
        return reply[1]

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        sock = socket.create_connection((host, port), min(timeout, CONNECT_TIMEOUT))
        try:
            # Or the end of each mail waits 40 ms for a delayed ACK.
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._server.scheme == "smtps":
                sock = self._tls.wrap_socket(sock, server_hostname=host)
            elif _is_silent(sock) and self._speaks_tls():
                raise WrongModeError(
                    "expects TLS from the first byte. Start NOTIFIER_SMTP_URL with smtps://"
                )
        except BaseException as error:
            sock.close()
            if isinstance(error, ssl.SSLError) and _met_plain_text(error):
                raise WrongModeError(
                    "does not speak TLS from the first byte. Start NOTIFIER_SMTP_URL with smtp:// "
                    "for STARTTLS, or use the server's TLS port, usually 465"
                ) from None
            raise
        sock.settimeout(timeout)
        return sock

    def _speaks_tls(self) -> bool:
        host, port = self._server.host, self._server.port
        if port in (25, 587):  # There a pause is a spam test, failed by whoever speaks first.
            return False
        try:
            with socket.create_connection((host, port), GREETING_PATIENCE) as sock:
                self._tls.wrap_socket(sock, server_hostname=host).close()
        except OSError as error:
            return isinstance(error, ssl.SSLCertVerificationError)
        return True


def _is_silent(sock: socket.socket) -> bool:
    sock.settimeout(GREETING_PATIENCE)
    try:
        sock.recv(1, socket.MSG_PEEK)
    except TimeoutError:
        return True
    return False


def _met_plain_text(error: ssl.SSLError) -> bool:
    """OpenSSL's name for it depends on its version."""
    return error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "UNKNOWN_PROTOCOL")
