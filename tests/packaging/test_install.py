"""Installed away from the checkout. Dependencies come from this environment, so all is offline."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.processes import ROOT, Process, http_status
from tests.servers import free_port, program, wait_for
from tests.world import ADA, DECODING, MONDAY, SUBJECTS, as_row, follows_toml, ids_in, invent

PACKAGES = ("notifier", "workers")
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of(*names):
    source = Path("source").absolute()
    source.mkdir()
    for name in names:
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(ROOT / name, source)
    return source


def wheel():
    """Built from just what the Dockerfile's build is given."""
    source = copy_of(*re.findall(r"(?m)^!(.+)", (ROOT / ".dockerignore").read_text()))
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", "wheels", source)
    (built,) = Path("wheels").glob("*.whl")
    return built


def git_url():
    """With the project's .gitignore, which could leave a needed file out of a clone."""
    source = copy_of(*PACKAGES, "pyproject.toml", "README.md", ".gitignore")
    git = (program("git"), "-C", source, "-c", "user.name=Test", "-c", "user.email=t@example.org")
    for step in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "--no-verify", "-m", "All")):
        run(*git, *step)
    return f"git+{source.as_uri()}"


def files_in(folder):
    found = (path for package in PACKAGES for path in (folder / package).rglob("*"))
    return {path.relative_to(folder) for path in found if path.is_file()}


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_an_installed_copy_runs_the_main_job(origin, smtp):
    site = Path("site").absolute()
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, origin())
    assert files_in(site) == files_in(Path("source"))
    shutil.rmtree("source")

    own = smtp.env | {"PYTHONPATH": str(site)}
    env, command = os.environ | own, site / "bin" / "notifier"
    where = "import notifier, workers; print(notifier.__file__, workers.__file__)"
    assert run(sys.executable, "-c", where, env=env).count(str(site)) == 2

    papers = [invent(topic, "2026-07-17", n) for n, topic in enumerate([*SUBJECTS] * 12, 1)]
    Path("papers.jsonl").write_text("".join(json.dumps(as_row(p)) + "\n" for p in papers))
    assert "Wrote follows.toml" in run(command, "init", env=env)
    Path("follows.toml").write_text(follows_toml({"email": ADA, "topics": [DECODING]}))
    run(command, "import", "papers.jsonl", "--now", MONDAY, env=env)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with Process(command, "run", "--offline", "--port", port, "--now", MONDAY, env=own) as service:
        wait_for(lambda: smtp.messages or service.popen.poll() is not None, "the digest")
        with urllib.request.urlopen(url) as home:
            style = re.search(r"/static/[^\"]+\.css", home.read().decode())[0]
        assert http_status(url + style) == 200
        assert service.terminate() == 0
    (mail,) = smtp.messages
    assert set(ids_in(mail.html)) == {paper.id for paper in papers if DECODING in paper.title}
