"""Conditions. Where types settle a test of a value's class, the other way is never compiled.

So a switch over many classes costs only those that can get there.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sweep.engines.native.compiler.classes import Wanted, is_a, split
from sweep.engines.native.compiler.codegen import UNREACHED, Codegen, Named, Result, emit
from sweep.engines.native.compiler.types import Value
from sweep.rules.core import callee, is_global

FAILURES = ("_fail", "_raise")


class Way(NamedTuple):
    """One outcome of a test. Where it is taken, the variable `name` is known to be `value`."""

    label: str
    possible: bool = True
    name: str = ""
    value: Value = UNREACHED


def _class_test(node: ast.expr) -> tuple[ast.expr, Wanted, bool] | None:
    """The value that a condition tests, what for, and whether it is negated."""
    match node:
        case ast.Call(ast.Name("_isa"), [value, wanted]):
            return value, ast.literal_eval(wanted), False
        case ast.Compare(value, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
            return value, ("None",), isinstance(op, ast.IsNot)
        case ast.UnaryOp(ast.Not(), operand) if found := _class_test(operand):
            return found[0], found[1], not found[2]
    return None


def branch(at: Codegen, test: ast.expr) -> tuple[Way, Way]:
    """Jump on a condition, to the first way if it holds."""
    labels = at.out.label(), at.out.label()
    if not (found := _class_test(test)):
        at.test(test, *labels)
        return Way(labels[0]), Way(labels[1])
    node, wanted, negated = found
    value = at.value(node)
    # Within one expression, only a call can set a variable, and only a global.
    name = node.id if isinstance(node, ast.Name) and not is_global(node.id) else ""
    at.out.branch(is_a(at, value, wanted), *labels)
    yes, no = (
        Way(label, bool(known.kinds), name, Value(value.ref, known))
        for label, known in zip(labels, split(value.type, wanted), strict=True)
    )
    return (no, yes) if negated else (yes, no)


@contextmanager
def _knowing(at: Codegen, way: Way) -> Iterator[None]:
    if not way.name or isinstance(way.value.ref, int):
        yield
        return
    before, at.scope[way.name] = (
        at.scope[way.name],
        Named(at.out.slot(way.value.ref), way.value.type),
    )
    yield
    at.scope[way.name] = before


@emit.register
def _conditional(node: ast.IfExp, at: Codegen) -> Result:
    ways = list(zip(branch(at, node.test), (node.body, node.orelse), strict=True))
    live = [(way, part) for way, part in ways if way.possible and callee(part) not in FAILURES]
    for way, part in ways:
        if (way, part) not in live:
            at.out.place(way.label)
            at.trap()

    def taken(way: Way, part: ast.expr) -> Result:
        with _knowing(at, way):
            return emit(part, at)

    def settled(way: Way, part: ast.expr) -> Callable[[], Value]:
        return lambda: at.settled(taken(way, part))

    if len(live) != 1:
        return at.merge(*((way.label, settled(way, part)) for way, part in live))
    at.out.place(live[0][0].label)
    return taken(*live[0])  # which may be an iterator
