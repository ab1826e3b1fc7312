"""How far a `require` rule is from holding, which leads the way to the few cells that pass it."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from sweep.config.space.expand import evaluated
from sweep.config.space.grid import Grid
from sweep.errors import ConfigError
from sweep.rules.parse import Expression, parse_expression
from sweep.rules.syntax.snippet import Snippet
from sweep.stats.bins import Floats

# Whether each test is broken by a left side that is too great, and by one that is too small.
_BROKEN_BY = {
    ast.Eq: (True, True),
    ast.Lt: (True, False),
    ast.LtE: (True, False),
    ast.Gt: (False, True),
    ast.GtE: (False, True),
}
_LARGE = 1e100


class Distance:
    """The sum of the gaps in a rule's comparisons. For any other kind of rule it is 0."""

    def __init__(self, rule: Expression) -> None:
        self._tests: list[tuple[Expression, Expression, bool, bool]] = []
        for test in _comparisons(rule.tree.body):
            with suppress(ConfigError):
                texts = map(ast.unparse, [test.left, *test.comparators])
                sides = [parse_expression(Snippet(text), rule.reads) for text in texts]
                for (left, right), op in zip(pairwise(sides), test.ops, strict=True):
                    if type(op) in _BROKEN_BY:
                        self._tests.append((left, right, *_BROKEN_BY[type(op)]))

    def of(self, grid: Grid) -> Floats:
        total = np.zeros(grid.count)
        for left, right, if_great, if_small in self._tests:
            gap = np.nan_to_num(_numbers(left, grid) - _numbers(right, grid))
            total += np.maximum(gap * if_great, -gap * if_small)
        return total


def _comparisons(node: ast.expr) -> Iterator[ast.Compare]:
    if isinstance(node, ast.Compare):
        yield node
    elif isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        for part in node.values:
            yield from _comparisons(part)


def _numbers(side: Expression, grid: Grid) -> Floats:
    column = evaluated(side, grid, _number)
    return np.array(list(map(_number, column.values)), np.float64)[column.codes]


def _number(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and abs(value) < _LARGE else np.nan
