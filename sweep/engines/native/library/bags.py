"""Sets and bags. A bag keeps a token whose count falls to 0, as it will often come back."""

from sweep.chance.caps import MAX_ITEMS
from sweep.engines.native.library.comparing import (
    SHORT,
    are_alike,
    find_token,
    holds_at,
    token_position,
)
from sweep.engines.native.library.dicts import lookup
from sweep.engines.native.library.lists import occurrences
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    at,
    isa,
    may_be,
    may_hold,
    noinline,
    trap,
    within,
)
from sweep.engines.native.library.memory import (
    FIRST_ROOM,
    copied,
    count_at,
    insert_at,
    insert_word,
    new,
    push,
    start_of,
)
from sweep.engines.native.library.numbers import whole
from sweep.engines.native.words import ANY, BAG, DICT, LIST, PLAIN, SET, UNSET

# Adding a token takes time in proportion to the distinct ones, so Python is quicker beyond this.
MOST_KINDS = 20_000


@noinline
def add_kind(tokens: Word, position: Word, token: Word) -> Word:
    if tokens.size == MOST_KINDS:
        trap()
    insert_at(tokens, position, token)


@noinline
def set_add(tokens: Boxed, token: Boxed) -> Word:
    if not may_be(token, ANY ^ PLAIN) and not may_hold(tokens, ANY ^ PLAIN) and tokens.size < SHORT:
        if not occurrences(tokens, token):
            push(tokens, token)
            insert_word(tokens.data, tokens.size - 1, token)
        return 0
    position = token_position(tokens, token)
    if not holds_at(tokens, position, token):
        add_kind(tokens, position, token)


@noinline
def sifted(a: Boxed, b: Boxed, keep_shared: Static) -> Word:
    """The members of one set that are in another, or that are not."""
    kept = new(SET, a.size)
    for i in range(a.size):
        if (find_token(b, at(a, i)) >= 0) == keep_shared:
            push(kept, at(a, i))
    return kept


def new_bag() -> Word:
    bag = new(BAG, FIRST_ROOM)
    bag.ends = new(LIST, FIRST_ROOM)
    bag.total = 0
    bag.packed = -1
    return bag


@noinline
def copy_bag(bag: Word) -> Word:
    twin = copied(BAG, bag, 0)
    twin.ends = copied(LIST, bag.ends, FIRST_ROOM)
    twin.packed = bag.packed
    twin.total = bag.total
    return twin


def recount(bag: Word, position: Word, change: Word) -> Word:
    ends = bag.ends.data
    for i in range(bag.size):
        ends[i] += change * (i >= position)
    bag.total += change
    bag.packed = -1
    if bag.total > MAX_ITEMS:
        trap()


@noinline
def bag_add(bag: Boxed, token: Boxed, n: Word) -> Word:
    if n < 0:
        trap()
    position = token_position(bag, token)
    if not holds_at(bag, position, token):
        insert_at(bag.ends, position, start_of(bag, position))
        add_kind(bag, position, token)
    elif at(bag, position) != token and count_at(bag, position) == 0:
        bag.data[position] = token  # the 2 that was here has gone, and this may be 2.0
    elif at(bag, position) != token and not are_alike(at(bag, position), token, 0):
        trap()
    recount(bag, position, n)


def take(bag: Word, rank: Word) -> Word:
    """Remove the token of this rank in token order, and give its kind's position."""
    ends, position = bag.ends.data, 0
    for i in range(bag.size):
        beyond = ends[i] > rank
        ends[i] -= beyond
        position += 1 - beyond
    bag.total -= 1
    bag.packed = -1
    return position


@noinline
def tokens_of(bag: Word) -> Word:
    tokens = new(LIST, bag.total)
    tokens.size = bag.total
    for i in range(bag.size):
        for rank in range(start_of(bag, i), bag.ends.data[i]):
            tokens.data[rank] = bag.data[i]
    return tokens


@noinline
def pour(bag: Boxed, tokens: Boxed) -> Word:
    """Add the items of a container's array, or a dict's counts of its keys."""
    for i in range(tokens.size):
        token = at(tokens, i)
        n = whole(within(tokens, lookup(tokens, token, UNSET))) if isa(tokens, DICT) else 1
        bag_add(bag, token, n)
    if is_small(bag):
        bag.packed = pack(bag)
    return bag


def is_small(bag: Word) -> Word:
    return bag.size <= 8 and bag.total < 128


@noinline
def pack(bag: Word) -> Word:
    packed = 0
    for i in range(bag.size - 1, -1, -1):
        packed = packed << 8 | bag.ends.data[i]
    return packed
