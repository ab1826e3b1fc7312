"""Builds the graph of a game with choices, breadth first.

A vertex is a state at a *stop*: a decision, the end of a pass of a loop that may decide, or the
game's end. Vertex 0 is the start. No reduction is used, so each state holds just what a seat sees.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from sweep.engines.exact.budget import Budget, OutOfWork, TooManyStates
from sweep.engines.exact.compile.columns import ColumnLayout, LinePlan
from sweep.engines.exact.compile.routines import Routine
from sweep.engines.exact.graph.finish import LoopGraph
from sweep.engines.exact.play.flatten import OPTION
from sweep.engines.exact.play.kernels import Ints
from sweep.engines.exact.play.program import Stepped, offer
from sweep.engines.exact.play.rewards import Rewards
from sweep.engines.exact.push.replayer import Replayer
from sweep.engines.exact.push.walk import Flow, Horizon, Steps, Walk
from sweep.engines.exact.state.frozen import Freezer, thaw
from sweep.engines.exact.state.states import ORIGIN, Codes, Group, Numbering, States, grown, joined
from sweep.engines.interface import Declined
from sweep.model.models import Limits
from sweep.rules.core import as_written
from sweep.stats.bins import Floats

# How far the loops and calls that make no decision are followed, and the most that may be lost.
HORIZON = Horizon(cutoff=1e-22, depth=100)
MAX_LOST = 1e-18
# For each situation that `limits.states` allows.
EDGES = 30
MAX_EDGES = 1 << 30
# The vertices that are expanded at once: at most so many, and about enough for so many edges.
CHUNK, CHUNK_EDGES = 1 << 15, 1 << 18


class NotAdditive(Exception):
    """An accumulator holds something other than a number. The argument is its name."""


@dataclass
class Stop:
    """The vertices at one node, and their states. `step` is that of a decision, or else None."""

    step: int | None
    resume: int | None
    added: dict[str, dict[int, float]]  # each accumulator's weight in each entry of the aim
    groups: list[Group] = field(default_factory=list)  # the columns of a state
    numbering: Numbering | None = None
    by_slot: Codes = field(default_factory=lambda: np.zeros(1, np.intp))  # a vertex plus 1, or 0
    numbers: list[Codes] = field(default_factory=list)
    parts: list[States] = field(default_factory=list)
    expanded: int = 0  # how many of those parts have their edges
    chunk: int = CHUNK // 32

    def gathered(self) -> tuple[Codes, States]:
        self.numbers, self.parts = [np.concatenate(self.numbers)], [joined(self.parts)]
        return self.numbers[0], self.parts[0]


@dataclass
class Piece:
    """Some vertices, with their actions in order, and those actions' edges in order."""

    vertices: Ints
    seats: Ints  # -1 for chance
    counts: Ints  # of each vertex's actions
    lengths: Ints  # of each action's edges
    targets: Ints
    probs: Floats
    gains: dict[int, tuple[Floats, Floats]]  # by entry of the aim: net, and without signs


