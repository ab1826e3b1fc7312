"""Weighted states, held as NumPy columns of codes.

Floats are only ever multiplied one by one, or added in row order by `np.bincount`, so the bits are
the same on every machine.
"""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.engines.exact.budget import VISIT, Budget
from sweep.engines.exact.state.frozen import Frozen
from sweep.stats.groups import grouped

# The variables that one column holds: several if they may share a container, and else one.
Group = tuple[str, ...]
Codes = NDArray[np.intp]

# Which of a batch of calls a state belongs to.
ORIGIN: Group = ("#origin",)

SORT = 6  # the work of sorting, for each row
MAX_DENSE = 1 << 22


class Codebook:
    """Numbers the values of one column, in the order that they turn up."""

    def __init__(self) -> None:
        self.codes: dict[Frozen, int] = {}
        self.values: list[Frozen] = []

    def __len__(self) -> int:
        return len(self.values)

    def encode(self, values: Iterable[Frozen]) -> list[int]:
        codes, found = self._indexed(), []
        for value in values:
            code = codes.setdefault(value, len(codes))
            if code == len(self.values):
                self.values.append(value)
            found.append(code)
        return found

    def encode_numbers(self, numbers: Codes) -> Codes:
        """The same for very many whole numbers, which are indexed only if more values follow."""
        distinct, places = np.unique(numbers, return_inverse=True)
        codes = np.full(len(distinct), -1)
        old = [value for value in self.values if type(value) is int and abs(value) < 1 << 62]
        _, ours, theirs = np.intersect1d(distinct, np.array(old, np.intp), True, True)
        known = self._indexed()
        codes[ours] = [known[old[at]] for at in theirs.tolist()]
        new, first = distinct[codes < 0].tolist(), len(self.values)
        codes[codes < 0] = np.arange(first, first + len(new))
        self.values += new
        return codes[places]

    def _indexed(self) -> dict[Frozen, int]:
        if (first := len(self.codes)) < len(self.values):
            self.codes.update(zip(self.values[first:], count(first)))
        return self.codes


@dataclass
class States:
    """Each row is a state, its probability, and the most steps that any game took to reach it."""

    columns: dict[Group, Codes]
    probs: NDArray[np.float64]
    steps: NDArray[np.intp]
    distinct: bool = False

    def __len__(self) -> int:
        return len(self.probs)

    def take(self, rows: Codes | slice, groups: Iterable[Group] | None = None) -> "States":
        kept = self.columns if groups is None else groups
        columns = {group: self.columns[group][rows] for group in kept}
        return States(columns, self.probs[rows], self.steps[rows])

    @property
    def origins(self) -> Codes:
        return self.columns[ORIGIN] if ORIGIN in self.columns else np.zeros(len(self), np.intp)

    def mass(self, origins: int) -> NDArray[np.float64]:
        """The probability that is here, for each origin."""
        return np.bincount(self.origins, self.probs, origins).astype(np.float64)

    def numbered(self, groups: Iterable[Group], budget: Budget) -> tuple[Codes, Codes]:
        """A number for each row, equal where these columns are, and one row for each number."""
        size, columns = len(self), [self.columns[group] for group in groups]
        budget.spend(len(columns) * (VISIT // 8 + size // 8))
        return grouped(
            columns, size, lambda sorts: budget.spend(VISIT + size * (SORT if sorts else 1))
        )

    def merged(self, budget: Budget) -> "States":
        if self.distinct or len(self) == 1:
            return self
        numbers, rows = self.numbered(self.columns, budget)
        steps = np.zeros(len(rows), np.intp)
        np.maximum.at(steps, numbers, self.steps)
        probs = np.bincount(numbers, self.probs).astype(np.float64)
        return States({g: column[rows] for g, column in self.columns.items()}, probs, steps, True)


def joined(parts: Sequence[States]) -> States:
    if len(parts) == 1:
        return parts[0]
    return States(
        {g: np.concatenate([part.columns[g] for part in parts]) for g in parts[0].columns},
        np.concatenate([part.probs for part in parts]),
        np.concatenate([part.steps for part in parts]),
    )


def grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    """The array, with zeros added to make its last axis at least this long."""
    old = array.shape[-1]
    if size <= old:
        return array
    longer = np.zeros((*array.shape[:-1], max(size, 2 * old)), array.dtype)
    longer[..., :old] = array
    return longer


class RowNumbering:
    """Gives each distinct row of some columns a lasting number below `count`: its *slot*.

    A column's codes are below the length of its entry in `books`.
    """

    def __init__(self, groups: list[Group], books: Mapping[Group, Sized], budget: Budget) -> None:
        self.groups, self.books, self.budget = groups, books, budget
        self.pairs = [PairNumbering() for _ in groups[1:]]
        self.count = 1

    def slots(self, states: States) -> Codes:
        groups = self.groups
        self.budget.spend(VISIT + len(states) * len(groups) // 2)
        if not groups:
            return np.zeros(len(states), np.intp)
        slots, self.count = states.columns[groups[0]], len(self.books[groups[0]])
        for pairs, group in zip(self.pairs, groups[1:], strict=True):
            sizes = self.count, len(self.books[group])
            slots = pairs.number(slots, states.columns[group], sizes, self.budget)
            self.count = pairs.count
        return slots


class PairNumbering:
    """Gives each pair of codes a lasting number: by a dense table, or if large by binary search."""

    def __init__(self) -> None:
        self.table: NDArray[np.int32] | None = np.full((1, 1), -1, np.int32)
        self.keys = self.numbers = np.empty(0, np.intp)
        self.count = 0

    def number(self, a: Codes, b: Codes, sizes: tuple[int, int], budget: Budget) -> Codes:
        """`sizes` bounds the codes."""
        self._fit(sizes, budget)
        if self.table is None:
            return self._search(a << 32 | b, budget)
        keys, table = a * self.table.shape[1] + b, self.table.reshape(-1)
        numbers = table[keys]
        if numbers.min() < 0:
            new = np.sort(keys[numbers < 0])  # several times quicker than `np.unique`
            new = new[np.concatenate([[True], new[1:] != new[:-1]])]
            table[new] = np.arange(self.count, self.count + len(new))
            self.count += len(new)
            numbers = table[keys]
        return np.asarray(numbers, np.intp)

    def _fit(self, sizes: tuple[int, int], budget: Budget) -> None:
        old = self.table
        if old is None or (sizes[0] <= old.shape[0] and sizes[1] <= old.shape[1]):
            return
        rows, columns = (1 << (size - 1).bit_length() for size in sizes)
        if rows * columns <= MAX_DENSE:
            budget.spend(rows * columns // 4)
            self.table = np.full((rows, columns), -1, np.int32)
            self.table[: old.shape[0], : old.shape[1]] = old
        else:
            a, b = np.nonzero(old >= 0)
            self.table, self.keys, self.numbers = None, a << 32 | b, old[a, b].astype(np.intp)

    def _search(self, keys: Codes, budget: Budget) -> Codes:
        budget.spend(VISIT + SORT * len(keys))
        wanted, inverse = np.unique(keys, return_inverse=True)
        places = np.searchsorted(self.keys, wanted)
        new = places == len(self.keys)
        new[~new] = self.keys[places[~new]] != wanted[~new]
        if added := int(new.sum()):
            budget.spend(len(self.keys) // 2)
            self.keys = np.insert(self.keys, places[new], wanted[new])
            self.numbers = np.insert(self.numbers, places[new], np.arange(added) + self.count)
            self.count += added
            places = np.searchsorted(self.keys, wanted)
        return self.numbers[places][inverse]
