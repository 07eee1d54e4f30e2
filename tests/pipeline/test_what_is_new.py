"""Which papers a digest covers: none missed, none twice."""

from dataclasses import replace
from datetime import date

from tests.world import ADA, DECODING, GRACE, HOLES, PROTEINS, ids_in

READER = {"email": ADA, "topics": [DECODING]}


def test_a_first_digest_reaches_back_a_week_and_a_repeated_tick_sends_nothing(any_world):
    w = any_world
    w.announce(DECODING, "2026-07-12")
    wanted = w.announce(DECODING, "2026-07-13") + w.announce(DECODING, "2026-07-20")
    w.announce(HOLES, "2026-07-17")
    w.follows(READER)
    assert w.sent() == {ADA: wanted}
    assert w.sent() == {}
    assert w.sent(days=7) == {}


def test_papers_stored_ahead_of_time_wait_for_their_day(any_world):
    w = any_world
    weeks = [w.announce(DECODING, day, 2) for day in ("2026-07-17", "2026-07-21", "2026-07-28")]
    w.follows(READER)
    assert [w.sent(days=7 * n) for n in range(3)] == [{ADA: week} for week in weeks]


def test_a_paper_stored_late_is_in_the_next_digest(any_world):
    w = any_world
    w.announce(DECODING, "2026-07-17")
    w.follows(READER)
    w.sent()
    late = w.announce(DECODING, "2026-07-15")
    w.announce(DECODING, "2026-07-01")  # history, from before the follow's reach
    assert w.sent(days=7) == {ADA: late}


def test_sixteen_days_of_downtime_make_one_digest(world):
    world.announce(DECODING, "2026-07-17")
    world.follows(READER | {"schedule": "daily 09:00"})
    world.sent()
    missed = [i for day in range(21, 32) for i in world.announce(DECODING, f"2026-07-{day}")]
    assert world.sent(days=16) == {ADA: missed}
    assert world.sent(days=17) == {}


def test_a_cross_listed_paper_is_delivered_once(any_world):
    w = any_world
    listed = w.paper(HOLES, "2026-07-17", categories=("cs.LG", "cs.CL"))
    later = w.paper(PROTEINS, "2026-07-17")
    w.store(listed, later)
    w.follows({"email": ADA, "categories": ["cs.CL", "cs.LG"]})
    assert w.sent() == {ADA: [listed.id]}
    w.store(
        replace(later, categories=("q-bio.BM", "cs.CL")),
        replace(listed, categories=("cs.LG", "cs.CL", "cs.AI")),
    )
    assert w.sent(days=7) == {ADA: [later.id]}


def test_a_new_version_is_not_news(world):
    paper, other = world.paper(DECODING, "2026-07-14", version=1), world.paper(HOLES, "2026-07-14")
    world.store(paper, other)
    world.follows(READER)
    assert world.sent() == {ADA: [paper.id]}
    rewritten = replace(other, version=2, title=paper.title, abstract=paper.abstract)
    world.store(replace(paper, version=2, abstract=paper.abstract + " More."), rewritten)
    assert world.sent(days=7) == {}


def test_a_redated_paper_is_not_sent_again(world):
    paper = world.paper(DECODING, "2026-07-17")
    world.store(paper)
    world.follows(READER)
    world.sent()
    world.store(replace(paper, day=date(2026, 7, 22)))
    assert world.sent(days=7) == {}


def test_a_withdrawn_paper_is_not_sent(world):
    world.announce(DECODING, "2026-07-17")
    world.follows(READER)
    world.sent()
    paper = world.paper(DECODING, "2026-07-21", version=1)
    kept = world.announce(DECODING, "2026-07-21")
    world.store(paper)
    world.tick(days=1)
    world.store(replace(paper, version=2, withdrawn=True))
    assert world.sent(days=7) == {ADA: kept}


def test_a_paper_of_two_follows_gets_one_card_that_names_both(world):
    (both,) = world.announce(DECODING, "2026-07-17", authors=("Gr\\'ace Example",))
    world.follows(READER | {"authors": ["Grace Example"]})
    world.tick()
    (mail,) = world.mail()
    assert ids_in(mail.text) == [both]
    assert "Also matches: Grace Example" in mail.text


def test_a_later_follow_brings_no_covered_paper_back(any_world):
    w = any_world
    w.announce(DECODING, "2026-07-20", 5)
    w.follows(READER | {"max_papers": 2})
    w.sent()
    fresh = w.announce(HOLES, "2026-07-21", categories=("cs.CL",))
    w.follows(READER | {"max_papers": 2, "categories": ["cs.CL"]})
    assert w.sent(days=7) == {ADA: fresh}


def test_a_new_definition_reopens_no_covered_period(world):
    world.announce(DECODING, "2026-07-17")
    world.announce(HOLES, "2026-07-17")
    world.follows(READER)
    world.sent()
    fresh = world.announce(HOLES, "2026-07-22")
    world.follows(READER, extra=f'[[topic]]\nname = "{DECODING}"\ninclude = ["black holes"]\n')
    assert world.sent(days=7) == {ADA: fresh}


def test_a_capped_digest_says_how_many_more_and_lists_them(world):
    papers = world.announce(DECODING, "2026-07-17", 180)
    world.follows(READER | {"max_papers": 10})
    world.tick()
    (mail,) = world.mail()
    assert "170 more" in mail.text
    assert "170 more" in mail.html
    assert sorted(ids_in(mail.text)) == papers
    assert world.sent(days=7) == {}


def test_a_busy_follow_does_not_crowd_out_the_rest(world):
    world.announce(DECODING, "2026-07-17", 60)
    quiet = world.announce(HOLES, "2026-07-17", 2) + world.announce(PROTEINS, "2026-07-17")
    world.follows({"email": ADA, "topics": [DECODING, HOLES, PROTEINS], "max_papers": 8})
    world.tick()
    (mail,) = world.mail()
    assert "55 more" in mail.text
    assert all(f"arxiv.org/pdf/{paper}" in mail.html for paper in quiet)


def test_a_niche_topic_gets_its_two_papers_and_then_no_padding(world):
    world.announce(HOLES, "2026-07-17", 300)
    niche = world.announce("Origami Antennas", "2026-07-17", 2)
    world.follows({"email": ADA, "topics": ["Origami Antennas"]})
    assert world.sent() == {ADA: niche}
    world.announce(HOLES, "2026-07-24", 300)
    assert world.sent(days=7) == {}


def test_authors_match_without_accents_and_within_categories(world):
    jose = world.announce(HOLES, "2026-07-17", authors=("Jos\\'e Ejemplo", "Other Author"))
    initial = world.announce(PROTEINS, "2026-07-17", authors=("J. Ejemplo",))
    world.announce(HOLES, "2026-07-17", authors=("Juana Ejemplo",))
    limited = '[[subscriber]]\nemail = "grace@example.org"\n'
    limited += 'authors = [{ name = "Jose Ejemplo", categories = ["q-bio"] }]\n'
    world.follows({"email": ADA, "authors": ["José Ejemplo"]}, extra=limited)
    assert world.sent() == {ADA: jose + initial, GRACE: initial}
