"""Unread text. Only a bound on its length is kept, so that the caps on text hold."""

from sweep.chance.caps import MAX_ITEMS
from sweep.engines.native.library.machine import Boxed, Static, Word, at, isa, tagged, trap
from sweep.engines.native.library.memory import charge
from sweep.engines.native.words import ADDRESS, INT, LIST, STR, TUPLE, UNREAD


def unread(length: Word) -> Word:
    if length > MAX_ITEMS:
        trap()
    charge(length)
    return tagged(length, UNREAD)


def length_bound(x: Boxed, kinds: Static, longest: Static) -> Word:
    """Of the text of a value, which must be of these kinds. `longest` is for all but the unread."""
    if not isa(x, kinds):
        trap()
    return x & ADDRESS if isa(x, UNREAD) else longest


def part_bound(x: Boxed, kinds: Static, longest: Static, growth: Static) -> Word:
    length = length_bound(x, kinds, longest)
    return length * growth + longest if growth and isa(x, UNREAD) else length


def repeated_bound(length: Word, times: Boxed) -> Word:
    if not isa(times, INT) or times > MAX_ITEMS:
        trap()
    return length * times if times > 0 else 0


def joined_bound(parts: Boxed, between: Word, longest: Static) -> Word:
    if not isa(parts, LIST | TUPLE):
        trap()
    total = 0
    for i in range(parts.size):
        total += between + length_bound(at(parts, i), STR | UNREAD, longest)
    return total
