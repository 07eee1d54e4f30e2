"""Keeping a Socket Mode connection up, from a start during an outage onwards."""

import logging
import threading

from slack_bolt import App
from slack_bolt.adapter.socket_mode.builtin import SocketModeHandler
from slack_sdk.errors import SlackApiError

log = logging.getLogger(__name__)

_FIRST_WAIT, _LONGEST_WAIT = 1.0, 60.0  # seconds
_PING = 5  # seconds; the SDK also checks the connection this often, and makes a new one


class Connection:
    def __init__(self, app: App, token: str) -> None:
        self._handler = SocketModeHandler(app, token, ping_interval=_PING)
        self._closing = threading.Event()
        threading.Thread(target=self._keep, name="slack-socket", daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        self._handler.client.close()

    def _keep(self) -> None:
        """The SDK reconnects by itself, but only once it has had a connection, and in silence."""
        client, wait, was_up = self._handler.client, _FIRST_WAIT, False
        while not self._closing.is_set():
            cause = "the WebSocket did not open"
            try:
                client.connect_to_new_endpoint()  # which does nothing while connected
            except SlackApiError as error:
                cause = f"Slack answered {str(error.response.get('error'))[:40]}"
            except Exception as error:
                cause = type(error).__name__
            if self._closing.is_set():
                return
            up = client.is_connected()
            if up and not was_up:
                log.info("Connected to Slack by Socket Mode.")
            elif not up:
                log.warning(
                    "Socket Mode is not connected (%s); trying again in %.0f s. "
                    "`notifier check` tests NOTIFIER_SLACK_APP_TOKEN.",
                    cause,
                    wait,
                )
            self._closing.wait(_PING if up else wait)
            wait, was_up = _FIRST_WAIT if up else min(2 * wait, _LONGEST_WAIT), up
