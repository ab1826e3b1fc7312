"""What a table's rows show of a wanted figure, and where that is too little for a verdict."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sweep.config.config import Config
from sweep.model.cells import Cells
from sweep.model.kinds import Figure, Number
from sweep.model.records import Series
from sweep.stats.bins import Floats, Ints
from sweep.stats.histograms import QUANTILES
from sweep.stats.intervals import Z, wilson
from sweep.stats.significance import SURE_Z, Doubt
from sweep.table import arrays
from sweep.table.source import RowSource

HEAVY_KURTOSIS = 9.0  # an exponential's: it is assumed where the values were too many to list


class Evidence(NamedTuple):
    """A figure in each row, the ends of its interval, and its `Doubt`."""

    value: Floats
    low: Floats
    high: Floats
    doubts: Ints


class Uncounted(NamedTuple):
    """For each row, the rows of the config's `table` that never counted in a record."""

    table: str
    rows: list[frozenset[str]]


def evidence(
    source: RowSource, config: Config, cells: Cells, certain: Collection[str], column: str
) -> Evidence:
    """`cells` are the rows', and chance can't reach the records in `certain`.

    After a search, an interval that the table doesn't hold is already wide enough for all cells.
    """
    value = _numbers(source, column)
    found = next(((s, f) for s in config.model.series for f in s.figures if f.name == column), None)
    doubts = np.zeros(len(source), np.int64)
    if not found:  # a column of the user's own
        return Evidence(value, value, value, doubts)
    (series, figure), trials = found, _numbers(source, "trials")
    sampled = ~np.isnan(trials) if "trials" in source.types else np.ones(len(source), np.bool_)
    ending, z = column.removeprefix(f"{series.name}_"), SURE_Z if config.search else Z
    low = high = value
    if figure.interval and source.types.keys() >= {*figure.interval}:
        low, high = (_numbers(source, end) for end in figure.interval)
    elif ending == "counted":
        low, high = np.where(sampled, wilson(value * trials, trials, z), value)
    if series.per and (missing := uncounted(source, config.cells.constants, series)):
        beyond = Doubt.LOWER if ending == "lowest" else Doubt.HIGHER
        doubts |= beyond * np.array([bool(rows) for rows in missing.rows], np.int64)
    if isinstance(series.kind, Number) and series.record.name not in certain:
        if figure.percent:
            low, high = np.where(sampled, _quantile_ends(source, series, figure, z), value)
        elif figure.extreme:
            doubts |= sampled * (Doubt.LOWER if ending == "min" else Doubt.HIGHER)
        elif ending in ("mean", "sd"):
            if ending == "sd":
                low, high = np.where(sampled, _sd_ends(source, series, value, z), value)
            doubts |= (sampled & (low == high)) * Doubt.NEVER_VARIED
        elif figure.change_of:
            doubts |= (sampled & (low == high) & ~cells.are_baselines()) * Doubt.NEVER_VARIED
        elif series.per and _has_lists(source, series.name):
            still = [0 in sds for sds in _of_each_key(source, series, "sd")]
            doubts |= (sampled & np.array(still, np.bool_)) * Doubt.NEVER_VARIED
    low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
    return Evidence(value, low, high, doubts)


def uncounted(source: RowSource, constants: Mapping[str, Any], series: Series) -> Uncounted | None:
    """By the table or constant that has a row for most of a record's keys, if one has."""
    lists = [*_lists_of_rows(constants), *_numbered_rows(constants, series.per or "")]
    if not lists or not _has_lists(source, series.name):
        return None
    keys = [frozenset(own) for own in _of_each_key(source, series, "key")]
    every = frozenset[str]().union(*keys)
    name, rows = max(lists, key=lambda one: (len(one[1] & every), -len(one[1])))
    # Seats and turns are numbers too, and may well be among another table's.
    numbers = all(key.lstrip("-").isdigit() for key in every)
    if 2 * len(rows & every) <= len(every) or (numbers and not every <= rows):
        return None
    missing = {own: rows - own if own else frozenset() for own in set(keys)}
    return Uncounted(name, [missing[own] for own in keys])


