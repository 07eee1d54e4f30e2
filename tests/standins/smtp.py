"""A loopback SMTP server (aiosmtpd) with a ledger and scriptable faults.

    with SmtpStandIn(tls="starttls", login=("ada", "secret")) as smtp:
        smtp.script("rcpt", "451 4.3.0 Try later")         # the next RCPT, once
        smtp.script("message", Fault.ACCEPT_THEN_DROP)
        smtp.decide = lambda step, to, mail: "550 5.1.1 No such user" if to == "x@y.org" else None
        run_the_product(env=smtp.env)                      # has SSL_CERT_FILE when there is TLS
        smtp.messages[0].html

The steps are connect, auth, mail, rcpt, data (the command) and message (after the final dot).
A fate is None (go on), a reply or a Fault. `decide` is asked when nothing is scripted, in a thread
of its own, so it may sleep; `to` is known from rcpt on, and `mail` at message.
"""

import asyncio
import ssl
import tempfile
import threading
import time
from collections import defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import trustme
from aiosmtpd.smtp import SMTP, AuthResult

from tests.standins.mail import Fault, Received

STEPS = ("connect", "auth", "mail", "rcpt", "data", "message")


class SmtpStandIn:
    def __init__(
        self,
        tls=None,  # "implicit", "starttls" or None
        login=None,  # (user, password), then required
        *,
        decide=None,
        certified="127.0.0.1",
        pipelining=True,
        utf8=True,
    ):
        assert tls in (None, "implicit", "starttls")
        self.tls, self.login, self.decide = tls, login, decide
        self.pipelining, self.utf8, self._certified = pipelining, utf8, certified
        self.messages = []  # every accepted mail, as Received
        self.connections = 0
        self._scripts = defaultdict(deque)
        self._open = set()
        self._context = None

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.ca_file = Path(self._folder.name) / "ca.pem"
        if self.tls:
            authority = trustme.CA()
            authority.cert_pem.write_to_path(self.ca_file)
            self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert(self._certified).configure_cert(self._context)
        self._deciders = ThreadPoolExecutor(64)
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(ready)], daemon=True)
        self._thread.start()
        assert ready.wait(30), "the SMTP stand-in did not start"
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(30)
        self._deciders.shutdown(wait=False)
        self._folder.cleanup()

    @property
    def url(self):
        login = (
            "{}:{}@".format(*(quote(part, safe="") for part in self.login)) if self.login else ""
        )
        return f"{'smtps' if self.tls == 'implicit' else 'smtp'}://{login}127.0.0.1:{self.port}"

    @property
    def env(self):
        env = {"NOTIFIER_SMTP_URL": self.url, "NOTIFIER_MAIL_FROM": "papers@example.org"}
        return env | ({"SSL_CERT_FILE": str(self.ca_file)} if self.tls else {})

    def script(self, step, *fates):
        assert step in STEPS
        self._scripts[step].extend(fates)

    def hang_up(self, farewell=None):
        """Close every connection, as a server does with idle ones."""
        asyncio.run_coroutine_threadsafe(self._hang_up(farewell), self._loop).result(30)

    async def _hang_up(self, farewell=None):
        for transport in [each.transport for each in self._open if each.transport]:
            if farewell:
                transport.write(f"{farewell}\r\n".encode())
            transport.abort()
        await asyncio.sleep(0)

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        implicit = self._context if self.tls == "implicit" else None
        server = await self._loop.create_server(
            lambda: _Connection(self), "127.0.0.1", 0, ssl=implicit, backlog=512
        )
        self.port = server.sockets[0].getsockname()[1]
        ready.set()
        await self._stop.wait()
        server.close()
        await self._hang_up()

    async def _fate(self, step, to=None, mail=None):
        if self._scripts[step]:
            return self._scripts[step].popleft()
        if self.decide:
            return await self._loop.run_in_executor(self._deciders, self.decide, step, to, mail)
        return None


class _Connection(SMTP):
    """Is its own aiosmtpd handler."""

    def __init__(self, standin):
        self.standin, self._greeted = standin, False
        starttls = standin.tls == "starttls"
        super().__init__(
            self,
            hostname="standin.example.org",
            enable_SMTPUTF8=standin.utf8,
            tls_context=standin._context if starttls else None,
            require_starttls=starttls,
            authenticator=self._authenticator,
            auth_require_tls=starttls,  # aiosmtpd does not notice implicit TLS
        )
        standin.connections += 1
        standin._open.add(self)

    def connection_lost(self, error):
        self.standin._open.discard(self)
        super().connection_lost(error)

    def _authenticator(self, server, session, envelope, mechanism, given):
        login = (given.login.decode(), given.password.decode())
        return AuthResult(success=login == self.standin.login, handled=False)

    async def _reply(self, fate):
        """The scripted reply, if any. A fault never returns: the lost connection cancels it."""
        if isinstance(fate, Fault):
            if not fate.hangs:
                self.transport.abort()
            await asyncio.Event().wait()
        return fate

    async def _scripted(self, step, to=None):
        return await self._reply(await self.standin._fate(step, to))

    async def push(self, status):
        if not self._greeted:
            self._greeted = True
            status = await self._scripted("connect") or status
        await super().push(status)

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        session.host_name = hostname
        offers = [line for line in responses if self.standin.login or "AUTH" not in line]
        return [offers[0], *["250-PIPELINING"] * self.standin.pipelining, *offers[1:]]

    async def smtp_AUTH(self, arg):
        reply = await self._scripted("auth")
        await (self.push(reply) if reply else super().smtp_AUTH(arg))

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.standin.login and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if reply := await self._scripted("mail"):
            return reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if reply := await self._scripted("rcpt", address):
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def smtp_DATA(self, arg):
        recipients = self.envelope.rcpt_tos
        reply = recipients and await self._scripted("data", recipients[0])
        await (self.push(reply) if reply else super().smtp_DATA(arg))

    async def handle_DATA(self, server, session, envelope):
        standin = self.standin
        tls = self.transport.get_extra_info("ssl_object") is not None
        mails = [
            Received(envelope.mail_from, to, envelope.original_content, time.monotonic(), tls)
            for to in envelope.rcpt_tos
        ]
        fate = await standin._fate("message", mails[0].to, mails[0])
        if fate is None or (fate.accepts if isinstance(fate, Fault) else fate.startswith("2")):
            standin.messages += mails
        return await self._reply(fate) or f"250 2.0.0 Queued as {len(standin.messages)}"
