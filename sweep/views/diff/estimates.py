"""A table's means and rates, each with the trials and the spread behind it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sweep.model.kinds import Figure
from sweep.model.records import Series
from sweep.stats.bins import Floats, Ints, Mask
from sweep.stats.differences import Sample
from sweep.stats.groups import matched
from sweep.stats.intervals import Z
from sweep.table import arrays
from sweep.table.source import RowSource
from sweep.views.keyed_rows import KeyedRows

# An exact figure counts as a sample of this many trials.
COUNTLESS = 1e30
_KEY = "the key"  # no column of a table can have this name


def measures(series: Series) -> Iterator[Figure]:
    """Its means and rates: the table's columns, or with `per`, those of a row for each key."""
    return (figure for figure in series.kind.figures(series.name) if figure.interval)


class SeriesRows:
    """One series' figures. Entry i is of the table's `row[i]`, and of the key `keys[code[i]]`."""

    def __init__(self, source: RowSource, series: Series) -> None:
        self.series, self.source = series, source
        self.row, self.code = np.arange(len(source)), np.zeros(len(source), np.int64)
        self.keys: list[str] = []
        if series.per:
            self.source = keyed = KeyedRows(source, [series], _KEY)
            self.row = keyed.cells_of(np.arange(len(keyed)))
            coded = keyed.read([_KEY]).column(0).combine_chunks().dictionary_encode()
            self.keys = list(map(str, coded.dictionary.to_pylist()))
            self.code = arrays.floats(coded.indices).astype(np.int64)

    def find(self, other: "SeriesRows", rows: Ints) -> Ints:
        """For each entry of the other, the entry here with its key in that row, or -1."""
        codes = {key: code for code, key in enumerate(self.keys)}
        wanted = np.array([codes.get(key, -1) for key in other.keys] or [0])[other.code]
        return matched([rows, wanted], [self.row, self.code])

    def numbers(self, name: str) -> Floats:
        """A column, with NaN for null. All are null if the table lacks it."""
        if name not in self.source.types or not len(self.source):
            return np.full(len(self.source), np.nan)
        return arrays.floats(self.source.read([name]).column(0).combine_chunks())

    def estimates(self, figure: Figure, at: Ints) -> "DiffEstimates":
        """Those entries of one of its `measures`."""
        name, record = self.series.name, self.series.record
        value, low, high = (self.numbers(n)[at] for n in (figure.name, *(figure.interval or ())))
        trials = self.numbers("trials")[at]
        sd = np.sqrt(value * (1 - value)) if figure.share else self.numbers(f"{name}_sd")[at]
        sd, n = np.nan_to_num(sd), trials
        if record.when or record.per:
            n = np.rint(trials * self.numbers(f"{record.name}_counted")[at])
        if record.size:  # no column says how many trials had this entry, but its interval does
            n = np.fmin(n, _trials_behind(figure, value, low, high, sd))
        n = np.where(np.isnan(trials), COUNTLESS, np.maximum(n, 1))
        squares = sd * sd * (n if figure.share else n - 1)
        return DiffEstimates(Sample(n, value, squares), low, high, trials)


@dataclass(frozen=True)
class DiffEstimates:
    sample: Sample
    low: Floats
    high: Floats
    trials: Floats  # of the cell; NaN if it is exact

    @property
    def exact(self) -> Mask:
        return np.isnan(self.trials)

    @property
    def variance(self) -> Floats:
        """Of the mean or rate itself."""
        return np.where(self.exact, 0, self.sample.squares / self.sample.n**2)


def _trials_behind(figure: Figure, value: Floats, low: Floats, high: Floats, sd: Floats) -> Floats:
    """For a rate, by undoing Wilson's interval. For a mean, a few too few. NaN if unknown."""
    if not figure.share:
        return np.where(np.isinf(high), 1, np.rint((2 * Z * sd / (high - low)) ** 2))
    ratio = (low * high + (1 - low) * (1 - high)) / (value**2 + (1 - value) ** 2)
    trials: Floats = np.rint(Z * Z * ratio / np.maximum(1 - ratio, 0))
    return trials
