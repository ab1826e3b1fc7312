"""The operators and methods of the rules that work on more than one kind of value."""

from sweep.engines.native.library.bags import (
    bag_add,
    copy_bag,
    pour,
    recount,
    set_add,
    sifted,
    tokens_of,
)
from sweep.engines.native.library.comparing import find_token
from sweep.engines.native.library.dicts import clear_dict, copy_dict, lookup, pop_key, put
from sweep.engines.native.library.lists import (
    find,
    joined,
    occurrences,
    only_list,
    only_sequence,
    position_in,
    repeated,
)
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    at,
    isa,
    like,
    may_hold,
    noinline,
    pick,
    trap,
)
from sweep.engines.native.library.memory import (
    FIRST_ROOM,
    adopt,
    charge,
    copied,
    count_at,
    grow,
    insert_at,
    push,
    remove_at,
)
from sweep.engines.native.library.numbers import minus, plus, times, whole
from sweep.engines.native.words import (
    ADDRESSED,
    BAG,
    CONTAINER,
    DICT,
    INT,
    LIST,
    SEQUENCE,
    SET,
    TUPLE,
    UNSET,
)


def length(items: Boxed) -> Word:
    if isa(items, BAG):
        return items.total
    return items.size if isa(items, CONTAINER) else trap()


def spread(items: Boxed, may_change: Static) -> Word:
    """A container whose array holds what a loop over this one gives."""
    if isa(items, BAG):
        return tokens_of(items)
    if may_change and isa(items, SET):
        return copied(LIST, items, 0)
    return items if isa(items, CONTAINER) else trap()


def subscript(items: Boxed, index: Boxed) -> Word:
    if isa(items, SEQUENCE):
        return items.data[position_in(items, index)]
    if not isa(items, DICT):
        trap()
    value = lookup(items, index, UNSET)
    return value if value != UNSET else trap()


def assign(items: Boxed, index: Boxed, value: Word) -> Word:
    if isa(items, DICT):
        put(items, index, value)
    else:
        only_list(items).data[position_in(items, index)] = value


def contains(items: Boxed, item: Boxed) -> Word:
    if isa(items, DICT):
        return lookup(items, item, UNSET) != UNSET
    if isa(items, SET):
        return find_token(items, item) >= 0
    if isa(items, SEQUENCE) and may_hold(items, ADDRESSED):
        return find(items, item) >= 0
    return count(items, item) > 0


def add(a: Boxed, b: Boxed) -> Word:
    if (isa(a, LIST) and isa(b, LIST)) or (isa(a, TUPLE) and isa(b, TUPLE)):
        return joined(a, b)
    return plus(a, b)


def multiply(a: Boxed, b: Boxed) -> Word:
    if isa(a, LIST | TUPLE) and isa(b, INT):
        return repeated(a, b)
    if isa(a, INT) and isa(b, LIST | TUPLE):
        return repeated(b, a)
    return times(a, b)


def subtract(a: Boxed, b: Boxed) -> Word:
    return sifted(a, b, 0) if isa(a, SET) and isa(b, SET) else minus(a, b)


def both(a: Boxed, b: Boxed) -> Word:
    return sifted(a, b, 1) if isa(a, SET) and isa(b, SET) else whole(a) & whole(b)


def either(a: Boxed, b: Boxed) -> Word:
    if isa(a, SET) and isa(b, SET):
        return merged(like(a, b, copied(SET, a, b.size)), b)
    return whole(a) | whole(b)


def one_of(a: Boxed, b: Boxed) -> Word:
    if isa(a, SET) and isa(b, SET):
        return merged(like(a, b, sifted(a, b, 0)), like(b, b, sifted(b, a, 0)))
    return whole(a) ^ whole(b)


@noinline
def merged(tokens: Boxed, more: Boxed) -> Word:
    for i in range(more.size):
        set_add(tokens, at(more, i))
    return tokens


def in_place(old: Boxed, result: Word) -> Word:
    """What `old op= x` leaves, given `old op x`."""
    if isa(old, LIST | SET):
        adopt(old, result)
        return old
    return result


def append(items: Boxed, item: Word) -> Word:
    push(only_list(items), item)


@noinline
def extend(items: Boxed, more: Boxed) -> Word:
    """`more` is spread already."""
    charge(more.size)
    if isa(items, BAG):
        return pour(items, more)
    size, count = only_list(items).size, more.size
    if size + count > items.room:
        grow(items, size + count - 1)
    for i in range(count):
        items.data[size + i] = more.data[i]
    items.size = size + count


def insert(items: Boxed, index: Boxed, item: Word) -> Word:
    size = only_list(items).size
    position = pick(whole(index) < 0, index + size, index)
    insert_at(items, pick(position < 0, 0, pick(position > size, size, position)), item)


def add_token(tokens: Boxed, token: Boxed, n: Boxed, counted: Static) -> Word:
    if isa(tokens, BAG):
        return bag_add(tokens, token, whole(n))
    return set_add(tokens, token) if isa(tokens, SET) and not counted else trap()


def pop(items: Boxed, index: Boxed, default: Word, given: Static) -> Word:
    if isa(items, DICT) and given:
        return pop_key(items, index, default)
    if isa(items, SET) and not given:
        return remove_at(items, position_in(items, 0))
    if given == 2:
        trap()
    if not given:
        last = position_in(only_list(items), -1)
        items.size = last
        return items.data[last]
    return remove_at(only_list(items), position_in(items, index))


@noinline
def remove(items: Boxed, item: Boxed) -> Word:
    if not isa(items, LIST | SET | BAG):
        trap()
    position = find(items, item) if isa(items, LIST) else find_token(items, item)
    if position < 0:
        trap()
    if isa(items, BAG):
        return recount(items, position, -1) if count_at(items, position) else trap()
    remove_at(items, position)


def discard(tokens: Boxed, token: Boxed) -> Word:
    position = find_token(tokens, token) if isa(tokens, SET) else trap()
    if position >= 0:
        remove_at(tokens, position)


def count(items: Boxed, item: Boxed) -> Word:
    if isa(items, BAG):
        return count_at(items, find_token(items, item))
    only_sequence(items)
    return occurrences(items, item)


def index_of(items: Boxed, item: Boxed) -> Word:
    only_sequence(items)
    position = find(items, item)
    return position if position >= 0 else trap()


def clear(items: Boxed) -> Word:
    if isa(items, DICT):
        return clear_dict(items)
    if not isa(items, LIST | SET | BAG):
        trap()
    items.size = 0
    if isa(items, BAG):
        items.ends.size = 0
        items.total = 0
        items.packed = -1


def copy(items: Boxed) -> Word:
    if isa(items, DICT):
        return copy_dict(items)
    if isa(items, BAG):
        return copy_bag(items)
    if isa(items, SET):
        return copied(SET, items, FIRST_ROOM)
    return copied(LIST, only_list(items), FIRST_ROOM)
