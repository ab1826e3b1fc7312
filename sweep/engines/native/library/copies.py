"""Copies of whole values: of an input for a trial, and as the `copy` module makes them."""

from sweep.chance.caps import MAX_NESTING
from sweep.engines.native.library.bags import bag_add, set_add
from sweep.engines.native.library.classed import (
    FLAGS,
    OBJECT_HEADER,
    PLACES,
    WORDS,
    class_of,
    flags_of,
    new_instance,
)
from sweep.engines.native.library.containers import clear, copy
from sweep.engines.native.library.dicts import lookup, put
from sweep.engines.native.library.machine import (
    Boxed,
    Word,
    at,
    isa,
    like,
    may_be,
    may_hold,
    member,
    noinline,
    trap,
    within,
)
from sweep.engines.native.library.memory import allocate, copied, count_at, set_word, word_at
from sweep.engines.native.words import (
    ADDRESSED,
    BAG,
    CLASSED,
    CONTAINER,
    COPIED,
    DICT,
    METHOD,
    OBJECT,
    OWN_EQUALITY,
    POINTER,
    RANGE,
    SET,
    TUPLE,
    UNCOPIED,
    UNSET,
)


@noinline
def clone(x: Boxed) -> Word:
    """A deep copy of an input or a literal. Those are trees."""
    if not isa(x, CONTAINER):
        return x
    twin = copied(TUPLE, x, 0) if isa(x, TUPLE) else copy(x)
    for i in range(x.size):
        if isa(x, DICT):
            if may_be(within(x, 0), CONTAINER):
                value = clone(within(x, lookup(x, at(x, i), UNSET)))
                put(like(x, x, twin), at(x, i), value)
        elif may_hold(x, CONTAINER):
            twin.data[i] = clone(at(x, i))
    return twin


@noinline
def shallow(x: Boxed) -> Word:
    if isa(x, OBJECT):
        if not class_of(x)[FLAGS] & COPIED:
            return trap() if class_of(x)[FLAGS] & UNCOPIED else x
        made = new_instance(x.cls, class_of(x)[WORDS])
        for place in range(OBJECT_HEADER, class_of(x)[WORDS]):
            set_word(made, place, word_at(x, place))
        return made
    if not isa(x, CONTAINER) or isa(x, RANGE):
        return x
    if x & CLASSED:
        start = allocate(2)
        start[0] = word_at(x, -2)
        start[1] = word_at(x, -1)
    twin = copied(TUPLE, x, 0) if isa(x, TUPLE) else copy(x)
    return twin | x & (CLASSED | OWN_EQUALITY)


@noinline
def deep(x: Boxed, copies: Boxed, depth: Word) -> Word:
    """`copies` is a dict from each address to its copy."""
    if not isa(x, ADDRESSED) or isa(x, RANGE):
        return x
    key = member(copies, (x & POINTER) >> 3)
    known = lookup(copies, key, UNSET)
    if known != UNSET:
        return known
    if depth == MAX_NESTING or (isa(x, OBJECT) and class_of(x)[FLAGS] & METHOD):
        trap()
    twin = like(x, x, shallow(x))
    if twin == x:
        return x
    if not isa(x, TUPLE):  # which Python can't make before its items
        put(copies, key, twin)
    if isa(x, OBJECT):
        places = class_of(x)[PLACES]
        for i in range(places.size):
            word = word_at(x, places.data[i])
            if word != UNSET:
                set_word(twin, places.data[i], deep(within(x, word), copies, depth + 1))
        return twin
    if isa(x, DICT) and x & CLASSED and flags_of(word_at(x, -2)) & (COPIED | METHOD):
        trap()  # a defaultdict's factory is copied too
    if isa(x, DICT | SET | BAG):
        clear(twin)
    for i in range(x.size):
        if not isa(x, BAG) or count_at(x, i):
            fill(x, twin, i, member(x, deep(at(x, i), copies, depth + 1)), copies, depth)
    earlier = lookup(copies, key, twin)
    put(copies, key, earlier)
    return earlier


def fill(x: Boxed, twin: Boxed, i: Word, item: Boxed, copies: Boxed, depth: Word) -> Word:
    """Put the copy of a container's item, or of a dict's key, in its twin."""
    if isa(x, DICT):
        put(twin, item, deep(within(x, lookup(x, at(x, i), UNSET)), copies, depth + 1))
    elif isa(x, SET):
        set_add(twin, item)
    elif isa(x, BAG):
        bag_add(twin, item, count_at(x, i))
    else:
        twin.data[i] = item
