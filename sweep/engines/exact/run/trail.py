"""Enumerates chance by replay: a depth-first search that reruns a line for each outcome."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from sweep.chance.bag import Bag
from sweep.chance.dice import Chance, Question, Undecided
from sweep.chance.nesting import guard_size
from sweep.chance.tokens import token_order
from sweep.engines.exact.budget import ITEM, RUN, TERM, Budget, OutOfWork
from sweep.engines.exact.run import distributions
from sweep.engines.exact.run.distributions import Options
from sweep.engines.exact.state.frozen import PLAIN
from sweep.engines.exact.state.identities import is_value
from sweep.engines.interface import Declined, OnlySampled
from sweep.errors import RuleError

# After this many runs, a line is abandoned if it is on course to need twice the budget.
LOOK_AHEAD = 50_000


class Choices(Chance):
    """A source of chance that repeats the choices in `trail`, then takes each first option.

    `weight` is the probability of this run's choices so far. Distributions of rolls and draws are
    cached across cells, but each cell is charged once for each that it uses. So whether a cell fits
    the budget never depends on which cells came before it.
    """

    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self.budget = budget
        self.trail: list[list[Any]] = []  # each choice's options, and which is taken
        self.position = 0
        self.weight = 1.0
        self.known: dict[Hashable, tuple[Options, int]] = {}
        self.paid: set[Hashable] = set()
        self.used: dict[Hashable, int] = {}  # the odds that this line used, and their prices
        self.fees = self.runs = 0

    def begin(self) -> None:
        self.trail, self.weight, self.used = [], 1.0, {}
        self.position = self.fees = self.runs = 0

    def again(self) -> bool:
        """Move on to the next run, if there is one."""
        trail = self.trail
        self.position, self.weight = 0, 1.0
        self.runs += 1
        if self.runs == LOOK_AHEAD and self.runs * RUN > 2 * self._done() * self.budget.whole:
            raise OutOfWork
        while trail:
            last = trail[-1]
            last[1] += 1
            if last[1] < len(last[0]):
                return True
            trail.pop()
        return False

    def _done(self) -> float:
        """An estimate of the share of runs that are done, supposing a balanced search tree."""
        done = 1.0
        for options, taken in reversed(self.trail):
            done = (taken + done) / len(options)
        return done

    def choose(self, options_of: Callable[..., Options], *args: Any) -> Any:
        if self.position == len(self.trail):
            options = options_of(*args)
            self.budget.foresee(len(options) * RUN)
            self.trail.append([options, 0])
        options, taken = self.trail[self.position]
        value, share = options[taken]
        self.position += 1
        self.weight *= share
        return value

    def pay(self, key: Hashable, price: int) -> None:
        self.used[key] = price
        if key not in self.paid:
            self.paid.add(key)
            self.fees += price
            self.budget.spend(price)

    def _worked_out(
        self, odds_of: Callable[..., Options], kinds: Sequence[Any], *args: Any
    ) -> Options:
        key = odds_of, repr(kinds), args  # repr keeps 1, 1.0 and True apart
        if key not in self.known:
            before = self.budget.left
            self.known[key] = odds_of(self.budget, kinds, *args), before - self.budget.left
            self.budget.left = before
        options, price = self.known[key]
        self.pay(key, price)
        return options

    def _positions(self, items: Sequence[Any]) -> Options:
        """One position for each distinct item. Containers are told apart by identity."""
        if isinstance(items, range):
            self.budget.hold(len(items))
            return [(at, 1 / len(items)) for at in range(len(items))]
        self.budget.spend(len(items) * ITEM)
        firsts: dict[Any, int] = {}
        counts = Counter(firsts.setdefault(identity(x), at) for at, x in enumerate(items))
        return [(at, count / len(items)) for at, count in counts.items()]

    def _sorted_dice(
        self, odds_of: Callable[..., Options], faces: Sequence[Any], *args: Any
    ) -> Any:
        """The odds for several dice, or the one option None if they must be rolled one by one."""
        if isinstance(faces, range):
            self.budget.hold(len(faces))
        self.budget.spend(len(faces) * 2 * TERM)
        try:
            kinds = list(Counter(sorted(faces, key=token_order)).items())
        except RuleError:
            return [(None, 1.0)]
        # Equal faces that differ, such as 1 and 1.0, stay in the order that they were rolled.
        if len(set(map(repr, faces))) > len(kinds):
            return [(None, 1.0)]
        return self._worked_out(odds_of, kinds, *args)

    def _face(self, faces: Sequence[Any]) -> Any:
        return faces[self.choose(self._sides, faces)]

    def _sides(self, faces: Sequence[Any]) -> Options:
        return self._positions(faces)

    def _happens(self, p: float) -> bool:
        return bool(self.choose(list, ((True, p), (False, 1 - p)))) if 0 < p < 1 else p == 1

    def _chosen(self, question: Question) -> int:
        if question.games is None:
            raise Undecided
        raise OnlySampled("a player that thinks can only be sampled")

    def _fraction(self) -> float:
        raise Declined("exact can't follow a random number with a fraction; use chance() or die()")

    def _total(self, n: int, faces: Sequence[Any], kept: range) -> Any:
        total = self.choose(self._sorted_dice, distributions.totals, faces, n, kept)
        return super()._total(n, faces, kept) if total is None else total

    def _pool(self, n: int, faces: Sequence[Any]) -> list[Any]:
        rolled = self.choose(self._pools, faces, n)
        if rolled is None:
            return sorted([self._face(faces) for _ in range(n)], key=token_order)
        return list(rolled)

    def _pools(self, faces: Sequence[Any], n: int) -> Any:
        return self._sorted_dice(distributions.pools, faces, n)

    def lowest(self, n: int, faces: Sequence[Any]) -> tuple[Any, int, int]:
        """Roll n dice only so far as to see the lowest: see `distributions.lowest`."""
        return self.choose(self._sorted_dice, distributions.lowest, faces, n)  # type: ignore[no-any-return]

    def foresee_orders(self, counts: Iterable[int]) -> None:
        """Fail now if the line can't be run for every order of cards that have these counts."""
        if self.position == len(self.trail):
            orders, work = orders_of(counts, self.budget.most)
            self.budget.hold(orders)
            self.budget.foresee(work)

    def _shuffle(self, items: list[Any]) -> list[Any]:
        if self.position == len(self.trail):
            self.foresee_orders(Counter(map(identity, items)).values())
        self.budget.spend(len(items) * ITEM * 4)
        return [items.pop(self.choose(self._positions, items)) for _ in range(len(items))]

    def _draws(self, bag: Bag, n: int) -> Options:
        kinds = bag.items_in_order()
        self.budget.spend(len(kinds) * ITEM)
        if n == 1:
            return [((token,), count / bag.size) for token, count in kinds]
        return self._worked_out(distributions.draws, kinds, n)

    def _draw(self, bag: Bag, n: int) -> list[Any]:
        drawn = self.choose(self._draws, bag, n)
        for token in drawn:
            bag.remove(token)
        return list(drawn)


def orders_of(counts: Iterable[int], most: int) -> tuple[int, int]:
    """The orders of cards that have these counts, and the work of running them; or over `most`."""
    orders, length = 1, 0
    for copies in (copies for count in counts for copies in range(1, count + 1)):
        length += 1
        if (orders := orders * length // copies) > most:
            break
    return orders, orders * (RUN + length * ITEM * 4)


def identity(item: Any) -> Any:
    kind = type(item)
    if kind in PLAIN:
        return item
    if kind is tuple and guard_size(item) is item:
        return kind, *map(identity, item)
    if is_value(item) and guard_size(item) is item:
        parts = item if isinstance(item, tuple) else item.attributes.values()
        return item.cls.number, *map(identity, parts)
    return kind, repr(item) if kind in (bool, float) else id(item)
