"""Lists, tuples and ranges: positions, slices and sorting."""

from sweep.chance.caps import MAX_ITEMS, MAX_RANGE
from sweep.engines.native.library.classed import plain
from sweep.engines.native.library.comparing import SHORT, equal, less
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    at,
    count_bits,
    isa,
    less_unsigned,
    matches,
    may_be,
    may_hold,
    member,
    noinline,
    pick,
    quotient,
    rarely,
    remainder,
    trap,
    within,
)
from sweep.engines.native.library.memory import (
    allocate,
    copied,
    insert_word,
    new,
    push,
)
from sweep.engines.native.library.numbers import below_bound, product, whole
from sweep.engines.native.words import (
    ADDRESS,
    ANY,
    INT,
    LIST,
    NONE,
    OBJECT,
    PLAIN,
    RANGE,
    SEQUENCE,
    STR,
    TUPLE,
)


def retagged(items: Word, like: Word) -> Word:
    return (items & ADDRESS) | (like & ~ADDRESS)


def only_list(items: Boxed) -> Word:
    return items if isa(items, LIST) else trap()


def only_sequence(items: Boxed) -> Word:
    return items if isa(items, SEQUENCE) else trap()


def position_in(items: Word, index: Boxed) -> Word:
    return (
        _position_in(items, within(index, plain(index)))
        if isa(index, OBJECT)
        else _position_in(items, index)
    )


def _position_in(items: Word, index: Boxed) -> Word:
    if less_unsigned(whole(index), items.size):
        return index
    if not less_unsigned(index + items.size, items.size):
        trap()
    return index + items.size


def find(items: Boxed, item: Boxed) -> Word:
    for i in range(items.size):
        if equal(at(items, i), item, 0):
            return i
    return -1


def occurrences(items: Boxed, item: Boxed) -> Word:
    found = 0
    if may_hold(items, ANY ^ PLAIN) or may_be(item, ANY ^ PLAIN):
        for i in range(items.size):
            found += equal(at(items, i), item, 0)
    else:
        data, left = items.data, items.size
        while rarely(left > 8):
            found += count_bits(matches(data, item))
            data, left = data + 64, left - 8
        found += count_bits(matches(data, item) & ((1 << left) - 1))
    return below_bound(found, MAX_ITEMS + 1)


@noinline
def joined(a: Word, b: Word) -> Word:
    both = copied(LIST, a, b.size)
    for i in range(b.size):
        both.data[a.size + i] = b.data[i]
    both.size += b.size
    return retagged(both, a)


@noinline
def repeated(items: Word, times: Word) -> Word:
    size = items.size
    total = product(size, pick(times > 0, times, 0))
    many = new(LIST, total)
    many.size = total
    for i in range(total):
        many.data[i] = items.data[i] if i < size else many.data[i - size]
    return retagged(many, items)


def range_size(start: Word, stop: Word, step: Word) -> Word:
    if step == 0:
        trap()
    size = quotient(stop - start + step - pick(step > 0, 1, -1), step)
    if size > MAX_RANGE:
        trap()
    return pick(size > 0, size, 0)


def in_range(n: Word, start: Word, step: Word, size: Word) -> Word:
    return remainder(n - start, step) == 0 and less_unsigned(quotient(n - start, step), size)


@noinline
def numbers(start: Word, step: Word, size: Word) -> Word:
    """A range, written out."""
    made = new(RANGE, size)
    made.size = size
    for i in range(size):
        made.data[i] = start + i * step
    return made


def bound(index: Boxed, size: Word, backwards: Word, default: Word) -> Word:
    """One end of a slice, brought within the list."""
    if isa(index, NONE):
        return default
    position = pick(whole(index) < 0, index + size, index)
    return pick(position < 0, 0 - backwards, pick(position < size, position, size - backwards))


@noinline
def index_between(items: Boxed, item: Boxed, start: Boxed, stop: Boxed) -> Word:
    size = items.size if isa(items, LIST | TUPLE) and isa(start, INT) and isa(stop, INT) else trap()
    for i in range(bound(start, size, 0, 0), bound(stop, size, 0, size)):
        if equal(at(items, i), item, 0):
            return i
    return trap()


@noinline
def sliced(items: Boxed, lower: Boxed, upper: Boxed, stride: Boxed) -> Word:
    size = only_sequence(items).size
    step = 1 if isa(stride, NONE) else whole(stride)
    start = bound(lower, size, step < 0, pick(step < 0, size - 1, 0))
    count = range_size(start, bound(upper, size, step < 0, pick(step < 0, -1, size)), step)
    part = new(LIST, count)
    part.size = count
    for i in range(count):
        part.data[i] = items.data[start + i * step]
    return retagged(part, items)


@noinline
def spliced(items: Boxed, lower: Boxed, upper: Boxed, middle: Word) -> Word:
    """A new list, with `middle` in place of a slice."""
    size = only_list(items).size
    start, stop = bound(lower, size, 0, 0), bound(upper, size, 0, size)
    result = copied(LIST, items, middle.size)
    result.size = start
    for i in range(middle.size):
        push(result, middle.data[i])
    for i in range(pick(stop < start, start, stop), size):
        push(result, items.data[i])
    return result


@noinline
def reverse(items: Boxed) -> Word:
    data, last = only_list(items).data, items.size - 1
    for i in range(items.size >> 1):
        data[i], data[last - i] = data[last - i], data[i]


@noinline
def sort(items: Boxed, keys: Boxed, keyed: Static, descending: Word) -> Word:
    """Stable, by the list of `keys` if `keyed`; else `keys` is `items`."""
    if descending:  # reversed before and after, equal items keep their order
        reverse(items)
        if keyed:
            reverse(keys)
    by_word = not may_hold(keys, ANY ^ INT) or not may_hold(keys, ANY ^ STR)
    if not keyed and by_word and items.size <= SHORT:
        for i in range(1, items.size):
            insert_word(items.data, i, items.data[i])
    else:
        merge_sort(items, keys)
    if descending:
        reverse(items)
    return items


@noinline
def merge_sort(items: Word, keys: Boxed) -> Word:
    size = items.size
    order, merged = allocate(size), allocate(size)
    for i in range(size):
        order[i] = i
    run = 1
    while run < size:
        for low in range(0, size, 2 * run):
            middle = pick(low + run < size, low + run, size)
            high = pick(middle + run < size, middle + run, size)
            left, right = low, middle
            for i in range(low, high):
                first = right == high
                if left < middle and right < high:
                    later = member(keys, keys.data[order[right]])
                    first = not less(later, at(keys, order[left]), 0, 1)
                merged[i] = order[pick(first, left, right)]
                left += first
                right += 1 - first
        order, merged = merged, order
        run *= 2
    for i in range(size):
        merged[i] = items.data[order[i]]
    for i in range(size):
        items.data[i] = merged[i]
