"""Chooses how much of a table a page can carry, and says what it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sweep.chance.stream import mix
from sweep.model.cells import Column
from sweep.runner.notes.summary import counted
from sweep.stats.bins import Floats, Ints
from sweep.stats.groups import Indexes, grouped_as_met
from sweep.table.arrays import list_lengths
from sweep.views.digits import figure, label
from sweep.views.results import Results

# A number takes up to 11 bytes in the page. These keep it small enough to mail.
MAX_FIGURES = 900_000
MAX_OUTCOMES = 100_000
MAX_CELLS = 150_000
MAX_MEASURES = 600
MAX_NUMBER = 12  # characters
# Distributions are read for more and more rows, by this factor, until the page is full.
_GROWTH = 32


@dataclass(frozen=True)
class Excerpt:
    """The `rows` and `measures` in the page, and the rows whose distributions it has.

    `nearest` has the same rows, in the order of their claim to any room that is left.
    """

    rows: Indexes
    measures: list[str]
    nearest: Indexes
    distributed: Indexes
    left_out: list[str]


def excerpt(results: Results, wanted: list[str], featured: list[int]) -> Excerpt:
    """Lesser figures go first, then cells. The `wanted` columns and first `featured` row stay."""
    left_out = []
    every = [name for name, one in results.figures.items() if one.form == "measure"]
    every = list(dict.fromkeys([*wanted, *every]))

    def size(measures: list[str]) -> int:
        return sum(3 if results.interval(name) else 1 for name in measures)

    measures = every
    if size(every) * len(results) > MAX_FIGURES or len(every) > MAX_MEASURES:
        measures = list(dict.fromkeys([*wanted, *results.headlines]))[:MAX_MEASURES]
    kept = set(measures)
    if dropped := [name for name in every if name not in kept]:
        names = ", ".join(dropped[:8]) + ", ..." * (len(dropped) > 8)
        left_out.append(f"It leaves out {counted(len(dropped), 'lesser measure')}: {names}.")

    room = max(1, min(MAX_CELLS, MAX_FIGURES // max(1, size(measures))))
    thinned: list[str] = []
    if results.config.share_played == 1:
        rows, thinned = _thinned(results, featured[0], room)
    elif len(rows := _most_played(results, featured, room)) < len(results):
        left_out.append(
            f"Its charts and table hold {len(rows):,} of the {len(results):,} cells, those with "
            "the most trials first. The answer uses all."
        )
    if thinned:
        left_out.append(
            f"Its charts and table hold {len(rows):,} of the {len(results):,} cells, at evenly "
            f"spaced values of {' and '.join(thinned)}. The answer and the dials' effects use all."
        )

    nearest = _nearest(results, rows, featured)
    distributed = _distributed(results, nearest)
    if len(distributed) < len(rows):
        left_out.append(f"It holds the distributions of {counted(len(distributed), 'cell')} only.")
    return Excerpt(rows, measures, nearest, distributed, left_out)


def plain(values: Floats) -> list[float | None]:
    """Figures as the page's JSON holds them."""
    figures: list[float | None] = np.where(np.isfinite(values), values, np.array(None)).tolist()
    return figures


def short_labels(values: Sequence[Any]) -> list[str]:
    """Labels in which a third has four digits and not sixteen, if that leaves them distinct."""
    whole = list(map(label, values))
    short = [
        figure(value) if isinstance(value, float) and len(text) > MAX_NUMBER else text
        for value, text in zip(values, whole, strict=True)
    ]
    return short if len(set(short)) == len(set(whole)) else whole


def levels(column: Column) -> Indexes:
    """A column's codes, in the order of an axis: numbers rise, and words keep their order."""
    if isinstance(column.shown[0], str):
        return np.arange(len(column.shown))
    return np.argsort(column.shown, kind="stable")


def _thinned(results: Results, anchor: int, room: int) -> tuple[Indexes, list[str]]:
    """Skipping whole values of a dial leaves a full grid, where a gap still means pruned."""
    dials = results.cells.dials
    places = {name: np.argsort(levels(dial))[dial.codes] for name, dial in dials.items()}
    strides = dict.fromkeys(dials, 1)
    _, rows = grouped_as_met([results.order], len(results))  # a cell that appears twice counts once
    while len(rows) > room:
        finest = max(dials, key=lambda name: np.ptp(places[name][rows]) / strides[name])
        strides[finest] *= 2
        rows = rows[(places[finest][rows] - places[finest][anchor]) % strides[finest] == 0]
    return rows, [name for name, stride in strides.items() if stride > 1]


def _most_played(results: Results, featured: list[int], room: int) -> Indexes:
    """A search has no grid to thin. Among equals, the cells are picked from all over the table."""
    trials, rows = np.nan_to_num(results.numbers("trials")), np.arange(len(results))
    trials[featured] = np.inf
    return np.sort(np.lexsort([mix(rows.astype(np.uint64)), -trials])[:room])


def _nearest(results: Results, rows: Indexes, featured: list[int]) -> Indexes:
    """The featured rows, then those that differ from the first of them in the fewest dials."""
    distance = np.zeros(len(results), np.int64)
    for dial in results.cells.dials.values():
        distance += dial.codes != dial.codes[featured[0]]
    distance[featured] = 0
    distance[featured[0]] = -1
    return rows[np.argsort(distance[rows], kind="stable")]


def _distributed(results: Results, nearest: Indexes) -> Indexes:
    sizes = np.zeros(0, np.int64)
    while len(sizes) < len(nearest) and sizes.sum() <= MAX_OUTCOMES:
        more = nearest[len(sizes) : max(1, len(sizes)) * _GROWTH]
        sizes = np.concatenate([sizes, _sizes(results, more)])
    return nearest[: np.searchsorted(np.cumsum(sizes), MAX_OUTCOMES, "right")]


def _sizes(results: Results, rows: Indexes) -> Ints:
    """How many values each of these distinct rows has in its distributions."""
    sizes, done, order = np.zeros(len(rows), np.int64), 0, np.argsort(rows)
    columns = [number.values for number in results.distributions]
    for batch in results.source.batches(columns, rows[order]) if columns else ():
        own, done = order[done : done + len(batch)], done + len(batch)
        for column in batch.columns:
            sizes[own] += list_lengths(column)
    return sizes
