"""Distributions of hands, in which one real hand stands for all that the rules would read alike.

Each takes `kinds`: distinct faces with their weights, or distinct tokens with their counts.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import comb
from typing import Any

from sweep.chance.tokens import token_order
from sweep.engines.exact.budget import TERM, Budget
from sweep.engines.exact.run.distributions import Options, convolved
from sweep.engines.exact.usage.atoms import Read

Weights = Sequence[tuple[Any, float]]
Asked = Sequence[tuple[Read, range]]  # each thing read, and of which places in the sorted hand
Hands = dict[tuple[Any, ...], list[Any]]  # by what is read of them: a hand, and its probability

STEP = 4 * TERM
# Beyond these, a number of ways or its probability may not fit a float.
MAX_DICE, MAX_WAYS = 200, 10**300

# What each read starts as, and how one more face, which is no lower, changes it.
_FOLDS: dict[Read, tuple[Any, Callable[[Any, Any], Any]]] = {
    Read.COUNTS: ((), lambda so_far, face: (*so_far, face)),
    Read.SET: (frozenset(), lambda so_far, face: so_far | {face}),
    Read.SUM: (0, lambda so_far, face: so_far + face),
    Read.MIN: ((), lambda so_far, face: so_far or (face,)),
    Read.MAX: ((), lambda _, face: (face,)),
}


def face_by_face(budget: Budget, kinds: Weights, n: int, replace: bool, asked: Asked) -> Options:
    """Decide how many show each face, from the lowest up, and keep only what is asked."""
    folds = [(_FOLDS[read][1], places) for read, places in asked]
    hands: Hands = {(0, *(_FOLDS[read][0] for read, _ in asked)): [(), 1.0]}
    later = whole = _total([weight for _, weight in kinds])
    for number, (face, weight) in enumerate(kinds, 1):
        later -= weight
        shares = _shares(n, weight / whole) if replace else _ways(n, int(weight))
        rest = (n if number < len(kinds) else 0) if replace else later
        budget.spend(sum(min(n - len(x), len(shares) - 1) + 1 for x, _ in hands.values()) * STEP)
        grown: Hands = {}
        for (placed, *seen), (hand, prob) in hands.items():
            room = n - placed
            for k, share in enumerate(shares[: room + 1]):
                if k:
                    at = placed + k - 1
                    pairs = zip(folds, seen, strict=True)
                    seen = [fold(x, face) if at in places else x for (fold, places), x in pairs]
                if room - k <= rest:
                    entry = grown.get(key := (placed + k, *seen))
                    entry = entry or grown.setdefault(key, [hand + (face,) * k, 0.0])
                    entry[1] += prob * (share * comb(room, k) if replace else share)
        budget.hold(len(hands := grown))
    every = 1 if replace else comb(int(whole), n)
    return [(hand, prob / every) for hand, prob in hands.values()]


def by_total(budget: Budget, kinds: Weights, n: int) -> Options:
    """Whole faces of which only the total is read. Each hand shares its total out evenly."""
    totals = convolved(budget, kinds, n)
    budget.spend(len(totals) * n)
    return [(tuple([(total + at) // n for at in range(n)]), prob) for total, prob in totals]


def _total(weights: list[float]) -> float:
    total: float = 0
    for weight in weights:
        total += weight
    return total


def _shares(n: int, p: float) -> list[float]:
    powers = [1.0]
    for _ in range(n):
        powers.append(powers[-1] * p)
    return powers


def _ways(n: int, count: int) -> list[float]:
    return [float(comb(count, k)) for k in range(min(n, count) + 1)]


def by_symmetry(
    budget: Budget, blocks: Sequence[Weights], n: int, replace: bool, only_which: bool
) -> Options:
    """Take n one at a time, and keep of each block of like faces only how often its faces came.

    With `only_which`, for dice, keep only how many of its faces came.
    """
    whole = sum(weight for block in blocks for _, weight in block)
    # For each block that has shown a face: its number, and the counts from the highest down.
    states: dict[tuple[tuple[int, tuple[int, ...]], ...], float] = {(): 1.0}
    for taken in range(n):
        budget.spend(len(states) * len(blocks) * (STEP + taken * TERM))
        grown: dict[tuple[tuple[int, tuple[int, ...]], ...], float] = {}
        for state, prob in states.items():
            shown = dict(state)
            for number, block in enumerate(blocks):
                for had, faces, counts in _one_more(shown.get(number, ()), len(block), only_which):
                    each = block[0][1] - (0 if replace else had)
                    if each > 0:
                        key = tuple(sorted((shown | {number: counts}).items()))
                        share = faces * each / (whole - (0 if replace else taken))
                        grown[key] = grown.get(key, 0.0) + prob * share
        budget.hold(len(states := grown))
    options = []
    for state, prob in states.items():
        hand = [
            x
            for at, counts in state
            for (x, _), k in zip(blocks[at], counts, strict=False)
            for _ in range(k)
        ]
        options.append((tuple(sorted(hand[:1] * (n - len(hand)) + hand, key=token_order)), prob))
    return options


def _one_more(
    counts: tuple[int, ...], size: int, only_which: bool
) -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """Each count that the next face may have had, how many faces have it, and the new counts."""
    if len(counts) < size:
        yield 0, size - len(counts), (*counts, 1)
    for had, faces in Counter(counts).items():
        at = counts.index(had)
        yield had, faces, counts if only_which else (*counts[:at], had + 1, *counts[at + 1 :])
