"""When a cell has been sampled enough."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from sweep.table.bins import Floats, Ints, Mask
from sweep.table.statistics import Numbers, rates
from sweep.table.tally import Tallies

# Stored tables depend on all three of these.
FIRST_CHECKPOINTS = (1_000, 1_500, 2_000, 3_000, 5_000, 7_000)  # then ten times these, and so on
# No sample can warn of a jackpot that it hasn't met. This many meet a 1-in-1,000 one 99.3% of
# the time.
MIN_TRIALS_FOR_A_MEAN = 5_000
MIN_TRIALS_BEHIND_VARIANCE = 50


def checkpoints(cap: int) -> list[int]:
    """The counts of trials at which a cell may stop. The last is `cap`."""
    counts = (first * 10**power for power in itertools.count() for first in FIRST_CHECKPOINTS)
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
        wanted = [column for column in series.columns if column in precision]
        if not wanted:
            continue
        bins, sketches = tallies.histograms(number)
        if series.kind == "number":
            numbers = Numbers(bins, sketches)
            cells, figures = numbers.runs.groups, numbers.sampled()
            trusted = numbers.total >= MIN_TRIALS_FOR_A_MEAN
            trusted &= numbers.trials_behind_variance() >= MIN_TRIALS_BEHIND_VARIANCE
            found = {f"{series.name}_{name}": figure for name, figure in figures.items()}
        else:
            cells, columns = rates(series, bins)
            found = dict(zip(series.columns, columns, strict=True))
            trusted = np.full(len(cells), True)
        for column in wanted:
            half_widths = found[f"{column}_hi"] / 2 - found[f"{column}_lo"] / 2
            yield column, cells, np.where(trusted, half_widths, np.inf)
