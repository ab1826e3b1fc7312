"""What a value may be: its kinds, its texts, and the places where its containers were made."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sweep.chance.objects import Class
from sweep.engines.native.ir import Ref
from sweep.engines.native.words import (
    CONTAINER,
    DICT,
    FLOAT,
    INT,
    NONE,
    NUMBER,
    OBJECT,
    STR,
    TUPLE,
    KindMasks,
)
from sweep.graphs import reachable


@dataclass(frozen=True)
class Type:
    kinds: int = 0
    sites: frozenset["Site"] = frozenset()
    texts: frozenset[str] = frozenset()
    bools: bool = False  # whether an int may be True or False, which its word doesn't tell
    only_bools: bool = False  # whether it must be

    def __or__(self, other: "Type") -> "Type":
        return union((self, other))

    def covers(self, other: "Type") -> bool:
        kinds = not other.kinds & ~self.kinds and other.bools <= self.bools
        if self.only_bools and other.kinds & INT and not other.only_bools:
            return False
        return kinds and other.sites <= self.sites and other.texts <= self.texts

    def only(self, kinds: int) -> "Type":
        if not self.kinds & ~kinds:
            return self
        sites = frozenset(site for site in self.sites if site.kind & kinds)
        texts = self.texts if kinds & STR else frozenset()
        ints = bool(kinds & INT)
        return Type(self.kinds & kinds, sites, texts, self.bools and ints, self.only_bools and ints)

    @property
    def as_number(self) -> "Type":
        """What arithmetic on it alone gives, which is never True or False."""
        return Type(self.kinds & NUMBER)

    @property
    def containers(self) -> Iterator["Site"]:
        return (site for site in self.sites if site.kind & CONTAINER)

    @property
    def members(self) -> "Type":
        """What a loop over it gives."""
        return union(site.keys if site.kind == DICT else site.values for site in self.containers)

    @property
    def values(self) -> "Type":
        """What any subscript of it gives."""
        return union(site.values for site in self.containers)

    @property
    def changes(self) -> bool:
        return any(site.changes for site in self.sites)

    def at(self, index: "Value") -> "Type":
        """What this subscript of it gives."""
        return union(site.at(index) for site in self.sites)

    def reach(self) -> list["Site"]:
        """Its containers, and all that they hold."""
        return reachable(
            self.sites, lambda site: site.keys.sites | site.values.sites | site.extra.sites
        )

    def compared(self) -> list["Site"]:
        """Those of its `reach` that comparing or hashing it may look into."""

        def within(site: Site) -> frozenset[Site]:
            if site.kind != OBJECT or not site.cls:
                return site.keys.sites | site.values.sites
            names = (*(site.cls.compared or ()), *(site.cls.ordered or ()))
            return union(site.fields.get(name, NEVER) for name in names).sites

        return reachable(self.sites, within)

    @property
    def shape(self) -> KindMasks:
        inner = deep = 0
        for site in self.reach():
            deep |= site.keys.kinds | site.values.kinds
            if site in self.sites and site.kind & CONTAINER:
                inner |= (site.keys if site.kind == DICT else site.values).kinds
        return KindMasks(self.kinds, inner, deep)


NEVER, WHOLE, REAL, NOTHING = Type(), Type(INT), Type(FLOAT), Type(NONE)
TRUTH = Type(INT, bools=True, only_bools=True)


class Value(NamedTuple):
    ref: Ref
    type: Type

    @property
    def constant(self) -> int | None:
        return self.ref if isinstance(self.ref, int) and self.type.kinds == INT else None

    @property
    def text(self) -> str | None:
        """The string, if it is known now."""
        known = isinstance(self.ref, int) and self.type.kinds == STR and len(self.type.texts) == 1
        return next(iter(self.type.texts)) if known else None

    def only(self, kinds: int) -> "Value":
        """The value, where it is known to be of one of these kinds."""
        return Value(self.ref, self.type.only(kinds))


@dataclass(eq=False)
class Site:
    """All the containers that one place in the rules, or one part of an input, makes.

    `values` covers all that they hold. So that `card["cost"]` and `pair[0]` are known better than
    that, `fields` has the types at a dict's string keys and a tuple's positions, and `rest` the
    type of whatever was put anywhere else.

    The instances of a class have one site too. So has unread text, whose `values` are its parts.
    """

    kind: int
    keys: Type = NEVER
    values: Type = NEVER
    fields: dict[str | int, Type] = field(default_factory=dict)
    rest: Type = NEVER
    direct: bool | None = None  # whether all its dicts are laid out with a `direct` array
    cls: Class | None = None
    extra: Type = NEVER
    places: Mapping[str, int] | None = None  # of an instance's attributes, or a struct's values
    changes: bool = False
    changes_in_trials: bool = False

    @property
    def type(self) -> Type:
        return Type(self.kind, frozenset([self]))

    def at(self, index: Value) -> Type:
        if self.kind == DICT and any(x.cls and x.cls.stands_for for x in index.type.sites):
            return self.values
        if self.kind & (DICT | OBJECT):
            return union([self.rest, *(self.fields.get(t, NEVER) for t in index.type.texts)])
        if self.kind == TUPLE and index.constant is not None and index.constant >= 0:
            return self.rest | self.fields.get(index.constant, NEVER)
        return self.values if self.kind & CONTAINER else NEVER


def union(types: Iterable[Type]) -> Type:
    kinds, sites, texts, bools = 0, set[Site](), set[str](), False
    wholes = False
    for one in types:
        kinds |= one.kinds
        sites |= one.sites
        texts |= one.texts
        bools |= one.bools
        wholes = wholes or (one.kinds & INT != 0 and not one.only_bools)
    return Type(kinds, frozenset(sites), frozenset(texts), bools, bools and not wholes)
