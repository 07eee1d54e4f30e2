"""Clock faults that the harness exercises, each in its smallest form."""

import threading
from concurrent.futures import ThreadPoolExecutor

from notifier import pipeline
from notifier.channels.dispatch import deliver
from tests.standins.slack import SlackStandIn
from tests.world import ADA, DECODING, GRACE, MONDAY, at


def test_a_jump_past_the_lease_does_not_resend_the_mail_in_hand(world, smtp):
    world.announce(DECODING, "2026-07-17")
    world.follows(*({"email": address, "topics": [DECODING]} for address in (ADA, GRACE)))
    now, attempts, again = [at(MONDAY)], [], threading.Event()

    def answer_grace_after_a_jump(step, to, _):
        if step == "message" and to == GRACE:
            now[0] = at(MONDAY, hours=1)  # as when a laptop wakes
        elif step == "message":
            attempts.append(to)
            again.set() if len(attempts) > 1 else again.wait(1)

    smtp.decide = answer_grace_after_a_jump
    pipeline.tick(world.library, lambda: now[0], offline=True)
    assert sorted(mail.to for mail in world.mail()) == [ADA, GRACE]


def test_a_jump_past_the_lease_lets_no_second_sender_repeat_a_webhook_post(world):
    arrived, answer = threading.Event(), threading.Event()

    def keep_the_first_waiting(_):
        if not arrived.is_set():
            arrived.set()
            answer.wait(60)

    with SlackStandIn(rate=False, decide=keep_the_first_waiting) as slack:
        world.announce(DECODING, "2026-07-17")
        world.follows({"slack_webhook": slack.add_webhook("lab"), "topics": [DECODING]})
        with ThreadPoolExecutor() as pool:
            first = pool.submit(world.tick)
            assert arrived.wait(60)
            second = deliver(world.library, lambda: at(MONDAY, hours=1))
            answer.set()
        assert (first.result().delivery.sent, second.sent, second.failed) == (1, 0, 0)
        assert len(slack.posts) == 1


def test_a_clock_set_far_back_sends_no_paper_from_before_the_follow(world):
    world.announce(DECODING, "2026-06-18")
    news = world.announce(DECODING, "2026-07-17")
    world.follows({"email": ADA, "topics": [DECODING]})
    assert world.sent() == {ADA: news}
    assert world.sent(days=-30) == {}
