"""How far the games that weren't followed to their end could move each reported figure.

A figure is taken over the games that give its series. Where those are rare, as under a `when`, a
remainder that is tiny beside all games can still be most of them. So each series is judged alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sweep.engines.exact.solve.prizes import Prize
from sweep.engines.interface import Declined, Solution
from sweep.model.records import Series
from sweep.stats.bins import Floats

# Games are followed until no figure's relative error is over this, if the budget allows.
RELATIVE = 1e-11
# If it doesn't, the cell is declined where an error may be over this.
TOLERABLE = 1e-9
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
    series: Sequence[Series],
    solution: Solution,
    power: int,
    prizes: Mapping[str, Prize],
    least: float = 0.0,
) -> list[float]:
    """For each series, the relative error in the mean of its absolute value to this power.

    It supposes that the whole remainder has the largest value seen, or its record's prize if that
    is larger. Errors are relative to `least` where the values are smaller than that.
    """
    errors = []
    for one, values, probs in zip(
        solution.owners(series), solution.values, solution.probs, strict=True
    ):
        error = 0.0
        if solution.remainder and one.kind.outcomes is None and len(values):
            top = float(np.abs(values).max()) or 1.0
            sizes, floor = np.abs(values) / top, min(least / top, 1.0) if values.any() else 1.0
            beyond = (
                max(1.0, prize.size / top) if (prize := prizes.get(one.record.variable)) else 1.0
            )
            if power == 2:
                sizes, floor, beyond = sizes * sizes, floor * floor, beyond * beyond
            weight = max(_total(probs * sizes), floor * _total(probs))
            if weight > (0 if least else FAINTEST):
                error = solution.remainder * beyond / weight
        errors.append(error)
    return errors


def vouched(series: Sequence[Series], solution: Solution, prizes: Mapping[str, Prize]) -> Solution:
    """Decline the cell if the remainder, or underflow, could show in a rate or a mean.

    Where it could show only in a standard deviation, leave that out.
    """
    for one, mass in masses(series, solution):
        if mass < UNDERFLOW or solution.remainder > TOLERABLE * mass:
            raise Declined(
                f"`{one.name}` is recorded in so few games (about {mass:.0e} of them) that "
                "exact can't follow enough of those; record it in more games, "
                "or raise `limits.states`"
            )
    means, squares = (moment_errors(series, solution, n, prizes, 1.0) for n in (1, 2))
    if max(means, default=0) > TOLERABLE:
        raise no_mean()
    owners = [*range(len(series)), *(number for number, _ in solution.keys)]
    errors = zip(owners, squares, strict=True)
    return replace(solution, no_sd=frozenset(n for n, error in errors if error > TOLERABLE))


def no_mean() -> Declined:
    return Declined(
        "a recorded number is so large in its rarest games that it may have no mean, or one that "
        "exact can't follow them far enough to find; cap it with min(...)"
    )
