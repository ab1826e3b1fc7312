"""Structs: dicts whose few keys are known strings, so that each value has a fixed place.

A copy shares its array of keys, with no room to spare. So an array may be added to, but before any
other change it must be copied.
"""

from sweep.engines.native import words
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    may_hold,
    noinline,
    rarely,
    tagged,
)
from sweep.engines.native.library.memory import allocate, push, set_word, word_at
from sweep.engines.native.words import ADDRESS, DICT, POINTER, STR, UNSET

STRUCT_HEADER = len(words.STRUCT_FIELDS)


def is_struct(table: Boxed) -> Word:
    return may_hold(table, STR) and table.layout != 0


def place_of(table: Word, key: Word) -> Word:
    """Which word holds the value of this string, or 0 if it can't be a key."""
    return table.layout[1 + (key & ADDRESS)]


def new_struct(layout: Word, size: Static) -> Word:
    """Its values are still to be set."""
    keys = size - STRUCT_HEADER
    start = allocate(size + keys)
    start.size = 0
    start.data = start + 8 * size
    start.room = keys
    start.version = 0
    start.layout = layout
    return tagged(start, DICT)


def twin_of(table: Word, size: Word) -> Word:
    """A copy whose values are still to be set."""
    start = allocate(size)
    start.size = table.size
    start.data = table.data
    start.room = table.size
    start.version = 0
    start.layout = table.layout
    return tagged(start, DICT)


@noinline
def copy_struct(table: Word) -> Word:
    twin = twin_of(table, table.layout[0])
    for place in range(STRUCT_HEADER, table.layout[0]):
        set_word(twin, place, word_at(table, place))
    return twin


def set_field(table: Word, place: Word, key: Word, value: Word) -> Word:
    if rarely(word_at(table, place) == UNSET):
        add_key(table, key)
    (table & POINTER)[place] = value


@noinline
def add_key(table: Word, key: Word) -> Word:
    push(table, key)
    table.version += 1


def clear_struct(table: Word) -> Word:
    table.room = 0
    for place in range(STRUCT_HEADER, table.layout[0]):
        set_word(table, place, UNSET)
