"""Keeps the compiler's work between runs, in the user's own cache folder.

An entry is named by a digest of all that shaped it, sweep's own source included, so it is never
stale: it is only no longer asked for. Nothing depends on the cache. Whatever goes wrong with it,
the work is simply done again.
"""

import hashlib
import io
import os
import pickle
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from platformdirs import user_cache_path

MOST_BYTES = 256 << 20
WORTH_SECONDS = 0.02  # quicker work isn't worth a file
SUFFIX = ".sweep-cache"

Result = TypeVar("Result")


def source_digest() -> str:
    """Of this package's source. In a clone, the version number seldom moves."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    for folder, inner, names in os.walk(package):
        # A wheel has the examples, and a clone doesn't.
        inner[:] = sorted({*inner} - {"__pycache__", "examples"})
        for name in sorted(name for name in names if name.endswith((".py", ".rules"))):
            # An editor's lock file is a link to nothing.
            with suppress(FileNotFoundError), open(os.path.join(folder, name), "rb") as file:
                digest.update(file.read().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


# Read now, so that it describes the code that is running, even after an upgrade under `watch`.
SOURCE = source_digest()


def cached(key: object, make: Callable[[], Result]) -> Result:
    """What `make` gives, or gave in an earlier run. `key` holds all that the result depends on.

    Both are pickled. A set in the key never gives a wrong result, but is seldom found: sort it.
    """
    path = _path(key)
    if path and (payload := _read(path)):
        return cast(Result, pickle.loads(payload))
    started = time.thread_time()
    result = make()
    if path and time.thread_time() - started >= WORTH_SECONDS and source_digest() == SOURCE:
        with suppress(OSError, RecursionError):
            _write(path, pickle.dumps(result))
    return result


def is_cached(key: object) -> bool:
    return bool((path := _path(key)) and os.path.exists(path))


def _path(key: object) -> Path | None:
    folder = Path(os.environ.get("SWEEP_CACHE") or user_cache_path("sweep", appauthor=False))
    pickler = pickle.Pickler(content := io.BytesIO())
    pickler.fast = True  # so that the bytes don't depend on which equal parts are one object
    try:
        pickler.dump((SOURCE, sys.version, key))
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except (OSError, RecursionError):
        return None
    # Entries are run as code, so nobody else may be able to write one.
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return None
    return folder / (hashlib.sha256(content.getvalue()).hexdigest() + SUFFIX)


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        content = path.read_bytes()
        checksum, payload = content[:32], content[32:]
        if checksum == _checksum(path, payload):
            os.utime(path)  # the least recently used go first
            return payload
        path.unlink()
    return None


def _write(path: Path, payload: bytes) -> None:
    draft = path.with_stem(uuid.uuid4().hex)  # if a kill leaves it, it ages out like any entry
    draft.write_bytes(_checksum(path, payload) + payload)
    draft.replace(path)
    entries = []
    for entry in path.parent.glob(f"*{SUFFIX}"):
        with suppress(OSError):  # another run may have dropped it
            entries.append(((status := entry.stat()).st_mtime, status.st_size, entry))
    room = MOST_BYTES
    for _, size, entry in sorted(entries, reverse=True):
        if (room := room - size) < 0:
            entry.unlink(missing_ok=True)
