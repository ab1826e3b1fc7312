"""Walks a graph depth first, and finishes each strongly connected component as it is left (Tarjan).

All that a component leads to is solved by then, so its edges are dropped, and only values stay.
"""

from sweep.engines.kernels.shared_memory import room
from sweep.engines.paused.game import TEAM
from sweep.engines.play.cycles import (
    HUGE,
    SOLVED,
    STALLED,
    TOO_SLOW,
    UNSETTLED,
    bar_endless,
    count_visits,
    evaluate,
    find_best,
    is_tied,
    make_room,
    share_ties,
    stalls,
)
from sweep.engines.play.graph import BY_CHANCE, DONE, DOOMED, NEW, Graph, expand, gain_of

KEPT_EDGES = 1 << 24  # beyond these, exploring again costs less than their memory is worth
BLIND = TOO_SLOW + 1  # as a status: the horizon is too near


def walk(g: Graph, entering: int) -> None:
    """From that vertex. Unless it is `following`, it explores and solves, till `status` says no."""
    g.depth, g.components, rarity, entered, waiting = 0, 0, 0.0, 0, 0
    room(g.bounds, 1)
    while (entering >= 0 or g.depth) and g.status == SOLVED:
        if entering >= 0:
            entered += 1
            enter(g, entering, rarity, entered, waiting)
        top, entering = g.depth - 1, -1
        v = g.path[top]
        while entering < 0 and g.cursors[top] < g.lasts[v]:
            to = g.targets[g.cursors[top]]
            if g.marks[to] > 0:
                g.lows[top] = min(g.lows[top], g.marks[to])
            elif g.marks[to] == NEW or g.cuts:
                rarity = g.rarities[top] + 1.0 - g.probs[g.cursors[top]] if g.seats[v] < 0 else 0.0
                entering = to if is_wanted(g, to, rarity) else -1
            g.cursors[top] += 1
        if entering < 0:
            room(g.waiting, waiting + 1)
            g.waiting[waiting], g.depth = v, top
            waiting += 1
            if g.lows[top] == g.marks[v]:
                finish(g, g.heights[top], waiting)
                waiting = g.heights[top]
            else:
                g.lows[top - 1] = min(g.lows[top - 1], g.lows[top])


def is_wanted(g: Graph, v: int, rarity: float) -> int:
    """Whether to explore a vertex: for the first time, or again as it is far likelier from here."""
    if g.following or g.seats[v] != BY_CHANCE:
        return 1 if g.marks[v] == NEW else 0
    lost = (v + 1) * (2 * g.aims + 1) - 1
    if g.marks[v] != NEW:
        noticed = g.values[lost] > g.tolerance / 1000.0
        return 1 if noticed and rarity < g.reach[v] - g.horizon / 8.0 else 0
    if rarity <= g.horizon:
        return 1
    room(g.values, lost + 1)
    room(g.reach, g.states.count)
    g.marks[v], g.values[lost], g.reach[v], g.cuts, g.keeping = DONE, 1.0, rarity, 1, 0
    return 0


def enter(g: Graph, v: int, rarity: float, number: int, waiting: int) -> None:
    top = g.depth
    room(g.path, top + 1)
    room(g.cursors, top + 1)
    room(g.lows, top + 1)
    room(g.heights, top + 1)
    room(g.rarities, top + 1)
    g.path[top], g.lows[top], g.heights[top], g.rarities[top] = v, number, waiting, rarity
    g.marks[v], g.depth = number, top + 1
    if not g.following:
        expand(g, v)
    if g.cuts:
        room(g.reach, g.states.count)
        g.reach[v] = rarity
    g.cursors[top] = g.firsts[v]


def finish(g: Graph, low: int, high: int) -> None:
    """The component is `waiting[low:high]`, and the walk entered it at its last."""
    root = g.waiting[high - 1]
    if g.keeping:
        start = g.bounds[g.components]
        g.components += 1
        room(g.order, start + high - low)
        room(g.bounds, g.components + 1)
        g.bounds[g.components] = start + high - low
        for n in range(high - low):
            g.order[start + n] = g.waiting[low + n]
    if g.following:
        for n in range(low, high):
            g.marks[g.waiting[n]] = DONE
        return
    room(g.values, g.states.count * (2 * g.aims + 1))
    room(g.policy.best, g.states.count)
    if is_cycle(g, root, high - low):
        solve_cycle(g, low, high)
    else:
        g.policy.best[root] = solve_vertex(g, root)
    for n in range(low, high if g.cuts else low):
        check_horizon(g, g.waiting[n])
    g.keeping &= 1 if g.edges <= KEPT_EDGES else 0
    if not g.keeping:
        g.edges = g.firsts[root]


