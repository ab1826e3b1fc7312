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

    def call(at: Codegen, node: ast.AST, items: Value, *args: Result) -> Value:
        values = [at.settled(arg) for arg in args]
        put_in(at, items, LIST, values[-1].type if adds else NEVER)
        at.call(function, items, *values)
        if function in (containers.insert, containers.remove, lists.reverse):
            at.skim(items, *values[:-1])
        return NONE_VALUE

    return call


def _searching(function: Callable[..., Any], of_text: Callable[..., int]) -> Callable[..., Value]:
    def call(at: Codegen, node: ast.AST, items: Value, item: Result, *bounds: Result) -> Value:
        value, ends = at.settled(item), [at.settled(bound) for bound in bounds]

        def searched() -> Value:
            if ends:
                return at.call(lists.index_between, items, value, *[*ends, _FAR_END][:2])
            found = at.call(function, items, value)
            at.skim(items, 0, _FAR_END if function is containers.count else found)
            return found

        return text_or(at, node, of_text, [items, value], searched, ends)

    return call


def _add(at: Codegen, node: ast.AST, items: Value, token: Result, n: Result | None = None) -> Value:
    value = at.settled(token)
    put_in(at, items, SET | BAG, value.type)
    at.call(containers.add_token, items, value, at.settled(n or ONE), int(n is not None))
    return NONE_VALUE


def _copy(at: Codegen, node: ast.AST, items: Value) -> Value:
    if items.type.kinds == DICT:
        return fields.copy_dict(at, node, items)
    gives = NEVER
    for source in items.type.only(LIST | DICT | SET | BAG).sites:
        site = at.facts.site(node, source.kind)
        at.facts.copy(source, site)
        gives |= site.type
    at.facts.meet(items.type.only(DICT), gives)
    return at.made(at.call(containers.copy, items, gives=gives))


def _draw(at: Codegen, node: ast.AST, items: Value, n: Result | None = None) -> Value:
    at.change(items)
    tokens = items.type.only(BAG).members
    if n is None:
        return at.call(rolls.draw_one, items, gives=tokens)
    return at.made(at.call(rolls.draw, items, at.settled(n), gives=at.holding(node, LIST, tokens)))


def _extend(at: Codegen, node: ast.AST, items: Value, more: Result) -> Value:
    extend(at, node, items, more)
    return NONE_VALUE


def _get(
    at: Codegen, node: ast.AST, items: Value, key: Result, default: Result = NONE_VALUE
) -> Value:
    name, fallback = at.settled(key), at.settled(default)
    gives = items.type.only(DICT).at(name) | fallback.type
    direct = all(site.direct for site in items.type.sites)
    if direct and (items.type.kinds, name.type.kinds) == (DICT, INT):
        match node:
            case ast.Call(args=[_, ast.Name(one), ast.Name(other)]) if one == other:
                return at.call(dicts.get_or_key, items, name, gives=gives)
        return at.call(dicts.get_direct, items, name, fallback, gives=gives)
    return Value(fields.get(at, items, name, fallback), gives)


def _pop(at: Codegen, node: ast.AST, items: Value, *args: Result) -> Value:
    at.change(items)
    given = [at.settled(arg) for arg in args]
    index, default = [*given, *[Value(-1, WHOLE), Value(UNSET, NEVER)][len(given) :]]
    gives = items.type.at(index) | default.type
    item = at.call(containers.pop, items, index, default, len(given), gives=gives)
    if given:
        at.skim(items, index)
    return item


def _sort(
    at: Codegen, node: ast.AST, items: Value, key: Key | None = None, reverse: Result = ZERO
) -> Value:
    receiver = at.call(lists.only_list, items, gives=items.type.only(LIST))
    at.change(items)
    descending = at.call(comparing.truth, at.settled(reverse))
    if key is None:
        at.call(lists.sort, receiver, receiver, 0, descending)
    else:
        made = collected(at, node, receiver)
        at.call(containers.clear, receiver)  # as Python does, while it finds the keys
        sort_in_place(at, node, made, key, descending)
        at.out.jump_if(at.call(memory.size_of, receiver).ref, TRAP)
        at.call(memory.adopt, receiver, made)
    return NONE_VALUE


def _view(part: str, at: Codegen, node: ast.AST, items: Value) -> Cursor:
    table = at.call(dicts.only_dict, items, gives=items.type.only(DICT))
    return replace(viewing(at, node, part, table, cursor(at, node, table)), view=(part, table))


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
