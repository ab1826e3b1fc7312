"""A table beside the config that made it: what every view starts from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from sweep.config.cells import Cells, Indexes
from sweep.config.config import Config
from sweep.config.records import series_of
from sweep.errors import UsageError, printable
from sweep.table.provenance import stored_config
from sweep.table.read import read_metadata, read_table
from sweep.views.groups import Floats, group

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Results:
    """Rows of a sweep's table. They may be only some of its cells, in any order."""

    table: pa.Table
    config: Config

    @classmethod
    def read(cls, path: str | Path) -> "Results":
        return cls(read_table(Path(path)), stored_config(read_metadata(Path(path))))

    @classmethod
    def of_frame(cls, frame: "DataFrame") -> "Results":
        if not hasattr(frame, "columns") or not hasattr(frame, "attrs"):
            raise UsageError("give a table as a DataFrame, such as `sweep.load(path)` returns")
        if "sweep" not in frame.attrs:
            raise UsageError(
                "this is not a sweep's table, or it has lost `attrs['sweep']`, as it may in a "
                "merge; start from `sweep.load(path)`, or copy `attrs` back from it"
            )
        config = stored_config(frame.attrs["sweep"])
        indexed = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(indexed) if indexed else frame
        columns = {}
        for name, values in frame.items():
            try:
                columns[str(name)] = pa.array(values, from_pandas=True)
            except pa.ArrowException:
                continue  # a column of the user's own, which no target can read
        return cls(pa.table(columns), config)

    def __len__(self) -> int:
        return int(self.table.num_rows)

    @property
    def dials(self) -> list[str]:
        return list(self.config.cells.dials)

    @cached_property
    def rates(self) -> frozenset[str]:
        """The columns that hold a share of the trials."""
        series = series_of(self.config.model.records)
        return frozenset(name for one in series if one.kind != "number" for name in one.columns)

    @cached_property
    def order(self) -> Indexes:
        """Each row's cell, by its number in the whole sweep."""
        every = self.config.cells
        stacked = []
        for name, dial in every.dials.items():
            if name not in self.table.column_names:
                raise UsageError(f"the table has lost the dial `{name}`; keep every dial's column")
            known = {value: code for code, value in enumerate(dial.shown)}
            own = [known.get(value, len(known)) for value in self.table[name].to_pylist()]
            cells = np.array([known[value] for value in dial.shown])[dial.codes]
            stacked.append(np.concatenate([cells, np.array(own, np.intp)]))
        order = group(stacked, len(every) + len(self))[0][len(every) :]
        if (strays := np.flatnonzero(order >= len(every))).size:
            row = self.table.select(self.dials).slice(strays[0], 1).to_pylist()[0]
            raise UsageError(printable(f"this sweep has no cell {row}; leave the dials unchanged"))
        return order

    @cached_property
    def cells(self) -> Cells:
        """Each row's dials and derived names, as the model saw them."""
        return self.config.cells.take(self.order)

    def numbers(self, column: str) -> Floats:
        """A column, with NaN for null."""
        # `to_numpy` would import pandas, which costs more than a small sweep does.
        return np.array(self.table[column].to_pylist(), np.float64)

    def estimates(self, column: str) -> tuple[Floats, Floats, Floats]:
        """A column and the ends of its interval, which closes on it where there is none."""
        values = self.numbers(column)
        if not has_interval(self.table, column):
            return values, values, values
        low, high = self.numbers(f"{column}_lo"), self.numbers(f"{column}_hi")
        return values, np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)


def has_interval(table: pa.Table, column: str) -> bool:
    ends = (table.schema.get_field_index(f"{column}_{end}") for end in ("lo", "hi"))
    return column.endswith(("_mean", "_rate")) and min(ends) >= 0


def is_numeric(table: pa.Table, column: str) -> bool:
    kind = table.schema.field(column).type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_null(kind))


def distributions(table: pa.Table) -> list[str]:
    """The numbers whose `_values` and `_probs` the table holds."""
    lists = [field.name for field in table.schema if field.type.num_fields]
    stems = [name.removesuffix("_values") for name in lists if name.endswith("_values")]
    return [stem for stem in stems if f"{stem}_probs" in lists]


def failures(table: pa.Table) -> dict[int, str]:
    """The error of each row that has one."""
    if "error" not in table.column_names or table["error"].null_count == table.num_rows:
        return {}
    return {row: text for row, text in enumerate(table["error"].to_pylist()) if text is not None}


def headlines(table: pa.Table) -> list[str]:
    """Each record's main figures: its mean, or its rates."""
    return [name for name in table.column_names if has_interval(table, name)]
