"""How far each mean and rate moved between two tables, and whether chance could explain it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from sweep.model.kinds import Figure
from sweep.model.records import Series
from sweep.runner.replay import compared
from sweep.stats.bins import Floats, Ints, Mask
from sweep.stats.differences import mean_margin, rate_margin
from sweep.stats.groups import Indexes
from sweep.stats.intervals import Z
from sweep.stats.significance import holm, z_scores
from sweep.table.compare import PROBABILITY, RELATIVE
from sweep.views.diff.estimates import DiffEstimates, SeriesRows, measures
from sweep.views.diff.pairing import PairedRows
from sweep.views.results import Results


@dataclass(frozen=True)
class FigureMoves:
    """Entry i is of the figure `columns[column[i]]` in the new table's `row[i]`. NaN is null."""

    row: Ints
    column: Ints
    key: Any  # of each entry: a text, or None
    old: Floats
    new: Floats
    change: Floats
    low: Floats
    high: Floats
    size: Floats  # of the change, against the usual spread of its column's outcomes
    score: Floats  # its z score; NaN if chance plays no part in it
    beyond_rounding: Mask
    paired: Mask

    @staticmethod
    def joined(parts: list["FigureMoves"]) -> "FigureMoves":
        """In order of row, and otherwise as they come."""
        order = np.argsort(np.concatenate([part.row for part in parts]), kind="stable")
        columns = ([getattr(part, field.name) for part in parts] for field in fields(FigureMoves))
        return FigureMoves(*(np.concatenate(column)[order] for column in columns))

    def real(self) -> Mask:
        tested = ~np.isnan(self.score)
        real = self.beyond_rounding.copy()
        real[tested] &= holm(self.score[tested])
        return real


class Comparison:
    """`columns` names the figures that both tables have, and `unshared` the others."""

    def __init__(self, old: Results, new: Results, rows: Indexes, pairs: PairedRows) -> None:
        self._old, self._new, self._rows, self._pairs = old, new, rows, pairs
        was, now = _measures(old), _measures(new)
        self._shared = {name: (was[name][0], *now[name]) for name in now if name in was}
        self.columns = [name for name, _ in self._shared]
        self.pers = [per for _, per in self._shared]
        self.unshared = [name for name, per in was | now if (name, per) not in self._shared]
        self._replayed = dict(
            zip(new.config.model.series, compared(new.config.model).series, strict=True)
        )

    def moves(self) -> FigureMoves:
        with np.errstate(all="ignore"):
            return FigureMoves.joined([_NO_MOVES, *self._each_column()])

    def _each_column(self) -> Iterator[FigureMoves]:
        read = None
        for number, (old_series, series, figure) in enumerate(self._shared.values()):
            if read != (old_series, series):
                read = old_series, series
                old, new = (
                    SeriesRows(self._old.source, old_series),
                    SeriesRows(self._new.source, series),
                )
                found = old.find(new, self._rows[new.row])
                at = np.flatnonzero(found >= 0)
                replay = self._replay(series, new, at)
            was, now = old.estimates(figure, found[at]), new.estimates(figure, at)
            variance = self._paired_variance(figure, was, now, new.row[at], replay)
            keys = np.array([*new.keys, None], object)[new.code[at]]
            place = new.row[at], np.full(len(at), number), keys
            yield FigureMoves(*place, *_moved(figure, was, now, variance))

    def _replay(self, series: Series, new: SeriesRows, at: Ints) -> tuple[SeriesRows, Ints] | None:
        """The series in the replay, and where those entries are in it."""
        if self._pairs.replayed is None:
            return None
        rows = SeriesRows(self._pairs.replayed, self._replayed[series])
        return rows, rows.find(new, self._pairs.row_of[new.row])[at]

    def _paired_variance(
        self,
        figure: Figure,
        old: DiffEstimates,
        new: DiffEstimates,
        rows: Ints,
        replay: tuple[SeriesRows, Ints] | None,
    ) -> Floats:
        """Of each change. It is NaN where the two are not known to share trials."""
        trials = self._pairs.trials[rows]
        differs = (old.trials == new.trials) & (old.sample.mean != new.sample.mean)
        variance = np.where(self._pairs.alike[rows] & ~differs, 0, np.nan)
        if replay:
            variance = np.fmin(variance, _replayed_variance(figure, old, new, trials, *replay))
        # The longer run's further trials are independent of the shorter run.
        shared = trials / np.maximum(old.trials, new.trials)
        shorter = np.where(old.trials < new.trials, old.variance, new.variance)
        return np.asarray(variance * shared + shorter * (1 - shared))


