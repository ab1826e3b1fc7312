"""What one cell may spend. Work is counted, never timed, so a cell fits everywhere or nowhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from typing import TypeVar

from sweep.engines.interface import Halted
from sweep.model.models import Limits

# The unit of work is one state passing through one line. The rest are priced against it.
VISIT = 2_500  # NumPy's overhead for a line, however few the states
CALL = 70  # one call of NumPy
RUN = 600  # one run of a line on CPython
STEP = 110  # a loop pass or a call within such a run
ITEM = 20  # one item of a container, stored or restored
TERM = 40  # one term in working out the odds of a roll or a draw

WORK_PER_STATE = 800
# A low `limits.states` caps the states, but leaves a long game with few of them room to end.
LEAST_WORK = 150_000 * WORK_PER_STATE
# Where a cell can be sampled instead, exact gives up after this much work for each state allowed.
PATIENCE_PER_STATE = 220
# The cache that cells share is dropped after this much work, which bounds its memory.
MEMO_WORK = 150_000 * RUN


Result = TypeVar("Result")


class OutOfWork(Exception):
    """The work has run out."""


class OutOfPatience(Exception):
    """The cell is better sampled. No shortcut catches this."""


class _Heavy(Exception):
    """One line takes so much work that there may be a better way."""


class TooManyStates(Exception):
    """There are more states than the limit allows."""


class Budget:
    """`left` is the work left for this attempt, and patience runs out when it is below `floor`."""

    def __init__(self, states: int) -> None:
        self.states = states
        self.most = max(states * WORK_PER_STATE, LEAST_WORK)
        self.halted = False
        self.left, self.floor = 0, -inf
        self.heavy, self._alarm = inf, -inf
        self.relieve: Callable[[], None] = lambda: None
        self.begin()

    def halt(self) -> None:
        """From any thread."""
        self.halted = True

    def begin(self, share: float = 1) -> None:
        """Start a cell. `spare` pays for shortcuts that come to nothing."""
        self.whole = int(share * self.most)
        self.reset(self.whole)
        self.spare = self.whole // 2

    def be_patient(self, patient: bool) -> None:
        """Without patience, the work from now on is capped as a whole, shortcuts and all."""
        most = PATIENCE_PER_STATE * max(self.states, Limits.states)
        self.floor = -inf if patient else self.left - most

    @property
    def tired(self) -> bool:
        return self.left < self.floor

    def reset(self, left: int) -> None:
        """Change what is left, at no gain or loss of patience."""
        self.left, self.floor = left, self.floor + left - self.left

    def refund(self, before: int) -> None:
        """Move the work spent since this much was left to `spare`, as far as that goes."""
        amount = min(before - self.left, self.spare)
        self.reset(self.left + amount)
        self.spare -= amount

    @contextmanager
    def within(self, work: int) -> Iterator[None]:
        """Allow no more than this much work."""
        kept = max(0, self.left - work)
        self.reset(self.left - kept)
        try:
            yield
        finally:
            self.reset(self.left + kept)

    def on_line(self, runs: Callable[[], Result]) -> Result:
        """Make these runs of a line. Whenever they pass `heavy`, call `relieve` and start over."""
        while True:
            before, self._alarm = self.left, self.left - self.heavy
            try:
                return runs()
            except _Heavy:
                # How far they got depends on the cache, so they are charged in full.
                self.left, self.floor = before, self.floor + self.heavy
            finally:
                self._alarm = -inf
            whole, spare = self.whole, self.spare
            self.relieve()
            self.whole, self.spare = whole, spare
            self.reset(before)

    def spend(self, work: int) -> None:
        self.left -= work
        if self.halted:
            raise Halted
        if self.left < self._alarm:
            raise _Heavy
        if self.left < self.floor and self.floor >= 0:
            raise OutOfPatience
        if self.left < 0:
            self.left = -1  # the rest was never done
            raise OutOfWork

    def foresee(self, work: int) -> None:
        """Fail now if work that is sure to come won't fit."""
        if work > self.left - self._alarm:
            raise _Heavy
        if work > self.left:
            raise OutOfWork
        if work > self.left - self.floor:
            raise OutOfPatience

    def hold(self, states: int) -> None:
        if states > self.states:
            raise TooManyStates
