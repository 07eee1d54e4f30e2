"""Starts the product's commands by forking a process that has done the imports already."""

import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress

from tests.faults.control import Control
from tests.processes import ROOT, environment

_LIBRARIES = (
    *("alembic.command", "alembic.config", "psycopg", "sqlalchemy.dialects.postgresql.psycopg"),
    *("celery.bin.celery", "celery.apps.worker", "celery.apps.beat", "kombu.transport.redis"),
    "celery.concurrency.prefork",
)


class Launcher:
    """Leaving the context kills every process that it started."""

    def __enter__(self):
        self._server = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=ROOT,
            env=environment({"OPENBLAS_NUM_THREADS": 1}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # so that it outlives a Ctrl-C, and cleans up
        )
        self._asking = threading.Lock()
        return self

    def __exit__(self, *_):
        self._server.communicate()

    def ask(self, **request):
        with self._asking:
            print(json.dumps(request), file=self._server.stdin, flush=True)
            return json.loads(self._server.stdout.readline())


class Child:
    """`notifier ...` or `celery ...`, in a process group of its own."""

    def __init__(self, launcher, control, command, env, out=None, **options):
        self._launcher, self._status, self.command = launcher, None, command
        job = {"command": command, "env": env, "out": out, "options": options}
        self.pid = launcher.ask(folder=str(control.folder), **job)

    @property
    def status(self):
        """The exit status, a signal's number negated, or None while it runs."""
        if self._status is None:
            self._status = self._launcher.ask(poll=self.pid)
        return self._status

    def terminate(self):
        if self.status is None:
            os.kill(self.pid, signal.SIGTERM)

    def kill(self):
        if self.status is None:
            os.killpg(self.pid, signal.SIGKILL)


def _serve():
    import notifier

    for module in pkgutil.walk_packages(notifier.__path__, "notifier."):
        if not module.name.endswith("__main__") and ".migrations" not in module.name:
            importlib.import_module(module.name)
    for name in (*_LIBRARIES, "tests.faults.probes"):
        importlib.import_module(name)
    markup = sys.modules["notifier.channels.email.markup"]
    for template in (ROOT / "notifier/channels/email/templates").glob("*.html"):
        markup._macros(template.stem)
    gc.freeze()
    running = set()
    try:
        for request in map(json.loads, sys.stdin):
            if pid := request.get("poll"):
                ended, status = os.waitpid(pid, os.WNOHANG)
                running.discard(ended)
                answer = os.waitstatus_to_exitcode(status) if ended else None
            elif (answer := os.fork()) == 0:
                os._exit(_become(**request))
            else:
                os.setpgid(answer, answer)
                running.add(answer)
            print(json.dumps(answer), flush=True)
    finally:
        for pid in running:
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)


def _become(folder, command, env, out, options):
    try:
        os.setpgid(0, 0)
        os.chdir(folder)
        append = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(os.open(out or "log", append), 1)
        os.dup2(os.open("log", append), 2)
        os.environ.update(env)
        sys.argv = command
        probes = sys.modules["tests.faults.probes"]
        probes.prepare(Control(folder), **options)
        if command[0] == "celery":
            probes.prepare_celery()
            importlib.import_module("celery.bin.celery").main()
        else:
            importlib.import_module("notifier.cli").main()
    except SystemExit as end:
        return int(end.code or 0)
    except BaseException:
        traceback.print_exc()
        return 70
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


if __name__ == "__main__":
    _serve()
