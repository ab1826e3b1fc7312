"""The tally of a record with `per`: a hash table of counts by cell, key and value.

A table is one array: a header, the trial's entries, the rows, and an open-addressed index of row
numbers from 1. Its address is its series' word in `ctx.given`.
"""

from sweep.chance.stream import GAMMA
from sweep.engines.native.library.comparing import truth
from sweep.engines.native.library.containers import contains, subscript
from sweep.engines.native.library.dicts import lookup
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    at,
    ctx,
    isa,
    less_unsigned,
    noinline,
    shift_unsigned,
    tagged,
    trap,
    within,
)
from sweep.engines.native.library.trial_loop import measure, place
from sweep.engines.native.words import (
    ADDRESS,
    BAG,
    DICT,
    INT,
    LIST,
    NONE,
    NONE_WORD,
    NUMBER,
    PLAIN,
    SET,
    STR,
    TUPLE,
)
from sweep.model.keys import MAX_KEYS

# The index has 2 ** bits slots, for half as many rows. It starts small, to stay in the cache.
FIRST_BITS, MOST_BITS = 15, 20
ROW_WORDS = 4  # cell, key, value and count

# The header: the count of rows, the count at which the next trial may not fit, the index's bits,
# and the count of the trial's entries. Then where each other part starts, in words.
USED, FULL, BITS, WAITING, ENTRIES = range(5)
ROWS = ENTRIES + 2 * MAX_KEYS
INDEX = ROWS + ROW_WORDS * 2 ** (MOST_BITS - 1)
TABLE_WORDS = INDEX + 2**MOST_BITS

# A tuple is gone once its trial ends, so as a key it is packed into its word, behind a 1.
# An item is a string's number from PACKED_TEXT on, or else an int plus PACKED_ZERO.
MOST_PACKED, PACKED_BITS = 3, 15
PACKED_TEXT, PACKED_ZERO = 1 << 14, 1 << 13


def clear_entries(series: Word) -> Word:
    ctx.given[series][WAITING] = 0


def is_counted(condition: Boxed) -> Word:
    if not isa(condition, LIST | TUPLE | DICT):
        return truth(condition)
    for i in range(condition.size):
        if truth(within(condition, entry_at(condition, i))):
            return 1
    return 0


def is_one_test(condition: Boxed, may_list_truths: Static) -> Word:
    """The truth of a condition that picks no entries, and so must not hold True and False."""
    if isa(condition, DICT) or (may_list_truths and isa(condition, LIST | TUPLE)):
        for i in range(condition.size):
            if not less_unsigned(within(condition, entry_at(condition, i)), 2):
                return 1
        return trap() if condition.size else 0
    return truth(condition)


def give_entries(
    series: Word, items: Boxed, condition: Boxed, codes: Boxed, outcomes: Static, truths: Static
) -> Word:
    """Check the entries that count, and keep them. `truths` says if a key may be True or False."""
    if not isa(items, LIST | TUPLE | DICT) or items.size > MAX_KEYS:
        trap()
    listed = isa(condition, LIST | TUPLE)
    if listed and condition.size != items.size:
        trap()
    table, count = ctx.given[series], 0
    for i in range(items.size):
        value = within(items, entry_at(items, i))
        key = at(items, i) if isa(items, DICT) else i
        if listed and isa(key, NUMBER) and key != i:
            trap()  # the list may be meant by key
        if not isa(value, NONE) and (at(condition, i) if listed else picks(condition, key)):
            table[ENTRIES + 2 * count] = key_word(key, truths)
            table[ENTRIES + 2 * count + 1] = measure(value, codes, outcomes)
            count += 1
    table[WAITING] = count


def entry_at(items: Boxed, position: Word) -> Word:
    return subscript(items, at(items, position)) if isa(items, DICT) else at(items, position)


def picks(condition: Boxed, key: Boxed) -> Word:
    if isa(condition, DICT):
        return truth(lookup(condition, key, NONE_WORD))
    if isa(condition, SET | BAG):
        return contains(condition, key)
    return 1


def key_word(key: Boxed, truths: Static) -> Word:
    if truths and less_unsigned(key, 2):
        trap()  # a word doesn't tell True from 1
    return key if isa(key, PLAIN | NUMBER) else packed(key)


@noinline
def packed(key: Word) -> Word:
    if not isa(key, TUPLE) or key.size > MOST_PACKED:
        trap()
    word = 1
    for i in range(key.size):
        item = key.data[i]
        part = item & ADDRESS if isa(item, STR) else item + PACKED_ZERO
        if not isa(item, INT | STR) or not less_unsigned(part, PACKED_TEXT):
            trap()
        word = word << PACKED_BITS | part + (PACKED_TEXT if isa(item, STR) else 0)
    return tagged(word, TUPLE)


@noinline
def tally_entries(series: Word) -> Word:
    """Count the trial's entries, once all records are known to be sound."""
    table, cell = ctx.given[series], place()
    bits = table[BITS]
    for i in range(table[WAITING]):
        key, value = table[ENTRIES + 2 * i], table[ENTRIES + 2 * i + 1]
        row = row_of(table, bits, cell, key, value)
        row[3] += 1
    if table[USED] >= table[FULL]:
        ctx.budget = 0


def row_of(table: Word, bits: Word, cell: Word, key: Word, value: Word) -> Word:
    mixed = (cell * GAMMA + key) * GAMMA + value
    slot = shift_unsigned((mixed ^ shift_unsigned(mixed, 32)) * GAMMA, 64 - bits)
    while table[INDEX + slot]:
        row = table + 8 * (ROWS + ROW_WORDS * (table[INDEX + slot] - 1))
        if row[0] == cell and row[1] == key and row[2] == value:
            return row
        slot = (slot + 1) & ((1 << bits) - 1)
    fresh = table + 8 * (ROWS + ROW_WORDS * table[USED])
    fresh[0], fresh[1], fresh[2], fresh[3] = cell, key, value, 0
    table[USED] += 1
    table[INDEX + slot] = table[USED]
    return fresh
