"""Expressions other than calls. Most stay as they are, unless a class has a say in them.

a + b         ->  Card___add__(a, b) if _isa(a, (CARD,)) else a + b
random() < p  ->  chance(p)
"""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from sweep.rules.core import call, callee, constant, free_of_steps, load
from sweep.rules.lower.dispatch.builtin_calls import truth
from sweep.rules.lower.dispatch.calls import call_library
from sweep.rules.lower.dispatch.class_flow import ONLY_PLAIN, PLAIN, Classes, ClassFlow
from sweep.rules.lower.dispatch.equality import MEMBERS, bare
from sweep.rules.lower.dispatch.members import conditional, item_target
from sweep.rules.lower.dispatch.walking import (
    as_iterable,
    as_set,
    by_special,
    is_setlike,
    items_iterate,
    iterates,
    iteration_kind,
    lazily,
    looped,
)
from sweep.rules.syntax.subset import OPERATORS, ORDERS

SPECIAL = OPERATORS | ORDERS | {ast.UAdd: "pos", ast.USub: "neg"}
_MIRRORED = {ast.Lt: "__gt__", ast.LtE: "__ge__", ast.Gt: "__lt__", ast.GtE: "__le__"}
_OF_SETS = ast.Sub, ast.BitAnd, ast.BitOr, ast.BitXor
_BELOW = {ast.Lt: True, ast.LtE: True, ast.Gt: False, ast.GtE: False}


def special_name(op: ast.AST, prefix: str = "") -> str:
    return f"__{prefix}{SPECIAL.get(type(op), '')}__"


def condition(flow: ClassFlow, node: ast.expr) -> ast.expr:
    """A condition, of which only the truth is used."""
    if isinstance(node, ast.BoolOp):
        return ast.copy_location(
            ast.BoolOp(node.op, list(map(partial(condition, flow), node.values))), node
        )
    return truth(flow, flow.visit(node))


def visit_bool_op(flow: ClassFlow, node: ast.BoolOp) -> ast.expr:
    values = list(map(flow.visit, node.values))
    classes = Classes().union(*map(flow.of, values))
    if not any(number and flow.program.classes[number].own_truth for number in classes):
        return flow.typed(ast.copy_location(ast.BoolOp(node.op, values), node), classes)
    found = values.pop()
    for value in reversed(values):

        def body(name: ast.expr, rest: ast.expr = found) -> ast.expr:
            sides = (flow.visit(name), rest)[:: 1 if isinstance(node.op, ast.Or) else -1]
            whole = ast.copy_location(ast.IfExp(condition(flow, name), *sides), node)
            return flow.typed(whole, classes)

        found = flow.let([value], body)
    return found


def visit_if_exp(flow: ClassFlow, node: ast.IfExp) -> ast.expr:
    test, one, other = condition(flow, node.test), flow.visit(node.body), flow.visit(node.orelse)
    classes = flow.of(one) | flow.of(other)
    if callee(node.test) == "_unset":
        classes = flow.of(one) | flow.of(other) - {flow.program.absent.number}
    return flow.typed(ast.copy_location(ast.IfExp(test, one, other), node), classes)


def visit_unary_op(flow: ClassFlow, node: ast.UnaryOp) -> ast.expr:
    def plain(value: ast.expr) -> ast.expr:
        return ast.copy_location(ast.UnaryOp(node.op, bare(flow, value, MEMBERS)), node)

    if isinstance(node.op, ast.Not):
        return plain(condition(flow, node.operand))
    return by_special(flow, flow.visit(node.operand), (special_name(node.op),), plain)


def visit_bin_op(flow: ClassFlow, node: ast.BinOp) -> ast.expr:
    def plain(left: ast.expr, right: ast.expr) -> ast.expr:
        sides = [bare(flow, left), bare(flow, right)]
        if isinstance(node.op, _OF_SETS) and any(map(partial(is_setlike, flow), sides)):
            sides = [call("_set", x, looped(flow, x)) for x in sides]
        return ast.copy_location(ast.BinOp(sides[0], node.op, sides[1]), node)

    names = special_name(node.op), special_name(node.op, "r")
    return binary(flow, flow.visit(node.left), node.right, names, plain)


