"""Dicts: keys in the order they came, beside a hash table or a struct's values."""

from sweep.engines.native.library.comparing import hash_of, slot_of, value_of
from sweep.engines.native.library.machine import (
    Boxed,
    Word,
    at,
    isa,
    less_unsigned,
    may_be,
    may_hold,
    member,
    move_words,
    noinline,
    pick,
    trap,
)
from sweep.engines.native.library.memory import (
    FIRST_ROOM,
    allocate,
    copied,
    grow,
    new,
    push,
    remove_at,
    set_word,
)
from sweep.engines.native.library.structs import (
    clear_struct,
    copy_struct,
    is_struct,
    place_of,
    set_field,
)
from sweep.engines.native.words import ANY, DICT, OBJECT, PLAIN, STR, UNSET

FIRST_SLOTS = 16


@noinline
def empty_slots(table: Word, count: Word) -> Word:
    table.slots = allocate(2 * count)
    table.mask = count - 1
    table.crowded = 0
    for i in range(count):
        slot = table.slots + 16 * i
        slot.key = UNSET
        slot.value = UNSET


def new_dict() -> Word:
    table = new(DICT, FIRST_ROOM)
    table.version = 0
    table.layout = 0
    empty_slots(table, FIRST_SLOTS)
    return table


@noinline
def copy_dict(table: Word) -> Word:
    if table.layout:
        return copy_struct(table)
    twin = copied(DICT, table, 0)
    twin.layout = 0
    twin.slots = allocate(2 * table.mask + 2)
    move_words(twin.slots, table.slots, 2 * table.mask + 2)
    twin.mask = table.mask
    twin.crowded = table.crowded
    twin.version = 0
    return twin


def occupy(table: Boxed, slot: Word, key: Boxed, value: Word) -> Word:
    slot.key = key
    slot.value = value
    table.crowded |= slot != table.slots + 16 * (hash_of(key, 0) & table.mask)


@noinline
def rehash(table: Boxed, count: Word, dropped: Word) -> Word:
    """Move to `count` new slots, all but the one at the address `dropped`."""
    old, slots = table.slots, table.mask + 1
    empty_slots(table, count)
    for i in range(slots):
        slot = old + 16 * i
        key = member(table, slot.key)
        if key != UNSET and slot != dropped:
            occupy(table, slot_of(table, key, 0), key, slot.value)


def lookup(table: Boxed, key: Boxed, default: Word) -> Word:
    plain = not may_be(key, ANY ^ PLAIN) and not may_hold(table, ANY ^ PLAIN)
    if plain and not is_struct(table) and not table.crowded:
        # Every key is in its first slot, so this is a look-up table, with no branch on the key.
        home = table.slots + 16 * (key & table.mask)
        return pick(home.key == key, home.value, default)
    if isa(key, OBJECT) and not is_struct(table):
        first = table.slots + 16 * (hash_of(key, 0) & table.mask)
        if first.key == key:
            return first.value
    value = value_of(table, key, 0)
    return pick(value == UNSET, default, value)


def get_direct(table: Word, key: Word, default: Word) -> Word:
    if not less_unsigned(key, table.span):
        return default
    value = table.direct[key]
    return pick(value == UNSET, default, value)


def get_or_key(table: Word, key: Word) -> Word:
    return table.direct[table.span + key] if less_unsigned(key, table.span) else key


def get(table: Boxed, key: Boxed, default: Word) -> Word:
    if not isa(table, DICT):
        trap()
    return lookup(table, key, default)


@noinline
def put(table: Boxed, key: Boxed, value: Word) -> Word:
    if is_struct(table):
        place = place_of(table, key) if isa(key, STR) else 0
        return set_field(table, place, key, value) if place else trap()
    slot = slot_of(table, key, 0)
    if slot.key != UNSET:
        slot.value = value
        return 0
    occupy(table, slot, key, value)
    push(table, key)
    table.version += 1
    if 2 * table.size > table.mask:
        rehash(table, 2 * table.mask + 2, 0)


@noinline
def pop_key(table: Boxed, key: Boxed, default: Word) -> Word:
    value = value_of(table, key, 0)
    if value == UNSET:
        return default if default != UNSET else trap()
    if is_struct(table):
        if not isa(key, STR):
            trap()
        grow(table, table.size)
        remove_key(table, key)
        set_word(table, place_of(table, key), UNSET)
        return value
    slot = slot_of(table, key, 0)
    remove_key(table, slot.key)
    if table.crowded:
        rehash(table, table.mask + 1, slot)
    else:
        slot.key = UNSET
    return value


def remove_key(table: Word, word: Word) -> Word:
    position = 0
    while table.data[position] != word:
        position += 1
    remove_at(table, position)
    table.version += 1


def clear_dict(table: Word) -> Word:
    table.size = 0
    table.version += 1
    return clear_struct(table) if table.layout else empty_slots(table, FIRST_SLOTS)


@noinline
def update(table: Boxed, other: Boxed) -> Word:
    for i in range(other.size):
        put(table, at(other, i), lookup(other, at(other, i), UNSET))
    return table


def version_of(items: Boxed) -> Word:
    """What a loop over a container checks on each pass, as Python does."""
    return items.version if isa(items, DICT) else 0


def only_dict(table: Boxed) -> Word:
    return table if isa(table, DICT) else trap()
