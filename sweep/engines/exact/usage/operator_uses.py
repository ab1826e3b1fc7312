"""What operators, subscripts and displays do to abstract values."""

import ast
from typing import Any

from sweep.engines.exact.usage.atoms import (
    ANY,
    BOOL,
    FLOAT,
    INT,
    NOTHING,
    TEXT,
    Box,
    KnownFace,
    Read,
    Term,
    Value,
    boxes,
    constant,
    constants,
    data,
    faces,
    forms,
    has_no_ties,
    origins,
    spelt,
)
from sweep.engines.exact.usage.demand import around
from sweep.engines.exact.usage.heap import Heap

Operand = tuple[ast.AST, Value]

_NUMBERS = frozenset((INT, BOOL, FLOAT))
_ON_SETS = ("Sub", "BitOr", "BitAnd", "BitXor")
_SEQUENCES = ("list", "tuple")
LISTED = 3  # a list of this many literals is taken for a set of faces


def held(*found: Box) -> Value:
    return frozenset((ANY, *found))


def display(heap: Heap, node: ast.List | ast.Tuple, items: list[Value]) -> Value:
    terms = [constant(item) for item in items]
    whole = ("tuple", *terms) if all(terms) else None
    if isinstance(node, ast.Tuple):
        box = heap.box(node, "tuple")
        for position, item in enumerate(items):
            heap.put(box, item, position)
        return frozenset((box, KnownFace(None, whole) if whole else ANY))
    box, every = heap.box(node, "list"), NOTHING.union(*items)
    box.lengths.add(spelt(len(items)) if whole and len(set(terms)) == 1 else None)
    if whole and len(set(terms)) >= LISTED:
        every, box.by_value = forms(every) | {heap.listed(node, [whole])}, True
    heap.put(box, every)
    return held(box)


def binary(heap: Heap, node: ast.AST, name: str, left: Operand, right: Operand) -> Value:
    (_, a), (_, b) = left, right
    if heap.wild in a | b or (name in _ON_SETS and _keyed(a | b)):
        return heap.escape(a | b)
    made = []
    if name in _ON_SETS and boxes(a, "set") and boxes(b, "set"):
        made.append(box := heap.box(node, "set"))
        for operand in (left, right):
            add_to_set(heap, box, heap.take(*operand, Read.SET))
    sequences = [side for side in (left, right) if boxes(side[1], *_SEQUENCES) or data(side[1])]
    if len(sequences) > 1 if name == "Add" else sequences and name == "Mult":
        for sort in _SEQUENCES:
            if boxes(a | b, sort) or data(a | b):
                made.append(box := heap.box(node, sort))
                box.lengths.add(_repeats(a, b) if name == "Mult" else None)
                for side in sequences:
                    heap.fill(box, heap.take(*side, by="moves" if name == "Add" else "all"))
    if made:
        heap.use(a | b)
    return _scalars(name, a, b) | (held(*made) if made else heap.derive(name, a, b))


def _keyed(value: Value) -> bool:
    return bool(boxes(value, "dict", "iterator") or any(x.keys is not None for x in data(value)))


def _repeats(a: Value, b: Value) -> Term | None:
    """The length of `[x] * n`."""
    single = all(box.lengths == {spelt(1)} and not box.changed for box in boxes(a))
    return constant(b) if single and boxes(a) and not data(a) else None


def _scalars(name: str, a: Value, b: Value) -> Value:
    found = set()
    if a & _NUMBERS and b & _NUMBERS:
        found.add(FLOAT if name == "Div" else INT)
        if FLOAT in a | b or name == "Pow":
            found.add(FLOAT)
        if name.startswith("Bit") and BOOL in a & b:
            found.add(BOOL)
    if TEXT in (a & b if name == "Add" else a | b if name == "Mult" else ()):
        found.add(TEXT)
    return frozenset(found)


def in_place(heap: Heap, node: ast.AugAssign, old: Value, new: Value) -> Value:
    name = type(node.op).__name__
    changed = frozenset(boxes(old)).difference(boxes(old, "tuple", "range"))
    if not changed:
        return binary(heap, node, name, (node.target, old), (node.value, new))
    for box in changed:
        heap.change(box)
    if name == "Add" and all(box.sort == "list" for box in boxes(old)) and not data(old):
        extend(heap, old, (node.value, new))
        heap.use(old | new)
        return old | _scalars(name, old, new)
    if name in _ON_SETS and all(box.sort == "set" for box in boxes(old | new)):
        for box in changed:
            add_to_set(heap, box, heap.take(node.value, new, Read.SET))
        heap.use(old | new)
        return old | _scalars(name, old, new)
    return old | heap.escape(old | new)


