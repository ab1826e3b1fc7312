"""What each built-in does to abstract values.

One that has no method here, or is called in a way that its method doesn't take, is judged by its
entry in the table: it reads all of its arguments, and unless it gives a scalar and changes nothing,
they escape.
"""

import ast
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from sweep.engines.exact.usage import operator_uses as op
from sweep.engines.exact.usage.atoms import (
    ANY,
    BOOL,
    FACE,
    FLOAT,
    INT,
    NOTHING,
    SCALARS,
    TEXT,
    Box,
    KnownFace,
    Read,
    Value,
    boxes,
    constant,
    constants,
    data,
    faces,
    forms,
    has_no_ties,
    literal,
    origins,
    spelt,
)
from sweep.engines.exact.usage.heap import Heap, spent_at_once
from sweep.engines.exact.usage.operator_uses import Operand, held
from sweep.rules.builtins import ITEM, ITERATOR, SCALAR, Builtin
from sweep.rules.core import callee

ORDER, PLACES, COUNTS, SET, SUM, MIN, MAX, LENGTH = Read

_WHOLE, _TRUTH, _NO_VALUE = frozenset((ANY, INT)), frozenset((ANY, BOOL)), literal(None)
_signature = cache(inspect.signature)


@dataclass(frozen=True)
class Key:
    """A `key=`: a function on abstract values, and the item of a tuple that it just gives."""

    apply: Callable[[Value], Value]
    field: int | None


