"""Errors that a `try` may catch. One unwinds as a trap does, but leaves itself in `ctx.thrown`."""

from sweep.engines.native.library.dicts import lookup
from sweep.engines.native.library.lists import find
from sweep.engines.native.library.machine import Boxed, Word, ctx, isa, less_unsigned, trap
from sweep.engines.native.words import DICT, INT, LIST, NONE, NUMBER, SEQUENCE, STR, UNSET


def begin() -> Word:
    """Gives the depth of calls, to go back to."""
    ctx.thrown = 0
    return ctx.depth


def throw(error: Word) -> Word:
    ctx.thrown = error
    trap()


def catch(depth: Word) -> Word:
    """The error. Any other trap goes on its way."""
    error = ctx.thrown
    ctx.thrown = 0
    if not error:
        trap()
    ctx.depth = depth
    return error


# Each of these says whether an operation is sure to fail in one way.


def is_empty(items: Boxed) -> Word:
    return isa(items, SEQUENCE) and items.size == 0


def lacks_position(items: Boxed, index: Boxed) -> Word:
    known = isa(items, SEQUENCE) and isa(index, INT)
    return known and not less_unsigned(index + items.size, 2 * items.size)


def lacks_key(table: Boxed, key: Boxed) -> Word:
    return isa(table, DICT) and lookup(table, key, UNSET) == UNSET


def lacks_item(items: Boxed, item: Boxed) -> Word:
    return isa(items, LIST) and find(items, item) < 0


def divides_by_zero(a: Boxed, b: Boxed) -> Word:
    return isa(a, NUMBER) and isa(b, INT) and b == 0


def mixes_kinds(a: Boxed, b: Boxed) -> Word:
    return (isa(a, NUMBER) and isa(b, STR | NONE)) or (isa(a, STR | NONE) and isa(b, NUMBER))
