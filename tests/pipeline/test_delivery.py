"""The outbox: retries, refusals, leases and races."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, select, update

from notifier.channels.dispatch import deliver
from notifier.digests import compose as composing
from notifier.digests import outbox
from notifier.digests.outcome import Outcome, Result
from notifier.digests.standing import standings
from notifier.follows import subscribers
from notifier.follows.subscribers import Status
from notifier.follows.sync import sync
from notifier.store import tables
from notifier.topics.matching import match
from tests.standins.mail import Fault
from tests.world import ADA, DECODING, GRACE, HOLES, MONDAY, at

NOW = at(MONDAY)


def prepare(world, *addresses, composed=False):
    world.announce(DECODING, "2026-07-17", 2)
    world.follows(*({"email": address, "topics": [DECODING]} for address in addresses or [ADA]))
    sync(world.library, NOW)
    match(world.library, NOW)
    if composed:
        composing.compose(world.library, NOW)


def why_nothing(world):
    with world.db.read() as conn:
        return standings(conn, [world.subscriber()], NOW)[0].why_nothing


def rows(world):
    with world.db.read() as conn:
        return conn.execute(select(tables.outbox).order_by(tables.outbox.c.pk)).all()


def test_a_temporary_failure_is_visible_and_retried_with_back_off(any_world, smtp):
    prepare(any_world)
    smtp.script("rcpt", "451 4.3.0 Try later", "451 4.3.0 Try later")
    assert "451" in any_world.tick().errors[0]
    assert "451" in why_nothing(any_world)
    attempts = [any_world.tick(seconds=s).delivery for s in (59, 60, 179, 180)]
    assert [(report.failed, report.sent) for report in attempts] == [(0, 0), (1, 0), (0, 0), (0, 1)]
    assert why_nothing(any_world) == ""


def test_a_refused_address_is_paused_and_gets_its_digest_on_resume(any_world, smtp):
    prepare(any_world, ADA, GRACE)
    smtp.decide = lambda step, to, _: "550 5.1.1 No such user" if to == ADA else None
    any_world.tick()
    assert [mail.to for mail in any_world.mail()] == [GRACE]
    reader = any_world.subscriber()
    assert reader.status == Status.REFUSED
    assert "No such user" in why_nothing(any_world)
    smtp.decide = None
    assert any_world.sent(days=1) == {}
    with any_world.db.write() as conn:
        subscribers.resume(conn, reader, NOW)
    assert list(any_world.sent(days=1)) == [ADA]


def test_an_operators_error_counts_against_nobody(world, smtp):
    addresses = [f"reader{n}@example.org" for n in range(40)]
    prepare(world, ADA, *addresses)
    smtp.decide = lambda step, *_: "550 5.7.1 Sender not verified" if step == "mail" else None
    world.tick()
    for day in range(1, 7):
        assert world.tick(days=day).delivery.failed == 3  # a few probes, and no storm
    assert {(row.state, row.attempts) for row in rows(world)} == {("pending", 0)}
    assert world.subscriber().status == Status.ACTIVE
    smtp.decide = None
    assert len(world.sent(days=6)) == 41


def test_recipients_that_look_like_an_operators_error_stop_nobody_else(world, smtp):
    blocked = [f"blocked{n}@example.org" for n in range(5)]
    smtp.decide = lambda step, to, _: "550 5.7.1 Relaying denied" if to in blocked else None
    prepare(world, *blocked)
    world.tick()
    others = [f"reader{n}@example.org" for n in range(50)]
    world.follows(*({"email": address, "topics": [DECODING]} for address in blocked + others))
    world.tick()
    assert sorted(mail.to for mail in world.mail()) == sorted(others)


def test_a_mail_repeats_only_after_an_unknown_outcome_and_keeps_its_id(world, smtp):
    prepare(world)
    smtp.script("message", Fault.ACCEPT_THEN_DROP)
    world.tick()
    world.tick(minutes=10)
    world.tick(hours=5)
    first, second = world.mail()
    assert first.message_id == second.message_id


def test_a_claim_holds_for_its_lease_and_then_counts_as_a_doubt(any_world):
    prepare(any_world, composed=True)
    with any_world.db.write() as conn:
        (stale,) = outbox.claim(conn, "email", 5, NOW)
    assert any_world.sent(minutes=9) == {}
    assert list(any_world.sent(minutes=10)) == [ADA]
    with any_world.db.write() as conn:
        assert not outbox.save_progress(conn, stale, {"late": True}, NOW)
        outbox.record(conn, [(stale, Outcome(Result.RETRY, "late"))], NOW)
    assert [(row.state, row.doubts) for row in rows(any_world)] == [("sent", 1)]


def test_a_message_that_never_gets_through_fails_visibly(world, smtp):
    prepare(world)
    smtp.decide = lambda step, *_: Fault.DROP if step == "message" else None
    for hour in range(outbox.MAX_DOUBTS + 2):
        world.tick(hours=hour)
    assert [(row.state, row.doubts) for row in rows(world)] == [("failed", outbox.MAX_DOUBTS)]
    assert "failed" in why_nothing(world)


@pytest.mark.parametrize(
    ("status", "state"), [(Status.UNSUBSCRIBED, "cancelled"), (Status.PAUSED, "held")]
)
def test_stopping_between_compose_and_deliver_is_honoured(any_world, status, state):
    prepare(any_world, composed=True)
    pk = any_world.subscriber().pk
    with any_world.db.write() as conn:
        subscribers.stop(conn, pk, status)
    assert any_world.sent() == {}
    assert [row.state for row in rows(any_world)] == [state]


def test_a_resume_sends_what_was_held_and_catches_up(world):
    prepare(world, composed=True)
    pk = world.subscriber().pk
    with world.db.write() as conn:
        subscribers.stop(conn, pk, Status.PAUSED)
    meanwhile = world.announce(DECODING, "2026-07-22")
    assert world.sent(days=15) == {}
    with world.db.write() as conn:
        subscribers.resume(conn, subscribers.by_pk(conn, pk), at(NOW, days=15))
    assert len(world.sent(days=15)[ADA]) == 2
    assert world.sent(days=21) == {ADA: meanwhile}


def test_composers_that_race_make_one_digest(any_world, monkeypatch):
    prepare(any_world, ADA, GRACE)
    both_drafted, draft = threading.Barrier(2), composing.Drafter.draft

    def draft_then_wait(*args):
        drafts = draft(*args)
        both_drafted.wait(60)
        return drafts

    monkeypatch.setattr(composing.Drafter, "draft", draft_then_wait)
    with ThreadPoolExecutor(2) as pool:
        counts = list(pool.map(lambda _: composing.compose(any_world.library, NOW), range(2)))
    assert sorted(counts) == [0, 2]
    assert any_world.subscriber().digests == 1


def test_senders_that_race_send_each_digest_once(any_world):
    addresses = [f"reader{n}@example.org" for n in range(150)]
    prepare(any_world, *addresses, composed=True)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: deliver(any_world.library, lambda: NOW), range(3)))
    assert sorted(mail.to for mail in any_world.mail()) == sorted(addresses)


def test_a_message_that_cannot_be_loaded_stops_no_other(world):
    prepare(world, ADA, GRACE, composed=True)
    with world.db.write() as conn:
        conn.execute(update(tables.outbox).where(tables.outbox.c.address == ADA).values(content={}))
    assert "could not be loaded" in world.tick().errors[0]
    assert [mail.to for mail in world.mail()] == [GRACE]


def test_composing_takes_no_more_queries_for_many_than_for_one(any_world):
    w, statements = any_world, []
    w.announce(HOLES, "2026-07-17")
    prepare(w, ADA)
    many = [
        {"email": f"r{n}@example.org", "topics": [DECODING, HOLES][: 1 + n % 2]} for n in range(300)
    ]
    event.listen(w.db.engine, "before_cursor_execute", lambda *args: statements.append(args[2]))
    counts = []
    for expected in (1, 300):
        statements.clear()
        assert composing.compose(w.library, NOW) == expected
        counts.append(len(statements))
        w.follows(*many)
        sync(w.library, NOW)
        match(w.library, NOW)
    assert counts[1] <= counts[0]
