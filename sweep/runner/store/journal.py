"""Files of checksummed entries, any of which a crash may have torn."""

import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from sweep import disk
from sweep.table.write import disk_errors

_HEADER = struct.Struct("<QI")  # the entry's length and its checksum


class Journal:
    """One such file. The checksums also cover `label`, so another sweep's file never passes."""

    def __init__(self, path: Path, label: str) -> None:
        self.path, self.label, self._salt = path, label, zlib.crc32(label.encode())

    def append(self, entry: bytes) -> None:
        # No fsync: a kill loses nothing, and the checksum shows what a power cut has lost.
        with disk_errors(self.path.parent), self.path.open("ab") as file:
            file.write(self._framed(entry))

    def rewrite(self, entries: Iterable[bytes]) -> None:
        """Make these the only entries, in one step."""
        draft = self.path.with_suffix(".draft")
        with disk_errors(self.path.parent):
            with draft.open("wb") as file:
                file.writelines(map(self._framed, entries))
            disk.replace(draft, self.path)

    def entries(self, offset: int = 0) -> Iterator[tuple[int, bytes | None]]:
        """Each entry's offset and content, which is None where it is damaged."""
        with disk_errors(self.path.parent), self.path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(offset)
            while header := file.read(_HEADER.size):
                length, checksum = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
                if not 0 < length <= size - offset - _HEADER.size:
                    yield offset, None
                    return
                entry = file.read(length)
                yield offset, entry if zlib.crc32(entry, self._salt) == checksum else None
                offset += _HEADER.size + length

    def _framed(self, entry: bytes) -> bytes:
        return _HEADER.pack(len(entry), zlib.crc32(entry, self._salt)) + entry
