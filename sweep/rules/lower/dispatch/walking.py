"""Special methods, and how a loop goes through an instance, a kept iterator or a dict's view.

for card in pile  ->  for card in Pile___iter__(pile)
list(kept)        ->  _list(kept["value"] for _ in ticks if step(kept) and not _append(ticks, 0))
"""

import ast
from collections.abc import Callable
from functools import partial

from sweep.rules import library
from sweep.rules.core import call, callee, expression, free_of_steps, load
from sweep.rules.lower.definitions import Def, Method
from sweep.rules.lower.dispatch.calls import call_def, call_special, is_long
from sweep.rules.lower.dispatch.class_flow import PLAIN, ClassFlow

ITERATOR = "iterator"
# What each view of the dict T gives for its key K.
VIEWS = {"keys": "K", "values": "_get(T, K)", "items": "(K, _get(T, K))"}
_PARTS = {library.reference("iterators", f"dict_{part}"): part for part in VIEWS}


def by_special(
    flow: ClassFlow,
    value: ast.expr,
    names: tuple[str, ...],
    plain: Callable[..., ast.expr],
    *args: ast.expr,
) -> ast.expr:
    """The first of these methods that the written value has, or else `plain` of it.

    Either also gets the `args`, which are not yet written.
    """

    def key(number: int) -> Method | None:
        return next(filter(None, (flow.special(number, name) for name in names)), None)

    def chosen(value: ast.expr, *args: ast.expr) -> ast.expr:
        def write(how: Method | None, x: ast.expr) -> ast.expr:
            return call_special(flow, how, value, x, *args) if how else plain(flow.visit(x), *args)

        return flow.switch(value, key, write)

    if not flow.has_special(value, *names):
        return plain(value, *args)
    if is_long(args) and len(flow.grouped(value, key)) > 1:
        values = [value, *map(flow.visit, args)]
        return flow.let(values, lambda x, *named: chosen(flow.visit(x), *named))
    return chosen(value, *args)


def iteration_kind(flow: ClassFlow, number: int) -> str:
    """ITERATOR, one of VIEWS, or else ""."""
    if owner := flow.program.owners.get(number):
        return _PARTS.get(owner.name, "")
    return ITERATOR * (number != PLAIN and flow.program.classes[number].role == ITERATOR)


def by_kind(
    flow: ClassFlow, value: ast.expr, write: Callable[[str, ast.expr], ast.expr]
) -> ast.expr:
    """`write` gets the written value, or for a view its dict."""

    def written(kind: str, name: ast.expr) -> ast.expr:
        x = flow.visit(name)
        return write(kind, flow.item(x, "table") if kind in VIEWS else x)

    if not any(map(partial(iteration_kind, flow), flow.of(value))):
        return write("", value)
    return flow.switch(value, partial(iteration_kind, flow), written)


def as_iterable(flow: ClassFlow, value: ast.expr) -> ast.expr:
    return by_special(flow, value, ("__iter__",), lambda plain: plain)


def looped(flow: ClassFlow, value: ast.expr) -> ast.expr:
    """The written value's items, for code that takes them all before it does anything else."""

    def write(kind: str, x: ast.expr) -> ast.expr:
        if kind == ITERATOR:
            return call("_list", x, one_by_one(flow, x))
        return call("_list", x, call(f"_{kind}", x, x)) if kind else x

    return by_kind(flow, as_iterable(flow, value), write)


def lazily(flow: ClassFlow, value: ast.expr) -> ast.expr:
    """As `looped`, for code that may stop early, or act between two items."""
    value = as_iterable(flow, value)
    return (
        one_by_one(flow, value)
        if any(map(partial(iteration_kind, flow), flow.of(value)))
        else value
    )


