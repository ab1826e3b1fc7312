"""Grouping rows in bulk."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.config.cells import Indexes

Floats = NDArray[np.float64]


def group(columns: Iterable[NDArray[Any]], rows: int) -> tuple[Indexes, Indexes]:
    """Number the distinct rows of these columns of codes, in the order they first appear.

    Gives each row's group, and each group's first row.
    """
    keys, span = np.zeros(rows, np.int64), 1
    for codes in columns:
        size = int(codes.max(initial=0)) + 1
        if span * size >= 2**63:
            keys, span = np.unique(keys, return_inverse=True)[1], rows
        keys, span = keys * size + codes, span * size
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return np.argsort(order)[groups], firsts[order]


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
