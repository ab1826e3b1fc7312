"""Attributes and methods: what `x.name` means for each class that `x` may have.

unit.life   ->  unit["life"]
unit.power  ->  Unit_power(unit)        for a property
unit.hit    ->  _new(BOUND_HIT, self=unit)
"""

import ast
from typing import NamedTuple

from sweep.errors import did_you_mean
from sweep.rules import library
from sweep.rules.core import call, expression, load, template
from sweep.rules.lower.definitions import Bound, Def, Method, UserClass, make
from sweep.rules.lower.dispatch.calls import call_special
from sweep.rules.lower.dispatch.class_flow import PLAIN, ClassFlow
from sweep.rules.lower.dispatch.class_tests import name_of


class Member(NamedTuple):
    """What a name is to one class. With none of these set, it is the value's own item.

    An instance's own attribute comes first if it `may_hide`. Then the first of the class
    `variables` that is set, or else the `method`. `owner` is the class that a classmethod gets.
    """

    may_hide: bool = False
    variables: tuple[str, ...] = ()
    method: Method | None = None
    owner: UserClass | None = None
    on_class: bool = False  # the value is the class itself
    position: int | None = None  # in a named tuple


class Barred(NamedTuple):
    """An attribute can't be set. A `{}` in the message stands for the value's kind."""

    message: str
    kind: str = ""


# How an attribute is set: by a setter, as a class's variable, not at all, or with None as an item.
Setting = Method | UserClass | Barred | None

ITEM = Member()
ATTRIBUTE = Member(may_hide=True)  # the instance's own, which hides any built-in method


def member_of(flow: ClassFlow, number: int, name: str) -> Member:
    target = flow.program.targets.get(number)
    on_class = isinstance(target, UserClass)
    owner = target if isinstance(target, UserClass) else flow.owner_of(number)
    if owner is None:
        return ITEM
    if owner.cls.base == "tuple" and name in (owner.cls.fields or ()) and not on_class:
        return Member(position=(owner.cls.fields or ()).index(name))
    variables, method = [], None
    for one in owner.lineage:
        if method := one.methods.get(name):
            break
        if name in one.variables or flow.fact(("set on", one, name)):
            variables.append(one.variable(name))
        if name in one.variables:
            break
    fixed = on_class or owner.cls.base != "object" or (method and method.kind == "property")
    if not (variables or method) or (name in owner.always and not fixed):
        return ITEM
    may_hide = not fixed and bool(name in flow.program.stored or flow.attribute(number, name))
    bound_to = owner if method and method.kind == "classmethod" else None
    return Member(may_hide, tuple(variables), method, bound_to, on_class)


def conditional(flow: ClassFlow, test: ast.expr, one: ast.expr, other: ast.expr) -> ast.expr:
    return flow.either(flow.visit(test), one, other)


def if_has(flow: ClassFlow, value: ast.expr, name: str, one: ast.expr, other: ast.expr) -> ast.expr:
    return conditional(flow, call("_has", value, value, ast.Constant(name)), one, other)


# Reading


def visit_attribute(flow: ClassFlow, node: ast.Attribute) -> ast.expr:
    value, name = flow.visit(node.value), node.attr
    if name == "__name__":
        return name_of(flow, value)
    check_known(flow, value, node)
    return flow.switch(
        value,
        lambda n: member_of(flow, n, name),
        lambda how, x: read_member(flow, how, x, name, node),
        ("member", name),
    )


def check_known(flow: ClassFlow, value: ast.expr, node: ast.Attribute) -> None:
    """Refuse a name that no class has. If another has it, isinstance() may guard this line."""
    if flow.program.reflects or flow.program.catches or node.attr in flow.program.stored:
        return
    owners = [flow.program.owners.get(number) for number in flow.of(value)]
    if not owners or not all(owner and owner.cls.base == "object" for owner in owners):
        return
    known = set(flow.program.stored)
    for one in flow.program.owners.values():
        known |= one.variables | one.methods.keys() | (one.fields or {}).keys()
    if node.attr not in known | library.methods():
        names = " or ".join(sorted(owner.cls.one for owner in filter(None, owners)))
        fix = did_you_mean(node.attr, known) or "set it in `__init__`"
        flow.refuse(node, f"{names} has no attribute `{node.attr}`", fix)


def read_member(flow: ClassFlow, how: Member, value: ast.expr, name: str, at: ast.AST) -> ast.expr:
    if how.position is not None:
        pick = ast.Subscript(flow.visit(value), ast.Constant(how.position), ast.Load())
        return flow.typed(ast.copy_location(pick, at), flow.items)
    own = flow.item(flow.visit(value), name)
    if how == ITEM:
        return or_method(flow, unless_key(flow, own, value, name), value, name, at)
    found = method_value(flow, how, value, name, at) if how.method else None
    for variable in reversed(how.variables):
        read = flow.visit(load(variable, at))
        found = (
            conditional(flow, call("_unset", at, load(variable, at)), found, read)
            if found
            else read
        )
        if flow.fact(("may be unset", variable)) and found is read:
            found = conditional(
                flow, call("_unset", at, load(variable, at)), lacks(flow, value, name), read
            )
    assert found is not None
    if how.variables and not how.on_class:
        found = unless_function(flow, found, name, at)
    return if_has(flow, value, name, own, found) if how.may_hide else found


