"""Iterators for `for` loops, as plain values that can be stored in a state.

A cursor is a tuple that starts with its kind. One that walks a list or a dict holds that very
container, so that it sees changes as Python's iterators do.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from sweep.chance.bag import Bag
from sweep.chance.dice import faces_of
from sweep.chance.tokens import token_order
from sweep.engines.exact.run.decks import Dealing, Decks
from sweep.engines.exact.run.trail import Choices
from sweep.engines.exact.state.frozen import PLAIN, Sealed
from sweep.engines.interface import Declined
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.values.sets import Set

MAX_PASSES = 100_000
MAX_UNROLLED = 1_000  # dice, and sides

Cursor = tuple[Any, ...]


@dataclass
class _Started:
    """What zip, enumerate or reversed gives in a loop's header."""

    cursor: Cursor


@dataclass
class _View:
    mapping: dict[Any, Any]
    name: str


def start(items: Any) -> Cursor:
    if isinstance(items, _Started):
        return items.cursor
    if isinstance(items, (range, tuple, str)):
        return "rest", items
    if isinstance(items, (Set, Bag)):
        return snapshot(items)
    if isinstance(items, Dealing):
        return "deck", items.items, items.site, (), items.first, 1
    if isinstance(items, list):
        return "list", items, 0, 1
    if isinstance(items, dict):
        items = _View(items, "keys")
    if isinstance(items, _View):
        return "dict", items.mapping, items.name, tuple(items.mapping), 0, 1
    iter(items)  # words the error for a number
    raise Declined("exact can't pause a generator while a loop uses chance; wrap it in list(...)")


def snapshot(items: Iterable[Any]) -> Cursor:
    """A cursor over items that can't change. It drops those it has passed, so states merge."""
    if isinstance(items, range):
        return "rest", items
    rest = tuple(islice(items, MAX_PASSES + 1))
    if len(rest) > MAX_PASSES:
        raise Declined(f"exact can't follow a loop over more than {MAX_PASSES:,} items")
    return "rest", rest


def unrolled(runtime: Runtime, n: Any, sides: Any) -> Cursor:
    """A cursor for `pool(n, sides)` that holds no faces yet, but the dice that `deal` will roll.

    Twenty d10 make ten million pools, and only two thousand such cursors.
    """
    if type(n) is int and 0 < n <= MAX_UNROLLED and not isinstance(sides, dict):
        faces = faces_of(sides)
        if len(faces) <= MAX_UNROLLED and PLAIN.issuperset(map(type, faces)):
            runtime.operations.charge(n)
            return "rest", (), Sealed(sorted(faces, key=token_order)), n
    return snapshot(runtime.builtins["_pool"](n, sides))


def deal(choices: Choices, cursor: Cursor) -> Cursor:
    """If a pool's cursor has no face ready, roll for the next lowest and how many show it."""
    kind, ready, *waiting = cursor
    if ready or not waiting:
        return cursor
    faces, n = waiting
    face, k, above = choices.lowest(n, faces)
    return (kind, (face,) * k) if k == n else (kind, (face,) * k, Sealed(faces[-above:]), n - k)


def turn(decks: Decks, cursor: Cursor) -> Cursor:
    """Look at the next card of each shuffled list that a cursor walks."""
    kind, items, *more = cursor
    if kind == "enumerate":
        return kind, turn(decks, items), *more
    if kind == "zip":
        return kind, tuple([turn(decks, part) for part in items])
    if kind != "deck":
        return cursor
    site, _, at, step = more
    return (
        kind,
        items,
        site,
        (decks.peek(items, at, site),) if 0 <= at < len(items) else (),
        at,
        step,
    )


def advance(cursor: Cursor, rekeys: bool) -> tuple[Cursor, Any] | None:
    """The cursor after one more item, and that item; or None at the end.

    `rekeys` says that the loop may take a key out and put it back, which Python's iterator notices.
    """
    kind, items, *more = cursor
    if kind == "rest":
        return ((kind, items[1:], *more), items[0]) if items else None
    if kind == "list":
        at, step = more
        return ((kind, items, at + step, step), items[at]) if 0 <= at < len(items) else None
    if kind == "deck":
        site, ready, at, step = more
        return ((kind, items, site, (), at + step, step), ready[0]) if ready else None
    if kind == "enumerate":
        found = advance(items, rekeys)
        return found and ((kind, found[0], more[0] + 1), (more[0], found[1]))
    if kind == "zip":
        parts = []
        for part in items:
            if (found := advance(part, rekeys)) is None:
                return None
            parts.append(found)
        return ((kind, tuple(p[0] for p in parts)), tuple(p[1] for p in parts)) if parts else None
    name, keys, at, step = more
    if len(items) != len(keys):
        raise RuntimeError("dictionary changed size during iteration")
    if rekeys or tuple(items) != keys:
        raise Declined("exact can't follow a loop that may change its dict's keys; use list(...)")
    if not 0 <= at < len(keys):
        return None
    key = keys[at]
    item = {"keys": key, "values": items[key], "items": (key, items[key])}[name]
    return (kind, items, name, keys, at + step, step), item


def _zip(*parts: Any) -> _Started:
    return _Started(("zip", tuple(map(start, parts))))


def _enumerate(items: Any, /, *args: Any, **named: Any) -> _Started:
    first, _ = next(enumerate([None], *args, **named))
    return _Started(("enumerate", start(items), first))


def _reversed(items: Any) -> _Started:
    if not isinstance(items, _View):
        reversed(items)  # words the error for what has no order
    cursor = start(items)
    if cursor[0] == "rest":
        return _Started(("rest", items[::-1]))
    return _Started((*cursor[:-2], len(cursor[1]) - 1, -1))


def _view(name: str, mapping: Any) -> _View:
    getattr(mapping, name)  # words the error for what is no dict
    return _View(mapping, name)


# By the names that a rewritten header calls them.
CURSORS: dict[str, Callable[..., Any]] = {
    "_start": start,
    "_snapshot": snapshot,
    "_advance": advance,
    "_lazy_zip": _zip,
    "_lazy_enumerate": _enumerate,
    "_lazy_reversed": _reversed,
    **{f"_lazy_{name}": partial(_view, name) for name in ("keys", "values", "items")},
}
