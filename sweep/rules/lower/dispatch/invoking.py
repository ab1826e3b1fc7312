"""What a call reaches: a function that is named, a value that is held, or a method.

unit.hit(2)  ->  Knight_hit(unit, 2) if _isa(unit, (KNIGHT,)) else Unit_hit(unit, 2)
"""

import ast
from functools import partial
from typing import Any

from sweep.rules import library
from sweep.rules.builtins import ITERATOR
from sweep.rules.core import arguments, builtin, load, with_arguments
from sweep.rules.lower.definitions import STEP, Bound, Def, Method, Target, UserClass
from sweep.rules.lower.dispatch.builtin_calls import FORMS, call_builtin
from sweep.rules.lower.dispatch.calls import call_def, call_library, construct, is_long
from sweep.rules.lower.dispatch.class_flow import ONLY_PLAIN, PLAIN, Classes, ClassFlow
from sweep.rules.lower.dispatch.members import (
    ATTRIBUTE,
    ITEM,
    Member,
    check_known,
    if_has,
    lacks,
    member_of,
    read_member,
)
from sweep.rules.lower.dispatch.walking import VIEWS
from sweep.rules.lower.generators import is_kept
from sweep.rules.signature import unpacks

# In a call that spans lines, other methods fail on the line of their name. Stored errors say so.
_FAIL_AT_THEIR_START = ("append", "copy", "draw", "extend", "insert", "sort")


def call_target(flow: ClassFlow, target: Target, use: ast.Call, sure: bool = True) -> ast.expr:
    """It is `sure` if the call can reach nothing else, so that a misfit is a mistake."""
    if isinstance(target, UserClass):
        return construct(flow, target, use, sure)
    if isinstance(target, Def):
        return call_def(flow, target, use, sure=sure)
    assert isinstance(target, str)
    return call_builtin(flow, target, use)


def call_value(flow: ClassFlow, value: ast.expr, use: ast.Call) -> ast.expr:
    """Call a written value."""
    targets, owners = flow.program.targets, flow.program.owners

    def key(number: int) -> Method | Target | None:
        own = owners[number].method("__call__") if number in owners else None
        target = targets.get(number)
        return own or (None if getattr(target, "shown", "") == STEP else target)

    def write(target: Method | Target | None, name: ast.expr) -> ast.expr:
        if target is None:
            return flow.failure("{} is not a function", use, name)
        if isinstance(target, Bound):
            flow.widen(("called", target), ONLY_PLAIN)
            owner = flow.item(flow.visit(name), "self")
            return call_method(flow, owner, target.name, use, sure, bound=True)
        if isinstance(target, Method):
            return call_def(flow, flow.program.defs[target.function], use, name, sure=sure)
        if isinstance(target, Def) and target.closure:
            return call_def(flow, target, use, held=name, sure=sure)
        return call_target(flow, target, use, sure)

    sure = len(groups := flow.grouped(value, key)) == 1
    if shared := shareable(flow, use, len(groups)):
        return sharing(flow, value, shared, use, partial(call_value, flow))
    return flow.switch(value, key, write)


def shareable(flow: ClassFlow, use: ast.Call, branches: int) -> list[ast.expr]:
    """The arguments, if they are worth naming once for many branches. An iterator can't be."""
    args = arguments(use)
    if branches < 2 or unpacks(use) or any(map(_makes_iterator, args)):
        return []
    simple = all(isinstance(x, (ast.Name, ast.Constant)) for x in args)
    return args if is_long(args) or (branches > 2 and not simple) else []


def sharing(
    flow: ClassFlow, value: ast.expr, args: list[ast.expr], use: ast.Call, write: Any
) -> ast.expr:
    def body(name: ast.expr, *names: ast.expr) -> ast.expr:
        return write(flow.visit(name), with_arguments(use, names))  # type: ignore[no-any-return]

    return flow.let([value, *map(flow.visit, args)], body)


# Calling


