"""Instances in the exact engine, which keeps neither their order nor the identity of a value."""

from typing import Any, NoReturn

from sweep.chance import objects
from sweep.chance.nesting import guard_size
from sweep.chance.objects import Instance, TupleInstance
from sweep.engines.interface import Declined
from sweep.rules.values import with_classes

_NO_TOKEN = "exact can put an instance in a set or a Bag only if it is a frozen dataclass"


def new(cls: tuple[Any, ...], /, *items: Any, **attributes: Any) -> Any:
    made = objects.new(cls, *items, **attributes)
    if type(made) is Instance:
        made.serial = _no_token
    return made


def _no_token() -> NoReturn:
    raise Declined(_NO_TOKEN)


def is_value(value: Any) -> bool:
    """Whether it is frozen as a tuple is: by its contents alone."""
    return type(value) is TupleInstance or (type(value) is Instance and value.is_value)


def _same(a: Any, b: Any) -> bool:
    if is_value(a) and not a.cls.single and type(b) is type(a) and guard_size(a) == b:
        raise Declined(f"exact can't tell two equal values of {a.cls.name} apart; write `==`")
    small = type(a) is int and a in with_classes.SMALL_INTS
    if type(a) is type(b) in with_classes.REMADE and not small and guard_size(a) == b:
        raise Declined("exact can't tell whether two equal values are one and the same; write `==`")
    return with_classes.same(a, b)


# These take the place of the runtime's own.
BUILTINS = {"_new": new, "_same": _same}
