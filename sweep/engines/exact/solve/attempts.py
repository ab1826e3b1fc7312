"""Decides how far to follow one cell's games."""

import contextlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sweep.chance.caps import MAX_BULK_ITEMS, MAX_DEPTH
from sweep.engines.exact.budget import OutOfPatience, OutOfWork, TooManyStates
from sweep.engines.exact.compile.columns import ColumnLayout
from sweep.engines.exact.graph.finish import LoopGraph
from sweep.engines.exact.push.replayer import Aliased, Overrun, Replayer
from sweep.engines.exact.push.walk import Flow, Horizon
from sweep.engines.exact.run.decks import Forgotten
from sweep.engines.exact.solve.accuracy import (
    FAINTEST,
    RELATIVE,
    moment_errors,
    no_mean,
    rate_error,
    vouched,
)
from sweep.engines.exact.solve.diagnosis import over_budget
from sweep.engines.exact.solve.prizes import Prize, prize_of
from sweep.engines.exact.solve.readings import solution_of
from sweep.engines.exact.state.states import States
from sweep.engines.interface import Declined, Solution
from sweep.errors import RuleError
from sweep.model.records import Series

MAX_REMAINDER = 1e-15
FIRST_HORIZON = Horizon(cutoff=1e-17, depth=24)
EVERYTHING = Horizon(cutoff=None, depth=MAX_DEPTH + 1)

# The search for an outcome that no game has shown stops at this probability.
UNSEEN = 1e-60
# The share of the budget for a search that may find nothing: a last turn, or an unseen outcome.
SEARCH = 0.04
# The moment that each of these figures needs.
POWERS = {"mean": 1, "standard deviation": 2}
# An error over this that a much longer attempt fails to halve means that the moment diverges.
GROSS = 1e-4


class _Unaffordable(Exception):
    """The game can't be followed further."""


@dataclass(frozen=True)
class _Attempt:
    solution: Solution
    horizon: Horizon
    work: int
    endless: bool
    too_deep: bool
    unsettled: Mapping[str, Prize]  # the records to which the remainder might give a new value


