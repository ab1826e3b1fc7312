"""What seats see and are offered, as `paused/sights.py` and `python_game.py` define."""

from sweep.chance.caps import MAX_NESTING
from sweep.engines.kernels.shared_memory import BITS, blend
from sweep.engines.native.library.classed import FLAGS, PLACES, class_of
from sweep.engines.native.library.comparing import truth
from sweep.engines.native.library.dicts import lookup
from sweep.engines.native.library.lists import find
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    at,
    ctx,
    fabs,
    fequal,
    fless,
    isa,
    less_unsigned,
    noinline,
    pick,
    to_float,
    to_int,
    trap,
    within,
)
from sweep.engines.native.library.memory import allocate, count_at, insert_word, push, word_at
from sweep.engines.native.library.numbers import finite, real, whole
from sweep.engines.native.library.rolls import below
from sweep.engines.native.words import (
    ADDRESS,
    BAG,
    DICT,
    FLOAT,
    INSTANCE,
    INT,
    INT_LIMIT,
    LIST,
    NONE,
    OBJECT,
    SEQUENCE,
    STR,
    TUPLE,
    UNREAD,
    UNSET,
)
from sweep.engines.paused.game import MOST_KINDS, PUBLIC, SEATS, SHOWN, Game
from sweep.engines.paused.native.game_fields import TOKEN, VIEW, face_down, game, hook_call
from sweep.engines.paused.python_game import CALL_FACTOR, CALL_MASK
from sweep.engines.paused.sights import (
    AS_DEALT,
    AS_OPTION,
    CHOICE,
    ENTRIES,
    FRACTION,
    IN_CAST,
    IN_FULL,
    ITEMS,
    MET,
    NOTHING,
    OF_CLASS,
    POSITION_BITS,
    REPEAT,
)

HOOK = Game.offsets["hook"]
MOST_OPENED, MOST_LABELS = 1 << 10, 1 << 12


def ask(what: Word, count: Word) -> Word:
    if hook_call(ctx.game[HOOK], ctx.game[HOOK + 1], ctx.game, what, count) <= 0:
        trap()


def fold(seat: Word, sight: Word) -> Word:
    game.seen[seat] = blend(
        game.seen[seat], sight if seat == PUBLIC else blend(game.seen[PUBLIC], sight)
    )


def show(seat: Word, sight: Word) -> Word:
    fold(seat, sight)
    if game.viewer >= 0 and (seat == game.viewer or seat == PUBLIC):
        ask(SHOWN, ctx.parts)


def begin_look(seat: Word, how: Word) -> Word:
    ctx.looker, ctx.how, ctx.opened = seat, how, 0
    ctx.parts = 0 if game.viewer >= 0 and how != AS_DEALT else -1


def part(found: Word) -> Word:
    """`ctx.parts` is -1 where nobody needs them."""
    if ctx.parts >= 0:
        if ctx.parts == MOST_KINDS:
            trap()
        game.values[ctx.parts] = found
        ctx.parts += 1
    return found


def look(x: Boxed, depth: Word) -> Word:
    if isa(x, INT):
        return part(x & BITS)
    if isa(x, STR):
        return part(ctx.text_hashes[x & ADDRESS])
    return part(look_into(x, depth + 1))


@noinline
def look_into(x: Boxed, depth: Word) -> Word:
    if depth > MAX_NESTING or isa(x, UNREAD) or ctx.step_limit < 0:
        trap()
    if isa(x, NONE):
        return NOTHING
    if isa(x, FLOAT):
        bits = real(x)
        if fless(fabs(bits), to_float(INT_LIMIT)) and fequal(bits, to_float(to_int(bits))):
            return to_int(bits) & BITS
        return blend(FRACTION + (bits < 0), bits & BITS)
    if isa(x, OBJECT):
        return look_at_instance(x, depth)
    if isa(x, DICT):
        return look_at_dict(x, depth)
    found = ITEMS
    for i in range(x.size):
        for _ in range(count_at(x, i) if isa(x, BAG) else 1):
            found = blend(found, look(at(x, i), depth))
    return found


def hashed(x: Boxed) -> Word:
    """The value by which the hook knows a result of chance."""
    if isa(x, INT):
        return x & BITS
    looker, how, opened, parts, first = ctx.looker, ctx.how, ctx.opened, ctx.parts, ctx.first_opened
    ctx.how, ctx.first_opened, ctx.parts = AS_DEALT, opened, -1
    found = look(x, 0)
    ctx.looker, ctx.how, ctx.opened, ctx.parts, ctx.first_opened = looker, how, opened, parts, first
    return found


def look_at_dict(x: Boxed, depth: Word) -> Word:
    if x.size > MOST_LABELS:
        trap()
    order, found = allocate(x.size), ENTRIES
    for i in range(x.size):
        insert_word(order, i, blend(0, hashed(at(x, i))) >> POSITION_BITS << POSITION_BITS | i)
    for i in range(x.size):
        key = at(x, order[i] & (1 << POSITION_BITS) - 1)
        found = blend(found, look(key, depth))
        found = blend(found, look(within(x, lookup(x, key, UNSET)), depth))
    return found


