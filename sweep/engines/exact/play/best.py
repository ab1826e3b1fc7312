"""One cell's best play: what each seat takes in each situation, and the records that follow."""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np

from sweep.engines.exact.budget import Budget
from sweep.engines.exact.compile.plans import Layout, Plan
from sweep.engines.exact.play import compiled, kernels
from sweep.engines.exact.play.explore import Explorer, NotAdditive, Stop
from sweep.engines.exact.play.policy import solved_graph
from sweep.engines.exact.play.program import Flat, Stepped, offer
from sweep.engines.exact.reduce.rewrite import sorting
from sweep.engines.exact.run.frozen import MISSING, Freezer
from sweep.engines.exact.run.replay import Aliased, Replayer
from sweep.engines.exact.solve.attempts import Attempts
from sweep.engines.exact.solve.readings import solution_of
from sweep.engines.interface import Declined, OnlySampled, Solution
from sweep.errors import RuleError
from sweep.model.models import Limits, RulesModel
from sweep.model.records import recorded_names
from sweep.rules.runtime.interpreter import fresh
from sweep.rules.runtime.thinking import AIM, MIXED
from sweep.stats.bins import Floats

# The budget is for this many states, for each situation that `limits.states` allows.
STATES_PER_SITUATION = 4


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
        self.graph, self.seats = solved_graph(self.explorer)
        stops = self.explorer.stops.values()
        self.decisions = {stop.step: stop for stop in stops if stop.step is not None}
        self._indexes: dict[int, dict[bytes, int]] = {}

    def _explored(self, described: bool) -> Explorer:
        flat, barred, same = self.flat, set[str](), True
        seen = {at: flat.context(at) for at in flat.decisions} if described else {}
        lean = Stepped(flat, flat.needed, (), seen)
        whole = Stepped(flat, flat.steps, flat.model.records, seen)
        stops = [at for at, step in enumerate(flat.steps) if step.kind in ("decide", "again")]
        barred.update(*seen.values())
        layouts = dict.fromkeys([*lean.routines, *whole.routines], Layout(frozenset(flat.fixed)))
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
        stop, books, codes = self.decisions[step], self.explorer.books, []
        live = self.explorer.program.main.nodes[self.explorer.program.entries[step]].live
        for group in stop.groups:
            values = [variables.get(name, MISSING) if name in live else MISSING for name in group]
            frozen = Freezer().freeze(tuple(values) if len(group) > 1 else values[0])
            codes.append(books[group].codes.get(frozen, -1))
        if step not in self._indexes:
            self._indexes[step] = _index(stop)
        if (found := self._indexes[step].get(np.array(codes, np.int32).tobytes())) is None:
            raise Declined("a game came to a situation too rare for best play to have solved it")
        return found

    def option(self, vertex: int) -> int:
        return int(self.graph.choice[vertex] - self.graph.first[vertex])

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
        replayer.builtins["_offer"] = offer
        replayer.builtins["_pick"] = lambda at: self.option(self.vertex(at, replayer.variables))
        self.budget.begin()
        return Attempts(replayer, cache(Plan), flat.model.series, self.inputs, flat.fixed).solve()


def _index(stop: Stop) -> dict[bytes, int]:
    if not stop.parts:
        return {}
    numbers, states = stop.gathered()
    rows = np.stack([states.columns[group] for group in stop.groups], 1).astype(np.int32)
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return dict(zip(keys, numbers.tolist(), strict=True))
