"""Plain arithmetic over whole columns. Only a short cut: it gives Python's answer, or none.

Whole numbers stay below 2**53, where int64, float64 and Python all agree. A row that leaves that
range, or divides by zero, is marked unsure, and goes to the rules' own evaluator.
"""

import ast
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.config.space.grid import Grid
from sweep.rules.parse import Expression
from sweep.stats.groups import Indexes

EXACT_IN_FLOAT = 2**53

_OPERATORS: dict[type | str, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.true_divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.remainder,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    "_min": np.minimum,
    "_max": np.maximum,
    "_floor": np.floor,
    "_ceil": np.ceil,
    "_round": np.rint,
    "_int": np.trunc,
}
_DTYPES = {bool: np.bool_, int: np.int64, float: np.float64}


class _Declined(Exception):
    """The expression is more than plain arithmetic."""


def arithmetic(expression: Expression, rows: Grid) -> tuple[list[Any], Indexes, Indexes] | None:
    """The expression's distinct values, each row's position among them, and the unsure rows."""
    work = _Arithmetic(rows)
    try:
        with np.errstate(all="ignore"):
            values = np.broadcast_to(work.value(expression.core.body), rows.count)
    except _Declined:
        return None
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct.tolist(), codes, np.flatnonzero(work.unsure)


class _Arithmetic:
    def __init__(self, rows: Grid) -> None:
        self.rows = rows
        self.unsure = np.zeros(rows.count, np.bool_)

    def value(self, node: ast.expr) -> NDArray[Any]:
        match node:
            case ast.Constant(value=value):
                return _array((value,))
            case ast.Name(id=name) if name in self.rows.columns:
                column = self.rows.columns[name]
                return _array(column.values)[column.codes]
            case ast.Name(id=name):
                return _array((self.rows.constants[name],))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -self.number(operand)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return np.asarray(self.value(operand) == 0)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return self.binary(type(op), self.number(left), self.number(right))
            case ast.Compare(left=left, ops=ops, comparators=rest):
                sides = [self.value(side) for side in (left, *rest)]
                if all(type(op) in _OPERATORS for op in ops):
                    tests = (_OPERATORS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops))
                    return np.asarray(reduce(np.logical_and, tests))
            case ast.BoolOp(op=op, values=parts):
                sides = self.alike(parts)
                if sides[0].dtype.kind == "b":
                    return reduce(_OPERATORS[type(op)], sides)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return np.where(self.value(test) != 0, *self.alike([body, orelse]))
            case ast.Call(func=ast.Name(id="_min" | "_max" as name), args=[_, _, *_], keywords=[]):
                return reduce(_OPERATORS[name], self.alike(node.args))
            case ast.Call(
                func=ast.Name(id="_sum"), args=[ast.List(items) | ast.Tuple(items)], keywords=[]
            ) if items:
                terms = list(map(self.number, items))
                if all(term.dtype.kind == "i" for term in terms):
                    return reduce(partial(self.binary, ast.Add), terms)
            case ast.Call(func=ast.Name(id="_abs"), args=[operand]):
                return np.asarray(np.abs(self.number(operand)))
            case ast.Call(
                func=ast.Name(id="_floor" | "_ceil" | "_round" | "_int" as name),
                args=[x],
                keywords=[],
            ):
                return self.checked(_OPERATORS[name](self.number(x) + 0.0)).astype(np.int64)
        raise _Declined

    def number(self, node: ast.expr) -> NDArray[Any]:
        value = self.value(node)
        return value.astype(np.int64) if value.dtype.kind == "b" else value

    def alike(self, nodes: list[ast.expr]) -> list[NDArray[Any]]:
        """Values among which Python would pick one, keeping its type."""
        values = [self.value(node) for node in nodes]
        if len({value.dtype for value in values}) > 1:
            raise _Declined
        return values

    def binary(self, op: type, left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
        if op in (ast.FloorDiv, ast.Mod) and "f" in (left.dtype.kind, right.dtype.kind):
            raise _Declined
        if op in (ast.Div, ast.FloorDiv, ast.Mod):
            self.unsure |= right == 0
        if op is ast.Mult:
            self.checked(left * (right + 0.0))  # in floats, which don't wrap round
        return self.checked(_OPERATORS[op](left, right))

    def checked(self, values: NDArray[Any]) -> NDArray[Any]:
        self.unsure |= ~(np.abs(values) < EXACT_IN_FLOAT)
        return values


def _array(values: tuple[Any, ...]) -> NDArray[Any]:
    kinds = set(map(type, values))
    if len(kinds) != 1 or not kinds <= _DTYPES.keys() or max(map(abs, values)) >= EXACT_IN_FLOAT:
        raise _Declined
    return np.array(values, _DTYPES[kinds.pop()])
