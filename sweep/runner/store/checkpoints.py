"""Keeps work as it arrives, and finds what an earlier run kept.

A run appends its finished rows to a `.rows` journal, and their tallies to a `.tallies` one, from
which a run with more trials carries on. It keeps a `.part` for each batch that is under way.
A Python model's work stands only while the data that its `.files` lists is unchanged.
A file's name begins with the sweep's fingerprint, and then the `trials` that it serves, or `any`.
"""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.model.fingerprints import Fingerprints, Versions, file_digest
from sweep.runner.schedule.batch import Batch
from sweep.runner.schedule.plan import Store
from sweep.runner.schedule.row_order import rows_at
from sweep.runner.store.entries import CellNames, EntryIndex, unpacked
from sweep.runner.store.fingerprint import fingerprint, identities
from sweep.runner.store.journal import Journal
from sweep.runner.store.lock import LOCK
from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes
from sweep.table.tally import Tallies
from sweep.table.write import disk_errors

# Beside what it can use, a run keeps this much of the latest other work, in case an edit is undone.
SPARE_FILES = 32  # of each kind
SPARE_BYTES = 256 << 20
# A run keeps the tallies of its finished cells until they fill this.
TALLY_BYTES = 128 << 20

_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)


class Checkpoints(Store):
    """One table's checkpoints, in a folder that the caller has locked."""

    def __init__(
        self,
        folder: Path,
        config: Config,
        fresh: bool,
        note: Callable[[str], None],
        read: Fingerprints | None = None,
    ) -> None:
        """`read` is given the files that a Python model reads, in earlier work and in new."""
        self._folder, self._note, self._fingerprint = folder, note, fingerprint(config)
        self._any_trials = f"{self._fingerprint}-any"
        self._run = f"{time.time_ns():020}"
        self._old_parts: set[Path] = set()
        self._tally_bytes = 0
        self._serve(config)
        self._read_files = Fingerprints() if read is None else read
        with disk_errors(folder):
            if not config.model.hermetic:
                self._check_files(fresh)
            if fresh:
                self._prune(set())
            else:
                self._find_earlier()

    def _serve(self, config: Config) -> None:
        """Begin on this config's cells and trials, with nothing found as yet."""
        self._config, self._names = config, CellNames(identities(config))
        self._these_trials = f"{self._fingerprint}-{config.trials}"
        self._rows, self._tallies = EntryIndex(len(config.cells)), EntryIndex(len(config.cells))
        self._done = np.zeros(len(config.cells), np.int64)  # the trials in each cell's tallies
        self._opened: tuple[int, Tallies] | None = None

    def _find_earlier(self) -> None:
        # Finished cells' tallies count as spare, which bounds them over any number of runs.
        self._prune(self._index_rows() | self._index_tallies(".part"))
        for path in self._index_tallies(".tallies"):
            path.touch()

    def finished(self, cells: Indexes) -> Mask:
        return self._rows.has(cells)

    def rows(self, cells: Indexes) -> Iterator[tuple[Indexes, pa.Table]]:
        for group in self._rows.groups(cells):
            content = pa.py_buffer(self._rows.content(group[0]))
            figures = pa.ipc.open_stream(content, options=_READING).read_all()
            yield group, rows_at(figures, self._rows.position_of[group])

    def begun(self, cells: Indexes) -> Iterator[tuple[Indexes, int]]:
        return ((group, int(self._done[group[0]])) for group in self._tallies.groups(cells))

    def tallies(self, cells: Indexes) -> Tallies:
        entry = int(self._tallies.entry_of[cells[0]])
        if self._opened is None or self._opened[0] != entry:
            content = bytes(self._tallies.content(cells[0]))
            self._opened = entry, Tallies.from_bytes(self._config.model.tallied, content)
        return self._opened[1].take(self._tallies.position_of[cells].astype(np.intp))

    def save_read(self, versions: Versions) -> None:
        if versions and self._read_files.add(versions):
            self._save_files()

    def save_solved(self, cells: Indexes, figures: pa.Table) -> None:
        self._save_rows(self._any_trials, cells, figures)

    def save_sampled(self, batch: Batch, figures: pa.Table) -> None:
        self._save_rows(self._these_trials, batch.which, figures)
        if self._config.model.reusable and self._tally_bytes < TALLY_BYTES:
            entry = self._packed(batch)
            self._tally_bytes += len(entry)
            if self._tally_bytes <= TALLY_BYTES:
                self._journal(self._any_trials, self._run, ".tallies").append(entry)

    def save_unfinished(self, batch: Batch) -> None:
        self._journal(self._any_trials, batch.name, ".part").rewrite([self._packed(batch)])

    def drop_unfinished(self, batch: Batch) -> None:
        with disk_errors(self._folder):
            self._journal(self._any_trials, batch.name, ".part").path.unlink(missing_ok=True)

    def finish(self) -> None:
        """The table is written: drop what served only to resume."""
        with disk_errors(self._folder):
            for path in self._old_parts:
                path.unlink(missing_ok=True)
            if not self._config.model.reusable:
                self._forget()

    def _check_files(self, fresh: bool) -> None:
        paths = self._config.model.named_files(self._config.cells.constants)
        self._named = {path: file_digest(path) for path in paths}
        found = next(self._read([self._any_trials], ".files"), None)
        read, named = json.loads(found[2]) if found else ({}, None)
        if fresh or named != self._named or Fingerprints(read).edited():
            self._forget()
        else:
            self._read_files.add(read.items())
        self._save_files()

    def _save_files(self) -> None:
        entry = json.dumps([self._read_files, self._named]).encode()
        self._journal(self._any_trials, "read", ".files").rewrite([entry])

    def _forget(self) -> None:
        for path in self._folder.glob(f"{self._fingerprint}-*"):
            path.unlink()

    def _journal(self, label: str, name: str, suffix: str) -> Journal:
        return Journal(self._folder / f"{label}-{name}{suffix}", label)

    def _packed(self, batch: Batch) -> bytes:
        return self._names.packed(batch.which, batch.done, batch.tallies.to_bytes())

    def _save_rows(self, label: str, cells: Indexes, figures: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, figures.schema, options=_WRITING) as stream:
            stream.write_table(figures)
        entry = self._names.packed(cells, figures.nbytes, sink.getvalue())
        self._journal(label, self._run, ".rows").append(entry)

    def _index_rows(self) -> set[Path]:
        """Find each cell's latest row. Gives the files that hold some."""
        used = set()
        for journal, offset, entry in self._entries(".rows"):
            names, size, _ = unpacked(entry)
            positions, which = self._names.find(names)
            if (new := ~self._rows.has(which)).any():
                self._rows.add(journal, offset, positions[new], which[new])
                self.row_bytes = max(self.row_bytes, size // len(names))
                used.add(journal.path)
        return used

    def _index_tallies(self, suffix: str) -> set[Path]:
        """Find the most trials that each cell can carry on from. Gives the files that hold some."""
        used = set()
        for journal, offset, entry in self._entries(suffix):
            names, done, _ = unpacked(entry)
            positions, which = self._names.find(names)
            if done > self._config.trials or not len(which):
                continue
            if suffix == ".part":
                self._old_parts.add(journal.path)
            if (more := self._done[which] < done).any():
                self._tallies.add(journal, offset, positions[more], which[more])
                self._done[which[more]] = done
                used.add(journal.path)
        return used

    def _entries(self, suffix: str) -> Iterator[tuple[Journal, int, bytes]]:
        """The sound entries of such files that suit this sweep, the latest file first."""
        return self._read((self._these_trials, self._any_trials), suffix)

    def _read(self, labels: Iterable[str], suffix: str) -> Iterator[tuple[Journal, int, bytes]]:
        for label in labels:
            for path in sorted(self._folder.glob(f"{label}-*{suffix}"), reverse=True):
                journal = Journal(path, label)
                if not all(entry for _, entry in journal.entries()):
                    self._note(f"dropped a damaged checkpoint from {path}; that work is done again")
                    journal.rewrite(entry for _, entry in journal.entries() if entry)
                yield from ((journal, at, entry) for at, entry in journal.entries() if entry)

    def _prune(self, used: set[Path]) -> None:
        for path in used:
            path.touch()
        spare = [(path.stat(), path) for path in self._folder.iterdir() if path not in used]
        files: Counter[str] = Counter()
        size = 0
        for facts, path in sorted(spare, key=lambda pair: -pair[0].st_mtime):
            if path.name != LOCK:
                files[path.suffix] += 1
                size += facts.st_size
                if files[path.suffix] > SPARE_FILES or size > SPARE_BYTES:
                    path.unlink()
