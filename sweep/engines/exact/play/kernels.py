"""The loops that solve a game's graph, one strongly connected component at a time.

They are written in the small part of Python that `compiled.py` translates, and give the same bits
either way. A vertex has *actions*: a decision's options, or the one of a vertex of chance. A game's
end has none. A component is `order[low:high]`, where a vertex comes after most of its successors.

A component is solved by policy iteration over the policies that surely end the game; for two seats,
by Hoffman and Karp's form of it. Each policy's values are found within proven bounds.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

Ints: TypeAlias = Any  # of 32 bits
Longs: TypeAlias = Any
Floats: TypeAlias = Any

SOLVED, UNBOUNDED, UNSETTLED, STALLED, TOO_SLOW = range(5)

TIE = 1e-10  # relative to the best value
NOISE = 1e-13  # relative to the terms that a value is the sum of
BOUNDS = 4e-15  # the relative gap at which a value's bounds have met
UNCOUNTED = 1e-17  # the share of a vertex's visits that may be left out
NEGLIGIBLE = 1e-80
HUGE = 1e308
MAX_DIRECT = 400  # vertices in a system that is solved by elimination
MAX_ROUNDS = 10_000


@dataclass
class Graph:
    """Vertex v has the actions `first[v]:last[v]`, and action a the edges `starts[a]:starts[a+1]`.

    `values` and `sizes` have a row of vertices for each aim; `gains` and `gross`, one of actions.
    A size is the average of what a value sums, without signs: the scale of its rounding errors.
    """

    counts: Longs  # of vertices, actions and aims; the work left; and the vertex to blame
    halfway: Floats  # between two seats, what a game without end counts as; or nan
    first: Ints
    last: Ints
    signs: Ints  # whether its seat wants its aim high or low; 0 if there is no choice
    aims: Ints
    starts: Ints
    gains: Floats
    gross: Floats
    targets: Ints
    probs: Floats
    values: Floats
    sizes: Floats
    choice: Ints
    worths: Floats  # of each action, to the seat that may take it
    tied: Ints
    barred: Ints  # the actions after which no play surely ends the game
    doomed: Ints  # the vertices that have only those
    visits: Floats
    met: Ints  # whether best play can come to it
    component: Ints
    order: Ints
    bounds: Ints  # of the components in `order`
    # Working space.
    marks: Ints
    stack: Ints
    spare: Ints
    cursor: Ints
    earned: Floats
    inside: Floats
    outside: Floats
    arrivals: Floats
    matrix: Floats


# The fields that nothing needs once the visits are counted. They are over half of the memory.
FOR_SOLVING = (
    *("starts", "gains", "gross", "targets", "probs", "sizes", "component", "order", "bounds"),
    *("marks", "stack", "spare", "cursor", "earned", "inside", "outside", "arrivals", "matrix"),
)


def find_components(g: Graph) -> int:
    """Tarjan's method, from vertex 0. `marks` numbers the vertices, and `spare` has low links."""
    count = 0
    seen = 0
    depth = 0
    placed = 0
    finished = g.counts[0]  # those that await their component fill `stack` from its top
    entering = 0
    while entering >= 0 or depth > 0:
        if entering >= 0:
            seen += 1
            g.marks[entering] = seen
            g.spare[entering] = seen
            g.cursor[entering] = g.starts[g.first[entering]]
            g.stack[depth] = entering
            depth += 1
            entering = -1
        v = g.stack[depth - 1]
        if g.cursor[v] < g.starts[g.last[v]]:
            to = g.targets[g.cursor[v]]
            if g.marks[to] == 0:
                entering = to
                continue
            g.cursor[v] += 1
            if g.component[to] < 0:
                g.spare[v] = min(g.spare[v], g.spare[to])
            continue
        depth -= 1
        finished -= 1
        g.stack[finished] = v
        if g.spare[v] == g.marks[v]:
            top = finished
            while finished < g.counts[0] and g.marks[g.stack[finished]] >= g.marks[v]:
                finished += 1
            for n in range(top, finished):
                member = g.stack[finished - 1 - n + top]
                g.component[member] = count
                g.order[placed] = member
                g.cursor[member] = placed
                placed += 1
            count += 1
            g.bounds[count] = placed
    return count


