"""The rows of the table, less their dials: the records' columns, `trials`, `method` and `error`."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa

from sweep.config.records import NUMBER_FIGURES, ROW_COLUMNS, Series
from sweep.engines.interface import Solution
from sweep.table import arrays
from sweep.table.bins import Bins, Floats, Ints
from sweep.table.sketch import MAX_VALUES
from sweep.table.statistics import Numbers, rates
from sweep.table.tally import Tallies

_LISTS = ("values", "probs")


def figures_schema(series: Sequence[Series]) -> pa.Schema:
    """The names and types of the columns that these series give."""
    fields = []
    for one in series:
        lists = [f"{one.name}_{end}" for end in _LISTS] if one.kind == "number" else []
        fields += [(c, arrays.FLOAT_LIST if c in lists else pa.float64()) for c in one.columns]
    fields += zip(ROW_COLUMNS, (pa.int64(), pa.string(), pa.string()), strict=True)
    return pa.schema(fields)


def sampled_figures(tallies: Tallies, trials: Ints, errors: Mapping[int, str]) -> pa.Table:
    """A row for each cell. One in `errors`, or that failed, has 0 trials and no figures."""
    errors = {**{cell: why.message for cell, why in tallies.failures.items()}, **errors}
    sound = np.ones(tallies.cells, np.bool_)
    sound[list(errors)] = False
    columns = []
    for number, series in enumerate(tallies.series):
        bins, sketches = tallies.histograms(number)
        if errors:
            bins = bins.pick(sound[bins.group])
            sketches = {cell: sketch for cell, sketch in sketches.items() if sound[cell]}
        if series.kind == "number":
            numbers = Numbers(bins, sketches)
            columns += _number_columns(numbers, numbers.sampled(), tallies.cells, sketches)
        else:
            columns += _placed(*rates(series, bins), tallies.cells)
    counted = arrays.numbers(np.where(sound, trials, 0).astype(np.int64))
    return _table(tallies.series, columns, counted, "sample", errors)


def exact_figures(series: Sequence[Series], solutions: Sequence[Solution | str]) -> pa.Table:
    """A row for each cell, from its solution or its error."""
    cells = len(solutions)
    errors = {cell: s for cell, s in enumerate(solutions) if isinstance(s, str)}
    solved = {cell: s for cell, s in enumerate(solutions) if not isinstance(s, str)}
    remainders = np.zeros(cells)
    remainders[list(solved)] = [solution.remainder for solution in solved.values()]
    columns = []
    for number, one in enumerate(series):
        bins = _solved_bins(solved, number)
        if one.kind == "number":
            proven = np.zeros((cells, 2), np.int64)
            for cell, solution in solved.items():
                proven[cell] = solution.proven[number]
            numbers = Numbers(bins, {})
            columns += _number_columns(numbers, numbers.exact(proven), cells)
        else:
            columns += _placed(*rates(one, bins, remainders), cells)
    return _table(series, columns, pa.nulls(cells, pa.int64()), "exact", errors)


def _solved_bins(solved: Mapping[int, Solution], series: int) -> Bins:
    # A probability can underflow to 0; a series that has nothing else has no figures.
    given = {cell: s for cell, s in solved.items() if s.probs[series].any()}
    lengths = np.array([len(s.values[series]) for s in given.values()], np.int64)
    return Bins(
        np.repeat(np.array(list(given), np.int64), lengths),
        np.concatenate([[], *(s.values[series] for s in given.values())]),
        np.concatenate([[], *(s.probs[series] for s in given.values())]),
    )


def _number_columns(
    numbers: Numbers, figures: Mapping[str, Floats], cells: int, sketched: Collection[int] = ()
) -> list[pa.Array]:
    runs = numbers.runs
    columns = dict(zip(figures, _placed(runs.groups, [*figures.values()], cells), strict=True))
    lengths = np.zeros(cells, np.int64)
    lengths[runs.groups] = np.where(runs.lengths > MAX_VALUES, 0, runs.lengths)
    lengths[list(sketched)] = 0
    listed = lengths[numbers.bins.group] > 0
    for name, items in zip(_LISTS, (numbers.bins.value, numbers.shares()), strict=True):
        columns[name] = arrays.lists(items[listed], lengths)
    return [columns[name] for name in NUMBER_FIGURES]


def _placed(present: Ints, figures: Sequence[Floats], cells: int) -> list[pa.Array]:
    """Columns over all the cells, from figures of those present."""
    columns = np.full((len(figures), cells), np.nan)
    columns[:, present] = figures
    return [arrays.numbers(column, ~np.isnan(column)) for column in columns]


def _table(
    series: Sequence[Series],
    columns: list[pa.Array],
    trials: pa.Array,
    method: str,
    errors: Mapping[int, str],
) -> pa.Table:
    codes = np.full(len(trials), -1)
    codes[list(errors)] = np.arange(len(errors))
    methods = arrays.texts([method], np.zeros(len(trials), np.intp))
    columns = [*columns, trials, methods, arrays.texts(list(errors.values()), codes)]
    return pa.Table.from_arrays(columns, schema=figures_schema(series))
