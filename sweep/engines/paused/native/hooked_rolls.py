"""Chance that the hook is told of, or decides, as `paused/hooked.py` defines it.

Most of these first roll on the stream in any case, which checks their arguments.
"""

from sweep.engines.kernels.shared_memory import BITS
from sweep.engines.native.library import rolls
from sweep.engines.native.library.bags import recount
from sweep.engines.native.library.dicts import lookup
from sweep.engines.native.library.machine import (
    Boxed,
    Word,
    at,
    fadd,
    fmul,
    fsub,
    isa,
    less_unsigned,
    member,
    noinline,
    shift_unsigned,
    to_float,
    trap,
    within,
)
from sweep.engines.native.library.memory import copied, count_at, insert_word, new
from sweep.engines.native.library.numbers import ONE, box, fit, real, whole
from sweep.engines.native.library.rolls import (
    EPSILON,
    MOST_SORTED,
    below,
    face_of,
    insert_face,
    next_word,
    sides_of,
    total_of,
)
from sweep.engines.native.words import BAG, DICT, INT, LIST, SET, UNSET
from sweep.engines.paused.game import (
    CAME,
    DEALT,
    FACES,
    HAND,
    LISTED,
    MOST_KINDS,
    NOTED,
    NUMBERS,
    ORDER,
    STREAM,
)
from sweep.engines.paused.hooked import FRACTIONS
from sweep.engines.paused.native.game_fields import game, watched
from sweep.engines.paused.native.native_sights import ask, hashed

_die, _pool, _roll, _roll_all = rolls.die, rolls.pool, rolls.roll, rolls.roll_all
_randint, _chance, _shuffle = rolls.randint, rolls.chance, rolls.shuffle
_draw, _draw_one = rolls.draw, rolls.draw_one


def is_noted() -> Word:
    return watched() and game.mode == NOTED


def is_dealt() -> Word:
    return watched() and game.mode == DEALT


def note(value: Word) -> Word:
    game.values[0] = value
    ask(CAME, 1)


def note_all(results: Word, source: Boxed) -> Word:
    for i in range(fitting(results.size)):
        result = results.data[i]
        game.values[i] = result if isa(source, INT) else hashed(member(source, result))
    ask(CAME, results.size)
    return results


def fitting(count: Word) -> Word:
    return count if count <= MOST_KINDS else trap()


def numbers(n: Word, first: Word, count: Word) -> Word:
    game.kinds = count
    game.values[0] = first & BITS
    ask(NUMBERS, n)


def face_value(sides: Boxed, position: Word) -> Word:
    if isa(sides, INT):
        return position + 1
    face = at(sides, position)
    return position if isa(face, LIST | DICT | SET | BAG) else hashed(face)


def faces(n: Word, sides: Boxed) -> Word:
    if isa(sides, INT):
        return numbers(n, 1, sides)
    for i in range(fitting(sides.size)):
        game.weights[i] = ONE
        if isa(sides, DICT):
            game.weights[i] = real(within(sides, lookup(sides, at(sides, i), UNSET)))
        if is_dealt():
            game.values[i] = face_value(sides, i)
    game.kinds = sides.size
    ask(FACES, n)


def die(sides: Boxed) -> Word:
    return _die(sides) if game.mode == STREAM else hooked_die(sides)


@noinline
def hooked_die(sides: Boxed) -> Word:
    if isa(sides, DICT):
        face = member(sides, _die(sides))
        if is_noted():
            note(hashed(face))
            return face
    else:
        position = below(sides_of(sides))
        if is_noted():
            note(face_value(sides, position))
            return face_of(sides, position)
    faces(1, sides)
    return face_of(sides, game.picks[0])


def pool(n: Boxed, sides: Boxed) -> Word:
    rolled = _pool(n, sides)
    return rolled if game.mode == STREAM else hooked_pool(rolled, sides)


