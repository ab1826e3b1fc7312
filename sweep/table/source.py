"""Rows that can be read a few columns and a batch at a time, from a file or from memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from sweep.stats.bins import Floats
from sweep.stats.groups import Indexes
from sweep.table import arrays

# A batch holds about this many values, counting each item of a list.
BATCH_VALUES = 1 << 19


class RowSource(ABC):
    def __init__(self, schema: pa.Schema, count: int) -> None:
        self.schema, self._count = schema, count
        self.types: dict[str, pa.DataType] = {field.name: field.type for field in schema}

    def __len__(self) -> int:
        return self._count

    @property
    def scalars(self) -> list[str]:
        """The columns that don't hold lists."""
        return [name for name, kind in self.types.items() if not kind.num_fields]

    @abstractmethod
    def batches(
        self, columns: Sequence[str], rows: Indexes | None = None
    ) -> Iterator[pa.RecordBatch]:
        """These distinct columns, of every row or of these, which must rise."""

    def numbers(self, name: str) -> Floats:
        """A column, with NaN for null."""
        column = self.read([name]).column(0)
        if column.type == pa.float64() and len(column):
            return arrays.filled(column, np.float64, np.nan)
        # `to_numpy` would import pandas, which costs more than a small sweep does.
        return np.array(column.to_pylist(), np.float64)

    def read(self, columns: Sequence[str], rows: Indexes | None = None) -> pa.Table:
        """These columns, of every row or of these, in the order given."""
        columns = list(dict.fromkeys(columns))
        schema = pa.schema([(name, self.types[name]) for name in columns])
        if rows is None:
            return pa.Table.from_batches(self.batches(columns), schema)
        rising, places = np.unique(rows, return_inverse=True)
        table = pa.Table.from_batches(self.batches(columns, rising), schema)
        return table if np.array_equal(rows, rising) else table.take(arrays.numbers(places))


class InMemory(RowSource):
    def __init__(self, table: pa.Table) -> None:
        super().__init__(table.schema, table.num_rows)
        self._table = table

    def batches(
        self, columns: Sequence[str], rows: Indexes | None = None
    ) -> Iterator[pa.RecordBatch]:
        table = self._table.select(columns)
        table = table if rows is None else table.take(arrays.numbers(rows))
        yield from table.to_batches(max(1, BATCH_VALUES // max(1, len(columns))))
