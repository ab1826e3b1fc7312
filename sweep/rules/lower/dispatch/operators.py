"""Expressions other than calls. Most stay as they are, unless a class has a say in them."""

import ast
from collections.abc import Callable
from typing import Any

from sweep.rules.core import call, callee, free_of_steps, load
from sweep.rules.lower.dispatch.flow import ONLY_PLAIN, PLAIN, Classes
from sweep.rules.lower.dispatch.members import Members
from sweep.rules.syntax.subset import OPERATORS, ORDERS

SPECIAL = OPERATORS | ORDERS | {ast.UAdd: "pos", ast.USub: "neg"}
_MIRRORED = {ast.Lt: "__gt__", ast.LtE: "__ge__", ast.Gt: "__lt__", ast.GtE: "__le__"}
_OF_SETS = ast.Sub, ast.BitAnd, ast.BitOr, ast.BitXor
_BELOW = {ast.Lt: True, ast.LtE: True, ast.Gt: False, ast.GtE: False}


def special_name(op: ast.AST, prefix: str = "") -> str:
    return f"__{prefix}{SPECIAL.get(type(op), '')}__"


class Operators(Members):
    def test(self, node: ast.expr) -> ast.expr:
        """A condition, of which only the truth is used."""
        if isinstance(node, ast.BoolOp):
            return ast.copy_location(ast.BoolOp(node.op, list(map(self.test, node.values))), node)
        return self.truth(self.visit(node))

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        values = list(map(self.visit, node.values))
        classes = Classes().union(*map(self.of, values))
        if not any(number and self.program.classes[number].own_truth for number in classes):
            return self.typed(ast.copy_location(ast.BoolOp(node.op, values), node), classes)
        found = values.pop()
        for value in reversed(values):

            def body(name: ast.expr, rest: ast.expr = found) -> ast.expr:
                sides = (self.visit(name), rest)[:: 1 if isinstance(node.op, ast.Or) else -1]
                whole = ast.copy_location(ast.IfExp(self.test(name), *sides), node)
                return self.typed(whole, classes)

            found = self.let([value], body)
        return found

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        test, one, other = self.test(node.test), self.visit(node.body), self.visit(node.orelse)
        classes = self.of(one) | self.of(other)
        if callee(node.test) == "_unset":
            classes = self.of(one) | self.of(other) - {self.program.absent.number}
        return self.typed(ast.copy_location(ast.IfExp(test, one, other), node), classes)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        def plain(value: ast.expr) -> ast.expr:
            return ast.copy_location(ast.UnaryOp(node.op, value), node)

        if isinstance(node.op, ast.Not):
            return plain(self.test(node.operand))
        return self.by_special(self.visit(node.operand), (special_name(node.op),), plain)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        def plain(left: ast.expr, right: ast.expr) -> ast.expr:
            sides = [left, right]
            if isinstance(node.op, _OF_SETS) and any(map(self.is_setlike, sides)):
                sides = [call("_set", x, self.looped(x)) for x in sides]
            return ast.copy_location(ast.BinOp(sides[0], node.op, sides[1]), node)

        names = special_name(node.op), special_name(node.op, "r")
        return self.binary(self.visit(node.left), node.right, names, plain)

    def binary(
        self,
        left: ast.expr,
        right: ast.expr,
        names: tuple[str, str],
        plain: Callable[[ast.expr, ast.expr], ast.expr],
    ) -> ast.expr:
        """The written left side's method, or else the right side's, or else `plain` of both."""
        if not self.defined(names[1]):
            return self.by_special(left, names[:1], lambda x, y: plain(x, self.visit(y)), right)

        def body(one: ast.expr, other: ast.expr) -> ast.expr:
            def mirrored(*_: ast.expr) -> ast.expr:
                return self.by_special(
                    self.visit(other), names[1:], lambda y, x: plain(self.visit(x), y), one
                )

            return self.by_special(self.visit(one), names[:1], mirrored, other)

        sides = [left, self.visit(right)]
        if any(self.special(n, name) for x in sides for n in self.of(x) for name in names):
            return self.let(sides, body)
        return plain(*sides)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        if len(node.ops) > 1:
            return self.copied(node)
        (op,), (right,) = node.ops, node.comparators

        def plain(left: ast.expr, other: ast.expr) -> ast.expr:
            return ast.copy_location(ast.Compare(left, [op], [other]), node)

        def compared(*sides: ast.expr) -> ast.expr:
            return plain(*map(self.as_set, sides))

        def negated(value: ast.expr, wanted: bool) -> ast.expr:
            return ast.copy_location(ast.UnaryOp(ast.Not(), value), node) if wanted else value

        if type(op) in _BELOW and (found := self.as_chance(node.left, _BELOW[type(op)], right)):
            return found
        left = self.visit(node.left)
        if isinstance(op, (ast.Is, ast.IsNot)) and not _is_none(right):
            if _is_none(node.left):
                return plain(self.visit(right), left)
            return negated(self.same(left, self.visit(right), node), isinstance(op, ast.IsNot))
        if not isinstance(op, (ast.In, ast.NotIn)):
            names = special_name(op), _MIRRORED.get(type(op), "")
            return self.binary(left, right, names, compared)
        items = self.visit(right)
        items = call("_list", items, items) if callee(items) == "_items" else items
        if not any(self.special(n, "__contains__") or self.iterates(n) for n in self.of(items)):
            return plain(left, items)

        def body(item: ast.expr, within: ast.expr) -> ast.expr:
            def searched(x: ast.expr, item: ast.expr) -> ast.expr:
                def write(lazy: bool, name: ast.expr) -> ast.expr:
                    inside = self.lazily(self.visit(name)) if lazy else self.visit(name)
                    return ast.copy_location(ast.Compare(self.visit(item), [ast.In()], [inside]), x)

                return self.switch(self.iterable(x), lambda n: bool(self.kind(n)), write)

            found = self.by_special(self.visit(within), ("__contains__",), searched, item)
            return negated(negated(found, True), isinstance(op, ast.In))

        return self.let([left, items], body)

    def same(self, left: ast.expr, right: ast.expr, at: ast.AST) -> ast.expr:
        """`is`, of written values. An engine may copy an enum's member, so for that it is `==`."""

        def is_member(number: int) -> bool:
            return number in self.program.owners and self.program.owners[number].cls.enum

        def write(member: bool, one: ast.expr, other: ast.expr) -> ast.expr:
            equal = ast.copy_location(ast.Compare(one, [ast.Eq()], [other]), at)
            return equal if member else call("_same", at, one, other)

        def body(one: ast.expr, other: ast.expr) -> ast.expr:
            return self.switch(
                self.visit(one),
                is_member,
                lambda member, x: write(member, self.visit(x), self.visit(other)),
            )

        sides = [list(map(is_member, self.of(side))) for side in (left, right)]
        sure = any(side and all(side) for side in sides)
        if sure or not all(map(any, sides)):
            return write(sure, left, right)
        return self.let([left, right], body)

    def as_chance(self, left: ast.expr, below: bool, right: ast.expr) -> ast.expr | None:
        """`random() < p` and the like, as `chance(p)`, which the exact engine can follow."""
        if self.is_uniform(right):
            left, below, right = right, not below, left
        if not self.is_uniform(left) or self.is_uniform(right):
            return None
        found = self.call_library("random", "_below", left, right)
        return found if below else ast.copy_location(ast.UnaryOp(ast.Not(), found), left)

    def is_uniform(self, node: ast.expr) -> bool:
        """Whether this is `random()`, of the module or of a `Random` that is read with no call."""
        match node:
            case ast.Call(ast.Attribute(owner, "random"), [], []):
                if any(isinstance(part, ast.Call) for part in ast.walk(owner)):
                    return False
                # A plain value may be the None in `rng or Random()`.
                found = map(self.program.owners.get, self.of(self.visit(owner)) - {PLAIN})
                return {one and one.module for one in found} == {"random"}
        return callee(node) == "_uniform"

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        def plain(value: ast.expr, index: ast.expr) -> ast.expr:
            found = ast.Subscript(self.indexed(value), self.visit(index), ast.Load())
            sliced = isinstance(node.slice, ast.Slice)
            return self.typed(ast.copy_location(found, node), ONLY_PLAIN if sliced else self.items)

        value = self.visit(node.value)
        if isinstance(node.slice, ast.Slice):
            return plain(value, node.slice)
        found = self.by_special(value, ("__getitem__",), plain, node.slice)
        return found if self.of(value) else self.typed(found, ())

    def indexed(self, value: ast.expr) -> ast.expr:
        """The written value, unless it is surely an instance, whose attributes are no items."""

        def is_instance(number: int) -> bool:
            return number != PLAIN and self.program.classes[number].base == "object"

        def write(refused: bool, name: ast.expr) -> ast.expr:
            message = "{} has no items to pick with `[]`"
            return self.failure(message, name, name) if refused else self.visit(name)

        if self.module or not self.of(value) or not all(map(is_instance, self.of(value))):
            return value
        return self.switch(value, is_instance, write)

    def holding(self, node: Any) -> ast.expr:
        made = self.copied(node)
        for part in ast.iter_child_nodes(made):
            self.held(part)
        return made  # type: ignore[no-any-return]

    visit_List = visit_Tuple = visit_Dict = holding

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        loops = []
        for loop in node.generators:
            items = self.lazily(self.visit(loop.iter))
            if isinstance(loop.target, (ast.Tuple, ast.List)) and self.items_iterate:
                item = load(self.temporary(), node)
                whole = ast.comprehension(self.target(item, self.items), items, [], 0)
                loops.append(free_of_steps(whole))
                items = ast.Tuple([self.held(self.looped(self.visit(item)))], ast.Load())
            target = self.target(loop.target, self.items)
            loops.append(ast.comprehension(target, items, list(map(self.test, loop.ifs)), 0))
        return ast.copy_location(ast.GeneratorExp(self.held(self.visit(node.elt)), loops), node)

    def target(self, node: ast.expr, classes: Classes) -> ast.expr:
        """A target in which no class has a say, as it is given a value of these classes."""
        made: ast.expr
        match node:
            case ast.Name(name):
                self.widen(self.variable(name), classes)
                made = ast.Name(name, ast.Store())
            case ast.Tuple(parts) | ast.List(parts):
                made = type(node)([self.target(part, self.items) for part in parts], ast.Store())
            case ast.Attribute(owner, name):
                made = self.item_target(self.visit(owner), name)
                self.store(made.value, name, self.typed(ast.Constant(None), classes))
            case ast.Subscript(owner, index):
                made = ast.Subscript(
                    self.indexed(self.visit(owner)), self.visit(index), ast.Store()
                )
                self.held(made.slice)
                self.widen("items", classes)
        return ast.copy_location(made, node)


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None
