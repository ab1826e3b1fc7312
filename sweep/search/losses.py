"""Scores a plan's figures by one smooth number, on scales on which they are nearly linear."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sweep.search.numeric import near_exp, near_log, total
from sweep.search.played import Played
from sweep.stats.bins import Floats, Ints, Mask
from sweep.stats.groups import Indexes
from sweep.targets.agreement import NO_CELL

# A rate is kept this far from 0 and 1, or less if a band is near them.
RATE_OFFSET = 0.004
# A band's unit of distance is half its width, within these shares of the figure's spread.
NARROWEST, WIDEST = 0.01, 0.25
# A plan aims this many units inside each edge.
MARGIN = 0.5
# The loss of a figure that is null, as when a cell fails or is pruned.
LOST = 50.0
# Beside a ranking's miss, `highest` and the bands' centres count this much.
AIM_WEIGHT, CENTRE_WEIGHT = 0.03, 0.003
# A step asks this much more of the figure that is wanted `highest`, as a share of its spread.
AIM_STEP = 0.3
_FAR = 1e6


class Scales:
    """Log-odds for a rate, the logarithm for a positive figure, and otherwise the figure itself.

    Each is then shifted and stretched to a spread of about 1. The first cells played set them.
    """

    def __init__(self, played: Played) -> None:
        figures, count = played.config.model.figures, played.known
        self.share = np.array([figures[column].share for column in played.columns])
        self._offset, self._middle = np.zeros((2, len(self.share)))
        self._spread, self._logged = np.ones(len(self.share)), self.share.copy()
        samples = [values[np.isfinite(values)] for values in played.estimates[:count, :, 0].T]
        for at, values in enumerate(samples):
            own = [want.column == played.columns[at] for want in played.wants]
            edges = played.edges[:count, own].ravel()
            if self.share[at]:
                near = np.minimum(edges, 1 - edges)
                self._offset[at] = near[near > 0].min(initial=10 * RATE_OFFSET) / 10
            elif len(values) and values.min() >= 0 and (middle := _quantile(values, 0.5)) > 0:
                self._logged[at], self._offset[at] = True, middle / 10
        for at, values in enumerate(self.of(played.estimates[:count, :, 0]).T):
            if self.share[at]:
                self._spread[at] = 2.0
            elif len(values := values[np.isfinite(values)]):
                self._middle[at] = _quantile(values, 0.5)
                half = (_quantile(values, 0.84) - _quantile(values, 0.16)) / 2
                self._spread[at] = half or np.ptp(values) or abs(self._middle[at]) or 1.0
        self.ends = self.of(np.array([[0.0], [1.0]]))

    def of(self, figures: Floats) -> Floats:
        """The last axis runs over the wanted columns."""
        with np.errstate(all="ignore"):
            own = np.clip(figures, 0, np.where(self.share, 1, 1e300))
            below = np.where(self.share, 1 - own + self._offset, 10 * self._offset)
            found = np.where(self._logged, near_log((own + self._offset) / below), figures)
            return np.clip((found - self._middle) / self._spread, -_FAR, _FAR)

    def figures(self, scaled: Floats) -> Floats:
        """The inverse of `of`."""
        found = scaled * self._spread + self._middle
        ratio = near_exp(np.clip(found, -100, 100))
        shares = ratio * (1 + 2 * self._offset) / (1 + ratio)
        shifted = np.where(self.share, shares, ratio * 10 * self._offset)
        return np.where(self._logged, shifted - self._offset, found)

    def trust(self, figures: Floats) -> Floats:
        """From 0 to 1: how much each says of a slope. A rate of 0 says only that it is low."""
        spread = np.where(self.share, figures * (1 - figures), 1)
        offset = self._offset * self.share
        trust: Floats = np.nan_to_num((spread + offset / 4) / (spread + 5 * offset))
        return trust


@dataclass(frozen=True)
class Goal:
    """The bands of some plans' cells. Arrays end in the axes of cases and of wanted columns."""

    scales: Scales
    here: Floats  # the scaled figures
    floor: Floats
    ceiling: Floats
    weight: Floats  # 0 where the case's level has no band
    sense: Floats
    low: Floats  # the scaled band, less its margins
    high: Floats
    unit: Floats

    @cached_property
    def stuck(self) -> Mask:
        """Where a rate is 0 or 1, and outside its band."""
        never, always = self.scales.ends
        at_end = self.scales.share & ((self.here == never) | (self.here == always))
        outside = (self.here < self.low) | (self.here > self.high)
        stuck: Mask = at_end & (self.weight > 0) & outside
        return stuck

    def steering(self, scaled: Floats) -> Floats:
        """0 well inside every band. It grows as the square of a near miss, and as a far one."""
        beyond = (scaled - np.clip(scaled, self.low, self.high)) / self.unit
        return _sum(self.weight * (np.sqrt(1 + beyond * beyond) - 1))

    def linearised(self, polish: bool) -> tuple[Floats, Floats]:
        """The change to want in each figure, and its weight in least squares."""
        wanted = np.clip(self.here, self.low, self.high) - self.here
        beyond = wanted / self.unit
        inside = np.maximum(np.minimum(self.here - self.low, self.high - self.here), 0)
        # Outside, this matches the slope of `steering`. Inside, a figure is freer the deeper it is.
        weight = np.sqrt(self.weight / np.sqrt(1 + beyond * beyond)) / (self.unit + inside)
        if polish:
            aimed = (self.sense != 0) & (wanted == 0)
            wanted = np.where(aimed, self.sense * np.minimum(AIM_STEP, inside), wanted)
            weight = np.where(aimed, 1 / AIM_STEP, weight)
        return wanted, weight

    def ranking(self, scaled: Floats) -> Floats:
        """Nearly the order of a ranking."""
        figures = self.scales.figures(scaled)
        passed = np.clip(figures, self.floor, self.ceiling)
        size = np.where(self.scales.share | (passed == 0), 1, abs(passed))
        misses = total(self.weight * abs(figures - passed) / size)
        both = np.isfinite(self.floor) & np.isfinite(self.ceiling)
        centre = np.where(both, self.floor, 0) / 2 + np.where(both, self.ceiling, 0) / 2
        ties = CENTRE_WEIGHT * self.weight * both * abs(figures - centre) / size
        ties = ties * (not self.sense.any()) - AIM_WEIGHT * self.sense * scaled
        found: Floats = misses.max(axis=-1) + (total(misses) / 3 + _sum(ties)) / misses.shape[-1]
        return found


