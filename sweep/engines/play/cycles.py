"""Solves a part of a game in which every state can lead to every other.

It goes by policy iteration over the policies that surely end the game; for two seats, by Hoffman
and Karp's form of it. Each policy's values are found within proven bounds.
"""

from sweep.engines.kernels.shared_memory import Floats, Ints, KernelRecord, record, room
from sweep.engines.paused.game import Game

SOLVED, UNBOUNDED, UNSETTLED, STALLED, TOO_SLOW = range(5)

TIE = 1e-10  # relative to the best value
NOISE = 1e-13  # relative to the terms that a value is the sum of
BOUNDS = 4e-15  # the relative gap at which a value's bounds have met
UNCOUNTED = 1e-17  # the share of a vertex's visits that may be left out
NEGLIGIBLE = 1e-80
HUGE = 1e308
FEW_RETURNS, MAX_DIRECT = 4, 400  # vertices in a system that is solved by elimination
MAX_ROUNDS = 10_000
POLL_WORK = 1 << 22


@record
class Cycle(KernelRecord):
    """Vertex v has the edges `starts[v]:starts[v + 1]`, and takes `lows[v]:highs[v]` of them.

    A vertex comes after most of its successors. An edge that leaves leads to the vertex `size`, or
    to `size + 1` if no play surely ends the game from there. What an edge `pays` includes the value
    that it leaves to. A value's *size* is what it sums, without signs: the scale of its rounding.
    """

    game: Game
    size: int
    work: int  # that is left
    next_poll: int
    blamed: int  # a vertex
    starts: Ints
    lows: Ints
    highs: Ints
    signs: Ints  # whether its seat wants the aim high or low; 0 if there is no choice
    doomed: Ints
    marks: Ints
    returns: Ints  # the vertices that a sweep reads before it has set them
    values: Floats
    sizes: Floats
    earned: Floats
    inside: Floats
    outside: Floats
    targets: Ints
    tied: Ints
    probs: Floats
    pays: Floats
    gross: Floats
    matrix: Floats


def make_room(c: Cycle, size: int, edges: int) -> None:
    c.size = size
    room(c.starts, size + 1)
    room(c.lows, size)
    room(c.highs, size)
    room(c.signs, size)
    room(c.doomed, size + 2)
    room(c.marks, size + 2)
    room(c.returns, size)
    room(c.values, size + 2)
    room(c.sizes, size + 2)
    room(c.earned, size + 2)
    room(c.inside, size + 2)
    room(c.outside, size + 2)
    room(c.targets, edges)
    room(c.tied, edges)
    room(c.probs, edges)
    room(c.pays, edges)
    room(c.gross, edges)
    for v in range(size, size + 2):
        c.doomed[v], c.marks[v] = v - size, 1 + size - v
        c.values[v], c.sizes[v], c.earned[v], c.inside[v], c.outside[v] = 0.0, 0.0, 0.0, 0.0, 1.0


def spend(c: Cycle, work: int) -> None:
    c.work -= work
    if c.work < c.next_poll:
        c.next_poll = c.work - POLL_WORK
        c.game.poll()


def make_ending(c: Cycle, keeping: int) -> int:
    """Mark the vertices that lead out, changing choices where needed. Gives how many don't.

    The choices of the seat whose sign is `keeping` stay as they are.
    """
    left, idle = 0, 0
    for v in range(c.size):
        c.marks[v] = 0
        left += 1 - c.doomed[v]
    while left and idle < 2:
        before = left
        for v in range(c.size):
            free = 1 if idle and c.signs[v] and c.signs[v] != keeping else 0
            edge = c.starts[v] if free else c.lows[v]
            while not (c.marks[v] or c.doomed[v]) and edge < (
                c.starts[v + 1] if free else c.highs[v]
            ):
                if c.marks[c.targets[edge]]:
                    c.marks[v] = 1
                    left -= 1
                    if free:
                        c.lows[v], c.highs[v] = edge, edge + 1
                edge += 1
        spend(c, c.size)
        idle = 0 if left < before else idle + 1
    return left


def bar_endless(c: Cycle) -> None:
    """Doom each vertex from which no play surely ends the game, and find a policy that ends it."""
    changes = 1
    while changes:
        changes = make_ending(c, 2)
        for v in range(c.size):
            c.doomed[v] = 1 - c.marks[v]
        for v in range(c.size):
            for edge in range(c.starts[v], c.starts[v + 1]):
                if c.doomed[c.targets[edge]] and not (c.signs[v] or c.doomed[v]):
                    c.doomed[v], changes = 1, 1