def reaches(g: Graph, action: int, part: int) -> int:
    """Whether an action may leave the component, or come to a marked vertex."""
    g.counts[3] -= 1
    for edge in range(g.starts[action], g.starts[action + 1]):
        if g.component[g.targets[edge]] != part or g.marks[g.targets[edge]] == 1:
            return 1
    return 0


def make_ending(g: Graph, part: int, keeping: int) -> int:
    """Mark the vertices that lead out, changing choices where needed. Gives how many don't.

    The choices of the seat whose sign is `keeping` stay as they are.
    """
    left = 0
    for n in range(g.bounds[part], g.bounds[part + 1]):
        g.marks[g.order[n]] = 0
        left += 1 - g.doomed[g.order[n]]
    idle = 0
    while left > 0 and idle < 2:
        before = left
        for n in range(g.bounds[part], g.bounds[part + 1]):
            v = g.order[n]
            for action in range(g.first[v], g.last[v]):
                free = action == g.choice[v] or (idle == 1 and g.signs[v] != keeping)
                if free and g.marks[v] + g.barred[action] == 0 and reaches(g, action, part) == 1:
                    g.choice[v] = action
                    g.marks[v] = 1
                    left -= 1
        idle += 1
        if left < before:
            idle = 0
    return left


def bar_endless(g: Graph, part: int) -> int:
    """Bar each action after which no play surely ends the game, and find a policy that ends it."""
    left = 1
    while left > 0:
        for n in range(g.bounds[part], g.bounds[part + 1]):
            v = g.order[n]
            for action in range(g.first[v], g.last[v]):
                for edge in range(g.starts[action], g.starts[action + 1]):
                    g.barred[action] = max(g.barred[action], g.doomed[g.targets[edge]])
        left = make_ending(g, part, 2)
        for n in range(g.bounds[part], g.bounds[part + 1]):
            g.doomed[g.order[n]] = 1 - g.marks[g.order[n]]
    return 0


def worth(g: Graph, action: int, aim: int) -> float:
    total = g.gains[aim * g.counts[1] + action]
    for edge in range(g.starts[action], g.starts[action + 1]):
        total += g.probs[edge] * g.values[aim * g.counts[0] + g.targets[edge]]
    return float(total)


def size(g: Graph, action: int, aim: int) -> float:
    total = g.gross[aim * g.counts[1] + action]
    for edge in range(g.starts[action], g.starts[action + 1]):
        total += g.probs[edge] * g.sizes[aim * g.counts[0] + g.targets[edge]]
    return float(total)


def restart(g: Graph, part: int, inside: float) -> int:
    for n in range(g.bounds[part], g.bounds[part + 1]):
        g.earned[g.order[n]] = 0.0
        g.inside[g.order[n]] = inside
        g.outside[g.order[n]] = 0.0
    return 0


def sweep(g: Graph, part: int, aim: int) -> int:
    """Follow the policy further: what it has earned, and its chances to be inside and outside."""
    for n in range(g.bounds[part], g.bounds[part + 1]):
        v = g.order[n]
        if g.doomed[v] == 0:
            action = g.choice[v]
            earned = g.gains[aim * g.counts[1] + action]
            inside = 0.0
            outside = 0.0
            g.counts[3] -= g.starts[action + 1] - g.starts[action]
            for edge in range(g.starts[action], g.starts[action + 1]):
                to = g.targets[edge]
                if g.component[to] == part:
                    earned += g.probs[edge] * g.earned[to]
                    inside += g.probs[edge] * g.inside[to]
                    outside += g.probs[edge] * g.outside[to]
                else:
                    earned += g.probs[edge] * g.values[aim * g.counts[0] + to]
                    outside += g.probs[edge]
            g.earned[v] = earned
            g.inside[v] = inside
            g.outside[v] = outside
    return 0


