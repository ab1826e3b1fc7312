"""Cursors over containers, ranges and generators, and unpacking what they give."""

import ast
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from sweep.engines.interface import Declined
from sweep.engines.native.compiler import fields
from sweep.engines.native.compiler.codegen import (
    Codegen,
    Cursor,
    Parts,
    Result,
    Variable,
    emit,
)
from sweep.engines.native.compiler.string_tables import spelt_out
from sweep.engines.native.compiler.types import WHOLE, Type, Value, union
from sweep.engines.native.ir import TRAP, Ref
from sweep.engines.native.library import containers, dicts, lists, memory, work_caps
from sweep.engines.native.words import ANY, BAG, DICT, LIST, SEQUENCE, SET, UNSET
from sweep.rules.core import is_free


def spread(gen: Codegen, key: Hashable, value: Value, lasting: bool = False) -> Value:
    """A container whose array holds what a loop over the value gives. A dict stays a dict."""
    value = spelt_out(gen, key, value)
    changes = lasting and value.type.only(SET).changes
    copied = value.type.only(BAG | SET)
    gives = value.type.only(SEQUENCE | SET | DICT)
    if copied.kinds:
        gives |= gen.holding((key, "spread"), LIST, copied.members)
    return gen.call(containers.spread, value, int(changes), gives=gives)


def cursor(gen: Codegen, key: Hashable, result: Result) -> Cursor:
    """As Python's `iter`."""
    if isinstance(result, Cursor):
        return result
    return _walk(gen, spread(gen, key, gen.settled(result), lasting=True), 0, 1)


def _walk(gen: Codegen, items: Value, first: Ref, step: int) -> Cursor:
    """Along a container's array, which may change meanwhile."""
    out, checked = gen.out, items.type.only(DICT).changes
    array_slot, position = out.slot(items.ref), out.slot(first)
    version = out.slot(gen.call(dicts.version_of, items).ref if checked else 0)

    def advance(done: str) -> Value:
        array, index = out.load(array_slot), out.load(position)
        if checked:
            now = gen.call(dicts.version_of, Value(array, items.type))
            out.jump_if(out.compare("ne", now.ref, out.load(version)), TRAP)
        size = gen.call(memory.size_of, array).ref
        out.jump_if(out.compare("sge" if step > 0 else "uge", index, size), done)
        out.store(position, out.binary("add nsw", index, step))
        return gen.call(memory.item_at, array, index, gives=items.type.members)

    return Cursor(advance)


def viewing(gen: Codegen, node: ast.AST, part: str, table: Value, names: Cursor) -> Cursor:
    """A dict's "keys", "values" or "items", in the order of `names`."""
    slot = gen.out.slot(table.ref)

    def advance(done: str) -> Value | Parts:
        name = gen.settled(names.advance(done))
        if part == "keys":
            return name
        current = Value(gen.out.load(slot), table.type)
        value = gen.call(dicts.lookup, current, name, UNSET, gives=table.type.values)
        return Parts(node, [name, value]) if part == "items" else value

    return Cursor(advance)


def counting(gen: Codegen, start: Ref, step: Ref, size: Ref) -> Cursor:
    out = gen.out
    number, stride, left = out.slot(start), out.slot(step), out.slot(size)

    def advance(done: str) -> Value:
        now, remaining = out.load(number), out.load(left)
        out.jump_if(out.compare("eq", remaining, 0), done)
        out.store(left, out.binary("sub", remaining, 1))
        out.store(number, out.binary("add", now, out.load(stride)))
        return Value(now, WHOLE)

    return Cursor(advance, (start, step, size))


def backwards(gen: Codegen, node: ast.AST, result: Result) -> Cursor:
    """As Python's `reversed`."""
    out = gen.out
    if isinstance(result, Cursor) and result.span:
        start, step, size = result.span
        last = out.binary("add", start, out.binary("mul", step, out.binary("sub", size, 1)))
        return Cursor(counting(gen, last, out.binary("sub", 0, step), size).advance)
    if isinstance(result, Cursor) and result.view:
        return viewing(gen, node, *result.view, backwards(gen, node, result.view[1]))
    items = spelt_out(gen, node, gen.settled(result))
    out.jump_if(out.isa(items.ref, ANY & ~(SEQUENCE | DICT), items.type.kinds), TRAP)
    last = out.binary("sub", gen.call(memory.size_of, items).ref, 1)
    return _walk(gen, items.only(SEQUENCE | DICT), last, -1)


