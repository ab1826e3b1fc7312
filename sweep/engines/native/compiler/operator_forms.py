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


def binary(at: Codegen, key: Hashable, op: ast.operator, a: Value, b: Value) -> Value:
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
        gives |= at.holding(key, kind, members) if made & kind else NEVER

    def computed() -> Value:
        at.facts.look_into(a.type.sites | b.type.sites)
        return at.made(at.call_blindly(_BINARY[type(op)], a, b, gives=gives))

    def merged() -> Value:
        table = fields.new_dict(at, at.facts.site(key, DICT))
        return update(at, update(at, table, a), b)

    # Tokens that may be numbers or labels are added as numbers. Tables of them would never end.
    if isinstance(op, ast.Add) and not gives.kinds & NUMBER:
        if key in at.facts.read or not (a.type.kinds & _TEXT and b.type.kinds & _TEXT):
            return text_or(at, key, operator.add, [a, b], computed)
        parts = [TextPart(side, _TEXT, longest_of(side.type)) for side in (a, b)]
        test, a = at.out.isa(a.ref, _TEXT, a.type.kinds), a.only(~_TEXT)
        return at.choose(
            test, lambda: made_text(at, key, parts, computed), computed if a.type.kinds else at.trap
        )
    if isinstance(op, ast.BitOr) and shared & DICT:
        return at.choose(at.out.isa(a.ref, DICT, a.type.kinds), merged, computed)
    if isinstance(op, ast.Mult):
        for text, times in ((a, b), (b, a)):
            only_text = text.type.kinds and not text.type.kinds & ~_TEXT
            if only_text and key not in at.facts.read:
                one = at.call_blindly(text_bounds.length_bound, text, _TEXT, longest_of(text.type))
                return unread(
                    at, key, at.call(text_bounds.repeated_bound, one.ref, times).ref, [text.type]
                )
            if isinstance(text.ref, int) and text.type.kinds == STR:
                return tabulated(at, key, _repeat, text, times.only(INT))
        if not gives.kinds and (a.type.kinds | b.type.kinds) & STR:
            return at.unsupported("repeating text that varies has no native form")
    return computed()


def _repeat(text: str, times: int) -> str:
    if len(text) * times > LONGEST_TEXT:
        raise ValueError
    return text * times


def update(at: Codegen, table: Value, other: Value) -> Value:
    """Put another dict's entries in this one."""
    source = at.call(dicts.only_dict, other, gives=other.type.only(DICT))
    for theirs, ours in itertools.product(source.type.sites, table.type.sites):
        at.facts.copy(theirs, ours)
    return at.call_blindly(dicts.update, table, source, gives=table.type)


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


def in_place(at: Codegen, key: Hashable, op: ast.operator, old: Value, other: Result) -> Value:
    """What `old op= other` assigns. Lists, dicts and sets change where they are."""
    if isinstance(op, ast.Add) and old.type.kinds == LIST:
        return extend(at, key, old, other)
    value = at.settled(other)
    grows = {ast.Add: LIST, ast.BitOr: DICT}.get(type(op), 0) & old.type.kinds

    def grown() -> Value:
        if grows == LIST:
            return extend(at, key, old.only(LIST), value)
        at.change(old.only(DICT))
        table = update(at, old.only(DICT), value)
        at.call(memory.charge, at.call(memory.size_of, table))
        return table

    def replaced() -> Value:
        rest = old.only(~grows)
        result = binary(at, key, op, rest, value)
        changing = rest.only(result.type.kinds & (LIST | SET))
        if not changing.type.kinds:
            return result
        put_in(at, changing, LIST | SET, result.type.members)
        return at.call(containers.in_place, rest, result, gives=result.type | changing.type)

    if not grows:
        return replaced()
    return at.choose(at.out.isa(old.ref, grows, old.type.kinds), grown, replaced)


def extend(at: Codegen, key: Hashable, items: Value, more: Result) -> Value:
    """Add to a list or a bag. A list takes each item as it comes, which a generator can see."""
    if isinstance(more, Cursor) and items.type.kinds & LIST:
        if items.type.kinds & BAG:
            return at.unsupported("this is a list at one time and a bag at another")
        before = at.call(memory.size_of, at.call(lists.only_list, items))
        at.change(items)
        with each(at, more) as (item, _):
            value = at.settled(item)
            put_in(at, items, LIST, value.type)
            at.call(memory.push, items, value)
        at.call(memory.charge, at.out.binary("sub", at.call(memory.size_of, items).ref, before.ref))
        return items
    source = spread(at, key, held(at, key, more))
    put_in(at, items, LIST | BAG, source.type.members)
    (at.call if items.type.kinds & BAG else at.call_blindly)(containers.extend, items, source)
    return items


def compare(at: Codegen, key: Hashable, op: ast.cmpop, a: Value, other: Result) -> Ref:
    if isinstance(op, (ast.In, ast.NotIn)):
        found = _contains(at, key, other, a)
        return found if isinstance(op, ast.In) else at.out.compare("eq", found, 0)
    b = at.settled(other)
    if isinstance(op, (ast.Eq, ast.NotEq, ast.Is, ast.IsNot)):
        if b.type.kinds == NONE:
            same = at.out.isa(a.ref, NONE, a.type.kinds)
        else:
            same = at.call(comparing.equal, a, b, 0).ref
        return same if isinstance(op, (ast.Eq, ast.Is)) else at.out.compare("eq", same, 0)
    a, b = (a, b) if isinstance(op, (ast.Lt, ast.LtE)) else (b, a)
    return at.call(comparing.less, a, b, int(isinstance(op, (ast.LtE, ast.GtE))), 0).ref


def _contains(at: Codegen, key: Hashable, items: Result, item: Value) -> Ref:
    if isinstance(items, Cursor) and items.span and item.type.kinds == INT:
        return at.call(lists.in_range, item, *items.span).ref
    if isinstance(items, Cursor) and items.view and items.view[0] != "values":
        part, items = items.view
        if part == "items":
            return at.unsupported("`in` on items() has no native form; use get()").ref
    if isinstance(items, Cursor):
        found = at.out.slot(0)
        with each(at, items) as (candidate, done):
            at.out.store(found, at.call(comparing.equal, at.settled(candidate), item, 0).ref)
            at.out.jump_if(at.out.load(found), done)
        return at.out.load(found)
    within = at.settled(items)

    def searched() -> Value:
        if at.counts_scans:
            with at.out.when(at.call(work_caps.is_long, within).ref):
                position = at.call(lists.find, within.only(LIST | TUPLE), item).ref
                absent = at.out.compare("slt", position, 0)
                at.skim(within, 0, at.out.pick(absent, INT_LIMIT, position))
        return at.call(containers.contains, within, item)

    return text_or(at, key, operator.contains, [within, item], searched).ref
