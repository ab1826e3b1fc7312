"""Guards against vast values, on which CPython would crash or hang out of reach of any cap.

Each pass of `t = (t, t)` costs one step, but doubles the work of hashing or comparing `t`.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from sweep.chance.caps import MAX_ITEMS, MAX_NESTING
from sweep.chance.objects import CLASSED, DictInstance, Instance, ListInstance, is_of
from sweep.errors import RuleError

_NESTS = frozenset((list, tuple, dict)) | CLASSED
_NO_KEY = f"a key or a token may nest at most {MAX_NESTING} deep, and hold {MAX_ITEMS:,} items"


def guard_size(value: Any) -> Any:
    """The value, or if it is vast, a stand-in that compares alike and refuses to be hashed."""
    if type(value) in _NESTS and _weight(value, 1, {}) > MAX_ITEMS:
        return Vast(value)
    return value


def check_key(value: Any) -> None:
    if type(guard_size(value)) is Vast:
        raise RuleError(_NO_KEY)


def _weight(box: Any, depth: int, known: dict[int, int]) -> int:
    """The items within, each as often as it appears; or just some number over MAX_ITEMS."""
    if depth > MAX_NESTING:
        return MAX_ITEMS + 1
    items = box.values() if isinstance(box, dict) else box
    if type(box) is Instance:
        items = _compared(box)
    weight = len(items)
    if _NESTS.isdisjoint(map(type, items)):
        return weight
    for item in items:
        if type(item) in _NESTS:
            if id(item) not in known:
                known[id(item)] = _weight(item, depth + 1, known)
            weight += known[id(item)]
            if weight > MAX_ITEMS:
                break
    return weight


def _compared(instance: Instance) -> list[Any]:
    """The attributes that comparing or hashing it may look into."""
    cls = instance.cls
    names = () if cls.role == "method" else cls.compared or cls.ordered or ()
    return [instance.attributes.get(name) for name in names]


def _equal(a: Any, b: Any, depth: int, known: set[tuple[int, int]]) -> bool:
    """Python's `a is b or a == b`, but it walks each pair of containers only once."""
    if a is b or (id(a), id(b)) in known:
        return True
    keys: Iterable[Any]
    if type(a) is Instance and a.cls.role == "instance" and a.cls.compared and is_of(b, a.cls):
        keys = a.cls.compared
    elif isinstance(a, dict) and isinstance(b, dict):
        if type(a) is DictInstance and a.cls.compared is not None and is_of(b, a.cls):
            pairs = ((a.get(key, 0), b.get(key, 0)) for key in (*a, *b))
            return all(_equal(ours, theirs, _deeper(depth), known) for ours, theirs in pairs)
        if a.keys() != b.keys():
            return False
        keys = a
    elif _alike(a, b):
        if len(a) != len(b):
            return False
        keys = range(len(a))
    else:
        return bool(a == b)
    if not all(_equal(a[key], b[key], _deeper(depth), known) for key in keys):
        return False
    known.add((id(a), id(b)))
    return True


def _alike(a: Any, b: Any) -> bool:
    """Whether these are sequences that compare item by item."""
    both_tuples = isinstance(a, tuple) and isinstance(b, tuple)
    return both_tuples or (type(a) is type(b) and type(a) in (list, ListInstance))


def _deeper(depth: int) -> int:
    if depth == MAX_NESTING:
        raise RuleError(f"values that nest more than {MAX_NESTING} deep can't be compared")
    return depth + 1


def _ordering(compare: Callable[[Any, Any], Any]) -> Callable[["Vast", Any], Any]:
    def order(self: "Vast", other: Any) -> Any:
        a, b, depth = self.value, _bare(other), 0
        known: set[tuple[int, int]] = set()
        while type(a) is Instance or _alike(a, b):
            a, b = a.sides(b) if type(a) is Instance else (a, b)
            depth = _deeper(depth)
            unequal = (p for p in zip(a, b, strict=False) if not _equal(p[0], p[1], depth, known))
            a, b = next(unequal, (len(a), len(b)))
        return compare(a, b)

    return order


def _bare(value: Any) -> Any:
    return value.value if type(value) is Vast else value


class Vast:
    """Stands in for a vast value during one comparison or look-up. The rules never hold one."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        raise RuleError(_NO_KEY)

    def __eq__(self, other: object) -> bool:
        return _equal(self.value, _bare(other), 0, set())

    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)
