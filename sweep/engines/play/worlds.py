"""Finds worlds that fit what a seat has seen, each about as often as chance would deal it.

It knows nothing of the rules. Where a fresh deal fits often enough, it takes those, which is exact.
Elsewhere it walks a Markov chain (Metropolis and Hastings): change a few events, replay, and keep
the change if the seat would have seen the same. The chain starts at the truth, so it runs until
each event has either moved several times or proved to be pinned by what the seat saw.
"""

from sweep.engines.kernels.records import blend, room
from sweep.engines.paused.game import Game
from sweep.engines.play.lookup import clear, entry, has
from sweep.engines.play.luck import below, fraction
from sweep.engines.play.replays import (
    NO_VALUE,
    Story,
    Worlds,
    adopt,
    fits,
    is_pinned,
    prepare,
    retell,
)

FIRST_DEALS, MOST_DEALS = 40, 400
MOVES = 4
# An event is pinned after so many fails: fewer if the seat has been shown its very value.
NAMED_PATIENCE, PATIENCE = 20, 100
MOST_ROUNDS = 1000
LEAST_STEPS = 6  # from one world to the next
# Pinned events that one sight alone pins may hide other worlds, if together they are this unlikely.
TANGLED = 1e-4
SMALL = 1 << 32

REDRAW, REDRAW_RENAMING, REDRAW_SOME, REDRAW_ON, SWAP, RENAME, SWAP_LATER, CYCLE = range(8)
KINDS = 0x7777_6544_4443_2110  # a digit for each sixteenth of the steps


def begin(w: Worlds, game: Game, story: Story) -> None:
    """For the choice that the game is at. The game is left anywhere."""
    w.seat, options = game.seat, game.options
    retell(w, game, story)
    prepare(w)
    if not fits(w, game):
        w.refuse()
    adopt(w, game)
    w.exact = is_dealt(w, game, FIRST_DEALS) if w.free_count else 0
    clear(w.named)
    for n in range(w.sight_count - options):
        entry(w.named, blend(0, w.sights[n]))
    if not w.exact:
        leave_truth(w, game)


