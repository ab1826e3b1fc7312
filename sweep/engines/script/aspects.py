"""What can change in each kind of Python object: how to read that, and how to write it back.

A write may fall short. Whoever uses one reads again, to see whether it worked.
"""

import ctypes
import functools
import gc
import pickle
import types
from array import array
from collections import OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

_IMMUTABLE_TYPE = 1 << 8
_UNSET = object()
CACHE: Any = type(functools.cache(len))
# These never change, though what they hold may.
_FROZEN = {object, int, float, str, tuple, frozenset, slice, property, staticmethod, classmethod}
_FROZEN |= {functools.partial, types.MethodType, types.MappingProxyType, types.SimpleNamespace}
_FROZEN |= {types.GenericAlias, types.UnionType, type(vars(namedtuple("Pair", "a"))["a"])}


class Aspect(NamedTuple):
    """`read` gives objects to compare by identity, or bytes; or None, if nothing can be told."""

    read: Callable[[Any], Any]
    write: Callable[[Any, Any], object] = lambda *_: None


def _mapping(kind: Any) -> Aspect:
    def write(value: Any, saved: tuple[Any, ...]) -> None:
        kind.clear(value)
        kind.update(value, zip(saved, saved[len(saved) // 2 :], strict=False))

    return Aspect(lambda value: (*kind.keys(value), *kind.values(value)), write)


def _sequence(kind: Any) -> Aspect:
    return Aspect(
        lambda value: (*kind.__iter__(value),),
        lambda value, saved: (kind.clear(value), kind.extend(value, saved)),
    )


def _write_class(cls: type, saved: tuple[Any, ...]) -> None:
    before = dict(zip(saved, saved[len(saved) // 2 :], strict=False))
    for name in vars(cls).keys() - before.keys():
        type.__delattr__(cls, name)
    for name, value in before.items():
        if vars(cls).get(name, _UNSET) is not value:
            type.__setattr__(cls, name, value)


def _held(slot: Any, value: Any) -> Any:
    try:
        return slot.__get__(value)
    except (AttributeError, ValueError):
        return _UNSET


def _slots(slots: list[Any]) -> Aspect:
    def write(value: Any, saved: tuple[Any, ...]) -> None:
        for slot, item in zip(slots, saved, strict=True):
            slot.__set__(value, item)
            if item is _UNSET:
                slot.__delete__(value)

    return Aspect(lambda value: tuple([_held(slot, value) for slot in slots]), write)


def _pickled(value: Any) -> bytes | None:
    try:
        return pickle.dumps(value)
    except Exception:
        return None


def _write_array(value: Any, saved: bytes) -> None:
    np.copyto(value, np.frombuffer(saved, value.dtype).reshape(value.shape))


DICT = _mapping(dict)
_ATTRIBUTES = Aspect(
    lambda value: (type(value), *(own := vars(value)), *own.values()),
    lambda value, saved: DICT.write(vars(value), saved[1:]),
)
_CACHED = Aspect(lambda cache: b"%d" % cache.cache_info().misses, lambda c, _: c.cache_clear())
_BY_BASE: dict[type, list[Aspect]] = {
    dict: [DICT],
    OrderedDict: [_mapping(OrderedDict)],
    list: [_sequence(list)],
    deque: [_sequence(deque)],
    # A set's order follows from its history, which shows only in the six words of its header.
    set: [
        Aspect(
            lambda x: ctypes.string_at(id(x) + object.__basicsize__, 48), lambda x, _: x.clear()
        ),
        Aspect(tuple),
    ],
    bytearray: [Aspect(bytes, lambda value, saved: value.__init__(saved))],
    array: [Aspect(bytes, lambda x, saved: x.__setitem__(slice(None), array(x.typecode, saved)))],
    np.ndarray: [Aspect(np.ndarray.tobytes, _write_array), Aspect(lambda x: b"%a" % (x.shape,))],
    types.CellType: [_slots([vars(types.CellType)["cell_contents"]])],
    types.FunctionType: [Aspect(attrgetter("__defaults__", "__kwdefaults__"))],
    type: [
        Aspect(lambda cls: (*vars(cls), *vars(cls).values()), _write_class),
        Aspect(lambda cls: (*type.__subclasses__(cls),)),
    ],
}


def _layout(cls: type) -> tuple[type, list[Aspect]]:
    """Its nearest class that is written in C, and the aspects that Python code has added."""
    base = next(
        one
        for one in cls.__mro__
        if one.__flags__ & _IMMUTABLE_TYPE or isinstance(vars(one).get("__new__"), type(len))
    )
    members = (x for one in cls.__mro__ if "__slots__" in vars(one) for x in vars(one).values())
    slots = [member for member in members if isinstance(member, types.MemberDescriptorType)]
    has_dict = bool(cls.__dictoffset__) and base is not type
    return base, [_slots(slots)] * bool(slots) + [_ATTRIBUTES] * has_dict


layout: Callable[[type], tuple[type, list[Aspect]]] = functools.lru_cache(1024)(_layout)


def aspects_of(value: Any) -> tuple[list[Aspect], list[Any]]:
    """What can change in it, and what it holds besides."""
    base, added = layout(type(value))
    own = next(filter(None, map(_BY_BASE.get, base.__mro__)), [Aspect(_pickled)])
    match value:
        case type():
            return own, [*value.__bases__, type(value)]
        case types.FunctionType():
            return [*added, *own], [*(value.__closure__ or ())]
        case defaultdict():
            return [*added, *own], [value.default_factory]
        case np.ndarray(base=np.ndarray() as whole):
            return added, [whole]
        case np.ndarray() if value.dtype.hasobject:
            return [*added, Aspect(_pickled)], []
        case np.random.Generator():
            return added, [value.bit_generator]
        case types.BuiltinFunctionType():
            return [], [value.__self__]
    if base is CACHE:
        _, _, most, size = value.cache_info()
        return [*added, _CACHED] if most or not size else added, gc.get_referents(value)
    if base in _FROZEN:
        return added, [] if base is object else gc.get_referents(value)
    return [*added, *own], []
