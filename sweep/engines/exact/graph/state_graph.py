"""Builds the graph of states, breadth first.

A vertex is a state at a *stop*: the end of a pass, or an exit. An edge is everything that happens
from there to the next stop. Accumulators are left out of the state: each is set to 0 as a vertex
is left, so what it holds at the next stop is the edge's reward.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sweep.engines.exact.push.loop_runs import LoopRun
from sweep.engines.exact.push.walk import Steps, Walk
from sweep.engines.exact.state.states import (
    ORIGIN,
    Codes,
    Group,
    RowNumbering,
    States,
    grown,
    joined,
)

# The stop of games that were cut off on the way, in a call or an inner loop.
CUT_OFF = -1
# Below this, no total of rewards can overflow 64 bits.
MAX_REWARD = 1 << 36
EDGES_PER_STATE = 4


class NoGraph(Exception):
    """The graph won't serve: say, it is too large, or an accumulator holds no whole number."""


@dataclass(frozen=True)
class Edges:
    """In the order of their sources. `rewards` has a row for each accumulator."""

    sources: Codes
    targets: Codes
    probs: NDArray[np.float64]
    rewards: Codes


class _Stop:
    """The vertices at one stop: each one's number in the graph, and its state."""

    def __init__(self, numbering: RowNumbering) -> None:
        self.numbering = numbering
        self.by_slot = np.zeros(1, np.intp)  # a vertex's number plus 1, or 0
        self.numbers: list[Codes] = []
        self.states: list[States] = []


class StateGraph:
    """Play goes on from the end of a pass, and ends at any of the loop's `exits`.

    `longest` is the most steps on any edge. `unsettled` holds the records to which games that were
    cut off on an edge might have given a new value.
    """

    def __init__(self, walk: Walk, loop: LoopRun, exits: list[int], added: list[Group]) -> None:
        self.walk, self.loop, self.stops = walk, loop, {loop.again, *exits}
        self.accumulators, self.books = added, walk.flow.books[walk.routine]
        self.at: dict[int, _Stop] = {}
        self.size = self.edge_count = self.waves = self.longest = 0
        self.unsettled: set[int] = set()
        self._edges: list[tuple[Codes, Codes, NDArray[np.float64], Codes]] = []
        self._expanded = 0  # of the parts of the states at the end of a pass

    @property
    def closed(self) -> bool:
        """Whether every vertex has its edges."""
        return self._expanded == len(self.at[self.loop.again].states)

    def vertices(self, index: int, states: States) -> Codes:
        """The vertex of each of these states at a stop. Those that are new are added."""
        if index not in self.at:
            groups = sorted(states.columns.keys() - self.accumulators)
            books = self.books | {ORIGIN: self.walk.lost}
            self.at[index] = _Stop(RowNumbering(groups, books, self.walk.budget))
        stop = self.at[index]
        slots = stop.numbering.slots(states)
        stop.by_slot = grown(stop.by_slot, stop.numbering.count)
        rows = np.flatnonzero(stop.by_slot[slots] == 0)
        if len(rows):
            new, firsts = np.unique(slots[rows], return_index=True)
            stop.numbers.append(np.arange(self.size, self.size + len(new)))
            stop.states.append(states.take(rows[firsts], stop.numbering.groups))
            stop.by_slot[new] = stop.numbers[-1] + 1
            self.size += len(new)
            self.walk.budget.hold(self.size)
        return stop.by_slot[slots] - 1

    def states(self, index: int) -> tuple[Codes, States]:
        """The vertices at a stop, in order, and their states."""
        return np.concatenate(self.at[index].numbers), joined(self.at[index].states)

    def totals(self, states: States) -> Codes:
        """A row for each accumulator: its value in these states, or 0 if it is dead there."""
        totals = np.zeros((len(self.accumulators), len(states)), np.intp)
        for row, group in zip(totals, self.accumulators, strict=True):
            if group in states.columns:
                codes, values = states.columns[group], self.books[group].values
                table = np.bincount(codes)
                for code in np.flatnonzero(table).tolist():
                    if type(values[code]) is not int or abs(values[code]) > MAX_REWARD:
                        raise NoGraph
                    table[code] = values[code]
                row[:] = table[codes]
        return totals

    def edges(self) -> Edges:
        sources, *rest = (np.concatenate(parts, -1) for parts in zip(*self._edges, strict=True))
        order = np.argsort(sources, kind="stable")
        return Edges(sources[order], *(column[..., order] for column in rest))

    def expand(self) -> Steps:
        """Find the edges of every vertex that has none yet."""
        stop, first = self.at[self.loop.again], self._expanded
        self.waves, self._expanded = self.waves + 1, len(stop.states)
        numbers, states = np.concatenate(stop.numbers[first:]), joined(stop.states[first:])
        size, calls = len(numbers), states.columns.get(ORIGIN)
        columns = states.columns | {ORIGIN: np.arange(size)}
        for group in self.accumulators:
            columns[group] = np.full(size, self.books[group].encode([0])[0], np.intp)
        probe = self.walk.probe(size, self.stops)
        probe.put(self.loop.head, States(columns, np.ones(size), np.zeros(size, np.intp), True))
        yield from probe.go()
        arrived = {index: there.gather(merge=True) for index, there in probe.stopped.items()}
        if len(lost := np.flatnonzero(probe.losing)):
            arrived[CUT_OFF] = States({ORIGIN: lost}, probe.lost[lost], np.zeros_like(lost))
        for _, records in probe.cuts.values():
            self.unsettled |= records
        for index, after in arrived.items():
            rows = after.columns.pop(ORIGIN)
            if calls is not None:
                after.columns[ORIGIN] = calls[rows]
            edges = numbers[rows], self.vertices(index, after), after.probs, self.totals(after)
            self._edges.append(edges)
            self.longest = max(self.longest, int(after.steps.max()))
            self.edge_count += len(rows)
        if self.edge_count > EDGES_PER_STATE * self.walk.budget.states:
            raise NoGraph
