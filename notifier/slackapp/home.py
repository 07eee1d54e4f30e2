"""The App Home tab: a person's follows and schedule, with controls."""

from notifier.channels.slack import controls
from notifier.channels.slack.blocks import context, divider, header, section, sections
from notifier.digests.standing import standings
from notifier.follows import following
from notifier.follows.subscribers import Status
from notifier.slackapp import showing
from notifier.slackapp.caller import Caller
from notifier.slackapp.replies import Reply

_PAGE = 50  # follows; a view holds 100 blocks
_NOTE = 30  # blocks


def publish(caller: Caller, note: Reply | None = None, page: int = 0) -> None:
    """`note` is the outcome of what the person just did on the tab."""
    subscriber = caller.subscriber(here=False)
    with caller.library.db.read() as conn:
        own = following.of(conn, subscriber.pk) if subscriber else []
        found = standings(conn, [subscriber] if subscriber else [], caller.clock())
    made = [*note.blocks[:_NOTE], divider()] if note else []
    made.append(header("Your follows"))
    if not own:
        made.append(section("Name a topic in your own words, and get its new arXiv papers here."))
    made += showing.follow_rows(own, page, _PAGE, "home")
    made += controls.actions(
        [
            controls.button("Follow a topic…", "add", style="primary"),
            controls.button("See what is trending", "trending"),
        ]
    )
    for standing in found:
        buttons = [controls.button("Change schedule…", "reschedule")]
        if standing.subscriber.status == Status.ACTIVE:
            buttons += [controls.button("Send now", "digest"), controls.button("Pause", "pause")]
        else:
            buttons.append(controls.button("Resume", "resume"))
        made += [header("Your digests"), *sections(showing.standing_lines(standing))]
        made += controls.actions(buttons)
    made += context(f"`{caller.slash} help` lists the commands, and how to follow for a channel.")
    caller.api.call("views.publish", user_id=caller.user, view={"type": "home", "blocks": made})
