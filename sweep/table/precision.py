"""When a cell has been sampled enough."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from sweep.model.kinds import Statistics
from sweep.stats.bins import Floats, Ints, Mask, run_starts
from sweep.table.changes import Paired, with_changes
from sweep.table.keyed import sampled_extremes
from sweep.table.tally import Tallies

# Stored tables depend on these.
FIRST_STOPS = (1_000, 1_500, 2_000, 3_000, 5_000, 7_000)  # then ten times these, and so on


def stopping_points(cap: int) -> list[int]:
    """The counts of trials at which a cell may stop. The last is `cap`."""
    counts = (first * 10**power for power in itertools.count() for first in FIRST_STOPS)
    return [*itertools.takewhile(lambda count: count < cap, counts), cap]


def precise_enough(tallies: Tallies, trials: Ints | int, precision: Mapping[str, float]) -> Mask:
    """For each cell, whether every column in `precision` has an interval that narrow."""
    enough: Mask = np.full(tallies.cells, True) & (np.asarray(trials) > 0)
    for column, cells, half_widths in _half_widths(tallies, precision):
        narrow = np.full(tallies.cells, False)
        narrow[cells] = half_widths <= precision[column]
        enough &= narrow
    return enough


def _half_widths(
    tallies: Tallies, precision: Mapping[str, float]
) -> Iterator[tuple[str, Ints, Floats]]:
    """Each wanted column, the cells that have it, and their half-widths (inf if untrusted)."""
    for number, series in enumerate(tallies.series):
        if series.shown and (wanted := [f for f in series.figures if f.name in precision]):
            (cells, columns), trusted, changes_trusted = _statistics(tallies, number)
            names = (figure.name for figure in series.figures if not figure.per)
            found = dict(zip(names, columns, strict=True))
            for figure in wanted:
                low, high = (np.asarray(found[end]) for end in figure.interval or ())
                sound = changes_trusted if figure.change_of else trusted
                yield figure.name, cells, np.where(sound, high / 2 - low / 2, np.inf)


def _statistics(tallies: Tallies, number: int) -> tuple[Statistics, Mask | bool, Mask | bool]:
    """A series' figures, and whether each cell's intervals can be trusted, and its changes'."""
    series, found = tallies.series[number], tallies.groups(number)
    trusted = series.kind.trusted(found.bins, found.sketches)
    if series.per:
        each = np.broadcast_to(trusted, len(found.cell))
        extremes = sampled_extremes(series, found)
        assert extremes  # or the config would have had no such column
        return extremes, np.logical_and.reduceat(each, run_starts(found.cell)), False
    statistics = found.cell, series.kind.sampled(found.bins, found.sketches)[1]
    if not series.compared:
        return statistics, trusted, False
    paired = Paired(tallies, number, found)
    return with_changes(series, statistics, paired.changes()), trusted, paired.trusted()
