"""The stream and the chance functions. They spend it exactly as `sweep.chance` does."""

import struct

from sweep.chance.caps import MAX_DICE
from sweep.chance.dice import HANDFUL_SPAN, MAX_SIDES
from sweep.chance.stream import GAMMA, MIX_1, MIX_2
from sweep.engines.native.library.bags import is_small, pack, take
from sweep.engines.native.library.comparing import check_token, precedes
from sweep.engines.native.library.dicts import lookup
from sweep.engines.native.library.lists import only_sequence
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    at,
    ctx,
    fadd,
    fdiv,
    fill_from,
    fless,
    fless_equal,
    fmul,
    high_product,
    isa,
    less_unsigned,
    low_product,
    member,
    noinline,
    pick,
    shift_unsigned,
    spread_bytes,
    to_float,
    trap,
    within,
)
from sweep.engines.native.library.memory import allocate, insert_word, new
from sweep.engines.native.library.numbers import ONE, box, fit, plus, product, real, whole
from sweep.engines.native.words import BAG, DICT, INT, LIST, NONE, NUMBER, UNSET

(EPSILON,) = struct.unpack("q", struct.pack("d", 2.0**-53))
EACH_BYTE = 0x0101010101010101
MOST_SORTED = 5000  # dice and tokens are sorted as they come, which is quadratic


def mix(z: Word) -> Word:
    z = (z ^ shift_unsigned(z, 30)) * MIX_1
    z = (z ^ shift_unsigned(z, 27)) * MIX_2
    return z ^ shift_unsigned(z, 31)


def next_word() -> Word:
    ctx.state += GAMMA
    return mix(ctx.state)


def fair_word(n: Word) -> Word:
    word = next_word()
    if less_unsigned(low_product(word, n), n):  # n times in 2**64, it may have to be rejected
        trap()
    return word


def below(n: Word) -> Word:
    return high_product(fair_word(n), n)


def sides_of(sides: Boxed) -> Word:
    count = sides if isa(sides, INT) else only_sequence(sides).size
    return count if count > 0 else trap()


def face_of(sides: Boxed, digit: Word) -> Word:
    return digit + 1 if isa(sides, INT) else at(sides, digit)


def die(sides: Boxed) -> Word:
    return weighted(sides) if isa(sides, DICT) else face_of(sides, below(sides_of(sides)))


@noinline
def weighted(weights: Boxed) -> Word:
    top, total = ctx.top, 0
    shares = allocate(weights.size)
    for i in range(weights.size):
        weight = real(within(weights, lookup(weights, at(weights, i), UNSET)))
        if not (fless_equal(0, weight) and fless_equal(weight, to_float(MAX_SIDES))):
            trap()
        total = fadd(total, weight)
        shares[i] = fdiv(weight, total) if fless(0, weight) else UNSET
    ctx.top = top
    for i in range(weights.size - 1, -1, -1):
        if shares[i] != UNSET and fless(fraction(), shares[i]):
            return weights.data[i]
    return trap()


def randint(a: Boxed, b: Boxed) -> Word:
    return a + below(b - a + 1) if whole(a) <= whole(b) else trap()


def chance(p: Boxed) -> Word:
    if not (fless_equal(0, real(p)) and fless_equal(real(p), ONE)):
        trap()
    return fless(fraction(), real(p))


def fraction() -> Word:
    return fmul(to_float(shift_unsigned(next_word(), 11)), EPSILON)


def uniform() -> Word:
    return box(fraction())


def handful(left: Word, sides: Word) -> Word:
    """Start the next handful of dice: gives how many, and leaves their word in `ctx.dice`."""
    span, dice = sides, 1
    if sides <= 1 << 16:
        while dice < left and span * sides <= HANDFUL_SPAN:
            span *= sides
            dice += 1
    ctx.dice = fair_word(span)
    return dice


def next_digit(sides: Word) -> Word:
    # Multiplying peels off the digits of below(span), highest first, with no division.
    word = ctx.dice
    ctx.dice = word * sides
    return high_product(word, sides)


def pool(n: Boxed, sides: Boxed) -> Word:
    if not less_unsigned(whole(n), MOST_SORTED):
        trap()
    rolled, done = new(LIST, n), 0
    rolled.size = n
    if isa(sides, DICT):
        for i in range(n):
            insert_face(rolled.data, i, sides, member(sides, weighted(sides)))
        return rolled
    count = sides_of(sides)
    while done < n:
        for _ in range(handful(n - done, count)):
            if isa(sides, INT):
                insert_word(rolled.data, done, next_digit(count) + 1)
            else:
                insert_face(rolled.data, done, sides, at(sides, next_digit(count)))
            done += 1
    return rolled


