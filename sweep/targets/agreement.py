"""Picks a row for each case, such that cases agree on the dials that they share.

It is branch and bound. Each case's best row gives the bound, and a dial on which those rows
differ gives the branches.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

NO_CELL = -1
# After this many branches, it looks only for a smaller worst miss, and no longer breaks ties.
TIE_BRANCHES = 2_000
_PLACES = 12
_UP_TO_WORST_MISS = 3


class Candidate(NamedTuple):
    """A row, with its miss and its further costs, and its values of the shared dials."""

    costs: list[float]
    row: int
    values: tuple[int, ...]


Cases = list[list[Candidate]]


def best_agreeing(cases: Cases, sharers: Sequence[Sequence[int]]) -> list[int]:
    """Each case's row, or NO_CELL. Its candidates come best first.

    Cases a and b must agree on shared dial d if `sharers[d][a] == sharers[d][b]`.
    """
    ties = [
        (dial, [case for case, own in enumerate(groups) if own == group])
        for dial, groups in enumerate(sharers)
        for group in sorted(set(groups))
    ]
    best: list[float] = [inf]
    stack, branches, chosen = [(_bound(cases), cases)], 0, cases
    while stack:
        bound, cases = stack.pop()
        compared = slice(_UP_TO_WORST_MISS if branches > TIE_BRANCHES else None)
        if bound[compared] >= best[compared]:
            continue
        if best[:2] == [0, 0]:  # no row that misses by more than the best's worst is of use
            cases = [[one for one in own if one.costs[0] <= best[2]] for own in cases]
        if children := _branches(cases, ties):
            branches += len(children)
            bounded = [(_bound(child), child) for child in children]
            stack += sorted(bounded, key=lambda pair: pair[0], reverse=True)
        else:
            best, chosen = bound, cases
    return [own[0].row if own else NO_CELL for own in chosen]


def _branches(cases: Cases, ties: Sequence[tuple[int, list[int]]]) -> list[Cases]:
    """The cases under each value of one dial that their best rows dispute: that with the fewest."""
    disputed = [
        ({one.values[dial] for case in group for one in cases[case]}, dial, group)
        for dial, group in ties
        if len({cases[case][0].values[dial] for case in group if cases[case]}) > 1
    ]
    if not disputed:
        return []
    values, dial, group = min(disputed, key=lambda each: len(each[0]))
    children = {value: [*cases] for value in values}
    for case in group:
        for child in children.values():
            child[case] = []
        for one in cases[case]:
            children[one.values[dial]][case].append(one)
    return list(children.values())


def _bound(cases: Cases) -> list[float]:
    """The ranking's keys for each case's best row, and then those rows, for cell order."""
    firsts = [own[0] for own in cases if own]
    sound = [one.costs for one in firsts if one.costs[0] < inf]
    totals = [0.0] * len(firsts[0].costs)
    for costs in sound:  # `sum` rounds differently from Python 3.12 on
        totals = [total + cost for total, cost in zip(totals, costs, strict=True)]
    return [
        len(cases) - len(firsts),
        len(cases) - len(sound),
        max((costs[0] for costs in sound), default=0.0),
        *(round(total / len(cases), _PLACES) for total in totals),
        *(one.row for one in firsts),
    ]
