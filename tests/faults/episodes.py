"""The faults. An episode is a day or a few; it checks that its fault struck, then settles."""

import base64
import json
import time
import urllib.request
from datetime import timedelta

import redis
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from notifier.store.tables import outbox
from tests.faults.control import STAGES
from tests.faults.installs import Fleet
from tests.faults.providers import TROUBLES
from tests.faults.trial import PAST_THE_LEASE
from tests.processes import http_status
from tests.standins.mail import Fault

_KILLS_A_DAY = 15  # for each stage
# Steps that a stage takes however little is left to do, so a trap among them always springs.
_SURE = {"migration": 35, "ingest": 30, "match": 28, "compose": 6}
_FULL = ("disk is full", "No space left", "disk I/O error")


def first_start(t):
    """Kills while the schema is made, and while the first index and models are."""
    _arm(t, "migration", t.kills, _SURE["migration"])
    for stage in ("ingest", "match"):
        _arm(t, stage, t.kills // 3, 2 * _SURE[stage])
    t.next_day()
    t.settle()
    t.control.disarm()


def kills(t):
    """Days with news for everyone, until each stage has had its kills."""
    for day in range(3 + t.kills // 3):
        wanted = {stage: min(t.kills - t.killed()[stage], _KILLS_A_DAY) for stage in STAGES[1:]}
        if max(wanted.values()) <= 0:
            break
        t.restart(("smtp", "sendgrid")[day % 2])
        again = max(wanted["deliver"], 0) // 4
        for stage, number in wanted.items():
            if number <= 0:
                continue
            if stage == "deliver":  # Between them, these get through about half of the queue.
                _arm(t, stage, number - again + 1, 20 + len(t.cast.readers) // 4)
            else:
                _arm(t, stage, number - number // 3, _SURE[stage])
                _arm(t, stage, (number + 1) // 2, _length(t, stage))
        t.next_day(share=1)
        t.install.work()
        t.control.disarm()
        _arm(t, "deliver", again, 20)  # while the sends that were cut off are made good
        t.settle()
        t.control.disarm()
    t.check(min(map(t.killed().__getitem__, STAGES)) >= t.kills, f"too few: {t.killed()}")


def _arm(t, stage, number, steps):
    for _ in range(number):
        whole_worker = isinstance(t.install, Fleet) and t.rng.random() < 0.2
        t.control.arm(stage, t.rng.randint(1, steps), "group" if whole_worker else "process")


def _length(t, stage):
    """How many steps the stage has taken lately."""
    return max([e["steps"] for e in t.control.events("done") if e["stage"] == stage][-4:]) - 1


def two_ticks(t):
    """Both draft the same digests before either stores one, and then both deliver."""
    t.install.stop()
    t.next_day(share=0.3)
    began, t.providers.meddle = time.monotonic(), lambda _: time.sleep(0.1)

    def both(event):
        return lambda: len({e["pid"] for e in t.control.events(event, since=began)}) == 2

    with t.control.closed("deliver"):
        with t.control.closed("drafted"):
            ticks = [t.install.spawn("notifier", "tick") for _ in range(2)]
            t.install.wait(both("drafted"), "two drafts")
        t.install.wait(both("ready"), "two ticks to be ready to deliver")
    for tick in ticks:
        t.install.finish(tick)
    t.providers.meddle = None
    t.check(both("send")(), "only one tick sent anything")
    t.counts["Pairs of ticks at once"] += 1
    t.settle()


def poison(t):
    """Others get theirs with no wait, and `status` shows each failure. It lasts two days."""
    t.poisoning = True
    for mail in ("smtp", "sendgrid"):
        t.restart(mail)
        t.next_day()
        t.install.work()
        t.check_nobody_waits()
    t.poisoning = False
    t.install.work()
    reasons = [subscriber["why_nothing"] or "" for subscriber in t.install.status()["subscribers"]]
    shown = sum(any(word in r for word in ("refused", "failed", "retried")) for r in reasons)
    t.check(shown == len(t.providers.poisoned), f"status shows {shown} failing destinations")
    t.counts["Poisonous destinations that status shows"] += shown


def unsubscribes(t):
    """By the link of an earlier mail, when the next digest is composed and not yet sent."""
    links = {copy.to: copy.unsubscribe for copy in t.providers.ledger() if copy.unsubscribe}
    readers = [r for r in t.cast.readers if r.to in links and r.schedule == "instant"]
    before = {reader.to: set(reader.owed) for reader in readers}
    with t.install.web(), t.control.closed("deliver"):
        t.next_day(share=0.3)
        leaving = [reader for reader in readers if reader.owed != before[reader.to]]
        leaving = t.rng.sample(leaving, 1 + len(leaving) // 8)
        theirs = outbox.c.address.in_([reader.address for reader in leaving])
        t.install.start()
        t.install.wait(lambda: t.install.queued(theirs) == len(leaving), "their digests")
        for reader in leaving:
            status = http_status(links[reader.to], b"List-Unsubscribe=One-Click")
            t.check(status == 200, f"an unsubscribe was answered with {status}")
            reader.owed, reader.left_at = before[reader.to], time.monotonic()
    t.counts["Unsubscribes between compose and deliver"] += len(leaving)
    t.settle()


def sigterm(t):
    """It gives no excuse for a repeat, so the verdict shows whether the sends in hand finished."""
    with t.mid_send(share=0.3):
        (sender,) = t.install.senders
        sender.terminate()
        time.sleep(0.5)
        t.check(sender.status is None, "it left with a send in hand")
    t.check(t.install.finish(sender) in (0, 1), f"it ended with {sender.status}")
    t.counts["SIGTERMs during a send"] += 1
    t.settle()


def bad_hours(t):
    """An hour each in which all providers hang, drop the connection, answer 429, and answer 5xx."""
    for mail in ("smtp", "sendgrid"):
        for trouble in TROUBLES:
            if trouble in ("hang", "drop"):
                t.restart(mail, impatient=trouble == "hang")
            t.providers.trouble = trouble
            if trouble == "hang":
                t.next_day(share=0.2)
            _bad_hour(t, trouble, (mail, "slack"))
        t.providers.trouble = None
        t.settle()


def _bad_hour(t, trouble, services):
    met = t.providers.failed
    met.clear()
    for _ in range(2):
        t.install.attempt(lambda: all(met[service] for service in services))
        t.wait(timedelta(minutes=30))
    t.check(all(met[service] for service in services), f"{trouble} met only {dict(met)}")
    t.counts[f"Requests that met an hour of {trouble}"] += sum(met.values())


def sendgrid_events(t):
    """SendGrid accepts mails in silence, and its events then say so. These must not repeat."""
    key, silent = ec.generate_private_key(ec.SECP256R1()), []
    public = key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    t.install.env["NOTIFIER_SENDGRID_WEBHOOK_KEY"] = base64.b64encode(public).decode()

    def accept_in_silence(to):
        if "@" in to and len(silent) < 5:
            silent.append(to)
            return Fault.ACCEPT_THEN_DROP
        return None

    t.restart("sendgrid")
    t.providers.meddle = accept_in_silence
    t.next_day()
    t.install.work()
    t.providers.meddle = None
    latest = {mail.to: mail.body["personalizations"][0] for mail in t.providers.sendgrid.messages}
    events = [{"event": "processed", "email": to, **latest[to]["custom_args"]} for to in silent]
    body, stamp = json.dumps(events).encode(), str(int(t.control.now().timestamp()))
    signature = base64.b64encode(key.sign(stamp.encode() + body, ec.ECDSA(SHA256())))
    prefix = "X-Twilio-Email-Event-Webhook"
    headers = {f"{prefix}-Signature": signature.decode(), f"{prefix}-Timestamp": stamp}
    with t.install.web():
        status = http_status(
            urllib.request.Request(f"{t.install.url}/sendgrid/events", body, headers)
        )
    t.check(events and status == 200, f"{len(events)} events were answered with {status}")
    for to in silent:
        t.providers.unanswered[to].pop()
    t.counts["Unknown outcomes settled by a SendGrid event"] += len(events)
    t.settle()


def full_disk(t):
    """With a little more room each time before a day's work, and then during delivery."""
    if not t.disk.mounted:
        t.skipped.append("The full disk needs root, to mount a small tmpfs.")
        return

    def errors():
        return sum(map(t.log.count, _FULL))

    def attempt():
        before = errors()
        t.install.attempt(lambda: errors() > before)
        t.counts["Times that a write failed on the full disk"] += errors() > before

    t.restart("smtp")
    with t.database_failure():
        t.disk.fill()
        t.next_day(share=0.3)
        for kilobytes in (0, 100, 200, 300, 400):
            t.disk.fill(leaving=1024 * kilobytes)
            attempt()
        t.disk.free()
        t.install.mend()
    t.settle()
    with t.database_failure():
        with t.mid_send(share=0.3):
            t.disk.fill()
        attempt()
        t.disk.free()
        t.install.mend()
    t.check(errors(), "no write failed")
    t.settle()


def clock_jumps(t):
    """A year ahead and a month back, on days with new papers; then either way during a send."""
    for jump in (timedelta(days=365), timedelta(days=-(t.today - t.began).days - 25)):
        t.install.stop()
        t.next_day()
        t.wait(jump)
        t.install.work()
        t.wait(-jump)
        t.settle()
    # Any real provider has a rate, and with one, a single process sends at a time.
    t.install.env["NOTIFIER_MAIL_RATE"] = "1000"
    t.restart()
    for jump in (-PAST_THE_LEASE, PAST_THE_LEASE):
        with t.mid_send():
            t.control.set_clock(t.control.now() + jump)
        t.install.work()
        t.wait(PAST_THE_LEASE)
        t.settle()
        t.counts["Clock jumps during a send"] += 1
    del t.install.env["NOTIFIER_MAIL_RATE"]
    t.counts["Clock jumps of a month or more"] += 4


def downtime(t):
    """Sixteen days, which one digest for each subscriber makes up for."""
    t.install.stop()
    for _ in range(16):
        t.next_day()
    began = time.monotonic()
    t.settle()
    mails = [c.to for c in t.providers.ledger() if c.at > began and "@" in c.to]
    t.check(len(mails) == len(set(mails)) > 0, "someone got more than one mail")
    t.counts["Days of downtime"] += 16


def redis_lost(t):
    server = t.install.redis
    with t.mid_send():
        server.stop()  # Nothing is saved, so this wipes it too.
        server.start()
    t.settle()
    with t.mid_send(), redis.Redis.from_url(server.url) as client:
        client.flushall()
    t.settle()
    t.counts.update(["Redis restarts", "Redis wipes while running"])


def postgres_restarts(t):
    """During a send, and at seeded moments of the next day's work."""
    server = t.install.postgres
    with t.database_failure():
        with t.mid_send():
            server.stop()
        time.sleep(2)  # longer than a sender waits to record an outcome
        server.start()
    t.settle()
    t.next_day(share=0.3)
    for _ in range(3):
        time.sleep(t.rng.uniform(0.3, 1))
        with t.database_failure():
            server.stop()
            server.start()
    t.counts["PostgreSQL restarts"] += 4
    t.settle()


def quiet_week(t):
    """So that every schedule has had its turn."""
    t.wait(timedelta(days=7))
    t.settle()


def all_for(kind):
    servers = (redis_lost, postgres_restarts) if kind is Fleet else ()
    ordinary = (first_start, kills, two_ticks, unsubscribes, sigterm, sendgrid_events, bad_hours)
    return (*ordinary, *servers, full_disk, clock_jumps, downtime, poison, quiet_week)


SABOTAGED = (two_ticks,)
# A safeguard to remove, and the breach that must then show.
SABOTAGES = {"lease": "Repeats without an unknown outcome", "unique key": "In two digests"}
