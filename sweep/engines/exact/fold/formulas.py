"""Values that hang on chance, as formulas; and their distribution, by variable elimination."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from operator import eq, gt, not_
from typing import Any

import numpy as np

from sweep.chance.objects import Instance
from sweep.engines.exact.budget import TERM, VISIT, Budget
from sweep.engines.exact.run.distributions import Options
from sweep.engines.exact.state.frozen import PLAIN, Freezer
from sweep.engines.exact.state.states import Codes, Group, States

_TRUTHS = bool, eq, gt, not_


class Unfoldable(Exception):
    """The stretch does something that a formula can't."""


class Formula:
    """A function of some operands, of which some may be formulas.

    With `chance`, the function gives each value that it may have, and the probability.
    """

    def __init__(self, function: Callable[..., Any], *operands: Any, chance: bool = False) -> None:
        self.function, self.operands, self.chance = function, operands, chance
        self.parts = list(dict.fromkeys(x for x in operands if isinstance(x, Formula)))
        self.depth: int = 1 + max((part.depth for part in self.parts), default=0)
        self.joint: dict[Formula, Formula] = {}  # so that `both` makes each only once

    def needs(self) -> list["Formula"]:
        return self.parts


def of(function: Callable[..., Any], *operands: Any) -> Any:
    """The function's value, or a formula for it if some operand is one."""
    if function is bool and getattr(operands[0], "function", None) in _TRUTHS:
        return operands[0]
    if any(isinstance(operand, Formula) for operand in operands):
        return Formula(function, *operands)
    return function(*operands)


def both(a: Any, b: Any) -> Any:
    """`a`, which is a truth or a count, if `b` is true."""
    if isinstance(a, Formula) and isinstance(b, Formula):
        return a.joint.setdefault(b, Formula(_if, a, b))
    return pick(b, a, False) if isinstance(a, Formula) or a not in (0, 1) else a and b


def _if(a: Any, b: Any) -> Any:
    return a if b else False


def pick(test: Any, a: Any, b: Any) -> Any:
    if isinstance(test, Formula) and a is not b:
        return Formula(lambda test, a, b: a if test else b, test, a, b)
    return a if test else b


def row(*parts: Any) -> tuple[Any, ...]:
    """The function of a formula for a tuple, which can be unpacked again."""
    return parts


def distribution(result: Any, checks: Sequence[Any], budget: Budget) -> Options:
    """The values of a formula. `checks` are worked out too, in case they fail.

    Each formula is a column. It is worked out as soon as it can be, once for each distinct input,
    and dropped after its last use. Rows that then agree merge before the next choice of chance.
    """
    if not isinstance(result, Formula):
        result = Formula(lambda value: value, result)
    order = _in_order([result, *(x for x in checks if isinstance(x, Formula))])
    users: dict[Formula, list[Formula]] = defaultdict(list)
    for formula in order:
        for part in formula.parts:
            users[part].append(formula)
    missing = Counter({formula: len(formula.parts) for formula in order})
    unused = Counter({formula: len(users[formula]) + (formula is result) for formula in order})
    table = _Table(budget, order)
    for first in (formula for formula in order if formula.chance or not formula.parts):
        for formula in (ready := [first]):
            table.add(formula)
            unused.subtract(formula.parts)
            table.drop(x for x in (formula, *formula.parts) if not unused[x])
            missing.subtract(users[formula])
            ready += [x for x in users[formula] if not (missing[x] or x.chance)]
    values, states = table.values[result], table.merged()
    codes = states.columns[table.names[result]].tolist()
    return [(values[code], prob) for code, prob in zip(codes, states.probs.tolist(), strict=True)]


def key_of(value: Any) -> Hashable:
    """Equal for values that the rules can't tell apart, so an instance must have no identity."""
    key: Hashable = (freezer := Freezer()).freeze(value)
    if any(type(box) is Instance and box.cls.compared is None for box in freezer.held):
        raise Unfoldable
    return key


