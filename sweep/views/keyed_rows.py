"""A table as a row for each cell and key, made a batch at a time from its records with `per`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from sweep.errors import UsageError, did_you_mean, printable
from sweep.model.kinds import Figure
from sweep.model.records import Series
from sweep.stats.bins import Floats, Ints
from sweep.stats.groups import Indexes
from sweep.table import arrays
from sweep.table.evidence import uncounted
from sweep.table.source import RowSource
from sweep.views.digits import label
from sweep.views.results import Results

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_LISTED = 30

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Entries(NamedTuple):
    """Entry i is of the key `keys[code[i]]` in the row `row[i]` of some batch. NaN is null."""

    row: Ints
    code: Ints
    keys: list[str]
    columns: dict[str, Floats]


def entries(batch: pa.RecordBatch, series: Sequence[Series], names: Sequence[str] = ()) -> Entries:
    """Each key that any of these series has in each row, with the figures that are named."""
    items = [batch[one.name].flatten() for one in series]
    coded = pa.concat_arrays([own.field("key") for own in items]).dictionary_encode()
    keys, code = coded.dictionary.to_pylist(), arrays.floats(coded.indices).astype(np.int64)
    lengths = (arrays.list_lengths(batch[one.name]) for one in series)
    row = np.concatenate([np.repeat(np.arange(len(batch)), own) for own in lengths])
    places = np.arange(len(row))
    if len(series) > 1:
        ranks = np.argsort(sorted(range(len(keys)), key=lambda at: _order(keys[at])))
        pairs = row * len(keys) + ranks[code]
        _, firsts, places = np.unique(pairs, return_index=True, return_inverse=True)
        row, code = row[firsts], code[firsts]
    columns, ends = {}, np.cumsum([len(own) for own in items])
    for one, own, place in zip(series, items, np.split(places, ends), strict=False):
        for ending, figure in one.fields.items():
            if figure.name in names:
                columns[figure.name] = np.full(len(row), 0.0 if ending == "counted" else np.nan)
                columns[figure.name][place] = arrays.floats(own.field(ending))
    return Entries(row, code, keys, columns)


def _order(text: str) -> tuple[int, float, str]:
    """Token order, as far as a key's text tells it."""
    with suppress(ValueError):
        if text in (str(number := float(text)), f"{number:.0f}") and number == number:
            return 0, number, text
    return 3 if text == "None" else 2 if text.startswith("(") else 1, 0, text


def are_whole(keys: Sequence[str]) -> bool:
    return all(map(_WHOLE.fullmatch, keys))


def series_by_per(results: Results) -> dict[str, list[Series]]:
    """The table's series that have `per`, by that word."""
    found: dict[str, list[Series]] = {}
    for series in results.config.model.series:
        if series.per and series.name in results.source.types:
            found.setdefault(series.per, []).append(series)
    return found


def extreme_key(results: Results, column: str, row: int) -> tuple[str, float] | None:
    """For `X_lowest` or `X_highest`: whose it is, as in "card = Yeti", and that key's `counted`."""
    for series in (one for some in series_by_per(results).values() for one in some):
        if column in (figure.name for figure in series.figures if figure.interval):
            names = [figure.name for figure in series.fields.values()][:2]
            [batch] = results.source.batches([series.name], np.array([row]))
            found = entries(batch, [series], names)
            counted, values = found.columns.values()
            if len(values):
                at = np.lexsort((-counted, abs(values - results.numbers(column)[row])))[0]
                return f"{series.per} = {found.keys[found.code[at]]}", float(counted[at])
    return None


def uncounted_notes(results: Results) -> Iterator[str]:
    """The rows of a sheet or a constant that have no figure, as they never counted."""
    for series in (one for some in series_by_per(results).values() for one in some):
        found = uncounted(results.source, results.config.cells.constants, series)
        if found and (rows := sorted(frozenset[str]().union(*found.rows), key=_order)):
            listed = ", ".join([*rows[:MOST_LISTED], *["..."] * (len(rows) > MOST_LISTED)])
            where = "" if len(set(found.rows)) == 1 else ", in some cells"
            yield label(f"Never counted in {series.name}{where}: {listed} (of {found.table}).")


