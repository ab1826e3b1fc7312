"""Plays each cell beside its baseline, trial for trial, and counts how the two compare."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

import numpy as np

from sweep.engines.interface import Outcomes, Sampler
from sweep.engines.trial_readings import BLOCK_VALUES, Readings
from sweep.model.keys import Key
from sweep.model.pairs import LACKING, SELF, PairSeries, pair_numbers
from sweep.model.records import Series
from sweep.stats.bins import Floats, Ints, Mask
from sweep.stats.groups import Indexes, grouped

# A block of trials should take about this long. One that overruns by far is dropped and cut up.
BLOCK_SECONDS = 0.1
OVERRUN = 5
GROWTH = 8
# Whole numbers up to this size are grouped with no sorting.
SMALL = 1 << 20


class PairedSampler:
    """A sampler whose outcomes are those of `pairs.tallied(series)`.

    The baseline of cell c is cell `partners[c]`, or none for -1. It is a cell of `sampler` too,
    unless `other` gives another sampler, with the series of its model.
    """

    def __init__(
        self,
        sampler: Sampler,
        series: Sequence[Series],
        partners: Indexes,
        other: tuple[Sampler, Sequence[Series]] | None = None,
    ) -> None:
        self.sampler, self.series, self.partners = sampler, series, partners
        self.other = other[0] if other else None
        theirs = other[1] if other else series
        self.numbers = pair_numbers(series)
        own = {_meaning(series[number]): number for number in self.numbers}
        self.counterparts = np.array([own.get(_meaning(one), -1) for one in theirs])
        self._size = 1  # the trials in a block, over all its cells. It never shows in a row

    def halt(self) -> None:
        for sampler in filter(None, (self.sampler, self.other)):
            sampler.halt()

    def sample(self, which: Indexes, trials: range, seconds: float = inf) -> Iterator[Outcomes]:
        deadline, position, left = time.monotonic() + seconds, 0, trials
        while position < len(which):
            count = max(1, self._size // len(left)) if left == trials else 1
            cells, part = which[position : position + count], left[: self._size]
            if not (played := self._play(cells, part)):
                continue
            piece = self._outcomes(cells, *played)
            failures = {position + at: why for at, why in piece.failures.items()}
            piece = replace(piece, cell=piece.cell + position, failures=failures)
            left = left[len(part) :]
            if not left or failures:
                position, left = position + len(cells), trials
            if position < len(which) and time.monotonic() >= deadline:
                yield replace(piece, stopped=(position, left.start))
                return
            yield piece

    def _play(self, cells: Indexes, trials: range) -> tuple[Readings, Readings] | None:
        """What the cells gave, and what their baselines did. None if the block was too large."""
        partners, size, began = self.partners[cells], len(cells) * len(trials), time.monotonic()
        if self.other:
            theirs = np.unique(partners[partners >= 0])
            ours, plays = cells, [(self.sampler, cells), (self.other, theirs)]
        else:
            ours = theirs = np.union1d(cells, partners[partners >= 0])
            plays, partners = [(self.sampler, ours)], np.where(partners == cells, -1, partners)
        found = []
        for sampler, which in plays:
            pieces, values = [], 0
            limit = OVERRUN * BLOCK_SECONDS if size > 1 else inf
            for piece in sampler.sample(which, trials, limit, apart=True):
                pieces.append(piece)
                values += len(piece.value)
                if size > 1 and (piece.stopped or values > OVERRUN * BLOCK_VALUES):
                    self._size = max(1, min(size, sum(one.trials for one in pieces)) // OVERRUN)
                    return None
            found.append(Readings.of(pieces, len(trials)))
        self._resize(size, max(len(one.value) for one in found), time.monotonic() - began)
        positions = np.where(partners < 0, -1, theirs.searchsorted(partners))
        return found[0].of_cells(ours.searchsorted(cells)), found[-1].of_cells(positions)

    def _resize(self, size: int, values: int, seconds: float) -> None:
        # Only a long overrun shrinks it, as a slow set-up takes as long for any number of trials.
        growth = GROWTH if seconds < BLOCK_SECONDS / GROWTH else 2 if seconds < BLOCK_SECONDS else 1
        wanted = size // 2 if seconds > 3 * BLOCK_SECONDS else max(self._size, size * growth)
        self._size = max(1, min(wanted, size * BLOCK_VALUES // max(size, values)))

    def _outcomes(self, cells: Indexes, own: Readings, base: Readings) -> Outcomes:
        codes = {key: code for code, key in enumerate(own.keys)}
        recoded = np.array([*(codes.setdefault(key, len(codes)) for key in base.keys), -1])
        base = replace(base, series=self.counterparts[base.series], key=recoded[base.key])
        if (base.series < 0).any():
            base = base.pick(np.flatnonzero(base.series >= 0))
        cell, series, key, a, b, count = _joined(own, base)
        parts: list[tuple[Mask, Ints, Floats]] = [(~np.isnan(a), series, a)]
        parts += self._pair_parts(series, a, b)
        columns = [(cell[at], of[at], value[at], count[at], key[at]) for at, of, value in parts]
        columns.append(self._standings(cells, base))
        cell, series, value, count, key = map(np.concatenate, zip(*columns, strict=True))
        trials = (len(cells) - len(own.failures)) * own.each
        keys: list[Key] = list(codes)
        return Outcomes(cell, series, value, count, trials, own.failures, key, keys, own.replayed)

    def _pair_parts(self, series: Ints, a: Floats, b: Floats) -> list[tuple[Mask, Ints, Floats]]:
        """For each of `PairSeries`: which pairs it counts, under which numbers, and as what."""
        numbers = np.zeros((len(self.series), len(PairSeries._fields)), np.int64)
        numbers[list(self.numbers)] = list(self.numbers.values())
        to = PairSeries(*(column[series] for column in numbers.T))
        is_number = np.array([one.kind.outcomes is None for one in self.series])[series]
        optional = np.array([one.optional for one in self.series])[series]
        both = ~np.isnan(a) & ~np.isnan(b)
        return [
            (~np.isnan(b), to.base, b),
            (both & optional, to.own_in_both, a),
            (both & optional, to.base_in_both, b),
            (both & (is_number | (a == b)), to.joint, np.where(is_number, a / 2 - b / 2 + 0.0, a)),
        ]

    def _standings(self, cells: Indexes, base: Readings) -> tuple[Ints, Ints, Floats, Ints, Ints]:
        """The outcomes that mark the cells with no pairs to go by."""
        partners = self.partners[cells]
        lacking = (partners < 0) | np.isin(np.arange(len(cells)), list(base.failures))
        cell = np.flatnonzero(lacking | ((partners == cells) & (self.other is None)))
        standing, ones = np.where(lacking[cell], LACKING, SELF), np.ones(len(cell), np.int64)
        return cell, ones * len(self.series), standing.astype(np.float64), ones, -ones


def _meaning(series: Series) -> object:
    return series.name, series.kind, series.per, series.optional


def _joined(own: Readings, base: Readings) -> tuple[Ints, Ints, Ints, Floats, Floats, Ints]:
    """Cell, series and key; the two sides' values, NaN where a side gave none; and how often."""
    both = zip((own.trial, own.series, own.key), (base.trial, base.series, base.key), strict=True)
    sides = list(map(np.concatenate, both))
    places, firsts = grouped(sides, len(sides[0]))
    trial, series, key = (column[firsts] for column in sides)
    a, b = np.full((2, len(firsts)), np.nan)
    a[places[: len(own.value)]], b[places[len(own.value) :]] = own.value, base.value
    cell = trial // own.each
    alike, firsts = grouped([cell, series, key, _codes(a), _codes(b)], len(cell))
    return cell[firsts], series[firsts], key[firsts], a[firsts], b[firsts], np.bincount(alike)


def _codes(values: Floats) -> Ints:
    """Whole numbers that are equal only where the values are. NaN has one too."""
    absent = np.isnan(values)
    codes = np.clip(np.where(absent, 0, values), -SMALL, SMALL).astype(np.int64)
    if len(others := np.flatnonzero((codes != values) & ~absent)):
        codes[others] = codes.max() + 1 + np.unique(values[others], return_inverse=True)[1]
    codes[absent] = codes.max(initial=0) + 1
    return codes
