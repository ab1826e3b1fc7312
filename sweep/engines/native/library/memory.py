"""The arena, and the growing array that every container starts with. Nothing is ever freed."""

from sweep.chance.caps import BULK, MAX_ITEMS
from sweep.engines.native import words
from sweep.engines.native.library.machine import (
    Static,
    Word,
    ctx,
    move_words,
    noinline,
    pick,
    tagged,
    trap,
)
from sweep.engines.native.words import BAG, DICT, POINTER

LIST_HEADER = len(words.LIST_FIELDS)
BAG_HEADER, DICT_HEADER = len(words.BAG_FIELDS), len(words.DICT_FIELDS)
FIRST_ROOM = 8
HEAVIEST_VALUE = MAX_ITEMS // 4


def allocate(count: Word) -> Word:
    start = ctx.top
    top = start + 8 * count
    if top > ctx.end:
        trap()
    ctx.top = top
    return start


def new(kind: Static, room: Word) -> Word:
    if room > MAX_ITEMS:
        trap()
    header = BAG_HEADER if kind == BAG else DICT_HEADER if kind == DICT else LIST_HEADER
    start = allocate(header + room)
    start.size = 0
    start.room = room
    start.data = start + 8 * header
    return tagged(start, kind)


@noinline
def copied(kind: Static, items: Word, spare: Word) -> Word:
    """A new container with the same array, and room for `spare` more."""
    size = items.size
    twin = new(kind, size + spare)
    twin.size = size
    for i in range(size):
        twin.data[i] = items.data[i]
    return twin


@noinline
def grow(items: Word, needed: Word) -> Word:
    room = 2 * needed + FIRST_ROOM
    if room > MAX_ITEMS:
        trap()
    data = allocate(room)
    move_words(data, items.data, items.size)
    items.data = data
    items.room = room


def push(items: Word, word: Word) -> Word:
    size = items.size
    if size == items.room:
        grow(items, size)
    items.data[size] = word
    items.size = size + 1


@noinline
def insert_at(items: Word, position: Word, word: Word) -> Word:
    push(items, word)
    for i in range(items.size - 1, position, -1):
        items.data[i] = items.data[i - 1]
    items.data[position] = word


@noinline
def remove_at(items: Word, position: Word) -> Word:
    word = items.data[position]
    items.size -= 1
    for i in range(position, items.size):
        items.data[i] = items.data[i + 1]
    return word


def insert_word(data: Word, size: Word, word: Word) -> Word:
    """Add to `size` sorted words. It passes over them all, as a branch would be mispredicted."""
    for i in range(size):
        old = data[i]
        data[i] = pick(word < old, word, old)
        word = pick(word < old, old, word)
    data[size] = word


def adopt(items: Word, other: Word) -> Word:
    """Make `items` hold what the newly made `other` does."""
    items.size = other.size
    items.room = other.room
    items.data = other.data


def item_at(items: Word, position: Word) -> Word:
    return items.data[position]


def size_of(items: Word) -> Word:
    return items.size


def start_of(bag: Word, position: Word) -> Word:
    return bag.ends.data[position - 1] if position else 0


def count_at(bag: Word, position: Word) -> Word:
    return bag.ends.data[position] - start_of(bag, position) if position >= 0 else 0


def word_at(holder: Word, place: Word) -> Word:
    """One of the words of an instance or a struct."""
    return (holder & POINTER)[place]


def set_word(holder: Word, place: Word, word: Word) -> Word:
    (holder & POINTER)[place] = word


def mark_dirty(container: Word) -> Word:
    """Note that trials change this container of the set-up, so each must get it back as it was."""
    start = container & POINTER
    ctx.dirty = pick(start < ctx.dirty, start, ctx.dirty)


def deeper(weight: Word, size: Word) -> Word:
    """Guards a walk through nested values, which may be cyclic or vast.

    The weight starts at 0 and multiplies by each size on the way down, so it bounds the walk.
    """
    inside = (weight + 1) * (size + 1)
    if inside > HEAVIEST_VALUE or ctx.step_limit < 0:
        trap()
    return inside


def charge(items: Word) -> Word:
    """Spend arena where the python engine counts bulk, so that the arena ends before its cap."""
    if items > BULK:
        allocate(items)


def set_last(items: Word, position: Word, word: Word) -> Word:
    """Fill the next place of a new container, which has the room."""
    items.data[position] = word
    items.size = position + 1
