"""Reads `baseline`, and finds each cell's: among the cells, or made for the purpose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sweep.config.shapes import BaselineShape, read_shape
from sweep.config.space.dials import Dial, column_kind
from sweep.config.space.expand import Space, completed
from sweep.config.space.grid import Grid, where
from sweep.config.space.offers import Offer
from sweep.config.yaml.nodes import Node, Pairs, Problems, Text
from sweep.config.yaml.scalars import Position, spell
from sweep.config.yaml.values import Values, named, range_ends, split_commas
from sweep.errors import RuleError, did_you_mean
from sweep.model.cells import Cells, Column, Scalar
from sweep.model.pairs import Baselines
from sweep.stats.groups import Indexes, grouped

LISTED_VALUES = 8


@dataclass(frozen=True)
class _Setting:
    """One dial's value in every baseline. A `pinned` one need not be among the dial's own."""

    node: Node
    shown: Scalar
    value: Any
    pinned: bool


@dataclass(frozen=True)
class Baseline:
    """What `baseline` says. `known` has the values of each dial."""

    space: Space
    settings: Mapping[str, _Setting]
    known: Mapping[str, Sequence[Scalar]]

    def of(self, cells: Cells, whole_grid: bool = False) -> tuple[Cells, Baselines]:
        """The cells, on their baselines' streams; and those baselines.

        For the `whole_grid`, it raises ConfigError if a dial never has its baseline's value.
        """
        cells = replace(cells, baseline={name: one.shown for name, one in self.settings.items()})
        return cells, _found(self.space, cells, self.settings, whole_grid)

    def check(self, offers: Mapping[str, Offer]) -> None:
        """Raises ConfigError unless each dial has its baseline's value."""
        for name, one in self.settings.items():
            if not one.pinned and not offers[name].find(one.shown):
                raise _not_a_value(one.node, name, self.known[name])


def read_baseline(
    node: Node | None, space: Space, known: Mapping[str, Sequence[Scalar]], problems: Problems
) -> Baseline | None:
    dials, entries, settings = {dial.name: dial for dial in space.dials}, named(node, problems), {}
    for name, (key, value) in entries.items():
        with problems.caught():
            if name in space.constants or name in space.derived:
                raise key.error(f"{key} is not a dial", "use a dial here, or make it one")
            if name not in dials:
                fix = did_you_mean(name, dials) or "name a dial, with its value before the change"
                raise key.error(f"no dial is called {key}", fix)
            settings[name] = _setting(value, dials[name], known[name], problems)
    return Baseline(space, settings, known) if settings and len(settings) == len(entries) else None


def _setting(node: Node, dial: Dial, known: Sequence[Scalar], problems: Problems) -> _Setting:
    values, option, pinned = Values((), problems), None, isinstance(node, Pairs)
    if pinned:
        shape = read_shape(BaselineShape, node, problems)
        node, option = shape.value, shape.option
    words = isinstance(known[0], str)
    if not isinstance(node, Text) or node.empty or (not words and _is_not_one(node)):
        example = f"{dial.name}: {spell(known[0])}"
        raise node.error(
            f"a baseline takes one value of {dial.key}", f"write one, as in `{example}`"
        )
    shown: Scalar = node.text if words else values.scalar(node, Position())
    try:
        fits = column_kind(shown) == column_kind(known[0])
    except RuleError:
        fits = False
    if not fits or (dial.options is not None and shown not in dial.options and option is None):
        raise _not_a_value(node, dial.name, known)
    if dial.options is not None:
        value = (
            values.read(option) if option and shown not in dial.options else dial.options[node.text]
        )
        return _Setting(node, shown, value, pinned)
    shown = next((own for own in known if own == shown), shown)  # 2.0, if the dial has that
    return _Setting(node, shown, shown, pinned)


def _is_not_one(node: Text) -> bool:
    return node.null or bool(range_ends(node)) or len(split_commas(node)) > 1


def _not_a_value(node: Node, name: str, known: Sequence[Scalar]) -> Exception:
    spelt = [spell(value) for value in known]
    near = did_you_mean(node.text, spelt) if isinstance(node, Text) else ""
    some = ", ".join(spelt[:LISTED_VALUES]) + ", ..." * (len(spelt) > LISTED_VALUES)
    fix = near or f"add it to the dial, or use one of {some}"
    return node.error(f"`{name}` is never {node}, so no cell is the baseline", fix)


def _found(
    space: Space, cells: Cells, settings: Mapping[str, _Setting], whole_grid: bool
) -> Baselines:
    others = [_alike(column) for name, column in cells.dials.items() if name not in settings]
    groups, members = grouped(others, len(cells))
    at_base = {name: _equal(cells.dials[name], one.shown) for name, one in settings.items()}
    own = np.flatnonzero(np.logical_and.reduce(list(at_base.values())))
    partners = np.full(len(members), -1)
    partners[groups[own]] = own
    lacking = np.flatnonzero(partners < 0)
    if not len(lacking):
        return Baselines(cells, partners[groups])
    pinned = {name for name, one in settings.items() if one.pinned}
    grid = _at_baseline(cells.take(members[lacking]), settings)
    grid, in_dials, allowed = completed(space, grid, pinned)
    for name, one in settings.items() if whole_grid else ():
        if not at_base[name].any() and name not in pinned and not in_dials[name].any():
            raise _not_a_value(one.node, name, cells.dials[name].shown)
    kept = np.flatnonzero(np.logical_and.reduce([allowed, *in_dials.values()]))
    partners[lacking[kept]] = len(cells) + np.arange(len(kept))
    return Baselines(_followed_by(cells, grid.take(kept)), partners[groups])


def _alike(column: Column) -> Indexes:
    """Codes under which 2 and 2.0 are one value, as they are for the stream."""
    first: dict[Scalar, int] = {}
    return np.array([first.setdefault(v, code) for code, v in enumerate(column.shown)])[
        column.codes
    ]


def _equal(column: Column, value: Scalar) -> Any:
    return where(Column(column.shown, column.codes), lambda own: own == value)


def _at_baseline(cells: Cells, settings: Mapping[str, _Setting]) -> Grid:
    same, dials = np.zeros(len(cells), np.int32), dict(cells.dials)
    for name, one in settings.items():
        dials[name] = Column((one.value,), same, dials[name].names and (str(one.shown),))
    return Grid(len(cells), replace(cells, dials=dials, derived={}).varying(), cells.constants)


def _followed_by(cells: Cells, grid: Grid) -> Cells:
    def own(name: str, like: Column) -> Column:
        names = like.names and grid.columns[f"{name}_name"].take().values
        return replace(grid.columns[name].take(), names=names)

    dials = {name: own(name, column) for name, column in cells.dials.items()}
    derived = {name: own(name, column) for name, column in cells.derived.items()}
    return cells.followed_by(Cells(grid.count, dials, derived, cells.constants))
