"""Statements. Most stay as they are, unless a class has a say in them.

unit.power += 1  ->  x = unit; set_power(x, get_power(x) + 1)        for a property
del table[key]   ->  _pop(table, key)
"""

import ast
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from sweep.rules import library
from sweep.rules.core import call, callee, free_of_steps, function, is_free, load, template
from sweep.rules.lower.definitions import Def, Method
from sweep.rules.lower.dispatch.calls import call_library, call_special
from sweep.rules.lower.dispatch.class_flow import ONLY_PLAIN, ClassFlow, Key
from sweep.rules.lower.dispatch.equality import bare
from sweep.rules.lower.dispatch.expressions import condition, plain_target, special_name
from sweep.rules.lower.dispatch.members import member_of, set_attribute, setting_of
from sweep.rules.lower.dispatch.walking import by_special, items_iterate, lazily, looped

Block = list[ast.stmt]

_SHUFFLE = library.reference("random", "shuffle")


def block(flow: ClassFlow, statements: Iterable[ast.stmt]) -> Block:
    found = Block()
    for statement in statements:
        written = flow.visit(statement)
        found += written if isinstance(written, list) else [written]
    return found


def visit_function_def(flow: ClassFlow, node: ast.FunctionDef) -> ast.stmt:
    return define(flow, flow.program.defs[node.name])


def define(flow: ClassFlow, target: Def) -> ast.stmt:
    node, flow.function = target.node, target.name
    with flow.inside(target):
        args = function([arg.arg for arg in node.args.args], ast.Constant(None)).args
        made = ast.FunctionDef(
            name=node.name, args=args, body=block(flow, node.body), decorator_list=[]
        )
    flow.function = ""
    return ast.copy_location(free_of_steps(made, is_free(node)), node)


def visit_return(flow: ClassFlow, node: ast.Return) -> ast.stmt:
    made = flow.copied(node)
    flow.widen(("result", flow.function), flow.of(made.value or made))
    return made


def visit_if(flow: ClassFlow, node: ast.If | ast.While) -> ast.stmt:
    made = type(node)(condition(flow, node.test), block(flow, node.body), block(flow, node.orelse))
    return ast.copy_location(free_of_steps(made, is_free(node)), node)


def visit_try(flow: ClassFlow, node: ast.Try) -> ast.stmt:
    body, handler = block(flow, node.body), block(flow, node.handlers[0].body)
    return ast.copy_location(ast.Try(body, [ast.ExceptHandler(None, None, handler)], [], []), node)


def visit_for(flow: ClassFlow, node: ast.For) -> ast.stmt:
    free = is_free(node)
    if isinstance(node.target, (ast.Tuple, ast.List)) and items_iterate(flow):
        name = flow.temporary(statement=True)
        body = [_assign(node.target, load(name, node)), *node.body]
        node = _at(ast.For(ast.Name(name, ast.Store()), node.iter, body, node.orelse), node)
    items, target = lazily(flow, flow.visit(node.iter)), plain_target(flow, node.target, flow.items)
    made = ast.For(target, items, block(flow, node.body), block(flow, node.orelse))
    return ast.copy_location(free_of_steps(made, free), node)


def visit_expr(flow: ClassFlow, node: ast.Expr) -> Any:
    match node.value:
        case ast.Call(args=[ast.Name() as items], keywords=[]) if callee(node.value) == _SHUFFLE:
            # In place, where the exact engine can see which list is shuffled.
            return block(flow, template("X[:] = _shuffled(X)", node, X=items.id))
    return flow.copied(node)


# Assignments


def naming(flow: ClassFlow, values: list[ast.expr], body: Callable[..., Block]) -> Block:
    """As `let`, for statements."""
    names, found = [flow.temporary(statement=True) for _ in values], Block()
    for name, value in zip(names, values, strict=True):
        found.append(ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), value))
    with flow.assuming({name: flow.of(x) for name, x in zip(names, values, strict=True)}):
        return found + body(*(load(name, x) for name, x in zip(names, values, strict=True)))


def by_cases(
    flow: ClassFlow, name: ast.Name, key: Callable[[int], Key], write: Callable[[Key, Any], Block]
) -> Block:
    """As `switch`, for statements."""

    def either(test: ast.expr, one: Block, other: Block) -> Block:
        return [ast.copy_location(ast.If(test, one, other), test)]

    return flow.branches(name, flow.grouped(flow.visit(name), key), write, either)  # type: ignore[no-any-return]


def has_say(flow: ClassFlow, target: ast.expr, reading: bool = False) -> bool:
    """Whether a class may have a say in setting this, or if `reading` in reading it."""
    match target:
        case ast.Tuple(parts) | ast.List(parts):
            nested = any(isinstance(part, (ast.Tuple, ast.List)) for part in parts)
            return (nested and items_iterate(flow)) or any(map(partial(has_say, flow), parts))
        case ast.Attribute(owner, name):
            value, starting = flow.visit(owner), flow.function * flow.function.endswith("init__")

            def is_odd(n: int) -> bool:
                return (reading and any(member_of(flow, n, name))) or bool(
                    setting_of(flow, n, name)
                )

            question = "say", name, reading, starting
            return flow.once(question, value, lambda: any(map(is_odd, flow.of(value))))
        case ast.Subscript(owner, index) if flow.tracking and not isinstance(index, ast.Slice):
            names = ("__setitem__", "__getitem__")[: 1 + reading]
            return flow.has_special(flow.visit(owner), *names)
    return False


