"""A game's graph, which is explored by playing each way on from each stop.

A vertex is a state at the start, before chance, at a seat's turn or at an end. So options that lead
to the same position share the roll that follows. An edge is an outcome or an option.
"""

from sweep.engines.interface import Trapped
from sweep.engines.kernels.shared_memory import Floats, Ints, KernelRecord, outside, record, room
from sweep.engines.paused.game import (
    CHANCE,
    END,
    REAL,
    TRAPPED,
    TURN,
    WHOLE,
    Game,
    check_seats,
)
from sweep.engines.play.cycles import POLL_WORK, Cycle
from sweep.engines.play.numbering import Numbering, number, take_up
from sweep.engines.play.outcomes import Odometer, begin, move_on
from sweep.engines.play.policy import Policy, situation_of, tie, tie_count
from sweep.engines.play.secrets.mixes import (
    Mixes,
    add_seen,
    first_move,
    option_of,
    settle,
    take_seen,
)
from sweep.model.models import Limits

BY_CHANCE, ENDED = -1, -2  # in place of a seat
NEW, DONE, DOOMED = 0, -1, -2  # marks. One above 0 is under way. From DOOMED no play surely ends

# For each situation that `limits.states` allows. An edge is this much work, beside its steps.
WORK, VERTICES, KEY_WORDS = 2000, 8, 64
EDGE_WORK = 30
MOST_VERTICES = 1 << 30


class TooLarge(Exception):
    """The argument says what the game has too many of."""


class Restart(Exception):
    """What the graph was built on has turned out otherwise."""


class Mixed(Exception):
    """A seat thinks in a game that is to be solved."""


@record
class Graph(KernelRecord):
    """Vertex v has the edges `firsts[v]:lasts[v]`. An edge has `game.width` of `gains`."""

    game: Game
    states: Numbering
    which: int
    policy: Policy
    following: int  # whether that is known, so that each turn has only the options taken
    outcomes: Odometer
    cycle: Cycle

    seats: Ints
    marks: Ints
    firsts: Ints
    lasts: Ints
    edges: int
    targets: Ints
    probs: Floats
    gains: Floats

    # What is left of the limits.
    situations: int
    vertices: int
    key_words: int
    work: int
    next_poll: int

    # The walk in `components.py`: its path, and the vertices that await their component.
    depth: int
    path: Ints
    cursors: Ints
    lows: Ints
    heights: Ints
    rarities: Floats  # on the path: the sum, since the last turn, of the chances to go otherwise
    waiting: Ints
    # While it is `keeping` its edges: the vertices by components, each after those it leads to.
    keeping: int
    order: Ints
    bounds: Ints
    components: int

    # For solving. A vertex has a row of `values`: each aim's value and its size, and last the
    # chance that its game is cut off.
    entries: int  # of the aim, as in `Game`; 0 until some game has ended
    aims: int
    values: Floats
    highest: int  # seat
    opposed: int  # whether two aims have always had the same `total`
    total: float
    least: float  # of the first aim
    most: float
    gaining: int  # whether any edge has a gain
    horizon: float  # chance is cut off at this rarity
    tolerance: float  # the most that any option may lose by that
    cuts: int
    reach: Floats  # how rare a vertex was when it was explored; or later, its average visits
    judged: int  # 1 once `least` and `most` have judged a loop; 2 if they then moved; -1 not to
    status: int
    blamed: int  # a vertex

    def __init__(
        self,
        game: Game,
        which: int,
        limits: Limits,
        policy: Policy | None = None,
        outcomes: Odometer | None = None,  # graphs that take turns with one game must share it
    ) -> None:
        states, allowed = Numbering(), max(limits.states, Limits.states)
        super().__init__(game=game, states=states, which=which, outcomes=outcomes or Odometer())
        self.hold("policy", policy or Policy(states=states, which=which))
        self.following = policy is not None
        self.situations = MOST_VERTICES if policy else min(limits.states, MOST_VERTICES)
        self.vertices = min(VERTICES * allowed, MOST_VERTICES)
        self.key_words, self.work = (min(n * allowed, 1 << 62) for n in (KEY_WORDS, WORK))
        self.next_poll = self.work
        self.hold("cycle", Cycle(game=game, work=self.work, next_poll=self.work))
        self.outcomes.listing(game)
        game.recording = which == WHOLE

    @outside
    def overflow(self) -> int:
        raise TooLarge("situations" if self.situations < 0 else "ways to go")

    @outside
    def restart(self) -> int:
        raise Restart

    @outside
    def give_up(self, stop: int) -> int:
        raise Trapped if stop == TRAPPED else Mixed


