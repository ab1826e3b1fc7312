"""Writes a view's file whole or not at all, and never over what a run needs or made."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sweep import disk
from sweep.errors import SweepError, UsageError, printable
from sweep.table.checksums import MAGIC
from sweep.table.read import ATTRS_KEY
from sweep.views.finding import files_behind


def replacing(path: Path, *origins: Path) -> AbstractContextManager[Path]:
    """As `sparing`, for a view that is made from these tables and configs."""
    if path.suffix.lower() == ".parquet":
        raise UsageError(printable(f"{path} is a table's name; write to another file"))
    behind = (file for origin in origins for file in files_behind(origin, path))
    return sparing(path, behind if os.path.exists(path) else ())


def sparing(path: Path, read: Iterable[Path]) -> AbstractContextManager[Path]:
    """As `drafted`, unless the file is one that a config has `read`, or a run's table."""
    if disk.is_among(path, read):
        raise UsageError(printable(f"the config reads {path}; write to another file"))
    if os.path.isfile(path) and _may_be_a_table(path):
        raise UsageError(printable(f"{path} is a run's table; write to another file"))
    return drafted(path)


def _may_be_a_table(path: Path) -> bool:
    """A damaged one too, which may yet be mended."""
    with suppress(OSError), path.open("rb") as file:
        if file.read(len(MAGIC)) == MAGIC:
            with suppress(pa.ArrowException, OSError):
                facts = (pq.read_metadata(file).metadata or {}).get(ATTRS_KEY, b"")
                return b'"config_resolved"' in facts
            return True
    return False


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Gives a file to write, which takes `path`'s place if all goes well.

    It is alone in a new folder, which may take other temporary files.
    """
    try:
        if path.is_dir():
            raise UsageError(printable(f"{path} is a folder; name a file in it"))
        path.parent.mkdir(parents=True, exist_ok=True)
        # On Windows, `tempfile` tries name after name where it may not write, for hours, and a
        # file made in one of its folders stays private when it is moved out.
        draft = path.parent / f".sweep-{os.urandom(6).hex()}" / path.name
        draft.parent.mkdir()
        try:
            draft.touch()  # a refusal shows here, and not in a library's `tempfile`
            yield draft
            disk.replace(draft, path)
        finally:
            shutil.rmtree(draft.parent, ignore_errors=True)
    except OSError as error:
        hint = "; if another program has it open, close it" * isinstance(error, PermissionError)
        raise SweepError(
            printable(f"can't write {path}: {error.strerror or error}{hint}")
        ) from None