def list_returns(g: Graph, part: int) -> int:
    """List in `spare` the vertices that a sweep reads before it has set them. Gives how many."""
    count = 0
    for n in range(g.bounds[part], g.bounds[part + 1]):
        g.marks[g.order[n]] = 0
    for n in range(g.bounds[part], g.bounds[part + 1]):
        if g.doomed[g.order[n]] == 0:
            action = g.choice[g.order[n]]
            for edge in range(g.starts[action], g.starts[action + 1]):
                to = g.targets[edge]
                if g.component[to] == part and g.cursor[to] >= n and g.marks[to] == 0:
                    g.marks[to] = 1
                    g.spare[count] = to
                    count += 1
    return count


def eliminate(g: Graph, part: int, aim: int, count: int) -> int:
    """Solve for the listed vertices, with no subtraction (Grassmann, Taksar and Heyman).

    A row has the chances to come back to each of them, and to leave; what is earned meanwhile; and
    a row of the identity, which ends as the average visits to each.
    """
    width = 2 * count + 2
    for column in range(0, count):
        restart(g, part, 0.0)
        g.inside[g.spare[column]] = 1.0
        sweep(g, part, aim)
        for row in range(0, count):
            g.matrix[row * width + column] = g.inside[g.spare[row]]
            g.matrix[row * width + count] = g.outside[g.spare[row]]
            g.matrix[row * width + count + 1] = g.earned[g.spare[row]]
            g.matrix[row * width + count + 2 + column] = 0.0
        g.matrix[column * width + count + 2 + column] = 1.0
    for pivot in range(0, count):
        onward = 0.0
        for column in range(pivot + 1, count + 1):
            onward += g.matrix[pivot * width + column]
        if onward == 0.0:
            g.counts[3] = 0
            return 0
        for column in range(pivot + 1, width):
            g.matrix[pivot * width + column] /= onward
        for row in range(0, count):
            share = g.matrix[row * width + pivot]
            if row != pivot and share > 0.0:
                g.counts[3] -= (width - pivot) // 4
                for column in range(pivot + 1, width):
                    g.matrix[row * width + column] += share * g.matrix[pivot * width + column]
    for row in range(0, count):
        g.earned[g.spare[row]] = g.matrix[row * width + count + 1]
        g.inside[g.spare[row]] = 0.0
        g.outside[g.spare[row]] = 1.0
    return 0


def evaluate(g: Graph, part: int, aim: int) -> int:
    """The policy's values, by sound value iteration (Quatmann and Katoen).

    A game that is still inside is at a listed vertex, and the values of those lie between the least
    and the greatest of their ratios of `earned` to `outside`. That bounds every value.
    """
    count = list_returns(g, part)
    restart(g, part, 1.0)
    sweeps = 0
    unsure = 1
    middle = 0.0
    while unsure > 0 and g.counts[3] > 0:
        if sweeps == count + 8 and count <= MAX_DIRECT:
            eliminate(g, part, aim, count)
        sweep(g, part, aim)
        sweeps += 1
        unsure = 0
        least = HUGE
        most = -HUGE
        for n in range(0, count):
            if g.outside[g.spare[n]] > 0.0:
                least = min(least, g.earned[g.spare[n]] / g.outside[g.spare[n]])
                most = max(most, g.earned[g.spare[n]] / g.outside[g.spare[n]])
            else:
                unsure = 1
        if count > 0 and unsure == 0:
            middle = (least + most) / 2.0
            for n in range(g.bounds[part], g.bounds[part + 1]):
                inside = g.inside[g.order[n]]
                scale = abs(g.earned[g.order[n]]) + inside * abs(middle)
                if inside * (most - least) > BOUNDS * scale and inside > NEGLIGIBLE:
                    unsure += 1 - g.doomed[g.order[n]]
    row = aim * g.counts[0]
    for n in range(g.bounds[part], g.bounds[part + 1]):
        v = g.order[n]
        g.values[row + v] = g.earned[v] + g.inside[v] * middle
        g.sizes[row + v] = abs(g.values[row + v])
    for n in range(g.bounds[part], g.bounds[part + 1]):
        g.sizes[row + g.order[n]] = size(g, g.choice[g.order[n]], aim)
    return 0