class Attempts:
    """The attempts at one cell, each of which follows its games further."""

    def __init__(
        self,
        replayer: Replayer,
        series: Sequence[Series],
        inputs: Mapping[str, Any],
        fixed: Mapping[str, Any],
    ) -> None:
        self.replayer, self.program, self.budget = replayer, replayer.program, replayer.budget
        self.series, self.inputs, self.fixed = series, inputs, fixed
        self.layouts = dict.fromkeys(self.program.routines, ColumnLayout(frozenset(fixed)))
        replayer.choices.paid, replayer.decks.keeping = set(), frozenset()
        replayer.decks.shuffles = {}

    def solve(self) -> Solution:
        best = self._attempt(FIRST_HORIZON)
        while best.solution.remainder >= MAX_REMAINDER:
            best = self._attempt(_further(best, MAX_REMAINDER / 10))
        if best.solution.remainder and not best.endless:
            with self._searching():
                best = self._attempt(EVERYTHING)
        if self._has_unseen(best) and best.work < self.budget.whole * SEARCH / 4:
            with self._searching():
                best = self._attempt(Horizon(UNSEEN, min(2 * best.horizon.depth, MAX_DEPTH)))
        best = self._refined(self._compounded(self._refined(best)))
        return vouched(self.series, best.solution, best.unsettled)

    def _compounded(self, best: _Attempt) -> _Attempt:
        """Where a prize has no ceiling, look for it as far out as is cheap."""
        with contextlib.suppress(_Unaffordable, RuleError):  # say, a number that grew too large
            while best.work < self.budget.whole * SEARCH / 3 and any(
                prize.compounds for prize in best.unsettled.values()
            ):
                best = self._closer(best, best.solution.remainder)
        return best

    def _refined(self, best: _Attempt) -> _Attempt:
        """Follow the game further, while some figure's error is too large and work is left."""
        with contextlib.suppress(_Unaffordable):
            for figure in ("rate", *POWERS):
                doubts, diverging = self._doubts(best, figure), set[Hashable]()
                while (doubt := max(doubts.values(), default=0.0)) > RELATIVE:
                    best = self._closer(best, RELATIVE / doubt)
                    before, doubts = doubts, self._doubts(best, figure)
                    if figure in POWERS:
                        gross = (place for place in doubts if before.get(place, 0.0) > GROSS)
                        diverging.update(x for x in gross if doubts[x] > before[x] / 2)
                    if diverging and figure == "mean":
                        raise no_mean()
                    doubts = {place: doubts[place] for place in doubts.keys() - diverging}
        return best

    def _closer(self, best: _Attempt, share: float) -> _Attempt:
        """An attempt that should leave no more than this share of the remainder."""
        remainder = best.solution.remainder
        if best.work < self.budget.left and remainder > FAINTEST:
            try:
                return self._attempt(_further(best, max(remainder * share, FAINTEST) / 10))
            except (Declined, Overrun) as failure:
                # A row under `auto` is the same as under `exact`, or there is none.
                if isinstance(failure.__cause__, OutOfPatience):
                    raise
        raise _Unaffordable

    @contextlib.contextmanager
    def _searching(self) -> Iterator[None]:
        """Allow a small share of the work, for an attempt that may come to nothing."""
        budget, share = self.budget, int(self.budget.whole * SEARCH)
        left, spare, floor = max(0, budget.left - share), budget.spare, budget.floor
        budget.be_patient(True)
        with contextlib.suppress(Declined, Overrun), budget.within(share):
            budget.spare = min(spare, share)
            yield
        # Charge the whole share: the point at which a search stops varies with what is cached.
        budget.left, budget.spare, budget.floor = left, spare, floor
        self.replayer.choices.paid = set()

    def _attempt(self, horizon: Horizon) -> _Attempt:
        """Follow the cell to a horizon. Restart on finding an alias, or a card wanted twice."""
        while True:
            before = self.budget.left
            self.replayer.begin(self.fixed, horizon.depth)
            flow = Flow(self.replayer, self.layouts, horizon, LoopGraph)
            try:
                ended = flow.run(self.inputs)
                break
            except Aliased as aliased:
                routine, a, b = aliased.args
                self.layouts[routine] = self.layouts[routine].joining(a, b)
            except Forgotten as forgotten:
                self.replayer.decks.keeping |= set(forgotten.args)
            except (OutOfWork, OutOfPatience, TooManyStates) as excess:
                raise over_budget(flow, excess) from excess
            except Overrun as overrun:
                # Only absurdly rare games may be this long, so decline and let sampling try.
                if not flow.cut_short:
                    raise
                raise Declined(f"in some games, {overrun.message}", overrun.line) from None
            finally:
                flow.abandon(0)
        if ended and self._bulk(ended) > MAX_BULK_ITEMS:
            raise Declined("the rules build too many large containers for exact to keep count")
        unsettled = {
            self.program.records[n].variable for _, some in flow.cuts.values() for n in some
        }
        return _Attempt(
            solution_of(flow, ended),
            horizon,
            before - self.budget.left,
            flow.endless,
            bool(self.replayer.too_deep),
            {name: prize_of(self.program.as_written, self.inputs, name) for name in unsettled},
        )

    def _bulk(self, ended: States) -> int:
        """A bound on the items that one game builds. A line runs at most once for each step."""
        passes, main = int(ended.steps.max()) + 1, set(self.program.main.nodes)
        once = {node for node in main if not node.looped}
        return sum(n * (1 if node in once else passes) for node, n in self.replayer.bulk.items())

    def _has_unseen(self, attempt: _Attempt) -> bool:
        """Whether the remainder might hold a label that no game showed, or a second value."""
        return any(
            len(values) < (series.kind.outcomes or 2)
            for series, values in zip(self.series, attempt.solution.values, strict=False)
            if series.record.variable in attempt.unsettled
        )

    def _doubts(self, attempt: _Attempt, figure: str) -> dict[Hashable, float]:
        """The relative errors that the remainder could cause in the figures of this sort."""
        solution = attempt.solution
        if figure not in POWERS:
            return {figure: rate_error(self.series, solution)}
        errors = moment_errors(self.series, solution, POWERS[figure], attempt.unsettled)
        return dict(zip(self._places(solution), errors, strict=True))

    def _places(self, solution: Solution) -> list[tuple[int, object]]:
        return [*((number, None) for number in range(len(self.series))), *solution.keys]


def _further(attempt: _Attempt, remainder: float) -> Horizon:
    """A horizon that should leave no more than this remainder."""
    horizon = attempt.horizon
    assert horizon.cutoff is not None
    if not attempt.too_deep:
        return Horizon(horizon.cutoff * remainder / attempt.solution.remainder, horizon.depth)
    # Past MAX_DEPTH, a call fails as it does in a trial.
    depth = min(2 * horizon.depth, MAX_DEPTH) if horizon.depth < MAX_DEPTH else MAX_DEPTH + 1
    return Horizon(min(horizon.cutoff / 10, remainder), depth)
