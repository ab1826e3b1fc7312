"""Cells that are sampled together, and the pace that sizes their tasks."""

import bisect
import time
import uuid
from dataclasses import dataclass, field

import numpy as np

from sweep.runner.schedule.tasks import Sampled
from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes
from sweep.table.tally import Tallies

# A task is at most this many times the largest seen, since small ones say little about speed.
GROWTH = 64
# The measured speed is a moving average: each new task scales the earlier ones by this.
DECAY = 0.5


class Pace:
    """How fast work has lately gone, in trials (or exact cells) a second."""

    def __init__(self, first: int = 1) -> None:
        self._most = first
        self._work = self._seconds = 0.0

    @property
    def known(self) -> bool:
        return self._seconds > 0

    def note(self, work: int, seconds: float) -> None:
        self._most = max(self._most, work * GROWTH)
        self._work = self._work * DECAY + work
        self._seconds = self._seconds * DECAY + seconds

    def seconds_for(self, work: int) -> float:
        return work * self._seconds / self._work if self._work else 0.0

    def within(self, seconds: float) -> int:
        """How much work to ask for, to fill that time."""
        fits = self._work * seconds / self._seconds if self.known else self._most
        return max(1, int(min(fits, self._most)))


@dataclass(eq=False)
class Batch:
    """Cells that move through their trials in step. `tallies` holds exactly the first `done`.

    Results that come early wait their turn. So the state is always one that can be saved,
    and a failure in it is its cell's earliest, however the trials were split.
    """

    which: Indexes
    tallies: Tallies
    done: int = 0
    name: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    goal: int = 0
    unasked: list[range] = field(default_factory=list)
    early: dict[int, Sampled] = field(default_factory=dict)
    pace: Pace = field(default_factory=Pace)
    saved_at: float = field(default_factory=time.monotonic)

    def begin_round(self, stops: list[int]) -> None:
        """Aim at the next of these counts of trials."""
        self.goal = next(stop for stop in stops if stop > self.done)
        self.unasked = [range(self.done, self.goal)]

    def ask(self, count: int) -> range:
        """Hand out the earliest trials that nobody has, about `count` of them."""
        trials = self.unasked.pop(0)
        # Even shares leave no sliver for a task of its own.
        shares = max(1, round(len(trials) / count))
        count = -(-len(trials) // shares)
        if trials[count:]:
            self.unasked.insert(0, trials[count:])
        return trials[:count]

    def receive(self, trials: range, result: Sampled) -> None:
        self.pace.note(result.played, result.seconds)
        if result.stop < trials.stop:
            bisect.insort(self.unasked, range(result.stop, trials.stop), key=lambda r: r.start)
        self.early[trials.start] = result
        while self.done in self.early:
            result = self.early.pop(self.done)
            if self.done:
                self.tallies.merge(result.tallies)
            else:
                self.tallies = result.tallies
            self.done = result.stop

    def failed(self) -> Mask:
        failed = np.zeros(len(self.which), np.bool_)
        failed[list(self.tallies.failures)] = True
        return failed

    def part(self, chosen: Mask) -> tuple[Indexes, Tallies]:
        """Some of the cells, and their tallies."""
        if chosen.all():
            return self.which, self.tallies
        return self.which[chosen], self.tallies.take(np.flatnonzero(chosen))
