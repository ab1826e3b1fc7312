"""Reads `search`, and gives a config that has it its cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sweep.chance.draws import Draws
from sweep.config.shapes import SearchShape, read_shape
from sweep.config.space.baselines import Baseline, read_baseline
from sweep.config.space.expand import Space
from sweep.config.space.offers import Offer
from sweep.config.sparse.domains import Domain
from sweep.config.sparse.lattice import Lattice
from sweep.config.sparse.sampling import CellSampler, Group
from sweep.config.sparse.stored import unpacked
from sweep.config.yaml.nodes import Node, Pairs, Problems, Text
from sweep.errors import ConfigError, Problem
from sweep.model.cells import Cells
from sweep.model.pairs import Baselines
from sweep.stats.bins import Ints

# Until a search has run, a config is checked, compiled and timed on this many of its cells.
SAMPLED_CELLS = 1024


@dataclass(frozen=True)
class CellSource:
    """Makes the cells that a search asks for. `groups` holds the work of finding its first ones."""

    lattice: Lattice
    baseline: Baseline | None
    groups: dict[object, Group] = field(default_factory=dict)

    def cells(self, points: Ints) -> tuple[Cells, Baselines | None]:
        """Raises ConfigError."""
        cells = self.lattice.cells(points)
        return self.baseline.of(cells) if self.baseline else (cells, None)


@dataclass(frozen=True)
class GridSearch:
    """At most `budget` cells of a `grid` of that many, which is an estimate unless `counted`.

    With a `source`, the cells are yet to be chosen, and the config's own are only a sample.
    """

    budget: int
    grid: int
    counted: bool
    space: Space
    source: CellSource | None = None


def read_budget(node: Node | None, problems: Problems) -> int | None:
    """The most cells to play, if the config has `search`."""
    if node is None or node.null:
        return None
    if isinstance(node, Text):
        node = Pairs(node.span, ((Text(node.span, "cells"), node),))
    try:
        return read_shape(SearchShape, node, problems).cells
    except ValueError:  # its one key is at fault, which has been noted
        raise problems.error() from None


def searched_cells(
    space: Space,
    budget: int,
    seed: int,
    steered: bool,
    baseline: Node | None,
    stored: Mapping[str, Any] | None,
    problems: Problems,
) -> tuple[Cells, Baselines | None, GridSearch]:
    """The `stored` cells; or a sample, for a search that is to be `steered`; or the draw itself."""
    if stored is not None and baseline is None:
        cells, grid, counted = unpacked(stored, space, budget)
        return cells, None, GridSearch(budget, grid, counted, space)
    lattice = Lattice(space)
    known = {name: _values(lattice.domains[number]) for name, number in lattice.numbers.items()}
    source = CellSource(lattice, read_baseline(baseline, space, known, problems))
    if source.baseline:
        domains = ((name, lattice.domains[n].values) for name, n in lattice.numbers.items())
        source.baseline.check({n: Offer(v if isinstance(v, tuple) else [v]) for n, v in domains})
    if stored is not None:
        cells, grid, counted = unpacked(stored, space, budget)
        cells, baselines = source.baseline.of(cells) if source.baseline else (cells, None)
        return cells, baselines, GridSearch(budget, grid, counted, space)
    sampler = CellSampler(lattice, Draws(seed, "cells"), groups=source.groups)
    if not sampler.count:
        raise _all_pruned(space, sampler.counted)
    wanted = SAMPLED_CELLS if steered else budget
    points = sampler.distinct(wanted)
    grid = max(sampler.count, len(points)) if len(points) == wanted else len(points)
    search = GridSearch(budget, grid, sampler.counted, space, source if steered else None)
    return *source.cells(points[lattice.in_cell_order(points)]), search


def _values(domain: Domain) -> tuple[Any, ...]:
    return domain.values if isinstance(domain.values, tuple) else (domain.values[0],)


def _all_pruned(space: Space, surely: bool) -> ConfigError:
    message = "every cell is pruned" if surely else "no cell that passes `require` could be found"
    fix = "loosen a rule, or widen the dials; a rule says which cells to keep"
    if not surely:
        fix += ". To tie a dial to the others, make it `derived`, or give it a range that uses them"
    place = space.require[0].place if space.require else space.dials[-1].key.place
    return ConfigError(Problem(message, place, fix))
