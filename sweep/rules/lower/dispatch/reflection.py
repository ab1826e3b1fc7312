"""`getattr`, `hasattr` and `setattr`, which reach only into the rules' own instances and classes.

getattr(x, "life")  ->  x.life
getattr(x, name)    ->  x.power if name == "power" else _attribute(x, name)      for a property
"""

import ast
import collections
import random
from collections.abc import Callable, Iterator

from sweep.rules import library
from sweep.rules.core import call, expression, load
from sweep.rules.lower.definitions import Method, UserClass, fail
from sweep.rules.lower.dispatch.calls import call_special
from sweep.rules.lower.dispatch.class_flow import ALL_NAMES, ANY_NAME, Classes, ClassFlow
from sweep.rules.lower.dispatch.members import (
    ITEM,
    Barred,
    Member,
    Setting,
    conditional,
    member_of,
    setting_of,
)

_FOREIGN = (
    "getattr(), hasattr() and setattr() take your own instances, not {}; for a dict, use `[]`"
)
_SPECIAL = "getattr(), hasattr() and setattr() take no name that starts with `__`"
_TYPES = int, float, str, list, set, range, collections.deque, collections.Counter, random.Random
_PYTHONS = {"default_factory", "func", "args", *library.methods()}.union(*map(dir, _TYPES))


def get_attribute(flow: ClassFlow, use: ast.Call) -> ast.expr:
    def body(x: ast.expr, name: ast.expr, *default: ast.expr) -> ast.expr:
        def known(text: str) -> ast.expr:
            read = ast.copy_location(ast.Attribute(x, text, ast.Load()), use)
            return _if_own(flow, x, lambda _: flow.visit(read))

        def item(own: ast.expr) -> ast.expr:
            held = Classes().union(*(flow.fact((n, ALL_NAMES)) for n in flow.of(flow.visit(own))))
            return flow.typed(call("_attribute", use, flow.visit(own), flow.visit(name)), held)

        found = _by_name(flow, x, name, known, lambda: _if_own(flow, x, item, tuples=False))
        if not default:
            return found
        test, other = _presence(flow, x, name, False), flow.visit(default[0])
        whole = ast.copy_location(ast.IfExp(test, found, other), use)
        return flow.typed(whole, flow.of(found) | flow.of(other))

    return _with_arguments(flow, use, body)


def has_attribute(flow: ClassFlow, use: ast.Call) -> ast.expr:
    return _with_arguments(flow, use, lambda x, name: _presence(flow, x, name, True))


def set_by_name(flow: ClassFlow, use: ast.Call) -> ast.expr:
    def body(x: ast.expr, name: ast.expr, value: ast.expr) -> ast.expr:
        def write(how: Setting, own: ast.expr, key: ast.expr) -> ast.expr:
            if isinstance(how, Method):
                return call_special(flow, how, use, own, value)
            if how:
                barred = how if isinstance(how, Barred) else Barred("setattr() can't change {}")
                return flow.failure(barred.message, use, own, kind=barred.kind)
            return flow.visit(call("_store", use, own, key, value))

        def named(text: str, key: ast.expr) -> ast.expr:
            return _if_own(
                flow,
                x,
                lambda own: flow.switch(
                    flow.visit(own),
                    lambda number: setting_of(flow, number, text),
                    lambda how, one: write(how, one, key),
                ),
            )

        done = _by_name(
            flow,
            x,
            name,
            lambda text: named(text, ast.Constant(text)),
            lambda: named(ANY_NAME, name),
        )
        return flow.applied({flow.temporary(): done}, ast.copy_location(ast.Constant(None), use))

    return _with_arguments(flow, use, body)


def _with_arguments(flow: ClassFlow, use: ast.Call, body: Callable[..., ast.expr]) -> ast.expr:
    value, name, *rest = use.args
    if str(getattr(name, "value", "")).startswith("__"):
        return flow.misfit(use, _SPECIAL, "use isinstance(), or an attribute of your own", True)
    if not isinstance(name, ast.Constant):
        text = "(lambda N: FAIL if N[:2] == '__' else N)(NAME)"
        name = expression(text, use, N=(n := flow.temporary()), FAIL=fail(_SPECIAL, use), NAME=name)
        name.func.args.args[0].arg = n  # type: ignore[attr-defined]
    return flow.let(list(map(flow.visit, (value, name, *rest))), body)


