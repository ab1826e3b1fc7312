"""Groups rows by their codes, in bulk."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.intp]

_KEY_SPAN = 1 << 62
_LARGEST_TABLE = 1 << 26


def grouped(
    columns: Iterable[NDArray[Any]], rows: int, ranking: Callable[[bool], object] = lambda _: None
) -> tuple[Indexes, Indexes]:
    """Number the distinct rows of these columns, in the order of their codes.

    Gives each row's group, and each group's first row. `ranking` is told of each pass over the
    rows, and whether it has to sort them.
    """
    keys, span = np.zeros(rows, np.intp), 1
    for codes in columns if rows else ():
        low = int(codes.min())
        width = int(codes.max()) - low + 1
        if width > 1:
            if span * width >= _KEY_SPAN:
                keys, span = _ranks(keys, span, ranking)
            keys, span = keys * width + (codes - low), span * width
    groups, count = _ranks(keys, span, ranking)
    firsts = np.full(count, rows, np.intp)
    np.minimum.at(firsts, groups, np.arange(rows))
    return groups, firsts


def grouped_as_met(columns: Iterable[NDArray[Any]], rows: int) -> tuple[Indexes, Indexes]:
    """As `grouped`, but the groups are numbered in the order of their first rows."""
    groups, firsts = grouped(columns, rows)
    order = np.argsort(firsts)
    return np.argsort(order)[groups], firsts[order]


def matched(ours: Sequence[NDArray[Any]], theirs: Sequence[NDArray[Any]]) -> Indexes:
    """For each row of our columns of codes, the first equal row of theirs, or -1."""
    count = len(theirs[0])
    columns = (np.concatenate(pair) for pair in zip(theirs, ours, strict=True))
    groups, firsts = grouped(columns, count + len(ours[0]))
    return np.where(firsts < count, firsts, -1)[groups[count:]]


def best_of(groups: Indexes, keys: Sequence[NDArray[Any]]) -> Indexes:
    """Each group's row with the lowest keys, compared in turn. Of equals, the first."""
    order = np.lexsort([*reversed(keys), groups])
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def reduced(
    operation: np.ufunc, groups: Indexes, values: NDArray[np.float64]
) -> NDArray[np.float64]:
    """`np.fmin` or `np.fmax` over each group. NaN where a group has nothing else."""
    result = np.full(groups.max(initial=-1) + 1, np.nan)
    with np.errstate(invalid="ignore"):
        operation.at(result, groups, values)
    return result


def _ranks(keys: Indexes, span: int, ranking: Callable[[bool], object]) -> tuple[Indexes, int]:
    """Each key's rank among the distinct keys, all below `span`, and how many those are."""
    sparse = span > min(32 * len(keys) + 4096, _LARGEST_TABLE)
    ranking(sparse)
    if sparse:
        found, ranks = np.unique(keys, return_inverse=True)
        return ranks, len(found)
    seen = np.zeros(span, np.bool_)
    seen[keys] = True
    found = np.flatnonzero(seen)
    table = np.empty(span, np.intp)
    table[found] = np.arange(len(found))
    return table[keys], len(found)
