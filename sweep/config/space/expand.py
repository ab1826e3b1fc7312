"""From dials to cells: one dial at a time, pruning as soon as a rule's names are bound."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.chance.tokens import show
from sweep.config.space.arithmetic import EXACT_IN_FLOAT, arithmetic
from sweep.config.space.dials import MIXED_FIX, Dial, column_kind, size_of, written_out
from sweep.config.space.grid import (
    Fault,
    Faults,
    Grid,
    encoded,
    first_fault,
    has_fault,
    in_cell,
    where,
)
from sweep.config.space.offers import Offer
from sweep.errors import ConfigError, Place, Problem, RuleError
from sweep.model.cells import Cells, Column
from sweep.rules.parse import Expression
from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes, grouped

# With fewer combinations than this, NumPy saves nothing.
BULK_ROWS = 64


@dataclass(frozen=True)
class Space:
    """All that decides which cells a sweep has."""

    constants: Mapping[str, Any]
    dials: Sequence[Dial]
    derived: Mapping[str, Expression]
    require: Sequence[Expression]

    def needs(self, names: Iterable[str]) -> set[str]:
        """These names, and all that those among them that are derived rest on."""
        needed = set(names)
        for name, expression in reversed(list(self.derived.items())):
            if name in needed:
                needed |= expression.reads
        return needed


def expand(space: Space, limit: int) -> tuple[Cells, tuple[tuple[str, int], ...]]:
    """The cells, and how many candidates each rule took. Raises ConfigError."""
    expansion = _Expansion(space, limit)
    try:
        return expansion.cells(), expansion.pruned()
    except MemoryError:
        place, fix = space.dials[-1].key.place, "use fewer values, or a larger step"
        raise ConfigError(Problem("the cells don't fit in memory", place, fix)) from None


def cells_of(space: Space, grid: Grid) -> Cells:
    """The cells that have these values of every dial. Raises ConfigError."""
    expansion = _Expansion(space, grid.count)
    expansion.grid = grid
    expansion.prune(())
    return expansion.finished()


def with_dial(grid: Grid, dial: Dial, column: Column) -> Grid:
    """`column` holds what the dial's form gives: for one with options, their names."""
    if dial.options is not None:
        grid = grid.adding(f"{dial.name}_name", column)
        values = (name if type(name) is Fault else dial.options[name] for name in column.values)
        column = Column(tuple(values), column.codes)
    return grid.adding(dial.name, column)


def with_derived(space: Space, grid: Grid, names: Iterable[str]) -> Grid:
    """With all the derived names that these names need."""
    needed = space.needs(names)
    for name, expression in space.derived.items():
        if name in needed and name not in grid.columns:
            grid = grid.adding(name, evaluated(expression, grid, _storable))
    return grid


def completed(
    space: Space, grid: Grid, unchecked: Collection[str]
) -> tuple[Grid, dict[str, Mask], Mask]:
    """Rows of dials, with their derived names; whether each dial, other than the `unchecked`,
    has its value in each row; and whether `require` keeps each row, and it has no fault."""
    in_dials = {d.name: _offers(d, grid) for d in space.dials if d.name not in unchecked}
    grid = with_derived(space, grid, space.derived)
    allowed = np.ones(grid.count, np.bool_)
    for name in space.derived:
        allowed &= where(grid.columns[name], lambda value: type(value) is not Fault)
    for rule in space.require:
        allowed &= where(evaluated(rule, grid, _truth), lambda verdict: verdict is True)
    return grid, in_dials, allowed


def _offers(dial: Dial, grid: Grid) -> Mask:
    """Whether each row's value of the dial is one that it has, given the row's other dials."""
    rows, groups = grid.distinct(dial.form.reads)
    offers = list(map(Offer, pieces_in(rows, dial)))
    column = grid.columns[names_of(dial)[-1]]
    pairs, firsts = grouped([groups, column.codes], grid.count)
    found = (offers[groups[row]].find(column.values[column.codes[row]]) for row in firsts.tolist())
    return np.array(list(map(bool, found)), np.bool_)[pairs]


