"""Puts finished and reused rows back in cell order, and streams them to the table."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from sweep.runner.store.checkpoints import Checkpoints, rows_at
from sweep.stats.groups import Indexes

# When this much waits behind a slow cell, no later cell is started.
HELD_BYTES = 64 << 20
# Rows are passed on in pieces of at most these sizes.
PIECE_ROWS = 1 << 16
PIECE_BYTES = 32 << 20


class Rows:
    """Calls `write(first_cell, figures)` for each stretch of cells, once all before it are done."""

    def __init__(self, store: Checkpoints, write: Callable[[int, pa.Table], None]) -> None:
        self._store, self._write = store, write
        self._ready = store.finished.copy()
        self._held: list[tuple[Indexes, pa.Table, int]] = []
        self._next = 0

    @property
    def crowded(self) -> bool:
        return sum(size for _, _, size in self._held) > HELD_BYTES

    def add(self, which: Indexes, figures: pa.Table) -> None:
        """Take the rows of these cells, whose numbers rise."""
        self._held.append((which, figures, figures.nbytes))
        self._ready[which] = True

    def flush(self) -> None:
        most = min(PIECE_ROWS, max(1, PIECE_BYTES // self._store.row_bytes))
        while self._next < len(self._ready) and self._ready[self._next]:
            ahead = self._ready[self._next : self._next + most]
            stop = self._next + (len(ahead) if ahead.all() else int(ahead.argmin()))
            reused = self._next + np.flatnonzero(self._store.finished[self._next : stop])
            cells, tables = zip(*self._release(stop), *self._store.rows(reused), strict=True)
            order = np.argsort(np.concatenate(cells), kind="stable")
            self._write(self._next, rows_at(pa.concat_tables(tables), order))
            self._next = stop

    def _release(self, stop: int) -> list[tuple[Indexes, pa.Table]]:
        """Give up the held rows of the cells before `stop`."""
        released, kept = [], []
        for which, figures, size in self._held:
            if count := int(which.searchsorted(stop)):
                released.append((which[:count], figures.slice(0, count)))
                which, figures = which[count:], figures.slice(count)
            if len(which):
                kept.append((which, figures, size))
        self._held = kept
        return sorted(released, key=lambda pair: pair[0][0])
