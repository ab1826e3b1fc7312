"""The core's operations on values that may have a class. Only the front end writes their calls."""

from collections.abc import Iterator, MappingView
from functools import lru_cache
from typing import Any, NoReturn

from sweep.chance.bag import Bag
from sweep.chance.nesting import guard_size
from sweep.chance.objects import CLASSED, Instance, TupleInstance, lacking, new
from sweep.chance.tokens import kind_of
from sweep.errors import RuleError
from sweep.rules.values.describing import display
from sweep.rules.values.sets import Set

# What `isinstance` can ask for, besides a class of the rules' own.
TYPES: dict[str, type] = {kind.__name__: kind for kind in (bool, int, float, str, range, Bag)}
TYPES |= {"list": list, "tuple": tuple, "dict": dict, "set": Set, "iterator": Iterator}

# Python may or may not make these anew. It has only one of each small int.
REMADE = (int, float, str, tuple, range)
SMALL_INTS = range(-5, 257)
_UNCOPIED = {
    "iterator": "can't copy an iterator; make it a list first: list(...)",
    "instance": (
        "can't copy a random generator, whose copy would foresee the game's dice; "
        "keep none in what is copied, and call the functions of `random`"
    ),
}


def isa(value: Any, kinds: tuple[int | str, ...]) -> bool:
    """Whether it is of a class with one of these numbers, or a type with one of these names."""
    if type(value) in CLASSED and value.cls.number in kinds:
        return True
    return isinstance(value, _types(kinds))


@lru_cache(maxsize=1024)
def _types(kinds: tuple[int | str, ...]) -> tuple[type, ...]:
    return tuple(TYPES[kind] for kind in kinds if isinstance(kind, str))


def has(value: Any, name: str) -> bool:
    """Whether an instance has this attribute, or a dict this key."""
    if type(value) is Instance:
        return name in value.attributes
    return isinstance(value, dict) and name in value


def dotted(value: Any, name: str, reading: bool) -> Any:
    """The value, if `value.name` can mean `value["name"]`."""
    if type(value) is not Instance:
        if not isinstance(value, dict):
            error = RuleError(f"{kind_of(value)} has no attribute `{name}`")
            raise error.like("AttributeError") if value is None else error
        if reading and name not in value:
            raise RuleError(
                f"the dict has no key {name!r}; `.get({name!r}, default)` allows for that"
            )
    return value


def store(instance: Instance, name: str, value: Any) -> Any:
    instance[name] = value
    return value


def drop(value: Any, name: str) -> None:
    if type(value) is not Instance:
        del dotted(value, name, True)[name]
    elif value.attributes.pop(name, value.attributes) is value.attributes:
        raise lacking(value.cls, name)


def same(a: Any, b: Any) -> bool:
    """Python's `is`, where its answer is certain."""
    if type(a) is not type(b):
        return False
    if type(a) is Instance and a.cls.single:
        return a.cls.number == b.cls.number  # type: ignore[no-any-return]
    if a is not b and type(a) in REMADE and guard_size(a) == b:
        raise RuleError(f"Python doesn't say what `is` gives for {kind_of(a)}; compare with `==`")
    return a is b


def sequence(items: Any) -> Any:
    """Something to pick from by position."""
    if isinstance(items, str):
        return tuple(items)
    if not isinstance(items, (list, tuple, range)):
        raise RuleError(f"can't pick from {kind_of(items)}; make it a list first: list(...)")
    return items


def is_lazy(items: Any) -> bool:
    return isinstance(items, (Iterator, MappingView, range))


def shallow(value: Any) -> Any:
    """As `copy.copy`."""
    if is_lazy(value) and not isinstance(value, range):
        raise RuleError(f"can't copy {kind_of(value)}; make it a list first: list(...)")
    if type(value) is Instance:
        if value.cls.copying == "refuse":
            raise RuleError(_UNCOPIED[value.cls.role])
        if value.cls.copying == "share":
            return value
        made = new(value.cls, **value.attributes)
        made.serial = value.serial if callable(value.serial) else made.serial
        return made
    if type(value) is TupleInstance:
        return new(value.cls, *value)
    if type(value) in CLASSED:
        twin = new(value.cls, value.extra)
        (twin.update if isinstance(twin, dict) else twin.extend)(value)
        return twin
    return value.copy() if isinstance(value, (list, dict, Set, Bag)) else value


def deep(value: Any, copies: dict[int, Any]) -> Any:
    """As `copy.deepcopy`. The native engine makes instances in this same order."""
    if id(value) in copies:
        return copies[id(value)]
    if isinstance(value, tuple):
        items = [deep(item, copies) for item in value]
        twin = new(value.cls, *items) if type(value) is TupleInstance else tuple(items)
        return copies.setdefault(id(value), twin)
    if type(value) is Instance and value.cls.role == "method":
        raise RuleError("can't copy a value that holds a bound method; hold its instance instead")
    twin = shallow(value)
    if twin is value:
        return value
    copies[id(value)] = twin
    if type(value) is Instance:
        for name in sorted(value.attributes):
            twin[name] = deep(value[name], copies)
        return twin
    twin.clear()
    if type(value) in CLASSED:
        twin.extra = deep(value.extra, copies)
    if isinstance(value, dict):
        for key, item in value.items():
            key = deep(key, copies)
            twin[key] = deep(item, copies)
    else:
        for item in value:
            (twin.append if isinstance(twin, list) else twin.add)(deep(item, copies))
    return twin


def fail(message: str, *values: Any, kind: str = "") -> NoReturn:
    """Each `{}` in the message stands for the kind of one of the values."""
    for value in values:
        message = message.replace("{}", kind_of(value), 1)
    raise RuleError(message).like(kind)


def raised(name: str, *values: Any) -> NoReturn:
    """With no name, the one value is an exception. One that was caught keeps its first message."""
    thrown = None if name else values[0]
    if thrown is not None:
        name, values = thrown.cls.name, thrown.attributes.get("args", ())
        if "#message" in thrown.attributes:
            raise RuleError(thrown["#message"], thrown["#line"]).like(name, thrown)
    words = " ".join(value if isinstance(value, str) else display(value) for value in values)
    raise RuleError(f"{name}: {words[:1000]}" if words else name).like(name, thrown)
