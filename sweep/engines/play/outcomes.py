"""Lists the ways that chance can fall between two stops, by playing that stretch once for each.

A pool or a hand is one outcome for each set of faces or tokens, whatever their order.
"""

from sweep.engines.interface import Declined
from sweep.engines.kernels.shared_memory import Ints, KernelRecord, outside, record, room
from sweep.engines.paused.game import CHANCE, FACES, HAND, LISTED, NUMBERS, ORDER, TURN, Game

MOST_OUTCOMES = 5_000_000


@record
class Odometer(KernelRecord):
    """An odometer. At its fork number i, this outcome takes way `ways[i]` of `widths[i]`."""

    chance: float  # of this outcome, once the game has stopped
    count: int  # so far
    depth: int
    forks: int
    ways: Ints
    widths: Ints

    def listing(self, game: Game) -> None:
        """Make the game stop wherever it forks, and take its chance from here."""
        game.attach(deal, self)
        game.mode, game.pausing = LISTED, CHANCE | TURN

    @outside
    def overflow(self) -> int:
        cause = f"chance has more than {MOST_OUTCOMES:,} outcomes here"
        raise Declined(
            cause, fix="draw from a `Bag` in place of a shuffle, or roll fewer dice at once"
        )


def begin(outcomes: Odometer) -> None:
    outcomes.chance, outcomes.count, outcomes.depth, outcomes.forks = 1.0, 0, 0, 0


def move_on(outcomes: Odometer) -> int:
    """To the next outcome. Gives whether there is one."""
    outcomes.chance, outcomes.depth = 1.0, 0
    outcomes.count += 1
    if outcomes.count > MOST_OUTCOMES:
        outcomes.overflow()
    while outcomes.forks:
        outcomes.ways[outcomes.forks - 1] += 1
        if outcomes.ways[outcomes.forks - 1] < outcomes.widths[outcomes.forks - 1]:
            return 1
        outcomes.forks -= 1
    return 0


def fork(outcomes: Odometer, width: int) -> int:
    if width == 1:
        return 0
    if outcomes.depth == outcomes.forks:
        if width > MOST_OUTCOMES:
            outcomes.overflow()
        room(outcomes.ways, outcomes.forks + 1)
        room(outcomes.widths, outcomes.forks + 1)
        outcomes.ways[outcomes.forks], outcomes.widths[outcomes.forks] = 0, width
        outcomes.forks += 1
    outcomes.depth += 1
    return outcomes.ways[outcomes.depth - 1]


def deal(outcomes: Odometer, game: Game, what: int, count: int) -> int:
    """The hook. Unless order matters, picks never go down, and count for all their orders."""
    total, low, run = float(game.kinds), 0, 0
    if what != NUMBERS:
        total = 0.0
        for kind in range(game.kinds):
            total += game.weights[kind]
    for n in range(count):
        if what == NUMBERS:
            pick, share = low + fork(outcomes, game.kinds - low), 1.0 / total
        else:
            pick = possible_pick(outcomes, game, low, float(count - n if what == HAND else 0))
            share = game.weights[pick] / total
            if what != FACES:
                game.weights[pick] -= 1.0
                total -= 1.0
        if what != ORDER:
            run = run + 1 if pick == low else 1
            low, share = pick, share * (n + 1) / run
        game.picks[n] = pick
        outcomes.chance *= share
    return 1


def possible_pick(outcomes: Odometer, game: Game, low: int, needed: float) -> int:
    """One from `low` on that has a weight, with that much weight from it on."""
    width, left = 0, 0.0
    for kind in range(game.kinds - 1, low - 1, -1):
        left += game.weights[kind]
        width += 1 if game.weights[kind] > 0.0 and left >= needed else 0
    way, pick = fork(outcomes, width), low
    while way or game.weights[pick] <= 0.0:
        way -= 1 if game.weights[pick] > 0.0 else 0
        pick += 1
    return pick
