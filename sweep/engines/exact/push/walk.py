"""Pushes one cell's states through the program, merging those that are equal.

Nodes are taken from a worklist in source order, so branches join before they go on, and all games
make a loop's nth pass together. A `Walk` is a generator that yields when it needs the results of
calls. `Flow.run` keeps the stack of walks, so recursive rules need no recursion here.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sweep.engines.exact.budget import ITEM, RUN, VISIT, Budget
from sweep.engines.exact.compile.columns import ColumnLayout, LinePlan
from sweep.engines.exact.compile.routines import ANSWER, GIVEN, Routine, RoutineNode
from sweep.engines.exact.push.loop_runs import LoopRun, deciding, trapped
from sweep.engines.exact.push.replayer import LOST, Overrun, Replayer, Successors
from sweep.engines.exact.push.transitions import PIECE, Transitions
from sweep.engines.exact.state.frozen import MISSING, Freezer, Frozen, Sealed
from sweep.engines.exact.state.states import ORIGIN, Codebook, Group, States, joined
from sweep.engines.interface import Declined
from sweep.errors import RuleError

# An inner loop is left many times in one game, so it is followed this much further.
INNER = 1e-4
FIRST_TRY = 4  # passes before a loop's graph is tried; and again whenever they have doubled
MAX_PARTS = 64
SAMPLE = 250
BATCH = 5_000  # new inputs of a line, whose outcomes are held at once as Python objects

Calls = tuple[int, int, list[Frozen]]  # a routine's number, the depth, and each call's inputs
Steps = Generator[Calls, None, None]
# By node: the codes of the states cut off there, and the records that they might give a new value.
Cuts = dict[int, tuple[dict[Group, set[int]], set[int]]]


@dataclass(frozen=True)
class Horizon:
    """How far to follow games: a loop until this share is left (None: all), and calls this deep."""

    cutoff: float | None
    depth: int


class Finisher(Protocol):
    """A shortcut through one run of a loop."""

    def finish(self, states: States) -> Generator[Calls, None, bool]:
        """Take these states, at the end of a pass, out of the loop. False if it can't, as yet."""


