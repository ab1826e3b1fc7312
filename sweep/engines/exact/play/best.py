"""One cell's best play: what each seat takes in each situation, and the records that follow."""

from array import array
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from sweep.engines.exact.budget import Budget
from sweep.engines.exact.compile.columns import ColumnLayout, LinePlan
from sweep.engines.exact.play import compiled, kernels
from sweep.engines.exact.play.explore import Explorer, NotAdditive
from sweep.engines.exact.play.policy import solved_graph
from sweep.engines.exact.play.program import Flat, Stepped, offer
from sweep.engines.exact.push.replayer import Aliased, Replayer
from sweep.engines.exact.reduce.rewrite import sorting
from sweep.engines.exact.solve.attempts import Attempts
from sweep.engines.exact.solve.readings import solution_of
from sweep.engines.exact.state.frozen import MISSING, PLAIN, Freezer, Frozen
from sweep.engines.interface import Declined, OnlySampled, Solution
from sweep.errors import RuleError
from sweep.model.models import Limits, RulesModel
from sweep.model.records import recorded_names
from sweep.rules.runtime.interpreter import fresh
from sweep.rules.runtime.thinking import AIM, MIXED
from sweep.stats.bins import Floats

# The budget is for this many states, for each situation that `limits.states` allows.
STATES_PER_SITUATION = 4

# Each column's variables, with "" for a dead one, and its codes; and by their codes, the situations
# that best play comes to.
_Index = tuple[list[tuple[list[str], dict[Frozen, int]]], dict[bytes, int]]


def budget_for(limits: Limits) -> Budget:
    return Budget(STATES_PER_SITUATION * max(limits.states, Limits.states))


