"""Arithmetic and comparison: which library function each is, and what type it gives."""

import ast
import itertools
import operator
from collections.abc import Callable, Hashable
from typing import Any

from sweep.engines.native.compiler import fields
from sweep.engines.native.compiler.codegen import Codegen, Cursor, Result
from sweep.engines.native.compiler.iteration import each, held, put_in, spread
from sweep.engines.native.compiler.string_tables import (
    LONGEST_TEXT,
    TextPart,
    longest_of,
    made_text,
    tabulated,
    text_or,
    unread,
)
from sweep.engines.native.compiler.types import NEVER, REAL, Type, Value
from sweep.engines.native.ir import Ref
from sweep.engines.native.library import (
    comparing,
    containers,
    dicts,
    lists,
    memory,
    numbers,
    text_bounds,
    work_caps,
)
from sweep.engines.native.words import (
    BAG,
    DICT,
    FLOAT,
    INT,
    INT_LIMIT,
    LIST,
    NONE,
    NUMBER,
    SET,
    STR,
    TUPLE,
    UNREAD,
)

_BINARY: dict[type[ast.operator], Callable[..., Any]] = {
    ast.Add: containers.add,
    ast.Sub: containers.subtract,
    ast.Mult: containers.multiply,
    ast.Div: numbers.divide,
    ast.FloorDiv: numbers.floor_divide,
    ast.Mod: numbers.modulo,
    ast.Pow: numbers.power,
    ast.LShift: numbers.shift_left,
    ast.RShift: numbers.shift_right,
    ast.BitAnd: containers.both,
    ast.BitOr: containers.either,
    ast.BitXor: containers.one_of,
}
_TEXT = STR | UNREAD
_ON_INTS = (ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor)
_ON_SETS = (ast.Sub, ast.BitAnd, ast.BitOr, ast.BitXor)


def binary(gen: Codegen, key: Hashable, op: ast.operator, a: Value, b: Value) -> Value:
    shared = a.type.kinds & b.type.kinds
    gives, members = _number_type(op, a, b), a.type.members | b.type.members
    made = 0
    if isinstance(op, ast.Add):
        made = shared & (LIST | TUPLE)
    elif isinstance(op, ast.Mult):
        made = (a.type.kinds | b.type.kinds) & (LIST | TUPLE)
    elif isinstance(op, _ON_SETS):
        made = shared & SET
    for kind in (LIST, TUPLE, SET):
        gives |= gen.holding(key, kind, members) if made & kind else NEVER

    def computed() -> Value:
        gen.facts.look_into(a.type.sites | b.type.sites)
        return gen.made(gen.call_blindly(_BINARY[type(op)], a, b, gives=gives))

    def merged() -> Value:
        table = fields.new_dict(gen, gen.facts.site(key, DICT))
        return update(gen, update(gen, table, a), b)

    # Tokens that may be numbers or labels are added as numbers. Tables of them would never end.
    if isinstance(op, ast.Add) and not gives.kinds & NUMBER:
        if key in gen.facts.read or not (a.type.kinds & _TEXT and b.type.kinds & _TEXT):
            return text_or(gen, key, operator.add, [a, b], computed)
        parts = [TextPart(side, _TEXT, longest_of(side.type)) for side in (a, b)]
        test, a = gen.out.isa(a.ref, _TEXT, a.type.kinds), a.only(~_TEXT)
        return gen.choose(
            test,
            lambda: made_text(gen, key, parts, computed),
            computed if a.type.kinds else gen.trap,
        )
    if isinstance(op, ast.BitOr) and shared & DICT:
        return gen.choose(gen.out.isa(a.ref, DICT, a.type.kinds), merged, computed)
    if isinstance(op, ast.Mult):
        for text, times in ((a, b), (b, a)):
            only_text = text.type.kinds and not text.type.kinds & ~_TEXT
            if only_text and key not in gen.facts.read:
                one = gen.call_blindly(text_bounds.length_bound, text, _TEXT, longest_of(text.type))
                return unread(
                    gen, key, gen.call(text_bounds.repeated_bound, one.ref, times).ref, [text.type]
                )
            if isinstance(text.ref, int) and text.type.kinds == STR:
                return tabulated(gen, key, _repeat, text, times.only(INT))
        if not gives.kinds and (a.type.kinds | b.type.kinds) & STR:
            return gen.unsupported("repeating text that varies has no native form")
    return computed()


def _repeat(text: str, times: int) -> str:
    if len(text) * times > LONGEST_TEXT:
        raise ValueError
    return text * times


def update(gen: Codegen, table: Value, other: Value) -> Value:
    """Put another dict's entries in this one."""
    source = gen.call(dicts.only_dict, other, gives=other.type.only(DICT))
    for theirs, ours in itertools.product(source.type.sites, table.type.sites):
        gen.facts.copy(theirs, ours)
    return gen.call_blindly(dicts.update, table, source, gives=table.type)


