"""How far each dial moves each measure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sweep.stats.bins import Floats
from sweep.stats.groups import grouped_as_met, reduced
from sweep.views.results import Results


@dataclass(frozen=True)
class Effect:
    """`swing` is the mean gap between highest and lowest among cells that differ only in `dial`.

    `sure` is the same for the gap between their intervals: the part that noise can't explain.
    Both are None if no two cells with a figure differ only in this dial.
    """

    dial: str
    swing: float | None
    sure: float | None


def effects(results: Results, measures: Sequence[str]) -> dict[str, list[Effect]]:
    """Each measure's dials, the strongest first.

    Plain averages by a dial's value would blame it for whatever pruning ties it to.
    """
    dials = {name: dial.codes for name, dial in results.cells.dials.items() if len(dial.values) > 1}
    alike = {
        name: grouped_as_met(
            (codes for other, codes in dials.items() if other != name), len(results)
        )[0]
        for name in dials
    }
    found = {}
    for measure in measures:
        values, low, high = results.estimates(measure)
        known = ~np.isnan(values)
        each = []
        for name, groups in alike.items():
            groups = groups[known]
            compared = np.bincount(groups) > 1
            gaps = (
                reduced(np.fmax, groups, top[known]) - reduced(np.fmin, groups, bottom[known])
                for top, bottom in [(values, values), (low, high)]
            )
            with np.errstate(over="ignore"):
                each.append(Effect(name, *(_mean(gap[compared].clip(0)) for gap in gaps)))
        found[measure] = sorted(each, key=lambda e: 1 if e.swing is None else -e.swing)
    return found


def _mean(gaps: Floats) -> float | None:
    return float(gaps.mean()) if gaps.size and np.isfinite(gaps.mean()) else None
