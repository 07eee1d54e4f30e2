"""The WebSocket side of Socket Mode."""

import json
import logging
import queue
import threading
import uuid
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.servers import wait_for


class SocketServer:
    def __init__(self):
        self.connections = []  # those that are open
        self._acks = {}
        quiet = logging.Logger("websockets", logging.CRITICAL)
        self._server = serve(self._talk, "127.0.0.1", 0, close_timeout=0.2, logger=quiet)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/link/?ticket=stand-in"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self.drop()
        self._server.shutdown()

    def drop(self):
        for connection in list(self.connections):
            connection.close()

    def refresh(self):
        """Ask the app to connect anew, as Slack does every few hours."""
        self.connections[-1].send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))

    def deliver(self, kind, payload, seconds=30):
        """Send an envelope, and return the payload of its acknowledgement."""
        connection = wait_for(lambda: self.connections[-1:], "a Socket Mode connection")[0]
        envelope = {"type": kind, "envelope_id": uuid.uuid4().hex, "payload": payload}
        acks = self._acks[envelope["envelope_id"]] = queue.SimpleQueue()
        connection.send(json.dumps(envelope | {"accepts_response_payload": kind != "events_api"}))
        return acks.get(timeout=seconds).get("payload") or {}

    def _talk(self, connection):
        with suppress(ConnectionClosed):
            connection.send(json.dumps({"type": "hello", "num_connections": 1}))
            self.connections.append(connection)
            try:
                for ack in map(json.loads, connection):
                    self._acks[ack["envelope_id"]].put(ack)
            finally:
                self.connections.remove(connection)
