"""The rows for each trial as a file, written as they come, or as a DataFrame."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from sweep.config.config import Config
from sweep.errors import UsageError, printable
from sweep.runner.notes.progress import Progress
from sweep.table import arrays
from sweep.table.trial_rows import TrialRows, unused
from sweep.table.write import GROUP_BYTES
from sweep.views import export
from sweep.views.keyed_rows import are_whole
from sweep.views.output_files import sparing

if TYPE_CHECKING:
    from pandas import DataFrame

Batches = Iterable[pa.RecordBatch]


def write_trials(config: Config, batches: Batches, path: Path) -> list[str]:
    schema = TrialRows(config).schema
    if check_name(path, "trials") != ".parquet":
        flat = _Flattener(config, schema)
        schema, batches = flat.schema, map(flat, batches)
    return write_rows(config, "trials", schema, batches, path, _is_ascii(config))


def check_name(path: Path, what: str) -> str:
    """Gives its ending."""
    if (suffix := path.suffix.lower()) not in (".parquet", *export.DELIMITERS, ".xlsx"):
        fix = "end its name in .parquet, .csv, .tsv or .xlsx"
        raise UsageError(printable(f"can't write {what} to {path}; {fix}"))
    return suffix


def write_rows(
    config: Config, title: str, schema: pa.Schema, batches: Batches, path: Path, is_ascii: bool
) -> list[str]:
    """Write the file whole or not at all, in the format that its name ends with. Gives notes."""
    with sparing(path, config.files) as draft:
        if (suffix := path.suffix.lower()) == ".xlsx":
            columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
            rows = (row for part in columns for row in zip(*part, strict=True))
            with Progress() as bar:
                return export.write_workbook(draft, {title: (schema.names, rows)}, bar)
        if suffix == ".parquet":
            _write_parquet(draft, schema, batches)
        else:
            _write_text(draft, schema, batches, export.DELIMITERS[suffix], is_ascii)
    return []


def trials_frame(config: Config, batches: Batches) -> "DataFrame":
    """Whole numbers are ints. Each `per` is a dict, whose keys are ints if all are whole."""
    table = pa.Table.from_batches(batches, TrialRows(config).schema)
    for at in range(len(config.cells.dials), table.num_columns):
        table = table.set_column(at, table.column_names[at], _narrowed(table.column(at)))
    frame: DataFrame = table.to_pandas(maps_as_pydicts="strict")
    flags = (f.name for f in table.schema if f.type == pa.bool_() and table[f.name].null_count)
    return frame.astype(dict.fromkeys(flags, "boolean"))


def _narrowed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_map(column.type):
        if all(are_whole(chunk.keys.unique().to_pylist()) for chunk in column.chunks):
            return column.cast(pa.map_(pa.int64(), column.type.item_type))
    elif column.type == pa.float64() and not column.null_count:
        with suppress(pa.ArrowInvalid):  # some have a fraction
            return column.cast(pa.int64())
    return column


def _write_parquet(path: Path, schema: pa.Schema, batches: Batches) -> None:
    waiting, size = [], 0
    with path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in batches:
            waiting.append(batch)
            if (size := size + batch.nbytes) >= GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(waiting))
                waiting, size = [], 0
        writer.write_table(pa.Table.from_batches(waiting, schema))


def _write_text(
    path: Path, schema: pa.Schema, batches: Batches, delimiter: str, is_ascii: bool
) -> None:
    names = list(map(export.inert, schema.names))
    schema = pa.schema(zip(names, schema.types, strict=True))
    options = pyarrow.csv.WriteOptions(delimiter=delimiter)
    with path.open("wb") as file:
        file.write(b"" if is_ascii else "\ufeff".encode())  # by which Excel knows UTF-8
        with pyarrow.csv.CSVWriter(file, schema, write_options=options) as writer:
            for batch in batches:
                columns = [_reworded(column, export.inert) for column in batch.columns]
                writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))


def _is_ascii(config: Config) -> bool:
    """Whether the rows will be. Keys aren't known beforehand, but they come from the config."""
    model = config.model
    known: list[object] = [model.records, {n: d.shown for n, d in config.cells.dials.items()}]
    if any(record.per for record in model.records):
        known += [config.resolved, config.cells.constants, dict(model.sources)]
    return repr(known).isascii()


def _reworded(column: pa.Array, reword: Callable[[str], str]) -> pa.Array:
    if column.type != pa.string():
        return column
    coded = column.dictionary_encode()
    words = list(map(reword, coded.dictionary.to_pylist()))
    return arrays.texts(words, np.arange(len(words))).take(coded.indices)


class _Flattener:
    """For a spreadsheet: a column for each entry of a `size`, and JSON text for each `per`."""

    def __init__(self, config: Config, schema: pa.Schema) -> None:
        records = config.model.records
        self._sizes = dict(
            zip(schema.names[-len(records) :], (r.size for r in records), strict=True)
        )
        self.schema = self(pa.RecordBatch.from_pylist([], schema)).schema

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = {}
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            if pa.types.is_map(column.type):
                columns[name] = _as_json(column)
            elif size := self._sizes.get(name):
                lengths, items = arrays.list_lengths(column), column.flatten()
                starts = np.cumsum(lengths) - lengths
                for at in range(size):
                    title = unused(f"{name}_{at}", batch.schema.names)
                    columns[title] = items.take(arrays.numbers(starts + at, at < lengths))
            else:
                columns[name] = column
        return pa.RecordBatch.from_arrays(list(columns.values()), names=list(columns))


def _as_json(maps: pa.MapArray) -> pa.Array:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    keys, items = (_reworded(part, quoted).cast(pa.string()) for part in (maps.keys, maps.items))
    entries = pa.ListArray.from_arrays(maps.offsets, pc.binary_join_element_wise(keys, items, ": "))
    return pc.binary_join_element_wise("{", pc.binary_join(entries, ", "), "}", "")