def _owner(flow: ClassFlow, number: int) -> UserClass | None:
    """The rules' own class of this value, or that it is."""
    owner = flow.program.owners.get(number) or flow.program.targets.get(number)
    return owner if isinstance(owner, UserClass) and not owner.module else None


def _if_own(
    flow: ClassFlow, x: ast.expr, write: Callable[[ast.expr], ast.expr], tuples: bool = True
) -> ast.expr:
    def key(number: int) -> bool:
        return bool(_owner(flow, number)) and (tuples or flow.is_object(number))

    return flow.switch(
        flow.visit(x), key, lambda own, one: write(one) if own else flow.failure(_FOREIGN, x, one)
    )


def _by_name(
    flow: ClassFlow,
    x: ast.expr,
    name: ast.expr,
    known: Callable[[str], ast.expr],
    other: Callable[[], ast.expr],
) -> ast.expr:
    """`known` of the name where a class may have a say in it, and else `other`."""
    if isinstance(name, ast.Constant):
        return known(str(name.value))

    def among(texts: list[str]) -> ast.expr:
        """Halving keeps the depth low, however many there are."""
        if len(texts) == 1:
            return known(texts[0])
        half = len(texts) // 2
        test = expression(f"N < {texts[half]!r}", x, N=name)
        return conditional(flow, test, among(texts[:half]), among(texts[half:]))

    if not (texts := sorted(set(_class_names(flow, flow.of(flow.visit(x)))))):
        return other()
    return conditional(flow, expression(f"N in {(*texts,)!r}", x, N=name), among(texts), other())


def _class_names(flow: ClassFlow, classes: Classes) -> Iterator[str]:
    owners = filter(None, (_owner(flow, number) for number in classes))
    for one in (parent for owner in owners for parent in owner.lineage):
        names = *one.methods, *one.variables, *(one.fields or ()), *(one.cls.compared or ())
        later = (name for name in flow.program.stored if flow.fact(("set on", one, name)))
        yield from (x for x in (*names, *later) if x.isidentifier() and not x.startswith("__"))


def _presence(flow: ClassFlow, x: ast.expr, name: ast.expr, runs: bool) -> ast.expr:
    """Whether it has the attribute. To find that out, Python `runs` a property."""

    def part(text: str, value: ast.expr, **parts: ast.AST | str) -> ast.expr:
        return flow.visit(expression(text, x, X=value, FAIL=fail(_FOREIGN, x, value), **parts))

    def known(text: str) -> ast.expr:
        def key(number: int) -> Member | None:
            how = member_of(flow, number, text)
            return how if _owner(flow, number) and (flow.is_object(number) or how != ITEM) else None

        def write(how: Member | None, one: ast.expr) -> ast.expr:
            if how is None:
                return part(
                    "FAIL" if text in _PYTHONS else f"FAIL if _has(X, {text!r}) else False", one
                )
            if runs and how.method and how.method.kind == "property":
                read = flow.visit(ast.copy_location(ast.Attribute(one, text, ast.Load()), x))
                return flow.applied({flow.temporary(): read}, part("True", one))
            if how.method or how.position is not None:
                return part("True", one)
            held = {f"V{n}": load(variable, x) for n, variable in enumerate(how.variables)}
            tests = [f"_has(X, {text!r})", *(f"not _unset({word})" for word in held)]
            return part(" or ".join(tests), one, **held)

        return flow.switch(flow.visit(x), key, write)

    def other() -> ast.expr:
        return flow.switch(
            flow.visit(x),
            lambda number: bool(_owner(flow, number)) and flow.is_object(number),
            lambda own, one: part(
                "_has(X, N)" if own else "False if X is None else FAIL", one, N=name
            ),
        )

    return _by_name(flow, x, name, known, other)