def call_method(
    flow: ClassFlow,
    value: ast.expr,
    name: str,
    use: ast.Call,
    sure: bool = True,
    bound: bool = False,
) -> ast.expr:
    """If the method was `bound` earlier, no attribute that has been set since can hide it."""

    def key(number: int) -> Member:
        how = member_of(flow, number, name)
        if bound:
            return how._replace(may_hide=False)
        if how == ITEM and flow.is_object(number) and flow.attribute(number, name):
            return ATTRIBUTE
        return how

    def write(how: Member, x: ast.expr) -> ast.expr:
        if how == ITEM:
            return call_plain_method(flow, x, name, use, sure)
        if how == ATTRIBUTE:
            return call_value(flow, flow.item(flow.visit(x), name), use)
        if not how.method or how.method.kind == "property" or how.variables:
            return call_value(flow, read_member(flow, how, x, name, use), use)
        unbound = how.on_class or how.method.kind == "staticmethod"
        first = [load(how.owner.name, use)] if how.owner else [] if unbound else [x]
        target = flow.program.defs[how.method.function]
        found = call_def(flow, target, use, *first, sure=sure and len(groups) == 1)
        if not how.may_hide:
            return found
        return if_has(flow, x, name, call_value(flow, flow.item(flow.visit(x), name), use), found)

    groups = flow.grouped(value, key)
    if shared := shareable(flow, use, len(groups)):
        return sharing(
            flow,
            value,
            shared,
            use,
            lambda x, named: call_method(flow, x, name, named, sure, bound),
        )
    return flow.switch(value, key, write)


def call_plain_method(
    flow: ClassFlow, value: ast.expr, name: str, use: ast.Call, sure: bool
) -> ast.expr:
    if name in VIEWS and is_kept(use) and not use.args:
        return call_library(flow, "iterators", f"dict_{name}", use, value)
    if name in library.methods():
        with_value = ast.copy_location(ast.Call(use.func, [value, *use.args], use.keywords), use)
        with_value.origin = getattr(use, "origin", None)  # type: ignore[attr-defined]
        if isinstance(use.func, ast.Attribute) and name not in _FAIL_AT_THEIR_START:
            with_value.lineno = use.func.end_lineno or use.lineno
        target = flow.sources.static(library.method(name))
        assert target is not None
        return call_target(flow, target, with_value, sure and name not in flow.program.members)
    missing = lacks(flow, value, name, "method {}()")
    if not callables(flow, flow.items) or name not in flow.program.keys:
        return missing
    return if_has(
        flow, value, name, call_value(flow, flow.item(flow.visit(value), name), use), missing
    )


def callables(flow: ClassFlow, classes: Classes) -> bool:
    return any(n in flow.program.targets or flow.special(n, "__call__") for n in classes)


def visit_call(flow: ClassFlow, node: ast.Call) -> ast.expr:
    match function := node.func:
        case ast.Lambda(args=ast.arguments(args=params), body=body):
            bound = {p.arg: flow.visit(x) for p, x in zip(params, node.args, strict=True)}
            with flow.assuming({name: flow.of(x) for name, x in bound.items()}):
                return flow.applied(bound, flow.visit(body))
        case ast.Attribute(owner, name) if "." not in name:
            value = flow.visit(owner)
            check_known(flow, value, function)
            return call_method(flow, value, name, node)
        case ast.Name(name) if name in FORMS and not unpacks(node):
            return FORMS[name](flow, node)
        case ast.Name(name) if target := flow.sources.static(name):
            return call_target(flow, target, node)
    value = flow.visit(function)
    if isinstance(function, ast.Name) and flow.of(value) == {PLAIN}:
        check_hiding(flow, function)
    return call_value(flow, value, node)


def check_hiding(flow: ClassFlow, variable: ast.Name) -> None:
    name = variable.id.rpartition(".")[2]
    if name in library.functions() or (name != variable.id and name in flow.program.defs):
        message = f"`{name}` is a variable here, which hides the function {name}()"
        flow.refuse(variable, message, "give the variable another name")


def _makes_iterator(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Attribute(_, name)):
            return name in ("items", "keys", "values", "elements")
        case ast.Call(ast.Name(name)):
            entry = builtin(node)
            return entry.gives is ITERATOR if entry else "/" in name
    return isinstance(node, (ast.GeneratorExp, ast.Lambda))
