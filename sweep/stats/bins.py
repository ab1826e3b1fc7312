"""Many histograms in three flat arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Bins(NamedTuple):
    """Histogram `group[i]` gives `value[i]` the weight `weight[i]`: a count, or a probability."""

    group: Ints
    value: Floats
    weight: NDArray[Any]

    @staticmethod
    def joined(parts: Sequence["Bins"]) -> "Bins":
        return Bins(*map(np.concatenate, zip(NO_BINS, *parts, strict=True)))

    def pick(self, which: NDArray[Any] | slice) -> "Bins":
        return Bins(self.group[which], self.value[which], self.weight[which])

    def by_group(self) -> "Bins":
        """In order of group, and otherwise as they were."""
        if (self.group[:-1] <= self.group[1:]).all():
            return self
        return self.pick(np.argsort(self.group, kind="stable"))

    def summed(self) -> "Bins":
        """In order of group and value, with one bin for each pair."""
        group, value, weight = self.pick(np.argsort(self.value)).by_group()
        starts = run_starts(group, value)
        if len(starts) == len(group):
            return Bins(group, value, weight)
        return Bins(group[starts], value[starts], np.add.reduceat(weight, starts))


NO_BINS = Bins(np.empty(0, np.int64), np.empty(0, np.float64), np.empty(0, np.int64))


def run_starts(*keys: NDArray[Any]) -> Ints:
    """Where each run of equal keys begins."""
    starts = np.zeros(len(keys[0]), np.bool_)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(starts)


def places_in_runs(lengths: Ints) -> Ints:
    """Each item's place in its run, for runs of these lengths laid end to end."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


class Runs:
    """The histograms in bins that are in order of group, and sums over each.

    NumPy doesn't promise the order in which it adds floats, so `sum` fixes one: a binary tree
    over the run alone. No machine, version or neighbouring run can then change a bit.
    """

    def __init__(self, group: Ints) -> None:
        self.starts = run_starts(group)
        self.lengths = np.diff(self.starts, append=len(group))
        self.ends = self.starts + self.lengths
        self.groups = group[self.starts]
        self._pairs = []
        if len(self.starts) == 1:
            return  # `sum` has a quicker way up the same tree
        place, length = places_in_runs(self.lengths), self.spread(self.lengths)
        live, stride = np.flatnonzero(length > 1), 1
        while len(live):
            live = live[place[live] & stride == 0]
            self._pairs.append((live[place[live] + stride < length[live]], stride))
            stride *= 2
            live = live[length[live] > stride]

    def sum(self, terms: NDArray[Any]) -> NDArray[Any]:
        terms = terms.copy()
        while len(self.starts) == 1 and len(terms) > 1:
            terms[:-1:2] += terms[1::2]
            terms = terms[::2]
        for left, stride in self._pairs:
            terms[left] += terms[left + stride]
        return terms[self.starts]

    def spread(self, each: NDArray[Any]) -> NDArray[Any]:
        """One value a run, as one value a bin."""
        return np.repeat(each, self.lengths)
