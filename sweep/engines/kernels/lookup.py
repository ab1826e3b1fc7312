"""A table from hashes to numbers, for kernels."""

from sweep.engines.kernels.shared_memory import Ints, KernelRecord, Longs, record, room


@record
class Lookup(KernelRecord):
    """Entry i has `keys[i]` and `values[i]`. A slot holds an entry's number plus 1, or 0."""

    count: int
    mask: int
    slots: Ints
    keys: Longs
    values: Ints


def clear(table: Lookup) -> None:
    for slot in range(table.mask + 1 if table.count else 0):
        table.slots[slot] = 0
    table.count = 0


def slot_of(table: Lookup, key: int) -> int:
    slot = (key ^ key >> 32) & table.mask
    while table.slots[slot] and table.keys[table.slots[slot] - 1] != key:
        slot = slot + 1 & table.mask
    return slot


def has(table: Lookup, key: int) -> int:
    return 1 if table.count and table.slots[slot_of(table, key)] else 0


def value_of(table: Lookup, key: int) -> int:
    """0 if it has none."""
    return table.values[table.slots[slot_of(table, key)] - 1] if has(table, key) else 0


def entry(table: Lookup, key: int) -> int:
    """The key's entry. A new one has the value 0."""
    if 2 * table.count >= table.mask:
        table.mask = 2 * table.mask + 1 | 63
        room(table.slots, table.mask + 1)
        room(table.keys, table.mask // 2 + 1)
        room(table.values, table.mask // 2 + 1)
        for slot in range(table.mask + 1):
            table.slots[slot] = 0
        for n in range(table.count):
            table.slots[slot_of(table, table.keys[n])] = n + 1
    slot = slot_of(table, key)
    if not table.slots[slot]:
        table.keys[table.count], table.values[table.count] = key, 0
        table.count += 1
        table.slots[slot] = table.count
    return table.slots[slot] - 1
