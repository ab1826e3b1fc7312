"""A strategy as a file, with a row for each situation and option."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sweep.config.config import Config
from sweep.engines.play.situations import Choice, Column
from sweep.errors import UsageError, printable
from sweep.runner.notes.progress import Progress
from sweep.views import export
from sweep.views.files import sparing
from sweep.views.trials import write_parquet

_OWN = "line", "seat", "option", "value", "best", "reached"
_BATCH = 1 << 16


def check_name(path: Path) -> None:
    if path.suffix.lower() not in (".parquet", *export.DELIMITERS, ".xlsx"):
        fix = "end its name in .parquet, .csv, .tsv or .xlsx"
        raise UsageError(printable(f"can't write a strategy to {path}; {fix}"))


def write_strategy(config: Config, choices: Sequence[Choice], path: Path) -> list[str]:
    """Write the file whole or not at all, in the format that its name ends with. Gives notes."""
    suffix = path.suffix.lower()
    table = strategy_table(choices, inert=suffix in export.DELIMITERS)
    with sparing(path, config.files) as draft:
        if suffix == ".parquet":
            write_parquet(draft, table.schema, table.to_batches(_BATCH))
        elif suffix == ".xlsx":
            parts = (batch.to_pydict().values() for batch in table.to_batches(_BATCH))
            rows = (row for part in parts for row in zip(*part, strict=True))
            with Progress() as bar:
                return export.write_workbook(draft, {"strategy": (table.column_names, rows)}, bar)
        else:
            texts = (
                x for c in choices for k in (c.options, *c.variables.values()) for x in k.values
            )
            is_ascii = all(str(x).isascii() for x in (*texts, *table.column_names))
            with draft.open("wb") as file:
                file.write(b"" if is_ascii else "\ufeff".encode())  # by which Excel knows UTF-8
                options = pyarrow.csv.WriteOptions(delimiter=export.DELIMITERS[suffix])
                pyarrow.csv.write_csv(table, file, options)
    return []


def strategy_table(choices: Sequence[Choice], inert: bool = False) -> pa.Table:
    """With `inert`, no text can be taken for a spreadsheet's formula."""
    if not choices:
        return pa.table({name: pa.array([], pa.null()) for name in _OWN})
    columns = {
        "line": np.concatenate([np.full(len(c.values), c.line) for c in choices]),
        "seat": np.concatenate([c.seats[c.situations] for c in choices]).astype(np.int64),
    }
    for name in sorted({name for choice in choices for name in choice.variables}):
        parts = []
        for choice in choices:
            own = choice.variables.get(name, Column(np.zeros(len(choice.seats), np.intp), [None]))
            parts.append(Column(own.codes[choice.situations], own.values))
        array = _array(Column.joined(parts), inert)
        if name != "seat" or not array.equals(pa.array(columns["seat"])):
            columns[f"{name} (variable)" if name in _OWN else name] = array
    columns["option"] = _array(Column.joined([choice.options for choice in choices]), inert)
    columns["value"] = pa.array(np.concatenate([c.values + 0.0 for c in choices]), from_pandas=True)
    columns["best"] = np.concatenate([choice.best for choice in choices])
    columns["reached"] = np.concatenate([c.reached[c.situations] for c in choices])
    return pa.table(columns)


def _array(column: Column, inert: bool) -> pa.Array:
    """Numbers or flags if it holds nothing else, and otherwise text."""
    values, kinds = column.values, {type(x) for x in column.values} - {type(None)}
    numbers = kinds <= {int, float} and all(abs(x or 0) < 1 << 53 for x in values)
    if not (numbers or kinds == {bool}):
        values = [x if x is None else printable(str(x)) for x in values]
        values = list(map(export.inert, values)) if inert else values
    return pa.array(values).take(column.codes)
