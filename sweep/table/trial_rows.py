"""A row for each trial: its dials, its number and its recorded variables."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.engines.trial_readings import Readings
from sweep.model.kinds import Flag, Kind, Labels
from sweep.model.records import Record
from sweep.stats.bins import Floats, Ints, Mask
from sweep.stats.groups import Indexes
from sweep.table import arrays
from sweep.table.schema import settings


def unused(name: str, taken: Collection[str]) -> str:
    """A name for a column of sweep's own, since a config's names come first."""
    while name in taken:
        name = f"the {name}"
    return name


class TrialRows:
    """A variable is null where the table doesn't count it. A `size` gives a list, `per` a map."""

    def __init__(self, config: Config) -> None:
        self._settings = [settings(config)[name] for name in config.cells.dials]
        self._records, dials = config.model.records, list(config.cells.dials)
        series = config.model.series
        self._firsts = [[one.record for one in series].index(r) for r in self._records]
        own = [f"{r.name} at the end" if r.name in dials else r.name for r in self._records]
        self._names = [*dials, unused("trial", [*dials, *own]), *own]

    @property
    def schema(self) -> pa.Schema:
        nothing = np.zeros(0, np.int64)
        readings = Readings(1, nothing, nothing, nothing, np.zeros(0), (), {}, 0, None)
        return self.batch(nothing, range(1), nothing, readings).schema

    def batch(
        self, which: Indexes, trials: range, stops: Ints, readings: Readings
    ) -> pa.RecordBatch:
        """The rows of these cells' trials, up to each cell's entry in `stops`."""
        numbers = np.arange(trials.start, trials.stop)
        played = (numbers < stops[:, None]).ravel()
        position, at = np.divmod(np.flatnonzero(played), len(trials))
        row = (np.cumsum(played) - 1)[readings.trial]
        columns = [rows(which).take(arrays.numbers(position)) for rows in self._settings]
        columns.append(arrays.numbers(numbers[at]))
        for record, first in zip(self._records, self._firsts, strict=True):
            columns.append(_column(record, readings.series - first, row, readings, len(at)))
        return pa.RecordBatch.from_arrays(columns, names=self._names)


def _column(record: Record, entry: Ints, row: Ints, readings: Readings, rows: int) -> pa.Array:
    size = record.size or 1
    own = np.flatnonzero((entry >= 0) & (entry < size))
    if record.per:
        own = own[np.argsort(row[own], kind="stable")]
        words = arrays.texts([str(key) for key in readings.keys], np.arange(len(readings.keys)))
        keys = words.take(arrays.numbers(readings.key[own]))
        offsets = _offsets(np.bincount(row[own], minlength=rows))
        return pa.MapArray.from_arrays(offsets, keys, _values(record.kind, readings.value[own]))
    values = np.full((rows, size), np.nan)
    values[row[own], entry[own]] = readings.value[own]
    if record.size is None:
        return _values(record.kind, values.ravel())
    lengths = np.where(np.isnan(values), 0, np.arange(1, size + 1)).max(axis=1)
    counted = np.full(rows, not record.has_counted)
    if record.has_counted:
        counted[row[entry == size]] = readings.value[entry == size]
    items = _values(record.kind, values[np.arange(size) < lengths[:, None]])
    return pa.ListArray.from_arrays(_offsets(lengths), items, mask=arrays.numbers(~counted))


def _offsets(lengths: Ints) -> pa.Array:
    return arrays.numbers(np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32))


def _values(kind: Kind, values: Floats) -> pa.Array:
    """What tallies hold, as the variable had it. NaN gives null."""
    given: Mask = ~np.isnan(values)
    if isinstance(kind, Flag):
        return arrays.numbers(values == 1, given)
    if isinstance(kind, Labels):
        return _labels(kind).take(arrays.numbers(np.where(given, values, 0).astype(np.intp), given))
    return arrays.numbers(values, given)


def _labels(kind: Labels) -> pa.Array:
    """As numbers, or true and false, if all of them are; else as they were typed."""
    values: list[Any] = [label.value for label in kind.labels]
    if len(set(map(type, values))) == 1 and (found := np.array(values)).dtype.kind in "bif":
        return arrays.numbers(found)
    return arrays.texts([label.text for label in kind.labels], np.arange(len(values)))