def _measures(results: Results) -> dict[tuple[str, str | None], tuple[Series, Figure]]:
    return {
        (figure.name, series.per): (series, figure)
        for series in results.config.model.series
        for figure in measures(series)
        if (series.name if series.per else figure.name) in results.source.types
    }


def _replayed_variance(
    figure: Figure,
    old: DiffEstimates,
    new: DiffEstimates,
    trials: Ints,
    replay: SeriesRows,
    at: Ints,
) -> Floats:
    """Of the change in the shared trials. NaN if the replay doesn't give the tables' figures."""
    ends = ("", "_change", "_change_lo", "_change_hi")
    value, change, low, high = (
        np.append(replay.numbers(figure.name + e), np.nan)[at] for e in ends
    )
    margin = np.maximum(change - low, high - change)
    old_n, new_n = (np.rint(one.sample.n * trials / one.trials) for one in (old, new))
    if figure.share:
        variance = (margin / Z) ** 2 - (rate_margin(0 * margin, old_n, new_n) / Z) ** 2
        variance = np.where(abs(variance) < RELATIVE * margin**2, 0, np.maximum(variance, 0))
    else:
        variance = (margin / mean_margin(np.ones(len(at)), *np.nan_to_num([old_n, new_n]))) ** 2
        variance[np.isinf(margin)] = 0  # of a single trial, whose interval has no ends anyway
    slack = RELATIVE * (abs(value) + abs(change))
    for one, found in ((old, value - change), (new, value)):
        variance[(one.trials == trials) & (abs(one.sample.mean - found) > slack)] = np.nan
    return np.asarray(variance)


def _moved(
    figure: Figure, old: DiffEstimates, new: DiffEstimates, paired_variance: Floats
) -> list[Any]:
    """The fields of `FigureMoves`, from `old` on."""
    a, b, exact = new.sample, old.sample, old.exact & new.exact
    change, paired = a.mean - b.mean, ~np.isnan(paired_variance)
    variance = np.where(paired, paired_variance, old.variance + new.variance)
    margin = (rate_margin if figure.share else mean_margin)(variance, *np.nan_to_num([a.n, b.n]))
    low = np.where(exact, new.low - old.high, change - margin)
    high = np.where(exact, new.high - old.low, change + margin)
    if figure.share:
        low, high = np.clip([low, high], -1, 1)
    spread = np.sqrt(np.maximum(a.squares / a.n, b.squares / b.n))
    scale = np.maximum(abs(a.mean), abs(b.mean))
    rounding = RELATIVE * scale + (PROBABILITY if figure.share else RELATIVE * spread)
    beyond = np.where(exact, np.maximum(low, -high), abs(change)) > rounding
    # Pairs in which no trial differs could never be called real, so they don't raise the bar.
    untested = exact | np.isnan(change) | ((variance == 0) & (change == 0))
    score = np.where(untested, np.nan, z_scores(a, b, variance, paired))
    unit = _usual(spread) or _usual(scale) or 1
    return [b.mean, a.mean, change, low, high, abs(change) / unit, score, beyond, paired]


def _usual(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else 0


_NO_MOVES = FigureMoves(
    *(np.zeros(0, kind) for kind in [np.int64] * 2 + [object] + [float] * 7 + [bool] * 2)
)
