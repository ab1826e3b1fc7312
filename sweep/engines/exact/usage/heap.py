"""The boxes and sources of one analysis, and the few things that code can do to a value."""

import ast
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

from sweep.engines.exact.usage.atoms import (
    ANY,
    BOOL,
    FACE,
    NOTHING,
    SCALARS,
    TEXT,
    Box,
    FaceSource,
    KnownFace,
    Read,
    Term,
    Value,
    boxes,
    constants,
    data,
    faces,
    forms,
    origins,
    within,
)

# Terms that are deeper than this, or more than this many at once, become ANY.
MAX_DEPTH, MAX_PAIRS = 4, 24
# The atoms that may be read in all. With many instances, each may seem to hold every other.
MAX_ATOMS = 300_000

# What takes an operand's items: something that is given them all, that `pulls` them one at a time,
# or that `moves` them unseen into another list.
Taker = Literal["all", "pulls", "moves"]


class Unfollowed(Exception):
    """The core is too large for this analysis, keeps an iterator, or has syntax that is new."""


def spent_at_once(value: Value) -> Value:
    """A value that is to be kept. An iterator that is would run its code at some other time."""
    if boxes(value, "iterator"):
        raise Unfollowed
    return value


@dataclass
class Activity:
    """What a loop's body, or a generator, was seen to do."""

    made: set[Box] = field(default_factory=set)
    changed: set[Box] = field(default_factory=set)
    assigned: set[str] = field(default_factory=set)

    @property
    def lasting(self) -> set[Box]:
        """The changed boxes that may outlast one pass."""
        return {box for box in self.changed if box not in self.made or box.stored}


