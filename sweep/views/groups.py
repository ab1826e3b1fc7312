"""Picks and reduces within groups of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.stats.bins import Floats
from sweep.stats.groups import Indexes


def best_of(groups: Indexes, keys: Sequence[NDArray[Any]]) -> Indexes:
    """Each group's row with the lowest keys, compared in turn. Of equals, the first."""
    order = np.lexsort([*reversed(keys), groups])
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def reduced(operation: np.ufunc, groups: Indexes, values: Floats) -> Floats:
    """`np.fmin` or `np.fmax` over each group. NaN where a group has nothing else."""
    result = np.full(groups.max(initial=-1) + 1, np.nan)
    with np.errstate(invalid="ignore"):
        operation.at(result, groups, values)
    return result
