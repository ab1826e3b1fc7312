"""Operations on strings. Every string that a value can be is known, so each is a table."""

import itertools
import math
from collections.abc import Callable, Hashable
from typing import Any

from sweep.chance.caps import BULK
from sweep.engines.native.compiler.lowering import Lowering
from sweep.engines.native.compiler.types import Value
from sweep.engines.native.library import containers
from sweep.engines.native.words import STR

MOST_ENTRIES = 5000
_ENDLESS = "this text can take too many values; use a tuple or a number"


def tabulated(at: Lowering, key: Hashable, function: Callable[..., Any], *texts: Value) -> Value:
    """`function` of these strings. Where it raises, or they are no strings, the trial traps."""
    if math.prod(len(text.type.texts) for text in texts) > MOST_ENTRIES:
        return at.gap(_ENDLESS)
    table: dict[str, Any] = {}
    results = []
    for args in itertools.product(*(sorted(text.type.texts) for text in texts)):
        try:
            result = function(*args)
        except (ValueError, TypeError, IndexError):
            continue
        if isinstance(result, str) and len(result) > BULK:
            return at.gap(_ENDLESS)
        row = table
        for arg in args[:-1]:
            row = row.setdefault(arg, {})
        row[args[-1]] = result
        results.append(result)
    gives = at.facts.type_of_any(results, (key, "text"))
    found = at.fixed(table, at.facts.type_of(table, (key, "table")))
    for text in texts:
        found = at.call(containers.subscript, found, text, gives=found.type.values)
    return Value(found.ref, gives)


def text_or(
    at: Lowering,
    key: Hashable,
    function: Callable[..., Any],
    texts: list[Value],
    other: Callable[[], Value],
) -> Value:
    """`function` of the values if they are all strings, and else `other()`."""
    if not all(text.type.kinds & STR for text in texts):
        return other()
    test = at.out.isa(texts[0].ref, STR, texts[0].type.kinds)
    return at.choose(test, lambda: tabulated(at, key, function, *texts), other)


def spelt_out(at: Lowering, key: Hashable, value: Value) -> Value:
    """The value, or if it is a string, a tuple of its characters."""
    rest = Value(value.ref, value.type.only(~STR))
    return text_or(at, (key, "letters"), tuple, [value], lambda: rest)
