"""Looks a value up among a dial's, without writing its ranges out."""

from collections.abc import Mapping, Sequence
from typing import Any

from sweep.config.space.dials import Dial, Progression
from sweep.model.cells import Scalar


class Offer:
    """The values that a dial has, once those that it uses are set."""

    def __init__(self, pieces: Sequence[Scalar | Progression]) -> None:
        self._singles: dict[Any, tuple[int, Any]] = {}
        self._ranges: list[tuple[int, Progression]] = []
        start = 0
        for piece in pieces:
            if isinstance(piece, Progression):
                self._ranges.append((start, piece))
            else:
                self._singles[piece] = start, piece
            start += piece.size if isinstance(piece, Progression) else 1

    def find(self, value: Any) -> tuple[int, Any] | None:
        """Its place among the values, and its equal there, which may be 2.0 for 2."""
        if value in self._singles:
            return self._singles[value]
        for start, piece in self._ranges if isinstance(value, int | float) else ():
            if piece.whole:
                at = int((int(value) - piece.first) // piece.step)
            else:
                at = round((value - float(piece.first)) / float(piece.step))
            if 0 <= at < piece.size and piece[at] == value:
                return start + at, piece[at]
        return None


def ends(dial: Dial, inputs: Mapping[str, Any]) -> tuple[Any, Any] | None:
    """The least and greatest value that a dial of numbers has in this cell."""
    values: list[Any] = []
    for piece in dial.form.pieces(inputs):
        values += [piece[0], piece[piece.size - 1]] if isinstance(piece, Progression) else [piece]
    return None if isinstance(values[0], str | bool) else (min(values), max(values))
