"""What a long-lived process keeps between digests."""

from dataclasses import replace
from types import SimpleNamespace

from notifier.digests.cards import CARDS_KEPT, card_of, entry_of
from notifier.digests.compose import compose
from notifier.follows.sync import sync
from notifier.topics.matching import match
from tests.world import HOLES, MONDAY, at, invent


def test_an_entry_is_shared_until_the_cards_have_turned_over():
    paper = invent(HOLES, "2026-07-20", 1)
    card = card_of(paper)
    entry = entry_of(card, "category", "gr-qc")
    assert entry_of(card, "category", "gr-qc") is entry
    for number in range(CARDS_KEPT):
        card_of(replace(paper, id=f"2607.{number + 2:05}"))
    assert entry_of(card, "category", "gr-qc") is not entry


def test_a_worker_with_a_backlog_reloads_its_cards_every_minute(world, monkeypatch):
    from workers import tasks  # It reads the settings as it is imported.

    now, paper = at(MONDAY), world.paper(HOLES, at(MONDAY).date())
    world.store(paper)
    world.follows(*({"email": f"reader{n}@example.org", "topics": [HOLES]} for n in range(3)))
    for stage in (sync, match, compose):
        stage(world.library, now)

    send, seconds = tasks.dispatch.deliver, 0

    def one_mail(*args, stop, **options):
        report = send(*args, only=[len(world.mailbox.messages) + 1], **options)
        stop.set()
        return report

    monkeypatch.setattr(tasks.dispatch, "deliver", one_mail)
    monkeypatch.setattr(tasks.deliver, "delay", lambda channel: None)
    monkeypatch.setattr(tasks, "_library", lambda: world.library)
    monkeypatch.setattr(tasks, "_unfinished", {})
    monkeypatch.setattr(tasks, "clock", lambda: now)
    monkeypatch.setattr(tasks, "time", SimpleNamespace(monotonic=lambda: seconds))
    for _ in range(3):
        tasks.deliver("email")
        world.store(replace(paper, title="Black Holes, Corrected", version=2))
        seconds += 40
    assert ["Corrected" in mail.text for mail in world.mail()] == [False, False, True]
