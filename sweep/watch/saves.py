"""Notices when any of some files is saved, however the editor goes about it.

It looks at the files themselves. Events would bring lock files and backups too, and some disks
send none.
"""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

POLL_SECONDS = 0.05
# A file that has stayed the same for this long is taken to be whole.
QUIET_SECONDS = 0.1
# An editor empties or removes a file before it writes it, so one that has shrunk gets longer.
SHRUNK_SECONDS = 0.5

Stamp = tuple[int, ...]


def stamp(path: Path) -> Stamp:
    """Differs after a save, and starts with the file's size. Empty if there is no file."""
    try:
        facts = path.stat()
    except (OSError, ValueError):
        return ()
    return facts.st_size, facts.st_mtime_ns, facts.st_ino


class Saves:
    def __init__(self) -> None:
        self._seen: dict[Path, Stamp] = {}

    def follow(self, files: Iterable[Path]) -> bool:
        """Watch these, in place of the last. Gives whether any is new."""
        before = self._seen
        self._seen = {file: before[file] if file in before else stamp(file) for file in files}
        return not self._seen.keys() <= before.keys()

    @property
    def pending(self) -> bool:
        """Whether there was a save since the last `settle`."""
        return self._stamps() != self._seen

    def wait(self, seconds: float, or_else: Callable[[], bool] = lambda: False) -> bool:
        """Whether a save comes within that time, or else the other thing comes true."""
        deadline = time.monotonic() + seconds
        while not (self.pending or or_else()):
            if time.monotonic() >= deadline:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def settle(self) -> None:
        """Wait until the writing seems to be over."""
        while self.pending:
            before, self._seen = self._seen, self._stamps()
            shrunk = any(now[:1] < before[file][:1] for file, now in self._seen.items())
            self.wait(SHRUNK_SECONDS if shrunk else QUIET_SECONDS)

    def _stamps(self) -> dict[Path, Stamp]:
        return {file: stamp(file) for file in self._seen}
