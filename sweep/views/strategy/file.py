"""A strategy as a file, with a row for each situation and option."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.engines.play.situations import Choice, CodedColumn
from sweep.errors import printable
from sweep.views.trial_files import write_rows

_OWN = "line", "seat", "option", "value", "best", "share", "reached"
_BATCH = 1 << 16


def write_strategy(config: Config, choices: Sequence[Choice], path: Path) -> list[str]:
    table = strategy_table(choices)
    texts = (x for c in choices for k in (c.options, *c.variables.values()) for x in k.values)
    is_ascii = all(str(x).isascii() for x in (*texts, *table.column_names))
    return write_rows(config, "strategy", table.schema, table.to_batches(_BATCH), path, is_ascii)


def strategy_table(choices: Sequence[Choice]) -> pa.Table:
    if not choices:
        return pa.table({name: pa.array([], pa.null()) for name in _OWN})
    columns = {
        "line": np.concatenate([np.full(len(c.values), c.line) for c in choices]),
        "seat": np.concatenate([c.seats[c.situations] for c in choices]).astype(np.int64),
    }
    for name in sorted({name for choice in choices for name in choice.variables}):
        parts = []
        for choice in choices:
            own = choice.variables.get(
                name, CodedColumn(np.zeros(len(choice.seats), np.intp), [None])
            )
            parts.append(CodedColumn(own.codes[choice.situations], own.values))
        array = _array(CodedColumn.joined(parts))
        if name != "seat" or not array.equals(pa.array(columns["seat"])):
            columns[f"{name} (variable)" if name in _OWN else name] = array
    columns["option"] = _array(CodedColumn.joined([choice.options for choice in choices]))
    columns["value"] = pa.array(np.concatenate([c.values + 0.0 for c in choices]), from_pandas=True)
    columns["best"] = np.concatenate([choice.best for choice in choices])
    columns["share"] = np.concatenate([choice.shares for choice in choices])
    columns["reached"] = np.concatenate([c.reached[c.situations] for c in choices])
    return pa.table(columns)


def _array(column: CodedColumn) -> pa.Array:
    """Numbers or flags if it holds nothing else, and otherwise text."""
    values, kinds = column.values, {type(x) for x in column.values} - {type(None)}
    numbers = kinds <= {int, float} and all(abs(x or 0) < 1 << 53 for x in values)
    if not (numbers or kinds == {bool}):
        values = [x if x is None else printable(str(x)) for x in values]
    return pa.array(values).take(column.codes)
