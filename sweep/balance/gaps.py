"""The targets as one list of edges: for each cell and band, and where it has them, each key."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sweep.balance.knobs import Knob
from sweep.config.config import Config
from sweep.model.records import Series
from sweep.stats.bins import Floats, Ints
from sweep.stats.intervals import Z
from sweep.targets.bands import EDGE, Band, z_among
from sweep.views.keyed_rows import entries
from sweep.views.rank.row_bands import bands_of
from sweep.views.results import Results

# A figure is brought this many standard errors further in than its verdict needs, to stay there.
SPARE = 2.5
# The share of a band's room that a margin may take.
MOST_ROOM = 0.9

Row = tuple[str, int]  # a table, and a position in it


class Edge(NamedTuple):
    """One figure, which must stay below a ceiling (`side` 1) or above a floor (-1)."""

    band: int
    side: int
    cell: int
    key: str | None
    figure: str


class Measured(NamedTuple):
    """For each edge: its figure and interval, and on the scale of a miss, the rest.

    `gap` is how far the figure lies beyond the edge, and `room` how far in the middle is.
    """

    value: Floats
    low: Floats
    high: Floats
    gap: Floats
    error: Floats
    room: Floats


def wanted_bands(results: Results) -> list[Band]:
    config = results.config
    assert config.targets
    return [b for b in bands_of(results, config.targets, config.cells)[0] if not b.want.sense]


class TargetEdges:
    """`owners` has, for each, the row of a sheet whose own figure it bounds, if there is one."""

    def __init__(self, first: Results, knobs: Sequence[Knob]) -> None:
        found = dict(_measures(first))
        self.edges = [edge for edge, numbers in found.items() if not np.isnan(numbers[0])]
        rows: dict[str, dict[str | None, Row]] = {}
        for figure in {edge.figure for edge in self.edges}:
            keys = {edge.key for edge in self.edges if edge.figure == figure and edge.key}
            rows[figure] = _rows_by_key(first.config, knobs, keys)
        self.owners = [rows[edge.figure].get(edge.key) for edge in self.edges]
        # `X_lowest` has an interval that holds for all of its keys at once.
        counts = Counter(edge[:3] for edge in self.edges)
        self.z = np.array([z_among(counts[edge[:3]]) for edge in self.edges])

    def measured(self, results: Results) -> Measured:
        found, absent = dict(_measures(results)), (np.nan,) * len(Measured._fields)
        rows = [found.get(edge, absent) for edge in self.edges]
        return Measured(*np.array(rows).reshape(-1, len(absent)).T)


class Gauge:
    """Says how far each figure is from safety: from meeting its band on any seed, at `trials`."""

    def __init__(self, edges: TargetEdges, start: Results, trials: Floats) -> None:
        """`trials` are each cell's. A gap beyond `fault` lies outside the band itself."""
        self.edges, self.trials = edges, trials
        found, error = self._errors(start)
        with np.errstate(divide="ignore", invalid="ignore"):
            room = found.room / error
        # Some figures may have too few trials for any verdict but `unsure`.
        self.sure = ~(edges.z >= MOST_ROOM * room)
        margins = np.fmin(edges.z + SPARE, MOST_ROOM * room), np.fmin(SPARE, room / 2)
        self.margin = np.where(self.sure, *margins)
        self.error, self.noise = (np.nan_to_num(e, posinf=1e9) for e in (error, found.error))
        self.fault = self.margin * self.error + np.where(self.sure, 1, edges.z) * self.noise

    def odds(self, gaps: Floats) -> Floats:
        """The chance that a run gives each figure the verdict `meets`."""
        inside = (self.margin - self.edges.z) * self.error - gaps + EDGE
        return np.array(list(map(NormalDist().cdf, inside / np.fmax(self.error, EDGE / 10))))

    def gaps(self, results: Results | None) -> Floats | None:
        """Positive where a figure isn't safe. None for a sheet with which a cell fails."""
        if results is None or results.failures:
            return None
        found, error = self._errors(results)
        gaps = found.gap + self.margin * np.nan_to_num(error, posinf=0)
        # A card that is no longer played at all has not been mended.
        return np.where(np.isnan(gaps), 1.0 * self.sure, gaps)

    def _errors(self, results: Results) -> tuple[Measured, Floats]:
        found = self.edges.measured(results)
        scale = np.nan_to_num(np.sqrt(results.numbers("trials") / self.trials), nan=1)
        return found, found.error * scale[[edge.cell for edge in self.edges.edges]]


def _measures(results: Results) -> Iterator[tuple[Edge, tuple[float, ...]]]:
    for number, band in enumerate(wanted_bands(results)):
        want = band.want
        for side, bound, edges in ((-1, want.low, band.floor), (1, want.high, band.ceiling)):
            if bound is None:
                continue
            keys: Sequence[str | None] = [None] * len(results)
            cell: Ints = np.arange(len(results))
            name, value, low, high = want.column, band.value, band.low, band.high
            room = (band.ceiling - band.floor) / 2
            if series := _spanned(results.config, want.column, side):
                name, keys, cell, (value, low, high) = _by_key(results, series)
                middle = np.median(value) if len(value) else 0
                room = np.where(np.isfinite(room), room, abs(edges - middle))[cell]
            edge = edges[cell]
            scale = band.scaled(np.ones(len(edge)), edge)
            error = np.nan_to_num(high - value if side > 0 else value - low, nan=np.inf) / Z
            scaled = (side * (value - edge) * scale, error * scale, room * scale)
            for at, key, *numbers in zip(cell, keys, value, low, high, *scaled, strict=True):
                yield Edge(number, side, int(at), key, name), tuple(numbers)


def _spanned(config: Config, column: str, side: int) -> Series | None:
    """The record of which this edge holds for every key, as a floor under `X_lowest` does."""
    end = "highest" if side > 0 else "lowest"
    return next((s for s in config.model.series if s.per and column == f"{s.name}_{end}"), None)


def _by_key(results: Results, series: Series) -> tuple[str, list[str], Ints, list[Floats]]:
    figure = list(series.fields.values())[1]
    names = [figure.name, *(figure.interval or ())]
    [batch] = results.source.read([series.name]).combine_chunks().to_batches()
    found = entries(batch, [series], names)
    keys = [found.keys[code] for code in found.code.tolist()]
    return figure.name, keys, found.row, [found.columns[name] for name in names]


def _rows_by_key(config: Config, knobs: Sequence[Knob], keys: set[str]) -> dict[str | None, Row]:
    """The rows that a record's keys name: by a column of theirs, or by position."""
    found: dict[str | None, Row] = {}
    for name in dict.fromkeys(knob.spot.table for knob in knobs):
        table = config.tables[name]
        columns = [[row.get(column) for row in table.rows] for column in table.columns]
        columns.sort(key=lambda way: way != list(table.value))  # the key first
        ways = ([*map(str, way)] for way in (*columns, range(len(table.rows))))
        distinct = (way for way in ways if len(set(way)) == len(way))
        names = max(distinct, key=lambda way: len(keys & {*way}))
        # Turns and seats are numbers too, and may well be among a table's.
        shared = len(keys & {*names})
        if not all(map(str.isdigit, keys)) or 2 * shared > max(len(keys), len(names)):
            spots = (knob.spot for knob in knobs if knob.spot.table == name)
            found = {names[spot.row]: (name, spot.row) for spot in spots} | found
    return found