def _in_order(roots: list[Formula]) -> list[Formula]:
    """Each after its parts. The deepest part goes first, so a running total is kept up to date."""
    order, seen = list[Formula](), set[Formula]()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        formula, done = stack.pop()
        if done:
            order.append(formula)
        elif formula not in seen:
            seen.add(formula)
            stack.append((formula, True))
            stack += [(x, False) for x in sorted(formula.needs(), key=lambda x: -x.depth)[::-1]]
    return order


class _Table:
    def __init__(self, budget: Budget, formulas: list[Formula]) -> None:
        self.budget = budget
        self.names: dict[Formula, Group] = {x: (str(at),) for at, x in enumerate(formulas)}
        self.values: dict[Formula, list[Any]] = {}
        self.states = States({}, np.ones(1), np.zeros(1, np.intp))

    def drop(self, formulas: Iterable[Formula]) -> None:
        for formula in formulas:
            del self.states.columns[self.names[formula]], self.values[formula]

    def merged(self) -> States:
        """A column that follows from the others can't tell rows apart, so is not looked at."""

        @cache
        def follows(formula: Formula, depth: int = 8) -> bool:
            known = (part in self.values or follows(part, depth - 1) for part in formula.parts)
            return depth > 0 and not formula.chance and all(known)

        telling = [self.names[formula] for formula in self.values if not follows(formula)]
        numbers, rows = self.states.numbered(telling, self.budget)
        merged = self.states.take(rows)
        merged.probs = np.bincount(numbers, self.states.probs).astype(np.float64)
        return merged

    def add(self, formula: Formula) -> None:
        budget, names = self.budget, self.names
        states = self.merged() if formula.chance else self.states
        budget.hold(len(states) if formula.chance else 0)
        groups = [names[part] for part in formula.parts]
        if len(groups) == 1:  # each of a column's values is in some row
            numbers, given = states.columns[groups[0]], {x: self.values[x] for x in formula.parts}
        else:
            numbers, rows = states.numbered(groups, budget)
            codes = {x: states.columns[names[x]][rows].tolist() for x in formula.parts}
            given = {x: list(map(self.values[x].__getitem__, codes[x])) for x in codes}
        size = max(map(len, given.values()), default=1)
        budget.spend(VISIT + size * TERM * (2 + len(formula.operands) // 2))
        operands = (given[x] if isinstance(x, Formula) else [x] * size for x in formula.operands)
        found = list(map(formula.function, *operands))
        if formula.chance:
            counts = np.array(list(map(len, found)))
            found, probs = [x for xs in found for x, _ in xs], [p for xs in found for _, p in xs]
            ends = np.cumsum(each := counts[numbers])
            budget.hold(int(ends[-1]) * (8 + len(states.columns)) // 16)  # which bounds the memory
            budget.spend(VISIT + len(found) * TERM + int(ends[-1]) * (8 + len(states.columns)) // 4)
            rows = np.repeat(np.arange(len(states)), each)
            numbers = (np.cumsum(counts)[numbers] - ends)[rows] + np.arange(len(rows))
            states = states.take(rows)
            states.probs *= np.array(probs)[numbers]
        self.values[formula], coded = self._coded(found)
        states.columns[names[formula]], self.states = coded[numbers], states

    def _coded(self, found: list[Any]) -> tuple[list[Any], Codes]:
        kinds, keys = set(map(type, found)), list[Hashable](found)
        if not (kinds <= PLAIN or kinds == {bool}):
            self.budget.spend(len(found) * 3 * TERM)
            keys = list(map(key_of, found))
        distinct = dict(zip(keys, found, strict=True))
        codes = {key: code for code, key in enumerate(distinct)}
        narrow = np.min_scalar_type(len(codes))  # since rows are copied at each choice
        return list(distinct.values()), np.array([codes[key] for key in keys], narrow)
