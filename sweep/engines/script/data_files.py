"""Fingerprints the files that a Python model reads, and finds them beside it from any folder.

Changing folder would also move what the model writes, and hide the working folder's files. So
Python's functions that read are wrapped instead, and look beside the model only as a last resort.
"""

import builtins
import io
import os
import stat
from collections.abc import Callable
from typing import Any

from numpy.lib.npyio import DataSource

from sweep.engines.script.hooks import Hook, hook, is_library, own_line
from sweep.model.fingerprints import UNKNOWN, Versions, file_digest

MOST_FILES = 10_000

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


class Reader:
    """A file to read that the working folder lacks is sought in `folder`."""

    def __init__(self, folder: str | None) -> None:
        self._folder, self._busy = folder, False
        self._digests: dict[tuple[str, object], str] = {}  # by path and time of change
        self._written: set[str] = set()

    def hooks(self) -> list[Hook]:
        return [hook(owner, name, self._call, how) for owner, name, *how in _READERS]

    def versions(self) -> Versions:
        if len(self._digests) >= MOST_FILES:
            return {("", UNKNOWN)}
        own = self._written
        return {(path, UNKNOWN if path in own else x) for (path, _), x in self._digests.items()}

    def note(self, path: str) -> None:
        path = os.path.abspath(path)
        facts = _facts(path)
        key = path, facts and path not in self._written and (facts.st_mtime_ns, facts.st_size)
        is_data = not (is_library(path) or path.startswith(("/proc/", "/sys/")))
        if is_data and key not in self._digests and len(self._digests) < MOST_FILES:
            self._busy = True
            self._digests[key], self._busy = file_digest(path), False

    def _call(self, real: Callable[..., Any], how: list[Any], *args: Any, **named: Any) -> Any:
        keyword, at, fits = how
        path = args[at] if len(args) > at else named.get(keyword, ".")
        plain = isinstance(path, (str, os.PathLike)) and named.get("dir_fd") is None
        if not plain or self._busy or not (name := os.fsdecode(path)) or not own_line():
            return real(*args, **named)
        mode = args[at + 1] if len(args) > at + 1 else named.get("mode", "r")
        if not set(str(mode)) <= set("rbt"):
            if "+" in mode:
                self.note(name)
            self._written.add(os.path.abspath(name))
            return real(*args, **named)
        for place in (name, os.path.join(self._folder or "", name)):
            facts = _facts(place)
            if not facts or fits(facts.st_mode):
                self.note(place)  # even if there is no such file, as there may be one later
            if facts and place != name and fits(facts.st_mode):
                path = place
            if facts:
                break
        if len(args) > at:
            return real(*args[:at], path, *args[at + 1 :], **named)
        return real(*args, **named | {keyword: path})


def _facts(path: str) -> os.stat_result | None:
    try:
        return _stat(path)
    except (OSError, ValueError):
        return None
