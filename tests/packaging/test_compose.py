"""docker-compose.yml without a Docker engine: its configuration, and its commands as processes."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import redis
import yaml

from notifier.settings import Settings
from tests.processes import ROOT, Process, environment, http_status
from tests.servers import free_port, program, wait_for
from tests.standins.arxiv import ArxivStandIn
from tests.world import ADA, DECODING, GRACE, SUBJECTS, as_row, follows_toml, ids_in, invent

OURS = ("beat", "worker", "web")
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def services(dotenv=None):
    """As Compose resolves them, in a folder that holds only the file and, if given, a `.env`."""
    project = Path("project").absolute()
    project.mkdir(exist_ok=True)
    shutil.copy(ROOT / "docker-compose.yml", project)
    if dotenv:
        (project / ".env").write_text("".join(f"{k}='{v}'\n" for k, v in dotenv.items()))
    compose = program("docker-compose", "docker")
    command = [compose, *["compose"] * compose.endswith("docker"), "config"]
    shell = {k: v for k, v in os.environ.items() if not k.startswith(("NOTIFIER_", "POSTGRES_"))}
    done = subprocess.run(command, cwd=project, env=shell, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return yaml.safe_load(done.stdout.replace("$$", "$"))["services"]


def test_it_is_valid_with_no_other_file_and_publishes_only_to_loopback():
    found = services()
    assert found.keys() == {"postgres", "redis", "mailpit", *OURS}
    assert all(service["healthcheck"]["test"] for service in found.values())
    published = {name: s["ports"] for name, s in found.items() if "ports" in s}
    assert published.keys() == {"web", "mailpit"}
    for port in (port for ports in published.values() for port in ports):
        assert (port.split(":")[0] if isinstance(port, str) else port["host_ip"]) == "127.0.0.1"
    assert "/var/lib/postgresql/data" in json.dumps(found["postgres"]["volumes"])
    assert found["worker"]["environment"]["NOTIFIER_SMTP_URL"] == "smtp+insecure://mailpit:1025"


def test_every_setting_but_the_places_reaches_the_containers():
    given = {f"NOTIFIER_{name.upper()}": f"my {name}" for name in Settings.model_fields}
    found = services(given)
    for name in OURS:
        kept_out = {k for k, value in given.items() if found[name]["environment"].get(k) != value}
        places = ("DATA_DIR", "DATABASE_URL", "REDIS_URL", "FOLLOWS_FILE")
        assert kept_out == {f"NOTIFIER_{place}" for place in places}


def test_the_image_is_not_root_and_its_build_sees_only_what_it_copies():
    assert re.findall(r"(?m)^USER (.+)", DOCKERFILE)[-1] not in ("0", "root")
    copies = re.findall(r"(?m)^COPY (?!--from)(.+) \S+$", DOCKERFILE)
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules
    assert set(" ".join(copies).split()) == {rule[1:] for rule in rules if rule.startswith("!")}


class Host(ExitStack):
    """Runs the file's commands here, with each container's address replaced by one on loopback."""

    def __init__(self, found, places):
        super().__init__()
        self.found, self.places = found, places
        self.base = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOSTNAME": socket.gethostname(),
        }

    def local(self, text):
        return re.sub("|".join(map(re.escape, self.places)), lambda m: self.places[m[0]], text)

    def env(self, name):
        given = self.found[name].get("environment", {}).items()
        return self.base | {key: self.local(value) for key, value in given if value is not None}

    def start(self, name, *more):
        first, *rest = map(self.local, self.found[name]["command"])
        first = first if name in OURS else program(first)
        return self.enter_context(Process(first, *rest, *more, env=self.env(name)))

    def healthy(self, name):
        kind, first, *rest = map(self.local, self.found[name]["healthcheck"]["test"])
        first = first if name in OURS else program(first)
        command = ["sh", "-c", first] if kind == "CMD-SHELL" else [first, *rest]
        done = subprocess.run(command, env=environment(self.env(name)), capture_output=True)
        return done.returncode == 0


@pytest.fixture
def arxiv():
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    papers = [invent(topic, yesterday, n) for n, topic in enumerate([*SUBJECTS] * 12, 1)]
    with ArxivStandIn(map(as_row, papers), today=yesterday + timedelta(days=1)) as server:
        server.on_topic = sorted(paper.id for paper in papers if DECODING in paper.title)
        yield server


def test_its_commands_deliver_a_digest_and_pass_their_health_checks(postgres, smtp, arxiv):
    found = services(arxiv.env | {"NOTIFIER_TICK_SECONDS": "1"})
    web, broker = str(free_port()), str(free_port())
    places = {
        "postgresql://notifier@postgres:5432/notifier": postgres.new_database(),
        "redis:6379": f"127.0.0.1:{broker}",
        "mailpit:1025": f"127.0.0.1:{smtp.port}",
        "/project": str(Path("project").absolute()),
        "0.0.0.0": "127.0.0.1",
        "5432": str(postgres.port),
        "6379": broker,
        "8000": web,
    }

    def save_as_editors_do(*addresses):
        draft = Path("project/follows.toml~")
        draft.write_text(follows_toml(*({"email": to, "topics": [DECODING]} for to in addresses)))
        draft.replace("project/follows.toml")

    with Host(found, places) as host:
        link = re.search(r"(?m)^RUN (ln -s .+)", DOCKERFILE)[1]
        subprocess.run(shlex.split(host.local(link)), check=True)
        assert not host.healthy("web")
        assert not host.healthy("beat")
        host.start("redis", "--bind", "127.0.0.1", "--port", broker)
        wait_for(lambda: host.healthy("redis") and host.healthy("postgres"), "the servers")
        with redis.Redis(host="127.0.0.1", port=int(broker)) as client:
            assert client.config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}

        running = [host.start("web")]
        wait_for(lambda: host.healthy("web"), "the web pages")
        assert http_status(f"http://127.0.0.1:{web}/healthz") == 503
        running += [host.start("worker"), host.start("beat")]
        wait_for(lambda: http_status(f"http://127.0.0.1:{web}/healthz") == 200, "a tick", 300)

        save_as_editors_do(ADA)
        wait_for(lambda: smtp.messages, "the first digest")
        save_as_editors_do(ADA, GRACE)
        wait_for(lambda: len(smtp.messages) == 2, "the second digest")
        assert host.healthy("worker")
        assert host.healthy("beat")
        assert [process.terminate() for process in reversed(running)] == [0, 0, 0]
    assert [mail.to for mail in smtp.messages] == [ADA, GRACE]
    assert all(sorted(ids_in(mail.text)) == arxiv.on_topic for mail in smtp.messages)
    assert f"http://localhost:{web}/unsubscribe/" in smtp.messages[0].text
