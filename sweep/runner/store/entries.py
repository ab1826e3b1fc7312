"""What a checkpoint's entries hold, and which entry has each cell."""

import struct
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sweep.errors import SweepError
from sweep.runner.store.fingerprint import Identities
from sweep.runner.store.journal import Journal
from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes

# An entry holds these two counts, then its cells' identities, then Arrow figures or tallies.
# The counts are of its cells, and of its figures' bytes or its tallies' trials.
_COUNTS = struct.Struct("<QQ")


class CellNames:
    """Turns a sweep's cells into the identities that entries know them by, and back."""

    def __init__(self, identities: Identities) -> None:
        self._identities = identities

    def packed(self, which: Indexes, count: int, content: bytes) -> bytes:
        names = self._identities[which].astype("<u8").tobytes()
        return b"".join([_COUNTS.pack(len(which), count), names, content])

    def find(self, names: Identities) -> tuple[Indexes, Indexes]:
        """The positions of those identities that are this sweep's, and their cells."""
        order, firsts = self._sorted
        cells = order[np.minimum(np.searchsorted(firsts, names[:, 0]), len(order) - 1)]
        positions = np.flatnonzero((self._identities[cells] == names).all(axis=1))
        return positions, cells[positions]

    @cached_property
    def _sorted(self) -> tuple[Indexes, NDArray[np.uint64]]:
        order = np.argsort(self._identities[:, 0])
        return order, self._identities[order, 0]


class EntryIndex:
    """For each cell, the entry that has it and its position there. Contents stay on disk."""

    def __init__(self, cells: int) -> None:
        self._places: list[tuple[Journal, int]] = []
        self.entry_of = np.full(cells, -1, np.int32)
        self.position_of = np.zeros(cells, np.int32)

    def add(self, journal: Journal, offset: int, positions: Indexes, which: Indexes) -> None:
        self.entry_of[which], self.position_of[which] = len(self._places), positions
        self._places.append((journal, offset))

    def has(self, cells: Indexes) -> Mask:
        return self.entry_of[cells] >= 0

    def groups(self, cells: Indexes) -> Iterator[Indexes]:
        """Those of these cells that it has, by entry."""
        cells = cells[self.has(cells)]
        which = cells[np.argsort(self.entry_of[cells], kind="stable")]
        starts = np.unique(self.entry_of[which], return_index=True)[1]
        return iter(np.split(which, starts)[1:])

    def content(self, cell: int) -> memoryview:
        """That of the entry that has this cell."""
        journal, offset = self._places[self.entry_of[cell]]
        _, entry = next(journal.entries(offset), (0, None))
        if entry is None:
            raise SweepError("a checkpoint changed while this run was using it; run it again")
        return unpacked(entry)[2]


def unpacked(entry: bytes) -> tuple[Identities, int, memoryview]:
    cells, count = _COUNTS.unpack_from(entry)
    names = np.frombuffer(entry, "<u8", 2 * cells, _COUNTS.size).reshape(-1, 2)
    return names, count, memoryview(entry)[_COUNTS.size + names.nbytes :]
