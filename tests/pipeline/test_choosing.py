import random

from notifier.digests.choosing import share_out


def test_every_uncovered_paper_goes_to_one_follow_that_matches_it():
    rng = random.Random(7)
    for _ in range(500):
        lists = [rng.sample(range(40), rng.randrange(25)) for _ in range(rng.randrange(6))]
        covered, size = set(rng.sample(range(40), 8)), rng.randrange(1, 30)
        shares = share_out(lists, covered, size)
        news = {pk for candidates in lists for pk in candidates} - covered
        assert sorted(pk for share in shares for pk in share.cards + share.rest) == sorted(news)
        assert sum(len(share.cards) for share in shares) == min(size, len(news))
        for candidates, share in zip(lists, shares, strict=True):
            own = share.cards + share.rest
            assert own == [pk for pk in candidates if pk in own]
            if share.rest:
                assert len(share.cards) >= max(len(other.cards) for other in shares) - 1


def test_a_shared_paper_lands_under_the_narrower_follow():
    broad, narrow = share_out([[1, 2, 3], [1]], set(), 10)
    assert (broad.cards, narrow.cards) == ([2, 3], [1])
