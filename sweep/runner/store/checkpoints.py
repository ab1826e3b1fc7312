"""Keeps work as it arrives, and finds what an earlier run kept.

A run appends its finished rows to one `.rows` journal, and keeps a `.part` for each batch that is
under way. Their names begin with the sweep's fingerprint, and they know a cell by its identity.
"""

import struct
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sweep.config.config import Config
from sweep.errors import SweepError
from sweep.runner.schedule.batch import Batch
from sweep.runner.schedule.plan import Store
from sweep.runner.schedule.rows import rows_at
from sweep.runner.store.fingerprint import Identities, fingerprint, identities
from sweep.runner.store.journal import Journal
from sweep.runner.store.lock import LOCK
from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes
from sweep.table.tally import Tallies
from sweep.table.write import disk_errors

# Beside what it can use, a run keeps this much of the latest other work, in case an edit is undone.
SPARE_FILES = 32
SPARE_BYTES = 256 << 20

# An entry holds these two counts, then its cells' identities, then Arrow figures or tallies.
# The counts are of its cells, and of its figures' bytes or its tallies' trials.
_COUNTS = struct.Struct("<QQ")
_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)


class Checkpoints(Store):
    """One table's checkpoints, in a folder that the caller has locked."""

    def __init__(
        self, folder: Path, config: Config, fresh: bool, note: Callable[[str], None]
    ) -> None:
        self._folder, self._config, self._note = folder, config, note
        self._label = fingerprint(config)
        self._identities = identities(config.cells)
        self._journal = self._named(f"{time.time_ns():020}", ".rows")
        self._entries: list[tuple[Journal, int]] = []
        self._entry_of = np.full(len(config.cells), -1, np.int32)
        self._row_of = np.zeros(len(config.cells), np.int32)
        self._unfinished: list[Batch] = []
        with disk_errors(folder):
            if fresh:
                self.forget_unless_hermetic()
            self._prune(set() if fresh else self._load())

    def finished(self, cells: Indexes) -> Mask:
        return self._entry_of[cells] >= 0

    def unfinished(self, cells: Indexes) -> list[Batch]:
        batches, self._unfinished = self._unfinished, []
        return batches

    def rows(self, cells: Indexes) -> Iterator[tuple[Indexes, pa.Table]]:
        which = cells[np.argsort(self._entry_of[cells], kind="stable")]
        numbers, starts = np.unique(self._entry_of[which], return_index=True)
        for number, group in zip(numbers.tolist(), np.split(which, starts[1:]), strict=False):
            journal, offset = self._entries[number]
            _, entry = next(journal.entries(offset), (0, None))
            if entry is None:
                raise SweepError("a checkpoint changed while this run was using it; run it again")
            content = pa.py_buffer(_unpacked(entry)[2])
            figures = pa.ipc.open_stream(content, options=_READING).read_all()
            yield group, rows_at(figures, self._row_of[group])

    def save_finished(self, cells: Indexes, figures: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, figures.schema, options=_WRITING) as stream:
            stream.write_table(figures)
        self._journal.append(self._packed(cells, figures.nbytes, sink.getvalue()))

    def save_unfinished(self, batch: Batch) -> None:
        if batch.done:
            which, tallies = batch.part(~batch.failed())
            entry = self._packed(which, batch.done, tallies.to_bytes())
            self._named(batch.name, ".part").rewrite([entry])

    def drop_unfinished(self, batch: Batch) -> None:
        with disk_errors(self._folder):
            self._named(batch.name, ".part").path.unlink(missing_ok=True)

    def forget_unless_hermetic(self) -> None:
        """A Python model may read files that we can't see, so its work serves only to resume."""
        if not self._config.model.hermetic:
            with disk_errors(self._folder):
                for path in self._folder.glob(f"{self._label}-*"):
                    path.unlink()

    def _named(self, name: str, suffix: str) -> Journal:
        return Journal(self._folder / f"{self._label}-{name}{suffix}", self._label)

    def _packed(self, which: Indexes, count: int, content: bytes) -> bytes:
        names = self._identities[which].astype("<u8").tobytes()
        return b"".join([_COUNTS.pack(len(which), count), names, content])

    def _load(self) -> set[Path]:
        """Find all the work that suits this sweep. Gives the files that hold some."""
        used, claimed = set(), np.zeros(len(self._identities), np.bool_)
        for suffix in (".rows", ".part"):
            for path in sorted(self._folder.glob(f"{self._label}-*{suffix}"), reverse=True):
                for offset, entry in self._sound_entries(Journal(path, self._label)):
                    names, count, content = _unpacked(entry)
                    rows, which = self._find(names)
                    rows, which = rows[~claimed[which]], which[~claimed[which]]
                    if not len(which):
                        continue
                    claimed[which] = True
                    used.add(path)
                    if suffix == ".rows":
                        self._entry_of[which], self._row_of[which] = len(self._entries), rows
                        self._entries.append((Journal(path, self._label), offset))
                        self.row_bytes = max(self.row_bytes, count // len(names))
                    else:
                        series = self._config.model.series
                        tallies = Tallies.from_bytes(series, bytes(content)).take(rows)
                        name = path.stem.partition("-")[2]
                        self._unfinished.append(Batch(which, tallies, count, name))
        return used

    def _sound_entries(self, journal: Journal) -> Iterator[tuple[int, bytes]]:
        if not all(entry for _, entry in journal.entries()):
            self._note(f"dropped a damaged checkpoint from {journal.path}; that work is done again")
            journal.rewrite(entry for _, entry in journal.entries() if entry)
        return ((offset, entry) for offset, entry in journal.entries() if entry)

    @cached_property
    def _index(self) -> tuple[Indexes, NDArray[np.uint64]]:
        order = np.argsort(self._identities[:, 0])
        return order, self._identities[order, 0]

    def _find(self, names: Identities) -> tuple[Indexes, Indexes]:
        """The positions of those identities that are this sweep's, and their cells, rising."""
        order, firsts = self._index
        cells = order[np.minimum(np.searchsorted(firsts, names[:, 0]), len(order) - 1)]
        rows = np.flatnonzero((self._identities[cells] == names).all(axis=1))
        rows = rows[np.argsort(cells[rows])]
        return rows, cells[rows]

    def _prune(self, used: set[Path]) -> None:
        for path in used:
            path.touch()
        spare = [(path.stat(), path) for path in self._folder.iterdir() if path not in used]
        files = size = 0
        for facts, path in sorted(spare, key=lambda pair: -pair[0].st_mtime):
            if path.name != LOCK:
                files, size = files + 1, size + facts.st_size
                if files > SPARE_FILES or size > SPARE_BYTES:
                    path.unlink()


def _unpacked(entry: bytes) -> tuple[Identities, int, memoryview]:
    cells, count = _COUNTS.unpack_from(entry)
    names = np.frombuffer(entry, "<u8", 2 * cells, _COUNTS.size).reshape(-1, 2)
    return names, count, memoryview(entry)[_COUNTS.size + names.nbytes :]
