"""Finishes a `while` loop on its graph of states, once its passes keep meeting the same ones.

Where the graph has no end or doesn't suit, nothing is lost: the loop goes on pass by pass.
"""

from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from sweep.engines.exact.budget import VISIT, Budget, OutOfWork, TooManyStates
from sweep.engines.exact.graph.chain import Chain, Floats, Matrix, Undrained
from sweep.engines.exact.graph.state_graph import CUT_OFF, NoGraph, StateGraph
from sweep.engines.exact.push.loop_runs import LoopRun
from sweep.engines.exact.push.walk import Calls, Walk
from sweep.engines.exact.state.states import Codes, Group, States
from sweep.engines.interface import Declined
from sweep.errors import RuleError
from sweep.graphs import components
from sweep.stats.groups import grouped

# A graph may have no end, so it is explored only in proportion to what the passes have cost.
WAVES_PER_PASS, FREE_WAVES = 2, 12
VERTICES_PER_ROW, FREE_VERTICES = 4, 2_000
# The work of finding strongly connected components.
PER_EDGE, PER_VERTEX = 16, 120
PER_TOTAL = 10  # of giving an accumulator a new value


class LoopGraph:
    """The attempts to finish one run of a loop."""

    def __init__(self, walk: Walk, loop: LoopRun, cutoff: float) -> None:
        self.walk, self.loop, self.cutoff = walk, loop, cutoff
        nodes = walk.routine.nodes
        self.exits = sorted(loop.exits(nodes))
        adds = nodes[loop.again].accumulators & nodes[loop.again].live
        added: list[Group] = [group for group in walk.layout.groups(adds) if len(group) == 1]
        self.graph: StateGraph | None = StateGraph(walk, loop, self.exits, added)
        # The rest are never read again.
        self.counted: list[Group] = [
            g for g in added if any(g[0] in nodes[to].live for to in self.exits)
        ]

    def finish(self, states: States) -> Generator[Calls, None, bool]:
        graph, loop, flow = self.graph, self.loop, self.walk.flow
        budget, walks = flow.budget, len(flow.walks)
        if graph is None or loop.drained(self.cutoff**0.5) or budget.spare <= 0:
            return False
        before = budget.left
        try:
            if not graph.size and not loop.returns(states, graph.accumulators, budget):
                budget.refund(before)
                return False
            totals, vertices = graph.totals(states), graph.vertices(loop.again, states)
            while not graph.closed and self._may_grow(graph, budget, before):
                yield from graph.expand()
            solver = _ChainSolver(self, graph) if graph.closed else None
        except (NoGraph, RuleError, Declined, OutOfWork, TooManyStates):
            # The fault may be in games too rare to follow. If not, the passes will meet it.
            flow.abandon(walks)
            flow.replayer.wanted.clear()
            self.graph = solver = None
        if solver is not None:
            self.graph = None
            try:
                solver.solve(states, vertices, totals)
                return True
            except NoGraph:
                pass
        budget.refund(before)
        return False

    def _may_grow(self, graph: StateGraph, budget: Budget, before: int) -> bool:
        return (
            graph.waves < WAVES_PER_PASS * self.loop.passes + FREE_WAVES
            and graph.size < VERTICES_PER_ROW * self.loop.rows + FREE_VERTICES
            and before - budget.left < budget.spare
        )


