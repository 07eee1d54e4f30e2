"""A member of the stand-in workspace, who types commands and presses what is on the screen.

ada = Member(slack, "U0ADA", door="http://127.0.0.1:8000")  # no door: by Socket Mode
reply = ada.say("follow Speculative Decoding here", channel)
ada.press(slack.posts[-1], "Not relevant")
"""

import hashlib
import hmac
import json
import time
from dataclasses import dataclass
from urllib.parse import urlencode

import requests

from tests.servers import wait_for
from tests.standins.slack_limits import walk, words


def signed(secret, body, age=0):
    stamp = str(int(time.time()) - age)
    digest = hmac.new(secret.encode(), f"v0:{stamp}:".encode() + body, hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}


@dataclass
class Seen:
    """A reply or a view, and the conversation that it is shown in. A Post serves as one too."""

    body: dict
    channel: str | None

    @property
    def text(self):
        return words(self.body)


def values(seen, label):
    """The values of the buttons and menu options whose label starts so."""
    labelled = (n for n in walk(seen.body) if "value" in n and isinstance(n.get("text"), dict))
    return [node["value"] for node in labelled if node["text"]["text"].startswith(label)]


class Member:
    def __init__(self, slack, id, door=None):
        self.slack, self.id, self.door = slack, id, door

    def type(self, text, channel=None):
        """The acknowledgement, and the list that the later replies arrive in."""
        channel, url = channel or self.slack.direct(self.id), self.slack.new_response_url()
        payload = {
            "command": "/papers",
            "text": text,
            "team_id": "T01",
            "user_id": self.id,
            "channel_id": channel,
            "channel_name": self._name(channel),
            "response_url": url,
            "trigger_id": self.slack.new_trigger(self.id),
        }
        return self._send("slash_commands", payload), self.slack.responses[url]

    def say(self, text, channel=None):
        """The reply in the end."""
        ack, later = self.type(text, channel)
        done = ack and ack["text"] != "One moment…"
        return Seen(ack if done else _private(later), channel or self.slack.direct(self.id))

    def press(self, seen, label, nth=0):
        return self.send_value(values(seen, label)[nth], seen.channel)

    def send_value(self, value, channel):
        """Press a control in a conversation, or on the App Home, and return what comes of it."""
        before = self.slack.homes.get(self.id)
        later = self._act(value, channel)
        return Seen(_private(later), channel) if channel else self._next_home(before)

    def open_home(self):
        before = self.slack.homes.get(self.id)
        event = {"type": "app_home_opened", "user": self.id, "tab": "home"}
        self._send("events_api", {"type": "event_callback", "team_id": "T01", "event": event})
        return self._next_home(before)

    def open_modal(self, seen, label, nth=0):
        self.slack.modals.pop(self.id, None)
        self._later = self._act(values(seen, label)[nth], seen.channel)
        wait_for(lambda: words(self.slack.modals.get(self.id)) != "" and self._loaded(), "a modal")
        return Seen(self.slack.modals[self.id], seen.channel)

    def submit(self, modal, **typed):
        """The errors by field if the modal stays open, or else what comes of it."""
        fields = {b["block_id"]: b["element"] for b in modal.body["blocks"] if b["type"] == "input"}
        assert typed.keys() <= fields.keys()
        state = {
            name: {element["action_id"]: {"value": typed.get(name, element.get("initial_value"))}}
            for name, element in fields.items()
        }
        view, before = modal.body | {"state": {"values": state}}, self.slack.homes.get(self.id)
        if ack := self._send("interactive", self._from("view_submission") | {"view": view}):
            return ack["errors"]
        if modal.channel:
            return Seen(_private(self._later), modal.channel)
        return self._next_home(before)

    def _loaded(self):
        return "Loading…" not in words(self.slack.modals[self.id])

    def _act(self, value, channel):
        verb = value.partition(" ")[0]
        action = {"type": "button", "block_id": "b", "action_id": verb, "value": value}
        if verb == "refine":  # as from a menu
            action = action | {"type": "overflow", "selected_option": {"value": action["value"]}}
            del action["value"]
        payload = self._from("block_actions") | {"actions": [action]}
        payload["trigger_id"] = self.slack.new_trigger(self.id)
        if channel:
            payload["channel"] = {"id": channel, "name": self._name(channel)}
            payload["response_url"] = self.slack.new_response_url()
        assert self._send("interactive", payload) == {}
        return self.slack.responses.get(payload.get("response_url"))

    def _next_home(self, before):
        wait_for(lambda: self.slack.homes.get(self.id) is not before, "the App Home")
        return Seen(self.slack.homes[self.id], None)

    def _from(self, kind):
        return {"type": kind, "team": {"id": "T01"}, "user": {"id": self.id, "team_id": "T01"}}

    def _name(self, channel):
        place = self.slack.conversations[channel]
        return {"im": "directmessage", "groups": "privategroup"}.get(place.kind, place.name)

    def _send(self, kind, payload):
        if self.door is None:
            return self.slack.socket.deliver(kind, payload)
        if kind == "events_api":
            body, media = json.dumps(payload), "json"
        else:
            form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, media = urlencode(form), "x-www-form-urlencoded"
        headers = signed(self.slack.signing_secret, body.encode())
        headers["Content-Type"] = f"application/{media}"
        response = requests.post(f"{self.door}/slack/events", body, headers=headers, timeout=30)
        response.raise_for_status()
        return response.json() if response.content else {}


def _private(replies):
    return wait_for(lambda: [r for r in replies if r["response_type"] == "ephemeral"], "a reply")[0]
