"""The exact engine, with compiled code for the heavy lines that nothing else shortens."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sweep.engines.exact.solver import ExactSolver
from sweep.engines.interface import Declined, Solution, Trapped
from sweep.errors import RuleError
from sweep.rules.runtime.aims import AIM

if TYPE_CHECKING:
    from sweep.engines.play.paused_cells import PausedModel

SPEED = 2  # units of a graph's work, for one of exact's
WORK_PER_VERTEX = 300  # which bounds the memory


class CompilingSolver(ExactSolver):
    """A game with a last turn may be played natively, in every way that chance can fall."""

    @cached_property
    def paused(self) -> "PausedModel":
        from sweep.engines.play.paused_cells import PausedModel  # slow to import, and seldom needed

        paused = PausedModel(self.model, self.limits)
        paused.reads.append(AIM)
        return paused

    def halt(self) -> None:
        super().halt()
        if "paused" in vars(self):
            self.paused.halted.set()

    def by_other_means(self, inputs: Mapping[str, Any], share: float) -> Solution | None:
        from sweep.engines.play.following import every_way

        budget = self.budget
        if self.loops or self.rules.analysis.uses("_shuffled"):
            return None  # the lines do far better: they deal lazily, and solve a call only once
        budget.begin(share)
        work = SPEED * int(budget.left - max(budget.floor, 0))
        with suppress(Declined, Trapped, RuleError):  # the lines will word any fault
            game = self.paused.cell({**inputs, AIM: 0}).setting(True).game()
            budget.left -= work // SPEED
            return every_way(game, work, work // WORK_PER_VERTEX)
        return None