def unless_key(flow: ClassFlow, own: ast.expr, value: ast.expr, name: str) -> ast.expr:
    """A dot reads a dict's key, where Python would raise the error that these rules look for."""
    if not flow.program.tries_attributes or flow.module:
        return own
    test = expression(f"_isa(X, ('dict',)) and _has(X, {name!r})", value, X=value)
    message = f"rules that catch AttributeError can't read a key with a dot; write [{name!r}]"
    return conditional(flow, test, flow.failure(message, value), own)


def unless_function(flow: ClassFlow, value: ast.expr, name: str, at: ast.AST) -> ast.expr:
    """Python would bind a class's function to the instance, as a method."""

    def key(number: int) -> bool:
        return isinstance(flow.program.targets.get(number), Def)

    def write(refused: bool, x: ast.expr) -> ast.expr:
        message = f"`{name}` is a function that is assigned in a class"
        sure = len(flow.grouped(value, key)) == 1
        return flow.misfit(at, message, "make it a `def` there", sure) if refused else flow.visit(x)

    return flow.switch(value, key, write)


def lacks(flow: ClassFlow, value: ast.expr, name: str, what: str = "attribute `{}`") -> ast.expr:
    return flow.failure(f"{{}} has no {what.format(name)}", value, value, kind="AttributeError")


def method_value(flow: ClassFlow, how: Member, value: ast.expr, name: str, at: ast.AST) -> ast.expr:
    assert how.method is not None
    if how.method.kind == "property" and not how.on_class:
        return call_special(flow, how.method, at, value)
    if how.method.kind == "staticmethod" or (how.on_class and not how.owner):
        return flow.visit(load(how.method.function, at))
    return flow.visit(make(flow.program.value_class(Bound(name)), at, self=value))


def or_method(flow: ClassFlow, own: ast.expr, value: ast.expr, name: str, at: ast.AST) -> ast.expr:
    """A dict's key, or else a built-in method. The method is left out if nothing calls it."""
    plain = not all(map(flow.is_object, flow.of(flow.visit(value))))
    if not plain or name not in library.methods():
        return own
    bound = flow.visit(make(flow.program.value_class(Bound(name)), at, self=value))
    if flow.fact(("called", Bound(name))):
        return if_has(flow, value, name, own, bound)
    return flow.typed(own, flow.of(own) | flow.of(bound))


# Setting


def setting_of(flow: ClassFlow, number: int, name: str) -> Setting:
    if isinstance(target := flow.program.targets.get(number), UserClass):
        heirs = (one for one in flow.program.owners.values() if target in one.lineage)
        if any(one.cls.peers is not None and name in (one.cls.compared or ()) for one in heirs):
            return Barred(f"`==` compares `{name}`, so only an instance's own can be changed")
        return Barred("a method can't be replaced") if target.method(name) else target
    if number in flow.program.targets:
        return Barred(f"{{}} can't have an attribute `{name}`")
    if (owner := flow.owner_of(number)) is None:
        return None
    if owner.frozen and (owner.cls.frozen or name in (owner.fields or ())):
        dataclass = owner.cls.base == "object" and not owner.cls.enum
        kind = "FrozenInstanceError" if dataclass else "AttributeError"
        return Barred(f"{{}} is frozen, so its `{name}` can't be changed", kind)
    starting = flow.function in (f"{owner.name} __init__", f"{owner.name} __post_init__")
    if owner.hashed and name in (owner.cls.compared or ()) and not starting:
        fix = "remove `__hash__`, or compare only attributes that never change"
        return Barred(f"{{}} can be a key, so its `{name}` can't be changed; {fix}")
    method = owner.method(name)
    if method and method.kind == "property":
        return owner.method(f"{name}=") or Barred(f"the property `{name}` of {{}} has no setter")
    return None


def set_attribute(
    flow: ClassFlow, how: Setting, owner: ast.expr, name: str, value: ast.expr
) -> list[ast.stmt]:
    """Both values are named, and not yet written."""
    written: ast.expr
    if isinstance(how, UserClass):
        if name not in how.variables:
            flow.widen(("set on", how, name), frozenset([PLAIN]))
            flow.widen(("may be unset", how.variable(name)), frozenset([PLAIN]))
        return flow.visit(template("NAME = X", owner, NAME=how.variable(name), X=value)[0])  # type: ignore[no-any-return]
    if isinstance(how, Method):
        written = call_special(flow, how, owner, owner, value)
    elif how:
        written = flow.failure(how.message, owner, owner, kind=how.kind)
    else:
        target, written = item_target(flow, flow.visit(owner), name), flow.visit(value)
        flow.store(target.value, name, written)
        return [ast.copy_location(ast.Assign([target], written), owner)]
    return [ast.copy_location(ast.Expr(written), owner)]


def item_target(flow: ClassFlow, owner: ast.expr, name: str) -> ast.Subscript:
    target = flow.item(owner, name)
    assert isinstance(target, ast.Subscript)
    target.ctx = ast.Store()
    return target
