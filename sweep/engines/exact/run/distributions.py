"""Whole distributions of rolls and draws, worked out without going through every order.

Each takes `kinds`: the distinct faces or tokens in token order, with how many there are of each.
"""

import math
from collections.abc import Callable, Sequence
from math import comb
from typing import Any

import numpy as np

from sweep.engines.exact.budget import RUN, TERM, VISIT, Budget

Kinds = Sequence[tuple[Any, int]]
Options = Sequence[tuple[Any, float]]

# Whole faces this close together are added as one array; further apart, it would be mostly gaps.
DENSE_SPAN = 10_000


def pools(budget: Budget, kinds: Kinds, n: int) -> Options:
    """Each sorted tuple that n dice can show."""
    budget.hold(count := comb(len(kinds) + n - 1, n))
    budget.foresee(count * RUN)
    hands = _hands(budget, kinds, n, [n] * len(kinds), lambda c, k, left: comb(left, k) * c**k)
    every = sum(count for _, count in kinds) ** n
    return [(hand, ways / every) for hand, ways in hands]


def lowest(budget: Budget, kinds: Kinds, n: int) -> Options:
    """Each lowest face that n dice can show: how many show it, and how many sides lie above it."""
    budget.spend(len(kinds) * n * (TERM + n))
    sides = above = sum(count for _, count in kinds)
    options = []
    for face, count in kinds:
        above -= count
        for k in range(1 if above else n, n + 1):
            ways = comb(n, k) * count**k * above ** (n - k)
            options.append(((face, k, above), ways / sides**n))
    return options


def draws(budget: Budget, kinds: Kinds, n: int) -> Options:
    """Each sorted tuple of n tokens that a bag can give."""
    counts = [count for _, count in kinds]
    budget.hold(count := _count_hands(budget, counts, min(n, sum(counts) - n)))
    budget.foresee(count * RUN)
    hands = _hands(budget, kinds, n, counts, lambda count, k, _: comb(count, k))
    every = comb(sum(counts), n)
    return [(hand, ways / every) for hand, ways in hands]


def _count_hands(budget: Budget, counts: list[int], n: int) -> int:
    hands = [1] + [0] * n  # by size
    for count in counts:
        budget.spend(TERM * n * (1 + min(count, n) // 16))
        hands = [sum(hands[max(0, size - count) : size + 1]) for size in range(n + 1)]
    return hands[n]


def _hands(
    budget: Budget, kinds: Kinds, n: int, most: list[int], ways_of: Callable[[int, int, int], int]
) -> list[tuple[tuple[Any, ...], int]]:
    """Each hand of n, and the number of ways to get it.

    `ways_of(count, k, room)` counts the ways to fill k of `room` places with a kind of that count.
    """
    partial: list[tuple[tuple[Any, ...], int]] = [((), 1)]
    whole = []
    later = sum(most)
    for (token, count), limit in zip(kinds, most, strict=True):
        later -= limit
        grown = []
        for hand, ways in partial:
            room = n - len(hand)
            takes = range(max(0, room - later), min(room, limit) + 1)
            budget.spend(len(takes) * (TERM + n + n * n // 100))
            for k in takes:
                entry = hand + (token,) * k, ways * ways_of(count, k, room)
                if k == room:
                    whole.append(entry)
                else:
                    grown.append(entry)
        partial = grown
    return whole + partial


def totals(budget: Budget, kinds: Kinds, n: int, kept: range) -> Options:
    """Each sum, from the lowest up, of the dice whose sorted positions are `kept`."""
    whole = all(isinstance(face, int) for face, _ in kinds)
    if whole and len(kept) == n and kinds[-1][0] - kinds[0][0] < DENSE_SPAN:
        return convolved(budget, kinds, n)
    # Faces are dealt out in order, so floats are added just as a real roll adds them.
    states: dict[tuple[int, Any, type], int] = {(0, 0, int): 1}
    for position, (face, count) in enumerate(kinds, 1):
        grown: dict[tuple[int, Any, type], int] = {}
        for (placed, total, _), ways in states.items():
            room = n - placed
            budget.spend((room + 1) * (TERM + n // 4))
            for k in range(room + 1):
                if k == room or position < len(kinds):
                    state = placed + k, total, type(total)
                    grown[state] = grown.get(state, 0) + ways
                ways = ways * count * (room - k) // (k + 1)
                if placed + k in kept:
                    total += face
        states = grown
    every = sum(count for _, count in kinds) ** n
    return [(total, ways / every) for (_, total, _), ways in states.items()]


def convolved(budget: Budget, kinds: Sequence[tuple[Any, float]], n: int) -> Options:
    """Each sum of n dice whose faces are whole and close together."""
    low, span = int(kinds[0][0]), kinds[-1][0] - kinds[0][0]
    sides = math.fsum(count for _, count in kinds)
    budget.spend(n * len(kinds) * (VISIT // 10 + n * span // 8) + n * span * TERM)
    # A far tail's probability may round to 0, so what is possible is tracked apart from it.
    probs, possible = np.ones(1), np.ones(1, np.bool_)
    for _ in range(n):
        size = len(probs)
        sums, reached = np.zeros(size + span), np.zeros(size + span, np.bool_)
        for face, count in kinds:
            sums[face - low : face - low + size] += probs * count
            reached[face - low : face - low + size] |= possible
        probs, possible = sums / sides, reached
    return [(n * low + at, float(probs[at])) for at in np.flatnonzero(possible).tolist()]
