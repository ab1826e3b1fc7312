"""What was in the files that a Python model read."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from sweep.errors import SweepError, printable

ABSENT = "absent"
UNKNOWN = "unknown"  # which no file ever matches, such as one that the model itself writes
_FOLDER = "folder "

Versions = Collection[tuple[str, str]]  # each path, with each digest that it has had


def file_digest(path: str) -> str:
    """Of a file's content, or of a folder's list of names."""
    try:
        if os.path.isdir(path):
            return _FOLDER + hashlib.sha256(ascii(sorted(os.listdir(path))).encode()).hexdigest()
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        pass
    return ABSENT


class Fingerprints(dict[str, str]):
    """Each file's digest, by its path."""

    def add(self, versions: Versions) -> bool:
        """Whether any is new. Raises SweepError if trials have met two versions of one file."""
        before = dict(self)
        for path, digest in versions:
            if (known := self.setdefault(path, digest)) != digest:
                if not (UNKNOWN in (known, digest) or _FOLDER in known + digest):
                    cause = f"{path} changed while the model was reading it"
                    raise SweepError(printable(f"{cause}; run it again"))
                self[path] = UNKNOWN
        return self != before

    def edited(self) -> list[str]:
        return [path for path, digest in self.items() if file_digest(path) != digest]

    def data(self) -> "Fingerprints":
        """Without folders, and what the model writes."""
        return Fingerprints((p, x) for p, x in self.items() if x != UNKNOWN and _FOLDER not in x)

    def by_name(self, folder: Path) -> dict[str, str]:
        """The data that the model found, by its path from `folder`, if on the same drive."""
        drive = folder.absolute().drive
        return {
            Path(os.path.relpath(path, folder)).as_posix(): digest
            for path, digest in sorted(self.data().items())
            if digest != ABSENT and Path(path).drive == drive
        }
