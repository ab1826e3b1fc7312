"""What a run did, and which of its rows deserve a note."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Context
from pathlib import Path

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.config.sparse.cell_source import GridSearch
from sweep.model.fingerprints import Fingerprints
from sweep.runner.notes.choices import audit, solves
from sweep.runner.notes.failures import cell_name
from sweep.runner.schedule.plan import NAMED, CellList, Status
from sweep.stats.groups import Indexes
from sweep.table.arrays import filled, present

# A replayed trial costs about a hundred native ones, so this share of them doubles the time.
NOTABLE_REPLAYS = 0.01
LONGEST_COUNT = 10**15


@dataclass
class Summary(Status):
    config: Config
    path: Path
    read: Fingerprints = field(default_factory=Fingerprints)
    moved_to: Path | None = None
    seconds: float = 0.0
    capped: CellList = field(default_factory=CellList)
    no_hit: defaultdict[str, CellList] = field(default_factory=lambda: defaultdict(CellList))

    uncompared: CellList = field(default_factory=CellList)

    def observe(self, cells: Indexes, figures: pa.Table) -> None:
        """Look over the next rows of the table."""
        trials = filled(figures["trials"], np.int64, 0)
        if self.config.precision:
            self.capped.add(cells[trials == self.config.trials])
        for series in self.config.model.series:
            if series.kind.event and not series.per:
                rate = filled(figures[series.figures[0].name], np.float64, 1)
                # A search gives few trials to the cells that it has no use for.
                enough = trials == self.config.trials if self.config.search else trials > 0
                if len(missed := cells[(rate == 0) & enough]):
                    self.no_hit[series.name].add(missed)
        if baselines := self.config.baselines:
            lacking = baselines.partners[cells] < 0
            if always := [s for s in self.config.model.series if s.compared and not s.optional]:
                lacking |= ~present(figures[f"{always[0].figures[0].name}_change"])
            self.uncompared.add(cells[lacking & ~present(figures["error"])])

    def headline(self) -> str:
        cells, pruned = len(self.config.cells), sum(count for _, count in self.config.pruned)
        work = f"({cells - self.reused:,} run, {self.reused:,} reused)"
        if self.config.search:
            return (
                f"{self.config.name}: {coverage(self.config)} {work}, in {duration(self.seconds)}"
            )
        return (
            f"{self.config.name}: {counted(cells, 'cell')} {work}, {pruned:,} pruned, "
            f"in {duration(self.seconds)}"
        )

    def notes(self) -> Iterator[str]:
        """Remarks on the rows, other than failures."""
        advice = f"raise `trials`{', or try `--method exact`' * self.config.could_try_exact}"
        if lines := audit(self.config):
            yield "\n".join(lines)
        if self.resumed_trials:
            yield f"reused {counted(self.resumed_trials, 'trial')} that an earlier run had played"
        if self.replayed > NOTABLE_REPLAYS * self.trials and not solves(self.config.model):
            yield (
                f"{self.replayed / self.trials:.0%} of the trials outgrew the native engine (with "
                "a huge number, a long list or too many games in one trial, say), and were "
                "replayed on the slower python engine"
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
        if self.uncompared.count and (baselines := self.config.baselines):
            partner = int(baselines.partners[self.uncompared.first[0][0]])
            why = "`require` or a dial's range rules out the first one's baseline"
            if partner >= 0:
                why = f"the first one's baseline, {cell_name(baselines.cells, partner)}, fails"
            yield f"no `_change` figures in {self._named(self.uncompared)}: {why}"
        for flag, cells in self.no_hit.items():
            yield (
                f"`{flag}` never came up in {self._named(cells)}. It may only be rare: "
                f"`{flag}_rate_hi` bounds its chance. To know more, {advice}"
            )

    def first_failure(self) -> str:
        cell, error = self.failed.first[0]
        return f"a cell failed, and the others go on: {cell_name(self.config.cells, cell)}: {error}"

    def failures(self) -> str:
        """The failed cells' errors, or "" if none failed."""
        return failures(self.config, self.failed, "see the table's `error` column")

    def _named(self, cells: CellList) -> str:
        names = [cell_name(self.config.cells, cell) for cell, _ in cells.first]
        names += ["..."] if cells.count > NAMED else []
        return f"{counted(cells.count, 'cell')} ({'; '.join(names)})"


def failures(config: Config, failed: CellList, remark: str) -> str:
    lines = [f"{counted(failed.count, 'cell')} failed; {remark}"]
    for cell, error in failed.first:
        lines.append(textwrap.indent(f"{cell_name(config.cells, cell)}: {error}", "  "))
    lines += ["  ..."] if failed.count > NAMED else []
    return "\n".join(lines) if failed.count else ""


def coverage(config: Config) -> str:
    """How much of its grid a search has played."""
    assert config.search
    cells, grid = len(config.cells), config.search.grid
    if config.search.counted and cells == grid:
        return f"all of the grid's {counted(cells, 'cell')}"
    return f"{cells:,} of the grid's {grid_size(config.search)}"


def grid_size(search: GridSearch) -> str:
    if search.counted and search.grid < LONGEST_COUNT:
        return counted(search.grid, "cell")
    rough = Context(2).create_decimal(search.grid)
    return f"{f'{int(rough):,}' if rough < LONGEST_COUNT else f'{rough:g}'} or so cells"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.{1 if seconds < 10 * length else 0}f} {unit}"
    return f"{max(seconds, 0.1):.{1 if seconds < 10 else 0}f} s"
