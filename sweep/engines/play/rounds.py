"""Best play for a game with rounds (`paused/round_finding.py`) that never returns to a position.

Each round is explored once, in a graph of its own. The game's graph has only a vertex for each
entry, whose edges are the options at all of its exits. Once those are solved, their values are
passed back through the round's graph, and a word is kept for each choice in it.
"""

from sweep.engines.kernels.shared_memory import Ints, KernelRecord, outside, record, room
from sweep.engines.paused.game import CHANCE, INNER, LEAN, TURN
from sweep.engines.paused.round_finding import ENTRY, EXIT
from sweep.engines.play.components import solve_vertex, walk
from sweep.engines.play.graph import (
    BY_CHANCE,
    DONE,
    NEW,
    Graph,
    expand,
    expand_up_to,
    note_seat,
    take_turn,
    vertex_of,
)
from sweep.engines.play.numbering import known, take_up
from sweep.engines.play.policy import ENTRY_BITS

DEEPEST = 600
MOST_ROLLS = 24  # between two turns. More may have no end, and `components` cuts those off
MOST_INNER_EDGES = 1 << 22


class Unsuited(Exception):
    """The game may loop, or its rounds have too little in common."""


@record
class Rounds(KernelRecord):
    """The round whose first vertex in `inner` is r has `order[r:ends[r]]`, last things first."""

    graph: Graph
    inner: Graph
    order: Ints
    ordered: int
    ends: Ints
    turns: Ints  # as `ends`: how many of them are turns
    exit_seats: Ints  # on the first edge of each exit in `graph`
    exit_ends: Ints

    def __init__(self, graph: Graph) -> None:
        inner = Graph(graph.game, INNER, graph.game.setting.limits, outcomes=graph.outcomes)
        inner.entries, inner.aims = graph.entries, graph.aims
        inner.hold("policy", graph.policy)
        graph.policy.hold("inner", inner.states)
        graph.policy.parts.grow(len(stops := graph.game.setting.stops))
        for place, stop in enumerate(stops):
            graph.policy.parts[place] = stop.round.part
        super().__init__(graph=graph, inner=inner)

    @outside
    def give_up(self) -> int:
        raise Unsuited


def is_entry(g: Graph, v: int) -> int:
    """It leaves the game there."""
    take_up(g.states, g.game, v, LEAN)
    return 1 if g.policy.parts[g.game.place] == ENTRY else 0


def solve_from(r: Rounds, v: int, depth: int, rolls: int) -> None:
    g = r.graph
    if depth > DEEPEST or rolls > MOST_ROLLS or g.marks[v] != NEW:
        r.give_up()
    g.marks[v], root = 1, -1
    if is_entry(g, v):
        root = open_round(r, v)
    else:
        expand(g, v)
    rolls = rolls + 1 if root < 0 and g.seats[v] == BY_CHANCE else 0
    for edge in range(g.firsts[v], g.lasts[v]):
        if g.marks[g.targets[edge]] != DONE:
            solve_from(r, g.targets[edge], depth + 1, rolls)
    g.edges = g.firsts[v]
    room(g.values, g.states.count * (2 * g.aims + 1))
    room(g.policy.best, g.states.count)
    if root < 0:
        g.policy.best[v] = solve_vertex(g, v)
    else:
        close_round(r, v, root)


def explore(r: Rounds, v: int, u: int, root: int, depth: int) -> None:
    """Vertex u of the round whose entry is v."""
    g, inner = r.graph, r.inner
    if depth > DEEPEST or inner.edges > MOST_INNER_EDGES or inner.marks[u] != NEW:
        r.give_up()
    inner.marks[u] = 1
    come_to(r, v, u)
    if g.policy.parts[g.game.place] != EXIT:
        expand(inner, u)
    for edge in range(inner.firsts[u], inner.lasts[u]):
        if inner.marks[inner.targets[edge]] != DONE:
            explore(r, v, inner.targets[edge], root, depth + 1)
    room(r.order, r.ordered + 1)
    room(g.policy.ranks, u + 1)
    inner.marks[u], r.order[r.ordered], g.policy.ranks[u] = DONE, u, r.turns[root]
    r.ordered += 1
    r.turns[root] += 1 if inner.seats[u] >= 0 else 0