def sweep(c: Cycle) -> None:
    """Follow the policy further: what it has earned, and its chances to be inside and outside."""
    for v in range(c.size):
        if not c.doomed[v]:
            earned, inside, outside = 0.0, 0.0, 0.0
            for edge in range(c.lows[v], c.highs[v]):
                to, prob = c.targets[edge], c.probs[edge]
                earned += prob * (c.pays[edge] + c.earned[to])
                inside += prob * c.inside[to]
                outside += prob * c.outside[to]
            c.earned[v], c.inside[v], c.outside[v] = earned, inside, outside
    spend(c, c.starts[c.size])


def restart(c: Cycle, inside: float) -> None:
    for v in range(c.size):
        c.earned[v], c.inside[v], c.outside[v] = 0.0, inside, 0.0


def list_returns(c: Cycle) -> int:
    count = 0
    for v in range(c.size):
        c.marks[v] = 0
    for v in range(c.size):
        for edge in range(c.lows[v], c.highs[v]):
            to = c.targets[edge]
            if to >= v and to < c.size and c.probs[edge] > 0.0 and not (c.marks[to] or c.doomed[v]):
                c.marks[to], c.returns[count] = 1, to
                count += 1
    return count


def eliminate(c: Cycle, count: int) -> None:
    """Solve for the returns, with no subtraction (Grassmann, Taksar and Heyman).

    A row has the chances to come back to each of them, and to leave; what is earned meanwhile; and
    a row of the identity, which ends as the average visits to each.
    """
    width = 2 * count + 2
    room(c.matrix, count * width)
    for column in range(count):
        restart(c, 0.0)
        c.inside[c.returns[column]] = 1.0
        sweep(c)
        for row in range(count):
            c.matrix[row * width + column] = c.inside[c.returns[row]]
            c.matrix[row * width + count] = c.outside[c.returns[row]]
            c.matrix[row * width + count + 1] = c.earned[c.returns[row]]
            c.matrix[row * width + count + 2 + column] = 1.0 if row == column else 0.0
    for pivot in range(count):
        onward = 0.0
        for column in range(pivot + 1, count + 1):
            onward += c.matrix[pivot * width + column]
        if onward == 0.0:  # the chance to leave has underflowed
            c.work = 0
            return
        for column in range(pivot + 1, width):
            c.matrix[pivot * width + column] /= onward
        for row in range(count):
            share = c.matrix[row * width + pivot]
            if row != pivot and share > 0.0:
                for column in range(pivot + 1, width):
                    c.matrix[row * width + column] += share * c.matrix[pivot * width + column]
        spend(c, count * width // 4)
    for row in range(count):
        v = c.returns[row]
        c.earned[v], c.inside[v], c.outside[v] = c.matrix[row * width + count + 1], 0.0, 1.0


def evaluate(c: Cycle) -> None:
    """The policy's values, by sound value iteration (Quatmann and Katoen).

    A game that is still inside is at a return, and the values of those lie between the least and
    the greatest of their ratios of `earned` to `outside`. That bounds every value.
    """
    count, sweeps, unsure, middle = list_returns(c), 0, 1, 0.0
    restart(c, 1.0)
    while unsure and c.work > 0:
        if sweeps == (0 if count <= FEW_RETURNS else count + 8) and count <= MAX_DIRECT:
            eliminate(c, count)
        sweep(c)
        sweeps, unsure, least, most = sweeps + 1, 0, HUGE, -HUGE
        for n in range(count):
            if c.outside[c.returns[n]] > 0.0:
                ratio = c.earned[c.returns[n]] / c.outside[c.returns[n]]
                least, most = min(least, ratio), max(most, ratio)
            else:
                unsure = 1
        if count and not unsure:
            middle = (least + most) / 2.0
            for v in range(c.size):
                scale = abs(c.earned[v]) + c.inside[v] * abs(middle)
                if c.inside[v] * (most - least) > BOUNDS * scale and c.inside[v] > NEGLIGIBLE:
                    unsure += 1 - c.doomed[v]
    for v in range(c.size):
        c.values[v] = c.earned[v] + c.inside[v] * middle
        c.sizes[v] = abs(c.values[v])
    for v in range(c.size):
        size = 0.0
        for edge in range(c.lows[v], c.highs[v]):
            size += c.probs[edge] * (c.gross[edge] + c.sizes[c.targets[edge]])
        c.sizes[v] = size


def worth(c: Cycle, v: int, edge: int) -> float:
    return c.signs[v] * (c.pays[edge] + c.values[c.targets[edge]])


def improve(c: Cycle, sign: int) -> int:
    """Give one seat's vertices their best options, where those are clearly better."""
    changes = 0
    for v in range(c.size):
        if c.signs[v] == sign and not c.doomed[v]:
            best = worth(c, v, c.lows[v])
            for edge in range(c.starts[v], c.starts[v + 1]):
                gain, to = worth(c, v, edge) - best, c.targets[edge]
                if gain > NOISE * (c.gross[edge] + c.sizes[to] + abs(best)) and not c.doomed[to]:
                    best, c.lows[v], c.highs[v], c.blamed = best + gain, edge, edge + 1, v
                    changes += 1
    return changes


def find_best(c: Cycle) -> int:
    """From a policy that ends the game. It leaves each seat's best options `tied`."""
    for _ in range(MAX_ROUNDS):
        evaluate(c)
        if c.work <= 0:
            return TOO_SLOW
        sign = -1 if improve(c, -1) else 1
        if sign == 1 and not improve(c, 1):
            mark_ties(c)
            return SOLVED
        # A better policy that never ends has found a loop that pays, unless the other seat leaves.
        if make_ending(c, sign):
            return UNBOUNDED
    return STALLED


def is_tied(value: float, best: float, size: float) -> int:
    return 1 if value >= best - max(TIE * abs(best), NOISE * size) else 0


def mark_ties(c: Cycle) -> None:
    for v in range(c.size):
        for edge in range(c.starts[v], c.starts[v + 1]):
            c.tied[edge] = 1 - c.doomed[c.targets[edge]]
            if c.signs[v]:
                c.tied[edge] &= is_tied(worth(c, v, edge), worth(c, v, c.lows[v]), c.sizes[v])


def share_ties(c: Cycle) -> None:
    """Each seat takes its best options equally often. The game then still surely ends."""
    for v in range(c.size):
        if c.signs[v]:
            c.lows[v], c.highs[v], count = c.starts[v], c.starts[v + 1], 0
            for edge in range(c.lows[v], c.highs[v]):
                count += c.tied[edge]
            for edge in range(c.lows[v], c.highs[v]):
                c.probs[edge] = c.tied[edge] / max(count, 1)


def stalls(c: Cycle, sign: int, halfway: float) -> int:
    """Whether this seat would rather that the game never ended, and both can keep it going.

    What stays unmarked is the set of vertices from which it can't be made to end the game.
    """
    for v in range(c.size):
        c.marks[v] = 1 if c.doomed[v] or sign * (halfway - c.values[v]) <= TIE * c.sizes[v] else 0
    changes, mine, theirs = 1, 0, 0
    while changes:
        changes, mine, theirs = 0, 0, 0
        for v in range(c.size):
            best, leaving = 0, 0
            for edge in range(c.starts[v], c.starts[v] if c.marks[v] else c.starts[v + 1]):
                best += c.tied[edge]
                leaving += c.tied[edge] * c.marks[c.targets[edge]]
            if c.marks[v]:
                continue
            if leaving == best or (leaving and c.signs[v] != sign):
                c.marks[v], changes = 1, 1
            elif c.signs[v] == sign:
                mine, c.blamed = 1, v
            elif c.signs[v]:
                theirs = 1
        spend(c, c.size)
    return mine * theirs


def push(c: Cycle) -> int:
    """Pass on what has arrived, in `sizes`, and count it in `values`. Gives whether any counted."""
    moved = 0
    for v in range(c.size - 1, -1, -1):
        share = c.sizes[v]
        if share > UNCOUNTED * c.values[v]:
            moved, c.sizes[v] = 1, 0.0
            c.values[v] += share
            for edge in range(c.lows[v], c.highs[v]):
                c.sizes[c.targets[edge]] += share * c.probs[edge]
    spend(c, c.starts[c.size])
    return moved


def count_visits(c: Cycle) -> None:
    """From the arrivals in `sizes`, the average visits to each vertex, in `values`."""
    count, sweeps = list_returns(c), 0
    while push(c) and c.work > 0:
        sweeps += 1
        if sweeps == count + 1 and count <= MAX_DIRECT:
            eliminate(c, count)  # and so pass on at once all that will ever arrive at the returns
            for column in range(count):
                total = 0.0
                for row in range(count):
                    visits = c.matrix[row * (2 * count + 2) + count + 2 + column]
                    total += c.sizes[c.returns[row]] * visits
                c.earned[c.returns[column]] = total
            for row in range(count):
                c.sizes[c.returns[row]] = c.earned[c.returns[row]]
            push(c)
            return
