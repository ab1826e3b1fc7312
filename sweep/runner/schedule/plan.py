"""What a caller tells the scheduler, and what it is told."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from sweep.model.fingerprints import Versions
from sweep.model.models import Method
from sweep.runner.schedule.batch import Batch
from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes
from sweep.table.tally import Tallies

# A note names at most this many cells.
NAMED = 3


@dataclass(frozen=True)
class Plan:
    """How to get each cell's figures. With `precision`, `trials` is a cap."""

    method: Method
    trials: int
    precision: Mapping[str, float] = field(default_factory=dict)


class Store:
    """Work that outlasts one evaluation. This base class keeps none."""

    row_bytes = 1  # about the size of one of its rows

    def finished(self, cells: Indexes) -> Mask:
        """Which of these cells it has rows for."""
        return np.zeros(len(cells), np.bool_)

    def rows(self, cells: Indexes) -> Iterator[tuple[Indexes, pa.Table]]:
        """The figures of these finished cells, in groups."""
        return iter(())

    def begun(self, cells: Indexes) -> Iterator[tuple[Indexes, int]]:
        """Those of these cells whose first trials it has tallied: groups, and how many trials."""
        return iter(())

    def tallies(self, cells: Indexes) -> Tallies:
        """The tallies of some cells of one of those groups."""
        raise NotImplementedError

    def save_read(self, versions: Versions) -> None: ...

    def save_solved(self, cells: Indexes, figures: pa.Table) -> None: ...

    def save_sampled(self, batch: Batch, figures: pa.Table) -> None: ...

    def save_unfinished(self, batch: Batch) -> None: ...

    def drop_unfinished(self, batch: Batch) -> None: ...


@dataclass
class CellList:
    """Cells with something in common: how many, and the first few, each with a remark."""

    count: int = 0
    first: list[tuple[int, str]] = field(default_factory=list)

    def add(self, which: Indexes, remark: str = "") -> None:
        self.count += len(which)
        self.first = sorted([*self.first, *((cell, remark) for cell in which[:NAMED].tolist())])
        del self.first[NAMED:]


@dataclass(kw_only=True)
class Status:
    """The work so far."""

    reused: int = 0  # cells whose rows the store had
    finished: int = 0  # other cells
    under_way: float = 0.0  # the sum of the shares done of unfinished cells
    task_seconds: float = 0.0  # the time in the engines, over all cores
    trials: int = 0  # played now
    resumed_trials: int = 0  # whose tallies the store had
    replayed: int = 0  # trials that the native engine handed to the python engine
    failed: CellList = field(default_factory=CellList)
    unsolved: CellList = field(default_factory=CellList)  # declined by exact, and so sampled
