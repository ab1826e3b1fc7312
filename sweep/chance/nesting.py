"""Guards against vast values, on which CPython would crash or hang out of reach of any cap.

Each pass of `t = (t, t)` costs one step, but doubles the work of hashing or comparing `t`.
"""

import operator
from collections.abc import Callable
from typing import Any

from sweep.chance.caps import MAX_ITEMS, MAX_NESTING
from sweep.errors import RuleError

_NESTS = frozenset((list, tuple, dict))
_NO_KEY = f"a key or a token may nest at most {MAX_NESTING} deep, and hold {MAX_ITEMS:,} items"


def tame(value: Any) -> Any:
    """The value, or if it is vast, a stand-in that compares alike and refuses to be hashed."""
    if type(value) in _NESTS and _weight(value, 1, {}) > MAX_ITEMS:
        return Vast(value)
    return value


def check_key(value: Any) -> None:
    if type(tame(value)) is Vast:
        raise RuleError(_NO_KEY)


def _weight(box: Any, depth: int, known: dict[int, int]) -> int:
    """The items within, each as often as it appears; or just some number over MAX_ITEMS."""
    if depth > MAX_NESTING:
        return MAX_ITEMS + 1
    weight, items = len(box), box.values() if type(box) is dict else box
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


def _equal(a: Any, b: Any, depth: int, known: set[tuple[int, int]]) -> bool:
    """Python's `a is b or a == b`, but it walks each pair of containers only once."""
    if a is b or (id(a), id(b)) in known:
        return True
    if type(a) is not type(b) or type(a) not in _NESTS:
        return bool(a == b)
    if len(a) != len(b) or (type(a) is dict and a.keys() != b.keys()):
        return False
    for key in a if type(a) is dict else range(len(a)):
        if not _equal(a[key], b[key], _deeper(depth), known):
            return False
    known.add((id(a), id(b)))
    return True


def _deeper(depth: int) -> int:
    if depth == MAX_NESTING:
        raise RuleError(f"values that nest more than {MAX_NESTING} deep can't be compared")
    return depth + 1


def _ordering(compare: Callable[[Any, Any], Any]) -> Callable[["Vast", Any], Any]:
    def order(self: "Vast", other: Any) -> Any:
        a, b, depth = self.value, _bare(other), 0
        known: set[tuple[int, int]] = set()
        while type(a) is type(b) and type(a) in (list, tuple):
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