def insert_face(data: Word, size: Word, sides: Boxed, face: Boxed) -> Word:
    check_token(face, 0)
    while size and precedes(face, member(sides, data[size - 1])):
        data[size] = data[size - 1]
        size -= 1
    data[size] = face


def roll_all(n: Boxed, sides: Boxed) -> Word:
    """The sum of n numbered dice."""
    if not less_unsigned(whole(n), MAX_DICE + 1):
        trap()
    product(n, sides_of(sides))
    total, left = n, n
    while left:
        dice = handful(left, sides)
        for _ in range(dice):
            total += next_digit(sides)
        left -= dice
    return total


@noinline
def roll(n: Boxed, sides: Boxed, highest: Boxed, lowest: Boxed) -> Word:
    return total_of(pool(n, sides), sides, highest, lowest)


def total_of(rolled: Word, sides: Boxed, highest: Boxed, lowest: Boxed) -> Word:
    n = rolled.size
    if not isa(sides, INT):
        for i in range(sides.size):
            if not isa(at(sides, i), NUMBER):
                trap()
    first, last = 0, n
    if not isa(highest, NONE):
        if whole(highest) < 0 or not isa(lowest, NONE):
            trap()
        first = pick(highest < n, n - highest, 0)
    elif not isa(lowest, NONE):
        last = pick(lowest < n, lowest, n) if whole(lowest) >= 0 else trap()
    total = 0
    for i in range(first, last):
        if isa(sides, INT):
            total = fit(total + rolled.data[i])
        else:
            total = plus(total, member(sides, rolled.data[i]))
    return total


def roll_from(totals: Word, ways: Static) -> Word:
    """One handful, from a table of its total for each way that the dice can fall."""
    return totals.data[below(ways)]


@noinline
def shuffle(items: Word) -> Word:
    data = items.data
    for last in range(items.size - 1, 0, -1):
        other = below(last + 1)
        data[last], data[other] = data[other], data[last]
    return items


def draw_one(bag: Boxed) -> Word:
    if not isa(bag, BAG) or bag.total == 0:
        trap()
    return bag.data[take(bag, below(bag.total))]


def draw(bag: Boxed, n: Boxed) -> Word:
    if not isa(bag, BAG) or not less_unsigned(whole(n), MOST_SORTED) or n > bag.total:
        trap()
    drawn = new(LIST, pick(n < 8, 8, n))
    drawn.size = n
    if bag.packed >= 0 or is_small(bag):
        draw_packed(bag, n, drawn.data)
    else:
        draw_any(bag, n, drawn.data)
    return drawn


@noinline
def draw_any(bag: Word, n: Word, drawn: Word) -> Word:
    for i in range(n):
        insert_word(drawn, i, take(bag, below(bag.total)))
    for i in range(n):
        drawn[i] = bag.data[drawn[i]]


def draw_packed(bag: Word, n: Word, drawn: Word) -> Word:
    """As `draw_any`, for a small bag: its running counts fit one word, at a byte each."""
    total, packed = bag.total, bag.packed if bag.packed >= 0 else pack(bag)
    before, biased = packed, packed + 127 * EACH_BYTE
    for left in range(total, total - n, -1):  # `bytes_above`, with its constant added once
        biased -= ((biased - below(left) * EACH_BYTE) >> 7) & EACH_BYTE
    packed = biased - 127 * EACH_BYTE
    gone = before - packed  # the running counts of the tokens drawn
    if n <= 8:
        # Written whole, as a processor stalls on reading whole what was just written word by word.
        tokens, starts = bag.data, gone << 8
        for i in range(bag.size):
            fill_from(drawn, starts & 255, tokens[i])
            starts >>= 8
    else:
        for i in range(n):
            drawn[i] = bag.data[bag.size - shift_unsigned(bytes_above(gone, i) * EACH_BYTE, 56)]
    spread_bytes(bag.ends.data, packed)  # it always has room for 8
    bag.packed = packed
    bag.total = total - n


def bytes_above(packed: Word, rank: Word) -> Word:
    """A 1 in each byte that exceeds `rank`, where all are below 128."""
    return ((packed + (127 - rank) * EACH_BYTE) >> 7) & EACH_BYTE
