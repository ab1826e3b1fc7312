"""The player that thinks, as `rules/runtime/thinking.py` defines it.

A game stops by a trap, with `ctx.stopped` to tell that from a real one.
"""

from sweep.chance.stream import GAMMA, THINKING
from sweep.engines.native.library.lists import find
from sweep.engines.native.library.machine import (
    Boxed,
    Word,
    at,
    ctx,
    fadd,
    fless,
    fmul,
    fsub,
    isa,
    noinline,
    pick,
    to_float,
    trap,
    try_play,
)
from sweep.engines.native.library.numbers import SIGN, finite, real, whole
from sweep.engines.native.library.restart import restart
from sweep.engines.native.library.rolls import below, mix
from sweep.engines.native.library.work_caps import poll
from sweep.engines.native.words import LIST, NONE, TUPLE
from sweep.rules.runtime.aims import AimForm

ASKED, ENDED = 1, 2
PLAIN, VERSUS, TEAM = map(int, (AimForm.PLAIN, AimForm.VERSUS, AimForm.TEAM))
MOST_DECISIONS, MOST_OPTIONS = 1 << 16, 1 << 12
THINKING_WORDS = MOST_DECISIONS + 2 * MOST_OPTIONS  # the decisions, then the sums and the squares


def think(items: Boxed, seat: Boxed, games: Boxed, hunch: Boxed) -> Word:
    count, guess = items.size, find(items, hunch)
    if count == 0 or whole(seat) < 0 or whole(games) < 0 or (guess < 0 and not isa(hunch, NONE)):
        trap()
    if seat:
        ctx.other_seat = seat
    if ctx.beyond or games == 0 or count == 1:
        return items.data[guess if guess >= 0 else below(count)]
    ctx.met += 1
    if ctx.met <= ctx.made:
        return items.data[ctx.decisions[ctx.met - 1]]
    if ctx.trying < 0:
        ctx.stopped, ctx.options, ctx.seat, ctx.games, ctx.hunch = ASKED, count, seat, games, guess
        trap()
    ctx.state, ctx.beyond = ctx.try_state, 1
    return items.data[ctx.trying]


def end_if_imagined(aim: Boxed, form: Boxed) -> Word:
    listed = isa(aim, LIST | TUPLE)
    if form == PLAIN and ctx.other_seat and (not listed or ctx.other_seat >= aim.size):
        trap()
    if not ctx.beyond:
        return 0
    if form == TEAM:
        ctx.worth = finite(real(aim))
    elif listed and form != VERSUS:
        ctx.worth = finite(real(at(aim, ctx.seat))) if ctx.seat < aim.size else trap()
    else:
        ctx.worth = finite(real(aim)) ^ pick(ctx.seat, SIGN, 0) if ctx.seat < 2 else trap()
    ctx.stopped = ENDED
    trap()


@noinline
def game(state: Word, trying: Word) -> Word:
    """Gives 0 if the trial ended and was counted, and else why it stopped."""
    poll()  # a game may take no step, and yet be slow
    restart()
    ctx.state, ctx.trying, ctx.met, ctx.beyond, ctx.stopped, ctx.depth = state, trying, 0, 0, 0, 0
    ctx.other_seat = 0
    if not try_play():
        return 0
    ctx.budget -= ctx.steps
    return ctx.stopped if ctx.stopped else trap()


def tried(state: Word, option: Word) -> Word:
    return ctx.worth if game(state, option) == ENDED else trap()


def play_thinking(state: Word) -> Word:
    ctx.made = 0
    while game(state, -1):
        if ctx.made == MOST_DECISIONS or ctx.options > MOST_OPTIONS:
            trap()
        ctx.decisions[ctx.made] = decide(state)
        ctx.made += 1


def decide(state: Word) -> Word:
    count, games, hunch = ctx.options, ctx.games, ctx.hunch
    sums = ctx.decisions + 8 * MOST_DECISIONS
    squares = sums + 8 * MOST_OPTIONS
    for i in range(count):
        sums[i], squares[i] = 0, 0
    key = mix(mix(state ^ THINKING) + (ctx.made + 1) * GAMMA)
    for number in range(games):
        ctx.try_state = mix(key + (number + 1) * GAMMA)
        base = tried(state, hunch) if hunch >= 0 else 0
        for i in range(count):
            if i != hunch:
                gain = fsub(tried(state, i), base)
                sums[i] = fadd(sums[i], gain)
                squares[i] = fadd(squares[i], fmul(gain, gain))
    best = pick(hunch < 0, 0, hunch)
    for i in range(count):
        square = fmul(sums[i], sums[i])
        spread = fmul(to_float(4), fsub(fmul(to_float(games), squares[i]), square))
        clear = fless(spread, fmul(square, to_float(games - 1)))
        if fless(sums[best], sums[i]) and (clear or hunch < 0):
            best = i
    return best