class KeyedRows(RowSource):
    """Its columns are the `key`, the series' figures, and the scalar columns of the key's cell."""

    def __init__(self, cells: RowSource, series: Sequence[Series], key: str) -> None:
        self._cells, self._series, self.key = cells, series, key
        self._lists = [one.name for one in series]
        self.figures = {figure.name: figure for one in series for figure in one.fields.values()}
        counts, self._whole = [np.zeros(1, np.int64)], True
        for batch in cells.batches(self._lists):
            found = entries(batch, series)
            counts.append(np.bincount(found.row, minlength=len(batch)))
            self._whole &= are_whole(found.keys)
        self._starts = np.cumsum(np.concatenate(counts))
        types = {name: cells.types[name] for name in cells.scalars}
        types |= {key: pa.int64() if self._whole else pa.string()}
        types |= dict.fromkeys(self.figures, pa.float64())
        super().__init__(pa.schema(types.items()), int(self._starts[-1]))

    def cells_of(self, rows: Indexes) -> Indexes:
        return self._starts.searchsorted(rows, "right") - 1

    def batches(
        self, columns: Sequence[str], rows: Indexes | None = None
    ) -> Iterator[pa.RecordBatch]:
        shared = [name for name in columns if name != self.key and name not in self.figures]
        listed = np.flatnonzero(np.diff(self._starts))
        cells, done = listed if rows is None else np.unique(self.cells_of(rows)), 0
        for batch in self._cells.batches([*shared, *self._lists], cells):
            own, done = cells[done : done + len(batch)], done + len(batch)
            first, stop = self._starts[own], self._starts[own + 1]
            wanted = np.arange(first[0], stop[-1])
            if rows is not None:
                wanted = rows[rows.searchsorted(first[0]) : rows.searchsorted(stop[-1])]
            row = first.searchsorted(wanted, "right") - 1
            made = {name: batch[name].take(arrays.numbers(row)) for name in shared}
            if len(shared) < len(columns):
                found = entries(batch, self._series, columns)
                places = found.row.searchsorted(row) + wanted - first[row]
                made[self.key] = self._keys(found.keys, found.code[places])
                for name, values in found.columns.items():
                    made[name] = arrays.numbers(values[places], ~np.isnan(values[places]))
            yield pa.record_batch([made[name] for name in columns], names=list(columns))

    def _keys(self, keys: list[str], codes: Ints) -> pa.Array:
        if self._whole:
            return arrays.numbers(np.array(list(map(int, keys)), np.int64)[codes])
        return arrays.texts(keys, codes)


@dataclass(frozen=True)
class KeyedResults(Results):
    """The rows for each cell and key of `whole`. The key counts as one more dial."""

    source: KeyedRows
    whole: Results

    @classmethod
    def of(cls, results: Results, per: str) -> "KeyedResults":
        known = series_by_per(results)
        if per not in known:
            owner = next((word for word in known for one in known[word] if one.name == per), "")
            fix = did_you_mean(owner or per, known) or f"it has {', '.join(known)}"
            fix = fix if known else f"record a dict as `X: {{kind: flag, per: {per}}}`"
            raise UsageError(printable(f"this table has no figures per `{per}`; {fix}"))
        taken = {f.name for one in known[per] for f in one.fields.values()}
        key = per
        while key in taken or key in results.source.scalars:
            key += "_key"
        return cls(KeyedRows(results.source, known[per], key), results.config, results)

    @property
    def dials(self) -> list[str]:
        return [*self.whole.dials, self.source.key]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        return self.source.figures

    @cached_property
    def failures(self) -> dict[int, str]:
        return {}  # a failed cell has no keys

    @property
    def columns(self) -> list[str]:
        """Those that make up the view. The cell's others are there to filter and sort by."""
        return [name for name in [*self.dials, *self.figures] if name in self.source.types]

    def frame(self) -> "DataFrame":
        frame: DataFrame = self.source.read(self.columns).to_pandas()
        return frame
