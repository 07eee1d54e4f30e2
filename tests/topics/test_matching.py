"""The match stage: what is stored, for whom, and at what cost."""

import shutil
from contextlib import closing

from sqlalchemy import event, func, select, update

from notifier.digests.cards import load_cards
from notifier.follows import feedback
from notifier.store import papers as paper_store
from notifier.store.tables import topic_models, topics
from notifier.topics import matcher
from notifier.topics.library import Library
from notifier.topics.search import find
from notifier.topics.spec import TopicSpec
from tests.world import ADA, DECODING, GRACE, HOLES, MONDAY, at


def tags(world, paper_id):
    with world.db.read() as conn:
        pks = paper_store.pks_of(conn, [paper_id]).values()
        (card,) = load_cards(conn, world.library.catalogue, pks).values()
    return [tag.name for tag in card.tags]


def topic_count(world):
    with world.db.read() as conn:
        return conn.scalar(select(func.count()).select_from(topics))


def test_a_topic_is_matched_once_however_many_follow_it_and_dropped_when_none_do(any_world):
    w = any_world
    w.tick()
    before = topic_count(w)
    spellings = ["Origami antennas", "origami  ANTENNAS", "speculative decoding"]
    w.follows(*({"email": f"r{n}@example.org", "topics": [spellings[n % 3]]} for n in range(30)))
    assert w.tick().match.topics == 1
    w.follows()
    w.tick(days=3)
    assert topic_count(w) == before


def test_a_free_text_follow_is_never_a_tag(world):
    (paper,) = world.announce(HOLES, "2026-07-17", title="Black holes and my secret project")
    world.follows({"email": ADA, "topics": ["secret project"]})
    assert world.sent() == {ADA: [paper]}
    assert tags(world, paper) == [HOLES]


def test_an_operators_topic_becomes_a_tag(world, tmp_path):
    (paper,) = world.announce("Origami Antennas", "2026-07-17")
    world.tick()
    extra = tmp_path / "catalogue.toml"
    extra.write_text('[[topic]]\nname = "Origami Antennas"\n')
    world.library.settings.catalogue_file = extra
    world.tick()
    assert tags(world, paper) == ["Origami Antennas"]
    extra.write_text("[[topic")
    world.tick()
    assert tags(world, paper) == ["Origami Antennas"]


def test_feedback_changes_one_subscribers_later_matches_and_nobody_elses(any_world):
    w = any_world
    dull = {
        "title": "A survey of patents on speculative decoding",
        "abstract": "We survey patents, licences and lawsuits about speculative decoding.",
    }
    kin = {
        "title": "Medusa heads for lookahead generation",
        "abstract": "Medusa heads guess a lookahead window, and one pass checks the guesses.",
    }
    (disliked,), (liked,) = (w.announce(DECODING, "2026-07-17", **text) for text in (dull, kin))
    w.follows(*({"email": address, "topics": [DECODING]} for address in (ADA, GRACE)))
    w.sent()
    reader = w.subscriber()
    with w.db.write() as conn:
        feedback.give(conn, w.library.catalogue, reader.pk, disliked, False, at(MONDAY))
        feedback.give(conn, w.library.catalogue, reader.pk, liked, True, at(MONDAY))
    # An edit to the file keeps the feedback.
    definition = f'[[topic]]\nname = "{DECODING}"\nexclude = ["sourdough"]\n'
    w.follows(*({"email": a, "topics": [DECODING]} for a in (ADA, GRACE)), extra=definition)
    usual = w.announce(DECODING, "2026-07-22")
    more_dull, more_kin = (w.announce(DECODING, "2026-07-22", **text) for text in (dull, kin))
    assert w.sent(days=7) == {ADA: usual + more_kin, GRACE: usual + more_dull}


def test_a_topic_that_cannot_be_matched_stops_no_other_and_loses_nothing(world, monkeypatch):
    holes, decoding = (world.announce(topic, "2026-07-17") for topic in (HOLES, DECODING))
    world.follows({"email": ADA, "topics": [HOLES, DECODING]})
    fit = matcher.fit
    with monkeypatch.context() as patch:
        patch.setattr(matcher, "fit", lambda i, s: 1 / 0 if s.name == HOLES else fit(i, s))
        assert HOLES in world.tick().errors[0]
    (mail,) = world.mail()
    assert decoding[0] in mail.text
    assert world.sent(days=7) == {ADA: holes}


def test_a_damaged_model_is_learned_again(world):
    world.follows({"email": ADA, "topics": [HOLES]})
    world.tick()
    with world.db.write() as conn:
        conn.execute(update(topic_models).values(data=b"damaged"))
    fresh = world.announce(HOLES, "2026-07-20")
    assert world.tick().errors
    assert world.sent(days=1) == {ADA: fresh}


def test_a_deleted_index_is_rebuilt(world):
    world.follows({"email": ADA, "topics": [HOLES]})
    world.tick()
    shutil.rmtree(world.settings.data_dir / "index")
    fresh = world.announce(HOLES, "2026-07-20")
    assert world.sent() == {ADA: fresh}
    assert len(find(world.library, TopicSpec(HOLES))) == 13


def test_the_index_follows_an_older_database_that_is_put_back(world, tmp_path):
    world.close()
    shutil.copy(world.db.file, tmp_path / "old.db")
    world.announce(HOLES, "2026-07-20")
    assert len(find(world.library, TopicSpec(HOLES))) == 13
    world.close()
    shutil.copy(tmp_path / "old.db", world.db.file)
    world.announce(DECODING, "2026-07-20")
    with closing(Library(world.settings)) as library:
        assert [len(find(library, TopicSpec(name))) for name in (HOLES, DECODING)] == [12, 13]


def test_a_tick_with_nothing_due_does_the_same_at_any_number_of_subscribers(world):
    world.announce(HOLES, "2026-07-17")
    statements, counts = [], []
    event.listen(world.db.engine, "before_cursor_execute", lambda *a: statements.append(a[2:4]))
    for size in (2, 200):
        kinds = [{"topics": [HOLES]}, {"topics": ["Origami"], "schedule": "instant"}]
        world.follows(*({"email": f"r{n}@example.org"} | kinds[n % 2] for n in range(size)))
        world.tick()
        statements.clear()
        world.tick(minutes=1)
        counts.append(len(statements))
    assert counts[0] == counts[1] < 30
    reads = [(sql, values) for sql, values in statements if sql.startswith("SELECT")]
    with world.db.read() as conn:
        plans = [conn.exec_driver_sql(f"EXPLAIN QUERY PLAN {q}", v).all() for q, v in reads]
    assert [step.detail for plan in plans for step in plan if step.detail.startswith("SCAN")] == []