def come_to(r: Rounds, v: int, u: int) -> None:
    take_up(r.graph.states, r.graph.game, v, LEAN)
    take_up(r.inner.states, r.graph.game, u, INNER)


def open_round(r: Rounds, v: int) -> int:
    """Give the entry its edges. Gives its vertex in `inner`."""
    g, inner, first = r.graph, r.inner, r.graph.edges
    root = vertex_of(inner, CHANCE)
    if inner.marks[root] == NEW:
        room(r.ends, root + 1)
        room(r.turns, root + 1)
        explore(r, v, root, root, 0)
        room(inner.values, inner.states.count * (2 * g.aims + 1))
        r.ends[root] = r.ordered
        note_seat(g, inner.highest)
    g.situations -= r.turns[root]
    for n in range(root, r.ends[root]):
        if inner.firsts[r.order[n]] == inner.lasts[r.order[n]]:
            come_to(r, v, r.order[n])
            edge = g.edges
            take_turn(g, v)
            room(r.exit_seats, edge + 1)
            room(r.exit_ends, edge + 1)
            r.exit_seats[edge], r.exit_ends[edge] = g.seats[v], g.edges
    g.seats[v], g.firsts[v], g.lasts[v] = BY_CHANCE, first, g.edges
    return root


def close_round(r: Rounds, v: int, root: int) -> None:
    """Each exit in turn is solved in the entry's own vertex, and the entry comes last."""
    g, inner, policy, stride = r.graph, r.inner, r.graph.policy, 2 * r.graph.aims + 1
    room(policy.bases, v + 1)
    room(policy.in_rounds, policy.folded + r.turns[root])
    policy.bases[v], g.lasts[v] = policy.folded, g.firsts[v]
    for n in range(root, r.ends[root]):
        u = r.order[n]
        if inner.firsts[u] == inner.lasts[u]:
            edge = g.lasts[v]
            g.seats[v], g.firsts[v], g.lasts[v] = r.exit_seats[edge], edge, r.exit_ends[edge]
            choice = solve_vertex(g, v)
            for column in range(stride):
                inner.values[u * stride + column] = g.values[v * stride + column]
        else:
            choice = solve_vertex(inner, u)
        if inner.seats[u] >= 0:
            policy.in_rounds[policy.folded] = choice
            policy.folded += 1
    g.seats[v] = BY_CHANCE
    for column in range(stride):
        g.values[v * stride + column] = inner.values[root * stride + column]


def unfold(g: Graph, v: int) -> None:
    """Give each position in this entry's round a vertex, and so a value, as if it had no round."""
    g.marks[v] = NEW
    walk(g, v)


def unfold_all(g: Graph) -> None:
    for v in range(g.states.count):
        if is_entry(g, v):
            unfold(g, v)


def follow_opening(played: Graph, solved: Graph, most: int) -> None:
    """Expand `played` breadth first, but only into rounds that unfold within so many vertices."""
    v, game = 0, solved.game
    while v < played.states.count:
        if not is_entry(played, v):
            expand_up_to(played, v, v + 1)
        elif solved.states.count < most:
            unfold(solved, known(solved.states, game, game.write_key(LEAN)))
            expand(played, v)
        v += 1


def vertex_in(g: Graph, situation: int) -> int:
    """That of a turn, which `situation_of` gave."""
    v, u = situation & (1 << ENTRY_BITS) - 1, (situation >> ENTRY_BITS) - 1
    if u < 0:
        return v
    unfold(g, v)
    take_up(g.states, g.game, v, LEAN)
    take_up(g.policy.inner, g.game, u, INNER)
    return vertex_of(g, TURN)
