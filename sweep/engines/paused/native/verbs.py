"""The verbs that are the same for all rules, and so are compiled once.

`ctx.stops` has a row for each stop: the offsets of its variables for each kind of key, its
accumulators, and its round's entry. Once a game is set up, all that it can change lies from
`ctx.first_top` on.
"""

from sweep.engines.native.library.machine import (
    Word,
    barrier,
    ctx,
    fadd,
    fmul,
    move_words,
    noinline,
    trap,
)
from sweep.engines.native.library.memory import new, push
from sweep.engines.native.library.numbers import real
from sweep.engines.native.words import CONTEXT_FIELDS, LIST
from sweep.engines.paused.game import COPIED, INNER, LEAN, OUTER, SEATS, START, WHOLE, Game
from sweep.engines.paused.native.game_fields import STILL, TOKEN, context, game, store_bytes
from sweep.engines.paused.native.state_keys import (
    begin_walk,
    read,
    read_instances,
    sort_instances,
    write,
    write_instances,
    write_word,
)

ADDED, ENTRY = 4, 5
COPY_WORDS = 1 << 20
FIELDS_AT, FIELD_COUNT = 8 * Game.offsets[COPIED[0]], len(COPIED)
FIRST_COPIED = CONTEXT_FIELDS.index("cast")  # the rules' own slots follow those fields


@noinline
def write_variables(at: Word, offsets: Word) -> Word:
    for i in range(offsets.size):
        at = write(at, context()[offsets.data[i]], 0)
    return at


def finished(at: Word) -> Word:
    store_bytes(at, 0)
    return (at - game.key + 7) >> 3


@noinline
def write_key(which: Word) -> Word:
    stop = ctx.stops.data[game.place]
    at = write_word(game.key, stop.data[ENTRY] if which == OUTER else game.place)
    begin_walk()
    if ctx.ordered:
        write_variables(at, stop.data[which])
        count = sort_instances()
        begin_walk()
        at = write_instances(at, count)
    if which != WHOLE and game.width:
        add_gains(stop.data[ADDED])
    return finished(write_variables(at, stop.data[which]))


def add_gains(added: Word) -> Word:
    """Each accumulator has its offset, its kind of zero, and then entries and weights in turn."""
    for entry in range(game.width):
        game.gains[entry] = 0
    for i in range(added.size):
        own = added.data[i]
        for n in range(2, own.size, 2):
            gain = fmul(real(own.data[n + 1]), real(context()[own.data[0]]))
            game.gains[own.data[n]] = fadd(game.gains[own.data[n]], gain)


def write_part(number: Word) -> Word:
    begin_walk()
    if number < 0:
        return finished(write(game.key, ctx.offered.data[-1 - number], 0))
    offset = ctx.stops.data[game.place].data[LEAN].data[number]
    return finished(write(game.key, context()[offset], 0))


@noinline
def take_up(which: Word) -> Word:
    barrier()  # the arena is about to be reused, for other kinds of thing
    ctx.reading, ctx.holding, ctx.depth = game.key, 0, 0
    ctx.top = ctx.top if which == INNER else ctx.first_top
    game.place = read()
    if ctx.ordered:
        read_instances()
    offsets = ctx.stops.data[game.place].data[which]
    for i in range(offsets.size):
        context()[offsets.data[i]] = read()


def load(which: Word) -> Word:
    take_up(which)
    game.steps = 0
    for seat in range(SEATS + 1 if ctx.cast else 0):
        game.seen[seat] = 0
    added = ctx.stops.data[game.place].data[ADDED]
    for i in range(added.size if which != WHOLE else 0):
        context()[added.data[i].data[0]] = added.data[i].data[1]


def tidy() -> Word:
    write_key(WHOLE)
    take_up(WHOLE)


def copied(there: Word, here: Word, count: Word, back: Word) -> Word:
    move_words(here if back else there, there if back else here, count)
    return there + 8 * count


@noinline
def copy(slot: Word, back: Word) -> Word:
    barrier()
    at = ctx.copies + 8 * COPY_WORDS * slot
    if back:
        ctx.state, ctx.top, ctx.depth = at[0], at[1], 0
    else:
        at[0], at[1] = ctx.state, ctx.top
    size = (ctx.top - ctx.first_top) >> 3
    if 2 * (size + ctx.context_size) > COPY_WORDS:
        trap()
    at = copied(at + 16, ctx.game + FIELDS_AT, FIELD_COUNT, back)
    at = copied(at, context() + 8 * FIRST_COPIED, ctx.context_size - FIRST_COPIED, back)
    at = copied(at, ctx.first_top, size, back)
    barrier()
    if game.face_up:
        copied(at, game.seen + 8 * SEATS, 1, back)
    else:
        copied(copied(at, game.seen, SEATS + 1, back), game.labels, game.options, back)


def save(slot: Word) -> Word:
    copy(slot, 0)


def restore(slot: Word) -> Word:
    copy(slot, 1)


def reseed(state: Word) -> Word:
    ctx.state = state


def start(state: Word) -> Word:
    copy(START, 1)
    ctx.state = state


def prepare(carried: Word, unchanging: Word, watched: Word) -> Word:
    """After the set-up: note what no game changes, and move all else beyond it."""
    begin_walk()
    write_variables(game.key, carried)
    count = sort_instances()
    if watched:
        ctx.cast, ctx.met = new(LIST, count), new(LIST, 0)
    begin_walk()
    write_variables(game.key, unchanging)
    for i in range(count):
        x = ctx.ranked[i]
        if (
            ctx.ordered and ctx.traits.data[x.cls] & STILL
        ):  # so a class's instances keep their order
            write(game.key, x, 0)
        if watched and not ctx.traits.data[x.cls] & TOKEN:
            push(ctx.cast, x)
    ctx.kept_stamp, ctx.first_top = ctx.stamp, ctx.top
    tidy()
    copy(START, 0)


VERBS = write_key, write_part, load, tidy, save, restore, reseed, start, prepare
