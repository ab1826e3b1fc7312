"""Opens a table, or says why it can't be."""

import itertools
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sweep.config.config import Config
from sweep.errors import UsageError, printable
from sweep.model.records import ROW_COLUMNS
from sweep.stats.groups import Indexes
from sweep.table import arrays, checksums
from sweep.table.provenance import FORMAT_VERSION, viewed_config
from sweep.table.source import BATCH_VALUES, RowSource

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]

ATTRS_KEY = b"PANDAS_ATTRS"  # pandas turns the JSON under this key into `DataFrame.attrs`
TYPES_KEY = b"pandas"
# Without this, pandas would make `trials` floats in just those tables that have an exact row.
_TRIALS = {"name": "trials", "pandas_type": "int64", "numpy_type": "Int64", "metadata": None}
TYPES = json.dumps({"index_columns": [], "columns": [_TRIALS | {"field_name": "trials"}]}).encode()

_TEXTS = ("name", "config_file", "config_written", "config_resolved", "created")
_REMAKE = "copy it again, or remake it with `sweep run`"


class TableFile(RowSource):
    """An open table. `metadata` says how it was made."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream, self._name = stream, name
        if not checksums.MAGIC.startswith(stream.read(len(checksums.MAGIC))):
            raise UsageError(
                f"{name} is not a sweep table, nor any Parquet file; "
                "`sweep run CONFIG` writes a table in results/"
            )
        # A user's own copy has no checksums, and may have any rows, columns and layout.
        self._summed = checksums.footer_holds(stream)
        if self._summed is False:
            raise _damaged(name)
        self._file = pq.ParquetFile(stream, page_checksum_verification=True, pre_buffer=False)
        if self._file.metadata.num_rows < 0:
            raise _damaged(name)
        super().__init__(self._file.schema_arrow, self._file.metadata.num_rows)
        self.metadata = _metadata(self._file, name)

    @cached_property
    def config(self) -> Config:
        """The config that made it, to be viewed but not played."""
        return viewed_config(self.metadata)

    def whole(self) -> pa.Table:
        """Every row and column."""
        with _reading(self._name):
            for group in range(self._file.num_row_groups):
                self._verify(group, self.schema.names)
            # Arrow's threads, reading from a Python file, can abort an interpreter that is exiting.
            table = self._file.read(use_threads=False)
        if table.num_rows != len(self):
            raise _damaged(self._name)
        return table

    def frame(self) -> "pd.DataFrame":
        """As `pandas.read_parquet` gives it, with the metadata in `attrs["sweep"]`."""
        table = self.whole()
        if self._summed:
            table = table.replace_schema_metadata({TYPES_KEY: TYPES})
        try:
            frame: pd.DataFrame = table.to_pandas()
        except (ImportError, MemoryError):
            raise
        except Exception:  # pyarrow acts on pandas' description of the columns without checking it
            raise _damaged(self._name) from None
        frame.attrs = {"sweep": self.metadata}
        return frame

    def batches(
        self, columns: Sequence[str], rows: Indexes | None = None
    ) -> Iterator[pa.RecordBatch]:
        end = 0
        with _reading(self._name):
            for group in range(self._file.num_row_groups):
                start, end = end, end + self._file.metadata.row_group(group).num_rows
                if rows is None:
                    yield from self._first(end - start, group, columns)
                elif (wanted := _between(rows, start, end)).size:
                    done = 0
                    for batch in self._first(int(wanted[-1]) + 1, group, columns):
                        own = _between(wanted, done, done + len(batch))
                        done += len(batch)
                        if own.size:
                            yield (
                                batch.take(arrays.numbers(own)) if len(own) < len(batch) else batch
                            )
        if end != len(self):
            raise _damaged(self._name)

    def _first(self, count: int, group: int, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """A row group's batches, until they have given that many rows."""
        if count <= 0:
            return
        layout = self._file.metadata.row_group(group)
        self._verify(group, columns)
        lists = [name for name in columns if self.types[name].num_fields]
        self._probe(group, lists)
        items = sum(layout.column(number).num_values for number in self._numbers(lists))
        width = len(columns) + items // layout.num_rows
        size = max(1, min(count, BATCH_VALUES // max(1, width)))
        for batch in self._file.iter_batches(size, [group], columns, use_threads=False):
            yield batch.select(columns).slice(0, count)
            if (count := count - len(batch)) <= 0:
                return
        raise _damaged(self._name)

    def _verify(self, group: int, columns: Sequence[str]) -> None:
        stream, layout = self._stream, self._file.metadata
        if self._summed and not checksums.chunks_hold(
            stream, layout, group, self._numbers(columns)
        ):
            raise _damaged(self._name)

    def _probe(self, group: int, columns: Sequence[str]) -> None:
        """Call this before asking for a chunk's metadata, which aborts Python if it is damaged.

        Reading a row meets the same damage, and raises.
        """
        if columns and not self._summed:
            next(self._file.iter_batches(1, [group], columns, use_threads=False), None)

    def _numbers(self, columns: Sequence[str]) -> list[int]:
        """The Parquet columns that hold these."""
        return [number for name in columns for number in self._leaves.get(name, ())]

    @cached_property
    def _leaves(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        numbers = itertools.count()
        for field in self.schema:
            found.setdefault(field.name, []).extend(itertools.islice(numbers, _width(field.type)))
        return found


@contextmanager
def open_table(path: PathLike) -> Iterator[TableFile]:
    """Raises UsageError for a file that is no sound table, or later, as its rows are read."""
    name = printable(os.fspath(path))
    if not os.path.exists(path):
        raise UsageError(f"there is no table at {name}; `sweep run CONFIG` writes one in results/")
    if not os.path.isfile(path):
        raise UsageError(f"{name} is not a file; name a table, such as results/NAME.parquet")
    with ExitStack() as stack:
        with _reading(name):
            # pyarrow would take some paths for network addresses.
            file = TableFile(stack.enter_context(open(path, "rb")), name)
        yield file


def read_metadata(path: PathLike) -> dict[str, Any]:
    """What a table says of how it was made."""
    with open_table(path) as file:
        return file.metadata


def read_table(path: PathLike) -> pa.Table:
    """A table's rows, in Arrow."""
    with open_table(path) as file:
        return file.whole()


def read_frame(path: PathLike) -> "pd.DataFrame":
    """A table's rows and metadata, in pandas."""
    with open_table(path) as file:
        return file.frame()


def _width(kind: pa.DataType) -> int:
    """How many Parquet columns hold a column of this type."""
    return sum(_width(kind.field(number).type) for number in range(kind.num_fields)) or 1


def _between(rows: Indexes, start: int, end: int) -> Indexes:
    """Those of the rising rows that lie in a range, counted from its start."""
    return rows[np.searchsorted(rows, start) : np.searchsorted(rows, end)] - start


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise UsageError(f"can't read {name}: {error.strerror}") from None
    except (OSError, KeyError, ValueError, pa.ArrowException):
        raise _damaged(name) from None


def _damaged(name: str) -> UsageError:
    return UsageError(f"{name} is cut short or damaged; {_REMAKE}")


def _metadata(file: pq.ParquetFile, name: str) -> dict[str, Any]:
    try:
        metadata: dict[str, Any] = json.loads(file.metadata.metadata[ATTRS_KEY])["sweep"]
        newer = metadata["format_version"] > FORMAT_VERSION
    except (LookupError, TypeError, ValueError, RecursionError):
        raise UsageError(
            f"{name} is not a sweep table: it is Parquet, but `sweep run` didn't write it, "
            "or its metadata is damaged"
        ) from None
    if newer:
        raise UsageError(
            f"{name} has a newer format (version {metadata['format_version']}) than this sweep "
            f"reads (version {FORMAT_VERSION}); upgrade sweep"
        )
    if not _is_whole(metadata) or not set(ROW_COLUMNS) <= set(file.schema_arrow.names):
        raise UsageError(f"{name} has lost columns or metadata since sweep wrote it; {_REMAKE}")
    return metadata


def _is_whole(metadata: dict[str, Any]) -> bool:
    texts = [metadata.get(key) for key in _TEXTS]
    texts.append(metadata.get("rules_text", ""))
    for tables in (metadata.get(key, {}) for key in ("tables", "tables_written", "rules_modules")):
        texts += tables.values() if isinstance(tables, dict) else [None]
    match metadata:
        case {"python_model": {"file": file, "function": function, "sources": dict(sources)}}:
            texts += [file, function, sources.get(str(file)), *sources.values()]
        case {"python_model": None}:
            pass
        case _:
            return False
    versions = isinstance(metadata.get("versions"), dict) and "stream_version" in metadata
    return versions and all(isinstance(text, str) for text in texts)
