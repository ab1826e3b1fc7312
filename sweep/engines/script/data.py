"""Lets a Python model read the files beside it by a relative path, from any working folder.

Changing folder would also move what the model writes, and hide the working folder's files. So
Python's functions that read are wrapped instead, and look beside the model only as a last resort.
"""

import builtins
import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from numpy.lib.npyio import DataSource

# Each function's owner and name, the name and position of its path, and what that path may be.
# A folder isn't said to exist, since the model would then not make the one that it writes in.
_READERS = (
    (builtins, "open", "file", 0, stat.S_ISREG),
    (io, "open", "file", 0, stat.S_ISREG),
    (DataSource, "open", "path", 1, stat.S_ISREG),  # for numpy.loadtxt and genfromtxt
    (os, "stat", "path", 0, stat.S_ISREG),
    (os.path, "exists", "path", 0, stat.S_ISREG),
    (os.path, "isfile", "path", 0, stat.S_ISREG),
    (os, "listdir", "path", 0, stat.S_ISDIR),
    (os, "scandir", "path", 0, stat.S_ISDIR),
)
_stat = os.stat


@contextmanager
def reading_from(folder: str | None) -> Iterator[None]:
    """While this lasts, a file to read that the working folder lacks is sought in `folder`."""
    originals = []
    try:
        for owner, name, *how in _READERS if folder else ():
            originals.append((owner, name, original := getattr(owner, name)))
            setattr(owner, name, _with_fallback(original, folder, *how))  # type: ignore[arg-type]
        yield
    finally:
        for owner, name, original in originals:
            setattr(owner, name, original)


def _with_fallback(
    function: Callable[..., Any], folder: str, keyword: str, at: int, fits: Callable[[int], bool]
) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        mode = args[at + 1] if len(args) > at + 1 else named.get("mode", "r")
        if set(str(mode)) <= set("rbt") and named.get("dir_fd") is None:
            if len(args) > at:
                args = (*args[:at], _found(args[at], folder, fits), *args[at + 1 :])
            elif keyword in named:
                named[keyword] = _found(named[keyword], folder, fits)
        return function(*args, **named)

    return call


def _found(path: Any, folder: str, fits: Callable[[int], bool]) -> Any:
    if not isinstance(path, (str, os.PathLike)) or not (name := os.fsdecode(path)):
        return path
    if os.path.isabs(name) or _mode(name):
        return path
    beside = os.path.join(folder, name)
    return beside if fits(_mode(beside)) else path


def _mode(path: str) -> int:
    try:
        return _stat(path).st_mode
    except (OSError, ValueError):
        return 0
