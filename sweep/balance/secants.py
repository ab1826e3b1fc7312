"""The search along one value of a sheet, by secants through the figures that it has given."""

from typing import NamedTuple

import numpy as np

from sweep.balance.gaps import Gauge
from sweep.balance.knobs import Knob
from sweep.stats.bins import Floats, Mask

MOST_TRIES = 8
FIRST_STEP = 0.15  # of the value
# A change of this many standard errors is no accident, even between two unpaired runs.
SURE = 4.0
# A figure doesn't answer to a value if changing that by half closes less of its gap than this.
SLIGHT = 0.3


class Move(NamedTuple):
    """Less is better, in this order."""

    gain: float  # negative
    distance: float
    value: float


class Line:
    """`watched` are the edges that it minds, and `own` those that it is moved for."""

    def __init__(
        self, knob: Knob, value: float, gaps: Floats, gauge: Gauge, watched: Mask, own: Mask
    ) -> None:
        self.knob, self.start, self.watched = knob, value, watched
        self.tried, self.failed = {value: gaps[watched]}, set[float]()
        self.wrong = (own & (gaps > 0))[watched]
        self.noise = SURE * gauge.noise[watched] + 1e-12
        # An edit must gain more than noise could.
        noise = gauge.noise[own & (gaps > 0) if self.wrong.any() else watched]
        self.price = float(2 * np.median(noise)) ** 2 if len(noise) else 0.0

    def note(self, value: float, gaps: Floats | None) -> None:
        if gaps is None:
            self.failed.add(value)
        else:
            self.tried[value] = gaps[self.watched]

    def next(self) -> float | None:
        """The value to try, or None once it has settled."""
        knob, values = self.knob, self.allowed
        fresh = [value for value in values if value not in self.tried]
        if not fresh or len(self.tried) + len(self.failed) > MOST_TRIES:
            return None
        if self.start != knob.old and knob.old in fresh:
            return knob.old
        if len(self.tried) == 1:
            step = FIRST_STEP * max(abs(self.start), (values[-1] - values[0]) / 2)
            return min(fresh, key=lambda value: abs(value - self.start - step))
        if self.start == knob.old and not self.moved():  # the direction may show further out
            return next((end for end in (values[-1], values[0]) if end in fresh), None)
        best = self.best(values).value
        return best if best in fresh else None

    @property
    def allowed(self) -> list[float]:
        """Beyond a value with which the game fails, none is tried."""
        low = max((v for v in self.failed if v < self.start), default=-np.inf)
        high = min((v for v in self.failed if v > self.start), default=np.inf)
        return [value for value in self.knob.values if low < value < high]

    def moved(self) -> bool:
        return bool((self._spread() > self.noise)[self.wrong].any())

    def answers(self) -> bool:
        """Whether the figures answer to this value by enough to matter."""
        if self.start != self.knob.old:
            return True
        gaps, best = self.tried[self.start], self.best(list(self.tried)).value
        if best == self.start:  # it may only be that the range ends here
            step, change = max(self.tried) - min(self.tried), self._spread()
        else:
            step, change = abs(best - self.start), gaps - self.tried[best]
        slight = step >= abs(self.start) / 2 > 0 and (SLIGHT * gaps > change)[self.wrong].all()
        return self.moved() and not slight

    def settled(self) -> Move:
        """The best of the values that were tried."""
        return self.best(list(self.tried) if self.answers() else [self.start])

    def best(self, values: list[float]) -> Move:
        """Of those that are as good as noise can tell, the nearest to the designer's own."""
        losses = np.square(np.maximum(self._foreseen(np.array([self.start, *values])), 0))
        edited = np.array([self.start, *values]) != self.knob.old
        now, *costs = (losses.sum(axis=1) + self.price * edited).tolist()
        enough = min(costs) + self.price / 4
        moves = zip(costs, map(self.knob.distance, values), values, strict=True)
        _, distance, value = min((0, d, v) for cost, d, v in moves if cost <= enough)
        return Move(costs[values.index(value)] - now, distance, value)

    def _spread(self) -> Floats:
        spread: Floats = np.ptp(list(self.tried.values()), axis=0)
        return spread

    def _foreseen(self, values: Floats) -> Floats:
        """Straight between the values tried, and beyond them along the slope of the whole."""
        known = np.array(sorted(self.tried), np.float64)
        gaps = np.array([self.tried[value] for value in sorted(self.tried)])
        if len(known) == 1:
            return np.repeat(gaps, len(values), axis=0)
        inside = np.clip(values, known[0], known[-1])
        right = np.clip(known.searchsorted(inside), 1, len(known) - 1)
        share = ((inside - known[right - 1]) / (known[right] - known[right - 1]))[:, None]
        beyond = ((values - inside) / (known[-1] - known[0]))[:, None] * (gaps[-1] - gaps[0])
        foreseen: Floats = gaps[right - 1] * (1 - share) + gaps[right] * share + beyond
        return foreseen