def improve(g: Graph, part: int, aim: int, sign: int) -> int:
    """Give one seat's vertices their best actions, where those are clearly better."""
    changes = 0
    for n in range(g.bounds[part], g.bounds[part + 1]):
        v = g.order[n]
        if g.signs[v] == sign and g.doomed[v] == 0:
            best = sign * worth(g, g.choice[v], aim)
            for action in range(g.first[v], g.last[v]):
                if action != g.choice[v] and g.barred[action] == 0:
                    gain = sign * worth(g, action, aim) - best
                    if gain > 0.0 and gain > NOISE * (size(g, action, aim) + abs(best)):
                        best += gain
                        g.choice[v] = action
                        g.counts[4] = v
                        changes += 1
    return changes


def mark_ties(g: Graph, part: int, aim: int) -> int:
    for n in range(g.bounds[part], g.bounds[part + 1]):
        v = g.order[n]
        g.tied[g.choice[v]] = 1 - g.doomed[v]
        if g.signs[v] != 0 and g.doomed[v] == 0:
            best = g.signs[v] * worth(g, g.choice[v], aim)
            slack = max(TIE * abs(best), NOISE * g.sizes[aim * g.counts[0] + v])
            for action in range(g.first[v], g.last[v]):
                g.worths[action] = g.signs[v] * worth(g, action, aim)
                if g.barred[action] == 0 and g.worths[action] >= best - slack:
                    g.tied[action] = 1
    return 0


def leads_out(g: Graph, start: int, part: int) -> int:
    """Whether the policy can leave the component from here. `marks` is 0 before and after."""
    g.stack[0] = start
    g.marks[start] = 2
    found = 1
    done = 0
    out = 0
    while done < found and out == 0:
        action = g.choice[g.stack[done]]
        done += 1
        out = reaches(g, action, part)
        for edge in range(g.starts[action], g.starts[action + 1]):
            if out == 0 and g.marks[g.targets[edge]] == 0:
                g.marks[g.targets[edge]] = 2
                g.stack[found] = g.targets[edge]
                found += 1
    for n in range(0, found):
        g.marks[g.stack[n]] = 0
    return out


def break_ties(g: Graph, part: int) -> int:
    """Of the best actions, take the first with which the game still surely ends."""
    for n in range(g.bounds[part], g.bounds[part + 1]):
        g.marks[g.order[n]] = 0
    changes = 0
    before = -1
    while before < changes and g.counts[3] > 0:
        before = changes
        for n in range(g.bounds[part], g.bounds[part + 1]):
            v = g.order[n]
            taken = g.choice[v]
            for action in range(g.first[v], taken):
                if g.tied[action] == 1:
                    g.choice[v] = action
                    if leads_out(g, v, part) == 1:
                        changes += 1
                        break
                    g.choice[v] = taken
    return changes


def stalls(g: Graph, part: int, sign: int) -> int:
    """Whether this seat is losing, and can keep both seats choosing for ever instead.

    The marked vertices are those from which it can't be made to end the game.
    """
    for n in range(g.bounds[part], g.bounds[part + 1]):
        v = g.order[n]
        g.marks[v] = 1
        if g.doomed[v] == 0 and sign * (g.halfway[0] - g.values[v]) > TIE * g.sizes[v]:
            g.marks[v] = 0
    changes = 1
    while changes > 0:
        changes = 0
        mine = 0
        theirs = 0
        for n in range(g.bounds[part], g.bounds[part + 1]):
            v = g.order[n]
            if g.marks[v] == 0:
                best = 0
                leaving = 0
                for action in range(g.first[v], g.last[v]):
                    if g.tied[action] == 1:
                        best += 1
                        leaving += reaches(g, action, part)
                if leaving == best or (leaving > 0 and g.signs[v] != sign):
                    g.marks[v] = 1
                    changes += 1
                elif g.signs[v] == sign:
                    mine = 1
                    g.counts[4] = v
                elif g.signs[v] != 0:
                    theirs = 1
    return mine * theirs


