"""The methods of text, and the making of text from other values, under the caps."""

import re
from collections.abc import Callable
from typing import Any

from sweep.chance.caps import check_size
from sweep.chance.objects import plain
from sweep.chance.tokens import kind_of
from sweep.errors import RuleError
from sweep.rules.values.describing import Describe, display, in_full

_PADS = ("center", "ljust", "rjust", "zfill")
_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("r"): repr, ord("a"): ascii, ord("s"): str}


def method(name: str) -> Callable[..., Any]:
    """A method of text, which checks the size of its result before it makes it."""

    def call(text: Any, *args: Any, **named: Any) -> Any:
        if not isinstance(text, str):
            raise RuleError(f"{kind_of(text)} has no method {name}()")
        if name in _PADS and isinstance(args[0], int):
            check_size(args[0])
        if name == "replace" and isinstance(args[1], str):
            check_size(len(text) + text.count(args[0]) * (len(args[1]) - len(args[0])))
        return getattr(text, name)(*args, **named)

    return call


def joined(between: Any, parts: list[Any]) -> str:
    if not isinstance(between, str):
        raise RuleError(f"{kind_of(between)} has no method join(); write `', '.join(items)`")
    parts = list(map(plain, parts))
    for part in parts:
        if not isinstance(part, str):
            raise RuleError(f"join() takes text, not {kind_of(part)}; wrap each item in str()")
    check_size(sum(map(len, parts)) + len(between) * len(parts))
    return between.join(parts)


def text_of(value: Any, describe: Describe | None, quoted: bool = False) -> str:
    """As `str`, or if `quoted` as `repr`. There is a `describe` only while printing."""
    if value is None or isinstance(value, (int, float, str)):
        return repr(value) if quoted else str(value)
    return display(value, describe) if describe else in_full(value)


def formatted(value: Any, spec: str, conversion: int, describe: Describe | None, said: bool) -> str:
    """One field of an f-string. It is `said` if it goes no further than a message."""
    if spec and re.search(r"\d{4}|n$", spec):
        raise RuleError(f"the format `{spec[:20]}` is not allowed")
    if not (value is None or isinstance(value, (int, float, str))):
        if not (said or describe):
            raise RuleError(f"outside print(), an f-string can't hold {kind_of(value)}")
        return format(display(value, describe), spec)
    convert = _CONVERSIONS.get(conversion)
    return format(convert(value) if convert else value, spec)
