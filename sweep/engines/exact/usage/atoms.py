"""Abstract values. One is a set of *atoms*, which say what it may be and where it may be from.

What it may be: a `Scalar` of scalar, a `Box`, or `Data`. Where from: a `KnownFace` term, or `ANY`.
"""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

# An expression, as nested tuples: FACE, ("literal", value, its repr), ("input", name), or the name
# of an operation followed by its operands.
Term = tuple[Any, ...]
Value = frozenset[Any]

FACE: Term = ("face",)
NOTHING: Value = frozenset()


class Scalar(Enum):
    INT, BOOL, FLOAT, TEXT, NONE = range(5)
    ANY = "from anywhere"


INT, BOOL, FLOAT, TEXT, NONE, ANY = Scalar
SCALARS = frozenset((INT, BOOL, FLOAT, TEXT, NONE))
_KINDS = {int: INT, bool: BOOL, float: FLOAT, str: TEXT, type(None): NONE}


class Read(Enum):
    """What is read of a container. Its length always may be."""

    ORDER = "which item is where"
    PLACES = "the items at places that chance picks, as in a table of counts"
    COUNTS = "how many of each item"
    SET = "which items"
    SUM = "their total"
    MIN = "the least"
    MAX = "the greatest"
    LENGTH = "how many items a generator gives"


class Ranks(NamedTuple):
    """Something read of one slice of a list's items, once they are sorted."""

    reverse: bool
    start: Term
    stop: Term
    read: Read


@dataclass(eq=False)
class FaceSource:
    """A place that faces come from: chance, or a `fixed` collection that the rules go through.

    `origins` are terms for its sides or its faces. If those don't tell all, `open_at` is the last
    statement of the top level in which it may give others. Of the terms computed from a face,
    `used` are those whose values matter, `computed` all, and `equated` those that are only tested
    for equality with other faces' terms.
    """

    node: ast.AST
    fixed: bool
    origins: set[Term] = field(default_factory=set)
    open_at: int = -1
    used: set[Term] = field(default_factory=set)
    computed: set[Term] = field(default_factory=set)
    equated: dict[Term, set["KnownFace"]] = field(default_factory=dict)
    decides: set["Box"] = field(default_factory=set)  # it stands for ties that their order breaks


class KnownFace(NamedTuple):
    """A term of one face from a source; or with no source, of literals and unchanging inputs."""

    source: FaceSource | None
    term: Term


class Stale(NamedTuple):
    """A variable's value from some pass of a loop, which depends on the order of the passes."""

    items: "Box"


@dataclass(frozen=True)
class Data:
    """An input's container that never changes. A list's items are all in the field ANY."""

    keys: Value | None
    fields: frozenset[tuple[Any, Value]]


@dataclass(eq=False)
class Box:
    """The containers or iterators that one place makes. `sort` is their type's name.

    `feeds` lists the boxes whose items come into it, and how. `slices` are read between fixed
    bounds. `indexes` are the faces that it is indexed by.
    """

    sort: str
    keys: Value = NOTHING
    fields: dict[Any, Value] = field(default_factory=dict)
    reads: set[Read | Ranks] = field(default_factory=set)
    feeds: set[tuple["Box", str]] = field(default_factory=set)
    slices: set[tuple[Term, Term, "Box"]] = field(default_factory=set)
    indexes: set[KnownFace] = field(default_factory=set)
    lengths: set[Term | None] = field(default_factory=set)  # if it starts as copies of one item
    by_value: bool = False  # its order follows from its items' values
    reverse: bool | None = None  # if it is sorted by those values alone
    stored: bool = False  # in another container
    changed: bool = False
    resized: bool = False
    exposed: bool = False  # its items may be read by code that isn't followed
    escaped: bool = False  # and changed

    @property
    def values(self) -> Value:
        return NOTHING.union(*self.fields.values())

    @property
    def items(self) -> Value:
        """What a loop over it gets."""
        return self.keys if self.sort == "dict" else self.values

    @property
    def ordered(self) -> bool:
        return Read.ORDER in self.reads or Read.PLACES in self.reads


def literal(value: Any) -> Value:
    return shape_of(value) | {KnownFace(None, spelt(value))}


def spelt(value: Any) -> Term:
    return "literal", value, repr(value)  # repr keeps 1, 1.0 and True apart


def shape_of(value: Any) -> Value:
    """What an input is, without its values."""
    if isinstance(value, dict):
        keys = NOTHING.union(*map(shape_of, value))
        fields = ((key if type(key) is str else ANY, shape_of(x)) for key, x in value.items())
        return frozenset([Data(keys, frozenset(fields))])
    if isinstance(value, (list, tuple)):
        return frozenset([Data(None, frozenset((ANY, shape_of(item)) for item in value))])
    return frozenset([_KINDS[type(value)]]) if type(value) in _KINDS else SCALARS


def boxes(value: Iterable[Any], *sorts: str) -> list[Box]:
    return [x for x in value if type(x) is Box and (not sorts or x.sort in sorts)]


def data(value: Value) -> list[Data]:
    return [atom for atom in value if type(atom) is Data]


def faces(value: Value) -> list[KnownFace]:
    return [atom for atom in value if type(atom) is KnownFace and atom.source]


def origins(value: Value) -> list[Any]:
    return [atom for atom in value if type(atom) is KnownFace or atom is ANY]


def forms(value: Value) -> Value:
    """What it may be, without where from."""
    return value.difference(origins(value))


def constants(value: Value) -> list[Term]:
    """The terms that it may equal, or none unless those are all."""
    found = origins(value)
    return [x.term for x in found] if all(x is not ANY and not x.source for x in found) else []


def constant(value: Value) -> Term | None:
    return terms[0] if len(terms := constants(value)) == 1 else None


def has_no_ties(value: Value, within: tuple[Box, ...] = ()) -> bool:
    """Whether any two of these that are equal are the same in every way, unlike 1 and 1.0."""
    found = boxes(value)
    if FLOAT in value or {INT, BOOL} <= value or data(value) or boxes(value, "tuple") != found:
        return False
    if any(box in within for box in found):
        return False
    parts = (
        NOTHING.union(*(box.fields.get(at, NOTHING) for box in found for at in (key, ANY)))
        for key in {key for box in found for key in box.fields}
    )
    return all(has_no_ties(part, (*within, *found)) for part in parts)


def within(value: Value) -> set[Any]:
    """Every atom of this value, and of all that it holds."""
    found, waiting = set(value), boxes(value)
    for box in waiting:
        new = (box.keys | box.values) - found
        found |= new
        waiting += boxes(new)
    return found
