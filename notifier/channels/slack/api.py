"""Calling Slack once, and what its answers mean for a delivery."""

import logging
from collections.abc import Iterator, Mapping
from http.client import HTTPException
from typing import Any
from urllib.error import URLError

from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

from notifier.digests.outcome import Outcome, Result
from notifier.errors import NotifierError
from notifier.settings import Settings

TIMEOUT = 10  # seconds
_PAGES = 25

# The SDKs log whole requests, and a webhook's URL is a secret. Our own errors say what failed.
SILENT = logging.Logger("slack", logging.CRITICAL)

_INVITE = "In the channel, open its details, then Integrations, Add apps (or /invite the bot)."
_NEW_TOKEN = "Set NOTIFIER_SLACK_BOT_TOKEN to the token under OAuth & Permissions."
_REFUSED = {
    "not_in_channel": f"The bot is not in the channel. {_INVITE}",
    "channel_not_found": f"There is no such channel, or the bot is not in it. {_INVITE}",
    "is_archived": "The channel is archived. Unarchive it.",
    "channel_is_archived": "The channel is archived. Unarchive it.",
    "restricted_action": "The bot may not post there. Ask an admin of the workspace to allow it.",
    "messages_tab_disabled": "Turn on the Messages tab under App Home in the app's settings.",
    "ekm_access_denied": "An admin has suspended posting there.",
    "user_not_found": "The workspace has no member with that id.",
    "user_not_visible": "The bot cannot see that member.",
    "user_disabled": "The member's account is deactivated.",
    "cannot_dm_bot": "That id is a bot's. Use a person's or a channel's.",
}
_BLOCKED = {
    "not_authed": f"No token was sent. {_NEW_TOKEN}",
    "invalid_auth": f"The token is not valid. {_NEW_TOKEN}",
    "not_allowed_token_type": f"The token is of the wrong kind. {_NEW_TOKEN}",
    "token_revoked": f"The token was revoked. Reinstall the app. {_NEW_TOKEN}",
    "token_expired": f"The token has expired. Turn off token rotation. {_NEW_TOKEN}",
    "account_inactive": f"The app was removed from the workspace. Reinstall it. {_NEW_TOKEN}",
    "missing_scope": "Add it under OAuth & Permissions, and reinstall the app.",
}
_BAD_MESSAGE = (
    "invalid_blocks",
    "invalid_payload",
    "msg_blocks_too_long",
    "msg_too_long",
    "no_text",
)
_NOT_DONE = ("service_unavailable", "request_timeout")


class SlackError(NotifierError):
    def __init__(
        self, result: Result, detail: str, code: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(detail)
        self.result, self.code, self.retry_after = result, code, retry_after

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.result, str(self), self.retry_after)

    @property
    def unavailable(self) -> bool:
        """This app can never call the method, as with an install that has fewer scopes."""
        return self.code in ("missing_scope", "unknown_method", "http_404")


def refusal(code: str) -> SlackError:
    fix = _REFUSED.get(code) or _REFUSED["restricted_action"]
    return SlackError(Result.REFUSED, f"Slack answered {code}. {fix}", code)


def web_client(settings: Settings, token: str | None = None) -> WebClient:
    # The default retry handler posts again when a connection drops after Slack has accepted.
    return WebClient(token, settings.slack_api_url, TIMEOUT, retry_handlers=[], logger=SILENT)


