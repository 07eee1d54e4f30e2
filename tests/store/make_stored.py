"""Stores a database and a backup of the present schema, which all later releases must open.

    python -m tests.store.make_stored

Run it once for each new migration. The files of a revision that was released never change.
"""

import gzip
import json
import re
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from sqlalchemy import delete, select

from notifier.digests import signup
from notifier.follows import feedback, subscribers
from notifier.follows.schedule import Schedule
from notifier.follows.subscribers import Status
from notifier.operations.backup import back_up
from notifier.store import tables
from notifier.store.schema import HEAD
from tests.operations.installs import rows_of
from tests.standins.mail import settings_from
from tests.standins.slack import SlackStandIn
from tests.standins.smtp import SmtpStandIn
from tests.world import ADA, DECODING, HOLES, MONDAY, World, at

STORED = Path(__file__).with_name("stored")
HOME = "http://papers.example.org"
OTHERS = ("queued", "refused", "failed", "paused", "unsubscribed", "deleted")
REPLIES = {
    ("rcpt", "queued@example.org"): "451 4.3.0 Try later",
    ("rcpt", "paused@example.org"): "451 4.3.0 Try later",
    ("rcpt", "unsubscribed@example.org"): "451 4.3.0 Try later",
    ("rcpt", "refused@example.org"): "550 5.1.1 No such user",
    ("message", "failed@example.org"): "552 5.3.4 Message too big",
}


def live_through_a_monday(world, slack):
    """Returns what a later release is checked against."""
    slack.add_channel("lab")
    entries = [
        {"email": ADA, "topics": [DECODING], "authors": ["Grace Example"], "categories": ["cs.DL"]},
        {"slack": "#lab", "topics": [HOLES], "schedule": "daily 09:00", "timezone": "Asia/Tokyo"},
        {"slack_webhook": slack.add_webhook("lab"), "topics": [HOLES], "schedule": "instant"},
        *({"email": f"{name}@example.org", "topics": [DECODING]} for name in OTHERS),
    ]
    world.follows(*entries)
    sent = world.announce(DECODING, "2026-07-17", 2)
    world.announce(HOLES, "2026-07-17", affiliations=("Example University",))
    world.tick()
    with world.db.write() as conn:
        ada, paused, gone, deleted = (
            subscribers.find(conn, "email", f"{name}@example.org")
            for name in ("ada", "paused", "unsubscribed", "deleted")
        )
        subscribers.stop(conn, paused.pk, Status.PAUSED)
        subscribers.stop(conn, gone.pk, Status.UNSUBSCRIBED)
        subscribers.erase(conn, deleted)
        feedback.give(conn, world.library.catalogue, ada.pk, sent[0], True, at(MONDAY))
    wish = signup.Wish("new@example.org", HOLES, Schedule.parse("daily 09:00"), "UTC")
    signup.request(world.library, wish, "127.0.0.1", at(MONDAY))
    world.tick(minutes=2)
    text = " ".join(m.text + m.html for m in world.mail() if m.to in (ADA, wish.address))
    kinds = "unsubscribe|manage|digests|feedback|confirm"
    links = dict(re.findall(rf"{HOME}/({kinds})/([\w.-]+[\w-])", text))
    return {"sent": sent, "tokens": links, "follows": world.file.read_text()}


def shrink(world):
    """Drops the catalogue's topics that nobody follows. The next day's tick makes them again."""
    topics = tables.topics
    with world.db.write() as conn:
        unused = topics.c.pk.not_in(select(tables.follows.c.topic_pk))
        gone = conn.scalars(delete(topics).where(unused).returning(topics.c.pk)).all()
        conn.execute(delete(tables.matches).where(tables.matches.c.topic_pk.in_(gone)))
        conn.exec_driver_sql(  # the scratch folder's name is of no use later
            "UPDATE state SET value = json_set(value, '$.path', 'follows.toml') "
            "WHERE key = 'follows_file'"
        )


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),
        SmtpStandIn(decide=lambda step, to, _: REPLIES.get((step, to))) as smtp,
        SlackStandIn(rate=False) as slack,
    ):
        place = {"data_dir": Path(scratch) / "data", "database_url": None, "public_url": HOME}
        settings = settings_from(smtp.env | slack.env, sendgrid_api_key=None, **place)
        with closing(World(settings, smtp)) as world:
            facts = live_through_a_monday(world, slack)
            shrink(world)
            facts["rows"] = {name: len(rows) for name, rows in rows_of(world.db).items()}
            assert all(facts["rows"].values()), f"a table is empty: {facts['rows']}"
            back_up(world.db, STORED / f"{HEAD}.backup", at(MONDAY, minutes=3))
            with closing(sqlite3.connect(world.db.file)) as database:
                database.execute("VACUUM INTO 'copy.db'")
        (STORED / f"{HEAD}.backup").chmod(0o644)
        (STORED / f"{HEAD}.db.gz").write_bytes(gzip.compress(Path("copy.db").read_bytes(), mtime=0))
        (STORED / f"{HEAD}.json").write_text(json.dumps(facts, indent=2) + "\n")


if __name__ == "__main__":
    main()
