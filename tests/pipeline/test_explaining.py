"""`why`: every fate of a paper has its sentence."""

from notifier.digests.explain import explain
from tests.world import ADA, DECODING, HOLES, MONDAY, at


def test_each_fate_of_a_paper_is_explained(world):
    carded, behind = world.announce(DECODING, "2026-07-20") + world.announce(
        DECODING, "2026-07-14", title="Drafts"
    )
    (old,), (future,) = (world.announce(DECODING, day) for day in ("2026-07-01", "2026-07-25"))
    (other,) = world.announce(HOLES, "2026-07-17")
    (survey,) = world.announce(DECODING, "2026-07-17", title="A Survey of Speculative Decoding")
    (gone,) = world.announce(DECODING, "2026-07-17", withdrawn=True)
    definition = f'[[topic]]\nname = "{DECODING}"\nexclude = ["survey"]\n'
    world.follows({"email": ADA, "topics": [DECODING], "max_papers": 1}, extra=definition)
    world.tick()
    (queued,) = world.announce(DECODING, "2026-07-20")
    world.tick()
    expected = {
        carded: f'Sent in the digest of Mon Jul 20, 09:00 UTC, under "{DECODING}"',
        behind: 'behind "1 more"',
        old: "over a week before the follow began",
        future: "has not come",
        other: "matches none of the follows",
        survey: 'excluded by "survey"',
        gone: "withdrawn",
        queued: "in the next digest",
    }
    with world.db.read() as conn:
        for paper, words in expected.items():
            answer = explain(conn, world.subscriber(), paper, at(MONDAY))
            assert words in " ".join([answer.verdict, *answer.follows])
            assert answer.sent == (paper in (carded, behind))
