"""Reads `targets`, and checks them before a run, when a slip is still cheap."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sweep.chance.tokens import show
from sweep.config.code import read_expression
from sweep.config.config import LEVEL, Targets, Want
from sweep.config.sections.record_entries import column_named
from sweep.config.shapes import TargetsShape, WantShape, read_shape
from sweep.config.space.expand import evaluated
from sweep.config.space.grid import Grid, first_fault, in_cell
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Text
from sweep.config.yaml.values import listed, name_of, named, range_ends
from sweep.errors import ConfigError, Problem, RuleError, did_you_mean
from sweep.model.cells import Cells
from sweep.model.kinds import Figure
from sweep.rules.parse import Options
from sweep.stats.bins import Floats

# A computed bound on a rate may stray a little past 1; a percentage typed as 35 goes far past.
_PERCENTAGE = 2
_TOLERANCE = 1e-12
_SENSES = {"highest": 1, "lowest": -1}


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
    reader = _WantReader(columns, inputs, options, problems)
    levels = reader.levels(shape.levels)
    if not levels and (shape.want is None or _is_empty(shape.want)):
        fix = f"add a column: `{next(iter(columns or ()), 'turns_mean')}: {{max: 1}}`"
        if shape.want is None:
            raise node.error("this lacks `want`", f"add it, and under it {fix}")
        problems.add(shape.want, "`want` is empty", fix)
    if levels and shape.levels and LEVEL in dials:
        message = f"`levels` gives the ranking a `{LEVEL}` column, but a dial has that name"
        problems.add(shape.levels, message, "rename the dial")
    want, across = reader.wants(shape.want), _dials(shape.across, dials, (), problems)
    if not isinstance(shape.adjust, Pairs):
        return Targets(want, across, _dials(shape.adjust, dials, across, problems), {}, levels)
    keys = Items(shape.adjust.span, tuple(key for key, _ in shape.adjust.pairs))
    follows = {}
    for name, (key, value) in named(shape.adjust, problems).items():
        with problems.caught():
            follows[name] = _followed(key, value, [*across, *[LEVEL] * bool(levels)])
    return Targets(want, across, _dials(keys, dials, across, problems), follows, levels)


@dataclass
class _WantReader:
    columns: Mapping[str, Figure] | None
    inputs: Collection[str]
    options: Options
    problems: Problems

    def levels(self, node: Node | None) -> dict[str, tuple[Want, ...]]:
        levels = {}
        for key, value in named(node, self.problems).values():
            if _is_empty(value):
                fix = f"give it one, such as `{key.text}: {{won_rate: 70%..90%}}`"
                self.problems.add(key, f"the level {key} has no bands", fix)
            levels[key.text] = self.wants(value, in_level=True)
        return levels

    def wants(self, node: Node | None, in_level: bool = False) -> tuple[Want, ...]:
        wants: list[Want] = []
        for key, value in named(node, self.problems).values():
            column, share = key.text, False
            with self.problems.caught():
                if self.columns is not None:
                    column = column_named(key, self.columns, "a column of figures in this table")
                    share = self.columns[column].share
            with self.problems.caught():
                want = self.want(key, value, Want(column, share=share))
                if want.sense and in_level:
                    raise value.error(f"{value} holds for every level", "move it under `want`")
                if want.sense and (first := next((w for w in wants if w.sense), None)):
                    message = f"only one column can be highest or lowest, and `{first.column}` is"
                    raise value.error(message, "give one of them a band")
                wants.append(want)
        return tuple(wants)

    def want(self, key: Text, node: Node, want: Want) -> Want:
        ends: tuple[Node | None, Node | None] | None
        if isinstance(node, Pairs):
            band = read_shape(WantShape, node, self.problems)
            if band.min is None and band.max is None:
                raise node.error(f"{key} has no bounds", "give it a `min`, a `max` or both")
            ends, want = (band.min, band.max), replace(want, weight=band.weight)
        elif isinstance(node, Text) and node.text in _SENSES:
            return replace(want, sense=_SENSES[node.text])
        elif not isinstance(node, Text) or not (ends := range_ends(replace(node, style=""))):
            near = did_you_mean(node.text, _SENSES) if isinstance(node, Text) else ""
            fix = near or "write `10..14`, `{min: 10}`, `{max: 14}`, `highest` or `lowest`"
            raise node.error(f"{key} needs a band, not {'nothing' if node.empty else node}", fix)
        low, high = (read_expression(e, self.inputs, self.options) if e else None for e in ends)
        return replace(want, low=low, high=high)


def _is_empty(node: Node) -> bool:
    return node.null or (isinstance(node, Pairs) and not node.pairs)


def _names(node: Node | None) -> list[Node]:
    if isinstance(node, Text) and not node.null:
        node = replace(node, style="")  # no name holds a comma, so quotes change nothing
    return listed(node) if node and not node.null else []


def _dials(
    node: Node | None, dials: Collection[str], taken: Collection[str], problems: Problems
) -> tuple[str, ...]:
    names: list[str] = []
    for item in _names(node):
        with problems.caught():
            name = name_of(item)
            if name not in dials:
                fix = did_you_mean(name, dials) or f"the dials are: {', '.join(dials) or 'none'}"
                raise item.error(f"no dial is called {item}", fix)
            if name in names or name in taken:
                raise item.error(f"{item} appears twice in `across` and `adjust`", "keep one")
            names.append(name)
    return tuple(names)


def _followed(key: Text, node: Node, known: list[str]) -> tuple[str, ...]:
    """What an `adjust` dial may differ by."""
    choices = f"it can follow {', '.join(known)}" if known else "add `across` or `levels`"
    if not (items := _names(node)):
        raise key.error(f"{key} follows nothing", f"{choices}; to keep it fixed, leave it out")
    for item in items:
        if (name := name_of(item)) not in known:
            why = "the targets have no `levels`" if name == LEVEL else "it is not under `across`"
            fix = did_you_mean(name, known) or choices
            raise item.error(f"{key} can't follow {item}, as {why}", fix)
    return tuple(dict.fromkeys(map(name_of, items)))


def check_bands(targets: Targets, cells: Cells, problems: Problems) -> None:
    """Note each band that, in some cell, can't be worked out or can't be met."""
    grid = Grid(cells.count, cells.varying(), cells.constants)
    for want in targets.wants:
        with problems.caught():
            band_edges(want, grid, cells)


def band_edges(want: Want, grid: Grid, cells: Cells) -> tuple[Floats, Floats]:
    """A band's floor and ceiling in each cell, whose inputs `grid` has. Raises ConfigError."""
    ends = [end for end in (want.low, want.high) if end]
    varies = any(end.reads & grid.columns.keys() for end in ends)

    def refusal(cell: int, problem: Problem) -> ConfigError:
        return in_cell(problem, cells.setting(cell) if varies else {})

    bounds, grid = [], grid if varies else Grid(1, {}, grid.constants)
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
    low = bounds[0] if want.low else np.full(grid.count, -np.inf)
    high = bounds[-1] if want.high else np.full(grid.count, np.inf)
    if (crossed := (low > high) & ~np.isclose(low, high, _TOLERANCE, _TOLERANCE)).any():
        cell = int(crossed.argmax())
        message = f"`min` is {low[cell]:g}, above `max`, {high[cell]:g}"
        raise refusal(cell, Problem(message, ends[0].place, "swap or correct them"))
    return np.broadcast_to(low, len(cells)), np.broadcast_to(high, len(cells))


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not math.isfinite(value):
        raise RuleError(f"a bound must be a finite number, not {show(value)}")
    return float(value)