def binary(
    flow: ClassFlow,
    left: ast.expr,
    right: ast.expr,
    names: tuple[str, str],
    plain: Callable[[ast.expr, ast.expr], ast.expr],
) -> ast.expr:
    """The written left side's method, or else the right side's, or else `plain` of both."""
    if not flow.defined(names[1]) and names[1] != "__rmul__":  # which a deque has
        return by_special(flow, left, names[:1], lambda x, y: plain(x, flow.visit(y)), right)

    def body(one: ast.expr, other: ast.expr) -> ast.expr:
        def write(children: tuple[int, ...], x: ast.expr) -> ast.expr:
            if not children:
                return in_turn(x, other)
            first = by_special(flow, flow.visit(other), names[1:], lambda y, _: y, x)
            test = call("_isa", x, other, constant(children))
            return conditional(flow, test, first, in_turn(x, other))

        heirs = _heirs(flow, flow.of(flow.visit(other)), names[1])
        return flow.switch(flow.visit(one), lambda number: heirs.get(number, ()), write)

    def in_turn(one: ast.expr, other: ast.expr) -> ast.expr:
        def mirrored(*_: ast.expr) -> ast.expr:
            return by_special(
                flow, flow.visit(other), names[1:], lambda y, x: plain(flow.visit(x), y), one
            )

        return by_special(flow, flow.visit(one), names[:1], mirrored, other)

    sides = [left, flow.visit(right)]
    if any(flow.has_special(x, *names) for x in sides):
        return flow.let(sides, body)
    return plain(*sides)


def _heirs(flow: ClassFlow, classes: Classes, mirror: str) -> dict[int, tuple[int, ...]]:
    """For each parent, those of its children that Python asks first when they are on the right."""
    found: dict[int, tuple[int, ...]] = {}
    for number in sorted(classes):
        owner, method = flow.program.owners.get(number), flow.special(number, mirror)
        for parent in list(owner.lineage)[1:] if owner and method else ():
            if mirror in _MIRRORED.values() or parent.method(mirror) != method:
                found[parent.cls.number] = (*found.get(parent.cls.number, ()), number)
    return found


def visit_compare(flow: ClassFlow, node: ast.Compare) -> ast.expr:
    if len(node.ops) > 1:
        first, *rest = (bare(flow, flow.visit(x)) for x in (node.left, *node.comparators))
        return ast.copy_location(ast.Compare(first, node.ops, rest), node)
    (op,), (right,) = node.ops, node.comparators

    def plain(left: ast.expr, other: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Compare(left, [op], [other]), node)

    def compared(*sides: ast.expr) -> ast.expr:
        ordered = type(op) in _BELOW  # the engines know what a member equals
        kinds = (*MEMBERS, "set") if ordered else ("set",)
        return plain(*(as_set(flow, bare(flow, side, kinds)) for side in sides))

    def negated(value: ast.expr, wanted: bool) -> ast.expr:
        return ast.copy_location(ast.UnaryOp(ast.Not(), value), node) if wanted else value

    if type(op) in _BELOW and (found := as_chance(flow, node.left, _BELOW[type(op)], right)):
        return found
    left = flow.visit(node.left)
    if isinstance(op, (ast.Is, ast.IsNot)) and not _is_none(right):
        if _is_none(node.left):
            return plain(flow.visit(right), left)
        return negated(identical(flow, left, flow.visit(right), node), isinstance(op, ast.IsNot))
    if not isinstance(op, (ast.In, ast.NotIn)):
        names = special_name(op), _MIRRORED.get(type(op), "")
        return binary(flow, left, right, names, compared)
    items = flow.visit(right)
    items = call("_list", items, items) if callee(items) == "_items" else items
    if not any(flow.special(n, "__contains__") or iterates(flow, n) for n in flow.of(items)):
        return plain(left, items)

    def body(item: ast.expr, within: ast.expr) -> ast.expr:
        def searched(x: ast.expr, item: ast.expr) -> ast.expr:
            def write(lazy: bool, name: ast.expr) -> ast.expr:
                inside = lazily(flow, flow.visit(name)) if lazy else flow.visit(name)
                return ast.copy_location(ast.Compare(flow.visit(item), [ast.In()], [inside]), x)

            return flow.switch(as_iterable(flow, x), lambda n: bool(iteration_kind(flow, n)), write)

        found = by_special(flow, flow.visit(within), ("__contains__",), searched, item)
        return negated(negated(found, True), isinstance(op, ast.In))

    return flow.let([left, items], body)


def identical(flow: ClassFlow, left: ast.expr, right: ast.expr, at: ast.AST) -> ast.expr:
    """`is`, of written values. An engine may copy an enum's member, so for that it is `==`."""

    def is_member(number: int) -> bool:
        return number in flow.program.owners and flow.program.owners[number].cls.enum

    def write(member: bool, one: ast.expr, other: ast.expr) -> ast.expr:
        equal = ast.copy_location(ast.Compare(one, [ast.Eq()], [other]), at)
        return equal if member else call("_same", at, one, other)

    def body(one: ast.expr, other: ast.expr) -> ast.expr:
        return flow.switch(
            flow.visit(one),
            is_member,
            lambda member, x: write(member, flow.visit(x), flow.visit(other)),
        )

    def strictly(one: ast.expr, other: ast.expr) -> ast.expr:
        """Some members equal a plain value, or one of another enum."""

        def each(number: int, x: ast.expr) -> ast.expr:
            found = write(bool(number), flow.visit(x), flow.visit(other))
            test = flow.visit(call("_isa", at, other, constant((number,))))
            return ast.copy_location(ast.BoolOp(ast.And(), [test, found]), at) if number else found

        return flow.switch(flow.visit(one), lambda number: number * is_member(number), each)

    if any(
        is_member(n) and flow.program.classes[n].stands_for for n in flow.of(left) | flow.of(right)
    ):
        return flow.let([left, right], strictly)
    sides = [list(map(is_member, flow.of(side))) for side in (left, right)]
    sure = any(side and all(side) for side in sides)
    if sure or not all(map(any, sides)):
        return write(sure, left, right)
    return flow.let([left, right], body)


