"""Statements, and the passes over the whole program."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

from sweep.rules import library
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import call, callee, free_of_steps, function, is_free, load, template
from sweep.rules.lower.dispatch.flow import ONLY_PLAIN, Key
from sweep.rules.lower.dispatch.operators import Operators, special_name
from sweep.rules.lower.program import Def, Method

Block = list[ast.stmt]

_SHUFFLE = library.reference("random", "shuffle")


class Statements(Operators):
    def settle(self, body: Block) -> Block:
        """The core of the top level, with every function that it may call."""
        core = self.whole(body)
        if self.program.classes:
            self.tracking, self.known, self.learnt = True, {}, True
            while self.learnt:
                core = self.whole(body)
            core = _defined_in_time(core)
        for problem in self.problems:
            self.program.refuse(*problem)
        return core

    def whole(self, body: Block) -> Block:
        self.begin()
        if self.program.prints:  # a print of a list calls these
            for number, owner in list(self.program.owners.items()):
                if text := owner.method("__repr__"):
                    at = self.program.defs[text.function].node
                    with self.assuming({".#": frozenset([number])}):
                        self.call_special(text, at, load(".#", at))
        unset = [
            key[1]
            for key in list(self.known)
            if isinstance(key, tuple) and key[0] == "may be unset"
        ]
        first = [
            line for name in unset for line in template("NAME = _absent()", body[0], NAME=name)
        ]
        top = self.block([*first, *body])
        done, helpers = {node.name for node in top if isinstance(node, ast.FunctionDef)}, Block()
        while waiting := [target for name, target in self.wanted.items() if name not in done]:
            done.update(target.name for target in waiting)
            helpers += map(self.define, waiting)
        return [*helpers, *top]

    def block(self, statements: Iterable[ast.stmt]) -> Block:
        found = Block()
        for statement in statements:
            written = self.visit(statement)
            found += written if isinstance(written, list) else [written]
        return found

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        return self.define(self.program.defs[node.name])

    def define(self, target: Def) -> ast.stmt:
        node, self.function = target.node, target.name
        with self.inside(target):
            args = function([arg.arg for arg in node.args.args], ast.Constant(None)).args
            made = ast.FunctionDef(
                name=node.name, args=args, body=self.block(node.body), decorator_list=[]
            )
        self.function = ""
        return ast.copy_location(free_of_steps(made, is_free(node)), node)

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        made = self.copied(node)
        self.widen(("result", self.function), self.of(made.value or made))
        return made

    def visit_If(self, node: ast.If | ast.While) -> ast.stmt:
        made = type(node)(self.test(node.test), self.block(node.body), self.block(node.orelse))
        return ast.copy_location(free_of_steps(made, is_free(node)), node)

    visit_While = visit_If

    def visit_For(self, node: ast.For) -> ast.stmt:
        free = is_free(node)
        if isinstance(node.target, (ast.Tuple, ast.List)) and self.items_iterate:
            name = self.temporary(statement=True)
            body = [_assign(node.target, load(name, node)), *node.body]
            node = _at(ast.For(ast.Name(name, ast.Store()), node.iter, body, node.orelse), node)
        items, target = self.lazily(self.visit(node.iter)), self.target(node.target, self.items)
        made = ast.For(target, items, self.block(node.body), self.block(node.orelse))
        return ast.copy_location(free_of_steps(made, free), node)

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(args=[ast.Name() as items], keywords=[]) if (
                callee(node.value) == _SHUFFLE
            ):
                # In place, where the exact engine can see which list is shuffled.
                return self.block(template("X[:] = _shuffled(X)", node, X=items.id))
        return self.copied(node)

    # Assignments

    def naming(self, values: list[ast.expr], body: Callable[..., Block]) -> Block:
        """As `let`, for statements."""
        names, found = [self.temporary(statement=True) for _ in values], Block()
        for name, value in zip(names, values, strict=True):
            found.append(ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), value))
        with self.assuming({name: self.of(x) for name, x in zip(names, values, strict=True)}):
            return found + body(*(load(name, x) for name, x in zip(names, values, strict=True)))

    def cases(
        self, name: ast.Name, key: Callable[[int], Key], write: Callable[[Key, Any], Block]
    ) -> Block:
        """As `switch`, for statements."""

        def either(test: ast.expr, one: Block, other: Block) -> Block:
            return [ast.copy_location(ast.If(test, one, other), test)]

        return self.branches(name, self.grouped(self.visit(name), key), write, either)  # type: ignore[no-any-return]

    def has_say(self, target: ast.expr, reading: bool = False) -> bool:
        """Whether a class may have a say in setting this, or if `reading` in reading it."""
        match target:
            case ast.Tuple(parts) | ast.List(parts):
                nested = any(isinstance(part, (ast.Tuple, ast.List)) for part in parts)
                return (nested and self.items_iterate) or any(map(self.has_say, parts))
            case ast.Attribute(owner, name):
                classes = self.of(self.visit(owner))
                odd = reading and any(any(self.member(n, name)) for n in classes)
                return odd or any(self.setting(number, name) for number in classes)
            case ast.Subscript(owner, index) if self.tracking and not isinstance(index, ast.Slice):
                names = ("__setitem__", "__getitem__")[: 1 + reading]
                return any(
                    self.special(n, name) for n in self.of(self.visit(owner)) for name in names
                )
        return False

    def visit_Assign(self, node: ast.Assign) -> Block:
        (target,), value = node.targets, self.visit(node.value)
        sliced = isinstance(getattr(target, "slice", None), ast.Slice)
        if sliced or isinstance(target, (ast.Tuple, ast.List)):
            value = self.looped(value)
        if not self.has_say(target):
            match target, value:
                case ast.Tuple(places), ast.Tuple(values) if len(places) == len(values):
                    each = map(self.target, places, map(self.of, values))
                    paired = ast.Tuple(list(each), ast.Store())
                    return [ast.copy_location(ast.Assign([paired], value), node)]
            return [
                ast.copy_location(ast.Assign([self.target(target, self.of(value))], value), node)
            ]
        if isinstance(target, (ast.Tuple, ast.List)):
            names = [self.temporary(statement=True) for _ in target.elts]
            parts = ast.Tuple([ast.Name(name, ast.Store()) for name in names], ast.Store())
            rest = (
                ast.Assign([x], load(name, node))
                for x, name in zip(target.elts, names, strict=True)
            )
            with self.assuming(dict.fromkeys(names, self.items)):
                later = self.block(ast.copy_location(line, node) for line in rest)
            return [ast.copy_location(ast.Assign([parts], value), node), *later]
        assert isinstance(target, (ast.Attribute, ast.Subscript))
        return self.naming(
            [value, self.visit(target.value)], lambda x, owner: self.put(target, owner, x)
        )

    def put(self, target: ast.Attribute | ast.Subscript, owner: ast.Name, value: ast.expr) -> Block:
        if isinstance(target, ast.Attribute):
            name = target.attr
            return self.cases(
                owner,
                lambda n: self.setting(n, name),
                lambda how, x: self.set_attribute(how, x, name, value),
            )

        def write(how: Method | None, x: ast.Name) -> Block:
            if how:
                return [
                    ast.copy_location(
                        ast.Expr(self.call_special(how, target, x, target.slice, value)), x
                    )
                ]
            item, given = (
                ast.copy_location(ast.Subscript(x, target.slice, ast.Store()), x),
                self.visit(value),
            )
            return [ast.copy_location(ast.Assign([self.target(item, self.of(given))], given), x)]

        return self.cases(owner, lambda number: self.special(number, "__setitem__"), write)

    def visit_AugAssign(self, node: ast.AugAssign) -> Block:
        target, names = node.target, (special_name(node.op, "i"), special_name(node.op))

        def key(number: int) -> Method | None:
            return self.special(number, names[0]) or self.special(number, names[1])

        def plain(changed: ast.expr) -> Block:
            value = self.visit(node.value)
            value = self.looped(value) if isinstance(node.op, ast.Add) else value
            made = ast.AugAssign(self.target(changed, ONLY_PLAIN), node.op, value)  # type: ignore[arg-type]
            return [ast.copy_location(made, node)]

        old = self.visit(_reading(target)) if self.tracking else target
        if not (any(map(key, self.of(old))) or self.has_say(target, reading=True)):
            return plain(target)

        def update(place: ast.expr) -> Block:
            def write(how: Method | None, x: ast.Name) -> Block:
                if how:
                    new = self.call_special(how, node, x, node.value)
                    return self.naming([new], lambda y: self.block([_assign(place, y)]))
                with self.assuming({x.id: self.read(x.id) | ONLY_PLAIN}):
                    return [*plain(x), *self.block([_assign(place, x)])]

            return self.naming([self.visit(_reading(place))], lambda x: self.cases(x, key, write))

        match target:
            case ast.Attribute(owner, name):
                return self.naming(
                    [self.visit(owner)],
                    lambda x: update(_at(ast.Attribute(x, name, ast.Store()), x)),
                )
            case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
                parts = [self.visit(owner), self.visit(index)]
                return self.naming(
                    parts, lambda x, i: update(_at(ast.Subscript(x, i, ast.Store()), x))
                )
        return update(target)

    def visit_Delete(self, node: ast.Delete) -> Block:
        match target := node.targets[0]:
            case ast.Attribute(owner, name):

                def write(barred: bool, x: ast.expr) -> ast.expr:
                    if barred:
                        return self.failure(f"the `{name}` of {{}} can't be deleted", x, x)
                    return call("_drop", x, self.visit(x), ast.Constant(name))

                done = self.switch(self.visit(owner), lambda n: bool(self.setting(n, name)), write)
            case ast.Subscript(owner, ast.Slice(lower, upper, step)):
                if step is None:
                    return self.block(
                        [
                            _assign(
                                _at(ast.Subscript(owner, target.slice, ast.Store()), node),
                                _at(ast.List([], ast.Load()), node),
                            )
                        ]
                    )
                ends = (end or ast.Constant(None) for end in (lower, upper, step))
                done = self.call_library("builtins", "_delete_slice", node, owner, *ends)
            case ast.Subscript(owner, index):
                done = self.by_special(
                    self.visit(owner),
                    ("__delitem__",),
                    lambda x, key: call("_pop", node, x, self.visit(key)),
                    index,
                )
        return [ast.copy_location(ast.Expr(done), node)]


def _at(node: Any, at: ast.AST) -> Any:
    return ast.copy_location(node, at)


def _assign(target: ast.expr, value: ast.expr) -> ast.stmt:
    return ast.copy_location(ast.Assign([target], value), value)


def _reading(target: ast.expr) -> ast.expr:
    return _at(type(target)(**{**dict(ast.iter_fields(target)), "ctx": ast.Load()}), target)  # type: ignore[no-any-return]


def _defined_in_time(core: Block) -> Block:
    """Move a `def` up if a line above it may call it, as a switch can't always rule that out."""
    analysis, placed, found = Analysis(ast.Module(core, [])), set(), Block()
    for statement in core:
        named = isinstance(statement, ast.FunctionDef)
        for name in [statement.name] if named else analysis.callees(statement):  # type: ignore[attr-defined]
            if name not in placed:
                placed.add(name)
                found.append(analysis.functions[name].node)
        found += [] if named else [statement]
    return found