class Api:
    """The Web API, as the bot. Every failure is a SlackError."""

    def __init__(self, settings: Settings) -> None:
        token = settings.slack_bot_token
        self._client = web_client(settings, token.get_secret_value() if token else None)

    def call(self, method: str, **arguments: Any) -> SlackResponse:
        if not self._client.token:
            raise SlackError(Result.BLOCKED, f"There is no Slack token. {_NEW_TOKEN}", "not_authed")
        posting = method == "chat.postMessage"
        try:
            response: SlackResponse = getattr(self._client, method.replace(".", "_"))(**arguments)
        except SlackApiError as error:
            raise _answered(error.response, posting) from None
        except URLError as error:  # urllib wraps only what fails before the request is out
            detail = f"Slack cannot be reached ({error.reason}). Check NOTIFIER_SLACK_API_URL."
            raise SlackError(Result.BLOCKED, detail) from None
        except (OSError, HTTPException, SlackClientError, ValueError) as error:
            raise _silence(error, posting) from None
        return response

    def pages(self, method: str, field: str, **arguments: Any) -> Iterator[list[Any]]:
        cursor = None
        for _ in range(_PAGES):
            page = self.call(method, cursor=cursor, **arguments)
            if not isinstance(items := page.get(field), list):
                raise SlackError(Result.RETRY, f"{method} gave no {field}.", "unknown_method")
            yield items
            metadata: dict[str, str] = page.get("response_metadata") or {}
            if not (cursor := metadata.get("next_cursor")):
                return
        raise SlackError(Result.RETRY, f"{method} has more than {_PAGES} pages.")


def post_to_url(url: str, message: dict[str, Any]) -> None:
    """To an incoming webhook or a response_url. No error repeats the URL."""
    try:
        answer = WebhookClient(url, TIMEOUT, retry_handlers=[], logger=SILENT).send_dict(message)
    except URLError as error:
        raise SlackError(Result.RETRY, f"The webhook cannot be reached ({error.reason}).") from None
    except (OSError, HTTPException, SlackClientError, ValueError) as error:
        raise _silence(error, posting=True) from None
    status, body = answer.status_code, "".join(answer.body.split())
    if 200 <= status < 300 and (body.lower() in ("ok", "") or '"ok":true' in body):
        return
    code = _code(body, status)
    if status == 429 or status >= 500:
        raise _failure(status, code, answer.headers, posting=True)
    if code.startswith(_BAD_MESSAGE):
        raise SlackError(Result.REJECTED, f"Slack refused the message ({code}).", code)
    fix = "The channel is archived." if "archived" in code else "Put a new URL in the follows file."
    raise SlackError(Result.REFUSED, f"The webhook answered {code}. {fix}", code)


def _answered(response: Any, posting: bool) -> SlackError:
    data = getattr(response, "data", None)
    data = data if isinstance(data, dict) else {}
    status = getattr(response, "status_code", 500)
    code = _code(str(data.get("error")), status)
    if status == 404 and code not in _REFUSED:  # whatever the body calls it
        code = "http_404"
    if code in _BLOCKED:
        scope = f"The app lacks the scope {data.get('needed')}. " * (code == "missing_scope")
        return SlackError(Result.BLOCKED, f"Slack answered {code}. {scope}{_BLOCKED[code]}", code)
    if code in _REFUSED or code.startswith("restricted_action"):
        return refusal(code)
    if code.startswith(_BAD_MESSAGE):
        return SlackError(Result.REJECTED, f"Slack refused the message ({code}).", code)
    return _failure(status, code, getattr(response, "headers", {}), posting)


def _failure(status: int, code: str, headers: Mapping[str, Any], posting: bool) -> SlackError:
    if status == 429 or code in ("ratelimited", "rate_limited"):
        given = next((str(v) for k, v in headers.items() if k.lower() == "retry-after"), "")
        wait = max(int(given), 1) if given.isdecimal() and len(given) < 9 else 30
        return SlackError(
            Result.RETRY, f"Slack asked for a pause of {wait} s.", "ratelimited", wait
        )
    # Slack documents that these errors can come after part of the work is done.
    unsure = status >= 500 or code in ("fatal_error", "internal_error", "http_200")
    unknown = posting and unsure and code not in _NOT_DONE
    return SlackError(Result.UNKNOWN if unknown else Result.RETRY, f"Slack answered {code}.", code)


def _silence(error: Exception, posting: bool) -> SlackError:
    detail = f"Slack gave no answer ({type(error).__name__})."
    return SlackError(Result.UNKNOWN if posting else Result.RETRY, detail)


def _code(text: str, status: int) -> str:
    """An error page can hold anything, the request's URL included, so only a code is kept."""
    is_code = text.isidentifier() and text.islower() and len(text) <= 60
    return text if is_code else f"http_{status}"
