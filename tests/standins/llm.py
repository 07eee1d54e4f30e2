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
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

from tests.standins.loopback import Loopback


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


class LlmStandIn(Loopback):
    methods = ("GET", "POST")  # a followed redirect must show in `paths`

    def __init__(self, *, key="sk-stand-in-0123456789", model="stand-in"):
        self.key, self.model = key, model
        self.paths = []  # of every request
        self.requests = []  # the body of each valid one
        self._script = deque()

    @property
    def url(self):
        return f"{super().url}/v1"

    @property
    def settings(self):
        """Keyword arguments for Settings."""
        return {"llm_url": self.url, "llm_model": self.model, "llm_api_key": self.key}

    @property
    def env(self):
        return {f"NOTIFIER_{name.upper()}": value for name, value in self.settings.items() if value}

    def script(self, *fates):
        self._script.extend(fates)

    def _serve(self, exchange):
        fate = self._answer(exchange.path, exchange.headers["Authorization"], exchange.body)
        headers = {"Content-Type": "application/json"}
        if isinstance(fate, Raw):
            exchange.reply(fate.status, fate.body, headers | fate.headers)
        elif fate is Fault.HANG:
            self._hang()
        elif fate is not Fault.DROP:
            exchange.begin(200, headers)
            while not self._closing.wait(0.02):
                exchange.wfile.write(b" " * (1 if fate is Fault.DRIP else 200_000))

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