class _ChainSolver:
    """A closed graph as a chain. A *port* is a vertex outside the loop, with an edge's rewards."""

    def __init__(self, attempt: LoopGraph, graph: StateGraph) -> None:
        self.walk, self.loop, self.cutoff = attempt.walk, attempt.loop, attempt.cutoff
        self.graph, self.budget, self.counted = graph, attempt.walk.budget, attempt.counted
        self.rows = [graph.accumulators.index(group) for group in self.counted]
        self.budget.spend(graph.edge_count * PER_EDGE + graph.size * PER_VERTEX)
        edges = graph.edges()
        numbers, self.inside = graph.states(self.loop.again)
        self.places = np.full(graph.size, -1)
        self.places[numbers] = np.arange(len(numbers))
        sources, targets = self.places[edges.sources], self.places[edges.targets]
        stays, rewards = targets >= 0, edges.rewards[self.rows]
        self.inner = Matrix(sources[stays], targets[stays], edges.probs[stays], len(numbers))
        self.rewards = rewards[:, stays]
        ends, bonuses = edges.targets[~stays], rewards[:, ~stays]
        ports, firsts = grouped([ends, *bonuses], len(ends))
        self.exits = Matrix(sources[~stays], ports, edges.probs[~stays], len(firsts))
        self.ends, self.bonuses = ends[firsts], bonuses[:, firsts]
        self.cyclic = self._cyclic()
        if not (self.cyclic.any() and edges.probs.all()):
            raise NoGraph  # a bounded game is followed to its end

    def _cyclic(self) -> NDArray[np.bool_]:
        """Which inner edges lie on a cycle. Raises Unsuited if some states have no way out."""
        inner = self.inner
        starts = np.searchsorted(inner.rows, np.arange(inner.width + 1))
        found = np.array(components(starts.data, inner.columns.data))
        cyclic = found[inner.rows] == found[inner.columns]
        leaves = np.zeros(found.max() + 1, np.bool_)
        leaves[found[inner.rows[~cyclic]]] = leaves[found[self.exits.rows]] = True
        if not leaves.all():
            raise NoGraph
        return np.asarray(cyclic)

    def solve(self, states: States, vertices: Codes, totals: Codes) -> None:
        """Raises Unsuited before it has changed anything."""
        walk, graph, places = self.walk, self.graph, self.places[vertices]
        base, unit, levels, rewards = _scale(totals[self.rows], self.rewards)
        # Only then has an accumulator no bound, and passes couldn't prove its extremes either.
        if not self.rewards[:, self.cyclic].any(axis=1).all():
            raise NoGraph
        timed = bool(self.counted and (rewards == 1).all() and not levels.any())
        taken, limit = int(states.steps.max()), walk.flow.replayer.limits.steps
        chain, size = self._chain(), self.inner.width
        try:
            start = np.bincount(places, states.probs, size).astype(np.float64)
            most = self.cutoff * float(self.loop.entering.sum())
            chain.by_passes(start, timed, most, limit - taken, graph.waves)
        except Undrained:
            walk.flow.cut_short = True
            raise walk.overrun(self.loop.again) from None
        except (OutOfWork, TooManyStates):
            self.loop.passes += chain.level
            self.loop.stalled = False
            raise
        steps = taken + chain.level * graph.longest
        if steps > limit:
            raise NoGraph
        if self.counted and not timed:
            chain = self._by_rewards(places, states.probs, levels, rewards)
        if not chain.reached.all():
            raise NoGraph
        if CUT_OFF in graph.at:
            chain.lowest = 0
        self._cut_off(chain, base + unit * int(chain.lowest))
        self._leave(chain, base, unit, steps)

    def _chain(self) -> Chain:
        calls, count = self.inside.origins, len(self.loop.entering)

        def drained(left: Floats) -> bool:
            self.loop.left = np.bincount(calls, left, count).astype(np.float64)
            return self.loop.drained(self.cutoff)

        return Chain(self.inner, self.exits, self.budget, drained)

    def _by_rewards(self, places: Codes, probs: Floats, levels: Codes, rewards: Codes) -> Chain:
        chain, size, budget = self._chain(), self.inner.width, self.budget
        least = int(levels.max() + rewards.max() * self.graph.waves) + 1
        try:
            with budget.within(budget.spare):
                budget.hold((len(np.unique(levels)) + len(np.unique(rewards))) * size // 16)
                waiting = {}
                for level in np.unique(levels).tolist():
                    budget.spend(len(levels) // 8)
                    here = levels == level
                    waiting[level] = np.bincount(places[here], probs[here], size).astype(np.float64)
                chain.by_rewards(waiting, rewards, least)
                budget.hold(sum(len(ports) for _, ports, _ in chain.out))
        except (OutOfWork, TooManyStates):
            raise NoGraph from None
        return chain

    def _leave(self, chain: Chain, base: Codes, unit: Codes, steps: int) -> None:
        """Pass on the games that left the loop."""
        ports, probs = np.arange(self.exits.width), chain.reached
        levels = np.zeros_like(ports)
        if self.counted:
            levels, ports, probs = (np.concatenate(parts) for parts in zip(*chain.out, strict=True))
        vertices = self.ends[ports]
        for index in sorted(self.graph.at.keys() - {self.loop.again}):
            numbers, ends = self.graph.states(index)
            places = np.full(self.graph.size, -1)
            places[numbers] = np.arange(len(numbers))
            rows = np.flatnonzero(places[vertices] >= 0)
            after = ends.take(places[vertices[rows]])
            after.probs, after.steps = probs[rows], np.full(len(rows), steps)
            if index == CUT_OFF:
                self.walk.count_lost(after)
                continue
            for at, group in enumerate(self.counted):
                if group[0] in self.walk.routine.nodes[index].live:
                    totals = base[at] + unit[at] * levels[rows] + self.bonuses[at, ports[rows]]
                    book = self.graph.books[group]
                    self.budget.spend(VISIT + (len(rows) + len(book.values)) * PER_TOTAL)
                    after.columns[group] = book.encode_numbers(totals)
            self.walk.put(index, after)

    def _cut_off(self, chain: Chain, totals: Codes) -> None:
        """Give up the games still in the loop. They might be at any vertex, with these totals."""
        left = self.inside.take(slice(None))
        left.probs = chain.left
        for group, total in zip(self.counted, totals.tolist(), strict=True):
            left.columns[group] = np.full(len(left), self.graph.books[group].encode([total])[0])
        self.walk.cut_off_graph(left, self.counted, self.graph.unsettled)


def _scale(totals: Codes, rewards: Codes) -> tuple[Codes, Codes, Codes, Codes]:
    """Measure all the accumulators by one level, so that each is `base + unit * level`.

    Gives the bases, the units, the level of each column of totals and the rise on each edge.
    """
    if not rewards.any():
        if len(rewards):
            raise NoGraph
        return rewards[:, 0], rewards[:, 0], totals.sum(axis=0), rewards.sum(axis=0)
    row, edge = np.unravel_index(np.argmax(rewards != 0), rewards.shape)
    sign = np.sign(rewards[row, edge])
    base = totals[:, np.argmin(sign * totals[row])]
    above = totals - base[:, None]
    step = sign * np.gcd.reduce(np.concatenate([rewards[row], above[row]]))
    levels, rises = above[row] // step, rewards[row] // step
    unit = rewards[:, edge] // rises[edge]
    fits = (unit[:, None] * levels == above).all() and (unit[:, None] * rises == rewards).all()
    if not fits or rises.min() < 0:
        raise NoGraph
    return base, unit, levels, rises
