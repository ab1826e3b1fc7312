"""A hand as unknowns: how many show each face, or else the face in each place."""

from collections.abc import Sequence
from functools import partial
from math import comb
from operator import itemgetter, sub
from typing import Any, NamedTuple

from sweep.engines.exact.budget import Budget
from sweep.engines.exact.fold.formulas import Formula, of
from sweep.engines.exact.run.distributions import Options, lowest


class Entry(NamedTuple):
    """An item that comes so many times in a row, and never more than `most`."""

    item: Any
    times: Any = True
    most: int = 1


class Hand:
    """n dice, or without `replace` n tokens. `kinds` are in order, and weigh `whole` in all.

    Its unknowns are of the sort that is first asked for.
    """

    def __init__(
        self, budget: Budget, kinds: Sequence[tuple[Any, Any]], whole: int, n: int, replace: bool
    ) -> None:
        self.budget, self.kinds, self.n, self.replace = budget, kinds, n, replace
        self.left: Any = n  # of the dice, and of the weight, that no count has taken yet
        self.weight: Any = whole
        self.found: list[Entry] = []

    def entries(self) -> list[Entry]:
        for face, weight in () if self.found else self.kinds:
            most = self.n if self.replace or isinstance(weight, Formula) else min(self.n, weight)
            self.found.append(Entry(face, _Count(self, weight), most))
        return self.found

    def place(self, reverse: bool) -> None:
        """If it is not too late, roll the dice in turn from the lowest, or the highest."""
        if self.found or not self.replace:
            return
        kinds = self.kinds[:: -1 if reverse else 1]
        run: Any = -1, 1
        for left in range(self.n, 0, -1):
            run = Formula(partial(self._next, kinds, left), run, chance=True)
            self.found.append(Entry(of(lambda run: kinds[run[0]][0], run)))
        self.found = self.found[:: -1 if reverse else 1]

    def _next(self, kinds: Sequence[tuple[Any, int]], left: int, run: tuple[int, int]) -> Options:
        """A run is a face's number, and how many dice from here on show it."""
        at, length = run
        if length > 1:
            return [((at, length - 1), 1.0)]
        later = list(enumerate(map(itemgetter(1), kinds)))[at + 1 :]
        return [((face, k), share) for (face, k, _), share in lowest(self.budget, later, left)]


class _Count(Formula):
    """How many show one face. The faces take their shares in the order that they are needed."""

    def __init__(self, hand: Hand, weight: Any) -> None:
        super().__init__(_shares, chance=True)
        self.hand, self.weight = hand, weight

    def needs(self) -> list[Formula]:
        hand, weight = self.hand, self.weight
        super().__init__(_shares, hand.left, weight, hand.weight, hand.replace, chance=True)
        hand.left, hand.weight = of(sub, hand.left, self), of(sub, hand.weight, weight)
        return self.parts


def _shares(n: int, weight: int, whole: int, replace: bool) -> Options:
    rest = whole - weight
    if replace:
        ways, every = [comb(n, k) * weight**k * rest ** (n - k) for k in range(n + 1)], whole**n
    else:
        ways, every = [comb(weight, k) * comb(rest, n - k) for k in range(n + 1)], comb(whole, n)
    return [(k, count / every) for k, count in enumerate(ways) if count]
