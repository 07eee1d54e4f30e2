"""From a command or a pressed control to its use case, and the reply back to the person."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

from notifier.channels.slack.api import SlackError, post_to_url
from notifier.channels.slack.blocks import Block
from notifier.digests.outcome import Result
from notifier.errors import NotifierError
from notifier.slackapp import changes, home, modals, reports
from notifier.slackapp.caller import Caller
from notifier.slackapp.parsing import Command, read_subject
from notifier.slackapp.replies import Reply, say

log = logging.getLogger(__name__)

Work = Callable[[Caller], Reply]

_COMMANDS: dict[str, Callable[[Caller, Command], Reply]] = {
    "follow": changes.follow,
    "unfollow": changes.unfollow,
    "schedule": changes.schedule,
    "pause": changes.pause,
    "resume": changes.resume,
    "digest": changes.digest,
    "list": reports.listing,
    "preview": reports.preview,
    "trending": reports.trending,
    "why": reports.why,
    "status": reports.status,
    "ask": reports.ask,
}
FORM_WAIT = 1.0  # seconds, of the three that a trigger lasts
_USES = 4  # of a response URL's five; one may have gone to an announcement
_FAILED = "That failed on our side, and the log says why. It is safe to try again."


def of_command(command: Command) -> Work:
    return lambda caller: _COMMANDS[command.verb](caller, command)


def of_control(verb: str, argument: str) -> Work:
    name, here = verb.removesuffix("-here"), verb.endswith("-here")
    if name == "follow":
        kind, subject = read_subject(argument)
        return of_command(Command(name, subject, here, kind))
    if name in ("list", "digest", "pause", "resume", "trending"):
        return of_command(Command(name, argument, here))
    if verb in ("like", "dislike"):
        return partial(changes.judge, about=argument, liked=verb == "like")
    if verb == "drop":
        return partial(changes.drop, follow_pk=argument)
    return lambda _: say("That button is no longer in use.")


def answer(caller: Caller, work: Work) -> None:
    """Do the work and tell the person, however it ends."""
    try:
        reply = work(caller)
    except Exception as error:
        reply = say(_excuse(error))
    try:
        if caller.response_url:
            for _, message in zip(range(_USES), reply.messages(), strict=False):
                post_to_url(caller.response_url, message)
            return
    except SlackError as error:
        log.warning("A reply did not reach Slack. %s", error)
        if error.result == Result.UNKNOWN:
            return
    show_home(caller, reply)


def show_home(caller: Caller, note: Reply | None = None, page: int = 0) -> None:
    try:
        home.publish(caller, note, page)
    except SlackError as error:
        log.warning("The App Home cannot be shown. %s", error)


def open_modal(caller: Caller, trigger: str, kind: str, argument: str) -> None:
    """A form that is slow to make opens as a placeholder, and is filled in afterwards."""

    def form() -> Block:
        try:
            return modals.form(caller, kind, argument)
        except Exception as error:
            return modals.placeholder(kind, _excuse(error))

    try:
        with ThreadPoolExecutor(1, "slack-form") as pool:
            made = pool.submit(form)
            ready = bool(wait([made], FORM_WAIT).done)
            first = made.result() if ready else modals.placeholder(kind)
            opened = caller.api.call("views.open", trigger_id=trigger, view=first)
        if not ready:
            caller.api.call("views.update", view_id=opened["view"]["id"], view=made.result())
    except SlackError as error:
        reply = say(f"The form could not be opened. {error}")
        answer(caller, lambda _: reply)


def _excuse(error: Exception) -> str:
    if isinstance(error, NotifierError):
        return str(error)
    log.error("A request from Slack failed", exc_info=error)
    return _FAILED
