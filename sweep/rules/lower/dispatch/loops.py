"""Special methods, and how a loop goes through an instance, a kept iterator or a dict's view."""

import ast
from collections.abc import Callable

from sweep.rules import library
from sweep.rules.core import call, callee, expression, free_of_steps, load
from sweep.rules.lower.dispatch.calls import Calls, is_long
from sweep.rules.lower.dispatch.flow import PLAIN
from sweep.rules.lower.program import Def, Method

ITERATOR = "iterator"
# What each view of the dict T gives for its key K.
VIEWS = {"keys": "K", "values": "_get(T, K)", "items": "(K, _get(T, K))"}
_PARTS = {library.reference("iterators", f"dict_{part}"): part for part in VIEWS}


class Loops(Calls):
    def special(self, number: int, name: str) -> Method | None:
        """A class's special method."""
        raise NotImplementedError

    def call_special(self, method: Method, at: ast.AST, *args: ast.expr) -> ast.expr:
        raise NotImplementedError

    def by_special(
        self,
        value: ast.expr,
        names: tuple[str, ...],
        plain: Callable[..., ast.expr],
        *args: ast.expr,
    ) -> ast.expr:
        """The first of these methods that the written value has, or else `plain` of it.

        Either also gets the `args`, which are not yet written.
        """

        def key(number: int) -> Method | None:
            return next(filter(None, (self.special(number, name) for name in names)), None)

        def chosen(value: ast.expr, *args: ast.expr) -> ast.expr:
            def write(how: Method | None, x: ast.expr) -> ast.expr:
                return (
                    self.call_special(how, value, x, *args) if how else plain(self.visit(x), *args)
                )

            return self.switch(value, key, write)

        if not any(map(key, self.of(value))):
            return plain(value, *args)
        if is_long(args) and len(self.grouped(value, key)) > 1:
            values = [value, *map(self.visit, args)]
            return self.let(values, lambda x, *named: chosen(self.visit(x), *named))
        return chosen(value, *args)

    def kind(self, number: int) -> str:
        """ITERATOR, one of VIEWS, or else ""."""
        if owner := self.program.owners.get(number):
            return _PARTS.get(owner.name, "")
        return ITERATOR * (number != PLAIN and self.program.classes[number].role == ITERATOR)

    def by_kind(self, value: ast.expr, write: Callable[[str, ast.expr], ast.expr]) -> ast.expr:
        """`write` gets the written value, or for a view its dict."""

        def written(kind: str, name: ast.expr) -> ast.expr:
            x = self.visit(name)
            return write(kind, self.item(x, "table") if kind in VIEWS else x)

        if not any(map(self.kind, self.of(value))):
            return write("", value)
        return self.switch(value, self.kind, written)

    def iterable(self, value: ast.expr) -> ast.expr:
        return self.by_special(value, ("__iter__",), lambda plain: plain)

    def looped(self, value: ast.expr) -> ast.expr:
        """The written value's items, for code that takes them all before it does anything else."""

        def write(kind: str, x: ast.expr) -> ast.expr:
            if kind == ITERATOR:
                return call("_list", x, self.one_by_one(x))
            return call("_list", x, call(f"_{kind}", x, x)) if kind else x

        return self.by_kind(self.iterable(value), write)

    def lazily(self, value: ast.expr) -> ast.expr:
        """As `looped`, for code that may stop early, or act between two items."""
        value = self.iterable(value)
        return self.one_by_one(value) if any(map(self.kind, self.of(value))) else value

    def one_by_one(self, value: ast.expr) -> ast.expr:
        """For a kept iterator, this goes along a list that grows by one for each item."""
        source, ticks, key = (load(self.temporary(), value) for _ in range(3))
        bound = {source.id: value, ticks.id: expression("[0]", value)}
        classes = {source.id: self.of(value), ticks.id: frozenset([PLAIN]), key.id: self.items}
        with self.assuming(classes):
            more = self.advanced(source, expression("not _append(T, 0)", value, T=ticks), _TRUE)
            target = ast.Name(key.id, ast.Store())
            loop = ast.comprehension(target, self.container(source, ticks), [more], 0)
            items = ast.GeneratorExp(self.held(self.picked(source, key)), [free_of_steps(loop)])
        return self.applied(bound, ast.copy_location(items, value))

    # These three take operands that are not yet written. `generators` calls them by name.

    def container(self, source: ast.expr, for_iterator: ast.expr) -> ast.expr:
        return self.by_kind(
            self.visit(source), lambda kind, x: self.visit(for_iterator) if kind == ITERATOR else x
        )

    def advanced(self, source: ast.expr, then: ast.expr, for_others: ast.expr) -> ast.expr:
        """Whether there is another item. An iterator takes a step, and if it has one, `then`."""

        def write(kind: str, x: ast.expr) -> ast.expr:
            if kind != ITERATOR:
                return self.visit(for_others)
            return ast.copy_location(ast.BoolOp(ast.And(), [self.step(x), self.visit(then)]), x)

        return self.by_kind(self.visit(source), write)

    def picked(self, source: ast.expr, key: ast.expr) -> ast.expr:
        """The current item, given that of the `container`."""

        def write(kind: str, x: ast.expr) -> ast.expr:
            if kind in VIEWS:
                return self.let(
                    [x], lambda table: self.visit(expression(VIEWS[kind], x, T=table, K=key))
                )
            return self.item(x, "value") if kind else self.visit(key)

        return self.by_kind(self.visit(source), write)

    def step(self, iterator: ast.expr) -> ast.expr:
        def write(target: object, name: ast.expr) -> ast.expr:
            if not isinstance(target, Def):  # no class is known yet
                return self.typed(ast.copy_location(ast.Constant(False), name), ())
            return self.call_def(target, call("", name), held=name)

        return self.switch(iterator, self.program.targets.get, write)

    def next_of(self, at: ast.AST, items: ast.expr, *default: ast.expr) -> ast.expr:
        """`next`, of names that are not yet written."""

        def plain(x: ast.expr) -> ast.expr:
            return self.typed(
                call("_next", at, x, *map(self.held, map(self.visit, default))), self.items
            )

        def write(kind: str, x: ast.expr) -> ast.expr:
            if kind != ITERATOR:
                return plain(x)
            item = self.picked(items, items)
            end = self.visit(default[0]) if default else plain(expression("_iter(())", at))
            found = ast.copy_location(ast.IfExp(self.step(x), item, end), at)
            return self.typed(found, self.of(item) | (self.of(end) if default else frozenset()))

        return self.by_kind(self.visit(items), write)

    def is_setlike(self, value: ast.expr) -> bool:
        kinds = {callee(value)[1:], *map(self.kind, self.of(value))}
        return bool(kinds & {"keys", "items"})

    def as_set(self, value: ast.expr) -> ast.expr:
        """The written value, or if it is a dict's keys or kept items, a set of those."""
        if callee(value) == "_keys":
            return call("_set", value, value)

        def write(kind: str, x: ast.expr) -> ast.expr:
            return call("_set", x, call(f"_{kind}", x, x)) if kind in VIEWS else x

        return self.by_kind(value, write) if self.is_setlike(value) else value

    @property
    def items_iterate(self) -> bool:
        """Whether an item of a container may have a say in how it is unpacked."""
        return any(map(self.iterates, self.items))

    def iterates(self, number: int) -> bool:
        return bool(self.special(number, "__iter__") or self.kind(number))


_TRUE = ast.Constant(True)
