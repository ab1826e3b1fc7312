"""The cells that a search played, as a table's metadata holds them. Stored tables depend on it."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from sweep.config.space.expand import Space, cells_of, with_dial
from sweep.config.space.grid import Grid
from sweep.errors import ConfigError, Problem
from sweep.model.cells import Cells, Column, Scalar


def packed(cells: Cells, grid: int, counted: bool) -> dict[str, Any]:
    """For each dial, its values, and each cell's place among them: 32-bit, deflated, in base64."""
    dials = {
        name: {
            "values": list(column.shown),
            "codes": base64.b64encode(zlib.compress(column.codes.astype("<i4").tobytes())).decode(),
        }
        for name, column in cells.dials.items()
    }
    # The grid is text, as it may be too large for JSON's readers.
    return {"played": len(cells), "grid": str(grid), "counted": counted, "dials": dials}


def unpacked(stored: Mapping[str, Any], space: Space, most: int) -> tuple[Cells, int, bool]:
    """The cells, the size of the grid, and whether that was counted. Raises ConfigError."""
    try:
        if not 0 < (count := int(stored["played"])) <= most:
            raise ValueError(count)
        grid = Grid(count, {}, space.constants)
        for dial in space.dials:
            grid = with_dial(grid, dial, _column(stored["dials"][dial.name], count))
        return cells_of(space, grid), int(stored["grid"]), bool(stored["counted"])
    except (LookupError, TypeError, ValueError, OverflowError, zlib.error):
        fix = "copy it again, or remake it with `sweep run`"
        raise ConfigError(Problem("the table's list of cells is damaged", fix=fix)) from None


def _column(stored: Mapping[str, Any], count: int) -> Column:
    data = zlib.decompressobj().decompress(base64.b64decode(stored["codes"]), 4 * count)
    codes, values = np.frombuffer(data, "<i4", count).astype(np.int32), tuple(stored["values"])
    if codes.min() < 0 or codes.max() >= len(values):
        raise IndexError(len(values))
    if not all(isinstance(value, Scalar) for value in values):
        raise TypeError(values)
    return Column(values, codes)
