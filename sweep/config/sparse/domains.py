"""Every value that a dial may take in any cell, in order, with no huge range written out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from sweep.config.space.dials import Dial, Progression, rational, size_of, written_out
from sweep.model.cells import Column, Scalar
from sweep.stats.bins import Ints

# A domain with more values than this is held as one progression.
MOST_LISTED = 20_000
LARGEST = 1 << 62
# Above this, a column holds only the values that its rows have.
_SMALL = 64

Pieces = Sequence[Scalar | Progression]


@dataclass(frozen=True)
class Domain:
    """Numbers rise, and words keep their order. If `always`, every cell may have every value."""

    values: tuple[Any, ...] | Progression
    always: bool

    @property
    def size(self) -> int:
        return self.values.size if isinstance(self.values, Progression) else len(self.values)

    @property
    def words(self) -> bool:
        return isinstance(self.values[0], str)

    def column(self, places: Ints) -> Column:
        if isinstance(self.values, tuple) and self.size <= _SMALL:
            return Column(self.values, places.astype(np.int32))
        used, codes = np.unique(places, return_inverse=True)
        return Column(tuple(self.values[at] for at in used.tolist()), codes.astype(np.int32))


def domain_of(dial: Dial, offers: Sequence[Pieces], complete: bool) -> Domain:
    """`offers` are its values in some cells: if `complete`, in every kind of cell."""
    pieces = list(dict.fromkeys(piece for own in offers for piece in own))
    alone = complete and len(offers) == 1
    if not any(isinstance(piece, Progression) for piece in pieces) or (
        complete and size_of(pieces) <= MOST_LISTED
    ):
        if alone:
            values = written_out(offers[0], dial.form.node)
        else:
            each = (piece if isinstance(piece, Progression) else [piece] for piece in pieces)
            values = list(dict.fromkeys(value for some in each for value in some))
        return Domain(tuple(values if isinstance(values[0], str) else sorted(values)), alone)
    hull = _hull(pieces)
    if hull.size > LARGEST:
        raise dial.key.error(f"{dial.key} has too many values to search", "use a larger step")
    return Domain(hull, alone and len(pieces) == 1)


def _hull(pieces: Sequence[Any]) -> Progression:
    """The coarsest rising progression that holds all these numbers."""
    ends, steps, whole = [], [], True
    for piece in pieces:
        if isinstance(piece, Progression):
            ends += [piece.first, piece.first + piece.step * (piece.size - 1)]
            steps.append(piece.step)
        else:
            ends.append(rational(piece))
        whole &= piece.whole if isinstance(piece, Progression) else isinstance(piece, int)
    first = min(ends)
    gaps = [*steps, *(end - first for end in ends)]
    scale = math.lcm(*(gap.denominator for gap in gaps))
    step = math.gcd(*(int(gap * scale) for gap in gaps))
    exact = step if scale == 1 else Fraction(step, scale)
    return Progression(first, exact, (max(ends) - first) // exact + 1, whole)
