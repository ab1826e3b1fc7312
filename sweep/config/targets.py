"""Reads `targets`, and checks them before a run, when a slip is still cheap."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from sweep.chance.tokens import show
from sweep.config.cells import Cells
from sweep.config.code import Options, read_expression
from sweep.config.config import Targets, Want
from sweep.config.expand import evaluator, place_of
from sweep.config.grid import Fault, Grid, in_cell, where
from sweep.config.measures import column_named
from sweep.config.nodes import Node, Pairs, Problems
from sweep.config.shapes import TargetsShape, WantShape, read_shape
from sweep.config.values import listed, name_of, named
from sweep.errors import Problem, RuleError, did_you_mean


def read_targets(
    node: Node,
    columns: Collection[str] | None,
    dials: Collection[str],
    inputs: Collection[str],
    options: Options,
    problems: Problems,
) -> Targets:
    """`columns` holds those that may be wanted, or is None if a fault has left them unknown."""
    shape = read_shape(TargetsShape, node, problems)
    if shape.want.empty or (isinstance(shape.want, Pairs) and not shape.want.pairs):
        problems.add(shape.want, "`want` is empty", "add a column: `turns_mean: {max: 20}`")
    wants = []
    for key, value in named(shape.want, problems).values():
        column = key.text
        with problems.caught():
            if columns is not None:
                column = column_named(key, columns, "a column of figures in this table")
        with problems.caught():
            band = read_shape(WantShape, value, problems)
            if band.min is None and band.max is None:
                raise value.error(f"{key} has no bounds", "give it a `min`, a `max` or both")
            low, high = (
                read_expression(end, inputs, options) if end else None
                for end in (band.min, band.max)
            )
            wants.append(Want(column, low, high, band.weight))
    across = _dials(shape.across, dials, (), problems)
    return Targets(tuple(wants), across, _dials(shape.adjust, dials, across, problems))


def _dials(
    node: Node | None, dials: Collection[str], taken: Collection[str], problems: Problems
) -> tuple[str, ...]:
    names: list[str] = []
    for item in listed(node) if node else []:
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
        names = {name for end in (want.low, want.high) if end for name in end.names}
        faults = grid.computed(names, _Band(want).fault)
        if (faulty := where(faults, bool)).any():
            cell = int(faulty.argmax())
            setting = cells.setting(cell) if names & grid.columns.keys() else {}
            problems.found += in_cell(faults.values[faults.codes[cell]].problem, setting).problems


class _Band:
    def __init__(self, want: Want) -> None:
        self.ends = [evaluator(end, _number) if end else None for end in (want.low, want.high)]
        self.place = place_of(next(end for end in (want.low, want.high) if end))
        self.share = want.column.endswith(("_rate", "_rate_lo", "_rate_hi", "_counted"))

    def fault(self, inputs: Mapping[str, Any]) -> Fault | None:
        low, high = (end(inputs) if end else None for end in self.ends)
        for end in (low, high):
            if isinstance(end, Fault):
                return end
            # A computed bound may stray a little past 1; a percentage typed as 35 goes far past.
            if self.share and end is not None and end >= 2:
                message = f"a rate lies between 0 and 1, so a bound of {end:g} means nothing"
                return Fault(Problem(message, self.place, f"for a percentage, write `{end:g}%`"))
        if low is not None and high is not None and low > high and not math.isclose(low, high):
            return Fault(
                Problem(f"`min` is {low:g}, above `max`, {high:g}", self.place, "swap them")
            )
        return None


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not math.isfinite(value):
        raise RuleError(f"a bound must be a finite number, not {show(value)}")
    return float(value)
