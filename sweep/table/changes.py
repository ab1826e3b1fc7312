"""The `_change` figures: how each mean and rate of a cell differs from its baseline's."""

import sys
from collections.abc import Iterator, Sequence

import numpy as np

from sweep.model.kinds import Lists, Rates, Statistics
from sweep.model.pairs import LACKING, SELF, PairSeries, pair_numbers
from sweep.model.records import Series
from sweep.stats.bins import Floats, Ints, Mask
from sweep.stats.differences import Sample, mean_margin, paired_variance, rate_margin
from sweep.stats.histograms import Numbers, frequencies
from sweep.table.keyed import KeyedBins
from sweep.table.tally import Tallies

_LARGEST = sys.float_info.max


def with_changes(series: Series, statistics: Statistics, changes: Floats) -> Statistics:
    """A kind's figures, with a change and its two ends after each mean's or rate's interval.

    `changes` is by mean or rate, then by change, low end and high end, then by group.
    """
    groups, columns = statistics
    figures, rows = series.kind.figures(series.name), iter(changes)
    lasts = {figure.interval[1] for figure in figures if figure.interval}
    placed: list[Floats | Lists] = []
    for figure, column in zip(figures, columns, strict=True):
        placed += [column, *next(rows)] if figure.name in lasts else [column]
    return groups, placed


class Paired:
    """The changes of one series, for the groups of `own`, from the tallies of paired trials."""

    def __init__(self, tallies: Tallies, number: int, own: KeyedBins) -> None:
        shown = [one for one in tallies.series if one.shown]
        self.series, self.own = shown[number], own
        self.pairs = PairSeries(*map(tallies.groups, pair_numbers(shown)[number]))
        if not self.series.optional:
            self.pairs = self.pairs._replace(own_in_both=own, base_in_both=self.pairs.base)
        marks, _ = tallies.histograms(len(shown))
        self.is_self, self.lacking = (
            np.isin(own.cell, marks.group[marks.value == mark]) for mark in (SELF, LACKING)
        )

    def changes(self) -> Floats:
        """As `with_changes` takes them."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            kind = self.series.kind
            found = self._of_rates(kind) if isinstance(kind, Rates) else self._of_means()
        found[:, :, self.lacking | (self.own.matches(self.pairs.base) < 0)] = np.nan
        found[:, :, self.is_self] = 0
        return found + 0.0

    def trusted(self) -> Mask:
        """For each group, whether `precision` may go by the intervals of its changes."""
        kind, joint = self.series.kind, self.pairs.joint
        paired = np.broadcast_to(kind.trusted(joint.bins, joint.sketches), len(joint.cell))
        absent = isinstance(kind, Rates)  # two that never agree have no such group
        paired = np.append(paired, absent)[self.own.matches(joint)]
        return np.where(self.is_self, kind.trusted(self.own.bins, self.own.sketches), paired)

    def _of_rates(self, kind: Rates) -> Floats:
        def sample(found: KeyedBins) -> tuple[Floats, Floats]:
            _, hits, total = frequencies(found.bins, kind.outcomes or 0)
            at = self.own.matches(found)
            return _placed(hits[kind.first :], at), _placed(total, at)

        own, base, own_both, base_both, (agreed, _) = map(sample, (self.own, *self.pairs))
        n, net = own_both[1], own_both[0] - base_both[0]
        gaps = own_both[0] + base_both[0] - 2 * agreed - net * net / np.maximum(n, 1)
        a, b, a_both, b_both = (Sample.of_hits(*x) for x in (own, base, own_both, base_both))
        margin = rate_margin(paired_variance(a, b, a_both, b_both, gaps), a.n, b.n)
        change = a.mean - b.mean
        return np.clip(np.stack([change, change - margin, change + margin], axis=1), -1, 1)

    def _of_means(self) -> Floats:
        sides = (self.own, *self.pairs)
        numbers = [(Numbers(x.bins, x.sketches), self.own.matches(x)) for x in sides]
        # As in `Numbers`, a unit that brings every value within 1, so that no square overflows.
        unit = np.maximum(*(_placed(one.exponent, at) for one, at in numbers[:2]))

        def sample(one: Numbers, at: Ints) -> Sample:
            shift = _placed(one.exponent, at) - unit
            mean, squares = _placed(one.mean, at), _placed(one.squares, at)
            n = _placed(one.total, at).astype(np.float64)
            return Sample(n, np.ldexp(mean, shift), np.ldexp(squares, 2 * shift))

        a, b, a_both, b_both, halves = (sample(*one) for one in numbers)
        margin = mean_margin(paired_variance(a, b, a_both, b_both, 4 * halves.squares), a.n, b.n)
        change = a.mean - b.mean
        found = np.stack([change, change - margin, change + margin])
        unscaled = np.clip(np.ldexp(found, unit), -_LARGEST, _LARGEST)
        return np.where(np.isinf(found), found, unscaled)[None]


def exact_changes(
    series: Series, own: Statistics, base: Statistics, at: Ints, is_self: Mask
) -> Floats:
    """As `with_changes` takes them. `at` gives each own group's place in `base`, or -1."""
    changes = []
    for ours, theirs in zip(_estimates(series, own), _estimates(series, base), strict=True):
        value, low, high = (_placed(column, at) for column in theirs)
        with np.errstate(over="ignore"):
            found = np.clip(np.subtract(ours, [value, high, low]), -_LARGEST, _LARGEST)
        changes.append(np.where(is_self, 0, np.where(at < 0, np.nan, found)))
    return np.array(changes, np.float64) + 0.0


def _estimates(series: Series, statistics: Statistics) -> Iterator[Sequence[Floats]]:
    """Each mean or rate, with its two ends."""
    figures = series.kind.figures(series.name)
    columns = {f.name: column for f, column in zip(figures, statistics[1], strict=True)}
    for figure in figures:
        if figure.interval:
            yield [np.asarray(columns[name]) for name in (figure.name, *figure.interval)]


def _placed(values: np.ndarray, at: Ints) -> np.ndarray:
    """The values at those places of the last axis, and 0 for -1."""
    padding = [(0, 0)] * (values.ndim - 1) + [(0, 1)]
    return np.pad(values, padding)[..., at]
