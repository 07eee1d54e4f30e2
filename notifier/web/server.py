"""Running the web door beside other work in the same process."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from notifier.clock import Clock
from notifier.errors import InputError, NotifierError
from notifier.topics.library import Library
from notifier.web.app import create_app

_GRACE = 10  # seconds for the requests in hand


@contextmanager
def serving(library: Library, clock: Clock, host: str, port: int) -> Iterator[str]:
    """Serve in a background thread, and yield the base URL. Port 0 takes any free one."""
    with _listener(host, port) as listener:
        config = uvicorn.Config(
            create_app(library, clock),
            log_config=None,
            log_level="warning",
            access_log=False,  # uvicorn's holds tokens and addresses; the guard writes its own
            proxy_headers=False,  # the app reads them, by NOTIFIER_TRUSTED_PROXIES
            server_header=False,
            ws="none",
            timeout_keep_alive=75,  # outlasts a proxy's minute, so it never reuses a closing one
            timeout_graceful_shutdown=_GRACE,
        )
        server = uvicorn.Server(config)  # off the main thread, it leaves signals alone
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        thread.start()
        try:
            while not server.started:
                thread.join(0.01)
                if not thread.is_alive():
                    raise NotifierError("The web server did not start. The log says why.")
            shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
            yield f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:  # TypeError is for a name that IDNA cannot encode
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            cause = f"Port {port} is already in use. Choose another with --port."
        elif code == errno.EACCES:
            cause = f"This user may not listen on port {port}. Choose one above 1023 with --port."
        else:
            cause = f"{host!r} is no address of this machine. Give one with --host, like 127.0.0.1."
        raise InputError(cause) from None
    # Connections inherit this. Without it, each small response waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
