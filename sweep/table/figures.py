"""The rows of the table, less their dials: the records' columns, `trials`, `method` and `error`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from sweep.engines.interface import Solution
from sweep.model.kinds import Figure, Statistics
from sweep.model.records import GAP, ROW_COLUMNS, Series
from sweep.stats.bins import Bins, Ints
from sweep.table import arrays
from sweep.table.changes import Paired, exact_changes, with_changes
from sweep.table.keyed import KeyedBins, exact_keys, keyed_type, sampled_keys
from sweep.table.tally import Tallies


def figures_schema(series: Sequence[Series]) -> pa.Schema:
    """The names and types of the columns that these series give."""
    fields = [(figure.name, _type(one, figure)) for one in series for figure in one.figures]
    fields += zip(ROW_COLUMNS, (pa.int64(), pa.string(), pa.string()), strict=True)
    return pa.schema(fields)


def _type(series: Series, figure: Figure) -> pa.DataType:
    if figure.per:
        return keyed_type(series)
    return arrays.FLOAT_LIST if figure.form == "list" else pa.float64()


def sampled_figures(tallies: Tallies, trials: Ints, errors: Mapping[int, str]) -> pa.Table:
    """A row for each cell. One in `errors`, or that failed, has 0 trials and no figures."""
    errors = {**{cell: why.message for cell, why in tallies.failures.items()}, **errors}
    sound = np.ones(tallies.cells, np.bool_)
    sound[list(errors)] = False
    columns: list[pa.Array] = []
    shown = [series for series in tallies.series if series.shown]
    for number, series in enumerate(shown):
        found = tallies.groups(number, sound)
        statistics = series.kind.sampled(found.bins, found.sketches)
        if series.compared:
            statistics = with_changes(series, statistics, Paired(tallies, number, found).changes())
        if series.per:
            columns += sampled_keys(series, found, statistics, trials, sound)
        else:
            columns += arrays.placed((found.cell, statistics[1]), tallies.cells)
    counted = arrays.numbers(np.where(sound, trials, 0).astype(np.int64))
    return _table(shown, columns, counted, "sample", errors)


def exact_figures(
    series: Sequence[Series],
    solutions: Sequence[Solution | str],
    baselines: Sequence[Solution | None] = (),
) -> pa.Table:
    """A row for each cell, from its solution or its error.

    `baselines` has the solution of each cell's baseline, if any: the same object if that is itself.
    """
    cells = len(solutions)
    errors = {cell: s for cell, s in enumerate(solutions) if isinstance(s, str)}
    solved = {cell: s for cell, s in enumerate(solutions) if not isinstance(s, str)}
    bases = {cell: s for cell, s in enumerate(baselines) if s}
    selves = [cell for cell, s in bases.items() if s is solutions[cell]]
    columns: list[pa.Array] = []
    for number, one in enumerate(series):
        found, statistics = _exact_statistics(one, number, solved, cells)
        if one.compared:
            theirs, base = _exact_statistics(one, number, bases, cells)
            at, is_self = found.matches(theirs), np.isin(found.cell, selves)
            changes = exact_changes(one, statistics, base, at, is_self)
            statistics = with_changes(one, statistics, changes)
        if one.per:
            columns += exact_keys(one, found, statistics, np.isin(np.arange(cells), list(solved)))
        else:
            columns += arrays.placed((found.cell, statistics[1]), cells)
    return _table(series, columns, pa.nulls(cells, pa.int64()), "exact", errors)


def with_gaps(figures: pa.Table, gaps: Mapping[int, float]) -> pa.Table:
    """A face-down game's rows, given the `aim_gap` of each that has one."""
    found: Statistics = np.array(list(gaps), np.int64), [np.array(list(gaps.values()), np.float64)]
    return figures.append_column(GAP, *arrays.placed(found, len(figures)))


def _exact_statistics(
    series: Series, number: int, solved: Mapping[int, Solution], cells: int
) -> tuple[KeyedBins, Statistics]:
    proven, remainders = np.zeros((cells, 3), np.int64), np.zeros(cells)
    for cell, solution in solved.items():
        proven[cell] = *solution.proven[number], number not in solution.no_sd
        remainders[cell] = solution.remainder
    if series.per:
        found = _solved_keys(solved, number)
    else:
        found = KeyedBins.unkeyed(_solved_bins(solved, number), {})
    return found, series.kind.exact(found.bins, proven[found.cell], remainders[found.cell])


def _solved_bins(solved: Mapping[int, Solution], series: int) -> Bins:
    # A probability can underflow to 0; a series that has nothing else has no figures.
    given = {cell: s for cell, s in solved.items() if s.probs[series].any()}
    lengths = np.array([len(s.values[series]) for s in given.values()], np.int64)
    return Bins(
        np.repeat(np.array(list(given), np.int64), lengths),
        np.concatenate([[], *(s.values[series] for s in given.values())]),
        np.concatenate([[], *(s.probs[series] for s in given.values())]),
    )


def _solved_keys(solved: Mapping[int, Solution], series: int) -> KeyedBins:
    places = [
        (cell, key, s.values[place], s.probs[place])
        for cell, s in solved.items()
        for place, (number, key) in enumerate(s.keys, len(s.values) - len(s.keys))
        if number == series and s.probs[place].any()
    ]
    span = max(1, len(places))  # each place has a code of its own
    groups = np.array([cell * span + code for code, (cell, *_) in enumerate(places)], np.int64)
    _, keys, values, probs = zip(*places, strict=True) if places else ((), (), (), ())
    group = np.repeat(groups, [len(some) for some in values])
    bins = Bins(group, np.concatenate([[], *values]), np.concatenate([[], *probs]))
    return KeyedBins.of(bins, {}, span, keys)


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
