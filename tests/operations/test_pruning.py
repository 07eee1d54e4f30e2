from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import pytest
from sqlalchemy import select

from notifier.digests.outbox import add_notice
from notifier.digests.views import Notice
from notifier.follows import feedback
from notifier.operations import pruning
from notifier.operations.pruning import Pruned, prune
from notifier.operations.status import status
from notifier.papers.paper import DaySource
from notifier.store import papers as paper_store
from notifier.store.tables import matches, outbox, papers
from notifier.topics.search import find
from notifier.topics.spec import TopicSpec
from tests.standins.arxiv import ArxivStandIn
from tests.standins.mail import settings_from
from tests.world import ADA, DECODING, GRACE, HOLES, MONDAY, World, as_row, at

LATER = "2026-12-07T09:00:00Z"  # twenty weeks after MONDAY
FOLLOWER = {"email": ADA, "topics": [DECODING]}


@pytest.fixture
def world(world_with):
    return world_with(keep_days=90)


def column(world, which):
    with world.db.read() as conn:
        return sorted(conn.scalars(select(which)))


def first_digest(world, *others, number=2):
    """Sends some papers in July, and returns them."""
    world.follows(FOLLOWER, *others)
    sent = [world.paper(DECODING, "2026-07-17") for _ in range(number)]
    world.store(*sent, *(world.paper(HOLES, "2026-07-16") for _ in range(12)))
    world.tick()
    assert ADA in [mail.to for mail in world.mail()]
    return sent


def december(world):
    """Twenty weeks on, with new papers. Returns those on the followed topic."""
    world.announce(HOLES, "2026-12-04", 12)
    return world.announce(DECODING, "2026-12-04", 2)


@pytest.mark.usefixtures("small_catalogue")
def test_old_papers_go_with_their_matches_digests_and_index_entries(any_settings, smtp):
    place = {"data_dir": any_settings.data_dir, "database_url": any_settings.database_url}
    with closing(World(settings_from(smtp.env, keep_days=90, **place), smtp)) as world:
        old = first_digest(world)
        new = december(world)
        assert world.sent(LATER) == {ADA: new}

        assert set(column(world, papers.c.day)) == {date(2026, 12, 4)}
        assert set(column(world, matches.c.paper_pk)) <= set(column(world, papers.c.pk))
        assert column(world, outbox.c.period) == [2]
        assert status(world.library, at(LATER))["papers"] == len(world.library.index()) == 14

        # Imported again as they were, and from a source that dates them a week later.
        world.store(*old)
        world.store(*(replace(p, day=p.day + timedelta(days=7)) for p in old))
        assert world.sent(LATER, days=7) == {}
        assert len(column(world, papers.c.pk)) == 14


def test_a_pruned_paper_that_is_harvested_or_looked_up_anew_is_not_news(world_with):
    with ArxivStandIn(today="2026-12-14") as arxiv:
        world = world_with(arxiv.env, keep_days=90)
        revised, asked_for = first_digest(world)
        december(world)
        world.sent(LATER)
        fresh = world.paper(DECODING, "2026-12-11")
        arxiv.add(as_row(revised), as_row(fresh))
        arxiv.revise(revised.id, "2026-12-11")
        paper_store.upsert(world.db, [asked_for], asked_for=True)
        assert not world.tick(LATER, days=7, offline=False).errors
        (mail,) = world.mail()
    assert [paper.id in mail.text for paper in (fresh, revised, asked_for)] == [True, False, False]


def test_a_paper_near_the_horizon_cannot_return_under_a_later_day(world):
    (sent,) = first_digest(world, number=1)
    world.announce(HOLES, "2026-10-18")  # 93 days after it
    world.sent("2026-10-19T09:00:00Z")
    world.store(replace(sent, day=date(2026, 7, 24), day_source=DaySource.STATED))
    assert world.sent("2026-10-26T09:00:00Z") == {}


def test_papers_that_topics_learn_from_stay_searchable_and_are_not_sent_again(world):
    liked, example, other = first_digest(world, number=3)
    world.follows(FOLLOWER, extra=f'[[topic]]\nname = "{DECODING}"\nexamples = ["{example.id}"]')
    with world.db.write() as conn:
        feedback.give(
            conn, world.library.catalogue, world.subscriber().pk, liked.id, True, at(MONDAY)
        )
    new = december(world)
    assert world.sent(LATER) == {ADA: new}
    assert other.id not in column(world, papers.c.id)
    found = [hit.pk for hit in find(world.library, TopicSpec(DECODING))]
    with world.db.read() as conn:
        assert set(paper_store.pks_of(conn, [liked.id, example.id]).values()) < set(found)
    assert len(world.library.index()) == 16

    # Its digest must have stayed too, since only that says it was sent.
    world.store(replace(liked, day=date(2026, 12, 10), day_source=DaySource.STATED))
    assert world.sent(LATER, days=7) == {}


def test_an_undelivered_digest_keeps_its_papers(world, smtp):
    smtp.decide = lambda step, to, _: "451 4.3.0 Later" if to == GRACE else None
    owed = first_digest(world, {"email": GRACE, "topics": [DECODING]})
    world.announce(HOLES, "2026-12-04")
    world.tick(LATER)
    assert len(column(world, papers.c.pk)) == 3
    smtp.decide = None
    assert world.sent(LATER, hours=1) == {GRACE: [paper.id for paper in owed]}


def test_papers_owed_after_a_long_stop_are_kept_until_they_are_sent(world):
    first_digest(world)
    missed = world.announce(DECODING, "2026-07-21")
    new = december(world)
    prune(world.library, at(LATER))  # in a fleet this can run before compose does
    assert world.sent(LATER) == {ADA: missed + new}


def test_a_clock_a_year_ahead_prunes_nothing_more(world):
    first_digest(world)
    kept = column(world, papers.c.id)
    world.tick(days=365)
    assert column(world, papers.c.id) == kept
    assert len(column(world, outbox.c.pk)) == 1
    new = world.announce(DECODING, "2026-07-22")
    assert world.sent(days=7) == {ADA: new}


def test_it_runs_once_a_day_and_finishes_what_a_crash_left(world, monkeypatch):
    def crash(*_):
        raise KeyboardInterrupt

    world.announce(HOLES, "2026-07-17")
    assert len(world.library.index()) == 73
    with monkeypatch.context() as patch:
        patch.setattr(pruning, "_delete_digests", crash)
        with pytest.raises(KeyboardInterrupt):
            prune(world.library, at(MONDAY))
    prune(world.library, at(MONDAY))
    assert len(world.library.index()) == 1

    paper_store.upsert(world.db, [world.paper(HOLES, "2026-03-02")], asked_for=True)
    assert prune(world.library, at(MONDAY, hours=5)) == Pruned()
    assert prune(world.library, at(MONDAY, days=1)) == Pruned(papers=1)
    assert len(world.library.index()) == 1


@pytest.mark.parametrize("keep_days", [None, 10**12])
def test_sent_notices_go_even_when_all_papers_are_kept(world_with, smtp, keep_days):
    world = world_with(keep_days=keep_days)
    world.announce(HOLES, "2026-07-17")
    smtp.decide = lambda step, to, _: "451 4.3.0 Later" if to == GRACE else None
    with world.db.write() as conn:
        for address in (ADA, GRACE):
            add_notice(conn, "email", address, Notice("Confirm", ("Please.",)), at(MONDAY))
    world.tick()
    assert prune(world.library, at(MONDAY, days=2)) == Pruned()
    assert prune(world.library, at(MONDAY, days=4)) == Pruned(notices=1)
    assert column(world, outbox.c.address) == [GRACE]