def evaluated(expression: Expression, grid: Grid, check: Callable[[Any], Any]) -> Column:
    """The expression's value in each cell, as `check` passes it, or a Fault."""
    faults, place = Faults(), expression.place

    def attempt(work: Callable[[Any], Any], given: Any) -> Any:
        try:
            return given if type(given) is Fault else work(given)
        except RuleError as error:
            return faults.of(error.at(place, "correct the expression"))

    rows, groups = grid.distinct(expression.reads)
    found = arithmetic(expression, rows) if rows.count >= BULK_ROWS else None
    values, codes, unsure = found or ([], np.zeros(rows.count, np.intp), np.arange(rows.count))
    codes[unsure] = len(values) + np.arange(len(unsure))
    values += (attempt(expression.evaluate, i) for i in rows.take(unsure).inputs(expression.reads))
    column = encoded(attempt(check, value) for value in values)
    return Column(column.values, column.codes[codes][groups]).take()


class _Expansion:
    def __init__(self, space: Space, limit: int) -> None:
        self.space, self.limit = space, limit
        self.grid = Grid(1, {}, space.constants)
        self.waiting = dict(enumerate(space.require))
        self.taken = [0] * len(space.require)
        self.dropped = 0  # rows that rules removed, each counted once however early

    def cells(self) -> Cells:
        dials = self.space.dials
        self.prune(dials)
        for position, dial in enumerate(dials):
            self.grid, _ = _crossed(self.grid, dial, self.limit, self.dropped)
            self.prune(dials[position + 1 :])
        return self.finished()

    def finished(self) -> Cells:
        dials = self.space.dials
        self.grid = with_derived(self.space, self.grid, self.space.derived)
        columns = {name: column.take() for name, column in self.grid.columns.items()}
        self.check_faults(columns)
        for dial in dials:
            if dial.options is None:
                _check_types(dial.name, columns[dial.name], dial.key.place, MIXED_FIX)
            else:
                own, names = columns[dial.name], columns[f"{dial.name}_name"].values
                columns[dial.name] = Column(own.values, own.codes, names)
        for name, expression in self.space.derived.items():
            _check_types(name, columns[name], expression.place, "make it give one type")
        return Cells(
            self.grid.count,
            {dial.name: columns[dial.name] for dial in dials},
            {name: columns[name] for name in self.space.derived},
            self.space.constants,
        )

    def pruned(self) -> tuple[tuple[str, int], ...]:
        texts = (" ".join(rule.snippet.text.split()) for rule in self.space.require)
        return tuple(zip(texts, self.taken, strict=True))

    def prune(self, later: Sequence[Dial]) -> None:
        unbound = {name for dial in later for name in names_of(dial)}
        for number, rule in list(self.waiting.items()):
            if self.space.needs(rule.reads) & unbound:
                continue
            del self.waiting[number]
            self.grid = with_derived(self.space, self.grid, rule.reads)
            verdicts = evaluated(rule, self.grid, _truth)
            if has_fault(verdicts):
                self.grid = self.grid.adding(f"require {number}", verdicts)
            fails = where(verdicts, lambda verdict: verdict is False)
            if fails.any():
                gone = self.grid.take(np.flatnonzero(fails))
                self.taken[number] = _candidates(gone, later, self.limit)
                self.dropped += gone.count
                self.grid = self.grid.take(np.flatnonzero(~fails))
            if not self.grid.count:
                took = "; ".join(f"`{text}` took {n:,}" for text, n in self.pruned() if n)
                fix = "loosen a rule, or widen the dials; a rule says which cells to keep"
                raise ConfigError(Problem(f"every cell is pruned: {took}", rule.place, fix))

    def check_faults(self, columns: Mapping[str, Column]) -> None:
        """Raise the first fault of each expression that fails in a cell that no rule pruned."""
        problems: dict[Place | None, Problem] = {}
        for cell, problem in filter(None, map(first_fault, columns.values())):
            shown = {dial.name: columns[names_of(dial)[-1]] for dial in self.space.dials}
            setting = {name: c.values[c.codes[cell]] for name, c in shown.items()}
            problems.setdefault(problem.place, in_cell(problem, setting).problems[0])
        if problems:
            raise ConfigError(*problems.values())