def _lists_of_rows(constants: Mapping[str, Any]) -> Iterator[tuple[str, frozenset[str]]]:
    """The keys of each mapping, the texts of each list, and each column of texts."""
    for name, value in constants.items():
        if isinstance(value, dict):
            yield name, frozenset(map(str, value))
        rows = list(value.values()) if isinstance(value, dict) else value
        if isinstance(rows, (list, tuple)) and rows:
            columns = rows[0] if all(isinstance(row, dict) for row in rows) else ()
            for items in (rows, *([row.get(column) for row in rows] for column in columns)):
                if all(isinstance(item, str) for item in items):
                    yield name, frozenset(items)


def _numbered_rows(constants: Mapping[str, Any], per: str) -> Iterator[tuple[str, frozenset[str]]]:
    """Ids, and places in a list. Turns are numbers too, so the name must hold the `per` word."""
    for name, value in constants.items():
        rows = list(value.values()) if isinstance(value, dict) else value
        if per.lower() in name.lower() and isinstance(rows, (list, tuple)) and rows:
            ways: list[Sequence[Any]] = [rows]
            if all(isinstance(row, dict) for row in rows):
                ways = [[row.get(column) for row in rows] for column in rows[0]]
                ways.append(range(len(rows)))
            for ids in ways:
                if all(type(one) is int for one in ids) and len({*ids}) == len(rows):
                    yield name, frozenset(map(str, ids))


def _of_each_key(source: RowSource, series: Series, field: str) -> Iterator[list[Any]]:
    for batch in source.batches([series.name]):
        items = batch[series.name].flatten().field(field).to_pylist()
        ends = np.cumsum(arrays.list_lengths(batch[series.name])).tolist()
        yield from (items[start:end] for start, end in zip([0, *ends], ends, strict=False))


def _count(source: RowSource, series: Series) -> Floats:
    """The trials behind a number. For an entry of a list, only its mean's interval tells that."""
    mean, top, sd = (_numbers(source, f"{series.name}_{end}") for end in ("mean", "mean_hi", "sd"))
    counted = np.nan_to_num(_numbers(source, f"{series.record.name}_counted"), nan=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        count = np.fmin(_numbers(source, "trials") * counted, (Z * sd / (top - mean)) ** 2)
    return np.where(count > 0, count, np.nan)


def _sd_ends(source: RowSource, series: Series, sd: Floats, z: float) -> Floats:
    """A variance's relative error is the root of (kurtosis - 1) / n."""
    kurtosis = np.full(len(source), HEAVY_KURTOSIS)
    for row, (values, probs) in enumerate(_distributions(source, series)):
        if len(values) > 1:
            squares = ((values - (values * probs).sum()) / sd[row]) ** 2
            kurtosis[row] = max(3, (squares * squares * probs).sum())
    reach = z * np.sqrt((kurtosis - 1) / _count(source, series))
    return np.array([sd * np.sqrt(np.maximum(1 - reach, 0)), sd * np.sqrt(1 + reach)])


def _quantile_ends(source: RowSource, series: Series, figure: Figure, z: float) -> Floats:
    """The values whose ranks lie z standard errors to each side of the quantile's."""
    share = (figure.percent or 0) / 100
    reach = z * np.sqrt(share * (1 - share) / _count(source, series))
    ranks = np.array([share - reach, share + reach])
    # Where the values were too many to list, they are read off between the other quantiles.
    marks = {"min": 0, **QUANTILES, "max": 100}
    known = np.array([_numbers(source, f"{series.name}_{end}") for end in marks])
    ends = np.full(ranks.shape, np.nan)
    for row, (values, probs) in enumerate(_distributions(source, series)):
        if len(values):
            places = np.cumsum(probs).searchsorted(ranks[:, row])
            ends[:, row] = values[np.minimum(places, len(values) - 1)]
        else:
            ends[:, row] = np.interp(100 * ranks[:, row], [*marks.values()], known[:, row])
    return np.where((ranks > 0) & (ranks < 1), ends, np.nan)


def _distributions(source: RowSource, series: Series) -> Iterator[tuple[Floats, Floats]]:
    names = [f"{series.name}_values", f"{series.name}_probs"]
    if not all(_has_lists(source, name) for name in names):
        yield from [(np.zeros(0), np.zeros(0))] * len(source)
        return
    for batch in source.batches(names):
        yield from zip(*(arrays.unlisted(batch[name]) for name in names), strict=True)


def _has_lists(source: RowSource, name: str) -> bool:
    """A user's frame may have lost the column, or its type if it is all null."""
    return name in source.types and bool(source.types[name].num_fields)


def _numbers(source: RowSource, name: str) -> Floats:
    return source.numbers(name) if name in source.types else np.full(len(source), np.nan)
