"""Finds worlds that fit what a seat has seen, each about as often as chance would deal it.

It knows nothing of the rules. Where a fresh deal fits often enough, it takes those, which is exact.
Elsewhere it walks a Markov chain (Metropolis and Hastings): change a few events, replay, and keep
the change if the seat would have seen the same. The chain starts at the truth, so it runs until
each event has either moved several times or proved to be pinned by what the seat saw. Then it
tries fresh deals again, of just the events that the seat hasn't seen.
"""

from sweep.engines.kernels.lookup import clear, entry, has
from sweep.engines.kernels.luck import below, fraction
from sweep.engines.kernels.shared_memory import BITS, blend, room
from sweep.engines.paused.game import Game
from sweep.engines.play.thinking.replays import (
    ALL,
    LOOSE,
    NO_VALUE,
    SEEN_OTHERWISE,
    Story,
    Worlds,
    adopt,
    fits,
    is_pinned,
    prepare,
    retell,
)

MOST_DEALS = 1000  # for one world. Once those fail, the seat tries no more in this trial
QUICK_DEALS = 50  # if a world takes more, the chain goes on from it
MOVES = 3
# An event is pinned after so many fails: fewer if the seat has been shown its very value.
NAMED_PATIENCE, PATIENCE = 20, 100
MOST_ROUNDS = 2000
SHORT_REPLAY, MOST_CARE = 100, 6  # one with fewer events and sights affords more steps and patience
SETTLING_STEPS, LEAST_STEPS = 150, 6  # before the first world, and from each to the next
# Pinned events that one sight alone pins may hide other worlds, if together they are this unlikely.
# That takes a sight of many values: one such as "it can't follow suit" seldom tells so much.
TANGLED, MANY_VALUES = 1e-4, 100
# Unseen events with so few ways are dealt until they fit; or with more, if any of them is deduced.
FEW_CODES, MOST_CODES = 3000, 50_000
SMALL = 1 << 32

REDRAW, REDRAW_RENAMING, REDRAW_SOME, REDRAW_ON, SWAP, RENAME, SWAP_LATER, CYCLE = range(8)
KINDS = 0x7777_6544_4332_2110  # a digit for each sixteenth of the steps


def begin(w: Worlds, game: Game, story: Story) -> None:
    """For the choice that the game is at. The game is left anywhere."""
    recall(w, game, story)
    w.exact = 1 if w.free_count else 0


def recall(w: Worlds, game: Game, story: Story) -> None:
    """Take the truth as the world, with its odds."""
    w.seat, options, w.deals, w.likely_count = game.seat, game.options, 0, 0
    retell(w, game, story)
    prepare(w)
    if not fits(w, game):
        w.refuse()
    adopt(w, game)
    clear(w.named)
    for n in range(w.sight_count - options):
        entry(w.named, blend(0, w.sights[n]))