@noinline
def hooked_pool(rolled: Word, sides: Boxed) -> Word:
    if is_noted():
        note_all(rolled, sides)
    elif rolled.size:
        faces(rolled.size, sides)
        for i in range(rolled.size):
            if isa(sides, INT):
                insert_word(rolled.data, i, game.picks[i] + 1)
            else:
                insert_face(rolled.data, i, sides, at(sides, game.picks[i]))
    return rolled


def roll(n: Boxed, sides: Boxed, highest: Boxed, lowest: Boxed) -> Word:
    if game.mode == STREAM:
        return _roll(n, sides, highest, lowest)
    return total_of(pool(n, sides), sides, highest, lowest)


def roll_all(n: Boxed, sides: Boxed) -> Word:
    if game.mode == STREAM:
        return _roll_all(n, sides)
    rolled, total = pool(n, sides), 0
    for i in range(rolled.size):
        total = fit(total + rolled.data[i])
    return total


def randint(a: Boxed, b: Boxed) -> Word:
    number = _randint(a, b)
    if is_noted():
        note(number & BITS)
    elif game.mode != STREAM:
        numbers(1, a, b - a + 1)
        number = a + game.picks[0]
    return number


def chance(p: Boxed) -> Word:
    happens = _chance(p)
    if is_noted():
        note(happens)
    elif game.mode != STREAM:
        game.weights[0], game.weights[1] = fsub(ONE, real(p)), real(p)
        game.values[0], game.values[1], game.kinds = 0, 1, 2
        ask(FACES, 1)
        happens = game.picks[0]
    return happens


def uniform() -> Word:
    number = shift_unsigned(next_word(), 11)
    if game.mode == LISTED:
        trap()
    if is_noted():
        note(number)
    elif is_dealt():
        numbers(1, 0, FRACTIONS)
        number = game.picks[0]
    return box(fmul(to_float(number), EPSILON))


def shuffle(items: Boxed) -> Word:
    return _shuffle(items) if game.mode == STREAM else hooked_shuffle(items)


@noinline
def hooked_shuffle(items: Boxed) -> Word:
    if is_noted():
        return note_all(_shuffle(items), items)
    before = copied(LIST, items, 0)
    for i in range(fitting(items.size)):
        first = i if is_dealt() else 0
        while items.data[first] != items.data[i]:
            first += 1
        game.weights[i] = 0
        game.weights[first] = fadd(game.weights[first], ONE)
        if is_dealt():
            game.values[i] = hashed(at(items, i))
    game.kinds = items.size
    ask(ORDER, items.size)
    for i in range(items.size):
        items.data[i] = before.data[game.picks[i]]
    return items


def draw_one(bag: Boxed) -> Word:
    return _draw_one(bag) if game.mode == STREAM else hooked_draw(bag, 1).data[0]


def draw(bag: Boxed, n: Boxed) -> Word:
    return _draw(bag, n) if game.mode == STREAM else hooked_draw(bag, n)


@noinline
def hooked_draw(bag: Boxed, n: Boxed) -> Word:
    if is_noted():
        return note_all(_draw(bag, n), bag)
    if not isa(bag, BAG) or not less_unsigned(whole(n), MOST_SORTED) or n > bag.total:
        trap()
    for i in range(bag.size):
        game.weights[i] = to_float(count_at(bag, i))
        if is_dealt() and count_at(bag, i):
            game.values[i] = hashed(at(bag, i))
    game.kinds = bag.size
    ask(HAND, n)
    dealt = new(LIST, n)
    dealt.size = n
    for i in range(n):
        insert_word(dealt.data, i, game.picks[i])
    for i in range(n):
        recount(bag, dealt.data[i], -1)
        dealt.data[i] = bag.data[dealt.data[i]]
    return dealt


INSTEAD = {
    getattr(rolls, one.__name__): one
    for one in (die, pool, roll, roll_all, randint, chance, uniform, shuffle, draw_one, draw)
}
