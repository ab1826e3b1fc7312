"""What makes two pieces of work the same, so that one may stand for the other."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from sweep import cache
from sweep.chance.stream import STREAM_VERSION
from sweep.config.config import Config
from sweep.model.cells import Cells

# One row for each cell: 128 bits, as two words.
Identities = NDArray[np.uint64]


def code_version() -> str:
    """A result must not outlive a correction."""
    return cache.SOURCE


def fingerprint(config: Config) -> str:
    """A name for all that decides a row, other than the cell's own values and `trials`."""
    facts = (
        code_version(),
        STREAM_VERSION,
        config.model.identity(),
        sorted(config.cells.constants.items()),
        sorted(config.cells.baseline.items()),
        config.seed,
        sorted(config.precision.items()),
        config.method,
        config.limits,
    )
    return _digest(facts).hex()


def identities(config: Config) -> Identities:
    """A name for each cell's own values, and for its baseline's."""
    if (baselines := config.baselines) is None:
        return own_identities(config.cells)
    own, partners = own_identities(baselines.cells), baselines.partners
    # An odd multiple keeps a pair apart from its reverse.
    return (
        own[: len(partners)]
        + own[partners] * np.where(partners < 0, 0, 3).astype(np.uint64)[:, None]
    )


def own_identities(cells: Cells) -> Identities:
    """A name for each cell's own values, whatever the order of the dials and the other cells."""
    total = np.zeros((len(cells), 2), np.uint64)
    for name, column in cells.varying().items():
        # Only a dial moves the stream, so a derived name of equal value is another thing.
        words = b"".join(_digest((name, name in cells.dials, value)) for value in column.values)
        total += np.frombuffer(words, "<u8").reshape(-1, 2)[column.codes]
    return total


def _digest(facts: object) -> bytes:
    # A repr tells 2 from 2.0 and keeps a dict's order. The rules can see both.
    return hashlib.blake2b(ascii(facts).encode(), digest_size=16).digest()