def look_at_instance(x: Boxed, depth: Word) -> Word:
    found = blend(OF_CLASS, x.cls)
    if not class_of(x)[FLAGS] & INSTANCE:
        return found
    if ctx.how == IN_FULL and ctx.traits.data[x.cls] & VIEW:
        trap()
    if not ctx.traits.data[x.cls] & TOKEN:
        label = label_of(x)
        if label and ctx.how != IN_FULL:
            return label
        if label:
            found = part(label)
        for i in range(ctx.first_opened, ctx.opened):
            if ctx.held[i] == x:
                return found
        if ctx.opened == MOST_OPENED:
            trap()
        ctx.held[ctx.opened] = x
        ctx.opened += 1
    places = class_of(x)[PLACES]
    for i in range(places.size):
        if word_at(x, places.data[i]) != UNSET:
            found = blend(found, look(within(x, word_at(x, places.data[i])), depth))
    return found


@noinline
def label_of(x: Word) -> Word:
    cast, met, seat = ctx.cast, ctx.met, ctx.looker
    for i in range(cast.size):
        if cast.data[i] == x:
            return blend(IN_CAST, i)
    if ctx.how == AS_DEALT:
        return 0
    for i in range(0, met.size, 2):
        if met.data[i + 1] == x and (met.data[i] == seat or seat == PUBLIC):
            label = met_label(met.data[i], i)
            if seat != PUBLIC:
                return label
            fold(met.data[i], label)
            if met.data[i] == game.viewer:
                part(label)
    if seat != PUBLIC:
        push(met, seat)
        push(met, x)
        return met_label(seat, met.size - 2)
    push(cast, x)
    return blend(IN_CAST, cast.size - 1)


def met_label(seat: Word, before: Word) -> Word:
    count = 0
    for i in range(0, before, 2):
        count += ctx.met.data[i] == seat
    return blend(MET, count)


def seat_of(seat: Boxed) -> Word:
    return seat if less_unsigned(whole(seat), SEATS if face_down() else 1 << 30) else trap()


def offer_decide(items: Boxed, seat: Boxed, secret: Boxed) -> Word:
    offer(items, seat_of(seat), -1, -1, truth(secret))


def offer_think(items: Boxed, seat: Boxed, games: Boxed, hunch: Boxed, secret: Boxed) -> Word:
    guess = find(items, hunch)
    if not less_unsigned(whole(games), 1 << 46) or (guess < 0 and not isa(hunch, NONE)):
        trap()
    offer(items, seat_of(seat), games, pick(guess < 0, -1, guess), truth(secret))


def offer(items: Boxed, seat: Word, games: Word, hunch: Word, secret: Word) -> Word:
    if items.size == 0:
        trap()
    ctx.offered = items
    game.seat, game.options, game.games = seat, items.size, games
    game.hunch, game.secret = hunch, secret
    if face_down() and not game.beyond:
        label_options(items, seat)


@noinline
def label_options(items: Boxed, seat: Word) -> Word:
    if items.size > MOST_LABELS:
        trap()
    begin_look(seat, AS_OPTION)
    ctx.parts, total = -1, 0
    for i in range(items.size):
        label, earlier = look(at(items, i), 0), 0
        while earlier < i:
            earlier += 1
            if game.labels[earlier - 1] == label:
                label, earlier = blend(label, REPEAT), 0
        game.labels[i] = label
        total += blend(0, label)
        if seat == game.viewer:
            insert_word(game.values, i, label)
    ctx.parts = items.size
    show(seat, total & BITS)


def taken(items: Boxed) -> Word:
    option = ctx.option
    if option < 0 or game.beyond:
        option = game.hunch if game.hunch >= 0 else below(items.size)
    game.taken = option
    if not game.beyond:
        if face_down():
            show_choice(at(items, option), option)
        else:
            fold(PUBLIC, option)
    return items.data[option]


@noinline
def show_choice(item: Boxed, option: Word) -> Word:
    fold(game.seat, game.labels[option])
    if not game.secret:
        begin_look(PUBLIC, AS_OPTION)
        who = part(blend(CHOICE, game.seat))
        show(PUBLIC, blend(who, look(item, 0)))


def reveal(value: Boxed, to: Boxed, line: Static) -> Word:
    if isa(to, NONE):
        return reveal_to(value, PUBLIC)
    if isa(to, INT):
        return reveal_to(value, named(to, line))
    if not isa(to, SEQUENCE):
        trap()
    seats = 0
    for i in range(to.size):
        seats |= 1 << (named(at(to, i), line) & 63)
    for seat in range(SEATS if face_down() else 0):
        if seats >> seat & 1:
            reveal_to(value, seat)


def named(seat: Boxed, line: Static) -> Word:
    seat_of(seat)
    if face_down():
        game.shown |= 1 << seat
        if seat > game.shown_to:
            game.shown_to, game.shown_at = seat, line
    return seat


def reveal_to(value: Boxed, seat: Word) -> Word:
    if face_down() and not game.beyond:
        begin_look(seat, IN_FULL)
        show(seat, look(value, 0))


def end(aim: Boxed) -> Word:
    game.entries = aim.size if isa(aim, LIST | TUPLE) else -1
    if not isa(aim, LIST | TUPLE):
        game.aims[0] = finite(real(aim))
        return 0
    if aim.size > MOST_KINDS:
        trap()
    for i in range(aim.size):
        game.aims[i] = finite(real(at(aim, i)))


def enter_call(number: Word) -> Word:
    outer = game.calls
    game.calls = (outer * CALL_FACTOR + number) & CALL_MASK
    return outer


def leave_call(outer: Word) -> Word:
    game.calls = outer
