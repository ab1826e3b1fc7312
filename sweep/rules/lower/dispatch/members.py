"""Attributes and methods: what `x.name` means for each class that `x` may have."""

import ast
from typing import NamedTuple

from sweep.errors import did_you_mean
from sweep.rules import library
from sweep.rules.core import call, load, template
from sweep.rules.lower.dispatch.builtin_calls import BuiltinCalls
from sweep.rules.lower.dispatch.flow import PLAIN, Classes
from sweep.rules.lower.dispatch.loops import VIEWS
from sweep.rules.lower.generators import is_kept
from sweep.rules.lower.program import Bound, Def, Method, UserClass, make, of_class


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


# How an attribute is set: by a setter, as a class's variable, not at all, or with None as an item.
Setting = Method | UserClass | Barred | None

ITEM = Member()
ATTRIBUTE = Member(may_hide=True)  # the instance's own, which hides any built-in method
# In a call that spans lines, other methods fail on the line of their name. Stored errors say so.
_FAIL_AT_THEIR_START = ("append", "copy", "draw", "extend", "insert", "sort")


class Members(BuiltinCalls):
    def owner_of(self, number: int) -> UserClass | None:
        owner = self.program.owners.get(number)
        return None if owner and owner.module and owner.module == self.module else owner

    def special(self, number: int, name: str) -> Method | None:
        if isinstance(target := self.program.targets.get(number), UserClass):
            return target.method(of_class(name))
        owner = self.owner_of(number)
        return owner.method(name) if owner else None

    def call_special(self, method: Method, at: ast.AST, *args: ast.expr) -> ast.expr:
        use = call("", at, *args)
        use.origin = getattr(at, "origin", None)  # type: ignore[attr-defined]
        return self.call_def(self.program.defs[method.function], use)

    def member(self, number: int, name: str) -> Member:
        target = self.program.targets.get(number)
        on_class = isinstance(target, UserClass)
        owner = target if isinstance(target, UserClass) else self.owner_of(number)
        if owner is None:
            return ITEM
        if owner.cls.base == "tuple" and name in (owner.cls.fields or ()) and not on_class:
            return Member(position=(owner.cls.fields or ()).index(name))
        variables, method = [], None
        for one in owner.lineage:
            if method := one.methods.get(name):
                break
            if name in one.variables or self.fact(("set on", one, name)):
                variables.append(one.variable(name))
            if name in one.variables:
                break
        fixed = on_class or owner.cls.base != "object" or (method and method.kind == "property")
        if not (variables or method) or (name in owner.always and not fixed):
            return ITEM
        may_hide = not fixed and name in self.program.stored | owner.always
        bound_to = owner if method and method.kind == "classmethod" else None
        return Member(may_hide, tuple(variables), method, bound_to, on_class)

    def either(self, test: ast.expr, one: ast.expr, other: ast.expr) -> ast.expr:
        whole = ast.copy_location(ast.IfExp(self.visit(test), one, other), test)
        return self.typed(whole, self.of(one) | self.of(other))

    def if_has(self, value: ast.expr, name: str, one: ast.expr, other: ast.expr) -> ast.expr:
        return self.either(call("_has", value, value, ast.Constant(name)), one, other)

    # Reading

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        value, name = self.visit(node.value), node.attr
        if name == "__name__":
            return self.name_of(value)
        self.check_known(value, node)
        return self.switch(
            value, lambda n: self.member(n, name), lambda how, x: self.reading(how, x, name, node)
        )

    def check_known(self, value: ast.expr, node: ast.Attribute) -> None:
        """Refuse a name that no class has. If another has it, isinstance() may guard this line."""
        owners = [self.program.owners.get(number) for number in self.of(value)]
        if not owners or not all(owner and owner.cls.base == "object" for owner in owners):
            return
        known = set(self.program.stored)
        for one in self.program.owners.values():
            known |= one.variables | one.methods.keys() | (one.fields or {}).keys()
        if node.attr not in known | library.methods():
            names = " or ".join(sorted(owner.cls.one for owner in filter(None, owners)))
            fix = did_you_mean(node.attr, known) or "set it in `__init__`"
            self.refuse(node, f"{names} has no attribute `{node.attr}`", fix)

    def reading(self, how: Member, value: ast.expr, name: str, at: ast.AST) -> ast.expr:
        if how.position is not None:
            pick = ast.Subscript(self.visit(value), ast.Constant(how.position), ast.Load())
            return self.typed(ast.copy_location(pick, at), self.items)
        own = self.item(self.visit(value), name)
        if how == ITEM:
            return self.or_method(own, value, name, at)
        found = self.method_value(how, value, name, at) if how.method else None
        for variable in reversed(how.variables):
            read = self.visit(load(variable, at))
            found = (
                self.either(call("_unset", at, load(variable, at)), found, read) if found else read
            )
            if self.fact(("may be unset", variable)) and found is read:
                found = self.either(
                    call("_unset", at, load(variable, at)), self.lacks(value, name), read
                )
        assert found is not None
        if how.variables and not how.on_class:
            found = self.unless_function(found, name, at)
        return self.if_has(value, name, own, found) if how.may_hide else found

    def unless_function(self, value: ast.expr, name: str, at: ast.AST) -> ast.expr:
        """Python would bind a class's function to the instance, as a method."""

        def key(number: int) -> bool:
            return isinstance(self.program.targets.get(number), Def)

        def write(refused: bool, x: ast.expr) -> ast.expr:
            message = f"`{name}` is a function that is assigned in a class"
            sure = len(self.grouped(value, key)) == 1
            return (
                self.misfit(at, message, "make it a `def` there", sure)
                if refused
                else self.visit(x)
            )

        return self.switch(value, key, write)

    def lacks(self, value: ast.expr, name: str, what: str = "attribute `{}`") -> ast.expr:
        return self.failure(f"{{}} has no {what.format(name)}", value, value)

    def method_value(self, how: Member, value: ast.expr, name: str, at: ast.AST) -> ast.expr:
        assert how.method is not None
        if how.method.kind == "property" and not how.on_class:
            return self.call_special(how.method, at, value)
        if how.method.kind == "staticmethod" or (how.on_class and not how.owner):
            return self.visit(load(how.method.function, at))
        return self.visit(make(self.program.value_class(Bound(name)), at, self=value))

    def or_method(self, own: ast.expr, value: ast.expr, name: str, at: ast.AST) -> ast.expr:
        """A dict's key, or else a built-in method. The method is left out if nothing calls it."""
        plain = any(
            n == PLAIN or self.program.classes[n].base != "object"
            for n in self.of(self.visit(value))
        )
        if not plain or name not in library.methods():
            return own
        bound = self.visit(make(self.program.value_class(Bound(name)), at, self=value))
        if self.fact(("called", Bound(name))):
            return self.if_has(value, name, own, bound)
        return self.typed(own, self.of(own) | self.of(bound))

    # Calling

    def call_method(self, value: ast.expr, name: str, use: ast.Call, sure: bool = True) -> ast.expr:
        def key(number: int) -> Member:
            how = self.member(number, name)
            instance = number != PLAIN and self.program.classes[number].base == "object"
            if how == ITEM and instance and self.fact((number, name)):
                return ATTRIBUTE
            return how

        def write(how: Member, x: ast.expr) -> ast.expr:
            if how == ITEM:
                return self.call_plain_method(x, name, use, sure)
            if how == ATTRIBUTE:
                return self.call_value(self.item(self.visit(x), name), use)
            if not how.method or how.method.kind == "property" or how.variables:
                return self.call_value(self.reading(how, x, name, use), use)
            unbound = how.on_class or how.method.kind == "staticmethod"
            first = [load(how.owner.name, use)] if how.owner else [] if unbound else [x]
            target = self.program.defs[how.method.function]
            found = self.call_def(target, use, *first, sure=sure and len(groups) == 1)
            if not how.may_hide:
                return found
            return self.if_has(x, name, self.call_value(self.item(self.visit(x), name), use), found)

        groups = self.grouped(value, key)
        if shared := self.shareable(use, len(groups)):
            return self.shared(
                value, shared, use, lambda x, named: self.call_method(x, name, named, sure)
            )
        return self.switch(value, key, write)

    def call_plain_method(self, value: ast.expr, name: str, use: ast.Call, sure: bool) -> ast.expr:
        if name in VIEWS and is_kept(use) and not use.args:
            return self.call_library("iterators", f"dict_{name}", use, value)
        if name in library.methods():
            with_value = ast.copy_location(
                ast.Call(use.func, [value, *use.args], use.keywords), use
            )
            with_value.origin = getattr(use, "origin", None)  # type: ignore[attr-defined]
            if isinstance(use.func, ast.Attribute) and name not in _FAIL_AT_THEIR_START:
                with_value.lineno = use.func.end_lineno or use.lineno
            target = self.sources.static(library.method(name))
            assert target is not None
            return self.call_target(target, with_value, sure and name not in self.program.members)
        missing = self.lacks(value, name, "method {}()")
        if not self.callables(self.items) or name not in self.program.keys:
            return missing
        return self.if_has(
            value, name, self.call_value(self.item(self.visit(value), name), use), missing
        )

    def callables(self, classes: Classes) -> bool:
        return any(n in self.program.targets or self.special(n, "__call__") for n in classes)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        match function := node.func:
            case ast.Lambda(args=ast.arguments(args=params), body=body):
                bound = {p.arg: self.visit(x) for p, x in zip(params, node.args, strict=True)}
                with self.assuming({name: self.of(x) for name, x in bound.items()}):
                    return self.applied(bound, self.visit(body))
            case ast.Attribute(owner, name) if "." not in name:
                value = self.visit(owner)
                self.check_known(value, function)
                return self.call_method(value, name, node)
            case ast.Name(name) if name in self.forms:
                return self.forms[name](node)
            case ast.Name(name) if target := self.sources.static(name):
                return self.call_target(target, node)
        value = self.visit(function)
        if isinstance(function, ast.Name) and self.of(value) == {PLAIN}:
            self.check_hiding(function)
        return self.call_value(value, node)

    def check_hiding(self, variable: ast.Name) -> None:
        name = variable.id.rpartition(".")[2]
        if name in library.functions() or (name != variable.id and name in self.program.defs):
            message = f"`{name}` is a variable here, which hides the function {name}()"
            self.refuse(variable, message, "give the variable another name")

    # Setting

    def setting(self, number: int, name: str) -> Setting:
        if isinstance(target := self.program.targets.get(number), UserClass):
            return Barred("a method can't be replaced") if target.method(name) else target
        if number in self.program.targets:
            return Barred(f"{{}} can't have an attribute `{name}`")
        if (owner := self.owner_of(number)) is None:
            return None
        if owner.frozen and (owner.cls.frozen or name in (owner.fields or ())):
            return Barred(f"{{}} is frozen, so its `{name}` can't be changed")
        starting = self.function in (f"{owner.name} __init__", f"{owner.name} __post_init__")
        if owner.hashed and name in (owner.cls.compared or ()) and not starting:
            fix = "remove `__hash__`, or compare only attributes that never change"
            return Barred(f"{{}} can be a key, so its `{name}` can't be changed; {fix}")
        method = owner.method(name)
        if method and method.kind == "property":
            return owner.method(f"{name}=") or Barred(
                f"the property `{name}` of {{}} has no setter"
            )
        return None

    def set_attribute(
        self, how: Setting, owner: ast.expr, name: str, value: ast.expr
    ) -> list[ast.stmt]:
        """Both values are named, and not yet written."""
        written: ast.expr
        if isinstance(how, UserClass):
            if name not in how.variables:
                self.widen(("set on", how, name), frozenset([PLAIN]))
                self.widen(("may be unset", how.variable(name)), frozenset([PLAIN]))
            return self.visit(template("NAME = X", owner, NAME=how.variable(name), X=value)[0])  # type: ignore[no-any-return]
        if isinstance(how, Method):
            written = self.call_special(how, owner, owner, value)
        elif how:
            written = self.failure(how.message, owner, owner)
        else:
            target, written = self.item_target(self.visit(owner), name), self.visit(value)
            self.store(target.value, name, written)
            return [ast.copy_location(ast.Assign([target], written), owner)]
        return [ast.copy_location(ast.Expr(written), owner)]

    def item_target(self, owner: ast.expr, name: str) -> ast.Subscript:
        target = self.item(owner, name)
        assert isinstance(target, ast.Subscript)
        target.ctx = ast.Store()
        return target