def names_of(dial: Dial) -> list[str]:
    return [dial.name] if dial.options is None else [dial.name, f"{dial.name}_name"]


def pieces_in(rows: Grid, dial: Dial) -> Iterable[Any]:
    """The dial's values in each row, with ranges not yet written out, or a Fault."""
    faults = Faults()
    for inputs in rows.inputs(dial.form.reads):
        try:
            yield [inputs] if isinstance(inputs, Fault) else dial.form.pieces(inputs)
        except ConfigError as error:
            yield [faults.of(error.problems[0])]


def _crossed(grid: Grid, dial: Dial, limit: int, dropped: int = 0) -> tuple[Grid, Indexes]:
    """Each row, once for each of the dial's values in it; and how many values each row had."""
    rows, groups = grid.distinct(dial.form.reads)
    lists, total = [], dropped
    for pieces, members in zip(pieces_in(rows, dial), np.bincount(groups).tolist(), strict=True):
        total += size_of(pieces) * members
        if total > limit:
            message = f"{dial.key} takes the sweep to {total:,} cells or more"
            fix = (
                "add `search: {cells: 20000}` to play only some of them; or use fewer values, "
                "prune with `require`, or raise `limits.cells`"
            )
            raise dial.key.error(f"{message}, and the limit is {limit:,}", fix)
        lists.append(written_out(pieces, dial.form.node))
    column = encoded(chain.from_iterable(lists))
    lengths = np.fromiter(map(len, lists), np.intp, len(lists))
    sizes = lengths[groups]
    # A new row's place in `column`: its group's start there, plus its place among its siblings.
    shifts = (np.cumsum(lengths) - lengths)[groups] - (np.cumsum(sizes) - sizes)
    parents = np.repeat(np.arange(grid.count), sizes)
    column = Column(column.values, column.codes[np.arange(len(parents)) + shifts[parents]])
    return with_dial(grid.take(parents), dial, column), sizes


def _candidates(grid: Grid, later: Sequence[Dial], limit: int) -> int:
    """How many cells these pruned rows would have grown into, as far as that can be known."""
    weights: NDArray[Any] = np.ones(grid.count)
    with suppress(ConfigError):
        for position, dial in enumerate(later):
            after = {name for other in later[position + 1 :] for name in other.form.reads}
            grid, groups = grid.distinct(after | dial.form.reads)
            weights = np.bincount(groups, weights)
            if after.isdisjoint(names_of(dial)):
                weights = weights * [
                    min(size_of(pieces), limit) for pieces in pieces_in(grid, dial)
                ]
            else:
                grid, sizes = _crossed(grid, dial, limit)
                weights = np.repeat(weights, sizes)
            weights = np.minimum(weights, EXACT_IN_FLOAT)
    return int(weights.sum())


def _storable(value: Any) -> Any:
    column_kind(value)
    return value + 0.0 if type(value) is float else value  # -0.0 is 0.0


def _truth(value: Any) -> bool:
    # `players == 3 or 4` and `a > 1, b > 1` are always true to Python, and never what was meant.
    if not isinstance(value, int) or value not in (0, 1):
        raise RuleError(f"a `require` rule must give True or False, not {show(value)}")
    return bool(value)


def _check_types(name: str, column: Column, place: Place, fix: str) -> None:
    examples = dict(zip(map(type, column.values), column.values, strict=True))
    kinds = {column_kind(value): value for value in examples.values()}
    if len(kinds) > 1:
        mixed = " and ".join(f"{kind} ({show(value)})" for kind, value in kinds.items())
        raise ConfigError(Problem(f"`{name}` must be of one type, but has {mixed}", place, fix))
    if len(examples) > 1 and any(float(value) != value for value in column.values):
        message = f"`{name}` mixes decimals with whole numbers too large to store beside them"
        raise ConfigError(Problem(message, place, "use whole numbers alone"))
