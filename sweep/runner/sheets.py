"""Plays one config with several versions of its sheets, each on the same trials."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from sweep.config.config import Config
from sweep.model.cells import Cells, Column
from sweep.model.pairs import Baselines
from sweep.stats.groups import Indexes


class Spot(NamedTuple):
    """One value of a table. `row` counts from 0."""

    table: str
    row: int
    column: str


def edited(config: Config, edits: Mapping[Spot, Any]) -> Config:
    """With these values in its tables. Its derived names stay as they were."""
    tables = {name: replace(table, rows=list(table.rows)) for name, table in config.tables.items()}
    for (name, row, column), value in edits.items():
        tables[name].rows[row] = tables[name].rows[row] | {column: value}
    constants = {**config.cells.constants, **{name: tables[name].value for name, _, _ in edits}}
    return replace(config, tables=tables, cells=replace(config.cells, constants=constants))


def side_by_side(versions: Sequence[Config], names: Collection[str]) -> tuple[Config, Indexes]:
    """A config that has the cells of all these, and their numbers in it.

    The tables in `names` become derived names, which vary by cell but don't move the stream.
    """
    parts, partners, own, start = [], [], [], 0
    for one in versions:
        cells = one.baselines.cells if one.baselines else one.cells
        zeros, values = np.zeros(len(cells), np.int32), one.cells.constants
        # A name with just one value would be compiled into the code, anew for each version.
        derived = {name: replace(c, values=c.values * 2) for name, c in cells.derived.items()}
        derived |= {name: Column((values[name],), zeros) for name in names}
        constants = {name: value for name, value in values.items() if name not in names}
        parts.append(replace(cells, derived=derived, constants=constants))
        partners.append(np.full(len(cells), -1))
        if pairs := one.baselines:
            partners[-1][: len(one.cells)] = np.where(
                pairs.partners < 0, -1, pairs.partners + start
            )
        own.append(start + np.arange(len(one.cells)))
        start += len(cells)
    cells = reduce(Cells.followed_by, parts)
    baselines = versions[0].baselines and Baselines(cells, np.concatenate(partners))
    return replace(versions[0], cells=cells, baselines=baselines), np.concatenate(own)
