"""Operations on strings. Every string that a value can be is known, so each is a table."""

import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from sweep.engines.native.compiler.codegen import Codegen
from sweep.engines.native.compiler.types import Type, Value
from sweep.engines.native.ir import Ref
from sweep.engines.native.library import containers, memory, text_bounds
from sweep.engines.native.words import INT, NONE, PLAIN, STR, UNREAD
from sweep.errors import RuleError

MOST_ENTRIES = 5000
LONGEST_TEXT = 1000
FEWEST_NUMERALS, MOST_NUMERALS = 8, 101  # ints from 0 up that a table lists, as it has room
_ENDLESS = "this text can take too many values; use a tuple or a number"


def _domains(values: Sequence[Value], numerals: int) -> list[list[Any]]:
    """The arguments that a table lists, for each of these values."""
    domains: list[list[Any]] = []
    varying = []
    for value in values:
        domains.append([*sorted(value.type.texts), *[None] * bool(value.type.kinds & NONE)])
        if value.type.only_bools:
            domains[-1] += [False, True]
        elif value.constant is not None:
            domains[-1].append(value.constant)
        elif value.type.kinds & INT:
            varying.append(domains[-1])
    for number in range(numerals if varying else 0):
        for domain in varying:
            domain.append(number)
        if number >= FEWEST_NUMERALS and math.prod(map(len, domains)) > MOST_ENTRIES:
            for domain in varying:
                domain.pop()
            break
    return domains


def tabulated(
    gen: Codegen,
    key: Hashable,
    function: Callable[..., Any],
    *values: Value,
    numerals: int = MOST_NUMERALS,
) -> Value:
    """`function` of strings and small ints. Where it raises, or of anything else, a trial traps."""
    gen.facts.look_into(site for value in values for site in value.type.sites)
    domains = _domains(values, numerals)
    if math.prod(map(len, domains)) > MOST_ENTRIES:
        return gen.unsupported(_ENDLESS)
    table: dict[Any, Any] = {}
    results, longest = set(), 0
    for args in itertools.product(*domains):
        try:
            result = function(*args)
        except (ValueError, TypeError, IndexError, OverflowError, RuleError):
            continue
        if gen.facts.rehearsal and _grows(args, result) and result not in gen.facts.rehearsal.texts:
            continue
        longest = max(longest, len(result) if isinstance(result, str) else 0)
        if longest > LONGEST_TEXT:
            return gen.unsupported(_ENDLESS)
        row = table
        for arg in args[:-1]:
            row = row.setdefault(arg, {})
        row[args[-1]] = result
        results.add(result)
    gives = gen.facts.type_of_any(results, (key, "text"))
    found = gen.fixed(table, gen.facts.type_of(table, (key, "table")))
    for value in values:
        # Passed as plain, a word matches only itself, so 2.0 doesn't find the entry for 2.
        word = Value(value.ref, Type(PLAIN))
        found = gen.call(containers.subscript, found, word, gives=found.type.values)
    gen.call(memory.charge, longest)
    return Value(found.ref, gives)


def _grows(args: tuple[Any, ...], result: Any) -> bool:
    lengths = [len(arg) for arg in args if isinstance(arg, str)]
    return isinstance(result, str) and len(result) > max(lengths, default=math.inf)


def text_or(
    gen: Codegen,
    key: Hashable,
    function: Callable[..., Any],
    strings: list[Value],
    other: Callable[[], Value],
    numbers: Sequence[Value] = (),
) -> Value:
    """`function` of the values if the former are all strings, and else `other()`."""
    if all(text.type.kinds & (STR | UNREAD) for text in strings):
        gen.facts.look_into(site for text in strings for site in text.type.sites)
    if not all(text.type.kinds & STR for text in strings):
        return other()
    test = gen.out.isa(strings[0].ref, STR, strings[0].type.kinds)
    args = [*(text.only(STR) for text in strings), *(n.only(INT | NONE) for n in numbers)]
    return gen.choose(test, lambda: tabulated(gen, key, function, *args), other)


def spelt_out(gen: Codegen, key: Hashable, value: Value) -> Value:
    """The value, or if it is a string, a tuple of its characters."""
    return text_or(gen, (key, "letters"), tuple, [value], lambda: value.only(~STR))


class TextPart(NamedTuple):
    """A value that goes into new text, the kinds that it may be, and a bound on its length."""

    value: Value
    kinds: int
    longest: int
    growth: int = 0  # if it has a format: the most characters that one of its own can become


def longest_of(given: Type) -> int:
    return max(map(len, given.texts), default=0)


def made_text(
    gen: Codegen, key: Hashable, parts: list[TextPart], listed: Callable[[], Value]
) -> Value:
    """New text. It is `listed` in a table only if the rules look into it, unlike a log's."""
    if key in gen.facts.read:
        return listed()
    length: Ref = 0
    for part in parts:
        length = gen.out.binary("add", length, gen.call_blindly(text_bounds.part_bound, *part).ref)
    return unread(gen, key, length, [part.value.type for part in parts])


def unread(gen: Codegen, key: Hashable, length: Ref, parts: list[Type]) -> Value:
    site = gen.facts.site(key, UNREAD)
    gen.facts.unread[site] = key
    for part in parts:
        gen.facts.hold(site, part.only(UNREAD))
    return gen.call(text_bounds.unread, length, gives=site.type)
