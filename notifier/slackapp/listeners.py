"""The Bolt app. A listener only reads its request and hands the work on, so the acknowledgement
waits for no database, index, network call or thread."""

import logging
import re
from functools import partial
from typing import Any

from slack_bolt import Ack, App
from slack_bolt.authorization import AuthorizeResult

from notifier.channels.slack import controls
from notifier.channels.slack.api import SILENT, web_client
from notifier.clock import Clock
from notifier.errors import InputError
from notifier.slackapp import modals, routing
from notifier.slackapp.caller import Caller
from notifier.slackapp.desk import Desk
from notifier.slackapp.parsing import UnknownVerb, parse
from notifier.slackapp.replies import Reply, help_reply, say
from notifier.topics.library import Library

log = logging.getLogger(__name__)

Body = dict[str, Any]

_ANY = re.compile("")
_SLOW = ("follow", "preview", "ask", "digest", "trending", "why")  # they may load the index
_BUSY = "Your earlier requests are still being worked on. Try again in a moment."


class Listeners:
    def __init__(self, library: Library, clock: Clock) -> None:
        self._caller = partial(Caller, library, clock)
        self._slash = library.settings.slack_command
        self._work = Desk()
        self._views = Desk()  # a modal must open within 3 s, however busy the other desk is
        self.app = App(
            name="slack_bolt.app",  # Bolt gives the logger of this name the level of `logger`
            logger=SILENT,
            # Given a token, Bolt would call auth.test before the first acknowledgement.
            client=web_client(library.settings),
            authorize=lambda: AuthorizeResult(enterprise_id=None, team_id=None),
            process_before_response=True,
            request_verification_enabled=False,  # the door verifies before anything is parsed
        )
        self.app.command(_ANY)(self._command)
        self.app.block_action(_ANY)(self._action)
        self.app.view_submission(_ANY)(self._submission)
        self.app.event("app_home_opened")(self._home_opened)
        self.app.error(_log_error)

    def close(self) -> None:
        self._views.close()
        self._work.close()

    def _command(self, ack: Ack, body: Body) -> None:
        caller = self._caller(
            body["user_id"],
            body.get("channel_id", ""),
            body.get("channel_name", ""),
            body.get("response_url", ""),
        )
        reply = self._start(caller, body.get("text", ""))
        ack(next(reply.messages()) if reply else "")

    def _start(self, caller: Caller, text: str) -> Reply | None:
        try:
            command = parse(text, self._slash, caller.user, caller.channel)
        except UnknownVerb as error:
            return help_reply(self._slash, str(error))
        except InputError as error:
            return say(str(error))
        if command.verb == "help":
            return help_reply(self._slash)
        if not self._submit(caller, routing.of_command(command)):
            return say(_BUSY)
        return say("One moment…") if command.verb in _SLOW else None

    def _action(self, ack: Ack, body: Body, action: Body) -> None:
        ack()
        place = body.get("channel") or {}
        caller = self._caller(
            body["user"]["id"],
            place.get("id") or body.get("container", {}).get("channel_id", ""),
            place.get("name", ""),
            body.get("response_url", ""),
            pressed=True,
        )
        verb, argument = controls.read(action)
        if verb in modals.TITLES:
            opening = partial(routing.open_modal, caller, body["trigger_id"], verb, argument)
            self._views.submit(caller.user, opening)
        elif verb == "home" and argument.isdecimal():
            self._work.submit(caller.user, partial(routing.show_home, caller, page=int(argument)))
        else:
            self._submit(caller, routing.of_control(verb, argument))

    def _submission(self, ack: Ack, body: Body, view: Body) -> None:
        user = body["user"]["id"]
        try:
            channel, name, url, argument = modals.origin(view, user)
            caller = self._caller(user, channel, name, url, pressed=True)
            if not self._submit(caller, modals.read(view, argument)):
                raise InputError(_BUSY)
        except modals.Mistakes as mistakes:
            ack(response_action="errors", errors=mistakes.by_field)
        except InputError as error:
            ack(response_action="errors", errors={next(iter(view["state"]["values"])): str(error)})
        else:
            ack()

    def _home_opened(self, event: Body) -> None:
        if event.get("tab", "home") == "home":
            caller = self._caller(event["user"])
            self._work.submit(caller.user, partial(routing.show_home, caller))

    def _submit(self, caller: Caller, work: routing.Work) -> bool:
        return self._work.submit(caller.user, partial(routing.answer, caller, work))


def _log_error(error: Exception) -> None:
    log.error("A request from Slack could not be read", exc_info=error)