def _number_type(op: ast.operator, a: Value, b: Value) -> Type:
    left, right = a.type.kinds & NUMBER, b.type.kinds & NUMBER
    if isinstance(op, _ON_INTS) or not (left and right):
        logic = isinstance(op, _ON_SETS) and a.type.bools and b.type.bools
        return Type(
            left & right & INT,
            bools=logic,
            only_bools=logic and a.type.only_bools and b.type.only_bools,
        )
    if isinstance(op, ast.Div):
        return REAL
    fraction = isinstance(op, ast.Pow) and (b.constant is None or b.constant < 0)
    return Type(left & right & INT | (FLOAT if fraction else (left | right) & FLOAT))


def in_place(gen: Codegen, key: Hashable, op: ast.operator, old: Value, other: Result) -> Value:
    """What `old op= other` assigns. Lists, dicts and sets change where they are."""
    if isinstance(op, ast.Add) and old.type.kinds == LIST:
        return extend(gen, key, old, other)
    value = gen.settled(other)
    grows = {ast.Add: LIST, ast.BitOr: DICT}.get(type(op), 0) & old.type.kinds

    def grown() -> Value:
        if grows == LIST:
            return extend(gen, key, old.only(LIST), value)
        gen.change(old.only(DICT))
        table = update(gen, old.only(DICT), value)
        gen.call(memory.charge, gen.call(memory.size_of, table))
        return table

    def replaced() -> Value:
        rest = old.only(~grows)
        result = binary(gen, key, op, rest, value)
        changing = rest.only(result.type.kinds & (LIST | SET))
        if not changing.type.kinds:
            return result
        put_in(gen, changing, LIST | SET, result.type.members)
        return gen.call(containers.in_place, rest, result, gives=result.type | changing.type)

    if not grows:
        return replaced()
    return gen.choose(gen.out.isa(old.ref, grows, old.type.kinds), grown, replaced)


def extend(gen: Codegen, key: Hashable, items: Value, more: Result) -> Value:
    """Add to a list or a bag. A list takes each item as it comes, which a generator can see."""
    if isinstance(more, Cursor) and items.type.kinds & LIST:
        if items.type.kinds & BAG:
            return gen.unsupported("this is a list at one time and a bag at another")
        before = gen.call(memory.size_of, gen.call(lists.only_list, items))
        gen.change(items)
        with each(gen, more) as (item, _):
            value = gen.settled(item)
            put_in(gen, items, LIST, value.type)
            gen.call(memory.push, items, value)
        gen.call(
            memory.charge, gen.out.binary("sub", gen.call(memory.size_of, items).ref, before.ref)
        )
        return items
    source = spread(gen, key, held(gen, key, more))
    put_in(gen, items, LIST | BAG, source.type.members)
    (gen.call if items.type.kinds & BAG else gen.call_blindly)(containers.extend, items, source)
    return items


def compare(gen: Codegen, key: Hashable, op: ast.cmpop, a: Value, other: Result) -> Ref:
    if isinstance(op, (ast.In, ast.NotIn)):
        found = _contains(gen, key, other, a)
        return found if isinstance(op, ast.In) else gen.out.compare("eq", found, 0)
    b = gen.settled(other)
    if isinstance(op, (ast.Eq, ast.NotEq, ast.Is, ast.IsNot)):
        if b.type.kinds == NONE:
            same = gen.out.isa(a.ref, NONE, a.type.kinds)
        else:
            same = gen.call(comparing.equal, a, b, 0).ref
        return same if isinstance(op, (ast.Eq, ast.Is)) else gen.out.compare("eq", same, 0)
    a, b = (a, b) if isinstance(op, (ast.Lt, ast.LtE)) else (b, a)
    return gen.call(comparing.less, a, b, int(isinstance(op, (ast.LtE, ast.GtE))), 0).ref


def _contains(gen: Codegen, key: Hashable, items: Result, item: Value) -> Ref:
    if isinstance(items, Cursor) and items.span and item.type.kinds == INT:
        return gen.call(lists.in_range, item, *items.span).ref
    if isinstance(items, Cursor) and items.view and items.view[0] != "values":
        part, items = items.view
        if part == "items":
            return gen.unsupported("`in` on items() has no native form; use get()").ref
    if isinstance(items, Cursor):
        found = gen.out.slot(0)
        with each(gen, items) as (candidate, done):
            gen.out.store(found, gen.call(comparing.equal, gen.settled(candidate), item, 0).ref)
            gen.out.jump_if(gen.out.load(found), done)
        return gen.out.load(found)
    within = gen.settled(items)

    def searched() -> Value:
        if gen.counts_scans:
            with gen.out.when(gen.call(work_caps.is_long, within).ref):
                position = gen.call(lists.find, within.only(LIST | TUPLE), item).ref
                absent = gen.out.compare("slt", position, 0)
                gen.skim(within, 0, gen.out.pick(absent, INT_LIMIT, position))
        return gen.call(containers.contains, within, item)

    return text_or(gen, key, operator.contains, [within, item], searched).ref
