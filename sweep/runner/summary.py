"""What a run did, and which of its rows need the designer's eye."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.runner.failures import cell_name
from sweep.stats.groups import Indexes
from sweep.table.arrays import filled, present

# A note names at most this many cells.
NAMED = 3
# A replayed trial costs about a hundred native ones, so this share of them doubles the time.
NOTABLE_REPLAYS = 0.01


@dataclass
class CellList:
    """Cells with something in common: how many, and the first few, each with a remark."""

    count: int = 0
    first: list[tuple[int, str]] = field(default_factory=list)

    def add(self, which: Indexes, remark: str = "") -> None:
        self.count += len(which)
        self.first = sorted([*self.first, *((cell, remark) for cell in which[:NAMED].tolist())])
        del self.first[NAMED:]


@dataclass
class Summary:
    """`trials` counts those played in this run, and `resumed_trials` those of half-done cells."""

    config: Config
    path: Path
    moved_to: Path | None = None
    seconds: float = 0.0
    reused: int = 0
    trials: int = 0
    resumed_trials: int = 0
    replayed: int = 0
    failed: CellList = field(default_factory=CellList)
    capped: CellList = field(default_factory=CellList)
    unsolved: CellList = field(default_factory=CellList)
    no_hit: defaultdict[str, CellList] = field(default_factory=lambda: defaultdict(CellList))

    def observe(self, first_cell: int, figures: pa.Table) -> None:
        """Look over the next rows of the table."""
        errors = figures["error"]
        if errors.null_count < len(errors):
            for position in np.flatnonzero(present(errors)).tolist():
                named = len(self.failed.first) < NAMED
                remark = errors[position].as_py() if named else ""
                self.failed.add(np.array([first_cell + position]), remark)
        trials = filled(figures["trials"], np.int64, 0)
        if self.config.precision:
            self.capped.add(first_cell + np.flatnonzero(trials == self.config.trials))
        for series in self.config.model.series:
            if series.kind.event:
                rate = filled(figures[series.figures[0].name], np.float64, 1)
                if len(missed := np.flatnonzero((rate == 0) & (trials > 0))):
                    self.no_hit[series.name].add(first_cell + missed)

    def headline(self) -> str:
        cells, pruned = len(self.config.cells), sum(count for _, count in self.config.pruned)
        return (
            f"{self.config.name}: {counted(cells, 'cell')} ({cells - self.reused:,} run, "
            f"{self.reused:,} reused), {pruned:,} pruned, in {duration(self.seconds)}"
        )

    def notes(self) -> Iterator[str]:
        """Remarks on the rows, other than failures."""
        advice = f"raise `trials`{', or try `--method exact`' * self.config.could_try_exact}"
        if self.resumed_trials:
            yield f"reused {counted(self.resumed_trials, 'trial')} of cells that were under way"
        if self.replayed > NOTABLE_REPLAYS * self.trials:
            yield (
                f"{self.replayed / self.trials:.0%} of the trials outgrew the native engine (with "
                "a huge number or a long list, say), and were replayed on the slower python engine"
            )
        if self.unsolved.count:
            cell, reason = self.unsolved.first[0]
            yield (
                f"{counted(self.unsolved.count, 'cell')} could not be solved exactly, and got "
                f"sampled. For {cell_name(self.config.cells, cell)}: {reason}"
            )
        if self.capped.count:
            yield (
                f"{self._named(self.capped)} reached the cap of "
                f"{counted(self.config.trials, 'trial')}, and may be less precise than asked; "
                f"{advice}"
            )
        for flag, cells in self.no_hit.items():
            yield (
                f"`{flag}` never came up in {self._named(cells)}. It may only be rare: "
                f"`{flag}_rate_hi` bounds its chance. To know more, {advice}"
            )

    def failures(self) -> str:
        """The failed cells' errors, or "" if none failed."""
        lines = [f"{counted(self.failed.count, 'cell')} failed; see the table's `error` column"]
        for cell, error in self.failed.first:
            lines.append(textwrap.indent(f"{cell_name(self.config.cells, cell)}: {error}", "  "))
        lines += ["  ..."] if self.failed.count > NAMED else []
        return "\n".join(lines) if self.failed.count else ""

    def _named(self, cells: CellList) -> str:
        names = [cell_name(self.config.cells, cell) for cell, _ in cells.first]
        names += ["..."] if cells.count > NAMED else []
        return f"{counted(cells.count, 'cell')} ({'; '.join(names)})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.{1 if seconds < 10 * length else 0}f} {unit}"
    return f"{max(seconds, 0.1):.{1 if seconds < 10 else 0}f} s"
