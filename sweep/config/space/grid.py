"""Cells under construction, by column. Work is done once for each distinct set of inputs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.config.yaml.scalars import spell
from sweep.errors import ConfigError, Problem
from sweep.model.cells import Column
from sweep.stats.groups import Indexes, grouped

MAX_RUNAWAYS = 3

_BLOCK = 65_536


@dataclass(frozen=True, eq=False)
class Fault:
    """Stands for a value that could not be worked out. It matters only if its cell survives."""

    problem: Problem


class Faults:
    """Makes one expression's faults. A runaway is slow to fail, so few may wait to be pruned."""

    def __init__(self) -> None:
        self.made: dict[Problem, Fault] = {}
        self.runaways = 0

    def of(self, problem: Problem) -> Fault:
        self.runaways += problem.runaway
        if self.runaways > MAX_RUNAWAYS:
            raise ConfigError(problem)
        return self.made.setdefault(problem, Fault(problem))


@dataclass(frozen=True)
class Grid:
    """`columns` holds every input that varies, `DIAL_name` included."""

    count: int
    columns: Mapping[str, Column]
    constants: Mapping[str, Any]

    def take(self, rows: Indexes) -> "Grid":
        columns = {name: Column(c.values, c.codes[rows]) for name, c in self.columns.items()}
        return Grid(len(rows), columns, self.constants)

    def adding(self, name: str, column: Column) -> "Grid":
        return replace(self, columns={**self.columns, name: column})

    def distinct(self, names: Collection[str]) -> tuple["Grid", Indexes]:
        """One row for each combination of these names, and each cell's row among them."""
        own = {name: column for name, column in self.columns.items() if name in names}
        groups, members = grouped((column.codes for column in own.values()), self.count)
        return replace(self, columns=own).take(members), groups

    def inputs(self, names: Collection[str]) -> Iterator[dict[str, Any] | Fault]:
        """These names' values in each row, or the fault among them. One dict is reused."""
        inputs = {name: self.constants[name] for name in names if name in self.constants}
        own = {name: column for name, column in self.columns.items() if name in names}
        faulty = any(map(has_fault, own.values()))
        for row in zip(*map(_each, own.values()), strict=True) if own else repeat((), self.count):
            inputs.update(zip(own, row, strict=True))
            yield next((v for v in row if type(v) is Fault), inputs) if faulty else inputs


def encoded(values: Iterable[Any]) -> Column:
    """A column of these scalars, in which 2, 2.0 and true stay apart."""
    found: dict[Any, int] = {}
    # Only what is not an int carries its type in its key, as most values are ints.
    keys = (value if type(value) is int else (value, type(value)) for value in values)
    codes = np.fromiter((found.setdefault(key, len(found)) for key in keys), np.int32)
    return Column(tuple(key if type(key) is int else key[0] for key in found), codes)


def has_fault(column: Column) -> bool:
    return Fault in set(map(type, column.values))


def first_fault(column: Column) -> tuple[int, Problem] | None:
    """The first cell that holds a fault, if any does, and its problem."""
    if not has_fault(column):
        return None
    cell = int(where(column, lambda value: isinstance(value, Fault)).argmax())
    return cell, column.values[column.codes[cell]].problem


def where(column: Column, test: Callable[[Any], bool]) -> NDArray[np.bool_]:
    """Whether each cell's value passes the test."""
    return np.fromiter(map(test, column.values), np.bool_, len(column.values))[column.codes]


def in_cell(problem: Problem, setting: Mapping[str, Any]) -> ConfigError:
    """The problem, naming the cell that has it."""
    shown = [f"{name}={spell(v)}" for name, v in setting.items() if not isinstance(v, Fault)]
    if not shown:
        return ConfigError(problem)
    message = f"where {', '.join(shown)}: {problem.message}"
    fix = f"{problem.fix}, or leave the cell out with a `require` rule"
    return ConfigError(Problem(message, problem.place, fix))


def _each(column: Column) -> Iterator[Any]:
    blocks = range(0, len(column.codes), _BLOCK)
    codes = chain.from_iterable(column.codes[at : at + _BLOCK].tolist() for at in blocks)
    return map(column.values.__getitem__, codes)