def visit_assign(flow: ClassFlow, node: ast.Assign) -> Block:
    (target,), value = node.targets, flow.visit(node.value)
    sliced = isinstance(getattr(target, "slice", None), ast.Slice)
    if sliced or isinstance(target, (ast.Tuple, ast.List)):
        value = looped(flow, value)
    if not has_say(flow, target):
        match target, value:
            case ast.Tuple(places), ast.Tuple(values) if len(places) == len(values):
                each = map(partial(plain_target, flow), places, map(flow.of, values))
                paired = ast.Tuple(list(each), ast.Store())
                return [ast.copy_location(ast.Assign([paired], value), node)]
        return [
            ast.copy_location(ast.Assign([plain_target(flow, target, flow.of(value))], value), node)
        ]
    if isinstance(target, (ast.Tuple, ast.List)):
        names = [flow.temporary(statement=True) for _ in target.elts]
        parts = ast.Tuple([ast.Name(name, ast.Store()) for name in names], ast.Store())
        rest = (
            ast.Assign([x], load(name, node)) for x, name in zip(target.elts, names, strict=True)
        )
        with flow.assuming(dict.fromkeys(names, flow.items)):
            later = block(flow, [ast.copy_location(line, node) for line in rest])
        return [ast.copy_location(ast.Assign([parts], value), node), *later]
    assert isinstance(target, (ast.Attribute, ast.Subscript))
    return naming(
        flow, [value, flow.visit(target.value)], lambda x, owner: put_in(flow, target, owner, x)
    )


def put_in(
    flow: ClassFlow, target: ast.Attribute | ast.Subscript, owner: ast.Name, value: ast.expr
) -> Block:
    if isinstance(target, ast.Attribute):
        name = target.attr
        return by_cases(
            flow,
            owner,
            lambda n: setting_of(flow, n, name),
            lambda how, x: set_attribute(flow, how, x, name, value),
        )

    def write(how: Method | None, x: ast.Name) -> Block:
        if how:
            return [
                ast.copy_location(
                    ast.Expr(call_special(flow, how, target, x, target.slice, value)), x
                )
            ]
        item, given = (
            ast.copy_location(ast.Subscript(x, target.slice, ast.Store()), x),
            flow.visit(value),
        )
        return [ast.copy_location(ast.Assign([plain_target(flow, item, flow.of(given))], given), x)]

    return by_cases(flow, owner, lambda number: flow.special(number, "__setitem__"), write)


def visit_aug_assign(flow: ClassFlow, node: ast.AugAssign) -> Block:
    target, names = node.target, (special_name(node.op, "i"), special_name(node.op))

    def key(number: int) -> Method | None:
        return flow.special(number, names[0]) or flow.special(number, names[1])

    def plain(changed: ast.expr) -> Block:
        value = bare(flow, flow.visit(node.value))
        value = looped(flow, value) if isinstance(node.op, ast.Add) else value
        made = ast.AugAssign(plain_target(flow, changed, ONLY_PLAIN), node.op, value)  # type: ignore[arg-type]
        return [ast.copy_location(made, node)]

    old = flow.visit(_reading(target)) if flow.tracking else target
    special = flow.has_special(old, *names) or bare(flow, old) is not old
    if not (special or has_say(flow, target, reading=True)):
        return plain(target)

    def update(place: ast.expr) -> Block:
        def write(how: Method | None, x: ast.Name) -> Block:
            if how:
                new = call_special(flow, how, node, x, node.value)
                return naming(flow, [new], lambda y: block(flow, [_assign(place, y)]))
            value = bare(flow, held := flow.visit(x))
            first = [_assign(_at(ast.Name(x.id, ast.Store()), x), value)] * (value is not held)
            with flow.assuming({x.id: flow.of(value) | ONLY_PLAIN}):
                return [*first, *plain(x), *block(flow, [_assign(place, x)])]

        return naming(flow, [flow.visit(_reading(place))], lambda x: by_cases(flow, x, key, write))

    match target:
        case ast.Attribute(owner, name):
            return naming(
                flow,
                [flow.visit(owner)],
                lambda x: update(_at(ast.Attribute(x, name, ast.Store()), x)),
            )
        case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
            parts = [flow.visit(owner), flow.visit(index)]
            return naming(
                flow, parts, lambda x, i: update(_at(ast.Subscript(x, i, ast.Store()), x))
            )
    return update(target)


def visit_delete(flow: ClassFlow, node: ast.Delete) -> Block:
    match target := node.targets[0]:
        case ast.Attribute(owner, name):

            def write(barred: bool, x: ast.expr) -> ast.expr:
                if barred:
                    return flow.failure(f"the `{name}` of {{}} can't be deleted", x, x)
                return call("_drop", x, flow.visit(x), ast.Constant(name))

            done = flow.switch(flow.visit(owner), lambda n: bool(setting_of(flow, n, name)), write)
        case ast.Subscript(owner, ast.Slice(lower, upper, step)):
            if step is None:
                return block(
                    flow,
                    [
                        _assign(
                            _at(ast.Subscript(owner, target.slice, ast.Store()), node),
                            _at(ast.List([], ast.Load()), node),
                        )
                    ],
                )
            ends = (end or ast.Constant(None) for end in (lower, upper, step))
            done = call_library(flow, "builtins", "_delete_slice", node, owner, *ends)
        case ast.Subscript(owner, index):
            done = by_special(
                flow,
                flow.visit(owner),
                ("__delitem__",),
                lambda x, key: call("_pop", node, x, flow.visit(key)),
                index,
            )
    return [ast.copy_location(ast.Expr(done), node)]


def _at(node: Any, at: ast.AST) -> Any:
    return ast.copy_location(node, at)


def _assign(target: ast.expr, value: ast.expr) -> ast.stmt:
    return ast.copy_location(ast.Assign([target], value), value)


def _reading(target: ast.expr) -> ast.expr:
    return _at(type(target)(**{**dict(ast.iter_fields(target)), "ctx": ast.Load()}), target)  # type: ignore[no-any-return]
