"""The commands as a user runs them."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from tests.processes import environment, http_status, notifier, notifier_json, service
from tests.servers import wait_for
from tests.standins.arxiv import ArxivStandIn
from tests.world import ADA, DECODING, HOLES, MONDAY, SUBJECTS, as_row, follows_toml, ids_in, invent

PAPERS = [
    invent(topic, "2026-07-17", 10 * n + k) for n, topic in enumerate(SUBJECTS) for k in range(5)
]
ON_DECODING = sorted(paper.id for paper in PAPERS[:5])


@pytest.fixture
def imported():
    Path("papers.jsonl").write_text("".join(json.dumps(as_row(p)) + "\n" for p in PAPERS))
    Path("follows.toml").write_text(follows_toml({"email": ADA, "topics": [DECODING]}))
    assert notifier_json("import", "papers.jsonl")["new"] == len(PAPERS)


def test_from_init_to_a_digest_in_the_folder(tmp_path):
    with ArxivStandIn(map(as_row, PAPERS), "2026-07-20") as arxiv:
        notifier("init", "--email", ADA)
        assert "left alone" in notifier("init").stdout
        assert "FAIL" not in notifier("check", env=arxiv.env).stdout
        said = notifier("tick", "--now", MONDAY, env=arxiv.env).stdout
    (page,) = (tmp_path / "data/outbox").glob("*.html")
    assert str(page) in said
    assert sorted(set(ids_in(page.read_text()))) == ON_DECODING
    assert page.with_suffix(".eml").exists()
    (reader,) = notifier_json("status", "--now", MONDAY)["subscribers"]
    assert (reader["name"], reader["next_digest"]) == (ADA, "2026-07-27T08:00:00+00:00")


def test_reading_commands_give_the_documented_json(imported):
    found = notifier_json("search", DECODING)
    assert sorted(row["id"] for row in found) == ON_DECODING
    assert set(found[0]) == {"id", "title", "date", "score", "matched", "why"}
    assert found[0]["why"]
    ranked = notifier_json("search", DECODING, "--ranked", "--limit", "0")
    assert [row["matched"] for row in ranked] == [True] * 5 + [False] * 25
    assert notifier_json("search", DECODING, "--since", "2026-07-18") == []

    card = notifier_json("paper", f"https://arxiv.org/abs/{ON_DECODING[0]}v2")
    assert (card["date"], card["tags"][0]) == ("2026-07-17", DECODING)
    view = notifier_json("topic", "speculative decoding", "--now", MONDAY)
    assert (view["name"], view["total"], view["momentum"]["recent"]) == (DECODING, 5, None)
    assert view["papers"][0].keys() >= card.keys()
    assert "still being collected" in notifier("topic", DECODING, "--now", MONDAY).stdout
    assert notifier_json("trending") == []


def test_a_topic_without_papers_is_said_to_have_none_and_a_typo_gets_a_suggestion(imported):
    done = notifier("search", "Sourdough Baking", "--json")
    assert (json.loads(done.stdout), "No papers match" in done.stderr) == ([], True)
    assert DECODING in notifier("search", "Speculatve Decoding").stderr


def test_preview_sends_and_starts_nothing_and_feedback_is_kept(imported, smtp):
    assert sorted(ids_in(notifier("preview", ADA, "--now", MONDAY).stdout)) == ON_DECODING
    assert "next digest" in notifier("why", ON_DECODING[0], ADA, "--now", MONDAY).stdout
    assert notifier_json("status")["subscribers"] == []
    notifier("feedback", ON_DECODING[0], ADA, "--less", "--now", MONDAY)
    notifier("tick", "--offline", "--now", MONDAY, env=smtp.env)
    assert ON_DECODING[0] not in smtp.messages[0].text
    assert "not relevant" in notifier("why", ON_DECODING[0], ADA, "--now", MONDAY).stdout
    assert f"Did you mean {ADA}?" in notifier("preview", "ada@exampel.org", status=2).stderr


def test_an_outage_is_a_failure_that_holds_up_no_digest(imported, smtp):
    assert "arXiv" in notifier("tick", "--now", MONDAY, env=smtp.env, status=1).stderr
    assert len(smtp.messages) == 1
    assert "FAIL arXiv" in notifier("check", status=1).stdout


@pytest.mark.parametrize(
    ("args", "env", "words"),
    [
        (["tick", "--now", "monday"], {}, "--now 'monday' is not a time"),
        (["search", "x", "--since", "July"], {}, "--since 'July'"),
        (["paper", "nonsense"], {}, "nonsense"),
        (["import", "absent.jsonl"], {}, "absent.jsonl"),
        (["tick", "--offline"], {"NOTIFIER_FOLLOWS_FILE": "absent.toml"}, "absent.toml"),
        (["status"], {"NOTIFIER_MAIL_RATE": "fast"}, "NOTIFIER_MAIL_RATE"),
    ],
)
def test_bad_input_is_named_with_status_2(args, env, words):
    assert words in notifier(*args, env=env, status=2).stderr


@pytest.mark.parametrize(
    ("operator", "status", "words"),
    [
        (ADA, 0, f"go to {ADA}"),
        ("ops@example", 2, "is not an email address"),
        ("#ops", 2, "Set NOTIFIER_SLACK_BOT_TOKEN"),
    ],
)
def test_check_tells_whether_an_alert_can_be_addressed(operator, status, words):
    done = notifier("check", "--offline", env={"NOTIFIER_ALERT_TO": operator}, status=status)
    assert words in done.stdout


@pytest.mark.parametrize(("name", "status"), [("SENDGRID_WEBHOOK_KEY", 1), ("SMTP_URL", 2)])
def test_check_finds_a_malformed_mail_setting_that_sending_does_not_use(sendgrid, name, status):
    notifier("check", "--offline", env=sendgrid.env)
    env = sendgrid.env | {f"NOTIFIER_{name}": "smtp://127.0.0.1:9/a-path"}
    assert f"NOTIFIER_{name}" in notifier("check", "--offline", env=env, status=status).stdout


def test_the_manifest_warns_of_a_misspelt_setting_and_takes_now_like_every_command():
    done = notifier("slack", "manifest", "--now", MONDAY, env={"NOTIFIER_SLACK_COMAND": "/arxiv"})
    assert "Did you mean NOTIFIER_SLACK_COMMAND?" in done.stderr
    assert json.loads(done.stdout)["features"]["slash_commands"][0]["command"] == "/papers"


@pytest.mark.parametrize("args", [["--help"], ["status"]])
def test_help_and_status_load_no_numeric_library(args):
    command = [sys.executable, "-X", "importtime", "-m", "notifier", *args]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=True)
    assert "notifier.cli" in done.stderr
    assert not re.search(r"\b(numpy|scipy)\b", done.stderr)


def demo_page(stdout):
    return Path(unquote(urlsplit(stdout.split()[-1]).path)).read_text()


def test_the_demo_uses_arxivs_latest_papers_and_none_of_the_users_services(smtp, tmp_path):
    with ArxivStandIn(map(as_row, PAPERS), "2026-07-20") as arxiv:
        env = arxiv.env | smtp.env | {"TMPDIR": tmp_path}
        said = notifier("demo", "--now", MONDAY, env=env).stdout
    assert set(ids_in(demo_page(said))) >= set(ON_DECODING)
    assert HOLES in said
    assert "invented" not in said
    assert not smtp.messages
    assert not (tmp_path / "data").exists()


def test_without_arxiv_the_demo_says_so_and_marks_its_sample(tmp_path):
    done = notifier("demo", env={"TMPDIR": tmp_path})
    assert "Cannot reach arXiv" in done.stderr
    page = demo_page(done.stdout)
    assert "These papers are invented" in page
    assert "RL for Language Models" in page
    assert not re.search(r"arxiv\.org/(abs|pdf)", page)


def test_run_delivers_survives_a_broken_file_unsubscribes_and_stops_on_sigterm(smtp):
    with ArxivStandIn(map(as_row, PAPERS), "2026-07-20") as arxiv:
        file = Path("follows.toml")
        file.write_text(follows_toml({"email": ADA, "topics": [DECODING]}))
        with service("run", "--now", MONDAY, env=arxiv.env | smtp.env) as run:
            (mail,) = wait_for(lambda: smtp.messages, "the first digest")
            wait_for(lambda: http_status(f"{run.url}/healthz") == 200, "health")
            file.write_text(file.read_text().replace("topics", "topcs"))
            wait_for(lambda: "topcs" in run.log, "the mistake in the log")
            link = mail.message["List-Unsubscribe"].strip("<>")
            assert http_status(link, b"List-Unsubscribe=One-Click") == 200
            assert run.terminate() == 0
            assert link.rpartition("/")[2] not in run.log
    (reader,) = notifier_json("status")["subscribers"]
    assert (reader["status"], reader["follows"]) == ("unsubscribed", 1)