def solve_component(g: Graph, part: int) -> int:
    bar_endless(g, part)
    aim = -1
    for n in range(g.bounds[part], g.bounds[part + 1]):
        v = g.order[n]
        if g.signs[v] != 0 and g.doomed[v] == 0:
            g.counts[4] = v
            if aim >= 0 and g.aims[v] != aim:
                return UNSETTLED
            aim = g.aims[v]
    aim = max(aim, 0)
    for _ in range(0, MAX_ROUNDS):
        evaluate(g, part, aim)
        if g.counts[3] <= 0:
            return TOO_SLOW
        sign = -1
        if improve(g, part, aim, -1) == 0:
            sign = 1
            if improve(g, part, aim, 1) == 0:
                return settle(g, part, aim)
        # A better policy that never ends has found a loop that pays, unless the other seat leaves.
        if make_ending(g, part, sign) > 0:
            return UNBOUNDED
    return STALLED


def settle(g: Graph, part: int, aim: int) -> int:
    """Apply the rule for ties to a solved component, and find every aim's values."""
    mark_ties(g, part, aim)
    if g.bounds[part + 1] - g.bounds[part] > 1 and stalls(g, part, 1) + stalls(g, part, -1) > 0:
        return STALLED
    changes = break_ties(g, part)
    for other in range(0, g.counts[2]):
        if other != aim or changes > 0:
            evaluate(g, part, other)
    if g.counts[3] <= 0:
        return TOO_SLOW
    return SOLVED


def solve(g: Graph) -> int:
    for part in range(0, find_components(g)):
        v = g.order[g.bounds[part]]
        if g.first[v] < g.last[v]:
            status = solve_component(g, part)
            if status != SOLVED:
                return status
    return SOLVED


def push(g: Graph, part: int) -> int:
    """Pass on each vertex's arrivals, if they count for anything. Gives whether any did."""
    moved = 0
    for n in range(g.bounds[part], g.bounds[part + 1]):
        v = g.order[g.bounds[part + 1] - 1 - n + g.bounds[part]]
        share = g.arrivals[v]
        if g.met[v] == 1 or share > UNCOUNTED * g.visits[v]:
            moved = 1
            g.met[v] = 2
            g.arrivals[v] = 0.0
            g.visits[v] += share
            if g.first[v] < g.last[v]:
                action = g.choice[v]
                g.counts[3] -= g.starts[action + 1] - g.starts[action]
                for edge in range(g.starts[action], g.starts[action + 1]):
                    g.arrivals[g.targets[edge]] += share * g.probs[edge]
                    g.met[g.targets[edge]] = max(g.met[g.targets[edge]], 1)
    return moved


def push_all(g: Graph, part: int, count: int) -> int:
    """Pass on at once all that will ever arrive at the listed vertices."""
    eliminate(g, part, 0, count)
    for column in range(0, count):
        total = 0.0
        for row in range(0, count):
            total += g.arrivals[g.spare[row]] * g.matrix[row * (2 * count + 2) + count + 2 + column]
        g.earned[g.spare[column]] = total
    for row in range(0, count):
        g.arrivals[g.spare[row]] = g.earned[g.spare[row]]
    push(g, part)
    for row in range(0, count):
        g.arrivals[g.spare[row]] = 0.0
    return 0


def count_visits(g: Graph) -> int:
    """The average number of times that a game comes to each vertex, and whether any game does."""
    g.arrivals[0] = 1.0
    g.met[0] = 1
    for back in range(0, g.component[0] + 1):
        part = g.component[0] - back
        sweeps = 0
        count = 0
        while push(g, part) == 1:
            sweeps += 1
            if sweeps == 2:
                count = list_returns(g, part)
            if count > 0 and count <= MAX_DIRECT and sweeps == count + 1:
                push_all(g, part, count)
            if g.counts[3] <= 0:
                return TOO_SLOW
    return SOLVED
