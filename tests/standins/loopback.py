"""The HTTP server under the arXiv, LLM, SendGrid and Slack stand-ins."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Loopback:
    """Listens on a free port inside `with`, and calls `_serve` in a thread for each request."""

    methods = ("POST",)

    def __enter__(self):
        self._closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), Exchange)
        self._server.standin = self
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """From now on connections are refused."""
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._server.server_port}"

    def _serve(self, exchange):
        """Returning without a reply drops the connection."""
        raise NotImplementedError

    def _hang(self):
        self._closing.wait()


class Exchange(BaseHTTPRequestHandler):
    """One request, with its `path`, `headers` and `body`, and the means to reply."""

    def reply(self, status, body, headers):
        data = body.encode() if isinstance(body, str) else body
        self.begin(status, {"Content-Length": len(data)} | headers)
        self.wfile.write(data)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_POST(self):
        standin = self.server.standin
        length = int(self.headers.get("Content-Length", 0))
        with suppress(ConnectionError):  # The client may have given up.
            self.body = self.rfile.read(length)
            if self.command not in standin.methods:
                self.send_error(405)
            elif len(self.body) == length:  # Or else the client died while it wrote.
                standin._serve(self)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
