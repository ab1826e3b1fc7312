"""Writes a table so that it appears whole or not at all, and no other table is lost."""

import errno
import glob
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from sweep import disk
from sweep.config.config import Config
from sweep.errors import SweepError, UsageError, printable
from sweep.model.fingerprints import Fingerprints
from sweep.table import checksums
from sweep.table.history import HISTORY, kept_name
from sweep.table.provenance import provenance, recipe
from sweep.table.read import ATTRS_KEY, TYPES, TYPES_KEY, PathLike, open_table
from sweep.table.schema import settings, table_schema
from sweep.table.source import RowSource

# Rows wait in memory until they fill a row group, by either measure.
GROUP_ROWS = 1 << 17
GROUP_BYTES = 1 << 25

_FIXES = {
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space",
    errno.EACCES: "allow writing there, and close any program that has the table open",
}


class TableWriter:
    """A context in which to write every cell's figures, in order.

    The table takes its name on a clean exit. `moved_to` then says where the file that had the
    name was kept, if it was anything but a table of this same config and these same rows.
    """

    def __init__(self, path: PathLike, config: Config, read: Fingerprints | None = None) -> None:
        self.path, self.config, self._read = Path(path), config, read
        self.moved_to: Path | None = None
        self._target = Path(os.path.realpath(path)) if os.path.islink(path) else self.path
        self._settings = settings(config)
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = self._written = self._received = 0
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        self._metadata = provenance(self.config)
        self._schema = table_schema(self.config)
        with disk_errors(self.path), ExitStack() as undo:
            self.check_place()
            self._partial = self._new_partial()
            undo.callback(_quietly, self._partial.unlink)
            self._file = open(self._partial, "x+b")
            undo.callback(_quietly, self._file.close)
            self._parquet = pq.ParquetWriter(
                self._file,
                self._schema,
                compression="zstd",
                store_schema=False,
                write_page_checksum=True,
            )
            undo.callback(_quietly, self._parquet.close)
            self._file.flush()  # a disk that is already full shows now
            self._undo = undo.pop_all()
        return self

    def write(self, first_cell: int, figures: pa.Table) -> None:
        """Add the rows of the next cells."""
        assert first_cell == self._received, "rows must come in cell order"
        self._waiting.append(figures)
        self._received += figures.num_rows
        self._waiting_bytes += figures.nbytes
        if self._received - self._written >= GROUP_ROWS or self._waiting_bytes >= GROUP_BYTES:
            with disk_errors(self.path):
                self._flush()

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._undo, disk_errors(self.path):
            if failure is None:
                self._finish()

    def check_place(self) -> None:
        """Raises if the table could not take its name."""
        target = self._target
        if target.exists() and not target.is_file():
            raise UsageError(
                printable(f"{self.path} is not a file; name one, such as results/NAME.parquet")
            )
        if disk.is_among(target, self.config.files):
            raise UsageError(printable(f"the config reads {self.path}; write to another file"))
        target.parent.mkdir(parents=True, exist_ok=True)
        self._check_history(self._replaces_another)

    def _check_history(self, needed: Callable[[], bool] = lambda: True) -> None:
        history = self._target.parent / HISTORY
        usable = not history.exists() or (history.is_dir() and os.access(history, os.W_OK))
        if not usable and needed():
            raise SweepError(
                printable(f"can't keep the earlier {self.path}: {history} is no writable folder")
            )

    def _new_partial(self) -> Path:
        """A name to write under, once what killed runs left behind is cleared away."""
        folder, name, tag = self._target.parent, self._target.name, os.urandom(4).hex()
        for stale in folder.glob(f".{glob.escape(name)}.{'?' * len(tag)}.partial"):
            _quietly(stale.unlink)
        return folder / f".{name}.{tag}.partial"

    def _flush(self) -> None:
        cells = slice(self._written, self._received)
        if self._received > self._written:
            columns = [rows(cells) for rows in self._settings.values()]
            columns += pa.concat_tables(self._waiting).columns
            self._parquet.write_table(pa.Table.from_arrays(columns, schema=self._schema))
        self._waiting, self._waiting_bytes, self._written = [], 0, self._received

    def _finish(self) -> None:
        assert self._received == len(self.config.cells), "every cell must have its row"
        self._flush()
        if self._read and (files := self._read.by_name(Path(self.config.file).parent)):
            self._metadata["data_files"] = files
        # Escapes would take a large sheet past the size of footer that pyarrow reads.
        attrs = json.dumps({"sweep": self._metadata}, ensure_ascii=False)
        self._parquet.add_key_value_metadata(
            {ATTRS_KEY: attrs.encode(errors="backslashreplace"), TYPES_KEY: TYPES}
        )
        self._parquet.close()
        checksums.add(self._file)
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()
        kept = None
        if self._replaces_another(self._partial):
            self._check_history()
            kept = _keep(self._target)
        try:
            disk.replace(self._partial, self._target)
        except OSError:
            if kept:
                _quietly(kept.unlink)
            raise
        self.moved_to = kept
        _sync(self._target.parent)

    def _replaces_another(self, finished: Path | None = None) -> bool:
        """Whether to keep the file in place: it is anything but a sound table of this config.

        It must also have the rows of the `finished` table: a Python model can read files.
        """
        try:
            with open_table(self._target) as old:
                if not recipe(self.config).items() <= old.metadata.items():
                    return True
                if finished is None:
                    return False
                with open_table(finished) as new:
                    return not same_rows(old, new)
        except UsageError:
            return self._target.exists()


@contextmanager
def disk_errors(place: Path) -> Iterator[None]:
    """Put a failure of the disk in the user's terms."""
    try:
        yield
    except OSError as error:
        reason = error.strerror or str(error)
        if isinstance(error, (FileExistsError, NotADirectoryError)):
            reason = "a file stands where a folder is needed"
        fix = _FIXES.get(error.errno or 0, "mend that")
        message = f"can't write {place}: {reason}; {fix}, or choose another `--out`"
        raise SweepError(printable(message)) from None


def same_rows(one: RowSource, other: RowSource) -> bool:
    """Compares a batch at a time. The two need not be cut into batches at the same rows."""
    if len(one) != len(other) or not one.schema.equals(other.schema):
        return False
    theirs, spare = other.batches(other.schema.names), None
    for batch in one.batches(one.schema.names):
        while len(batch):
            spare = spare or next(theirs)
            count = min(len(batch), len(spare))
            if not batch.slice(0, count).equals(spare.slice(0, count)):
                return False
            batch, spare = batch.slice(count), spare.slice(count)
    return True


def _keep(table: Path) -> Path:
    """Put a table in history/, under the time that it was written. It also stays where it is."""
    kept = kept_name(table)
    kept.parent.mkdir(exist_ok=True)
    try:
        os.link(table, kept)
    except OSError:  # not every file system has links
        try:
            shutil.copy2(table, kept)
        except BaseException:
            _quietly(kept.unlink)
            raise
        _sync(kept)
    _sync(kept.parent)
    return kept


def _sync(path: Path) -> None:
    """Push a file or a folder to the disk, where the system allows it."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _quietly(clean_up: Callable[[], object]) -> None:
    with suppress(OSError, ValueError, pa.ArrowException):
        clean_up()
