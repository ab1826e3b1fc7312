"""Notices when any of some files is saved, however the editor goes about it."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import watchfiles

# A file that has stayed the same for this long is taken to be whole.
QUIET_SECONDS = 0.1
# An editor empties or removes a file before it writes it, so one that has shrunk gets longer.
SHRUNK_SECONDS = 0.5
# The files are also looked at this often, as some disks send no events.
POLL_SECONDS = 0.5
# On Windows, a wait can't be interrupted, so none is long.
TICK_SECONDS = 0.1

Stamp = tuple[int, ...]


def stamp(path: Path) -> Stamp:
    """Differs after a save, and starts with the file's size. Empty if there is no file."""
    try:
        facts = path.stat()
    except (OSError, ValueError):
        return ()
    return facts.st_size, facts.st_mtime_ns, facts.st_ino


class Saves:
    """Events come from the files' folders, since a save may put another file in one's place.

    An event only prompts a look at the files, so lock files and backups count for nothing.
    """

    def __init__(self) -> None:
        self._seen: dict[Path, Stamp] = {}
        self._folders: set[Path] = set()
        self._event, self._stop = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None

    def follow(self, files: Iterable[Path]) -> bool:
        """Watch these, in place of the last. Gives whether any is new."""
        before = self._seen
        self._seen = {file: before[file] if file in before else stamp(file) for file in files}
        homes = (home for file in self._seen for home in (file, Path(os.path.realpath(file))))
        folders = {home.parent for home in homes if os.path.isdir(home.parent)}
        if folders != self._folders:
            self.close()
            self._folders, self._stop = folders, threading.Event()
            self._thread = threading.Thread(target=self._listen, daemon=True)
            self._thread.start()
        return not self._seen.keys() <= before.keys()

    @property
    def pending(self) -> bool:
        """Whether there was a save since the last `settle`."""
        return self._stamps() != self._seen

    def wake(self) -> None:
        """From any thread: make `wait` look again at once."""
        self._event.set()

    def wait(self, seconds: float, or_else: Callable[[], bool] = lambda: False) -> bool:
        """Whether a save comes within that time, or else the other thing comes true."""
        deadline = time.monotonic() + seconds
        while not (self.pending or or_else()):
            if (left := deadline - time.monotonic()) <= 0:
                return False
            give_up = time.monotonic() + min(left, POLL_SECONDS)
            while time.monotonic() < give_up and not self._event.wait(TICK_SECONDS):
                pass
            self._event.clear()
        return True

    def settle(self) -> None:
        """Wait until the writing seems to be over."""
        while self.pending:
            before, self._seen = self._seen, self._stamps()
            shrunk = any(now[:1] < before[file][:1] for file, now in self._seen.items())
            self.wait(SHRUNK_SECONDS if shrunk else QUIET_SECONDS)

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _stamps(self) -> dict[Path, Stamp]:
        return {file: stamp(file) for file in self._seen}

    def _listen(self) -> None:
        changes = watchfiles.watch(
            *self._folders, watch_filter=None, recursive=False, step=20, stop_event=self._stop
        )
        try:
            for _ in changes:
                self._event.set()
        except (OSError, RuntimeError):
            return  # a folder has gone, or the system has no watches left; `wait` still polls
