"""Writes a table so that it appears whole or not at all, and no other table is lost."""

import errno
import glob
import itertools
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sweep.config.config import Config
from sweep.errors import SweepError, UsageError, printable
from sweep.model.cells import Column
from sweep.table import arrays
from sweep.table.figures import figures_schema
from sweep.table.provenance import provenance, recipe
from sweep.table.read import ATTRS_KEY, PathLike, read_metadata

HISTORY = "history"

# Rows wait in memory until they fill a row group, by either measure.
GROUP_ROWS = 1 << 17
GROUP_BYTES = 1 << 25

# Without this, pandas would make `trials` floats in just those tables that have an exact row.
_TRIALS = {"name": "trials", "pandas_type": "int64", "numpy_type": "Int64", "metadata": None}
_PANDAS_TYPES = {"index_columns": [], "columns": [_TRIALS | {"field_name": "trials"}]}

_FIXES = {
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space",
    errno.EACCES: "allow writing there, and close any program that has the table open",
}


class TableWriter:
    """A context in which to write every cell's figures, in order.

    The table takes its name on a clean exit. `moved_to` then says where the file that had the
    name was kept, if it was anything but an earlier run of this same config.
    """

    def __init__(self, path: PathLike, config: Config) -> None:
        self.path, self.config = Path(path), config
        self.moved_to: Path | None = None
        self._target = Path(os.path.realpath(path)) if os.path.islink(path) else self.path
        settings = {**config.cells.dials, **config.cells.derived}
        self._settings = {name: _setting(column) for name, column in settings.items()}
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = self._written = self._received = 0
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        self._metadata = provenance(self.config)
        fields = [(name, rows(slice(0)).type) for name, rows in self._settings.items()]
        self._schema = pa.schema([*fields, *figures_schema(self.config.model.series)])
        with disk_errors(self.path), ExitStack() as undo:
            self._check_place()
            self._partial = self._new_partial()
            undo.callback(_quietly, self._partial.unlink)
            self._file = open(self._partial, "xb")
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

    def _check_place(self) -> None:
        target, history = self._target, self._target.parent / HISTORY
        if target.exists() and not target.is_file():
            raise UsageError(
                printable(f"{self.path} is not a file; name one, such as results/NAME.parquet")
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        usable = not history.exists() or (history.is_dir() and os.access(history, os.W_OK))
        if not usable and self._replaces_another():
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
        self._parquet.add_key_value_metadata(
            {ATTRS_KEY: json.dumps({"sweep": self._metadata}), b"pandas": json.dumps(_PANDAS_TYPES)}
        )
        self._parquet.close()
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()
        kept = _keep(self._target) if self._replaces_another() else None
        try:
            os.replace(self._partial, self._target)
        except OSError:
            if kept:
                _quietly(kept.unlink)
            raise
        self.moved_to = kept
        _sync(self._target.parent)

    def _replaces_another(self) -> bool:
        try:
            return not recipe(self.config).items() <= read_metadata(self._target).items()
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


def _setting(column: Column) -> Callable[[slice], pa.Array]:
    """Gives a dial's or a derived name's column for some cells. Its type follows from them all."""
    shown: Any = column.shown
    kinds = set(map(type, shown))
    if str in kinds:
        return lambda cells: arrays.texts(*_used(shown, column.codes[cells]))
    whole = kinds == {int} and min(shown) >= -(2**63) and max(shown) < 2**63
    values = np.array(shown, np.bool_ if kinds == {bool} else np.int64 if whole else np.float64)
    return lambda cells: arrays.numbers(values[column.codes[cells]])


def _used(words: tuple[str, ...], codes: Any) -> tuple[list[str], Any]:
    used, codes = np.unique(codes, return_inverse=True)
    return [words[code] for code in used.tolist()], codes


def _keep(table: Path) -> Path:
    """Put a table in history/, under the time that it was written. It also stays where it is."""
    folder = table.parent / HISTORY
    folder.mkdir(exist_ok=True)
    stem = f"{table.stem}-{time.strftime('%Y%m%d-%H%M%S', time.localtime(table.stat().st_mtime))}"
    names = (f"{stem}{f'-{n}' if n > 1 else ''}{table.suffix}" for n in itertools.count(1))
    kept = next(folder / name for name in names if not os.path.lexists(folder / name))
    try:
        os.link(table, kept)
    except OSError:  # not every file system has links
        try:
            shutil.copy2(table, kept)
        except BaseException:
            _quietly(kept.unlink)
            raise
        _sync(kept)
    _sync(folder)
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
