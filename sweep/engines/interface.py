"""What every engine takes and gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sweep.errors import LineError
from sweep.model.cells import Cells
from sweep.model.keys import Key
from sweep.model.records import Series
from sweep.stats.groups import Indexes

NO_TRIAL = -1  # of a failure that no one trial is to blame for


class Declined(LineError):
    """An engine can't take this model or cell."""


class OnlySampled(Declined):
    """The cell has a player that thinks."""


class Trapped(Exception):
    """A native paused game met something wrong or rare, so a Python one must take its place."""


class Halted(Exception):
    """The work was told to stop."""


@dataclass(frozen=True, order=True)
class Failure:
    """Why a cell has no figures. Of two failures in one cell, the earlier trial stands."""

    trial: int
    message: str
    line: int | None = None


@dataclass(frozen=True)
class Outcomes:
    """Counts from some trials: `count[i]` of them gave `value[i]` for `series[i]` in `cell[i]`.

    In a series with `per`, that is for the key `keys[key[i]]`; in the others, `key[i]` is -1.

    Entries come in any order and may repeat. Values are finite, and never -0.0.
    `trials` is how many trials this piece finished, over all its cells, and `replayed` how many
    of those the native engine handed to the python engine. If time ran out, the last piece has
    `stopped`: the position and the trial that would have come next.
    """

    cell: NDArray[np.int64]
    series: NDArray[np.int64]
    value: NDArray[np.float64]
    count: NDArray[np.int64]
    trials: int
    failures: Mapping[int, Failure] = field(default_factory=dict)
    key: NDArray[np.int64] | None = None
    keys: Sequence[Key] = ()
    replayed: int = 0
    stopped: tuple[int, int] | None = None


class Sampler(Protocol):
    """A sampling engine, built as `Engine(model, cells, seed, limits)`. Threads may share one."""

    def sample(
        self, which: Indexes, trials: range, seconds: float = inf, apart: bool = False
    ) -> Iterator[Outcomes]:
        """Run those trials of each of those cells, yielding bounded pieces several times a second.

        `Outcomes.cell` and `Outcomes.failures` count positions in `which`.
        A cell stops at its first failing trial; the others carry on.
        Cells are played in turn. After `seconds`, the trial that is under way is the last.
        With `apart`, each trial counts as a cell of its own in `Outcomes.cell`, numbered from 0
        through all of these cells' trials.
        """

    def over(self, cells: Cells) -> "Sampler":
        """A sampler of the same model for other cells, which shares what set-up it can.

        It must be halted apart. Raises Declined.
        """

    def halt(self) -> None:
        """From any thread: make every running and later `sample` raise `Halted`, even mid-trial."""


@dataclass(frozen=True)
class Solution:
    """One cell, solved: for each series, its distinct values in order and their probabilities.

    Probabilities are shares of all games, so they sum to less than 1 for a series that some games
    don't give. `remainder` is the probability of the games that were not followed to their end.
    `proven` says, for each series, whether its least and its greatest value hold for those too.

    A series with `per` has no values in its own place. Each of its keys has a further place, after
    those of all the series, and `keys` gives the series' number and the key for each of those.
    """

    values: tuple[NDArray[np.float64], ...]
    probs: tuple[NDArray[np.float64], ...]
    proven: tuple[tuple[bool, bool], ...]
    remainder: float = 0.0
    keys: tuple[tuple[int, Key], ...] = ()
    no_sd: frozenset[int] = frozenset()  # the series whose variance may be infinite
    gap: float = 0.0  # the most that one seat could gain by playing otherwise

    def owners(self, series: Sequence[Series]) -> list[Series]:
        """The series of each of its places."""
        return [*series, *(series[number] for number, _ in self.keys)]
