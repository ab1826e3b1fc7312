"""Opens a table, or says why it can't be."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from sweep.errors import UsageError, printable
from sweep.model.records import ROW_COLUMNS
from sweep.table.provenance import FORMAT_VERSION

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]

ATTRS_KEY = b"PANDAS_ATTRS"  # pandas turns the JSON under this key into `DataFrame.attrs`
_MAGIC = b"PAR1"
_TEXTS = ("name", "config_file", "config_written", "config_resolved", "created")
_REMAKE = "copy it again, or remake it with `sweep run`"


def read_metadata(path: PathLike) -> dict[str, Any]:
    """What a table says of how it was made."""
    with _opened(path) as (_, metadata):
        return metadata


def read_table(path: PathLike) -> pa.Table:
    """A table's rows, in Arrow."""
    with _opened(path) as (file, _):
        return _rows(file)


def read_frame(path: PathLike) -> "pd.DataFrame":
    """A table as `pandas.read_parquet` gives it, with the metadata in `attrs["sweep"]`."""
    with _opened(path) as (file, metadata):
        frame: pd.DataFrame = _rows(file).to_pandas()
    frame.attrs = {"sweep": metadata}
    return frame


def _rows(file: pq.ParquetFile) -> pa.Table:
    # Arrow's threads, reading from a Python file, can abort an interpreter that is exiting.
    return file.read(use_threads=False)


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[pq.ParquetFile, dict[str, Any]]]:
    name = printable(os.fspath(path))
    if not os.path.exists(path):
        raise UsageError(f"there is no table at {name}; `sweep run CONFIG` writes one in results/")
    if not os.path.isfile(path):
        raise UsageError(f"{name} is not a file; name a table, such as results/NAME.parquet")
    try:
        with open(path, "rb") as stream:  # pyarrow would take some paths for network addresses
            if not _MAGIC.startswith(stream.read(len(_MAGIC))):
                raise UsageError(
                    f"{name} is not a sweep table, nor any Parquet file; "
                    "`sweep run CONFIG` writes a table in results/"
                )
            file = pq.ParquetFile(stream, page_checksum_verification=True, pre_buffer=False)
            yield file, _metadata(file, name)
    except PermissionError as error:
        raise UsageError(f"can't read {name}: {error.strerror}") from None
    except (OSError, ValueError, pa.ArrowException):
        raise UsageError(f"{name} is cut short or damaged; {_REMAKE}") from None


def _metadata(file: pq.ParquetFile, name: str) -> dict[str, Any]:
    try:
        metadata: dict[str, Any] = json.loads(file.metadata.metadata[ATTRS_KEY])["sweep"]
        newer = metadata["format_version"] > FORMAT_VERSION
    except (LookupError, TypeError, ValueError, RecursionError):
        raise UsageError(
            f"{name} is not a sweep table: it is Parquet, but `sweep run` didn't write it"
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
    match metadata:
        case {"python_model": {"file": file, "function": function, "sources": dict(sources)}}:
            texts += [file, function, sources.get(str(file)), *sources.values()]
        case {"python_model": None}:
            pass
        case _:
            return False
    versions = isinstance(metadata.get("versions"), dict) and "stream_version" in metadata
    return versions and all(isinstance(text, str) for text in texts)
