"""What the rewritten rules tell the engine about one place in them."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sweep.engines.exact.usage.atoms import Ranks, Read, Term
from sweep.rules.builtins import ENGINE_BUILTINS, ITEM, NEW, SCALAR, Builtin

Reads = frozenset[Read | Ranks]

_OWN = (
    Builtin("hidden items", NEW),
    Builtin("passes items", SCALAR),
    Builtin("settle items site ...", SCALAR, changes=True),
    Builtin("settled items site", NEW),
    Builtin("several n site function", NEW, chance=True, tokens=True),
    Builtin("later n site function", NEW, chance=True, tokens=True),
    *(
        Builtin(f"{name} items ...", gives, chance=True, changes=True, drops_keys=name == "dealt")
        for gives, names in [
            (ITEM, "contents dealing dealt gathered moved opened peek"),
            (NEW, "part popped"),
            (SCALAR, "found"),
        ]
        for name in names.split()
    ),
)
ENGINE_BUILTINS.update({entry.name: entry for entry in _OWN})


class Lens(NamedTuple):
    """All that the rules make of a value: a `key` that is only tested for equality with other keys,
    terms that are `used`, and terms that matter only if they fail.
    """

    key: Term
    used: tuple[Term, ...]
    computed: tuple[Term, ...]


class Holder(NamedTuple):
    """A variable that may hold faces.

    It holds them as `items` or keys in no order, as `places` in a
    table, or `anywhere`. With `in_tuples`, a tuple may hold them and not be one.
    """

    name: str
    how: Literal["items", "places", "anywhere"]
    lenses: tuple[Lens, ...]
    in_tuples: bool


@dataclass(frozen=True, eq=False)
class Symmetry:
    """Keys that the rules treat alike, unless these tell them apart.

    `lenses` look at a key itself, and each of `origins` is a collection of faces with its lens.
    """

    lenses: tuple[Lens, ...]
    origins: tuple[tuple[Term, Lens], ...]


@dataclass(eq=False)
class ChanceSite:
    """`reads` are those of the list that it makes or changes.

    `lumps` tells apart the faces that it gives, with the collections in `apart`, whose items are
    each unlike any other. Under `symmetry`, it gives faces seen through `lenses`.
    """

    reads: Reads = frozenset([Read.COUNTS])
    lumps: Lens | None = None
    apart: tuple[Term, ...] = ()
    read_only: bool = False  # a face that is a container belongs to an input that never changes
    symmetry: Symmetry | None = None
    lenses: tuple[Lens, ...] = ()
    holders: list[Holder] = field(default_factory=list)

    @property
    def weak(self) -> bool:
        """Whether less is read than how many there are of each item."""
        return not self.reads & {Read.ORDER, Read.PLACES, Read.COUNTS}

    def inputs(self) -> set[str]:
        """The inputs that its terms read."""
        alike = self.symmetry and (self.symmetry.lenses, self.symmetry.origins)
        lenses = tuple(holder.lenses for holder in self.holders)
        return set(_inputs((*self.reads, self.lumps, self.apart, alike, self.lenses, lenses)))


def _inputs(parts: Iterable[object]) -> Iterator[str]:
    for part in parts:
        match part:
            case ("input", str(name)):
                yield name
            case ("literal", _, str()):
                pass
            case tuple():
                yield from _inputs(part)


def site_of(node: ast.AST) -> int | None:
    """The number of the site that this call is. It lasts through copies of the tree."""
    return getattr(node, "site", None)