@emit.register
def _generator(node: ast.GeneratorExp, gen: Codegen) -> Cursor:
    """As in Python, only its first iterable is evaluated at once."""
    out, loops = gen.out, node.generators
    gen.declare(node)
    first = cursor(gen, loops[0], emit(loops[0].iter, gen))
    begun = out.slot(0)

    def advance(done: str) -> Value | Parts:
        nexts = [out.label() for _ in loops]
        if len(loops) > 1:
            out.jump_if(out.load(begun), nexts[-1])
            out.store(begun, 1)
        for loop, again, outer in zip(loops, nexts, [done, *nexts], strict=False):
            source = first if loop is loops[0] else cursor(gen, loop, emit(loop.iter, gen))
            out.place(again)
            bind(gen, loop.target, source.advance(outer))
            if not is_free(loop):
                gen.call(work_caps.step, loop.iter.lineno)
            for condition in loop.ifs:
                gen.test(condition, kept := out.label(), again)
                out.place(kept)
        return gen.kept(emit(node.elt, gen))

    return Cursor(advance)


@contextmanager
def each(gen: Codegen, source: Cursor) -> Iterator[tuple[Value | Parts, str]]:
    """Runs the block for each item. It gets the item, and the label that ends the loop."""
    top, done = gen.out.label(), gen.out.label()
    assigned = set(gen.assigned)
    gen.out.place(top)
    yield source.advance(done), done
    gen.out.jump(top)
    gen.out.place(done)
    gen.assigned = assigned


def collected(gen: Codegen, key: Hashable, result: Result, kind: int = LIST) -> Value:
    """A new list or tuple of what a loop gives."""
    site = gen.facts.site(key, kind)
    if not isinstance(result, Cursor):
        items = spread(gen, key, gen.settled(result))
        gen.facts.hold(site, items.type.members)
        spare = memory.FIRST_ROOM if site.changes else 0
        return gen.made(gen.call(memory.copied, kind, items, spare, gives=site.type))
    room = result.span[2] if result.span else memory.FIRST_ROOM
    made = gen.made(gen.call(memory.new, kind, room, gives=site.type))
    with each(gen, result) as (item, _):
        value = gen.settled(item)
        gen.facts.hold(site, value.type)
        gen.call(memory.push, made, value)
    return made


def held(gen: Codegen, key: Hashable, result: Result) -> Value:
    """The result as a container, running a cursor to its end."""
    return (
        collected(gen, (key, "held"), result) if isinstance(result, Cursor) else gen.settled(result)
    )


def unpacked(gen: Codegen, key: Hashable, result: Result, count: int) -> list[Value | Parts]:
    """Exactly `count` items."""
    if isinstance(result, Parts) and len(result.items) == count:
        return result.items
    source = spelt_out(gen, key, held(gen, key, result))
    items = spread(gen, key, source)
    gen.out.jump_if(gen.out.compare("ne", gen.call(memory.size_of, items).ref, count), TRAP)
    ordered, keys = source.type.only(~DICT), source.type.only(DICT).members
    return [
        gen.call(memory.item_at, items, n, gives=union([keys, ordered.at(Value(n, WHOLE))]))
        for n in range(count)
    ]


def bind(gen: Codegen, target: ast.expr, result: Result, fresh: bool = False) -> None:
    """Assign to a name, an item, a slice, or a tuple of those. A `fresh` list can be taken over."""
    if isinstance(target, (ast.Tuple, ast.List)):
        parts = unpacked(gen, target, result, len(target.elts))
        for part, item in zip(target.elts, parts, strict=True):
            bind(gen, part, item)
        return
    value = gen.settled(result)
    if isinstance(target, ast.Name):
        variable = gen.scope[target.id]
        assert isinstance(variable, Variable)
        gen.write(variable, value)
        return
    assert isinstance(target, ast.Subscript)
    items = gen.value(target.value)
    if not isinstance(target.slice, ast.Slice):
        assign_item(gen, items, gen.value(target.slice), value)
        return
    if target.slice.step:
        raise Declined("assigning to a slice with a step has no native form", gen.line)
    ends = [
        gen.value(end or ast.Constant(None)) for end in (target.slice.lower, target.slice.upper)
    ]
    middle = spread(gen, target, value)
    put_in(gen, items, LIST, middle.type.members)
    if fresh and not (target.slice.lower or target.slice.upper):
        gen.call(memory.adopt, gen.call(lists.only_list, items), middle)
        return
    gen.call(memory.adopt, items, gen.call(lists.spliced, items, *ends, middle))


def assign_item(gen: Codegen, items: Value, index: Value, value: Value) -> None:
    put_in(gen, items, LIST, value.type)
    fields.write(gen, items, index, value)


def put_in(gen: Codegen, items: Value, kinds: int, values: Type) -> None:
    """Note that the containers change, and that those of these kinds gain such values."""
    gen.change(items)
    for site in items.type.only(kinds).sites:
        gen.facts.hold(site, values)
