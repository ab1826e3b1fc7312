"""File operations that need more care on some systems."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Seconds between tries: about a second and a half in all.
PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


def replace(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """`os.replace`, tried again for a moment if it is refused.

    Windows refuses while another program has either file open, and a virus scanner or a
    syncing service opens each new file briefly.
    """
    for pause in PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    os.replace(source, target)


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether it is one of these files, through any link or other spelling."""
    for other in others:
        with suppress(OSError, ValueError):
            if path.samefile(other):
                return True
    return False
