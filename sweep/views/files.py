"""Writes a view's file whole, or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sweep.errors import SweepError, UsageError, printable


@contextmanager
def replacing(path: Path, table: Path) -> Iterator[Path]:
    """Gives a file to write, which takes `path`'s place if all goes well, but never `table`'s."""
    try:
        if path.suffix.lower() == ".parquet" or (path.exists() and path.samefile(table)):
            raise UsageError(printable(f"{path} is a table's name; write to another file"))
        if path.is_dir():
            raise UsageError(printable(f"{path} is a folder; name a file in it"))
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".sweep-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            os.replace(draft, path)
    except OSError as error:
        hint = "; if another program has it open, close it" * isinstance(error, PermissionError)
        raise SweepError(
            printable(f"can't write {path}: {error.strerror or error}{hint}")
        ) from None
