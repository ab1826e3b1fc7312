"""Tokens and faces: what may go in a bag or a set, and the order that they come in."""

import reprlib
from collections.abc import Iterator
from typing import Any

from sweep.chance.nesting import check_key
from sweep.chance.objects import CLASSED, Instance, plain
from sweep.errors import RuleError

_KINDS = {
    "NoneType": "None",
    "bool": "a number",
    "int": "a number",
    "float": "a number",
    "str": "text",
    "Set": "a set",
    "Vast": "a vast value",
    **{name: f"a {name}" for name in ("Bag", "dict", "list", "range", "slice", "tuple")},
    "Instance": "an instance",
    "DictInstance": "a dict",
    "ListInstance": "a deque",
    "TupleInstance": "a tuple",
    "dict_keys": "a dict's keys",
    "dict_values": "a dict's values",
    "dict_items": "a dict's items",
}


def token_order(token: Any) -> tuple[Any, ...]:
    """A sort key: numbers, then strings, then tuples, then None, then instances."""
    if isinstance(token, (int, float)):
        if token != token:
            raise RuleError("a token can't be nan")
        return 0, token
    if isinstance(token, str):
        return 1, token
    if isinstance(token, tuple):
        check_key(token)
        return 2, tuple(map(token_order, token))
    if token is None:
        return (3,)
    if type(token) is Instance and token.cls.role == "instance":
        check_key(token)
        hash(token)
        if callable(token.serial) and not token.is_value:
            token.serial()
        cls = token.cls
        if cls.enum and cls.stands_for:
            return token_order(plain(token))
        within = token.serial if cls.compared is None else token_order(token.key(cls.compared))
        return 4, cls.number, within
    raise RuleError(
        f"a token must be a number, text or a tuple, not {kind_of(token)}; "
        "for a card with attributes, use its name and look them up"
    )


def kind_of(value: Any) -> str:
    """What sort of thing a value is, for a message."""
    if type(value) in CLASSED:
        cls = value.cls
        return cls.one if cls.role in ("instance", "iterator") else f"the {cls.role} {cls.name}"
    name = type(value).__name__
    return kind_named(name) if name in _KINDS or isinstance(value, Iterator) else f"a {name}"


def kind_named(name: str) -> str:
    """As `kind_of`, from the name of a type that the rules can make."""
    return _KINDS.get(name, "an iterator")


def show(value: Any) -> str:
    """A value for a message: short, and the same in every process."""
    parts = value if isinstance(value, tuple) else (value,)
    if all(part is None or isinstance(part, (int, float, str)) for part in parts):
        return reprlib.repr(value)
    return kind_of(value)


def whole(value: Any, what: str, least: int | None = None) -> int:
    """The value as an int, or an error that calls it `what`."""
    if not isinstance(value, int):
        hint = "; use // or int()" if isinstance(value, float) else ""
        raise RuleError(f"{what} must be a whole number, not {show(value)}{hint}")
    if least is not None and value < least:
        raise RuleError(f"{what} must be at least {least}, not {show(int(value))}")
    return int(value)