def move_on(w: Worlds, game: Game) -> None:
    """Put the next world in the game's slot WORLD."""
    if not w.exact:
        wander(w, game, LEAST_STEPS + w.likely_count // 3 if w.likely_count else 0)
        return
    deals = deals_taken(w, game)
    if deals > QUICK_DEALS * w.exact:
        leave_truth(w, game, 1 if deals == BITS and w.exact == 1 else 0)
    w.exact = 0 if deals > QUICK_DEALS * w.exact else w.exact + 1


def deals_taken(w: Worlds, game: Game) -> int:
    """Deal afresh until a world fits. Gives the tries for all of this choice's worlds."""
    for _ in range(0 if w.hopeless >> w.seat & 1 else MOST_DEALS):
        prepare(w)
        w.begun, w.redrawing, w.deals = 1, ALL, w.deals + 1
        if fits(w, game) and fraction(w.luck) < w.likelihood:
            adopt(w, game)
            return w.deals
    w.hopeless |= 1 << w.seat
    return BITS


def wander(w: Worlds, game: Game, steps: int) -> None:
    for _ in range(steps):
        rarely = below(w.luck, 8) == 0
        step(w, game, w.free[below(w.luck, w.free_count)] if rarely else any_likely(w))


def leave_truth(w: Worlds, game: Game, true: int) -> None:
    """Learn which events are free. Unless the world is still the `true` one, it is fair already."""
    known, rounds, busy = w.free_count, 0, 1
    w.care = min(1 + SHORT_REPLAY // (w.present_count + w.sight_count), MOST_CARE)
    for n in range(known):
        event = w.free[n]
        w.moves[event] = 0
        set_patience(w, event)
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
                    if w.spoilt and w.new_values[event] != w.values[event]:
                        w.blames[event] = max(w.blames[event], w.sighted)
                        set_patience(w, event)
    if true:
        redraw_unseen(w, game)
        check_pins(w, known)
    list_likely(w)
    # To stop on a move would favour the worlds that are easy to leave.
    wander(w, game, w.care * SETTLING_STEPS + 2 * w.likely_count if w.likely_count else 0)


def set_patience(w: Worlds, event: int) -> None:
    """A card may be named, as in a guess, and yet not be seen."""
    w.patience[event] = w.care * (NAMED_PATIENCE if is_shown(w, event) else PATIENCE)


def is_shown(w: Worlds, event: int) -> int:
    """Whether the sight that seems to pin it has its very value."""
    start = w.starts[blame_of(w, event)]
    part = start
    while part < w.sight_count and w.starts[part] == start:
        if w.sights[part] == w.values[event]:
            return 1
        part += 1
    return 0


def is_named(w: Worlds, event: int) -> int:
    return has(w.named, blend(0, w.values[event]))


def list_likely(w: Worlds) -> None:
    w.likely_count = 0
    for n in range(w.free_count):
        event = w.free[n]
        if w.moves[event] or (not (is_named(w, event) or is_pinned(w, event))):
            w.likely[w.likely_count] = event
            w.likely_count += 1


def blame_of(w: Worlds, event: int) -> int:
    return min(w.blames[event], w.sight_count - 1)


def is_seen(w: Worlds, event: int) -> int:
    """Whether it is pinned by the very next sight, or by one of its own value."""
    at_once = w.starts[blame_of(w, event)] == w.whens[event] and not w.moves[event]
    shown = w.values[event] > SMALL and is_shown(w, event)
    return 1 if is_pinned(w, event) and (at_once or shown) else 0


def is_hash_named(w: Worlds, event: int) -> int:
    """A small number may have been seen elsewhere by chance, but no hash is."""
    return is_named(w, event) if w.values[event] > SMALL else 0


def is_deduced(w: Worlds, event: int) -> int:
    """Whether it is pinned, though not by a sight that has its very value."""
    if w.probs[event] == 0.0 or w.moves[event] or is_hash_named(w, event):
        return 0
    return 1 - is_shown(w, event)


def redraw_unseen(w: Worlds, game: Game) -> None:
    """Deal all but the seen events afresh, as the worlds that fit may be far apart."""
    count, odds, puzzling = 0, 1.0, 0
    for n in range(w.free_count):
        event = w.free[n]
        if not is_seen(w, event):
            w.likely[count], count = event, count + 1
            odds *= w.probs[event] if w.probs[event] > 0.0 else 1.0
            puzzling |= is_deduced(w, event)
    sure = 1 if odds * (MOST_CODES if puzzling else FEW_CODES) >= 1.0 else 0
    found, tries, moved = 0, 0, 0
    while count and found < MOVES and (sure or not w.stumped >> w.seat & 1):
        prepare(w)
        for n in range(count):
            change(w, w.likely[n], NO_VALUE)
        if fits(w, game):
            found += MOVES if w.ratio == 1.0 else 1
            if fraction(w.luck) < w.ratio:
                adopt(w, game)
                moved = 1
        tries += 1
        if tries % MOST_DEALS == 0:
            game.poll()
            w.stumped |= 0 if sure else 1 << w.seat
    for n in range(count * moved):  # or the chain would change just what differs from the truth
        w.moves[w.likely[n]], w.fails[w.likely[n]] = MOVES, 0


def check_pins(w: Worlds, known: int) -> None:
    """A sum or a checksum of many results may pin each of them alone, and yet not all together."""
    room(w.stuck, 2 * w.sight_count + 2)
    for n in range(2 * w.sight_count + 2):
        w.stuck[n] = 1.0
    for n in range(known):
        event = w.free[n]
        blame = blame_of(w, event)
        if w.telling[event] and is_deduced(w, event) and w.variety[w.starts[blame]] >= MANY_VALUES:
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
        w.renaming, w.redrawing = (
            1 if kind == REDRAW_RENAMING else 0,
            LOOSE if kind == REDRAW_ON else 0,
        )
        for _ in range(1 + below(w.luck, 3) if kind == REDRAW_SOME else 0):
            change(w, partner(w, lead), NO_VALUE)
        count = 0
    else:
        count = exchange(w, lead, kind)
        if not count:
            return 0
    w.spoilt = 1 - fits(w, game)
    if w.refused == SEEN_OTHERWISE and (
        kind == REDRAW or (kind == SWAP and not has(w.named, blend(0, w.other)))
    ):
        w.telling[lead] = 1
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
