"""The product as real processes: commands, services and a Celery fleet."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.servers import free_port, wait_for

ROOT = Path(__file__).resolve().parents[1]
NOTIFIER = (sys.executable, "-m", "notifier")
CELERY = (sys.executable, "-m", "celery", "-A", "workers")


def environment(env=None):
    """The test's own, in which conftest points every service at loopback, plus `env`."""
    return os.environ | {"PYTHONPATH": str(ROOT)} | {k: str(v) for k, v in (env or {}).items()}


def notifier(*args, env=None, status=0):
    """Run a command to its end, and check its exit status."""
    command = [*NOTIFIER, *map(str, args)]
    done = subprocess.run(command, env=environment(env), capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def notifier_json(*args, **options):
    return json.loads(notifier(*args, "--json", **options).stdout)


class Process:
    """In its own process group. Leaving the context kills what is left; a failure shows the log."""

    def __init__(self, *command, env=None):
        self._log = tempfile.NamedTemporaryFile("w+")  # noqa: SIM115
        self.popen = subprocess.Popen(
            [str(part) for part in command],
            env=environment(env),
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.kill()
        if failure:
            print(self.log[-6000:])
        self._log.close()

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def terminate(self):
        """Send SIGTERM, and return the exit status."""
        self.popen.terminate()
        return self.popen.wait(120)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


def http_status(url, data=None):
    """None when nothing listens."""
    try:
        with urllib.request.urlopen(url, data, timeout=60) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code
    except OSError:
        return None


@contextmanager
def service(command, *args, env=None):
    """`notifier run` or `notifier serve`, listening at `.url`, which is also its public URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    env = {"NOTIFIER_PUBLIC_URL": url, "NOTIFIER_TICK_SECONDS": "0.5"} | (env or {})
    with Process(*NOTIFIER, command, "--port", port, *args, env=env) as process:
        process.url = url
        wait_for(lambda: process.popen.poll() is not None or http_status(f"{url}/healthz"), url)
        assert process.popen.poll() is None, process.log
        yield process


class Fleet(ExitStack):
    """Celery beat and workers, on the real clock. `env` names the database and the broker."""

    def __init__(self, env, workers=1, beats=1, concurrency=2):
        super().__init__()
        self.env = {"NOTIFIER_TICK_SECONDS": "0.5"} | env
        work = (*CELERY, "worker", "--concurrency", concurrency)
        self.workers = [self._start(*work, "-n", f"w{n}@localhost") for n in range(workers)]
        self.beats = [self._start(*CELERY, "beat") for _ in range(beats)]

    def _start(self, *command):
        return self.enter_context(Process(*command, env=self.env))
