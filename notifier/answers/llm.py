"""One call to an OpenAI-compatible chat endpoint."""

import json
import time
from contextlib import suppress

import requests
from urllib3.exceptions import HTTPError
from urllib3.exceptions import TimeoutError as ReadTimeout

from notifier.errors import NotifierError
from notifier.settings import Settings

CONNECT_TIMEOUT = 5.0  # seconds
TIMEOUT = 45.0  # seconds of silence, and seconds after which a reply still arriving is dropped
MAX_RESPONSE = 256 * 1024  # bytes; a reasoning model sends its thoughts along

_PATH = "/chat/completions"
_FIXES = {
    400: "Check NOTIFIER_LLM_MODEL.",
    401: "Check NOTIFIER_LLM_API_KEY.",
    403: "Check NOTIFIER_LLM_API_KEY, and that it may use NOTIFIER_LLM_MODEL.",
    404: "Check NOTIFIER_LLM_MODEL, and NOTIFIER_LLM_URL, which usually ends in /v1.",
    429: "Check the account's quota, or lower NOTIFIER_LLM_CALLS_PER_HOUR.",
}


def check(settings: Settings) -> None:
    """Raises NotifierError unless the model answers. Does nothing when none is set."""
    if settings.llm_url:
        complete(settings, "You are being tested for reachability.", "Reply with the word OK.")


def complete(settings: Settings, instructions: str, prompt: str) -> str:
    """The model's reply, untrusted. Raises NotifierError.

    No message quotes the URL, the server or the HTTP library, since each can repeat a secret.
    """
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": prompt}]
    # No temperature or token limit: services disagree on their names and allowed values.
    body = {"messages": messages} | ({"model": settings.llm_model} if settings.llm_model else {})
    try:
        data = _post(settings, body)
    except (requests.Timeout, ReadTimeout):
        raise NotifierError(
            "The model did not answer in time. Check NOTIFIER_LLM_URL, or set a quicker "
            "NOTIFIER_LLM_MODEL."
        ) from None
    except (OSError, HTTPError, ValueError) as error:
        raise NotifierError(
            f"The model cannot be reached ({type(error).__name__}). "
            "Check NOTIFIER_LLM_URL, and that its server is running."
        ) from None
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        reply = json.loads(data)["choices"][0]["message"]["content"]
        if isinstance(reply, list):  # some services send parts
            reply = "".join(part["text"] for part in reply if part["type"] == "text")
        if isinstance(reply, str) and reply.strip():
            key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else ""
            # Local servers take any key, so short ones are placeholders such as "ollama".
            return reply.replace(key, "***") if len(key) > 10 else reply
    raise NotifierError(
        "The model's reply holds no text. NOTIFIER_LLM_URL must be an OpenAI-compatible "
        "endpoint, like http://localhost:11434/v1."
    )


def _post(settings: Settings, body: object) -> bytes:
    def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
        if settings.llm_api_key:
            request.headers["Authorization"] = f"Bearer {settings.llm_api_key.get_secret_value()}"
        return request

    base, mark, query = (settings.llm_url or "").partition("?")
    deadline = time.monotonic() + TIMEOUT
    with _Session() as session:
        response = session.post(
            base.rstrip("/").removesuffix(_PATH) + _PATH + mark + query,
            json=body,
            headers={"Accept-Encoding": "identity"},
            auth=sign if settings.llm_api_key else None,  # a plain header would lose to ~/.netrc
            timeout=(CONNECT_TIMEOUT, TIMEOUT),
            allow_redirects=False,
            stream=True,
        )
        with response:
            if (status := response.status_code) != 200:
                moved = "Redirects are not followed: set NOTIFIER_LLM_URL to the final address."
                fix = moved if 300 <= status < 400 else _FIXES.get(status, "Try again later.")
                raise NotifierError(f"The model's server answered {status}. {fix}")
            data = b""
            while chunk := response.raw.read1(65_536):
                data += chunk
                if time.monotonic() > deadline:
                    raise requests.Timeout
                if len(data) > MAX_RESPONSE:
                    raise NotifierError(
                        f"The model's reply is over {MAX_RESPONSE // 1024} KB. "
                        "Check NOTIFIER_LLM_URL and NOTIFIER_LLM_MODEL."
                    )
            return data


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when told not to follow it, requests would read a redirect's whole body."""