def extend(heap: Heap, items: Value, more: Operand) -> None:
    lists = all(box.sort == "list" for box in boxes(items))
    view = heap.take(*more, by="moves" if lists else "all")
    if boxes(more[1], "iterator"):
        view.reads.add(Read.ORDER)  # a generator may look at the list as it grows
    for box in boxes(items):
        heap.change(box)
        heap.fill(box, view)
        if box.sort != "list":
            count_into(heap, view, more[1])


def count_into(heap: Heap, view: Box, value: Value) -> None:
    """Take these as the tokens of a bag, or the faces of a die. A dict gives their numbers."""
    view.reads.add(Read.COUNTS if has_no_ties(view.values) else Read.ORDER)
    for box in boxes(value, "dict", "wild"):
        heap.read(box.values)


def add_to_set(heap: Heap, box: Box, view: Box) -> None:
    heap.put(box, view.values)
    heap.match(box.values, box.values)
    if not has_no_ties(box.values):
        view.reads.add(Read.ORDER)


def contains(heap: Heap, item: Value, among: Operand, *reads: Read) -> Value:
    """Search for an item. Gives where the answer of `in` is from."""
    node, items = among
    if isinstance(node, ast.List) and all(isinstance(x, ast.Constant) for x in node.elts):
        values = tuple(x.value for x in node.elts if isinstance(x, ast.Constant))
        items = frozenset([KnownFace(None, spelt(values))])
    if constants(items) or not boxes(items):
        heap.read(frozenset(boxes(item)))
        return heap.derive("In", item, items)
    if TEXT in items or boxes(items, "iterator"):
        heap.use(item if TEXT in items else NOTHING)
        reads += (Read.ORDER,)  # an iterator is left where the item is found
    heap.match(item, heap.take(node, items, *reads).values)
    return frozenset([ANY])


def _field(index: Value) -> Any:
    """The field that a key is sure to name."""
    term = constant(index)
    plain = term and term[0] == "literal" and type(term[1]) in (int, str)
    return term[1] if term and plain and not (type(term[1]) is int and term[1] < 0) else ANY


def load(heap: Heap, node: ast.AST, items: Value, index: Value) -> Value:
    """`items[index]`, where `node` stands for the whole."""
    key, found = _field(index), NOTHING
    for box in boxes(items):
        _index(heap, node, box, index)
        named = key is not ANY and box.sort in ("dict", "tuple")
        found |= (
            box.fields.get(key, NOTHING) | box.fields.get(ANY, NOTHING) if named else box.values
        )
    for shape in data(items):
        found = found.union(*(x for at, x in shape.fields if ANY in (key, at) or at == key))
    if data(items) or TEXT in items:
        heap.read(frozenset(boxes(index)))
        return found | heap.derive("item", items, index) | (items & {TEXT})
    return found | heap.derive("item", frozenset(faces(items)), index) if faces(items) else found


def store(heap: Heap, node: ast.AST, items: Value, index: Value, value: Value) -> None:
    for box in boxes(items):
        heap.change(box, resizes=box.sort == "dict")
        if box.sort == "dict":
            heap.put_key(box, index)
        _index(heap, node, box, index, storing=True)
        heap.put(box, value, _field(index) if box.sort == "dict" else ANY)


def _index(heap: Heap, node: ast.AST, box: Box, index: Value, storing: bool = False) -> None:
    if box.sort == "dict":
        heap.match(index, box.keys)
    elif box.sort == "list" and len(faces(index)) == len(origins(index)):
        box.reads.add(Read.PLACES)
        box.indexes.update(faces(index))
    elif box.sort == "list" and not storing and (bounds := around(constant(index) or ("",))):
        one = heap.box(node, "iterator", "one")
        one.reads.add(Read.COUNTS)
        box.slices.add((*bounds, one))
    else:
        box.reads.add(Read.ORDER)
        heap.read(index)


def sliced(heap: Heap, node: ast.Subscript, items: Value, bounds: list[Value | None]) -> Value:
    heap.use(items.union(*filter(None, bounds)))
    if heap.wild in items:
        return heap.escape(items)
    start, stop, step = (spelt(None) if x is None else constant(x) for x in bounds)
    part = heap.box(node, "iterator", "slice")
    heap.taken[node.slice][part] = "moves"
    for box in boxes(items):
        heap.put(part, box.values)
        part.feeds.add((box, "unseen"))
        if start and stop and step == spelt(None):
            box.slices.add((start, stop, part))
        else:
            box.reads.add(Read.ORDER)
    for shape in data(items):
        heap.put(part, NOTHING.union([ANY], *(x for _, x in shape.fields)))
    sorts = {box.sort for box in boxes(items)} | set(_SEQUENCES if data(items) else ())
    made = [heap.box(node, sort) for sort in sorted(sorts)]
    for box in made:
        heap.fill(box, part)
    return held(*made) | (items & {TEXT})
