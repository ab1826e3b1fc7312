"""Equality, Python's `<`, token order and hashing, for values of any kind."""

from sweep.chance.stream import GAMMA
from sweep.engines.native.library.classed import (
    COMPARED,
    FLAGS,
    ORDERED,
    PLACES,
    attribute,
    class_number,
    class_of,
    flags_of,
    likeness,
    plain,
    require_all,
)
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    at,
    fabs,
    fequal,
    fless,
    fless_equal,
    isa,
    may_be,
    may_hold,
    member,
    noinline,
    pick,
    shift_unsigned,
    to_float,
    to_int,
    trap,
    within,
)
from sweep.engines.native.library.memory import count_at, deeper, word_at
from sweep.engines.native.library.numbers import real
from sweep.engines.native.library.structs import STRUCT_HEADER, is_struct, place_of
from sweep.engines.native.words import (
    ADDRESSED,
    BAG,
    CONTAINER,
    DICT,
    FIXED,
    FLOAT,
    HASHABLE,
    INSTANCE,
    INT,
    INT_LIMIT,
    LIST,
    LOOSE,
    METHOD,
    MIXED,
    NONE_WORD,
    NUMBER,
    OBJECT,
    OWN_EQUALITY,
    OWN_TRUTH,
    PLAIN,
    RANGE,
    SET,
    STR,
    TUPLE,
    UNREAD,
    UNSET,
)

HASH_FACTOR = 1_000_003
LONGEST_PROBE = 1000
SHORT = 32  # up to here, a pass over all beats a search


def truth(x: Boxed) -> Word:
    if isa(x, INT):
        return x != 0
    if isa(x, FLOAT):
        return not fequal(real(x), 0)
    if isa(x, BAG):
        return x.total != 0
    if isa(x, CONTAINER):
        return x.size != 0
    if isa(x, OBJECT | UNREAD):
        return trap() if isa(x, UNREAD) or class_of(x)[FLAGS] & OWN_TRUTH else 1
    return isa(x, STR) and x & (INT_LIMIT - 1) != 0  # the empty string is number 0


def equal(a: Boxed, b: Boxed, weight: Word) -> Word:
    if (may_be(a, FLOAT) or may_be(b, FLOAT)) and isa(a, NUMBER) and isa(b, NUMBER):
        return fequal(real(a), real(b))
    if isa(a, CONTAINER) and isa(b, CONTAINER) and a != b and a >> 48 == b >> 48:
        return equal_contents(a, b, deeper(weight, a.size))
    if isa(a, OBJECT) and isa(b, OBJECT) and a != b and a.cls == b.cls:
        return 0 if a.hash and b.hash and a.hash != b.hash else equal_instances(a, b, weight)
    if isa(a, UNREAD) or isa(b, UNREAD):
        trap()
    if likeness(a) | likeness(b):
        return a == b or equal_unlike(a, b)
    return a == b


@noinline
def equal_unlike(a: Boxed, b: Boxed) -> Word:
    both = isa(a, ADDRESSED) and isa(b, ADDRESSED)
    if isa(a, FLOAT) or isa(b, FLOAT) or (both and (flags_of(a) | flags_of(b)) & LOOSE):
        trap()
    return plain(a) == plain(b)


@noinline
def are_alike(a: Boxed, b: Boxed, weight: Word) -> Word:
    """Whether one of two equal tokens can surely stand in for the other."""
    if a == b or not (isa(a, ADDRESSED) or isa(b, ADDRESSED)):
        return equal(a, b, weight)
    if class_number(a) != class_number(b):
        return 0
    if isa(a, TUPLE) and isa(b, TUPLE) and a.size == b.size:
        for i in range(a.size):
            if not are_alike(at(a, i), at(b, i), deeper(weight, a.size)):
                return 0
        return 1
    if not (isa(a, OBJECT) and flags_of(a) & FIXED):
        return 0
    places = class_of(a)[PLACES]
    for i in range(places.size):
        ours, theirs = word_at(a, places.data[i]), word_at(b, places.data[i])
        if ours != theirs and (ours == UNSET or theirs == UNSET):
            return 0
        if ours != theirs and not are_alike(
            within(a, ours), within(b, theirs), deeper(weight, places.size)
        ):
            return 0
    return 1


@noinline
def equal_instances(a: Boxed, b: Boxed, weight: Word) -> Word:
    places = class_of(a)[COMPARED]
    if places == NONE_WORD:
        return 0
    if class_of(a)[FLAGS] & METHOD:
        return attribute(a, places, 0) == attribute(b, places, 0)
    inside = deeper(weight, places.size)
    require_all(a, places)
    require_all(b, places)
    for i in range(places.size):
        if not equal(
            within(a, attribute(a, places, i)), within(b, attribute(b, places, i)), inside
        ):
            return 0
    return 1


