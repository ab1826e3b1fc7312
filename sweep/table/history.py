"""Where tables go, and the names of those that `history/` keeps."""

import itertools
import os
import re
import time
from pathlib import Path

from sweep.errors import UsageError, printable

RESULTS = Path("results")
HISTORY = "history"


def kept_name(table: Path) -> Path:
    """A free name for this table in history/, from the time that it was written."""
    folder = table.parent / HISTORY
    stem = f"{table.stem}-{time.strftime('%Y%m%d-%H%M%S', time.localtime(table.stat().st_mtime))}"
    names = (f"{stem}{f'-{n}' if n > 1 else ''}{table.suffix}" for n in itertools.count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))


def latest_kept(table: Path) -> Path:
    """The last table that this one's name held before it. Raises UsageError if there is none."""
    real = Path(os.path.realpath(table)) if table.is_symlink() else table
    pattern = rf"{re.escape(real.stem)}-(\d{{8}}-\d{{6}})(?:-(\d+))?{re.escape(real.suffix)}"
    found = [
        (match[1], int(match[2] or 1), path)
        for path in (real.parent / HISTORY).glob("*")
        if (match := re.fullmatch(pattern, path.name))
    ]
    if not found:
        fix = "edit the config and run it again, or name two tables"
        raise UsageError(printable(f"{real.parent / HISTORY} has no earlier {table.name}; {fix}"))
    return max(found)[-1]
