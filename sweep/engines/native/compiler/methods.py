"""The methods of lists, dicts, sets and bags. Each gets its receiver and evaluated arguments."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sweep.engines.native.compiler import fields
from sweep.engines.native.compiler.builtin_forms import ONE, ZERO, Key, sort_in_place
from sweep.engines.native.compiler.codegen import NONE_VALUE, Codegen, Cursor, Result
from sweep.engines.native.compiler.iteration import collected, cursor, put_in, viewing
from sweep.engines.native.compiler.operator_forms import extend
from sweep.engines.native.compiler.string_tables import text_or
from sweep.engines.native.compiler.types import NEVER, WHOLE, Value
from sweep.engines.native.ir import TRAP
from sweep.engines.native.library import comparing, containers, dicts, lists, memory, rolls
from sweep.engines.native.words import BAG, DICT, INT, INT_LIMIT, LIST, SET, UNSET

_FAR_END = Value(INT_LIMIT - 1, WHOLE)


def _changing(function: Callable[..., Any], adds: bool = False) -> Callable[..., Value]:
    """A method that changes its receiver and gives None. It may add its last argument to it."""

    def call(gen: Codegen, node: ast.AST, items: Value, *args: Result) -> Value:
        values = [gen.settled(arg) for arg in args]
        put_in(gen, items, LIST, values[-1].type if adds else NEVER)
        gen.call(function, items, *values)
        if function in (containers.insert, containers.remove, lists.reverse):
            gen.skim(items, *values[:-1])
        return NONE_VALUE

    return call


def _searching(function: Callable[..., Any], of_text: Callable[..., int]) -> Callable[..., Value]:
    def call(gen: Codegen, node: ast.AST, items: Value, item: Result, *bounds: Result) -> Value:
        value, ends = gen.settled(item), [gen.settled(bound) for bound in bounds]

        def searched() -> Value:
            if ends:
                return gen.call(lists.index_between, items, value, *[*ends, _FAR_END][:2])
            found = gen.call(function, items, value)
            gen.skim(items, 0, _FAR_END if function is containers.count else found)
            return found

        return text_or(gen, node, of_text, [items, value], searched, ends)

    return call


def _add(
    gen: Codegen, node: ast.AST, items: Value, token: Result, n: Result | None = None
) -> Value:
    value = gen.settled(token)
    put_in(gen, items, SET | BAG, value.type)
    gen.call(containers.add_token, items, value, gen.settled(n or ONE), int(n is not None))
    return NONE_VALUE


def _copy(gen: Codegen, node: ast.AST, items: Value) -> Value:
    if items.type.kinds == DICT:
        return fields.copy_dict(gen, node, items)
    gives = NEVER
    for source in items.type.only(LIST | DICT | SET | BAG).sites:
        site = gen.facts.site(node, source.kind)
        gen.facts.copy(source, site)
        gives |= site.type
    gen.facts.meet(items.type.only(DICT), gives)
    return gen.made(gen.call(containers.copy, items, gives=gives))


def _draw(gen: Codegen, node: ast.AST, items: Value, n: Result | None = None) -> Value:
    gen.change(items)
    tokens = items.type.only(BAG).members
    if n is None:
        return gen.call(rolls.draw_one, items, gives=tokens)
    return gen.made(
        gen.call(rolls.draw, items, gen.settled(n), gives=gen.holding(node, LIST, tokens))
    )


def _extend(gen: Codegen, node: ast.AST, items: Value, more: Result) -> Value:
    extend(gen, node, items, more)
    return NONE_VALUE


def _get(
    gen: Codegen, node: ast.AST, items: Value, key: Result, default: Result = NONE_VALUE
) -> Value:
    name, fallback = gen.settled(key), gen.settled(default)
    gives = items.type.only(DICT).at(name) | fallback.type
    direct = all(site.direct for site in items.type.sites)
    if direct and (items.type.kinds, name.type.kinds) == (DICT, INT):
        match node:
            case ast.Call(args=[_, ast.Name(one), ast.Name(other)]) if one == other:
                return gen.call(dicts.get_or_key, items, name, gives=gives)
        return gen.call(dicts.get_direct, items, name, fallback, gives=gives)
    return Value(fields.get(gen, items, name, fallback), gives)


def _pop(gen: Codegen, node: ast.AST, items: Value, *args: Result) -> Value:
    gen.change(items)
    given = [gen.settled(arg) for arg in args]
    index, default = [*given, *[Value(-1, WHOLE), Value(UNSET, NEVER)][len(given) :]]
    gives = items.type.at(index) | default.type
    item = gen.call(containers.pop, items, index, default, len(given), gives=gives)
    if given:
        gen.skim(items, index)
    return item


def _sort(
    gen: Codegen, node: ast.AST, items: Value, key: Key | None = None, reverse: Result = ZERO
) -> Value:
    receiver = gen.call(lists.only_list, items, gives=items.type.only(LIST))
    gen.change(items)
    descending = gen.call(comparing.truth, gen.settled(reverse))
    if key is None:
        gen.call(lists.sort, receiver, receiver, 0, descending)
    else:
        made = collected(gen, node, receiver)
        gen.call(containers.clear, receiver)  # as Python does, while it finds the keys
        sort_in_place(gen, node, made, key, descending)
        gen.out.jump_if(gen.call(memory.size_of, receiver).ref, TRAP)
        gen.call(memory.adopt, receiver, made)
    return NONE_VALUE


def _view(part: str, gen: Codegen, node: ast.AST, items: Value) -> Cursor:
    table = gen.call(dicts.only_dict, items, gives=items.type.only(DICT))
    return replace(viewing(gen, node, part, table, cursor(gen, node, table)), view=(part, table))


METHODS: dict[str, Callable[..., Result]] = {
    "add": _add,
    "append": _changing(containers.append, adds=True),
    "clear": _changing(containers.clear),
    "copy": _copy,
    "count": _searching(containers.count, str.count),
    "discard": _changing(containers.discard),
    "draw": _draw,
    "extend": _extend,
    "get": _get,
    "index": _searching(containers.index_of, str.index),
    "insert": _changing(containers.insert, adds=True),
    "items": partial(_view, "items"),
    "keys": partial(_view, "keys"),
    "pop": _pop,
    "remove": _changing(containers.remove),
    "reverse": _changing(lists.reverse),
    "sort": _sort,
    "values": partial(_view, "values"),
}
