"""Reads `targets`, and checks them before a run, when a slip is still cheap."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sweep.chance.tokens import show
from sweep.config.config import Targets, Want
from sweep.config.sections.code import Options, read_expression
from sweep.config.sections.records import column_named
from sweep.config.sections.shapes import TargetsShape, WantShape, read_shape
from sweep.config.space.expand import evaluated
from sweep.config.space.grid import Grid, first_fault, in_cell
from sweep.config.yaml.nodes import Node, Pairs, Problems, Text
from sweep.config.yaml.values import listed, name_of, named
from sweep.errors import ConfigError, Problem, RuleError, did_you_mean
from sweep.model.cells import Cells
from sweep.model.kinds import Figure

# A computed bound on a rate may stray a little past 1; a percentage typed as 35 goes far past.
_PERCENTAGE = 2
_TOLERANCE = 1e-12


def read_targets(
    node: Node,
    columns: Mapping[str, Figure] | None,
    dials: Collection[str],
    inputs: Collection[str],
    options: Options,
    problems: Problems,
) -> Targets:
    """`columns` holds those that may be wanted, or is None if a fault has left them unknown."""
    shape = read_shape(TargetsShape, node, problems)
    if shape.want.empty or (isinstance(shape.want, Pairs) and not shape.want.pairs):
        fix = f"add a column: `{next(iter(columns or ()), 'turns_mean')}: {{max: 1}}`"
        problems.add(shape.want, "`want` is empty", fix)
    wants = []
    for key, value in named(shape.want, problems).values():
        column, share = key.text, False
        with problems.caught():
            if columns is not None:
                column = column_named(key, columns, "a column of figures in this table")
                share = columns[column].share
        with problems.caught():
            band = read_shape(WantShape, value, problems)
            if band.min is None and band.max is None:
                raise value.error(f"{key} has no bounds", "give it a `min`, a `max` or both")
            low, high = (
                read_expression(end, inputs, options) if end else None
                for end in (band.min, band.max)
            )
            wants.append(Want(column, low, high, band.weight, share))
    across = _dials(shape.across, dials, (), problems)
    return Targets(tuple(wants), across, _dials(shape.adjust, dials, across, problems))


def _dials(
    node: Node | None, dials: Collection[str], taken: Collection[str], problems: Problems
) -> tuple[str, ...]:
    names: list[str] = []
    if isinstance(node, Text) and not node.null:
        node = replace(node, style="")  # no name holds a comma, so quotes change nothing
    for item in listed(node) if node and not node.null else []:
        with problems.caught():
            name = name_of(item)
            if name not in dials:
                fix = did_you_mean(name, dials) or f"the dials are: {', '.join(dials) or 'none'}"
                raise item.error(f"no dial is called {item}", fix)
            if name in names or name in taken:
                raise item.error(f"{item} appears twice in `across` and `adjust`", "keep one")
            names.append(name)
    return tuple(names)


def check_bands(targets: Targets, cells: Cells, problems: Problems) -> None:
    """Note each band that, in some cell, can't be worked out or can't be met."""
    grid = Grid(cells.count, cells.varying(), cells.constants)
    for want in targets.want:
        with problems.caught():
            _check_band(want, grid, cells)


def _check_band(want: Want, grid: Grid, cells: Cells) -> None:
    ends = [end for end in (want.low, want.high) if end]
    varies = any(end.reads & grid.columns.keys() for end in ends)

    def refusal(cell: int, problem: Problem) -> ConfigError:
        return in_cell(problem, cells.setting(cell) if varies else {})

    bounds = []
    for end in ends:
        column = evaluated(end, grid, _number)
        if found := first_fault(column):
            raise refusal(*found)
        bounds.append(np.array(column.values)[column.codes])
        cell = int(bounds[-1].argmax())
        if want.share and (bound := bounds[-1][cell]) >= _PERCENTAGE:
            message = f"a rate lies between 0 and 1, so a bound of {bound:g} means nothing"
            fix = f"for percent, write `{bound:g}%`" if bound <= 100 else "write one such as `50%`"
            raise refusal(cell, Problem(message, end.place, fix))
    low, high = bounds[0], bounds[-1]
    if (crossed := (low > high) & ~np.isclose(low, high, _TOLERANCE, _TOLERANCE)).any():
        cell = int(crossed.argmax())
        message = f"`min` is {low[cell]:g}, above `max`, {high[cell]:g}"
        raise refusal(cell, Problem(message, ends[0].place, "swap or correct them"))


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not math.isfinite(value):
        raise RuleError(f"a bound must be a finite number, not {show(value)}")
    return float(value)