class Explorer:
    """May raise Aliased or NotAdditive, after which another must start afresh."""

    def __init__(
        self,
        program: Stepped,
        rewards: Rewards,
        layouts: Mapping[Routine, ColumnLayout],
        limits: Limits,
        budget: Budget,
    ) -> None:
        self.program, self.limits, self.budget = program, limits, budget
        self.layout, flat, entries = layouts[program.main], program.flat, program.entries
        self.replayer = replayer = Replayer(program, limits, budget)
        replayer.builtins["_offer"] = offer
        replayer.begin(flat.fixed, HORIZON.depth)
        self.flow = Flow(replayer, cache(LinePlan), layouts, HORIZON, LoopGraph)
        self.books = self.flow.books[program.main]
        self.end = len(program.main.nodes) - 1
        self.stops = {self.end: Stop(None, None, {})}
        for at, step in enumerate(program.steps):
            weights, added = rewards.at.get(at, {}), program.live(at) - rewards.barred
            own = {
                x: {n: w for (name, n), w in weights.items() if name == x} for x in sorted(added)
            }
            if step.kind == "decide":
                self.stops[entries[at]] = Stop(at, entries[at], own)
            elif step.kind == "again":
                self.stops[entries[at]] = Stop(None, entries[step.nexts[0]], own)
        self.size, self.situations, self.edge_count, self.lost = 1, 0, 0, False
        self.pieces: list[Piece] = []

    def explore(self, inputs: Mapping[str, Any]) -> None:
        try:
            self.flow.drive(self._waves(inputs))
        except (OutOfWork, TooManyStates):
            raise self._too_large("more work than `limits.states` allows") from None
        self.flow.tables.clear()
        self.replayer.forget()
        for stop in self.stops.values():  # solving needs their memory
            stop.numbering, stop.by_slot = None, stop.by_slot[:0].copy()

    def _waves(self, inputs: Mapping[str, Any]) -> Steps:
        one = np.ones(1, np.intp)
        start = self.flow.starting(self.program.main, inputs)
        yield from self._act(one - 1, -one, one, start, 0)
        while waiting := [
            stop
            for stop in self.stops.values()
            if stop.resume is not None and stop.expanded < len(stop.parts)
        ]:
            for stop in waiting:
                numbers = np.concatenate(stop.numbers[stop.expanded :])
                states = joined(stop.parts[stop.expanded :])
                if stop.step is None:  # only a decision's states are needed again
                    stop.numbers, stop.parts = [], []
                stop.expanded = len(stop.parts)
                rows = slice(0, 0)
                while rows.stop < len(numbers):
                    rows, before = slice(rows.stop, rows.stop + stop.chunk), self.edge_count
                    yield from self._leave(stop, numbers[rows], states.take(rows))
                    each = (self.edge_count - before) // len(numbers[rows]) + 1
                    stop.chunk = min(CHUNK, CHUNK_EDGES // each + 1)

    def _leave(self, stop: Stop, numbers: Codes, states: States) -> Steps:
        assert stop.resume is not None
        seats, counts = np.full(len(numbers), -1), np.ones(len(numbers), np.intp)
        if stop.step is not None:
            book = self.books[OPTION,]
            codes, places = np.unique(states.columns[OPTION,], return_inverse=True)
            offers = (book.values[code][1:] for code in codes.tolist())
            seats, counts = np.array([(min(seat, MAX_EDGES), n) for seat, n in offers])[places].T
            self._count_edges(int(counts.sum()), 0)
            rows = np.repeat(np.arange(len(numbers)), counts)
            positions = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
            states = states.take(rows)
            states.columns[OPTION,] = np.array(book.encode(range(counts.max())))[positions]
        for name in stop.added:
            (zero,) = self.books[name,].encode([Freezer().freeze(0)])
            states.columns[name,] = np.full(len(states), zero, np.intp)
        yield from self._act(numbers, seats, counts, states, stop.resume)

    def _act(self, numbers: Codes, seats: Codes, counts: Codes, states: States, node: int) -> Steps:
        """Follow each of these states, one for each action, to the next stops."""
        size = len(states)
        walk = Walk(self.flow, self.program.main, 0, size, self.stops)
        columns = states.columns | {ORIGIN: np.arange(size)}
        walk.enter(node, States(columns, np.ones(size), np.zeros(size, np.intp), True))
        yield from walk.go()
        self.lost |= bool(walk.losing.any())
        if walk.lost.max() > MAX_LOST:
            raise Declined("between two choices, calls nest too deeply for best play; use a loop")
        parts = []
        gains: dict[int, tuple[Floats, Floats]] = {}
        for index, frontier in walk.stopped.items():
            stop, after = self.stops[index], joined(frontier.parts)
            actions = after.columns.pop(ORIGIN)
            for name, weights in stop.added.items():
                amounts = self._amounts(name, after) * after.probs
                for entry, weight in weights.items():
                    net, gross = gains.setdefault(entry, (np.zeros(size), np.zeros(size)))
                    net += np.bincount(actions, amounts * weight, size)
                    gross += np.bincount(actions, np.abs(amounts * weight), size)
            parts.append((actions, self._vertices(stop, after), after.probs))
        actions, targets, probs = (np.concatenate(column) for column in zip(*parts, strict=True))
        order, lengths = np.argsort(actions, kind="stable"), np.bincount(actions, minlength=size)
        ints = [x.astype(np.int32) for x in (numbers, seats, counts, lengths, targets[order])]
        self.pieces.append(Piece(ints[0], ints[1], ints[2], ints[3], ints[4], probs[order], gains))
        self._count_edges(len(order), len(order))

    def _count_edges(self, coming: int, made: int) -> None:
        if self.edge_count + coming > min(
            EDGES * max(self.limits.states, Limits.states), MAX_EDGES
        ):
            raise self._too_large("more outcomes of its choices than `limits.states` allows")
        self.edge_count += made

    def _amounts(self, name: str, states: States) -> Floats:
        if (name,) not in states.columns:
            raise NotAdditive(name)
        codes, places = np.unique(states.columns[name,], return_inverse=True)
        amounts = [thaw(self.books[name,].values[code], []) for code in codes.tolist()]
        if not all(isinstance(x, (int, float)) and abs(x) < 1 << 53 for x in amounts):
            raise NotAdditive(name)
        return np.array(amounts, np.float64)[places]

    def _vertices(self, stop: Stop, states: States) -> Codes:
        """The vertex of each of these states. Those that are new are added."""
        if stop.numbering is None:
            stop.groups = sorted(states.columns.keys() - {(name,) for name in stop.added})
            stop.numbering = Numbering(stop.groups, self.books, self.budget)
        slots = stop.numbering.slots(states)
        stop.by_slot = grown(stop.by_slot, stop.numbering.count)
        if len(rows := np.flatnonzero(stop.by_slot[slots] == 0)):
            new, firsts = np.unique(slots[rows], return_index=True)
            stop.numbers.append(np.arange(self.size, self.size + len(new)))
            stop.parts.append(states.take(rows[firsts], stop.groups))
            stop.by_slot[new] = stop.numbers[-1] + 1
            self.size += len(new)
            self.situations += len(new) * (stop.step is not None)
            if self.situations > self.limits.states:
                raise self._too_large("more situations than `limits.states`")
            self.budget.hold(self.size)
        return stop.by_slot[slots] - 1

    def _too_large(self, what: str) -> Declined:
        busiest = max(
            self.stops.values(), key=lambda s: (s.step is not None, sum(map(len, s.parts)))
        )
        sizes = [(len(self.books[group]), group) for group in busiest.groups]
        named = [(size, name) for size, group in sorted(sizes)[::-1] if (name := _named(group))]
        why = ", ".join(f"`{name}` has {size:,} values" for size, name in named[:3])
        return Declined(
            f"this game is too large to solve: it has {what} ({self.limits.states:,})"
            f"{': ' * bool(why)}{why}; let the seat think instead, as in "
            "`choose(options, think=200)`, or shrink the game, or raise `limits.states`",
            None if busiest.step is None else self.program.steps[busiest.step].place[0],
        )


def _named(group: Group) -> str:
    return next(filter(None, map(as_written, group)), "")
