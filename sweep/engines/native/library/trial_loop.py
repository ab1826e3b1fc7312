"""The loop over cells and trials, and the tally of what each trial gave."""

from sweep.chance.stream import GAMMA
from sweep.engines.native.library.containers import subscript
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    at,
    barrier,
    ctx,
    isa,
    less_unsigned,
    noinline,
    play,
    quotient,
    rarely,
    set_up,
    shift_unsigned,
    trap,
)
from sweep.engines.native.library.numbers import finite, real
from sweep.engines.native.library.restart import keep_start, restart
from sweep.engines.native.library.rolls import mix
from sweep.engines.native.library.work_caps import poll
from sweep.engines.native.words import DICT, INT, LIST, TUPLE, UNSET

# Counts go out as rows of cell, series, word and count. Past this many, Python takes them.
OUT_ROWS = 1 << 16


def input_at(position: Word) -> Word:
    return ctx.row[position]


def place() -> Word:
    """What the trial is counted under: its cell, or its own number among all the cells' trials."""
    return ctx.cell * ctx.cell_stride + ctx.apart * (ctx.trial - ctx.first_trial)


def measure(x: Boxed, codes: Boxed, outcomes: Static) -> Word:
    if isa(codes, DICT):
        return subscript(codes, x)
    if outcomes and not (isa(x, INT) and less_unsigned(x, outcomes)):
        trap()
    if not isa(x, INT):
        finite(real(x))
    return x


def give(series: Word, word: Word) -> Word:
    ctx.given[series] = word


def give_each(first: Word, size: Word, items: Boxed, codes: Boxed, outcomes: Static) -> Word:
    if not isa(items, LIST | TUPLE) or items.size > size:
        trap()
    for i in range(size):
        give(first + i, measure(at(items, i), codes, outcomes) if i < items.size else UNSET)


def picks_entries(condition: Boxed, sure: Static) -> Word:
    """Whether it is a list. It traps unless `sure` that it holds only True and False."""
    return isa(condition, LIST | TUPLE) and (1 if sure or condition.size == 0 else trap())


def give_picked(
    first: Word, size: Word, items: Boxed, truths: Word, codes: Boxed, outcomes: Static
) -> Word:
    if not isa(items, LIST | TUPLE) or items.size > size:
        trap()
    if truths.size != items.size and truths.size != size:
        trap()
    for i in range(items.size):
        if truths.data[i]:
            give(first + i, measure(at(items, i), codes, outcomes))


def give_none(first: Word, size: Word) -> Word:
    for i in range(size):
        give(first + i, UNSET)


def tally_given(first: Word, size: Word, kinds: Static, optional: Static, slots: Static) -> Word:
    """Count what a record gave, once all records are known to be sound."""
    for series in range(first, first + size):
        word = ctx.given[series]
        if not optional or word != UNSET:
            tally(series, word, kinds == INT or isa(word, INT), slots)


def tally(series: Word, word: Word, whole: Word, slots: Static) -> Word:
    """Count in a direct-mapped cache: ints seldom collide, and a collision only costs a row."""
    spot = word if whole else shift_unsigned(word * GAMMA, 40)
    slot = ctx.tallies + 16 * (series * slots + (spot & (slots - 1)))
    if slot.key != word:
        claim(slot, word, slots)
    slot.value += 1


@noinline
def claim(slot: Word, word: Word, slots: Static) -> Word:
    if slot.key == UNSET:
        ctx.touched[ctx.touches] = slot
        ctx.touches += 1
    else:
        emit(slot, slots)
    slot.key = word
    slot.value = 0


@noinline
def emit(slot: Word, slots: Static) -> Word:
    row = ctx.out + 32 * ctx.emitted
    row[0] = place()
    row[1] = quotient(slot - ctx.tallies, 16 * slots)
    row[2] = slot.key
    row[3] = slot.value
    ctx.emitted += 1
    if ctx.emitted >= OUT_ROWS:
        ctx.budget = 0


@noinline
def flush(slots: Static) -> Word:
    for i in range(ctx.touches):
        slot = ctx.touched[i]
        emit(slot, slots)
        slot.key = UNSET
    ctx.touches = 0


def drive(width: Static, slots: Static) -> Word:
    """Run on from `ctx.cell` and `ctx.trial`, to the end, the budget of steps, or a trap."""
    while ctx.cell < ctx.cells and ctx.budget > 0:
        ctx.row = ctx.rows + 8 * width * ctx.cell
        ctx.top, ctx.dirty, ctx.steps, ctx.depth, ctx.long_loop = ctx.base, ctx.end, 0, 0, 0
        barrier()
        set_up()
        key, steps = ctx.row[0] + ctx.trial * GAMMA, ctx.steps
        keep_start()
        while ctx.trial < ctx.last_trial:
            key += GAMMA
            state = mix(key)
            restart()
            ctx.state = state
            play()
            ctx.finished += 1
            ctx.budget -= ctx.steps - steps + 1
            # One test for all that is rare, as a trial may take only nanoseconds.
            if rarely((ctx.budget - 1 | ctx.step_limit) >> 63 | ctx.overdue | ctx.apart):
                poll()  # a game may take no step, and yet be slow
                if ctx.apart:
                    flush(slots)
                if ctx.overdue:
                    ctx.budget = 0
                if ctx.budget <= 0 and ctx.trial + 1 < ctx.last_trial:
                    ctx.trial += 1
                    return 0
            ctx.trial += 1
        flush(slots)
        ctx.budget -= steps
        ctx.cell += 1
        ctx.trial = ctx.first_trial
