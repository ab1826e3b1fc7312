"""Questions about a value's class.

isinstance(x, (Unit, int))  ->  _isa(x, (UNIT, KNIGHT, "int"))
"""

import ast
from functools import partial
from typing import Any

from sweep.rules.core import call, constant, load
from sweep.rules.lower.definitions import UserClass
from sweep.rules.lower.dispatch.class_flow import PLAIN, ClassFlow
from sweep.rules.values.with_classes import TYPES


def isa(flow: ClassFlow, value: ast.expr, kinds: tuple[int | str, ...]) -> ast.expr:
    return call("_isa", value, flow.visit(value), constant(kinds))


def class_of(flow: ClassFlow, use: ast.Call) -> ast.expr:
    """The class of the first argument, or else the last argument."""

    def write(owner: UserClass | None, name: ast.expr) -> ast.expr:
        other = use.args[1] if use.args[1:] else name
        return flow.visit(load(owner.name, use) if owner else other)

    return flow.switch(flow.visit(use.args[0]), flow.program.owners.get, write)


def matched_field(flow: ClassFlow, use: ast.Call) -> ast.expr:
    """The part of a value that a class pattern takes by position."""
    value, cls, position = use.args
    owner, n = flow.sources.static(getattr(cls, "id", "")), ast.literal_eval(position)
    fields = owner.fields if isinstance(owner, UserClass) and not owner.cls.enum else None
    names = [name for name, x in (fields or {}).items() if x.init and not x.kw_only]
    if n < len(names):
        return flow.visit(ast.copy_location(ast.Attribute(value, names[n], ast.Load()), use))
    if n or not isinstance(owner, str):
        flow.refuse(use, "this class has no field at that position", "write `Card(cost=0)`")
    return flow.visit(value)


def name_of(flow: ClassFlow, value: ast.expr) -> ast.expr:
    """The `__name__` of a written function or class."""

    def key(number: int) -> str:
        name = flow.program.classes[number].name if number in flow.program.targets else ""
        return {"lambda": "<lambda>", "_NoneType": "NoneType"}.get(name, name)

    def write(name: str, x: ast.expr) -> ast.expr:
        if name:
            return ast.copy_location(ast.Constant(name), x)
        return flow.failure("{} has no attribute `__name__`", x, x)

    return flow.switch(value, key, write)


def is_instance(flow: ClassFlow, value: ast.expr, classes: ast.expr) -> ast.expr:
    if (kinds := kinds_in(flow, classes)) is not None:
        return _is_of(flow, value, kinds)

    def body(x: ast.expr, given: ast.expr) -> ast.expr:
        def write(target: Any, name: ast.expr) -> ast.expr:
            known = kinds_in(flow, load(getattr(target, "name", target) or "", name))
            if known is None:
                return flow.failure(
                    "isinstance() takes a class, or a tuple that is written out", name
                )
            return _is_of(flow, x, known)

        return flow.switch(flow.visit(given), flow.program.targets.get, write)

    return flow.let([flow.visit(value), flow.visit(classes)], body)


def _is_of(flow: ClassFlow, value: ast.expr, kinds: list[int | str]) -> ast.expr:
    """To the core and the library a deque is a list, but not to the rules."""

    def is_deque(number: int) -> bool:
        return (
            number != PLAIN and flow.program.classes[number].base == "list" and number not in kinds
        )

    def write(deque: bool, x: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Constant(False), x) if deque else isa(flow, x, tuple(kinds))

    if flow.module or "list" not in kinds:
        return isa(flow, value, tuple(kinds))
    return flow.switch(flow.visit(value), is_deque, write)


def kinds_in(flow: ClassFlow, classes: ast.expr) -> list[int | str] | None:
    """What `_isa` takes for a class, or for several, that are written out."""
    match classes:
        case ast.Tuple(parts):
            found = list(map(partial(kinds_in, flow), parts))
        case ast.BinOp(left, ast.BitOr(), right):
            found = [kinds_in(flow, left), kinds_in(flow, right)]
        case ast.Name(name) if isinstance(wanted := flow.sources.static(name), UserClass):
            return [n for n, owner in flow.program.owners.items() if wanted in owner.lineage]
        case ast.Name(name) if name.startswith("_") and name[1:] in TYPES:
            every = flow.program.classes.values()
            return [name[1:], *(x.number for x in every if x.enum and x.stands_for == name[1:])]
        case _:
            return None
    return None if None in found else [kind for part in found for kind in part or ()]