def is_cycle(g: Graph, v: int, size: int) -> int:
    for edge in range(g.firsts[v], g.lasts[v] if size == 1 else 0):
        if g.targets[edge] == v:
            return 1
    return 1 if size > 1 else 0


def check_horizon(g: Graph, v: int) -> None:
    for edge in range(g.firsts[v], g.lasts[v] if g.seats[v] >= 0 or v == 0 else 0):
        lost = g.values[(g.targets[edge] + 1) * (2 * g.aims + 1) - 1]
        if lost * (g.probs[edge] if v == 0 else 1.0) > g.tolerance:
            g.status = BLIND


def aim_of(g: Graph, seat: int) -> int:
    return seat if g.entries > 0 else 0


def sign_of(g: Graph, seat: int) -> int:
    return -1 if seat == 1 and g.entries <= 0 and g.game.form != TEAM else 1


def solve_vertex(g: Graph, v: int) -> int:
    """One whose successors are all solved. At a turn, it gives the choice."""
    stride, g.marks[v] = 2 * g.aims + 1, DONE
    choice = choose(g, v) if g.seats[v] >= 0 else 0
    for column in range(stride if g.cuts else stride - 1):
        total = 0.0
        for edge in range(g.firsts[v], g.lasts[v]):
            gain = gain_of(g, edge, column // 2) if column < stride - 1 else 0.0
            gain = abs(gain) if column & 1 else gain
            total += g.probs[edge] * (gain + g.values[g.targets[edge] * stride + column])
        g.values[v * stride + column] = total
    for edge in range(g.firsts[v], g.lasts[v] if g.seats[v] < 0 else 0):
        if g.marks[g.targets[edge]] == DOOMED:
            g.marks[v] = DOOMED
    return choice


def worth(g: Graph, v: int, edge: int) -> float:
    """Of an option, to the seat that may take it."""
    aim = aim_of(g, g.seats[v])
    value = g.values[g.targets[edge] * (2 * g.aims + 1) + 2 * aim]
    return sign_of(g, g.seats[v]) * (gain_of(g, edge, aim) + value)


def choose(g: Graph, v: int) -> int:
    """Share the turn's chance among its best options."""
    best, size, count, aim = -HUGE, 0.0, 0, aim_of(g, g.seats[v])
    for edge in range(g.firsts[v], g.lasts[v]):
        to = g.targets[edge]
        if g.marks[to] != DOOMED and worth(g, v, edge) > best:
            best = worth(g, v, edge)
            size = abs(gain_of(g, edge, aim)) + g.values[to * (2 * g.aims + 1) + 2 * aim + 1]
    for edge in range(g.firsts[v], g.lasts[v]):
        tied = is_tied(worth(g, v, edge), best, size) if g.marks[g.targets[edge]] != DOOMED else 0
        g.probs[edge], count = float(tied), count + tied
    for edge in range(g.firsts[v], g.lasts[v] if count > 1 else 0):
        g.probs[edge] /= count
    g.marks[v] = DONE if count else DOOMED
    return choice_at(g, v)


def choice_at(g: Graph, v: int) -> int:
    policy, count, choice, first = g.policy, 0, 0, g.firsts[v]
    room(policy.ties, policy.tie_words + 1 + g.lasts[v] - first)
    for edge in range(first, g.lasts[v]):
        if g.probs[edge] > 0.0:
            count += 1
            policy.ties[policy.tie_words + count], choice = edge - first, edge - first
    if count > 1:
        policy.ties[policy.tie_words], choice = count, -1 - policy.tie_words
        policy.tie_words += count + 1
    return choice


def gather(g: Graph, low: int, high: int) -> None:
    """Copy the vertices `waiting[low:high]` to the `cycle`, with no seat choosing yet."""
    c, edges = g.cycle, 0
    for n in range(high - low):
        v = g.waiting[low + n]
        g.marks[v], edges = n + 1, edges + g.lasts[v] - g.firsts[v]
    make_room(c, high - low, edges)
    edges = 0
    for n in range(c.size):
        v = g.waiting[low + n]
        c.starts[n], c.lows[n], c.signs[n], c.doomed[n] = edges, edges, 0, 0
        for edge in range(g.firsts[v], g.lasts[v]):
            mark = g.marks[g.targets[edge]]
            c.targets[edges] = mark - 1 if mark > 0 else c.size + (1 if mark == DOOMED else 0)
            c.probs[edges], c.pays[edges] = g.probs[edge], 0.0
            edges += 1
        c.highs[n] = edges
    c.starts[c.size] = edges


def aim_at(g: Graph, low: int, aim: int) -> None:
    """Give the `cycle` what its edges pay of this aim. One more is the chance to be cut off."""
    c, stride = g.cycle, 2 * g.aims + 1
    for n in range(c.size):
        shift = g.firsts[g.waiting[low + n]] - c.starts[n]
        for edge in range(c.starts[n], c.starts[n + 1]):
            gain = gain_of(g, edge + shift, aim) if aim < g.aims else 0.0
            c.pays[edge], c.gross[edge] = gain, abs(gain)
            if c.targets[edge] == c.size:
                at = g.targets[edge + shift] * stride + 2 * aim
                c.pays[edge] += g.values[at]
                c.gross[edge] += g.values[at + (1 if aim < g.aims else 0)]


def keep_values(g: Graph, low: int, aim: int) -> None:
    for n in range(g.cycle.size):
        at = g.waiting[low + n] * (2 * g.aims + 1) + 2 * aim
        g.values[at + (1 if aim < g.aims else 0)] = g.cycle.sizes[n]
        g.values[at] = g.cycle.values[n]


def solve_cycle(g: Graph, low: int, high: int) -> None:
    c, aim, signs = g.cycle, -1, 0
    opposed = 1 if g.entries == 2 and g.opposed else 0
    gather(g, low, high)
    for n in range(c.size):
        seat = g.seats[g.waiting[low + n]]
        if seat >= 0 and c.highs[n] > c.lows[n] + 1:
            c.signs[n], c.highs[n] = 1 - 2 * seat if opposed else sign_of(g, seat), c.lows[n] + 1
            for edge in range(c.starts[n], c.starts[n + 1]):
                c.probs[edge] = 1.0
    bar_endless(c)
    for n in range(c.size):
        if c.signs[n] and not c.doomed[n]:
            own = 0 if opposed else aim_of(g, g.seats[g.waiting[low + n]])
            g.status = UNSETTLED if aim >= 0 and own != aim else g.status
            aim, c.blamed, signs = own, n, signs | c.signs[n] + 3
    aim = max(aim, 0)
    aim_at(g, low, aim)
    g.status = find_best(c) if g.status == SOLVED else g.status
    if g.status == SOLVED and signs == 2 | 4 and not g.gaining and g.judged >= 0:
        g.judged, halfway = max(g.judged, 1), (g.least + g.most) / 2.0
        if stalls(c, 1, halfway) or stalls(c, -1, halfway):
            g.status = STALLED
    if g.status != SOLVED:
        g.blamed = g.waiting[low + c.blamed]
        return
    keep_values(g, low, aim)
    share_ties(c)
    for other in range(g.aims + g.cuts):
        if other != aim:
            aim_at(g, low, other)
            evaluate(c)
            keep_values(g, low, other)
    g.status = TOO_SLOW if c.work <= 0 else SOLVED
    for n in range(c.size):
        v = g.waiting[low + n]
        g.marks[v] = DOOMED if c.doomed[n] else DONE
        if g.seats[v] >= 0:
            for edge in range(c.starts[n], c.starts[n + 1]):
                g.probs[g.firsts[v] + edge - c.starts[n]] = c.probs[edge]
            g.policy.best[v] = choice_at(g, v)


def visit(g: Graph) -> int:
    """Put in `reach` the average visits to each vertex. Gives whether that was quick enough."""
    c = g.cycle
    room(g.reach, g.states.count)
    for v in range(g.states.count):
        g.reach[v] = 0.0 if v else 1.0
    for part in range(g.components - 1, -1, -1):
        low, size = g.bounds[part], g.bounds[part + 1] - g.bounds[part]
        arrived, looped = 0.0, is_cycle(g, g.order[low], size)
        for n in range(size):
            arrived += g.reach[g.order[low + n]]
        if looped and arrived > 0.0:
            room(g.waiting, size)
            for n in range(size):
                g.waiting[n] = g.order[low + n]
            gather(g, 0, size)
            for n in range(size):
                c.sizes[n], c.values[n] = g.reach[g.waiting[n]], 0.0
            count_visits(c)
            for n in range(size):
                g.reach[g.waiting[n]] = c.values[n]
        for n in range(size if arrived > 0.0 else 0):
            v = g.order[low + n]
            for edge in range(g.firsts[v], g.lasts[v]):
                if g.marks[g.targets[edge]] < 0:
                    g.reach[g.targets[edge]] += g.reach[v] * g.probs[edge]
        for n in range(size):
            g.marks[g.order[low + n]] = DONE
    return 1 if c.work > 0 else 0
