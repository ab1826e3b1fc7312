"""The player that thinks: `choose(..., think=n)`.

A game can't be copied halfway. But it depends only on its stream and its decisions, so it is played
again from the start with the decisions so far, and switches to other dice after the next one.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sweep.chance.dice import Question
from sweep.chance.stream import Stream, thinking_state
from sweep.errors import RuleError, Runaway
from sweep.rules.runtime.aims import AimForm, worth
from sweep.rules.runtime.interpreter import line_of

AIM = "#aim"  # the variable that holds `model.aim` when a game has ended
AIM_FORM = "#form"  # and the one that holds its AimForm, for compiled code
MIXED = "one cell can't mix `think` with solved choices; give every `choose` a `think=`, or none"

Game = Callable[[], Mapping[str, Any]]


class Decision(NamedTuple):
    """The position of the option taken, and each option's average aim, as the seat sees it."""

    option: int
    values: Sequence[float]


class _Unthought(Exception):
    """The game has come to a decision that is still to be made. Its argument is the question."""


class Thinker:
    """Answers one trial's questions. `made` lists its decisions, and `met` counts those used."""

    def __init__(self, stream: Stream, form: AimForm = AimForm.PLAIN) -> None:
        self.stream, self.form = stream, form
        self.made: list[Decision] = []
        self.failure: RuleError | None = None  # of the thinking that came after those
        self.begin()

    def begin(self, trying: tuple[int, int] | None = None) -> None:
        """Start a game. It is `trying` an option at the next decision, and after it a stream."""
        self.met, self.trying, self.beyond = 0, trying, False
        self.other_seat = 0  # any that has chosen, but seat 0

    def __call__(self, question: Question) -> int:
        self.other_seat = question.seat or self.other_seat
        if self.beyond or question.games == 0 or question.options == 1:
            return self.stream.below(question.options) if question.hunch is None else question.hunch
        self.met += 1
        if self.met <= len(self.made):
            return self.made[self.met - 1].option
        if self.trying is None:
            raise self.failure or _Unthought(question)
        (option, self.stream.state), self.beyond = self.trying, True
        return option

    def recall(self) -> Decision:
        """The next of the decisions in `made`, where those are best play's."""
        self.met += 1
        if self.met > len(self.made):
            raise self.failure or RuleError("this trial makes a choice that it didn't when played")
        return self.made[self.met - 1]

    def play(self, game: Game) -> Mapping[str, Any]:
        """The trial that starts from the stream as it is now. `game` plays the rules afresh."""
        state, self.made, self.failure = self.stream.state, [], None
        while True:
            self.stream.state = state
            self.begin()
            try:
                ended = game()
                if self.other_seat and self.form is AimForm.PLAIN:
                    worth(ended[AIM], self.other_seat, self.form)  # it fails if that has no aim
                return ended
            except _Unthought as undecided:
                (question,), line = undecided.args, line_of(undecided)
            try:
                self.made.append(self._decide(game, state, question))
            except RuleError as error:
                self.failure = error if isinstance(error, Runaway) else _imagined(error, line)
                raise self.failure from None

    def _decide(self, game: Game, state: int, question: Question) -> Decision:
        """The native engine adds these floats in this same order."""
        count, seat, games, hunch = question

        def tried(option: int, number: int) -> float:
            self.stream.state = state
            self.begin((option, thinking_state(state, len(self.made), number)))
            return worth(game()[AIM], seat, self.form)

        sums, squares, usual = [0.0] * count, [0.0] * count, 0.0
        for number in range(games):
            base = 0.0 if hunch is None else tried(hunch, number)
            usual += base
            for option in range(count):
                if option != hunch:
                    gain = tried(option, number) - base
                    sums[option] += gain
                    squares[option] += gain * gain
        best = hunch or 0
        for option, (total, square) in enumerate(zip(sums, squares, strict=True)):
            # The mean gain is over twice its standard error.
            clear = total * total * (games - 1) > 4 * (games * square - total * total)
            if total > sums[best] and (clear or hunch is None):
                best = option
        return Decision(best, [(usual + total) / games for total in sums])


def _imagined(error: RuleError, line: int | None) -> RuleError:
    if error.line is None:
        return RuleError(error.message, line)
    return RuleError(f"in a game that a player thought through: {error.message}", error.line)
