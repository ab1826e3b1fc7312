"""The hidden folder beside a table, which holds its lock and its checkpoints."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sweep.errors import SweepError, UsageError, printable
from sweep.table.write import disk_errors

CHECKPOINTS = ".checkpoints"
LOCK = "lock"
# The checkpoints of a table that is gone, or was never finished, last this long.
ORPHAN_SECONDS = 30 * 24 * 3600


class Claimed(SweepError):
    """Another process has the lock."""


@contextmanager
def claim(table: Path) -> Iterator[Path]:
    """Become the only run that writes this table. Gives the folder for its checkpoints."""
    if os.path.exists(table) and not os.path.isfile(table):
        raise UsageError(printable(f"{table} is not a file; name one, such as results/a.parquet"))
    real = Path(os.path.realpath(table))
    folder = real.parent / CHECKPOINTS / real.name
    with disk_errors(table):
        folder.mkdir(parents=True, exist_ok=True)
        ignore = folder.parent / ".gitignore"
        if not ignore.exists():
            ignore.write_bytes(b"*\n")
        # The system holds the lock, so it goes with a run that is killed.
        lock = FileLock(folder / LOCK, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            message = f"another run is writing {table}; wait for it, or choose another `--out`"
            raise Claimed(printable(message)) from None
    try:
        _clear_orphans(folder)
        yield folder
    finally:
        lock.release()


def _clear_orphans(own: Path) -> None:
    for folder in own.parent.iterdir():
        with suppress(OSError):
            if folder == own or (own.parent.parent / folder.name).exists():
                continue
            touched = max(path.stat().st_mtime for path in [folder, *folder.iterdir()])
            if touched < time.time() - ORPHAN_SECONDS:
                shutil.rmtree(folder)