class Goals:
    def __init__(self, played: Played, levels: Ints) -> None:
        self._played, self.scales = played, Scales(played)
        shape = len(played.targets.by_level), len(played.columns)
        want, weight, self._sense = np.zeros(shape, np.intp), np.zeros(shape), np.zeros(shape[1])
        for level, wants in enumerate(played.targets.by_level):
            for one in wants:
                at = level, played.columns.index(one.column)
                self._sense[at[1]] += one.sense * (level == 0)
                if not one.sense:
                    want[at], weight[at] = played.wants.index(one), one.weight
        self._want, self._weight = want[levels], weight[levels]

    def height(self, cells: Indexes) -> float:
        """A plan's mean scaled figure of the column wanted `highest`; negated, for `lowest`."""
        here = np.nan_to_num(self.scales.of(self._played.estimates[cells, :, 0]))
        return float(_sum(here * self._sense)) / len(cells)

    def of(self, cells: Indexes, bar: float | None = None) -> tuple[Goal, Floats]:
        """The goal of plans that have these cells, and the loss of their null figures.

        A `bar` is one more band: the least `height` that will do.
        """
        played, scales = self._played, self.scales
        here = scales.of(played.estimates[cells, :, 0])
        lost = np.isnan(here) | (cells == NO_CELL)[..., None]
        weight = np.where(lost, 0, self._weight)
        edges = played.edges[cells[..., None], self._want]
        floor = np.where(weight > 0, edges[..., 0], -np.inf)
        ceiling = np.where(weight > 0, edges[..., 1], np.inf)
        low = np.where(np.isinf(floor) | (scales.share & (floor <= 0)), -_FAR, scales.of(floor))
        open_ = np.isinf(ceiling) | (scales.share & (ceiling >= 1))
        high = np.where(open_, _FAR, scales.of(ceiling))
        half = np.maximum(high - low, 0) / 2
        unit = np.clip(half, NARROWEST, WIDEST)
        margin = MARGIN * np.minimum(half, unit)
        low, high, here = low + margin, high - margin, np.where(lost, 0, here)
        if bar is not None:  # each case is to make up what their mean lacks
            lack = bar - _sum(here * self._sense)[..., None, None] / cells.shape[-1]
            low = np.where(self._sense > 0, here + lack, low)
            high = np.where(self._sense < 0, here - lack, high)
            weight = np.where(lost, 0, weight + abs(self._sense))
        goal = Goal(scales, here, floor, ceiling, weight, self._sense, low, high, unit)
        return goal, LOST * _sum(1.0 * (lost & ((self._weight > 0) | (self._sense != 0))))


def _sum(values: Floats) -> Floats:
    return total(values.reshape(*values.shape[:-2], -1))


def _quantile(values: Floats, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])
