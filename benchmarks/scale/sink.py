"""An SMTP server in a process of its own that counts mails and bytes, and keeps none."""

import asyncio
import multiprocessing
from contextlib import contextmanager

from tests.servers import free_port


class _Session(asyncio.Protocol):
    def __init__(self, counts, latency):
        self._counts, self._latency = counts, latency
        self._buffer, self._in_data = b"", False

    def connection_made(self, transport):
        self._transport = transport
        transport.write(b"220 sink\r\n")

    def data_received(self, data):
        self._buffer += data
        self._counts[1] += len(data)
        replies = []
        while reply := self._body() if self._in_data else self._command():
            replies.append(reply)
        self._transport.write(b"".join(replies))

    def _command(self):
        line, end, rest = self._buffer.partition(b"\r\n")
        if not end:
            return None
        self._buffer, verb = rest, line[:4].upper()
        self._in_data = verb == b"DATA"
        known = {b"EHLO": b"250-sink\r\n250 PIPELINING", b"DATA": b"354 go", b"QUIT": b"221 bye"}
        return known.get(verb, b"250 ok") + b"\r\n"

    def _body(self):
        # A client waits for the answer after the final dot, so that ends the buffer.
        if not self._buffer.endswith(b"\r\n.\r\n"):
            self._buffer = self._buffer[-4:]
            return None
        self._buffer, self._in_data = b"", False
        self._counts[0] += 1
        if not self._latency:
            return b"250 ok\r\n"
        asyncio.get_running_loop().call_later(self._latency, self._transport.write, b"250 ok\r\n")
        return None


def _serve(port, counts, latency, ready):
    async def main():
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: _Session(counts, latency), "127.0.0.1", port)
        ready.set()
        await server.serve_forever()

    asyncio.run(main())


class Sink:
    def __init__(self, port, counts):
        self.port, self._counts = port, counts
        self.env = {
            "NOTIFIER_SMTP_URL": f"smtp://127.0.0.1:{port}",
            "NOTIFIER_MAIL_FROM": "papers@example.org",
        }

    @property
    def mails(self):
        return self._counts[0]

    @property
    def kilobytes_a_mail(self):
        return self._counts[1] / self.mails / 1000


@contextmanager
def sink(latency=0.0):
    context = multiprocessing.get_context("spawn")
    port, counts, ready = free_port(), context.RawArray("q", 2), context.Event()
    process = context.Process(target=_serve, args=(port, counts, latency, ready), daemon=True)
    process.start()
    try:
        assert ready.wait(60), "the sink did not start"
        yield Sink(port, counts)
    finally:
        process.kill()
        process.join()