class Call:
    """One call, made in top-level statement number `at`. Its methods are named for built-ins."""

    def __init__(self, heap: Heap, node: ast.AST, at: int) -> None:
        self.heap, self.node, self.at = heap, node, at

    def of(self, entry: Builtin, args: list[Operand], named: dict[str, Any]) -> Value:
        heap, method = self.heap, getattr(Call, f"on_{entry.name}", None)
        given = [value for _, value in (*args, *(x for x in named.values() if type(x) is tuple))]
        every = NOTHING.union(*given)
        if method and not (entry.changes and heap.wild in given[0]):
            try:
                _signature(method).bind(self, *args, **named)
            except TypeError:
                pass
            else:
                result: Value = method(self, *args, **named)
                return result
        for key in (x for x in named.values() if type(x) is Key):
            every |= key.apply(heap.escape(every))
        if entry.gives is SCALAR and not entry.changes:
            heap.read(every)
            return SCALARS | {ANY}
        if entry.changes:
            heap.change(heap.wild)
        if entry.gives in (ITEM, ITERATOR):
            spent_at_once(every)
        return heap.escape(every)

    def _made(self, sort: str, view: Box, how: str = "whole") -> Box:
        box = self.heap.box(self.node, sort)
        self.heap.fill(box, view, how)
        return box

    # Scalars

    def on_abs(self, x: Operand) -> Value:
        return self.heap.derive("abs", x[1]) | {INT} | (x[1] & {FLOAT})

    def on_bool(self, x: Operand) -> Value:
        return self.heap.derive("bool", x[1]) | {BOOL}

    def on_int(self, x: Operand) -> Value:
        return self.heap.derive("int", x[1]) | {INT}

    def on_len(self, x: Operand) -> Value:
        return self.heap.derive("len", x[1]) | {INT}

    def on_floor(self, x: Operand) -> Value:
        self.heap.use(x[1])
        return _WHOLE

    on_ceil = on_round = on_floor

    def on_chance(self, p: Operand) -> Value:
        self.heap.use(p[1])
        return _TRUTH

    def on_roll(self, n: Operand, sides: Operand, **kept: Operand) -> Value:
        self.heap.read(n[1].union(sides[1], *(value for _, value in kept.values())))
        return _WHOLE | (self.heap.take(*sides).values & {FLOAT})

    def on_isa(self, x: Operand, kinds: Operand) -> Value:
        self.heap.use(self.heap.derive("type", x[1]))
        return _TRUTH

    def on_fail(self, *args: Operand, **named: Operand) -> Value:
        return NOTHING

    # Chance

    def on_decide(self, options: Operand, seat: Operand, secret: Operand) -> Value:
        self.heap.use(seat[1])
        return self.heap.take(*options, ORDER).values

    def _faces(self, items: Operand, sides: bool = False) -> Value:
        """The faces that a die, a bag or a shuffle gives, given these."""
        heap, (node, value) = self.heap, items
        source, view = heap.source(self.node, fixed=False), heap.take(node, value)
        op.count_into(heap, view, value)
        if heap.by_trial and callee(self.node) != "_Bag":
            view.reads.add(ORDER)
        found, known = view.values, True
        if any(origin is ANY or origin.term != FACE for origin in origins(found)):
            written = isinstance(node, ast.List) and all(type(x) is ast.Constant for x in node.elts)
            known = written
            if written:
                source.origins.add(spelt(tuple(ast.literal_eval(node))))
        if sides and value & {INT, BOOL}:
            heap.use(value)
            source.origins.update(constants(value))
            found, known = found | {INT}, known and bool(constants(value))
        if not known:
            source.open_at = max(source.open_at, self.at)
        return forms(found) | {*faces(found), KnownFace(source, FACE)} if found else NOTHING

    def on_die(self, sides: Operand) -> Value:
        return self._faces(sides, sides=True)

    def on_randint(self, a: Operand, b: Operand) -> Value:
        source, ends = (
            self.heap.source(self.node, fixed=False),
            self.heap.derive("span", a[1], b[1]),
        )
        self.heap.use(ends)
        source.origins.update(constants(ends))
        if not constants(ends):
            source.open_at = max(source.open_at, self.at)
        return frozenset((INT, KnownFace(source, FACE)))

    def _hand(self, n: Operand, tokens: Value) -> Value:
        self.heap.use(n[1])
        box = self.heap.box(self.node, "list")
        box.by_value, box.reverse = True, False
        self.heap.put(box, tokens)
        return held(box)

    def on_pool(self, n: Operand, sides: Operand) -> Value:
        return self._hand(n, self._faces(sides, sides=True))

    def on_shuffled(self, items: Operand) -> Value:
        self.heap.put(box := self.heap.box(self.node, "list"), self._faces(items))
        box.reads.update([ORDER] * self.heap.by_trial)
        return held(box)

    def on_Bag(self, tokens: Operand | None = None) -> Value:
        box = self.heap.box(self.node, "bag")
        self.heap.put(box, self._faces(tokens) if tokens else NOTHING)
        self._sorts(box.values)
        return held(box)

    def _sorts(self, tokens: Value) -> None:
        """Of equal tokens, a bag keeps the first."""
        if not has_no_ties(tokens):
            self.heap.read(tokens)

    def on_draw(self, bag: Operand, n: Operand | None = None) -> Value:
        tokens = NOTHING
        for box in boxes(bag[1]):
            self.heap.change(box)
            tokens |= box.values
        self._sorts(tokens)
        return self._hand(n, tokens) if n else tokens

    # New containers and iterators

    def on_range(self, *bounds: Operand) -> Value:
        made = self.heap.derive("range", *(value for _, value in bounds))
        self.heap.use(made)
        self.heap.put(box := self.heap.box(self.node, "range"), _WHOLE)
        return (made if constants(made) else frozenset([ANY])) | {box}

    def on_list(self, items: Operand | None = None) -> Value:
        if not items:
            return held(self.heap.box(self.node, "list"))
        box = self._made("list", self.heap.take(*items, by="moves"))
        box.lengths.update(*(x.lengths or {None} for x in boxes(items[1])))
        if not isinstance(items[0], ast.GeneratorExp):
            box.lengths.add(None)
        return held(box)

    def on_tuple(self, items: Operand) -> Value:
        return held(self._made("tuple", self.heap.take(*items)))

    def on_set(self, items: Operand | None = None) -> Value:
        box = self.heap.box(self.node, "set")
        if items:
            op.add_to_set(self.heap, box, self.heap.take(*items, SET))
        return held(box)

    def on_dict(self, items: Operand | None = None, /, **named: Operand) -> Value:
        heap, box = self.heap, self.heap.box(self.node, "dict")
        if items:
            node, value = items
            view = heap.take(node, value, COUNTS)
            rows = view.values
            if not isinstance(node, ast.GeneratorExp) or not isinstance(node.elt, ast.Tuple):
                return heap.escape(value.union(*(x for _, x in named.values())))
            keys, values = (op.load(heap, node, rows, literal(at)) for at in (0, 1))
            op.store(heap, node, frozenset([box]), keys, values)
            box.feeds.add((view, "order"))
            if not (has_no_ties(keys) and _one_value_a_key(node)):
                view.reads.add(ORDER)
        for name, (node, value) in named.items():
            op.store(heap, node, frozenset([box]), literal(name), value)
        return held(box)

    def on_new(self, spelling: Operand, /, *items: Operand, **named: Operand) -> Value:
        base = ast.literal_eval(spelling[0])[2]
        if base == "object":
            return self.on_dict(**named)
        if base == "tuple":
            box = self.heap.box(self.node, "tuple")
            for position, (_, value) in enumerate(items):
                self.heap.put(box, value, position)
            return held(box)
        for _, extra in items:
            self.heap.escape(extra)
        return held(self.heap.box(self.node, base))

    def on_extra(self, x: Operand) -> Value:
        return self.heap.anything

    def on_sequence(self, items: Operand) -> Value:
        return self.heap.escape(items[1]) if TEXT in items[1] else items[1]

    def on_drained(self, items: Operand) -> Value:
        node, value = items
        if not (lazy := boxes(value, "iterator", "range")):
            return value
        view = self.heap.take(node, frozenset((*lazy, *origins(value))))
        rest = value.difference(lazy)
        self.heap.use(value)
        return held(self._made("list", view)) | forms(rest)

    def on_next(self, items: Operand, default: Operand | None = None) -> Value:
        return self.heap.take(*items, ORDER).values | (default[1] if default else NOTHING)

    def on_copy(self, items: Operand) -> Value:
        heap, (node, value) = self.heap, items
        if data(value) or boxes(value, "dict", "wild"):
            if boxes(value) or any(shape.keys is not None for shape in data(value)):
                return heap.escape(value)
            return self.on_list(items)
        sorts = sorted({box.sort for box in boxes(value)})
        view = heap.take(node, value, by="moves" if sorts == ["list"] else "all")
        return held(*(self._made(sort, view) for sort in sorts))

    def on_reversed(self, items: Operand) -> Value:
        return held(self._made("iterator", self.heap.take(*items, by="pulls"), "part"))

    def _rows(self, *columns: Value) -> Box:
        row, rows = self.heap.box(self.node, "tuple"), self.heap.box(self.node, "iterator")
        for position, column in enumerate(columns):
            self.heap.put(row, column, position)
        self.heap.put(rows, held(row))
        return rows

    def on_zip(self, *parts: Operand) -> Value:
        return held(self._rows(*(self.heap.take(*x, ORDER, by="pulls").values for x in parts)))

    def on_enumerate(self, items: Operand, start: Operand | None = None) -> Value:
        self.heap.use(start[1] if start else NOTHING)
        return held(self._rows(_WHOLE, self.heap.take(*items, ORDER, by="pulls").values))

    def _entries(self, table: Operand) -> tuple[Box, Value]:
        """A dict's keys and its values."""
        node, value = table
        value = value.difference(boxes(value)).union(boxes(value, "dict", "wild")) - {TEXT}
        values = NOTHING.union(*(box.values for box in boxes(value)))
        for shape in data(value):
            values = values.union([ANY], *(x for _, x in shape.fields))
        return self.heap.take(node, value), values

    def on_keys(self, table: Operand) -> Value:
        return held(self._made("iterator", self._entries(table)[0]))

    def on_values(self, table: Operand) -> Value:
        (keys, values), box = self._entries(table), self.heap.box(self.node, "iterator")
        self.heap.put(box, values)
        box.feeds.add((keys, "order"))
        return held(box)

    def on_items(self, table: Operand) -> Value:
        keys, values = self._entries(table)
        rows = self._rows(keys.values, values)
        rows.feeds.add((keys, "order"))
        return held(rows)

    # Reductions

    def on_any(self, items: Operand) -> Value:
        view = self.heap.take(*items, SET)
        self.heap.use(self.heap.derive("bool", view.values))
        # Only a generator that is written here can be made to go on to its end.
        if boxes(items[1], "iterator") and not isinstance(items[0], ast.GeneratorExp):
            view.reads.add(ORDER)
        return _TRUTH

    on_all = on_any

    def on_sum(self, items: Operand, start: Operand | None = None) -> Value:
        view = self.heap.take(*items)
        terms = view.values | (start[1] if start else NOTHING)
        if start and (boxes(start[1]) or data(start[1]) or TEXT in start[1]):
            return self.heap.escape(terms | items[1])
        self.heap.use(terms)
        view.reads.add(ORDER if FLOAT in terms else SUM if terms & {INT, BOOL} else SET)
        if not forms(view.values) <= {INT, BOOL}:
            view.reads.add(COUNTS)
        return _WHOLE | (terms & {FLOAT, BOOL} if start else terms & {FLOAT})

    def _ranked(self, view: Box, key: Key | None, read: Read) -> Value:
        """Compare some items with each other, for the least or greatest or else to sort them."""
        heap, items = self.heap, view.values
        if key is None:
            alike = forms(items) <= {INT} or forms(items) <= {TEXT}
            if read is not LENGTH or not alike:
                heap.read(items)
            view.reads.add((read if alike else COUNTS) if has_no_ties(items) else ORDER)
            return items
        heap.read(ranks := key.apply(items))
        rows = boxes(items, "tuple")
        plain = forms(items) == set(rows) and not faces(items) and has_no_ties(ranks)
        if key.field is None or not plain or any(ANY in x.fields or boxes(x.values) for x in rows):
            view.reads.add(ORDER)
            return items
        # The order breaks ties, which shows only in the other items of the tuples.
        view.reads.add(COUNTS)
        tie, row = heap.source(self.node, fixed=True), heap.box(self.node, "tuple", "tie")
        tie.decides.add(view)
        for old in rows:
            for at, value in old.fields.items():
                heap.put(row, value if at == key.field else value | {KnownFace(tie, FACE)}, at)
        return held(row)

    def _extreme(self, read: Read, args: tuple[Operand, ...], named: dict[str, Any]) -> Value:
        if len(args) == 1:
            view = self.heap.take(*args[0])
        else:
            view = self.heap.box(self.node, "iterator", "arguments")
            self.heap.put(view, NOTHING.union(*(value for _, value in args)))
        found = self._ranked(view, named.get("key"), read)
        return found | (named["default"][1] if "default" in named else NOTHING)

    def on_max(self, *args: Operand, **named: Any) -> Value:
        return self._extreme(MAX, args, named)

    def on_min(self, *args: Operand, **named: Any) -> Value:
        return self._extreme(MIN, args, named)

    def on_sorted(self, items: Operand, key: Key | None = None, reverse: Any = None) -> Value:
        heap, box = self.heap, self.heap.box(self.node, "list")
        view, way = heap.take(*items), constant(reverse[1]) if reverse else spelt(False)
        heap.use(reverse[1] if reverse else NOTHING)
        heap.put(box, self._ranked(view, key, LENGTH))
        if key is None:
            box.by_value = True
            box.reverse = way[1] if way in (spelt(False), spelt(True)) else None
            box.feeds.add((view, "sorted"))
        return held(box)

    # Methods

    def on_count(self, items: Operand, item: Operand) -> Value:
        if TEXT in items[1]:
            self.heap.use(items[1] | item[1])
        self.heap.match(item[1], self.heap.take(*items, COUNTS).values)
        return _WHOLE

    def on_index(self, items: Operand, item: Operand) -> Value:
        self.heap.take(*items, ORDER)
        return self.on_count(items, item)

    def on_get(self, table: Operand, key: Operand, default: Operand | None = None) -> Value:
        heap, other = self.heap, default[1] if default else _NO_VALUE
        if not boxes(table[1]) and not boxes(other):
            found = NOTHING.union(*(x for shape in data(table[1]) for _, x in shape.fields))
            heap.read(frozenset(boxes(key[1])))
            return found | forms(other) | heap.derive("get", table[1], key[1], other)
        heap.use(key[1] if data(table[1]) else NOTHING)
        return op.load(heap, self.node, table[1], key[1]) | other

    def on_has(self, x: Operand, name: Operand) -> Value:
        self.heap.use(x[1] | name[1])
        for box in boxes(x[1], "dict"):
            self.heap.match(name[1], box.keys)
        return _TRUTH

    def on_store(self, x: Operand, name: Operand, value: Operand) -> Value:
        op.store(self.heap, self.node, x[1], name[1], value[1])
        return value[1]

    def _changes(self, items: Operand) -> list[Box]:
        for box in boxes(items[1]):
            self.heap.change(box)
        return boxes(items[1])

    def on_append(self, items: Operand, item: Operand) -> Value:
        for box in self._changes(items):
            self.heap.put(box, item[1])
        return _NO_VALUE

    def on_insert(self, items: Operand, position: Operand, item: Operand) -> Value:
        self.heap.use(position[1])
        return self.on_append(items, item)

    def on_add(self, items: Operand, token: Operand, n: Operand | None = None) -> Value:
        self.heap.use(n[1] if n else NOTHING)
        self.on_append(items, token)
        for box in boxes(items[1]):
            if box.sort == "set":
                self.heap.match(token[1], box.values)
            self._sorts(box.values)
        return _NO_VALUE

    def on_extend(self, items: Operand, more: Operand) -> Value:
        op.extend(self.heap, items[1], more)
        return _NO_VALUE

    def on_remove(self, items: Operand, item: Operand) -> Value:
        self._changes(items)
        view = self.heap.take(*items, COUNTS)
        if not has_no_ties(view.values):
            view.reads.add(ORDER)
        self.heap.match(item[1], view.values)
        return _NO_VALUE

    on_discard = on_remove

    def on_pop(self, items: Operand, *args: Operand) -> Value:
        found, at = args[1][1] if len(args) > 1 else NOTHING, args[0][1] if args else NOTHING
        for box in self._changes(items):
            if box.sort == "dict":
                self.heap.match(at, box.keys)
            else:
                self.heap.use(at)
                box.reads.add(ORDER)
            found |= box.values
        return found

    def on_clear(self, items: Operand) -> Value:
        self._changes(items)
        return _NO_VALUE

    on_reverse = on_clear

    def on_sort(self, items: Operand, key: Key | None = None, reverse: Any = None) -> Value:
        self.heap.use(reverse[1] if reverse else NOTHING)
        self._changes(items)
        view = self.heap.take(*items, ORDER)
        self.heap.read(key.apply(view.values) if key else view.values)
        return _NO_VALUE


def _one_value_a_key(pairs: ast.GeneratorExp) -> bool:
    """Whether a dict's comprehension gives equal keys equal values: its key is its one variable."""
    match pairs:
        case ast.GeneratorExp(ast.Tuple([ast.Name(key), _]), [ast.comprehension(ast.Name(name))]):
            return key == name
    return False
