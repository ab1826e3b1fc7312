"""A state as bytes that depend only on what the rules can tell, and back.

Each value starts with a byte. A container that can change is written once, and is SAME after that.
What no game changes is written as its address. `ctx.marks` has a word for each object in the
arena: `ctx.stamp` and its number in this walk, or else less. `ctx.held` lists them by number.
"""

from sweep.engines.native.library.classed import (
    FLAGS,
    OBJECT_HEADER,
    PLACES,
    WORDS,
    class_of,
    new_instance,
)
from sweep.engines.native.library.comparing import value_of
from sweep.engines.native.library.dicts import new_dict, put
from sweep.engines.native.library.machine import (
    Word,
    ctx,
    isa,
    less_unsigned,
    noinline,
    shift_unsigned,
    trap,
)
from sweep.engines.native.library.memory import allocate, count_at, new, set_word, word_at
from sweep.engines.native.library.structs import STRUCT_HEADER
from sweep.engines.native.words import (
    ADDRESS,
    ADDRESSED,
    BAG,
    CLASSED,
    DICT,
    INSTANCE,
    LIST,
    NONE_WORD,
    OBJECT,
    POINTER,
    RANGE,
    STR,
    TUPLE,
    UNSET,
    tag,
)
from sweep.engines.paused.native.game_fields import BY_VALUE, load_bytes, store_bytes

LEAST = -16  # the int that is the byte 0
SHORT, WORD, TEXT, NO_VALUE, NOT_SET, SAME, KEPT, WITH_CLASS, MADE = range(224, 233)
FIRST_TAG = tag(STR) >> 48  # MADE is followed by a byte for each kind, in the order of their tags
TEXT_TAG, DICT_TAG = tag(STR), tag(DICT)
MOST_HELD, DEEPEST, SPARE = 1 << 18, 200, 2


def write_word(at: Word, x: Word) -> Word:
    """These take the address to write at, and give the next."""
    if less_unsigned(x - LEAST, SHORT):
        store_bytes(at, x - LEAST)
        return at + 1
    return write_other(at, x)


@noinline
def write_other(at: Word, x: Word) -> Word:
    if x in (NONE_WORD, UNSET):
        store_bytes(at, NO_VALUE + (x == UNSET))
        return at + 1
    if less_unsigned(x - TEXT_TAG, 1 << 16) or less_unsigned(x + (1 << 15), 1 << 16):
        store_bytes(at, (TEXT if isa(x, STR) else SHORT) | x << 8)
        return at + 3
    store_bytes(at, WORD)
    store_bytes(at + 1, x)
    return at + 9


def write(at: Word, x: Word, depth: Word) -> Word:
    if at > ctx.key_end:
        trap()
    if less_unsigned(x - LEAST, SHORT):
        return write_word(at, x)
    return write_boxed(at, x, depth + 1)


def mark_of(x: Word) -> Word:
    return ctx.marks + (shift_unsigned((x & POINTER) - ctx.base, 4) << 3)


def hold(x: Word) -> Word:
    if ctx.holding == MOST_HELD:
        trap()
    ctx.held[ctx.holding] = x
    ctx.holding += 1


def number(x: Word) -> Word:
    mark_of(x)[0] = ctx.stamp + ctx.holding
    hold(x)


def begin_walk() -> Word:
    ctx.stamp += MOST_HELD
    ctx.holding = 0


def is_value(x: Word) -> Word:
    if isa(x, OBJECT):
        return ctx.traits.data[x.cls] & BY_VALUE
    return isa(x, TUPLE | RANGE) and not x & CLASSED & ctx.sees_identity


@noinline
def write_boxed(at: Word, x: Word, depth: Word) -> Word:
    if not isa(x, ADDRESSED):
        return write_other(at, x)
    if depth > DEEPEST:
        trap()
    if not is_value(x):
        if not less_unsigned((x & POINTER) - ctx.base, ctx.end - ctx.base):
            return write_other(at, x)
        mark = mark_of(x)[0]
        if mark >= ctx.stamp:
            store_bytes(at, SAME)
            return write_word(at + 1, mark - ctx.stamp)
        if less_unsigned(mark - ctx.kept_stamp, MOST_HELD):
            store_bytes(at, KEPT)  # so that games with other arenas agree
            store_bytes(at + 1, x - ctx.base)
            return at + 9
    if x & CLASSED:
        store_bytes(at, WITH_CLASS)
        at = write_word(write_word(at + 1, x & 7), word_at(x, -1))
        at = write(at, word_at(x, -2), depth)
    if not is_value(x):
        number(x)
    store_bytes(at, MADE + shift_unsigned(x, 48) - FIRST_TAG)
    if isa(x, OBJECT):
        return write_attributes(write_word(at + 1, x.cls), x, depth)
    if isa(x, BAG):
        return write_bag(at + 1, x, depth)
    at = write_word(at + 1, x.size)
    if isa(x, DICT):
        at = write_word(at, x.layout)
    for i in range(x.size):
        at = write(at, x.data[i], depth)
        if isa(x, DICT):
            at = write(at, value_of(x, x.data[i], 0), depth)
    return at


