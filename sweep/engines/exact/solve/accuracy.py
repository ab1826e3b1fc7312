"""How far the games that weren't followed to their end could move each reported figure.

A figure is taken over the games that give its series. Where those are rare, as under a `when`, a
remainder that is tiny beside all games can still be most of them. So each series is judged alone.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sweep.engines.interface import Solution
from sweep.model.records import Series
from sweep.stats.bins import Floats

# Below this, a probability is too near a float's underflow to be worth refining.
FAINTEST = 1e-250
# Below this, underflow may have taken digits from the probabilities that make up a total.
UNDERFLOW = 1e-290


def _total(terms: Floats) -> float:
    """Added in order, so that it is the same on every machine."""
    return float(np.cumsum(terms)[-1]) if len(terms) else 0.0


def masses(series: Sequence[Series], solution: Solution) -> Iterator[tuple[Series, float]]:
    """Each series that some game gives, with the probability of those games."""
    for one, probs in zip(solution.owners(series), solution.probs, strict=True):
        if mass := _total(probs):
            yield one, mass


def rate_error(series: Sequence[Series], solution: Solution) -> float:
    """The remainder, relative to the rarest outcome or the rarest series."""
    weights = [1.0, *(mass for _, mass in masses(series, solution))]
    for one, probs in zip(solution.owners(series), solution.probs, strict=True):
        if one.kind.outcomes:
            weights += probs.tolist()
    return solution.remainder / min(weight for weight in weights if weight > FAINTEST)


def moment_errors(
    series: Sequence[Series], solution: Solution, power: int, least: float = 0.0
) -> list[float]:
    """For each series, the relative error in the mean of its absolute value to this power.

    It supposes that the whole remainder has the largest value seen. Errors are relative to `least`
    where the values are smaller than that.
    """
    errors = []
    for one, values, probs in zip(
        solution.owners(series), solution.values, solution.probs, strict=True
    ):
        weight = 0.0
        if solution.remainder and one.kind.outcomes is None and values.any():
            top = float(np.abs(values).max())
            sizes, floor = np.abs(values) / top, min(least / top, 1.0)
            if power == 2:
                sizes, floor = sizes * sizes, floor * floor
            weight = max(_total(probs * sizes), floor * _total(probs))
        errors.append(solution.remainder / weight if weight > (0 if least else FAINTEST) else 0.0)
    return errors
