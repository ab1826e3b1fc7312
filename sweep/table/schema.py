"""The columns of a config's table, and the values of those that hold its settings."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.model.cells import Column
from sweep.model.records import GAP
from sweep.stats.groups import Indexes
from sweep.table import arrays
from sweep.table.figures import figures_schema

Setting = Callable[[slice | Indexes], pa.Array]


def table_schema(config: Config) -> pa.Schema:
    """The names and types of all the columns."""
    fields = [(name, rows(slice(0)).type) for name, rows in settings(config).items()]
    gap = [(GAP, pa.float64())] * config.model.face_down
    return pa.schema([*fields, *figures_schema(config.model.series), *gap])


def settings(config: Config) -> dict[str, Setting]:
    """For each dial and derived name, what gives its column for some cells."""
    columns = {**config.cells.dials, **config.cells.derived}
    return {name: _setting(column) for name, column in columns.items()}


def _setting(column: Column) -> Setting:
    """The column's type follows from all the cells."""
    shown: Any = column.shown
    kinds = set(map(type, shown))
    if str in kinds:
        return lambda cells: arrays.texts(*_used(shown, column.codes[cells]))
    whole = kinds == {int} and min(shown) >= -(2**63) and max(shown) < 2**63
    values = np.array(shown, np.bool_ if kinds == {bool} else np.int64 if whole else np.float64)
    return lambda cells: arrays.numbers(values[column.codes[cells]])


def _used(words: tuple[str, ...], codes: Any) -> tuple[list[str], Any]:
    used, codes = np.unique(codes, return_inverse=True)
    return [words[code] for code in used.tolist()], codes
