"""Cells that are sampled together, and the pace that sizes their tasks."""

import bisect
import copy
import time
import uuid
from dataclasses import dataclass, field
from math import inf

import numpy as np

from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes
from sweep.table.tally import Tallies

# A task is at most this many times the largest seen, since small ones say little about speed.
GROWTH = 64
# The measured speed is a moving average: each new task scales the earlier ones by this.
DECAY = 0.5
# New trials wait this long for a checkpoint.
SAVE_SECONDS = 0.5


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
    early: dict[int, tuple[int, Tallies]] = field(default_factory=dict)  # start: (stop, tallies)
    pace: Pace = field(default_factory=Pace)
    save_by: float = inf

    def aim_at(self, goal: int) -> None:
        """Begin a round, which ends at that count of trials."""
        self.goal = goal
        self.unasked = [range(self.done, goal)] if goal > self.done else []

    def ask(self, count: int) -> range:
        """Hand out the earliest trials that nobody has, about `count` of them."""
        trials = self.unasked.pop(0)
        # Even shares leave no sliver for a task of its own.
        shares = max(1, round(len(trials) / count))
        count = -(-len(trials) // shares)
        if trials[count:]:
            self.unasked.insert(0, trials[count:])
        return trials[:count]

    def receive(self, trials: range, stop: int, tallies: Tallies) -> None:
        """Take in those trials up to `stop`, and take back the rest."""
        if stop < trials.stop:
            bisect.insort(self.unasked, range(stop, trials.stop), key=lambda r: r.start)
        if stop > trials.start:
            self.early[trials.start] = stop, tallies
        while self.done in self.early:
            stop, tallies = self.early.pop(self.done)
            if self.done:
                self.tallies.merge(tallies)
            else:
                self.tallies = tallies
            self.done = stop
            self.save_by = min(self.save_by, time.monotonic() + SAVE_SECONDS)

    @property
    def untouched(self) -> bool:
        """Whether none of its trials is done or handed out."""
        return self.unasked == [range(self.goal)]

    def failed(self) -> Mask:
        failed = np.zeros(len(self.which), np.bool_)
        failed[list(self.tallies.failures)] = True
        return failed

    def split_off(self, chosen: Mask) -> "Batch":
        """Move some of the cells to a new batch, which is at the same stage."""
        other = Batch(self.which, self.tallies, self.done, goal=self.goal)
        other.unasked, other.early, other.pace = [*self.unasked], self.early, copy.copy(self.pace)
        other.save_by = 0 if self.done else inf  # this batch's checkpoint will soon lack them
        other._keep(np.flatnonzero(chosen))
        self._keep(np.flatnonzero(~chosen))
        return other

    def _keep(self, positions: Indexes) -> None:
        self.which, self.tallies = self.which[positions], self.tallies.take(positions)
        self.early = {at: (stop, some.take(positions)) for at, (stop, some) in self.early.items()}