class Heap:
    """`grown` is set whenever something is learnt that calls for another round.

    `taken` has, for each operand whose items are taken, the boxes that stand for those items.
    `wild` stands for every container that code which isn't followed may hold.

    With `by_trial`, an order counts as read if it can alter one trial, and not only the odds.
    """

    def __init__(self, by_trial: bool) -> None:
        self.by_trial = by_trial
        self.boxes: dict[Hashable, Box] = {}
        self.sources: dict[Hashable, FaceSource] = {}
        self.taken: dict[ast.AST, dict[Box, Taker]] = defaultdict(dict)
        self.context: tuple[ast.AST, ...] = ()  # the calls under way
        self.activities: list[Activity] = []
        self.filled: set[Box] = set()  # so far in this round, with anything that may vary
        self.grown, self._atoms = False, 0
        self.wild = self.boxes["wild"] = Box("wild", stored=True)
        self.anything: Value = SCALARS | {ANY, self.wild}
        self.escape(self.anything)

    def box(self, node: ast.AST, sort: str, tag: Hashable = None) -> Box:
        key = node, self.context, sort, tag
        if key not in self.boxes:
            self.boxes[key] = Box(sort, by_value=sort in ("set", "bag"))
        for activity in self.activities:
            activity.made.add(self.boxes[key])
        return self.boxes[key]

    def source(self, node: ast.AST, fixed: bool) -> FaceSource:
        if (node, fixed) not in self.sources:
            self.sources[node, fixed] = FaceSource(node, fixed)
        return self.sources[node, fixed]

    def listed(self, node: ast.AST, terms: list[Term]) -> KnownFace:
        """An item of one of these unchanging collections."""
        source = self.source(node, fixed=True)
        source.origins.update(terms)
        return KnownFace(source, FACE)

    def put(self, box: Box, value: Value, key: Any = ANY) -> None:
        old = box.fields.get(key, NOTHING)
        if not value <= old:
            box.fields[key], self.grown = old | value, True
        self._hold(box, value)

    def put_key(self, box: Box, key: Value) -> None:
        if not key <= box.keys:
            box.keys, self.grown = box.keys | key, True
        self._hold(box, key)

    def _hold(self, box: Box, value: Value) -> None:
        for inner in boxes(spent_at_once(value)):
            self.grown |= not inner.stored
            inner.stored = True
        if boxes(value) or faces(value):
            self.filled.add(box)
        if box.escaped:
            self.escape(value)

    def change(self, box: Box, resizes: bool = True) -> None:
        box.changed, box.resized = True, box.resized or resizes
        self.filled.add(box)
        for activity in self.activities:
            activity.changed.add(box)

    def use(self, value: Value) -> None:
        """Its value matters, though not what it holds."""
        for source, term in faces(value):
            assert source
            source.used.add(term)

    def read(self, value: Value) -> list[Box]:
        """All of it matters. Gives the boxes that are in it."""
        inside = frozenset(within(value))
        self._atoms += len(inside)
        if self._atoms > MAX_ATOMS:
            raise Unfollowed
        self.use(inside)
        for box in (found := boxes(inside)):
            box.reads.add(Read.ORDER)
            box.exposed = True
        return found

    def escape(self, value: Value) -> Value:
        """Give it to code that isn't followed. Gives what such code may give back."""
        for box in self.read(value):
            if not box.escaped:
                box.escaped = box.stored = box.changed = box.resized = self.grown = True
                box.keys |= self.anything
                box.fields[ANY] = box.fields.get(ANY, NOTHING) | self.anything
        return self.anything

    def derive(self, operation: str, *operands: Value) -> Value:
        """Where the result of a pure operation is from. At most one operand may be a face's."""
        rows: list[tuple[Any, ...]] = [()]
        for operand in operands:
            rows = [(*row, origin) for row in rows for origin in origins(operand)]
            if len(rows) > MAX_PAIRS:
                self.use(NOTHING.union(*operands))
                return frozenset([ANY])
        return frozenset(self._derived(operation, row) for row in rows)

    def _derived(self, operation: str, row: tuple[Any, ...]) -> Any:
        if ANY not in row and len(sources := [x.source for x in row if x.source]) < 2:
            term = operation, *(known.term for known in row)
            if _depth(term) <= MAX_DEPTH:
                for source in sources:
                    source.computed.add(term)
                return KnownFace(sources[0] if sources else None, term)
        self.use(frozenset(row))
        return ANY

    def equal(self, a: Value, b: Value) -> Value:
        """Test two values for equality."""
        self.read(frozenset(boxes(a | b)))
        found: set[Any] = {BOOL}
        for ours, theirs in ((a, b), (b, a)):
            for face in faces(ours):
                assert face.source
                if partners := faces(theirs):
                    face.source.equated.setdefault(face.term, set()).update(partners)
                    found.add(ANY)
                for other in set(origins(theirs)).difference(partners):
                    found.add(self._derived("Eq", (face, other)))
        if len(origins(a)) > len(faces(a)) and len(origins(b)) > len(faces(b)):
            found.add(ANY)
        if len(found) > MAX_PAIRS:
            self.use(frozenset(found))
            return frozenset([BOOL, ANY])
        return frozenset(found)

    def match(self, a: Value, b: Value) -> None:
        """Look for one among the other."""
        self.use(self.equal(a, b))

    def take(self, node: ast.AST, value: Value, *reads: Read, by: Taker = "all") -> Box:
        """A box that stands for the items of an operand, as something goes through them."""
        view, found = self.box(node, "iterator", "items"), boxes(value)
        view.reads.update(reads)
        self.taken[node][view] = by
        view.feeds.update((box, "whole") for box in found)
        items = NOTHING.union(*(box.items for box in found))
        if TEXT in value or data(value):
            items |= {ANY, TEXT} if TEXT in value else {ANY}
        for shape in data(value):
            items |= (
                NOTHING.union(*(x for _, x in shape.fields)) if shape.keys is None else shape.keys
            )
        if items and (terms := constants(value)):
            items, view.by_value = forms(items) | {self.listed(node, terms)}, True
        elif items and faces(value):
            self.use(value)
            items |= {ANY}
        self.put(view, items)
        return view

    def fill(self, box: Box, view: Box, how: str = "part") -> None:
        """Put some items into a container."""
        box.feeds.add((view, how))
        self.put(box, view.values)


def _depth(term: Term) -> int:
    return (
        0 if term[0] in ("face", "literal", "input") else 1 + max(map(_depth, term[1:]), default=0)
    )