class Frontier:
    """The states that wait at one node."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.parts: list[States] = []
        self.rows = self.settled = 0

    def add(self, states: States) -> None:
        self.parts.append(states)
        self.rows += len(states)
        if self.rows > 2 * self.settled + PIECE or len(self.parts) > MAX_PARTS:
            self.parts = [self.gather(merge=True)]
            self.rows = self.settled = len(self.parts[0])

    def gather(self, merge: bool) -> States:
        states = joined(self.parts)
        if merge or len(states) > self.budget.states:
            states = states.merged(self.budget)
            self.parts = [states]
            self.budget.hold(len(states))
        return states


class Flow:
    """One attempt at a cell.

    Once it has run, `cuts` holds what was cut off at the top level, and `endless` says that some
    game is known to have no last turn.
    """

    def __init__(
        self,
        replayer: Replayer,
        layouts: Mapping[Routine, ColumnLayout],
        horizon: Horizon,
        finisher: Callable[["Walk", LoopRun, float], Finisher],
    ) -> None:
        self.replayer, self.layouts, self.horizon = replayer, layouts, horizon
        self.program, self.budget, self.finisher = replayer.program, replayer.budget, finisher
        self.books: dict[Routine, dict[Group, Codebook]] = defaultdict(
            lambda: defaultdict(Codebook)
        )
        self.tables: dict[tuple[RoutineNode, int], Transitions] = {}
        self.walks: list[Walk] = []
        self.cuts: Cuts = {}
        self.cut_short = self.endless = self.open_calls = False
        self.remainder = 0.0

    def run(self, inputs: Mapping[str, Any]) -> States | None:
        """The states at the end of the game, if any were followed that far."""
        top = Walk(self, self.program.main, 0, 1)
        top.put(0, self.starting(self.program.main, inputs))
        self.drive(top.go())
        self.cuts, self.remainder = top.cuts, float(top.lost[0])
        self.cut_short |= bool(self.replayer.too_deep)
        self.endless |= any(self.replayer.too_deep)
        return top.ended()

    def drive(self, steps: Steps) -> None:
        """Run these steps to their end, working out each call that they ask for."""
        stack, fault = [steps], None
        while stack:
            try:
                calls = stack[-1].throw(fault) if fault else next(stack[-1])
                stack.append(self._answer(*calls))
                fault = None
            except StopIteration:
                stack.pop()
                fault = None
            except Exception as raised:  # in a call, so its caller may deal with it
                stack.pop()
                if not stack:
                    raise
                fault = raised

    def abandon(self, kept: int) -> None:
        """Drop all but so many walks. Their cycles would hold the states until a collection."""
        for walk in self.walks[kept:]:
            walk.graphs.clear()
        del self.walks[kept:]

    def starting(self, routine: Routine, inputs: Mapping[str, Any], size: int = 1) -> States:
        """`size` copies of the state in which a routine starts."""
        columns = {}
        for group in self.layouts[routine].groups(routine.nodes[0].live):
            values = tuple(inputs.get(name, MISSING) for name in group)
            frozen = Freezer().freeze(values if len(group) > 1 else values[0])
            (code,) = self.books[routine][group].encode([frozen])
            columns[group] = np.full(size, code, np.intp)
        return States(columns, np.ones(size), np.zeros(size, np.intp), True)

    def _answer(self, number: int, depth: int, inputs: list[Frozen]) -> Steps:
        """Work out many calls of one routine at once."""
        routine = self.program.routines[number]
        self.budget.hold(len(inputs))
        states = self.starting(routine, {}, len(inputs))
        codes = self.books[routine][GIVEN,].encode(map(Freezer().freeze, map(Sealed, inputs)))
        states.columns[GIVEN,] = np.array(codes, np.intp)
        states.columns[ORIGIN] = np.arange(len(inputs))
        walk = Walk(self, routine, depth, len(inputs))
        walk.put(0, states)
        yield from walk.go()
        options: list[list[tuple[Any, float]]] = [[] for _ in inputs]
        if ended := walk.ended():
            self.budget.spend(len(ended) * 4 * ITEM)
            answers = self.books[routine][ANSWER,].values
            columns = ended.origins, ended.columns[ANSWER,], ended.steps, ended.probs
            for origin, code, steps, prob in zip(*(c.tolist() for c in columns), strict=True):
                options[origin].append(((answers[code][1], steps), prob))
        for origin in np.flatnonzero(walk.losing).tolist():
            options[origin].append(((None, 0), float(walk.lost[origin])))
        for given, results in zip(inputs, options, strict=True):
            self.replayer.answers[number, depth, given] = results

    def table(self, routine: Routine, node: RoutineNode, depth: int) -> Transitions:
        if (node, depth) not in self.tables:
            plan = self.replayer.plan(routine, node, self.layouts[routine])
            self.tables[node, depth] = Transitions(plan, self.books[routine], self.budget)
        return self.tables[node, depth]


class Walk:
    """Moves states through one routine, for a batch of `origins` calls at once.

    For each call, `lost` is the probability that was cut off, and `losing` whether any was, even if
    it underflows. States that come to one of `stops`, by default the end, stay in `stopped`.
    """

    def __init__(
        self, flow: Flow, routine: Routine, depth: int, origins: int, stops: Collection[int] = ()
    ) -> None:
        self.flow, self.routine, self.depth = flow, routine, depth
        self.stops = stops or {len(routine.nodes) - 1}
        self.stopped: dict[int, Frontier] = {}
        self.cuts: Cuts = {}
        self.graphs: dict[int, Finisher] = {}
        self.budget, self.layout = flow.budget, flow.layouts[routine]
        self.on_top = routine is flow.program.main
        self.waiting: dict[int, Frontier] = {}
        self.loops: dict[int, LoopRun] = {}
        self.lost: NDArray[np.float64] = np.zeros(origins)
        self.losing = np.zeros(origins, np.bool_)
        self.index = 0
        self.frontier = Frontier(self.budget)  # the current states, kept for error messages

    def probe(self, origins: int, stops: Collection[int]) -> "Walk":
        """Another walk in this routine, to see where some states lead."""
        return Walk(self.flow, self.routine, self.depth, origins, stops)

    def put(self, index: int, states: States) -> None:
        frontiers = self.stopped if index in self.stops else self.waiting
        if index not in frontiers:
            frontiers[index] = Frontier(self.budget)
        frontiers[index].add(states)

    def ended(self) -> States | None:
        frontier = self.stopped.get(len(self.routine.nodes) - 1)
        return frontier.gather(merge=True) if frontier else None

    def go(self) -> Steps:
        """Move the states on until all have stopped."""
        nodes, waiting = self.routine.nodes, self.waiting
        self.flow.walks.append(self)
        while waiting:
            index = min(waiting)
            node, self.index, self.frontier = nodes[index], index, waiting.pop(index)
            states = self.frontier.gather(merge=node.chance or node.role == "again")
            if node.role == "line":
                yield from self._line(node, states)
                continue
            self.budget.spend(VISIT // 4 + len(states) // 8)
            if node.role == "pass":
                states = States(states.columns, states.probs, states.steps + 1, states.distinct)
                self._check_steps(node, states)
            elif node.endless and node.role == "start":
                self.loops[index + 1] = LoopRun(index + 1, states.mass(len(self.lost)))
                self.graphs.pop(index + 1, None)
            elif node.endless:
                loop = self.loops[node.nexts[0]]
                if loop.passed(states, index):
                    yield from self._seek_trap(loop, states)
                if self._cuts(node, loop, states) or (yield from self._finish(node, loop, states)):
                    continue
                loop.keep(states)
            self.put(node.nexts[0], states)
        self.flow.walks.pop()
        self.graphs.clear()  # they refer to this walk, so would be freed only by a collection

    def _line(self, node: RoutineNode, states: States) -> Steps:
        table = self.flow.table(self.routine, node, self.depth)
        states = table.thinned(states)
        slots = table.slots(states)
        new, keys = table.unknown(states, slots)
        replayer, order = self.flow.replayer, np.arange(len(keys))
        batches = [order[first : first + BATCH] for first in range(0, len(keys), BATCH)]
        if len(keys) > 4 * SAMPLE:  # an even sample comes first, to show what the rest will cost
            sampled = order % (len(keys) // SAMPLE) == 0
            batches = [order[sampled], *(batch[~sampled[batch]] for batch in batches)]
        left, each = len(keys), RUN
        for batch in filter(len, batches):
            self.budget.on_line(partial(self.budget.foresee, left * each))
            found = yield from self._outcomes(table.plan, [keys[at] for at in batch.tolist()])
            table.learn(new[batch], found)
            left -= len(batch)
            each = max(RUN, replayer.last_work // len(batch) * 2 // 3) if left else 0
        for way, after in table.follow(states, slots):
            if way == LOST:
                self._lose(after, None)
                continue
            if table.steps:
                self._check_steps(node, after)
            self.put(node.nexts[way], after)

    def _outcomes(
        self, plan: LinePlan, keys: list[Frozen]
    ) -> Generator[Calls, None, list[Successors]]:
        replayer = self.flow.replayer
        found: dict[int, Successors] = {}
        while left := [place for place in range(len(keys)) if place not in found]:
            try:
                runs = partial(replayer.outcomes, plan, self.depth, [keys[at] for at in left])
                results = self.budget.on_line(runs)
            except Declined as declined:
                raise type(declined)(declined.message, plan.node.line) from None
            found.update((at, r) for at, r in zip(left, results, strict=True) if r is not None)
            wanted, replayer.wanted = replayer.wanted, {}
            for (number, depth), inputs in wanted.items():
                yield number, depth, list(inputs)
        return [found[place] for place in range(len(keys))]

    def _check_steps(self, node: RoutineNode, states: States) -> None:
        if states.steps.max() > self.flow.replayer.limits.steps:
            raise self.overrun(self.routine.nodes.index(node))

    def overrun(self, index: int) -> Overrun:
        message = self.flow.replayer.runtime.out_of_steps(None).message
        return Overrun(message, self.routine.nodes[index].line)

    def _cutoff(self, node: RoutineNode) -> float | None:
        """The share of games that may be left in the loop that this node repeats."""
        cutoff = self.flow.horizon.cutoff
        return cutoff if cutoff is None or (self.on_top and not node.looped) else cutoff * INNER

    def _finish(
        self, node: RoutineNode, loop: LoopRun, states: States
    ) -> Generator[Calls, None, bool]:
        """Now and then, try to finish the loop on its graph of states."""
        cutoff = self._cutoff(node)
        if cutoff is None or loop.passes < FIRST_TRY or loop.passes & (loop.passes - 1):
            return False
        if loop.head not in self.graphs:
            self.graphs[loop.head] = self.flow.finisher(self, loop, cutoff)
        return (yield from self.graphs[loop.head].finish(states))

    def _cuts(self, node: RoutineNode, loop: LoopRun, states: States) -> bool:
        """Cut off the games that are still in the loop, if they are rare enough."""
        flow, cutoff = self.flow, self._cutoff(node)
        if cutoff is None or not loop.drained(cutoff):
            return False
        flow.cut_short = True
        if not flow.endless:
            flow.endless = loop.repeats(states, self._steering(loop), self.budget)[1]
        if not self.on_top:
            flow.open_calls |= not loop.repeats(states, states.columns, self.budget)[0]
        self._lose(states, loop)
        return True

    def _steering(self, loop: LoopRun) -> list[Group]:
        return deciding(self.routine.nodes[loop.head : loop.again], self.layout)

    def _lose(self, states: States, loop: LoopRun | None) -> None:
        """Add states to the remainder. They were cut off in `loop`, or in a call if it is None."""
        flow = self.flow
        if loop is None:
            self._cut_off(states, lambda _: not (flow.open_calls or flow.replayer.too_deep))
        else:
            self._cut_off(states, lambda n: loop.repeats(states, self._behind(n), self.budget)[0])

    def cut_off_graph(self, states: States, unbounded: list[Group], unsettled: set[int]) -> None:
        """Add to the remainder what a loop's graph still holds. Games have left by every way.

        So they could give something new only through these accumulators, or to these records.
        """
        flow = self.flow
        flow.cut_short = flow.endless = True
        flow.open_calls |= bool(unbounded) and not self.on_top
        self._cut_off(
            states, lambda n: n not in unsettled and not {*unbounded} & {*self._behind(n)}
        )

    def count_lost(self, states: States) -> None:
        self.budget.spend(VISIT + len(states))
        self.lost += states.mass(len(self.lost))
        self.losing[states.origins] = True

    def _cut_off(self, states: States, settled: Callable[[int], bool]) -> None:
        self.count_lost(states)
        if self.on_top:
            codes, records = self.cuts.setdefault(self.index, (defaultdict(set), set()))
            for group in states.columns.keys() - {ORIGIN}:
                codes[group].update(np.flatnonzero(np.bincount(states.columns[group])).tolist())
            numbers = range(len(self.flow.program.records))
            records.update([n for n in numbers if n not in records and not settled(n)])

    def _behind(self, record: int) -> list[Group]:
        return deciding(self.routine.nodes, self.layout, [self.flow.program.results[record]])

    def _seek_trap(self, loop: LoopRun, states: States) -> Steps:
        """Raise RuleError if a few passes ahead show states from which the loop is never left.

        States that agree on every variable that affects a branch are explored as one.
        """
        groups = [group for group in self._steering(loop) if group in states.columns]
        numbers: dict[tuple[int, ...], int] = {}
        edges: list[tuple[int, int]] = []
        leaving: set[int] = set()
        explored = 0
        for _ in range(loop.passes // 8):
            self.budget.spend(len(states) * RUN // 20)
            columns = [states.columns[group].tolist() for group in groups]
            keys = zip(*columns, strict=True) if groups else [()] * len(states)
            found = [numbers.setdefault(key, len(numbers)) for key in keys]
            if explored:
                edges += zip(states.origins.tolist(), found, strict=True)
            new = {number: row for row, number in enumerate(found) if number >= explored}
            if not new:
                break
            explored = len(numbers)
            states = states.take(np.array(list(new.values())))
            states.columns[ORIGIN] = np.array(list(new))
            states.probs, states.steps = np.ones(len(new)), np.zeros(len(new), np.intp)
            probe = self.probe(explored, {loop.again, *loop.exits(self.routine.nodes)})
            probe.put(loop.head, states)
            yield from probe.go()
            around = probe.stopped.pop(loop.again, None)
            leaving.update(np.flatnonzero(probe.losing).tolist())
            for frontier in probe.stopped.values():
                leaving.update(frontier.gather(merge=True).origins.tolist())
            if around is None:
                break
            states = around.gather(merge=True)
        else:
            leaving.update(states.origins.tolist())  # where these lead is not known
        if trapped(len(numbers), edges, leaving):
            raise RuleError(
                "the game can go on forever: some games reach a state from which this loop never "
                "ends; give them a way out, such as a cap on the turns",
                self.routine.nodes[loop.again].line,
            )
