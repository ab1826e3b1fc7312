"""The targets' bands, worked out for each row, and how each row stands against them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sweep.config.config import Targets, Want
from sweep.config.sections.targets import check_bands
from sweep.config.space.expand import evaluated
from sweep.config.space.grid import Grid
from sweep.config.yaml.nodes import Problems
from sweep.errors import ConfigError, Problem, did_you_mean
from sweep.model.cells import Cells
from sweep.rules.parse import Expression
from sweep.stats.bins import Floats
from sweep.views.results import Results

EDGE = 1e-12
VERDICTS = ("meets", "unsure", "misses")
MEETS, UNSURE, MISSES = range(3)


@dataclass(frozen=True)
class Band:
    """One wanted column in every row: its figure, its interval, and the band's two edges."""

    want: Want
    value: Floats
    low: Floats
    high: Floats
    floor: Floats
    ceiling: Floats

    def miss(self, values: Floats) -> Floats:
        """How far outside the band these values lie, scaled and weighted."""
        passed = np.clip(values, self.floor, self.ceiling)
        distance = np.where(values == passed, 0, abs(values - passed))
        return np.where(distance > EDGE, self._scaled(distance, passed), 0.0)

    def off_centre(self) -> Floats:
        """As `miss`, from the band's centre. A band with one edge has none, so all rows tie."""
        if self.want.low is None or self.want.high is None:
            return np.zeros(len(self.value))
        centre = self.floor / 2 + self.ceiling / 2
        return np.nan_to_num(self._scaled(abs(self.value - centre), centre))

    def verdict(self) -> NDArray[np.int64]:
        inside = (self.floor - self.low <= EDGE) & (self.high - self.ceiling <= EDGE)
        outside = (self.floor - self.high > EDGE) | (self.low - self.ceiling > EDGE)
        return np.select([outside | np.isnan(self.value), inside], [MISSES, MEETS], UNSURE)

    def _scaled(self, distance: Floats, size: Floats) -> Floats:
        return self.want.weight * distance / np.where(self.want.share | (size == 0), 1, abs(size))


def bands_of(results: Results, targets: Targets, cells: Cells) -> list[Band]:
    """`cells` gives the bounds their names. Raises ConfigError if the targets don't fit."""
    if misfits := _misfits(results, targets, cells):
        raise ConfigError(*misfits)
    problems = Problems()
    check_bands(targets, cells, problems)
    problems.check()
    grid = Grid(len(cells), cells.varying(), cells.constants)
    bands = []
    for want in targets.want:
        edges = _edge(want.low, grid, -np.inf), _edge(want.high, grid, np.inf)
        bands.append(Band(want, *results.estimates(want.column), *edges))
    return bands


def _misfits(results: Results, targets: Targets, cells: Cells) -> list[Problem]:
    """Targets from an edited config may speak of things that this table doesn't have."""
    rerun = "run the config again, so that the table has it"
    numeric = [name for name in results.source.types if results.is_numeric(name)]
    problems = [
        Problem(f"the table has no {kind} `{name}`", fix=did_you_mean(name, known) or rerun)
        for kind, names, known in [
            ("column of numbers", [want.column for want in targets.want], numeric),
            ("dial", targets.across + targets.adjust, results.dials),
        ]
        for name in names
        if name not in known
    ]
    known = [*cells.constants, *cells.varying()]
    for edge in (edge for want in targets.want for edge in (want.low, want.high) if edge):
        place = edge.snippet.place(edge.snippet.line)
        for name in sorted(edge.reads.difference(known)):
            fix = did_you_mean(name, known) or rerun
            problems.append(Problem(f"the table has nothing called `{name}`", place, fix))
    return problems


def _edge(edge: Expression | None, grid: Grid, unbounded: float) -> Floats:
    if edge is None:
        return np.full(grid.count, unbounded)
    column = evaluated(edge, grid, float)
    return np.array(column.values, np.float64)[column.codes]
