"""What the Slack app must be granted: its manifest, and a check of an install against it."""

from typing import Any

from notifier.channels.slack.api import Api, SlackError
from notifier.channels.wording import PRODUCT
from notifier.digests.outcome import Result
from notifier.errors import NotifierError
from notifier.settings import Settings

EVENTS_PATH = "/slack/events"
SCOPES = {
    "commands": "the slash command",
    "chat:write": "posting",
    "im:write": "opening a direct message",
    "users:read": "time zones",
    "channels:read": "finding a public channel",
    "groups:read": "finding a private channel",
    "channels:history": "reading back posts in public channels",
    "groups:history": "reading back posts in private channels",
    "im:history": "reading back direct messages",
}


def manifest(command: str, public_url: str | None) -> dict[str, Any]:
    """For HTTP at the public URL, or for Socket Mode when there is none."""

    def url(key: str) -> dict[str, str]:
        return {key: public_url + EVENTS_PATH} if public_url else {}

    slash = {
        "command": command,
        "description": "Follow new arXiv papers",
        "usage_hint": "follow <topic> [here] | list | help",
        "should_escape": True,
    }
    return {
        "display_information": {
            "name": PRODUCT,
            "description": "New arXiv papers on the topics you follow.",
        },
        "features": {
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,  # so that the command works there
            },
            "bot_user": {"display_name": "papers", "always_online": True},
            "slash_commands": [slash | url("url")],
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {"bot_events": ["app_home_opened"], **url("request_url")},
            "interactivity": {"is_enabled": True, **url("request_url")},
            "socket_mode_enabled": not public_url,
            "token_rotation_enabled": False,
        },
    }


def check(settings: Settings) -> str:
    api = Api(settings)
    who = api.call("auth.test")
    problems = []
    granted = next((v for k, v in who.headers.items() if k.lower() == "x-oauth-scopes"), None)
    have = (
        _probed(api, who.get("user_id")) if granted is None else granted.replace(" ", "").split(",")
    )
    if missing := [f"{scope} (for {use})" for scope, use in SCOPES.items() if scope not in have]:
        problems.append(
            f"The Slack app lacks {', '.join(missing)}. Add each scope under OAuth & Permissions, "
            "and reinstall the app."
        )
    if token := settings.slack_app_token:
        door = "Commands come by Socket Mode."
        try:
            api.call("apps.connections.open", app_token=token.get_secret_value())
        except SlackError as error:
            wrong = error.result == Result.BLOCKED and error.code
            problems.append(
                f"Slack refused NOTIFIER_SLACK_APP_TOKEN ({error.code}). Under Basic Information, "
                "make an app-level token with the scope connections:write."
                if wrong
                else f"Socket Mode could not be tried. {error}"
            )
    elif settings.slack_signing_secret:
        door = f"Commands come to {settings.public_url or ''}{EVENTS_PATH}."
    else:
        door = "Commands and buttons are off until NOTIFIER_SLACK_APP_TOKEN is set."
    if problems:
        raise NotifierError(" ".join(problems))
    scopes = " Slack did not list the scopes, so only some were tried." if granted is None else ""
    return f"Signed in to {who.get('team')} as @{who.get('user')}.{scopes} {door}"


def _probed(api: Api, bot: str | None) -> list[str]:
    """A proxy may drop the header that lists the scopes. Calls that only read then show some."""
    probes: dict[str, dict[str, Any]] = {
        "users.info": {"user": bot},
        "users.conversations": {"types": "public_channel,private_channel", "limit": 1},
    }
    lacking = ""
    for method, arguments in probes.items():
        try:
            api.call(method, **arguments)
        except SlackError as error:
            if error.code == "missing_scope":
                lacking += str(error)
    return [scope for scope in SCOPES if scope not in lacking]
