"""Conditions. Where types settle a test of a value's class, the other arm is never compiled.

So a switch over many classes costs only those that can get there.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sweep.engines.native.compiler.class_forms import Wanted, is_a, split
from sweep.engines.native.compiler.codegen import UNREACHED, Codegen, Named, Result, emit
from sweep.engines.native.compiler.types import Value
from sweep.rules.core import callee, is_global

FAILURES = ("_fail", "_raise")


class Arm(NamedTuple):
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


def branch(gen: Codegen, test: ast.expr) -> tuple[Arm, Arm]:
    """Jump on a condition, to the first arm if it holds."""
    labels = gen.out.label(), gen.out.label()
    if not (found := _class_test(test)):
        gen.test(test, *labels)
        return Arm(labels[0]), Arm(labels[1])
    node, wanted, negated = found
    value = gen.value(node)
    # Within one expression, only a call can set a variable, and only a global.
    name = node.id if isinstance(node, ast.Name) and not is_global(node.id) else ""
    gen.out.branch(is_a(gen, value, wanted), *labels)
    yes, no = (
        Arm(label, bool(known.kinds), name, Value(value.ref, known))
        for label, known in zip(labels, split(value.type, wanted), strict=True)
    )
    return (no, yes) if negated else (yes, no)


@contextmanager
def _knowing(gen: Codegen, arm: Arm) -> Iterator[None]:
    if not arm.name or isinstance(arm.value.ref, int):
        yield
        return
    before, gen.scope[arm.name] = (
        gen.scope[arm.name],
        Named(gen.out.slot(arm.value.ref), arm.value.type),
    )
    yield
    gen.scope[arm.name] = before


@emit.register
def _conditional(node: ast.IfExp, gen: Codegen) -> Result:
    arms = list(zip(branch(gen, node.test), (node.body, node.orelse), strict=True))
    live = [(arm, part) for arm, part in arms if arm.possible and callee(part) not in FAILURES]
    for arm, part in arms:
        if (arm, part) not in live:
            gen.out.place(arm.label)
            emit(part, gen) if arm.possible else gen.trap()

    def taken(arm: Arm, part: ast.expr) -> Result:
        with _knowing(gen, arm):
            return emit(part, gen)

    def settled(arm: Arm, part: ast.expr) -> Callable[[], Value]:
        return lambda: gen.settled(taken(arm, part))

    if len(live) != 1:
        return gen.merge(*((arm.label, settled(arm, part)) for arm, part in live))
    gen.out.place(live[0][0].label)
    return taken(*live[0])  # which may be an iterator