def one_by_one(flow: ClassFlow, value: ast.expr) -> ast.expr:
    """For a kept iterator, this goes along a list that grows by one for each item."""
    source, ticks, key = (load(flow.temporary(), value) for _ in range(3))
    bound = {source.id: value, ticks.id: expression("[0]", value)}
    classes = {source.id: flow.of(value), ticks.id: frozenset([PLAIN]), key.id: flow.items}
    with flow.assuming(classes):
        more = advanced(flow, source, expression("not _append(T, 0)", value, T=ticks), _TRUE)
        target = ast.Name(key.id, ast.Store())
        loop = ast.comprehension(target, container_of(flow, source, ticks), [more], 0)
        items = ast.GeneratorExp(flow.held(picked(flow, source, key)), [free_of_steps(loop)])
    return flow.applied(bound, ast.copy_location(items, value))


# These three take operands that are not yet written. `generators` calls them by name.


def container_of(flow: ClassFlow, source: ast.expr, for_iterator: ast.expr) -> ast.expr:
    return by_kind(
        flow,
        flow.visit(source),
        lambda kind, x: flow.visit(for_iterator) if kind == ITERATOR else x,
    )


def advanced(flow: ClassFlow, source: ast.expr, then: ast.expr, for_others: ast.expr) -> ast.expr:
    """Whether there is another item. An iterator takes a step, and if it has one, `then`."""

    def write(kind: str, x: ast.expr) -> ast.expr:
        if kind != ITERATOR:
            return flow.visit(for_others)
        return ast.copy_location(ast.BoolOp(ast.And(), [stepped(flow, x), flow.visit(then)]), x)

    return by_kind(flow, flow.visit(source), write)


def picked(flow: ClassFlow, source: ast.expr, key: ast.expr) -> ast.expr:
    """The current item, given that of the `container`."""

    def write(kind: str, x: ast.expr) -> ast.expr:
        if kind in VIEWS:
            return flow.let(
                [x], lambda table: flow.visit(expression(VIEWS[kind], x, T=table, K=key))
            )
        return flow.item(x, "value") if kind else flow.visit(key)

    return by_kind(flow, flow.visit(source), write)


def stepped(flow: ClassFlow, iterator: ast.expr) -> ast.expr:
    def write(target: object, name: ast.expr) -> ast.expr:
        if not isinstance(target, Def):  # no class is known yet
            return flow.typed(ast.copy_location(ast.Constant(False), name), ())
        return call_def(flow, target, call("", name), held=name)

    return flow.switch(iterator, flow.program.targets.get, write)


def next_of(flow: ClassFlow, at: ast.AST, items: ast.expr, *default: ast.expr) -> ast.expr:
    """`next`, of names that are not yet written."""

    def plain(x: ast.expr) -> ast.expr:
        return flow.typed(
            call("_next", at, x, *map(flow.held, map(flow.visit, default))), flow.items
        )

    def write(kind: str, x: ast.expr) -> ast.expr:
        if kind != ITERATOR:
            return plain(x)
        item = picked(flow, items, items)
        end = flow.visit(default[0]) if default else plain(expression("_iter(())", at))
        found = ast.copy_location(ast.IfExp(stepped(flow, x), item, end), at)
        return flow.typed(found, flow.of(item) | (flow.of(end) if default else frozenset()))

    return by_kind(flow, flow.visit(items), write)


def is_setlike(flow: ClassFlow, value: ast.expr) -> bool:
    kinds = {callee(value)[1:], *map(partial(iteration_kind, flow), flow.of(value))}
    return bool(kinds & {"keys", "items"})


def as_set(flow: ClassFlow, value: ast.expr) -> ast.expr:
    """The written value, or if it is a dict's keys or kept items, a set of those."""
    if callee(value) == "_keys":
        return call("_set", value, value)

    def write(kind: str, x: ast.expr) -> ast.expr:
        return call("_set", x, call(f"_{kind}", x, x)) if kind in VIEWS else x

    return by_kind(flow, value, write) if is_setlike(flow, value) else value


def items_iterate(flow: ClassFlow) -> bool:
    """Whether an item of a container may have a say in how it is unpacked."""
    return any(map(partial(iterates, flow), flow.items))


def iterates(flow: ClassFlow, number: int) -> bool:
    return bool(flow.special(number, "__iter__") or iteration_kind(flow, number))


_TRUE = ast.Constant(True)
