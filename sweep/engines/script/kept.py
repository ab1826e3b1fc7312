"""Puts back every object that a model's variables can reach, or says which variable it can't."""

import gc
import io
import logging
import re
import sys
import types
import weakref
from abc import ABC
from collections.abc import Collection, Iterable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import chain
from operator import call, is_
from random import Random
from typing import Any, NamedTuple

import numpy as np

from sweep.engines.script.aspects import CACHE, DICT, Aspect, aspects_of, layout
from sweep.engines.script.hooks import is_library

# So many items are compared after each trial. The rest are, only if the trial touched them.
MOST_WATCHED, LARGEST_WATCHED = 3000, 300
BYTES_AN_ITEM = 200

_ATOMS = {int, float, str, bool, bytes, complex, range, type(None), type(...), Decimal, re.Pattern}
_ATOMS |= {object, types.CodeType, types.MemberDescriptorType, types.GetSetDescriptorType}
# A fresh run would meet these as they are, too.
_LASTING: tuple[type, ...] = (types.ModuleType, logging.Logger, weakref.ref, np.dtype, np.number)
_LASTING += (np.bool_, np.ufunc, type(vars(ABC)["_abc_impl"]))


class Unkept(Exception):
    """The variable that this names holds something that can't be put back."""


class Saved(NamedTuple):
    value: Any
    aspect: Aspect
    then: Any
    variable: str

    def differs(self) -> bool:
        now, then = self.aspect.read(self.value), self.then
        if isinstance(then, bytes):
            return bool(now != then)
        return len(now) != len(then) or not all(map(is_, now, then))


class Kept:
    """The state of some modules' `spaces`. It leaves alone what is `settled`, by id.

    `roots` are each a variable, its value, and whether any later code names it. Raises Unkept.
    """

    def __init__(
        self,
        spaces: list[dict[str, Any]],
        roots: Iterable[tuple[str, Any, bool]],
        settled: Collection[int],
    ) -> None:
        self._watched: list[Saved] = []
        self._spaces = [Saved(space, DICT, DICT.read(space), "") for space in spaces]
        self.unwatched: dict[int, list[Saved]] = {}
        self.functions: list[types.FunctionType] = []
        self._touched: set[int] = set()
        self._room, self._settled = MOST_WATCHED, settled
        seen = {id(space): space for space in spaces}
        for variable, value, named in sorted(roots, key=lambda root: not root[2]):
            self._walk(variable, value, named, seen)
        self._watch([])

    def touch(self, value: Any) -> Any:
        """Note that it is about to change."""
        whole = value.base if type(value) is np.ndarray and value.base is not None else value
        if id(whole) in self.unwatched:
            self._touched.add(id(whole))
        return value

    def restore(self) -> None:
        """Raises Unkept."""
        suspects = [saved for key in self._touched for saved in self.unwatched[key]]
        self._touched.clear()
        suspects += self._spaces if self._are_unchanged() else (*self._spaces, *self._watched)
        unkept = ""
        for saved in filter(Saved.differs, suspects):
            with suppress(TypeError, ValueError):
                saved.aspect.write(saved.value, saved.then)
            if saved.variable and saved.differs():
                unkept = saved.variable
        if unkept:
            raise Unkept(unkept)

    def missed(self) -> set[str]:
        """After `restore`: the variables with a change that no touch told of. Those are watched."""
        keys = [key for key, parts in self.unwatched.items() if any(map(Saved.differs, parts))]
        found = [saved for key in keys for saved in self.unwatched.pop(key)]
        self._watch(found)
        return {saved.variable for saved in found}

    def _watch(self, more: list[Saved]) -> None:
        self._watched += more
        self._bytes = [saved for saved in self._watched if isinstance(saved.then, bytes)]
        tuples = [saved for saved in self._watched if not isinstance(saved.then, bytes)]
        self._reads = [partial(saved.aspect.read, saved.value) for saved in tuples]
        self._sizes = [len(saved.then) for saved in tuples]
        self._items = [item for saved in tuples for item in saved.then]

    def _are_unchanged(self) -> bool:
        """Of all that is watched, at once, which is the common case and far quicker."""
        now = [*map(call, self._reads)]
        same = [*map(len, now)] == self._sizes and all(map(is_, chain(*now), self._items))
        return same and not any(map(Saved.differs, self._bytes))

    def _walk(self, variable: str, root: Any, named: bool, seen: dict[int, Any]) -> None:
        waiting = [(root, True)]
        while waiting:
            value, small = waiting.pop()
            if id(value) in seen or is_lasting(value):
                continue
            seen[id(value)] = value
            if id(value) not in self._settled:
                aspects, inside = aspects_of(value)
            else:  # a generator's class may be the model's own
                aspects, inside = layout(type(value))[1] if isinstance(value, Random) else [], []
            if isinstance(value, types.FunctionType):
                self.functions.append(value)
            for aspect in aspects:
                if (then := aspect.read(value)) is None:
                    if named:
                        raise Unkept(variable)
                    continue
                size = 1 + len(then) // (BYTES_AN_ITEM if isinstance(then, bytes) else 1)
                inside += () if isinstance(then, bytes) else then
                small = small and size <= min(self._room, LARGEST_WATCHED)
                if small or isinstance(value, (types.CellType, CACHE)):  # these change untouched
                    self._room -= size
                    self._watched.append(Saved(value, aspect, then, variable))
                else:
                    saved = Saved(value, aspect, then, variable)
                    self.unwatched.setdefault(id(value), []).append(saved)
            waiting += ((item, small) for item in _changeable(inside))


def _changeable(items: list[Any]) -> list[Any]:
    """Without atoms, and with each tuple's items in its place. A table may hold millions."""
    found: list[Any] = []
    while items := [item for item in items if type(item) not in _ATOMS]:
        found += (item for item in items if type(item) is not tuple)
        items = gc.get_referents(*{id(x): x for x in items if type(x) is tuple}.values())
    return found


def is_lasting(value: Any) -> bool:
    kind = type(value)
    if kind in _ATOMS or issubclass(kind, _LASTING) or kind.__name__ == "_lru_list_elem":
        return True
    if not callable(value):
        return issubclass(kind, io.IOBase) and value.closed
    # A library's own function or class.
    home = sys.modules.get(getattr(value, "__module__", None) or "")
    named = getattr(home, str(getattr(value, "__name__", "")), None) is value
    in_c = isinstance(value, type) and layout(value)[0] is value
    return in_c or (named and is_library(getattr(home, "__file__", None) or "<built in>"))
