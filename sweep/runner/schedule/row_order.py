"""Puts new and reused rows back in cell order."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sweep.runner.schedule.plan import Store
from sweep.stats.groups import Indexes
from sweep.table import arrays

# When this much waits behind a slow cell, no later cell is started.
HELD_BYTES = 64 << 20
# Rows are passed on in pieces of at most these sizes.
PIECE_ROWS = 1 << 16
PIECE_BYTES = 32 << 20


class Rows:
    """Holds each row until all before it are done. The store has no rows for `missing`."""

    def __init__(self, cells: Indexes, store: Store) -> None:
        self._cells, self._store, self._stored = cells, store, store.finished(cells)
        self.missing = cells[~self._stored]
        self._done = self._stored.copy()
        self._held: list[tuple[Indexes, pa.Table, int]] = []
        self._next = 0

    @property
    def full(self) -> bool:
        return sum(size for _, _, size in self._held) > HELD_BYTES

    def add(self, which: Indexes, figures: pa.Table) -> None:
        """Take the rows of these cells, whose numbers rise."""
        self._held.append((which, figures, figures.nbytes))
        self._done[self._cells.searchsorted(which)] = True

    def ready(self) -> Iterator[tuple[Indexes, pa.Table]]:
        """The next cells and their figures, as far as the first cell that isn't done."""
        most = min(PIECE_ROWS, max(1, PIECE_BYTES // self._store.row_bytes))
        while self._next < len(self._done) and self._done[self._next]:
            ahead = self._done[self._next : self._next + most]
            piece = slice(self._next, self._next + int(np.append(ahead, False).argmin()))
            cells, self._next = self._cells[piece], piece.stop
            parts = *self._release(cells[-1]), *self._store.rows(cells[self._stored[piece]])
            yield cells, in_cell_order(parts)

    def _release(self, last: int) -> list[tuple[Indexes, pa.Table]]:
        """Give up the held rows of the cells up to `last`."""
        released, kept = [], []
        for which, figures, size in self._held:
            if count := int(which.searchsorted(last, "right")):
                released.append((which[:count], figures.slice(0, count)))
                which, figures = which[count:], figures.slice(count)
            if len(which):
                kept.append((which, figures, size))
        self._held = kept
        return sorted(released, key=lambda pair: pair[0][0])


def in_cell_order(parts: Iterable[tuple[Indexes, pa.Table]]) -> pa.Table:
    """One table, from groups of cells and their rows."""
    groups, tables = zip(*parts, strict=True)
    return rows_at(pa.concat_tables(tables), np.argsort(np.concatenate(groups), kind="stable"))


def rows_at(table: pa.Table, positions: NDArray[np.integer]) -> pa.Table:
    """Those rows, in that order."""
    if len(positions) and (np.diff(positions) == 1).all():
        return table.slice(int(positions[0]), len(positions))
    return table.take(arrays.numbers(positions))
