"""The player that thinks: a tree search from copies of the game.

Each option is tried in the same worlds and on the same dice. After it, the seats that think pick by
upper confidence bounds. A node of the tree is all that one seat has seen, so no seat's pick can go
by what it doesn't know (Cowling, Powley and Whitehouse's search with many observers).
"""

from collections.abc import Callable
from math import sqrt

from sweep.engines.kernels.lookup import Lookup, clear, entry, has
from sweep.engines.kernels.luck import Luck, below, word
from sweep.engines.kernels.shared_memory import (
    Floats,
    Ints,
    KernelRecord,
    Longs,
    blend,
    outside,
    record,
    room,
)
from sweep.engines.paused.game import (
    AT_RANDOM,
    CAME,
    NOTED,
    OFFER,
    PUBLIC,
    REAL,
    SEATS,
    STREAM,
    TRAPPED,
    WORLD,
    Game,
    check_seats,
    view,
    worth_to,
)
from sweep.engines.play.cycles import HUGE
from sweep.engines.play.graph import Mixed
from sweep.engines.play.thinking.replays import Story, Worlds, hook
from sweep.engines.play.thinking.worlds import begin, move_on

EXPLORING = 0.7  # in standard deviations of the aim
LOYALTY = 16  # a node takes its hunch this often for each other option, before it tries those
SURE = 2.0  # the standard errors by which an option must beat the hunch; more among many
MOST_BRANCHES = 1 << 24
POLL_GAMES = 256


@record
class Search(KernelRecord):
    """A node has a *branch* for each option, from `firsts[node]` on."""

    luck: Luck
    story: Story
    worlds: Worlds
    seat: int
    imagining: int  # whether the game is at an imagined place
    highest: int  # seat

    nodes: Lookup  # each entry's value is its first branch
    visits: Ints
    branches: int
    labels: Longs
    tries: Ints
    totals: Floats
    # By seat: how many results it has had, the first, and their sum and squares about that.
    moments: Floats

    depth: int
    path: Ints  # a node, a branch and a seat in turn
    result: float

    # For each option here: its label, and sums of its results and of its gains on the hunch.
    options: Longs
    sums: Floats
    gains: Floats
    squares: Floats

    def __init__(self, story: Story, redo: Callable[[int, int], int]) -> None:
        luck = Luck()
        super().__init__(luck=luck, story=story, worlds=Worlds(luck), nodes=Lookup())
        self.redoing = redo

    @outside
    def redo(self, option: int, seed: int) -> int:
        """Imagine that game on CPython, as the native one can't."""
        return self.redoing(option, seed)

    @outside
    def refuse(self) -> int:
        raise Mixed


def watch(s: Search, game: Game, what: int, count: int) -> int:
    """The hook. Face up, all see each result of chance."""
    if not game.face_up:
        return hook(s.worlds, game, what, count)
    for i in range(count if what == CAME else 0):
        game.seen[PUBLIC] = blend(game.seen[PUBLIC], game.values[i])
    return 1


def decide(s: Search, game: Game) -> int:
    """The option to take at this OFFER. It leaves each one's average in `sums`."""
    count, games, hunch, s.seat = game.options, game.games, game.hunch, game.seat
    prepare(s, game, count)
    game.tidy()
    game.save(REAL)
    s.imagining = 1
    if not game.face_up:
        begin(s.worlds, game, s.story)
    for number in range(games):
        if number % POLL_GAMES == 0:
            game.poll()
        if not game.face_up:
            move_on(s.worlds, game)
            game.restore(WORLD)
            game.tidy()
            game.save(WORLD)
            if not number and s.seat == s.story.person:  # the real hunch may have peeked
                hunch = -1
                for i in range(count if game.hunch >= 0 else 0):
                    hunch = i if s.options[i] == game.labels[game.hunch] else hunch
        seed, first, usual = word(s.luck), max(hunch, 0), 0.0
        for turn in range(count):
            option = (first + turn) % count
            game.restore(REAL if game.face_up else WORLD)
            if imagine(s, game, option, seed) == TRAPPED:
                s.redo(option, seed)
            usual = usual if turn else s.result
            s.sums[option] += s.result
            s.gains[option] += s.result - usual
            s.squares[option] += (s.result - usual) * (s.result - usual)
    game.restore(REAL)
    game.mode, game.viewer, game.beyond, s.imagining = STREAM, -1, 0, 0
    return best_option(s, count, games, hunch)


def prepare(s: Search, game: Game, count: int) -> None:
    clear(s.nodes)
    s.branches = 0
    room(s.moments, 4 * SEATS)
    room(s.options, count)
    room(s.sums, count)
    room(s.gains, count)
    room(s.squares, count)
    for n in range(4 * min(s.highest + 1, SEATS)):
        s.moments[n] = 0.0
    for i in range(count):
        s.options[i] = 0 if game.face_up else game.labels[i]
        s.sums[i], s.gains[i], s.squares[i] = 0.0, 0.0, 0.0


