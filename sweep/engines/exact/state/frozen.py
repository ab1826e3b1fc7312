"""Values of the rules, frozen: hashable, and equal only if no rule could tell them apart.

An int, a str or None stands for itself; all else is a tuple that starts with a tag or a class. So
1, 1.0 and True differ, as do dicts in another order, and a container met twice is one container
again when it is thawed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, repeat
from typing import Any

from sweep.chance.bag import Bag
from sweep.chance.caps import MAX_ITEMS
from sweep.chance.objects import CLASSED, Class, DictInstance, Instance, ListInstance
from sweep.engines.exact.state import identities
from sweep.engines.interface import Declined
from sweep.rules.values.sets import Set

Frozen = Any

MAX_NESTING = 50
CONTAINER = 5  # the work of freezing or thawing a container itself, in items

PLAIN = frozenset((int, str, type(None)))


@dataclass(frozen=True)
class Spent:
    """Stands in a list for a card that this site let go. See `run/decks.py`."""

    site: int


class Pile:
    """Unseen cards: the distinct ones, and how many of each. If `spent`, they aren't to be used.

    For dice that are still to be rolled it is `endless`, and has probabilities in place of counts.
    """

    __slots__ = ("cards", "counts", "spent")

    def __init__(self, cards: Iterable[Any] = (), counts: Iterable[Any] = ()) -> None:
        self.cards, self.counts = list(cards), list(counts)
        self.spent: Spent | None = None

    @property
    def size(self) -> int:
        return sum(self.counts)

    @property
    def endless(self) -> bool:
        return bool(self.counts) and type(self.counts[0]) is float

    def kinds(self) -> list[tuple[Any, int]]:
        return list(zip(self.cards, self.counts, strict=True))

    def is_plain(self) -> bool:
        return not self.endless and all(map(is_plain, self.cards))

    def count(self, card: Any) -> int:
        return int(self.counts[self.cards.index(card)])

    def take(self, card: Any) -> Any:
        return self.take_at(self.cards.index(card))

    def take_at(self, at: int) -> Any:
        card = self.cards[at]
        self.counts[at] -= not self.endless
        if not self.counts[at]:
            del self.cards[at], self.counts[at]
        return card

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(map(repeat, self.cards, self.counts))


def is_plain(value: Any, depth: int = 0) -> bool:
    """Whether this is a small token that is equal to no other, as 1 is to 1.0 and True."""
    if type(value) is tuple and depth < 3 and len(value) < 16:
        return PLAIN.issuperset(map(type, value)) or all(is_plain(x, depth + 1) for x in value)
    return type(value) in PLAIN


_TAGS = {list: "list", dict: "dict", Set: "set", Bag: "bag", Pile: "pile"}
_KINDS = {tag: kind for kind, tag in _TAGS.items()} | {"runs": list}


class Sealed(tuple[Any, ...]):
    """Something already frozen, which the engine passes through a variable of its own."""


MISSING = Sealed([...])  # the value of a variable that is unset, or dead


class Shared(Exception):
    """Two values that must be separate share a container. The argument is its number."""


class Freezer:
    """Freezes values that may share containers, which it numbers in `held` as it meets them.

    Containers numbered below `floor` belong to earlier columns; meeting one again raises `Shared`.
    """

    __slots__ = ("floor", "held", "items", "numbers")

    def __init__(self, held: Iterable[Any] = ()) -> None:
        self.held = list(held)
        self.numbers = {id(box): number for number, box in enumerate(self.held)} if held else {}
        self.floor = self.items = 0

    def freeze(self, value: Any, depth: int = 0) -> Frozen:
        kind = type(value)
        if kind in PLAIN:
            return value
        if kind in _TAGS or kind in CLASSED:
            number = self.numbers.get(id(value))
            if number is None and kind in CLASSED and identities.is_value(value):
                return "value", self.contents(value, depth)
            if number is None:
                self.numbers[id(value)] = len(self.held)
                self.held.append(value)
                return self.contents(value, depth)
            if number < self.floor:
                raise Shared(number)
            return "same", number - self.floor
        if kind is bool:
            return "bool", value
        if kind is tuple:
            return self._tagged("tuple", value, depth)
        if kind is Sealed:
            return "sealed", value
        if kind is Spent:
            return "spent", value
        if kind is range:
            return "range", value.start, value.stop, value.step
        if kind is not float:
            raise Declined(
                "exact can't keep a generator, a zip or a view of a dict for later; "
                "wrap it in list(...)"
            )
        if value != value:
            raise Declined("exact can't keep nan in a variable; use None")
        return "float", value.hex()

    def contents(self, box: Any, depth: int = 0) -> Frozen:
        kind = type(box)
        if kind in CLASSED:
            table = box.attributes if kind is Instance else box
            items = (*table, *table.values()) if isinstance(table, dict) else tuple(table)
            extra = (box.extra,) if kind in (DictInstance, ListInstance) else ()
            return self._tagged(box.cls, (*extra, *items), depth)
        if kind is dict:
            box = (*box, *box.values())
        elif kind is Bag:
            box = (*box.kinds, *map(box.counts.get, box.kinds))
        elif kind is Pile:
            box = (box.spent,) if box.spent else (*box.cards, *box.counts)
        elif kind is list and len(box) > 2 and not {Pile, Spent}.isdisjoint(map(type, box)):
            runs = [list(run) for _, run in groupby(box, _run_of)]
            return self._tagged("runs", [*(run[0] for run in runs), *map(len, runs)], depth)
        return self._tagged(_TAGS[kind], box, depth)

    def _tagged(self, tag: str | Class, items: Any, depth: int) -> Frozen:
        self.items += len(items) + CONTAINER
        if depth > MAX_NESTING or self.items > MAX_ITEMS:
            raise Declined("a value is too large, or nested too deeply, for exact to keep")
        if PLAIN.issuperset(map(type, items)):
            return tag, *items
        return tag, *[self.freeze(item, depth + 1) for item in items]


def _run_of(item: Any) -> Any:
    """Equal for the marks in a list that stand for the same, and for nothing else."""
    return item if type(item) in (Pile, Spent) else object()


def thaw(frozen: Frozen, held: list[Any]) -> Any:
    """A new value. `held` gathers its containers, in the order that the freezer numbered them."""
    if type(frozen) is not tuple:
        return frozen
    tag = frozen[0]
    if type(tag) is Class:
        box = identities.new(tag, *[None] * (tag.base != "object"))
        held.append(box)
        refill(box, frozen, held)
        return box
    if tag == "value":
        cls, *items = frozen[1]
        items, half = [thaw(item, held) for item in items], len(items) // 2
        if cls.base == "tuple":
            return identities.new(cls, *items)
        return identities.new(cls, **dict(zip(items[:half], items[half:], strict=True)))
    if tag in _KINDS:
        box = Bag.__new__(Bag) if tag == "bag" else _KINDS[tag]()
        held.append(box)
        refill(box, frozen, held)
        return box
    if tag == "tuple":
        return tuple([thaw(item, held) for item in frozen[1:]])
    if tag == "float":
        return float.fromhex(frozen[1])
    if tag == "range":
        return range(*frozen[1:])
    return held[frozen[1]] if tag == "same" else frozen[1]


def refill(box: Any, contents: Frozen, held: list[Any]) -> None:
    """Give a container these frozen contents, in place."""
    items = contents[1:]
    if tuple in map(type, items):
        items = [thaw(item, held) for item in items]
    if type(box) is Instance:
        box = box.attributes
    elif type(box) in CLASSED:
        box.extra, *items = items
    kind, half = type(box), len(items) // 2
    if contents[0] == "runs":
        box[:] = chain.from_iterable(map(repeat, items[:half], items[half:]))
    elif isinstance(box, list):
        box[:] = items
    elif kind is Pile:
        box.spent = items[0] if len(items) == 1 else None
        box.cards, box.counts = list(items[:half]), list(items[half : 2 * half])
    elif kind is Set:
        box.members = Set(items).members
    elif kind is Bag:
        box.kinds, box.size = list(items[:half]), sum(items[half:])
        box.counts = dict(zip(box.kinds, items[half:], strict=True))
    else:
        # Clearing a dict would break a loop over it, so do that only if its keys have changed.
        if box and repr(list(box)) != repr(list(items[:half])):
            box.clear()
        box.update(zip(items[:half], items[half:], strict=True))


def size_of(frozen: Frozen) -> int:
    """The work of thawing this, in items."""
    if type(frozen) is not tuple:
        return 1
    return CONTAINER + (sum(map(size_of, frozen)) if tuple in map(type, frozen) else len(frozen))
