"""The figures of one series, for all the cells of a batch at once.

Each takes bins grouped by cell, and gives an array for each figure, with one entry for each cell
that has bins. NaN stands for null.
"""

import sys
from collections.abc import Mapping

import numpy as np

from sweep.stats.bins import Bins, Floats, Ints, Runs
from sweep.stats.intervals import student_t, t_beyond
from sweep.stats.sketch import Sketch

QUANTILES = {"p05": 5, "p25": 25, "median": 50, "p75": 75, "p95": 95}

# An exact cumulative share this near a quantile has reached it: the gap is the solver's rounding.
TOLERANCE = 1e-12

_WHOLE = 1 << 55  # exact shares are ranked as whole parts of this
_LARGEST = sys.float_info.max
# Among many keys, some rare one repeats its value by luck. That says nothing of its spread.
_MIN_TRIALS_FOR_A_CONSTANT = 30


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

    def sampled(self) -> list[Floats]:
        """From counts of trials: the mean and its interval, sd, least, quantiles and greatest."""
        n, several = self.total, self.total > 1
        sd = np.sqrt(self.squares / np.where(several, n - 1, np.nan))
        reach = student_t(n - 1) * sd / np.sqrt(n)
        # One trial says nothing of the spread, so its interval has no ends.
        low = np.where(several, self._unscaled(self.mean - reach), -np.inf)
        high = np.where(several, self._unscaled(self.mean + reach), np.inf)
        spread = self.least, *self._quantiles(self.bins.weight, n, 0), self.greatest
        return [self._unscaled(self.mean), low, high, self._unscaled(sd), *spread]

    def reaching(self, z: Floats) -> tuple[Floats, Floats]:
        """From counts of trials: each mean's interval, at the level of the normal quantile z."""
        n = self.total
        spread = (n > 1) & ((self.squares > 0) | (n >= _MIN_TRIALS_FOR_A_CONSTANT))
        freedom = np.maximum(n - 1, 1)
        reach = t_beyond(z, freedom) * np.sqrt(self.squares / freedom / n)
        low, high = self._unscaled(self.mean - reach), self._unscaled(self.mean + reach)
        return np.where(spread, low, -np.inf), np.where(spread, high, np.inf)

    def exact(self, proven: Ints) -> list[Floats]:
        """The same from probabilities. `proven` says if each cell's least, greatest and sd hold."""
        mean, proven = self._unscaled(self.mean), proven[self.runs.groups]
        parts = np.rint(self.shares() * _WHOLE).astype(np.int64)
        quantiles = self._quantiles(parts, self.runs.sum(parts), int(TOLERANCE * _WHOLE))
        sd = self._unscaled(np.sqrt(self.squares / self.total))
        least, greatest, sd = np.where(proven.T, [self.least, self.greatest, sd], np.nan)
        return [mean, mean, mean, sd, least, *quantiles, greatest]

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

    def _quantiles(self, counts: Ints, totals: Ints, slack: int) -> list[Floats]:
        runs = self.runs
        running = np.cumsum(counts)  # it may wrap around, but its differences are still right
        running -= runs.spread((running - counts)[runs.starts])
        found = []
        for percent in QUANTILES.values():
            needed = -(-totals * percent // 100) - slack
            short = np.add.reduceat(running < runs.spread(needed), runs.starts, dtype=np.int64)
            found.append(self.bins.value[runs.starts + short])
        return found


def frequencies(bins: Bins, outcomes: int) -> tuple[Ints, Floats, Floats]:
    """The cells that have bins, each outcome's weight in each, and each one's total."""
    runs = Runs(bins.group)
    total = runs.sum(bins.weight).astype(np.float64)
    hits = np.zeros((outcomes, len(total)))
    hits[bins.value.astype(np.intp), runs.spread(np.arange(len(total)))] = bins.weight
    return runs.groups, hits, total