def as_chance(flow: ClassFlow, left: ast.expr, below: bool, right: ast.expr) -> ast.expr | None:
    """`random() < p` and the like, as `chance(p)`, which the exact engine can follow."""
    if is_uniform(flow, right):
        left, below, right = right, not below, left
    if not is_uniform(flow, left) or is_uniform(flow, right):
        return None
    found = call_library(flow, "random", "_below", left, right)
    return found if below else ast.copy_location(ast.UnaryOp(ast.Not(), found), left)


def is_uniform(flow: ClassFlow, node: ast.expr) -> bool:
    """Whether this is `random()`, of the module or of a `Random` that is read with no call."""
    match node:
        case ast.Call(ast.Attribute(owner, "random"), [], []):
            if any(isinstance(part, ast.Call) for part in ast.walk(owner)):
                return False
            # A plain value may be the None in `rng or Random()`.
            found = map(flow.program.owners.get, flow.of(flow.visit(owner)) - {PLAIN})
            return {one and one.module for one in found} == {"random"}
    return callee(node) == "_uniform"


def visit_subscript(flow: ClassFlow, node: ast.Subscript) -> ast.expr:
    def plain(value: ast.expr, index: ast.expr) -> ast.expr:
        found = ast.Subscript(indexed(flow, value), flow.visit(index), ast.Load())
        sliced = isinstance(node.slice, ast.Slice)
        return flow.typed(ast.copy_location(found, node), ONLY_PLAIN if sliced else flow.items)

    value = flow.visit(node.value)
    if isinstance(node.slice, ast.Slice):
        if flow.program.catches:
            value = by_special(flow, value, ("__sliced__",), lambda same: same)
        return plain(value, node.slice)
    found = by_special(flow, value, ("__getitem__",), plain, node.slice)
    return found if flow.of(value) else flow.typed(found, ())


def indexed(flow: ClassFlow, value: ast.expr) -> ast.expr:
    """The written value, unless it is an instance, whose attributes are no items.

    That is tested where it is sure, or where a `try` could tell.
    """

    def write(refused: bool, name: ast.expr) -> ast.expr:
        message = "{} has no items to pick with `[]`"
        return flow.failure(message, name, name, kind="TypeError") if refused else flow.visit(name)

    sure = any if flow.program.catches else all
    if flow.module or not flow.of(value) or not sure(map(flow.is_object, flow.of(value))):
        return value
    return flow.switch(value, flow.is_object, write)


def visit_display(flow: ClassFlow, node: Any) -> ast.expr:
    made = flow.copied(node)
    for part in ast.iter_child_nodes(made):
        flow.held(part)
    return made  # type: ignore[no-any-return]


def visit_generator_exp(flow: ClassFlow, node: ast.GeneratorExp) -> ast.expr:
    loops = []
    for loop in node.generators:
        items = lazily(flow, flow.visit(loop.iter))
        if isinstance(loop.target, (ast.Tuple, ast.List)) and items_iterate(flow):
            item = load(flow.temporary(), node)
            whole = ast.comprehension(plain_target(flow, item, flow.items), items, [], 0)
            loops.append(free_of_steps(whole))
            items = ast.Tuple([flow.held(looped(flow, flow.visit(item)))], ast.Load())
        target = plain_target(flow, loop.target, flow.items)
        loops.append(
            ast.comprehension(target, items, list(map(partial(condition, flow), loop.ifs)), 0)
        )
    return ast.copy_location(ast.GeneratorExp(flow.held(flow.visit(node.elt)), loops), node)


def plain_target(flow: ClassFlow, node: ast.expr, classes: Classes) -> ast.expr:
    """A target in which no class has a say, as it is given a value of these classes."""
    made: ast.expr
    match node:
        case ast.Name(name):
            flow.widen(flow.variable(name), classes)
            made = ast.Name(name, ast.Store())
        case ast.Tuple(parts) | ast.List(parts):
            made = type(node)([plain_target(flow, part, flow.items) for part in parts], ast.Store())
        case ast.Attribute(owner, name):
            made = item_target(flow, flow.visit(owner), name)
            flow.store(made.value, name, flow.typed(ast.Constant(None), classes))
        case ast.Subscript(owner, index):
            made = ast.Subscript(indexed(flow, flow.visit(owner)), flow.visit(index), ast.Store())
            flow.held(made.slice)
            flow.widen("items", classes)
    return ast.copy_location(made, node)


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None
