"""The whole path on real papers: arXiv's stand-in, real processes, a real mail server."""

import gzip
import json
from datetime import UTC, date, datetime, timedelta

import psycopg
import pytest

from tests.processes import Fleet, notifier, notifier_json
from tests.servers import wait_for
from tests.standins.arxiv import ArxivStandIn
from tests.standins.sendgrid import SendGridStandIn
from tests.world import ADA, follows_toml, ids_in

TOPIC = "RL for Language Models"
MONDAYS = [date(2026, 6, day) for day in (8, 15, 22)]


@pytest.fixture(scope="module")
def corpus(shared):
    with gzip.open(shared / "corpus/papers-2026.jsonl.gz", "rt", encoding="utf-8") as file:
        return [row for row in map(json.loads, file) if row["date"] <= str(MONDAYS[-1])]


@pytest.fixture(autouse=True)
def _follows(tmp_path):
    (tmp_path / "follows.toml").write_text(follows_toml({"email": ADA, "topics": [TOPIC]}))


def check_weeks(mails, corpus, mondays):
    """Each mail holds its own week's papers, among them those that name the topic outright."""
    assert [mail.to for mail in mails] == [ADA] * 3
    sent = [ids_in(mail.text) for mail in mails]
    assert sum(map(len, sent)) == len({paper for week in sent for paper in week})
    starts = [mondays[0] - timedelta(days=8), *mondays]
    for mail, week, after, until in zip(mails, sent, starts, mondays, strict=False):
        rows = [row for row in corpus if str(after) < row["date"] <= str(until)]
        assert len(week) >= 20
        assert set(week) <= {row["id"] for row in rows}
        plain = {row["id"] for row in rows if "LLM Reinforcement Learning" in row["title"]}
        assert plain <= set(week)
        assert TOPIC in mail.subject
        assert len(mail.html.encode()) < 90_000


def test_three_weekly_digests_reach_an_smtp_server(corpus, smtp):
    with ArxivStandIn(corpus) as arxiv:
        env = arxiv.env | smtp.env
        for offset in range(15):
            arxiv.today = day = MONDAYS[0] + timedelta(days=offset)
            for _ in range(2 if day in MONDAYS else 1):
                notifier("tick", "--now", f"{day}T09:00:00Z", env=env)
                assert len(smtp.messages) == 1 + offset // 7
    check_weeks(smtp.messages, corpus, MONDAYS)
    status = notifier_json("status", "--now", f"{MONDAYS[-1]}T09:30:00Z", env=env)
    assert (status["papers"], status["healthy"]) == (len(corpus), True)


def shifted(corpus, days):
    """Celery runs on the real clock, so the papers move to its weeks, and their ids with them."""
    for number, row in enumerate(corpus, 1):
        day = date.fromisoformat(row["date"]) + timedelta(days=days)
        yield row | {"date": str(day), "id": f"{day:%y%m}.{number:05}"}


def test_three_digests_reach_sendgrid_through_celery(corpus, shared, postgres, redis_server):
    today = datetime.now(UTC).date()
    days = (today - MONDAYS[-1]).days // 7 * 7
    papers, mondays = list(shifted(corpus, days)), [m + timedelta(days=days) for m in MONDAYS]
    url = postgres.new_database()
    spec = shared / "specs/sendgrid_mail_v3.openapi.json"
    with ArxivStandIn(papers, mondays[0]) as arxiv, SendGridStandIn(spec) as sendgrid:
        env = arxiv.env | sendgrid.env | {"NOTIFIER_DATABASE_URL": url}
        notifier("tick", "--offline", "--now", f"{mondays[0]}T09:00:00Z", env=env)  # the follow
        with (
            Fleet(env | {"NOTIFIER_REDIS_URL": redis_server.url}),
            psycopg.connect(url, autocommit=True) as conn,
        ):

            def last_tick():
                return conn.execute("SELECT value FROM state WHERE key = 'last_tick'").fetchone()

            for week, monday in enumerate(mondays, 1):
                if week > 1:  # a week passes: the poll and the digest fall due
                    arxiv.today = monday
                    conn.execute("DELETE FROM state WHERE key = 'ingest'")
                    polled = len(arxiv.asked("oai"))
                    wait_for(lambda n=polled: len(arxiv.asked("oai")) > n, "a poll")
                    stored = sum(row["date"] <= str(monday) for row in papers)
                    wait_for(lambda n=stored: _matched(conn, n), "matching", 400)
                    conn.execute("UPDATE subscriber SET due_at = '2001-01-01'")
                wait_for(lambda n=week: len(sendgrid.messages) >= n, "a digest", 400)
            for _ in range(3):
                wait_for(lambda before=last_tick(): last_tick() != before, "another tick")  # noqa: B008
        check_weeks(sendgrid.messages, papers, mondays)


def _matched(conn, stored):
    counts = dict(conn.execute("SELECT name, value FROM counter").fetchall())
    (behind,) = conn.execute("SELECT min(matched_rev) FROM topic").fetchone()
    return counts["papers"] >= stored and behind == counts["paper_rev"]
