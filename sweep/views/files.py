"""Writes a view's file whole, or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from sweep import disk
from sweep.errors import SweepError, UsageError, printable


def replacing(path: Path, table: Path) -> AbstractContextManager[Path]:
    """As `drafted`, for a view of that table, which must never take a table's place."""
    is_table = path.suffix.lower() == ".parquet"
    with suppress(OSError):
        is_table = is_table or path.samefile(table)
    if is_table:
        raise UsageError(printable(f"{path} is a table's name; write to another file"))
    return drafted(path)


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