def write_attributes(at: Word, x: Word, depth: Word) -> Word:
    places = class_of(x)[PLACES]
    for i in range(places.size):
        at = write(at, word_at(x, places.data[i]), depth)
    return at


def write_bag(at: Word, x: Word, depth: Word) -> Word:
    kinds = 0
    for i in range(x.size):
        kinds += count_at(x, i) != 0
    at = write_word(at, kinds)
    for i in range(x.size):
        if count_at(x, i):
            at = write_word(write(at, x.data[i], depth), count_at(x, i))
    return at


@noinline
def sort_instances() -> Word:
    """List in `ctx.ranked` those that the last walk met, by class, as they were made."""
    count = 0
    for i in range(ctx.holding):
        x, place = ctx.held[i], count
        if isa(x, OBJECT) and class_of(x)[FLAGS] & INSTANCE:
            while place and is_later(ctx.ranked[place - 1], x):
                ctx.ranked[place] = ctx.ranked[place - 1]
                place -= 1
            ctx.ranked[place] = x
            count += 1
    return count


def is_later(a: Word, b: Word) -> Word:
    return a.cls > b.cls or (a.cls == b.cls and a > b)


@noinline
def write_instances(at: Word, count: Word) -> Word:
    """They come first and in order, so that `read_instances` gives them addresses in that order."""
    at = write_word(at, count)
    for i in range(count):
        number(ctx.ranked[i])
        at = write(at, ctx.ranked[i].cls, 0)
    for i in range(count):
        at = write_attributes(at, ctx.ranked[i], 0)
    return at


@noinline
def read_instances() -> Word:
    count = read()
    for _ in range(count):
        hold(blank_instance())
    for i in range(count):
        read_attributes(ctx.held[i])


def read() -> Word:
    """The value at `ctx.reading`, which moves on."""
    code = load_bytes(ctx.reading) & 255
    ctx.reading += 1
    return code + LEAST if code < SHORT else read_other(code)


@noinline
def read_other(code: Word) -> Word:
    word = load_bytes(ctx.reading)
    if code in (SHORT, TEXT):
        ctx.reading += 2
        return word << 48 >> 48 if code == SHORT else TEXT_TAG | word & 0xFFFF
    if code in (WORD, KEPT):
        ctx.reading += 8
        return word if code == WORD else word + ctx.base
    if code in (NO_VALUE, NOT_SET):
        return NONE_WORD if code == NO_VALUE else UNSET
    if code == SAME:
        return ctx.held[read()]
    if code != WITH_CLASS:
        return read_made(code, 0)
    flags, cls, extra = read(), read(), read()
    before = allocate(2)
    before[0], before[1] = extra, cls
    ctx.reading += 1
    return read_made(load_bytes(ctx.reading - 1) & 255, flags)


@noinline
def read_made(code: Word, flags: Word) -> Word:
    kind = code - MADE + FIRST_TAG << 48
    if isa(kind, OBJECT):
        return read_attributes(held_unless_value(blank_instance()))
    size = read()
    if isa(kind, DICT):
        table = held_unless_value(blank_dict(read()) | flags)
        for _ in range(size):
            key = read()
            put(table, key, read())
        return table
    if isa(kind, BAG):
        return read_bag(size)
    items = held_unless_value(new(LIST, size + SPARE) & ADDRESS | kind | flags)
    items.size = size
    for i in range(size):
        items.data[i] = read()
    return items


def held_unless_value(x: Word) -> Word:
    if not is_value(x):
        hold(x)
    return x


def blank_instance() -> Word:
    cls = read()
    size = ctx.classes.data[cls].data[WORDS]
    made = new_instance(cls, size)
    for place in range(OBJECT_HEADER, size):
        set_word(made, place, UNSET)
    return made


def read_attributes(x: Word) -> Word:
    places = class_of(x)[PLACES]
    for i in range(places.size):
        set_word(x, places.data[i], read())
    return x


def blank_dict(layout: Word) -> Word:
    if not layout:
        return new_dict()
    size = layout[0]
    start = allocate(2 * size)
    start.size, start.room, start.data = 0, size, start + 8 * size
    start.version, start.layout = 0, layout
    for place in range(STRUCT_HEADER, size):
        set_word(start, place, UNSET)
    return start | DICT_TAG


def read_bag(kinds: Word) -> Word:
    bag, total = new(BAG, kinds + SPARE), 0
    hold(bag)
    bag.ends = new(LIST, kinds + 8)
    bag.size, bag.ends.size, bag.packed = kinds, kinds, -1
    for i in range(kinds):
        bag.data[i] = read()
        total += read()
        bag.ends.data[i] = total
    bag.total = total
    return bag