def move_on(w: Worlds, game: Game) -> None:
    """Put the next world in the game's slot WORLD."""
    if w.exact and not is_dealt(w, game, MOST_DEALS):
        w.exact = 0
        leave_truth(w, game)
    for _ in range(0 if w.exact or not w.likely_count else LEAST_STEPS + w.likely_count // 3):
        rarely = below(w.luck, 8) == 0
        step(w, game, w.free[below(w.luck, w.free_count)] if rarely else any_likely(w))


def is_dealt(w: Worlds, game: Game, tries: int) -> int:
    for _ in range(tries):
        prepare(w)
        w.begun, w.redrawing = 1, 1
        if fits(w, game) and fraction(w.luck) < w.likelihood:
            adopt(w, game)
            return 1
    return 0


def leave_truth(w: Worlds, game: Game) -> None:
    known, rounds, busy = w.free_count, 0, 1
    for n in range(known):
        event = w.free[n]
        w.patience[event] = NAMED_PATIENCE if has(w.named, blend(0, w.values[event])) else PATIENCE
        if is_pinned(w, event) and below(w.luck, 4) == 0:  # in case it was only unlucky
            w.fails[event] -= 1
    while busy and rounds < MOST_ROUNDS:
        list_likely(w)
        game.poll()
        busy, rounds = 0, rounds + 1
        for n in range(known):
            event = w.free[n]
            if w.probs[event] > 0.0 and w.moves[event] < MOVES and not is_pinned(w, event):
                busy, before = 1, w.moves[event]
                if step(w, game, event) and w.moves[event] == before:
                    w.fails[event] += 1
                    w.blames[event] = max(w.blames[event], w.sighted if w.spoilt else 0)
    check_pins(w, known)
    list_likely(w)


def list_likely(w: Worlds) -> None:
    w.likely_count = 0
    for n in range(w.free_count):
        event = w.free[n]
        if w.moves[event] or (w.patience[event] != NAMED_PATIENCE and not is_pinned(w, event)):
            w.likely[w.likely_count] = event
            w.likely_count += 1


def check_pins(w: Worlds, known: int) -> None:
    """A sum or a checksum of many results may pin each of them alone, and yet not all together."""
    room(w.stuck, 2 * w.sight_count + 2)
    for n in range(2 * w.sight_count + 2):
        w.stuck[n] = 1.0
    for n in range(known):
        event = w.free[n]
        blame, value = min(w.blames[event], w.sight_count - 1), w.values[event]
        # A small number may have been seen elsewhere by chance, but no hash is.
        if w.sights[blame] == value or (value > SMALL and w.patience[event] == NAMED_PATIENCE):
            continue
        if w.probs[event] > 0.0 and not w.moves[event]:
            rarest = w.stuck[2 * blame + 1]  # which the sight may fairly pin
            w.stuck[2 * blame] *= max(rarest, w.probs[event])
            w.stuck[2 * blame + 1] = min(rarest, w.probs[event])
            if w.stuck[2 * blame] < TANGLED:
                w.refuse()


def any_likely(w: Worlds) -> int:
    return w.likely[below(w.luck, w.likely_count)]


def partner(w: Worlds, event: int) -> int:
    """Half of the time it is one that came at about the same time, as events count up."""
    if w.likely_count > 1 and below(w.luck, 2):
        return any_likely(w)
    reach = 2
    while reach < w.count and below(w.luck, 4):
        reach *= 2
    for _ in range(8):
        other = event + below(w.luck, 2 * reach + 1) - reach
        if other < 1 or other > w.count or other == event or w.listed[other] != w.decision:
            continue
        if not is_pinned(w, other) or below(w.luck, 8) == 0:
            return other
    return w.free[below(w.luck, w.free_count)]


def change(w: Worlds, event: int, value: int) -> None:
    w.changed[event], w.wanted[event] = w.replay, value


def step(w: Worlds, game: Game, lead: int) -> int:
    """Try one change. Each is as likely as its reverse. Gives whether it took a replay."""
    kind = KINDS >> 4 * below(w.luck, 16) & 15
    if w.probs[lead] == 0.0:
        return 0
    prepare(w)
    w.lead = lead
    if kind < SWAP:
        change(w, lead, NO_VALUE)
        w.renaming, w.redrawing = 1 if kind == REDRAW_RENAMING else 0, 1 if kind == REDRAW_ON else 0
        for _ in range(1 + below(w.luck, 3) if kind == REDRAW_SOME else 0):
            change(w, partner(w, lead), NO_VALUE)
        count = 0
    else:
        count = exchange(w, lead, kind)
        if not count:
            return 0
    w.spoilt = 1 - fits(w, game)
    if not w.spoilt and is_reversible(w, kind, count) and fraction(w.luck) < w.ratio:
        adopt(w, game)
    return 1


def exchange(w: Worlds, lead: int, kind: int) -> int:
    """Pass values round a few events. Gives how many, or 0 if that could change nothing."""
    count, last, apart = 3 + below(w.luck, 4) // 3 if kind == CYCLE else 2, lead, 0
    change(w, lead, NO_VALUE)
    for _ in range(count - 1):
        other = partner(w, lead)
        if w.probs[other] == 0.0 or w.changed[other] == w.replay:
            return 0
        change(w, other, w.values[last])
        apart |= 1 if w.hands[other] != w.hands[lead] and w.values[other] != w.values[lead] else 0
        last = other
    change(w, lead, w.values[last])
    w.one, w.other = w.values[lead], w.values[last]
    w.begun, w.renaming = 1, 1 if kind == RENAME else 0
    # A card that is drawn in place of another is also missing from a later shuffle.
    for _ in range(1 + below(w.luck, 2) if kind == SWAP_LATER else 0):
        event, skipped = max(lead, last) + 1, below(w.luck, 1 << 1 + below(w.luck, 4))
        while event <= w.count and skipped >= 0:
            value = w.values[event]
            if (
                w.probs[event] > 0.0
                and w.listed[event] == w.decision
                and w.changed[event] != w.replay
            ) and (value == w.one or value == w.other):
                skipped -= 1
                if skipped < 0:
                    change(w, event, w.one ^ w.other ^ value)
                    count += 1
            event += 1
    return count * apart


def is_reversible(w: Worlds, kind: int, count: int) -> int:
    """An exchange can be undone only if the new world has all of its events."""
    for n in range(w.passed_count if count else 0):
        count -= 1 if w.changed[w.passed[n]] == w.replay else 0
    if kind == SWAP_LATER and (w.fresh or w.passed_count != w.present_count):
        return 0
    return 1 if count == 0 else 0