@noinline
def equal_contents(a: Boxed, b: Boxed, weight: Word) -> Word:
    if isa(a, BAG) and isa(b, BAG):
        return a.total == b.total and equal_counts(a, b)
    if isa(a, LIST) and (a ^ b) & OWN_EQUALITY:
        return 0
    if isa(a, DICT) and a & b & OWN_EQUALITY:
        return counts_agree(a, b, weight) and counts_agree(b, a, weight)
    if a.size != b.size:
        return 0
    if isa(a, DICT) and is_struct(a) and a.layout == b.layout:
        for i in range(STRUCT_HEADER, a.layout[0]):
            ours, theirs = word_at(a, i), word_at(b, i)
            if ours == UNSET or theirs == UNSET:
                if ours != theirs:
                    return 0
            elif not equal(within(a, ours), within(b, theirs), weight):
                return 0
        return 1
    for i in range(a.size):
        if isa(a, DICT):
            found = value_of(b, at(a, i), weight)
            if found == UNSET:
                return 0
            if not equal(within(a, value_of(a, at(a, i), weight)), within(b, found), weight):
                return 0
        elif not equal(at(a, i), at(b, i), weight):
            return 0
    return 1


@noinline
def counts_agree(a: Boxed, b: Boxed, weight: Word) -> Word:
    """Whether one Counter has the other's count of each of its own keys."""
    for i in range(a.size):
        theirs = value_of(b, at(a, i), weight)
        ours = within(a, value_of(a, at(a, i), weight))
        if not (equal(ours, 0, 0) if theirs == UNSET else equal(ours, within(b, theirs), weight)):
            return 0
    return 1


def equal_counts(a: Boxed, b: Boxed) -> Word:
    for i in range(a.size):
        if count_at(a, i) != count_at(b, find_token(b, at(a, i))):
            return 0
    return 1


def less(a: Boxed, b: Boxed, or_equal: Static, weight: Word) -> Word:
    if (isa(a, INT) and isa(b, INT)) or (isa(a, STR) and isa(b, STR)):
        return a <= b if or_equal else a < b
    if isa(a, LIST | TUPLE | SET) and isa(b, LIST | TUPLE | SET):
        return less_contents(a, b, or_equal, weight) if a >> 48 == b >> 48 else trap()
    if isa(a, OBJECT) and isa(b, OBJECT):
        return less_instances(a, b, or_equal, weight)
    return fless_equal(real(a), real(b)) if or_equal else fless(real(a), real(b))


@noinline
def less_instances(a: Boxed, b: Boxed, or_equal: Static, weight: Word) -> Word:
    places = class_of(a)[ORDERED]
    if places == NONE_WORD or a.cls != b.cls:
        trap()
    inside = deeper(weight, places.size)
    require_all(a, places)
    require_all(b, places)
    for i in range(places.size):
        ours, theirs = within(a, attribute(a, places, i)), within(b, attribute(b, places, i))
        if not equal(ours, theirs, inside):
            return less(ours, theirs, or_equal, inside)
    return or_equal


@noinline
def less_contents(a: Boxed, b: Boxed, or_equal: Static, weight: Word) -> Word:
    inside = deeper(weight, a.size)
    if isa(a, SET):
        if weight:  # in a sort or a list: subsets are no total order, so the algorithm would show
            trap()
        for i in range(a.size):
            if find_token(b, at(a, i)) < 0:
                return 0
    else:
        for i in range(a.size if a.size < b.size else b.size):
            if not equal(at(a, i), at(b, i), inside):
                return less(at(a, i), at(b, i), or_equal, inside)
    return a.size < b.size + or_equal


def check_token(x: Boxed, weight: Word) -> Word:
    if isa(x, TUPLE):
        inside = deeper(weight, x.size)
        if may_hold(x, ADDRESSED | UNREAD):
            check_items(x, inside)
    elif isa(x, OBJECT):
        check_instance(x, weight)
    elif isa(x, CONTAINER | UNREAD):
        trap()


@noinline
def check_instance(x: Boxed, weight: Word) -> Word:
    places = class_of(x)[COMPARED]
    if class_of(x)[FLAGS] & (HASHABLE | INSTANCE) != HASHABLE | INSTANCE:
        trap()
    if places != NONE_WORD:
        for i in range(places.size):
            check_token(within(x, attribute(x, places, i)), deeper(weight, places.size))


@noinline
def check_items(x: Boxed, weight: Word) -> Word:
    for i in range(x.size):
        check_token(at(x, i), weight)


