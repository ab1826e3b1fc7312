"""Puts a Python model's module-level data back as it was, so that no trial can see another.

Without this, a deck that is shuffled in place would tie each trial to those that happened to run
before it in the same process, and the rows would depend on the number of jobs.
"""

from collections import deque
from collections.abc import Iterable
from types import FunctionType, MappingProxyType, ModuleType
from typing import Any

# Everything watched is compared before each trial. A variable with more items than this is taken
# for a look-up table, and what is inside it is left alone.
MAX_WATCHED_ITEMS = 10_000

_CONTAINERS = (list, dict, set, deque)


class Snapshot:
    """The modules' variables, and the containers, objects and classes that those hold."""

    def __init__(self, modules: Iterable[ModuleType]) -> None:
        modules = list(modules)
        self._own = {module.__name__ for module in modules}
        owners: dict[int, Any] = {id(vars(module)): vars(module) for module in modules}
        for module in modules:
            for value in _public_values(vars(module)):
                owners |= self._mutables(value)
        self._owners = list(owners.values())
        self._live = [vars(owner) if isinstance(owner, type) else owner for owner in self._owners]
        self._saved = [_shallow(live) for live in self._live]
        for live, saved in zip(self._live, self._saved, strict=True):
            if isinstance(live, set):
                _put_back(live, saved)  # a set's order depends on how it was filled

    def restore(self) -> None:
        if _same(self._live, self._saved):
            return
        for owner, live, saved in zip(self._owners, self._live, self._saved, strict=True):
            if not _same(live, saved):
                _put_back(owner, saved)

    def _mutables(self, root: Any) -> dict[int, Any]:
        """The containers and the model's own classes that can be reached from a value, by id."""
        seen, waiting, items = {}, [root], 0
        while waiting:
            value = waiting.pop()
            if id(value) not in seen:
                seen[id(value)] = value
                inner = self._inside(value)
                items += len(inner)
                if items > MAX_WATCHED_ITEMS:
                    return {}
                waiting += inner
        return {
            key: value
            for key, value in seen.items()
            if isinstance(value, _CONTAINERS) or (isinstance(value, type) and self._is_own(value))
        }

    def _inside(self, value: Any) -> list[Any]:
        if isinstance(value, dict):
            return list(value.values())
        if isinstance(value, (*_CONTAINERS, tuple, frozenset)):
            return list(value)
        if isinstance(value, type):
            return _public_values(vars(value)) if self._is_own(value) else []
        if isinstance(value, FunctionType):
            return [value.__defaults__, value.__kwdefaults__] if self._is_own(value) else []
        return [vars(value)] if self._is_own(type(value)) and hasattr(value, "__dict__") else []

    def _is_own(self, definition: type | FunctionType) -> bool:
        return getattr(definition, "__module__", None) in self._own


def _public_values(namespace: Any) -> list[Any]:
    return [value for name, value in namespace.items() if not name.startswith("__")]


def _shallow(live: Any) -> Any:
    if isinstance(live, (dict, MappingProxyType)):
        return dict(live)
    return next(kind(live) for kind in _CONTAINERS if isinstance(live, kind))


def _same(live: Any, saved: Any) -> bool:
    # Python compares items by identity first, so this is quick while nothing has changed.
    try:
        return bool(live == saved)
    except Exception:  # an item was replaced by one that won't compare, such as an array
        return False


def _put_back(owner: Any, saved: Any) -> None:
    if isinstance(owner, type):
        for name in vars(owner).keys() - saved.keys():
            delattr(owner, name)
        for name, value in saved.items():
            if name not in vars(owner) or vars(owner)[name] is not value:
                setattr(owner, name, value)
        return
    owner.clear()
    (owner.update if isinstance(owner, (dict, set)) else owner.extend)(saved)
