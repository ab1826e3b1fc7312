"""Choices for rules that run as written: a paused game makes them, and they are recalled."""

from collections.abc import Mapping, Sequence
from typing import Any

from sweep.chance.dice import Question
from sweep.chance.stream import Stream
from sweep.engines.interface import Declined, Trapped
from sweep.engines.play.paused_cells import PausedCell, PausedModel
from sweep.engines.play.sitting import Decision, Sitting, Unsolved
from sweep.errors import RuleError


class Recall:
    """One trial's decisions, and why the game failed after them if it did."""

    def __init__(self, stream: Stream, person: int) -> None:
        self.stream, self.person, self.met = stream, person, 0
        self.made: list[Decision] = []
        self.failure: RuleError | None = None

    def __call__(self, question: Question) -> int:
        if question.games == 0 and question.seat != self.person:
            return (
                self.stream.below(len(question.options))
                if question.hunch is None
                else question.hunch
            )
        self.met += 1
        if self.met > len(self.made):
            raise self.failure or RuleError("this trial makes a choice that it didn't when played")
        return self.made[self.met - 1].option


class Chooser:
    """For one thread. Unless it is `quick`, a seat that thinks does so on a Python game."""

    def __init__(
        self, paused: PausedModel, quick: bool = False, valued: bool = False, person: int = -1
    ) -> None:
        self.paused, self.quick, self.valued, self.person = paused, quick, valued, person
        self._inputs: Mapping[str, Any] | None = None
        self._sitting: Sitting | None = None

    def sitting(self, inputs: Mapping[str, Any]) -> Sitting:
        if self._sitting is None or inputs is not self._inputs:
            self._inputs, self._sitting = inputs, None
            self._sitting = self._seated(self.paused.cell(inputs), self.quick)
        return self._sitting

    def _seated(self, cell: PausedCell, native: bool) -> Sitting:
        try:
            return Sitting(cell, cell.setting(native), self.person)
        except (Declined, Trapped) as error:
            if native:
                return self._seated(cell, False)
            assert isinstance(error, Declined)
            raise RuleError(error.cause, error.line, error.fix) from None

    def recall(
        self,
        inputs: Mapping[str, Any],
        state: int,
        stream: Stream,
        given: Sequence[Decision] = (),
        hint: bool = False,
    ) -> Recall:
        """It starts with the decisions `given`. See `Sitting.decisions`."""
        recall, sitting = Recall(stream, self.person), self.sitting(inputs)
        while True:
            try:
                recall.made[:] = given
                sitting.decisions(state, recall.made, self.valued, hint)
                return recall
            except Unsolved as solved:
                sitting = self._sitting = Sitting(sitting.cell, solved.args[0], self.person)
            except Trapped:
                if sitting.table.policy.states.count:  # so the rules fail, as their replay will say
                    return recall
                sitting = self._seated(sitting.cell, False)
            except (RuleError, Declined) as error:
                recall.failure = RuleError(error.message, error.line)
                return recall
