"""The figures of one series, for all the cells of a batch at once.

Each takes bins grouped by cell, and gives an array for each figure, with one entry for each cell
that has bins. NaN stands for null.
"""

import sys
from collections.abc import Mapping

import numpy as np

from sweep.config.records import QUANTILES, Series
from sweep.table.bins import Bins, Floats, Ints, Runs
from sweep.table.intervals import student_t, wilson
from sweep.table.sketch import Sketch

# An exact cumulative share this near a quantile has reached it: the gap is the solver's rounding.
TOLERANCE = 1e-12

_WHOLE = 1 << 55  # exact shares are ranked as whole parts of this
_LARGEST = sys.float_info.max


class Numbers:
    """The moments and extremes of each histogram.

    Moments are in units of 2 ** exponent, which brings every value within 1: no square overflows.
    """

    def __init__(self, bins: Bins, sketches: Mapping[int, Sketch]) -> None:
        self.bins = bins
        self.runs = runs = Runs(bins.group)
        self.total = runs.sum(bins.weight)
        self.least, self.greatest = bins.value[runs.starts], bins.value[runs.ends - 1]
        sketched = {int(np.searchsorted(runs.groups, cell)): s for cell, s in sketches.items()}
        for run, sketch in sketched.items():
            self.least[run], self.greatest[run] = sketch.least, sketch.greatest
        self.exponent = np.frexp(np.maximum(-self.least, self.greatest))[1]

        values = np.ldexp(bins.value, runs.spread(-self.exponent))
        ends = np.ldexp(self.least, -self.exponent), np.ldexp(self.greatest, -self.exponent)
        self.mean = np.clip(runs.sum(bins.weight * values) / self.total, *ends)
        self.deviations = values - runs.spread(self.mean)
        weighted = bins.weight * self.deviations
        drift = runs.sum(weighted)  # what the mean's own rounding leaves
        squares = runs.sum(weighted * self.deviations) - drift * (drift / self.total)
        self.squares = np.maximum(squares, 0.0)
        for run, sketch in sketched.items():
            self.mean[run], self.squares[run] = sketch.moments(int(self.exponent[run]))

    def sampled(self) -> dict[str, Floats]:
        """The figures, if the weights are counts of trials."""
        n, several = self.total, self.total > 1
        sd = np.sqrt(self.squares / np.where(several, n - 1, np.nan))
        reach = student_t(n - 1) * sd / np.sqrt(n)
        return {
            "mean": self._unscaled(self.mean),
            # One trial says nothing of the spread, so its interval has no ends.
            "mean_lo": np.where(several, self._unscaled(self.mean - reach), -np.inf),
            "mean_hi": np.where(several, self._unscaled(self.mean + reach), np.inf),
            "sd": self._unscaled(sd),
            "min": self.least,
            "max": self.greatest,
            **self._quantiles(self.bins.weight, n, 0),
        }

    def exact(self, proven: Ints) -> dict[str, Floats]:
        """The figures, if the weights are probabilities. `proven` has a pair for every cell."""
        mean, proven = self._unscaled(self.mean), proven[self.runs.groups]
        parts = np.rint(self.shares() * _WHOLE).astype(np.int64)
        return {
            **dict.fromkeys(("mean", "mean_lo", "mean_hi"), mean),
            "sd": self._unscaled(np.sqrt(self.squares / self.total)),
            "min": np.where(proven[:, 0], self.least, np.nan),
            "max": np.where(proven[:, 1], self.greatest, np.nan),
            **self._quantiles(parts, self.runs.sum(parts), int(TOLERANCE * _WHOLE)),
        }

    def shares(self) -> Floats:
        """Each bin's share of its histogram."""
        shares: Floats = self.bins.weight / self.runs.spread(self.total)
        return shares

    def trials_behind_variance(self) -> Floats:
        """How many trials the variance really rests on: k, if k jackpots make all of it."""
        squared = self.deviations * self.deviations
        second = self.runs.sum(self.bins.weight * squared)
        fourth = self.runs.sum(self.bins.weight * squared * squared)
        behind: Floats = second * second / np.where(fourth > 0, fourth, 1.0)
        return behind

    def _unscaled(self, scaled: Floats) -> Floats:
        with np.errstate(over="ignore"):
            unscaled: Floats = np.ldexp(scaled, self.exponent)
        return np.clip(unscaled, -_LARGEST, _LARGEST) + 0.0

    def _quantiles(self, counts: Ints, totals: Ints, slack: int) -> dict[str, Floats]:
        runs = self.runs
        running = np.cumsum(counts)  # it may wrap around, but its differences are still right
        running -= runs.spread((running - counts)[runs.starts])
        found = {}
        for name, percent in QUANTILES.items():
            needed = -(-totals * percent // 100) - slack
            short = np.add.reduceat(running < runs.spread(needed), runs.starts, dtype=np.int64)
            found[name] = self.bins.value[runs.starts + short]
        return found


def rates(
    series: Series, bins: Bins, remainders: Floats | None = None
) -> tuple[Ints, list[Floats]]:
    """The cells that have bins, and the columns of a series that isn't a number, in order.

    The weights are probabilities if each cell's remainder is given, and else counts of trials.
    """
    runs = Runs(bins.group)
    total = runs.sum(bins.weight).astype(np.float64)
    labelled = series.kind == "labels"
    hits = np.zeros((len(series.record.labels) if labelled else 2, len(total)))
    hits[bins.value.astype(np.intp), runs.spread(np.arange(len(total)))] = bins.weight
    hits = hits if labelled else hits[1:]
    rate = hits / total
    if series.kind == "counted":
        return runs.groups, list(rate)
    if remainders is None:
        low, high = wilson(hits, total)
    else:
        left = remainders[runs.groups]
        low, high = rate, np.minimum(rate + left / (total + left), 1.0)
    return runs.groups, [row for rows in zip(rate, low, high, strict=True) for row in rows]
