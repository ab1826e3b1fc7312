"""How large a number the rules can pay, in games that were not followed far enough to pay it.

`gold += 10**30 if rooms >= 100 else 0` shows in none of the first 1 - 1e-15 of games, and still
moves the mean. So each record is sized from the numbers that can go into it, whatever the tests on
the way. This is an estimate: too large a one only makes exact follow the game further.
"""

import ast
from collections import defaultdict
from collections.abc import Mapping
from sys import float_info
from typing import Any, NamedTuple

from sweep.rules.analysis.summaries import Analysis, changed_by
from sweep.rules.core import builtin, callee

LARGEST = float_info.max
_ANY_ITEM = "#item"  # stands for all that is ever put in a container
_SCALING = ast.Mult, ast.Div, ast.Pow, ast.LShift
# These give a truth, a position or a count, whatever they are given.
_COUNTING = {"_all", "_any", "_bool", "_chance", "_count", "_has", "_index", "_isa", "_len"}


class Prize(NamedTuple):
    """If it `compounds`, by a power or by multiplying over and over, `size` is no ceiling."""

    size: float
    compounds: bool


def prize_of(analysis: Analysis, inputs: Mapping[str, Any], name: str) -> Prize:
    sizes = _Sizes(analysis, inputs)
    try:
        return Prize(sizes.named(name), sizes.compounds)
    except RecursionError:
        return Prize(0.0, True)


class _Sizes:
    """A variable, a function's result or an item is as large as anything that it is ever given."""

    def __init__(self, analysis: Analysis, inputs: Mapping[str, Any]) -> None:
        self.inputs, self.functions = inputs, analysis.functions
        self.given: dict[str, list[ast.AST]] = defaultdict(list)
        self.tested: dict[str, list[ast.AST]] = defaultdict(list)
        self.known: dict[str, float] = {}
        self.open: dict[str, int] = {}  # the names being sized, and `products` as each was begun
        self.products, self.compounds = 0, False
        for statement in analysis.core.body:
            for node in ast.walk(statement):
                self._note(node, getattr(statement, "name", ""))

    def _note(self, node: ast.AST, function: str) -> None:
        match node:
            case ast.Assign([to], value) | ast.For(to, value) | ast.comprehension(to, value):
                self._give(to, value)
            case ast.AugAssign(to, op, value):
                self._give(to, ast.BinOp(to, op, value))
                self.compounds |= isinstance(to, ast.Subscript) and isinstance(op, _SCALING)
            case ast.Compare(left, _, rest):
                for side in (left, *rest):
                    self.tested[getattr(side, "id", "#")] += [left, *rest]
            case ast.Return(ast.expr() as value):
                self.given[function].append(value)
            case ast.Call(called, args):
                own = self.functions.get(callee(node))
                if isinstance(code := own.node if own else called, (ast.FunctionDef, ast.Lambda)):
                    for param, arg in zip(code.args.args, args, strict=False):
                        self.given[param.arg].append(arg)
                elif changed_by(node):
                    self.given[_ANY_ITEM] += args[1:]

    def _give(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, (ast.Name, ast.Subscript)):
            self.given[target.id if isinstance(target, ast.Name) else _ANY_ITEM].append(value)
        else:
            for part in ast.iter_child_nodes(target):
                if isinstance(part, ast.expr):
                    self._give(part, value)

    def named(self, name: str) -> float:
        if name in self.open:
            self.compounds |= self.products > self.open[name] and name != _ANY_ITEM
            return 1.0
        if name not in self.known:
            self.open[name] = self.products
            sizes = [_largest(self.inputs.get(name)), *map(self.size, self.given[name])]
            self.known[name] = max(sizes)
            del self.open[name]
        return self.known[name]

    def size(self, node: ast.AST) -> float:
        match node:
            case ast.Constant(value):
                return _largest(value)
            case ast.Name(name):
                return self.named(name)
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return 1.0
            case ast.IfExp(_, one, other):
                return max(self.size(one), self.size(other))
            case ast.BinOp(left, op, right):
                return min(self._operated(left, op, right), LARGEST)
            case ast.Subscript(items):
                return max(self.size(items), self.named(_ANY_ITEM))
        if (name := callee(node)) in _COUNTING:
            return 1.0
        if name in self.functions:
            return self.named(name)
        self.compounds |= name in ("_exp", "_tan")
        parts = [*map(self.size, ast.iter_child_nodes(node))]
        return max([1.0, *parts, self.named(_ANY_ITEM) if builtin(node) else 1.0])

    def _operated(self, left: ast.expr, op: ast.operator, right: ast.expr) -> float:
        scales = isinstance(op, _SCALING) or ast.unparse(left) == ast.unparse(right)
        if (
            isinstance(op, ast.Pow)
            and 0 < self._constant(left) <= 1
            and isinstance(right, ast.Name)
        ):
            return 1.0  # a discount
        self.products += scales
        a, b = self.size(left), self.size(right)
        self.products -= scales
        if isinstance(op, ast.Mult):
            return a * b
        if isinstance(op, (ast.Div, ast.FloorDiv)) and (divisor := self._constant(right)):
            return a / divisor
        if isinstance(op, (ast.Pow, ast.LShift)):
            if not self._constant(right):
                # It may start to count only at a number that it holds, or is tested against.
                own = list(ast.walk(right))
                tests = (x for name in own for x in self.tested.get(getattr(name, "id", ""), ()))
                self.compounds, b = True, max(map(self._constant, (*own, *tests)))
            self.compounds |= not self._constant(left) and b > 2
            try:
                return float(a**b) if isinstance(op, ast.Pow) else a * 2.0**b
            except OverflowError:
                return LARGEST
        return b if isinstance(op, ast.Mod) else max(a, b)

    def _constant(self, node: ast.AST) -> float:
        """The size of a number that never varies, or else 0."""
        if isinstance(node, ast.Name) and len(given := self.given[node.id]) < 2:
            value = getattr(given[0], "value", None) if given else self.inputs.get(node.id)
        else:
            value = getattr(node, "value", None)
        return float(min(abs(value), LARGEST)) if isinstance(value, (int, float)) else 0.0


def _largest(value: Any) -> float:
    """Of the finite numbers in a value, and 1."""
    if isinstance(value, (int, float)):
        return max(1.0, float(min(abs(value), LARGEST))) if abs(value) < float("inf") else 1.0
    parts = (*value, *value.values()) if isinstance(value, dict) else value
    return max(map(_largest, parts), default=1.0) if isinstance(parts, (list, tuple)) else 1.0
