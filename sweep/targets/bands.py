"""The targets' bands, worked out for each row, and how each row stands against them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sweep.config.config import Targets, Want
from sweep.config.sections.targets import band_edges
from sweep.config.space.grid import Grid
from sweep.model.cells import Cells
from sweep.stats.bins import Floats, Ints, Mask
from sweep.stats.intervals import Z, wilson
from sweep.stats.significance import FALSE_ALARMS, Doubt

EDGE = 1e-12
VERDICTS = ("meets", "unsure", "misses")
MEETS, UNSURE, MISSES = range(3)


class Estimates(NamedTuple):
    """A column and the ends of its interval, which closes on it where there is none."""

    value: Floats
    low: Floats
    high: Floats
    doubts: Ints | int = 0  # of `Doubt`

    def widened(self, z: float, share: bool, sampled: Mask) -> "Estimates":
        """With the 95% intervals of the `sampled` rows stretched to z standard errors."""
        value, low, high, doubts = self
        with np.errstate(invalid="ignore", divide="ignore"):
            ends = value - (value - low) * (z / Z), value + (high - value) * (z / Z)
            if share:  # from the count of trials that the wider side of Wilson's interval implies
                far = np.where(value < 0.5, high, low)
                count = Z * Z * far * (1 - far) / ((far - value) * (far - value))
                exact = wilson(value * count, count, z)
                ends = np.fmin(exact[0], low), np.fmax(exact[1], high)
        wider = sampled & (low < high)
        return Estimates(
            value, np.where(wider, ends[0], low), np.where(wider, ends[1], high), doubts
        )


def z_among(count: int) -> float:
    """The standard errors within which that many estimates all lie, 95% of the time (Bonferroni).

    It is rounded, as a search decides by it, and logarithms differ between machines.
    """
    return round(-NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(count, 1)), 3)


@dataclass(frozen=True)
class Band:
    """One wanted column in every row: its figure, its interval, and the band's two edges."""

    want: Want
    value: Floats
    low: Floats
    high: Floats
    floor: Floats
    ceiling: Floats
    doubts: Ints | int = 0

    def miss(self, values: Floats) -> Floats:
        """How far outside the band these values lie, scaled and weighted."""
        passed = np.clip(values, self.floor, self.ceiling)
        distance = np.where(values == passed, 0, abs(values - passed))
        return np.where(distance > EDGE, self.scaled(distance, passed), 0.0)

    def off_centre(self, values: Floats) -> Floats:
        """As `miss`, from the band's centre. A band with one edge has none, so all rows tie."""
        if self.want.low is None or self.want.high is None:
            return np.zeros(np.shape(values))
        centre = self.floor / 2 + self.ceiling / 2
        return np.nan_to_num(self.scaled(abs(values - centre), centre))

    def luckiest(self) -> Floats:
        """The value within each interval that would rank best."""
        ideal: Floats | float = self.want.sense * np.inf if self.want.sense else self.floor
        if self.want.low and self.want.high:
            ideal = self.floor / 2 + self.ceiling / 2
        elif self.want.low:
            ideal = np.inf
        return np.where(np.isnan(self.value), np.nan, np.clip(ideal, self.low, self.high))

    def verdict(self) -> Ints:
        low = np.where(self.doubts & Doubt.LOWER, -np.inf, self.low)
        high = np.where(self.doubts & Doubt.HIGHER, np.inf, self.high)
        with np.errstate(invalid="ignore"):
            inside = ~(self.floor - low > EDGE) & ~(high - self.ceiling > EDGE)
            outside = (self.floor - high > EDGE) | (low - self.ceiling > EDGE)
        if not self.want.sense:
            inside &= self.doubts & Doubt.NEVER_VARIED == 0
        return np.select([outside | np.isnan(self.value), inside], [MISSES, MEETS], UNSURE)

    def scaled(self, distance: Floats, size: Floats) -> Floats:
        return self.want.weight * distance / np.where(self.want.share | (size == 0), 1, abs(size))


@dataclass(frozen=True)
class Scores:
    """How each row stands at each level: `miss[level, row]`, and so on.

    `least` and `most` bound the miss, given the intervals. `aim` is the figure that is wanted
    `highest` or `lowest`, signed so that less is better.
    """

    miss: Floats
    least: Floats
    most: Floats
    aim: Floats
    off_centre: Floats
    verdict: Ints

    @classmethod
    def of(cls, levels: Sequence[Sequence[Band]], failed: Sequence[int] = ()) -> "Scores":
        with np.errstate(invalid="ignore", over="ignore"):
            each = [cls._of_level(bands, failed) for bands in levels]
        return cls(*(np.array([getattr(one, f.name) for one in each]) for f in fields(cls)))

    @classmethod
    def _of_level(cls, bands: Sequence[Band], failed: Sequence[int]) -> "Scores":
        lost = np.any([np.isnan(band.value) for band in bands], axis=0)
        lost[list(failed)] = True

        def total(parts: list[Floats]) -> Floats:
            return np.where(lost, np.inf, sum(parts, np.zeros(len(lost))))

        return cls(
            total([band.miss(band.value) for band in bands]),
            total([band.miss(np.clip(band.floor, band.low, band.high)) for band in bands]),
            total([np.fmax(band.miss(band.low), band.miss(band.high)) for band in bands]),
            total([-band.want.sense * band.value for band in bands if band.want.sense]),
            total([band.off_centre(band.value) for band in bands]),
            np.where(lost, MISSES, np.max([band.verdict() for band in bands], axis=0)),
        )

    @property
    def costs(self) -> list[Floats]:
        """What a ranking compares, in turn."""
        return [self.miss, self.aim, self.off_centre]

    def surest_first(self, targets: Targets) -> "Scores":
        """Unless the targets have an aim of their own, with a sure verdict for the aim."""
        if any(want.sense for want in targets.want):
            return self
        return replace(self, aim=np.where(np.isinf(self.miss), np.inf, self.verdict != MEETS))


def edges(targets: Targets, cells: Cells) -> dict[Want, tuple[Floats, Floats]]:
    """Each band's floor and ceiling in each cell. Raises ConfigError."""
    grid = Grid(len(cells), cells.varying(), cells.constants)
    return {want: band_edges(want, grid, cells) for want in targets.wants}


def level_bands(
    targets: Targets,
    estimates: Mapping[str, Estimates],
    edges: Mapping[Want, Sequence[Floats]],
) -> list[list[Band]]:
    """The bands of each level."""

    def band(want: Want) -> Band:
        value, low, high, doubts = estimates[want.column]
        floor, ceiling = edges[want]
        return Band(want, value, low, high, floor, ceiling, doubts)

    return [list(map(band, wants)) for wants in targets.by_level]
