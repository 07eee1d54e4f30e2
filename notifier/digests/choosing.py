"""Sharing a digest's cards between follows. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import filterfalse


@dataclass(frozen=True, slots=True)
class Share:
    cards: list[int]
    rest: list[int]


def share_out(candidates: Sequence[Collection[int]], covered: set[int], size: int) -> list[Share]:
    """Give each paper that is not yet covered to exactly one follow, and at most `size` a card.

    Each follow's candidates come best first. The follows take turns, so a busy one cannot crowd
    out the rest, and the quietest goes first, so a shared paper lands under the narrower topic.
    """
    taken = set(covered)
    shares = [Share([], []) for _ in candidates]
    order = sorted(range(len(candidates)), key=lambda position: len(candidates[position]))
    queues = [(shares[position], iter(candidates[position])) for position in order]
    in_play = queues
    while in_play and size:
        next_round = []
        for share, queue in in_play:
            if size and (pk := next(filterfalse(taken.__contains__, queue), None)) is not None:
                taken.add(pk)
                share.cards.append(pk)
                next_round.append((share, queue))
                size -= 1
        in_play = next_round
    for share, queue in queues:
        share.rest.extend(filterfalse(taken.__contains__, queue))
        if queue is not queues[-1][1]:  # The last one is the longest, and nobody comes after it.
            taken.update(share.rest)
    return shares
