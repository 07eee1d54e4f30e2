"""A loopback OpenAI-compatible chat endpoint with a ledger and scriptable faults.

    with LlmStandIn() as llm:
        llm.script("It is faster [2607.00001].", 429, Raw(b"<html>"), Fault.HANG)
        run_the_product(env=llm.env)
        llm.requests[0]["messages"]

A fate is the reply's text, a status, a Raw or a Fault. With nothing scripted, the reply is one
sentence that cites the first paper of the prompt.
"""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Fault(Enum):
    HANG = auto()
    DROP = auto()
    DRIP = auto()  # a byte now and then, for ever
    FLOOD = auto()  # a body without end


@dataclass
class Raw:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class LlmStandIn:
    def __init__(self, *, key="sk-stand-in-0123456789", model="stand-in"):
        self.key, self.model = key, model
        self.paths = []  # of every request
        self.requests = []  # the body of each valid one
        self._script = deque()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def settings(self):
        """Keyword arguments for Settings."""
        return {"llm_url": self.url, "llm_model": self.model, "llm_api_key": self.key}

    @property
    def env(self):
        return {f"NOTIFIER_{name.upper()}": value for name, value in self.settings.items() if value}

    def script(self, *fates):
        self._script.extend(fates)

    def _answer(self, path, authorization, data):
        self.paths.append(path)
        if path != "/v1/chat/completions":
            return _error(404, "Unknown URL")
        if authorization != (self.key and f"Bearer {self.key}"):
            return _error(401, f"Incorrect API key provided: {authorization}")
        body = json.loads(data)
        if body.get("model") != self.model:
            return _error(404, "The model does not exist")
        messages = body.get("messages")
        if not messages or any(m["role"] not in ("system", "user", "assistant") for m in messages):
            return _error(400, "Invalid messages")
        self.requests.append(body)
        first = re.search(r"(?m)^\[\S+\]", messages[-1]["content"])
        usual = f"One paper answers this {first[0]}." if first else "OK"
        fate = self._script.popleft() if self._script else usual
        if isinstance(fate, str):
            message = {"role": "assistant", "content": fate}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            return Raw(json.dumps({"object": "chat.completion", "choices": [choice]}).encode())
        return _error(fate, f"Refused for {authorization}") if isinstance(fate, int) else fate


def _error(status, message):
    return Raw(json.dumps({"error": {"message": message}}).encode(), status)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        standin = self.server.standin
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fate = standin._answer(self.path, self.headers["Authorization"], data)
        with suppress(OSError):
            if isinstance(fate, Raw):
                self._begin(fate.status, {"Content-Length": len(fate.body)} | fate.headers)
                self.wfile.write(fate.body)
            elif fate is Fault.HANG:
                standin._closing.wait()
            elif fate is not Fault.DROP:
                self._begin(200, {})
                while not standin._closing.wait(0.02):
                    self.wfile.write(b" " * (1 if fate is Fault.DRIP else 200_000))

    do_GET = do_POST

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