def vertex_of(g: Graph, stop: int) -> int:
    """Where the game has stopped."""
    if stop == TRAPPED:
        g.give_up(stop)
    game, count, mixes = g.game, g.states.count, g.policy.mixes
    if mixes.count and stop != END:
        settle(mixes, game)
        length = add_seen(mixes, game, game.write_key(g.which))
    else:
        length = game.write_key(g.which)
    v = number(g.states, game, length)
    g.work -= (EDGE_WORK + 2 * length + game.steps) * game.cost
    if v == count:
        room(g.seats, v + 1)
        room(g.marks, v + 1)
        room(g.firsts, v + 1)
        room(g.lasts, v + 1)
        g.seats[v] = ENDED if stop == END else 0 if stop == TURN else BY_CHANCE
        g.situations -= 1 if stop == TURN else 0
        if stop == END:
            g.marks[v] = DONE
            if not g.following:
                note_end(g, v)
    if g.work < 0 or g.situations < 0 or count > g.vertices or g.states.used > g.key_words:
        g.overflow()
    if g.work < g.next_poll:
        g.next_poll = g.work - POLL_WORK
        game.poll()
    return v


def note_end(g: Graph, v: int) -> None:
    game = g.game
    check_seats(game, g.highest)
    if game.entries != g.entries:
        g.restart()
    row = v * (2 * g.aims + 1)
    room(g.values, row + 2 * g.aims + 1)
    for aim in range(g.aims):
        g.values[row + 2 * aim], g.values[row + 2 * aim + 1] = game.aims[aim], abs(game.aims[aim])
    if g.aims == 2:
        g.total = game.aims[0] + game.aims[1] if g.least > g.most else g.total
        g.opposed &= 1 if game.aims[0] + game.aims[1] == g.total else 0
    if game.aims[0] < g.least or game.aims[0] > g.most:
        g.least, g.most = min(g.least, game.aims[0]), max(g.most, game.aims[0])
        g.judged = 2 if g.judged > 0 else g.judged


def add_edge(g: Graph, stop: int, prob: float) -> None:
    game, edge = g.game, g.edges
    target = vertex_of(g, stop)
    room(g.targets, edge + 1)
    room(g.probs, edge + 1)
    g.targets[edge], g.probs[edge], g.edges = target, prob, edge + 1
    if game.width and g.which != WHOLE:
        room(g.gains, g.edges * game.width)
        for entry in range(game.width):
            g.gains[edge * game.width + entry] = game.gains[entry]
            g.gaining |= 1 if game.gains[entry] != 0.0 else 0
        if game.gains[0] != (-game.gains[1] if game.width > 1 else 0.0):
            g.opposed = 0


def gain_of(g: Graph, edge: int, aim: int) -> float:
    return g.gains[edge * g.game.width + aim] if aim < g.game.width and g.which != WHOLE else 0.0


def expand(g: Graph, v: int) -> None:
    game, first = g.game, g.edges
    take_up(g.states, game, v, g.which)
    if g.policy.mixes.count:
        take_seen(g.policy.mixes, game, g.states, v)
    if g.seats[v] == BY_CHANCE:
        game.save(REAL)
        begin(g.outcomes)
        add_edge(g, game.go(0), g.outcomes.chance)
        while move_on(g.outcomes):
            game.restore(REAL)
            add_edge(g, game.go(0), g.outcomes.chance)
    else:
        take_turn(g, v)
    g.firsts[v], g.lasts[v] = first, g.edges


def take_turn(g: Graph, v: int) -> None:
    game, policy = g.game, g.policy
    situation = situation_of(policy, game) if g.following else 0
    stop = game.go(0)
    if stop == TRAPPED or game.games >= 0:
        g.give_up(stop)
    g.seats[v] = game.seat
    note_seat(g, game.seat)
    if situation < 0:  # it lies beyond where the solver cut the game off
        return
    game.save(REAL)
    if policy.mixes.count:
        take_mix(g, policy.mixes)
        return
    count = tie_count(policy, situation) if g.following else game.options
    for n in range(count):
        if n:
            game.restore(REAL)
        add_edge(g, game.go(tie(policy, situation, n) if g.following else n), 1.0 / count)


def note_seat(g: Graph, seat: int) -> None:
    if seat > g.highest and not g.following:
        g.highest = seat
        if g.entries:
            check_seats(g.game, seat)


def take_mix(g: Graph, mixes: Mixes) -> None:
    game = g.game
    first, count = first_move(mixes, game), game.options
    for move in range(first, first + count if first or count == 1 else 0):
        if mixes.shares[move] > 0.0:
            game.restore(REAL)
            add_edge(g, game.go(option_of(mixes, game, move)), mixes.shares[move])


def add_start(g: Graph) -> None:
    g.game.start(0)
    vertex_of(g, CHANCE)


def expand_up_to(g: Graph, first: int, last: int) -> None:
    """Breadth first, as vertices are numbered when they are first met."""
    while first < min(last, g.states.count):
        if g.seats[first] != ENDED:
            expand(g, first)
        first += 1