class BestPlay:
    """Raises RuleError if the cell can't be solved, as no engine could then play it.

    If it is `described`, situations also hold the variables that help a reader to tell them apart.
    """

    def __init__(
        self,
        model: RulesModel,
        inputs: Mapping[str, Any],
        limits: Limits,
        budget: Budget,
        described: bool = False,
    ) -> None:
        rules, self.limits, self.budget = model.played, limits, budget
        if guard := next(iter(rules.analysis.tries), None):
            fix = "test first, as in `if deck:`, or let the seat `think`"
            raise RuleError("best play can't follow a `try`", guard.lineno, fix)
        names = sorted((rules.reads | recorded_names(model.records)) & inputs.keys())
        self.inputs = own = {name: fresh(inputs[name]) for name in names}
        changes = rules.analysis.may_change
        fixed = {n: x for n, x in own.items() if n not in rules.assigned and not changes(n, x)}
        lists = sorting(rules.analysis, own, {AIM, *recorded_names(model.records)})
        try:
            try:
                self.flat = Flat(model, fixed, lists)
                self.explorer = self._explored(described)
            except RuleError:
                if not lists.stricter:
                    raise
                self.flat = Flat(model, fixed)
                self.explorer = self._explored(described)
        except OnlySampled as thinks:
            raise RuleError(MIXED, thinks.line) from None
        except Declined as declined:
            fix = "" if "think" in declined.message else "; or let the seat `think`"
            raise RuleError(declined.message + fix, declined.line) from None
        self.graph, self.seats = solved_graph(self.explorer, model.aim_form)
        stops = self.explorer.stops.values()
        self.decisions = {stop.step: stop for stop in stops if stop.step is not None}
        self._indexes: dict[int, _Index] = {}

    def _explored(self, described: bool) -> Explorer:
        flat, barred, same = self.flat, set[str](), True
        seen = {at: flat.context(at) for at in flat.decisions} if described else {}
        lean = Stepped(flat, flat.needed, (), seen)
        whole = Stepped(flat, flat.steps, flat.model.records, seen)
        stops = [at for at, step in enumerate(flat.steps) if step.kind in ("decide", "again")]
        barred.update(*seen.values())
        layouts = dict.fromkeys(
            [*lean.routines, *whole.routines], ColumnLayout(frozenset(flat.fixed))
        )
        while True:
            rewards = flat.rewards(barred)
            # Where the records need nothing more than the seats do, the graph's ends hold them.
            same &= all(whole.live(at) <= lean.live(at) & rewards.barred for at in stops)
            self.budget.begin()
            explorer = Explorer(whole if same else lean, rewards, layouts, self.limits, self.budget)
            try:
                explorer.explore(self.inputs)
                return explorer
            except Aliased as aliased:
                routine, a, b = aliased.args
                layouts[routine] = layouts[routine].joining(a, b)
            except NotAdditive as error:
                barred |= set(error.args)
            except RuleError:
                if not same:
                    raise
                same = False  # a record may fail only after options that are never taken

    def vertex(self, step: int, variables: Mapping[str, Any]) -> int:
        """The situation that a game with these variables is in, at this decision."""
        if step not in self._indexes:
            self._indexes[step] = self._index(step)
        columns, index = self._indexes[step]
        codes = []
        for names, known in columns:
            if len(names) > 1:
                value = tuple([variables.get(name, MISSING) for name in names])
            else:
                value = variables.get(names[0], MISSING)
            codes.append(known.get(value if type(value) in PLAIN else Freezer().freeze(value), -1))
        if (found := index.get(array("i", codes).tobytes())) is None:
            raise Declined("a game came to a situation too rare for best play to have solved it")
        return found

    def _index(self, step: int) -> _Index:
        stop, program = self.decisions[step], self.explorer.program
        if not stop.parts:
            return [], {}
        live, books = program.live(step), self.explorer.books
        columns = [([x * (x in live) for x in group], books[group].codes) for group in stop.groups]
        numbers, states = stop.gathered()
        met = slice(None) if self.visits is None else np.flatnonzero(self.graph.met[numbers])
        rows = np.stack([states.columns[group][met] for group in stop.groups], 1).astype(np.intc)
        keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
        return columns, dict(zip(keys, numbers[met].tolist(), strict=True))

    def option(self, vertex: int) -> int:
        return int(self.graph.choice.item(vertex) - self.graph.first.item(vertex))

    def earned(self, step: int, vertex: int, variables: Mapping[str, Any]) -> float:
        """What the accumulators so far are worth to the seat that decides. `worths` omits it."""
        added, aim = self.decisions[step].added, self.graph.aims[vertex]
        total = sum(own[aim] * variables[name] for name, own in added.items() if aim in own)
        return float(total * self.graph.signs[vertex])

    @cached_property
    def visits(self) -> Floats | None:
        """The average number of times that a game comes to each vertex, unless that is too slow."""
        with self.budget.counting(self.graph.counts[3:4]):
            status = compiled.run(kernels.count_visits, self.graph)
        self.graph = replace(self.graph, **dict.fromkeys(kernels.FOR_SOLVING, np.zeros(0)))
        return self.graph.visits if status == kernels.SOLVED else None

    def solution(self) -> Solution:
        """The records of the game as so played. Raises Declined if they can only be sampled."""
        explorer, flat = self.explorer, self.flat
        if explorer.program.records and not explorer.lost and self.visits is not None:
            numbers, ends = explorer.stops[explorer.end].gathered()
            rows = np.flatnonzero(self.graph.met[numbers])
            ends = ends.take(rows)
            ends.probs = self.visits[numbers[rows]] / np.cumsum(self.visits[numbers[rows]])[-1]
            return solution_of(explorer.flow, ends)
        seen = {
            at: explorer.program.live(at) - stop.added.keys() for at, stop in self.decisions.items()
        }
        program = Stepped(flat, flat.steps, flat.model.records, seen, picks=True)
        replayer = Replayer(program, self.limits, self.budget)

        def pick(at: int) -> int:
            replayer.called = True  # so that no memo of the line holds the policy a second time
            return self.option(self.vertex(at, replayer.variables))

        replayer.builtins |= {"_offer": offer, "_pick": pick}
        self.budget.begin()
        return Attempts(
            replayer, cache(LinePlan), flat.model.series, self.inputs, flat.fixed
        ).solve()