def best_option(s: Search, count: int, games: int, hunch: int) -> int:
    best, most, ties = hunch, -HUGE, 0
    for i in range(count):
        s.sums[i] /= games
        gain = s.gains[i]
        spread = (SURE * SURE + sqrt(max(count - 4, 0))) * (games * s.squares[i] - gain * gain)
        if (hunch < 0 or (gain > 0.0 and gain * gain * (games - 1) > spread)) and gain >= most:
            ties = ties + 1 if gain == most else 1
            best, most = i if below(s.luck, ties) == 0 else best, gain
    return best


def imagine(s: Search, game: Game, option: int, seed: int) -> int:
    """One game on from the OFFER. Only an end changes the tree's figures, so it can be redone."""
    game.reseed(seed)
    game.mode, game.viewer, game.beyond, s.depth = NOTED if game.face_up else STREAM, -1, 0, 0
    if game.face_up:
        game.seen[PUBLIC] = 0
    for i in range(0 if game.face_up else game.options):
        if game.labels[i] == s.options[option]:
            return play_on(s, game, i, seed)
    return play_on(s, game, option, seed)


def play_on(s: Search, game: Game, option: int, seed: int) -> int:
    stop = game.go(option)
    while stop == OFFER:
        if game.games < 0:
            s.refuse()
        s.highest, option = max(s.highest, game.seat), AT_RANDOM
        if game.games and game.options > 1:
            option = descend(s, game, blend(seed, s.depth))
        stop = game.go(option)
    if stop == TRAPPED:
        return TRAPPED
    check_seats(game, s.highest)
    s.result = worth_to(game, s.seat)
    for n in range(s.depth):
        branch, seat = s.path[3 * n + 1], s.path[3 * n + 2]
        result, at = worth_to(game, seat), 4 * min(seat, SEATS - 1)
        s.visits[s.path[3 * n]] += 1
        s.tries[branch] += 1
        s.totals[branch] += result
        s.moments[at + 1] = s.moments[at + 1] if s.moments[at] > 0.0 else result
        s.moments[at] += 1.0
        s.moments[at + 2] += result - s.moments[at + 1]
        s.moments[at + 3] += (result - s.moments[at + 1]) * (result - s.moments[at + 1])
    return 0


def descend(s: Search, game: Game, luck: int) -> int:
    """The option for a seat that thinks. After a new node, the game is beyond the tree."""
    key, count = blend(view(game, game.seat), game.options), game.options
    if s.branches > MOST_BRANCHES and not has(s.nodes, key):
        game.mode, game.beyond = STREAM, 1
        return AT_RANDOM
    known = s.nodes.count
    node = entry(s.nodes, key)
    if node == known:
        add_node(s, game, node)
    visits, option = s.visits[node], game.hunch
    if option < 0 or visits >= LOYALTY * (count - 1):
        option = most_promising(s, game, node, luck)
    room(s.path, 3 * s.depth + 3)
    s.path[3 * s.depth], s.path[3 * s.depth + 2] = node, game.seat
    s.path[3 * s.depth + 1] = branch_of(s, game, node, option)
    s.depth += 1
    if not visits:
        game.mode, game.beyond, game.hunch = STREAM, 1, option
    return option


def add_node(s: Search, game: Game, node: int) -> None:
    first, s.branches = s.branches, s.branches + game.options
    room(s.visits, node + 1)
    room(s.labels, s.branches)
    room(s.tries, s.branches)
    room(s.totals, s.branches)
    s.nodes.values[node], s.visits[node] = first, 0
    for i in range(game.options):
        s.labels[first + i] = 0 if game.face_up else game.labels[i]
        s.tries[first + i], s.totals[first + i] = 0, 0.0


def branch_of(s: Search, game: Game, node: int, option: int) -> int:
    """Face down, two worlds may list the same options in different orders."""
    first, at = s.nodes.values[node], option
    for _ in range(0 if game.face_up else game.options):
        if s.labels[first + at] == game.labels[option]:
            break
        at = (at + 1) % game.options
    return first + at


def most_promising(s: Search, game: Game, node: int, luck: int) -> int:
    """The bonus grows as a fourth root (Shah, Xie and Xu), which needs no logarithm."""
    count, at = game.options, 4 * min(game.seat, SEATS - 1)
    option = luck % count
    if not s.visits[node]:
        return option
    mean = s.moments[at + 2] / s.moments[at]
    deviation = sqrt(max(s.moments[at + 3] / s.moments[at] - mean * mean, 0.0))
    bonus, best, most = EXPLORING * deviation * sqrt(sqrt(s.visits[node])), option, -HUGE
    for _ in range(count):
        branch = branch_of(s, game, node, option)
        if not s.tries[branch]:
            return option
        bound = s.totals[branch] / s.tries[branch] + bonus / sqrt(s.tries[branch])
        if bound > most:
            best, most = option, bound
        option = option + 1 if option + 1 < count else 0
    return best