def precedes(a: Boxed, b: Boxed) -> Word:
    """Token order, for checked tokens."""
    if isa(a, TUPLE) and isa(b, TUPLE):
        return tuple_precedes(a, b)
    if (likeness(a) | likeness(b)) & MIXED and class_number(a) != class_number(b):
        trap()
    if isa(a, OBJECT) and isa(b, OBJECT):
        return instance_precedes(a, b)
    if (may_be(a, FLOAT) or may_be(b, FLOAT)) and isa(a, NUMBER) and isa(b, NUMBER):
        return fless(real(a), real(b))
    return a < b  # any number's word is below any other kind's


@noinline
def instance_precedes(a: Boxed, b: Boxed) -> Word:
    places = class_of(a)[COMPARED]
    if a.cls != b.cls:
        return a.cls < b.cls
    if places == NONE_WORD:
        return a < b  # the arena gives out addresses in order
    for i in range(places.size):
        ours, theirs = within(a, attribute(a, places, i)), within(b, attribute(b, places, i))
        if not equal(ours, theirs, 0):
            return precedes(ours, theirs)
    return 0


@noinline
def tuple_precedes(a: Boxed, b: Boxed) -> Word:
    for i in range(a.size if a.size < b.size else b.size):
        if not equal(at(a, i), at(b, i), 0):
            return precedes(at(a, i), at(b, i))
    return a.size < b.size


def token_position(tokens: Boxed, token: Boxed) -> Word:
    """How many of a set's or a bag's distinct tokens come before this one."""
    check_token(token, 0)
    if may_hold(tokens, FLOAT | TUPLE | OBJECT) or tokens.size > SHORT:
        return bisect(tokens, token)
    before = 0
    for i in range(tokens.size):
        before += precedes(at(tokens, i), token)
    return before


@noinline
def bisect(tokens: Boxed, token: Boxed) -> Word:
    low, high = 0, tokens.size
    while low < high:
        middle = (low + high) >> 1
        if precedes(at(tokens, middle), token):
            low = middle + 1
        else:
            high = middle
    return low


def holds_at(tokens: Boxed, position: Word, token: Boxed) -> Word:
    return position < tokens.size and equal(at(tokens, position), token, 0)


def find_token(tokens: Boxed, token: Boxed) -> Word:
    position = token_position(tokens, token)
    return position if holds_at(tokens, position, token) else -1


def hash_of(x: Boxed, weight: Word) -> Word:
    """Equal for equal keys. `Image` computes the same for the dicts that it lays out."""
    if isa(x, OBJECT):
        return x.hash if x.hash else hash_instance(x, weight)
    return x if isa(x, PLAIN) else hash_of_other(x, weight)


@noinline
def hash_instance(x: Boxed, weight: Word) -> Word:
    """It is kept, as what it depends on can't change."""
    places, flags, mixed = class_of(x)[COMPARED], class_of(x)[FLAGS], x
    if not flags & HASHABLE:
        trap()
    if likeness(x) & MIXED:
        return plain(x)
    if flags & METHOD:
        mixed = attribute(x, places, 0)
    elif places != NONE_WORD:
        mixed = x.cls
        for i in range(places.size):
            part = hash_of(within(x, attribute(x, places, i)), deeper(weight, places.size))
            mixed = mixed * HASH_FACTOR + part
    x.hash = shift_unsigned(mixed * GAMMA, 32) | 1 << 32
    return x.hash


@noinline
def hash_of_other(x: Boxed, weight: Word) -> Word:
    if isa(x, TUPLE):
        mixed = 0
        for i in range(x.size):
            mixed = mixed * HASH_FACTOR + hash_of(at(x, i), deeper(weight, x.size))
        return mixed
    if isa(x, LIST | RANGE | DICT | SET | BAG):
        trap()
    bits = real(x)
    if not fless(to_float(INT_LIMIT), fabs(bits)) and fequal(bits, to_float(to_int(bits))):
        return to_int(bits)
    return bits + shift_unsigned(bits, 42)


@noinline
def slot_of(table: Boxed, key: Boxed, weight: Word) -> Word:
    """The address of the dict's slot that holds this key, or of the empty one where it would go."""
    home = hash_of(key, weight)
    for probe in range(LONGEST_PROBE):
        slot = table.slots + 16 * ((home + probe) & table.mask)
        if slot.key == key or slot.key == UNSET:
            return slot
        other = member(table, slot.key)
        if (not isa(other, OBJECT) or other.hash == home or not other.hash) and equal(
            other, key, weight
        ):
            return slot
    return trap()


def value_of(table: Boxed, key: Boxed, weight: Word) -> Word:
    """A dict's value for this key, or UNSET."""
    if is_struct(table):
        if isa(key, STR) or (likeness(key) & MIXED and isa(within(key, plain(key)), STR)):
            place = place_of(table, plain(key))
            return word_at(table, place) if place else UNSET
        hash_of(key, weight)  # which traps on what can be no key
        return UNSET
    slot = slot_of(table, key, weight)
    return pick(slot.key == UNSET, UNSET, slot.value)
