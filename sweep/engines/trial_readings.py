"""What each trial gave, where a tally would keep only how many gave it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sweep.engines.interface import Failure, Outcomes
from sweep.model.keys import Key
from sweep.stats.bins import Floats, Ints, places_in_runs
from sweep.stats.groups import Indexes

# Work on single trials goes in blocks of about this many values, which suit the processor's cache.
BLOCK_VALUES = 1 << 17


@dataclass(frozen=True)
class Readings:
    """Trial number `trial[i]` gave `value[i]` for `series[i]`, and for `keys[key[i]]` with `per`.

    Trials are numbered from 0 through all the cells, each of which has `each` of them.
    The other fields are as in `Outcomes`.
    """

    each: int
    trial: Ints
    series: Ints
    key: Ints
    value: Floats
    keys: Sequence[Key]
    failures: Mapping[int, Failure]
    replayed: int
    stopped: tuple[int, int] | None

    @staticmethod
    def of(pieces: Iterable[Outcomes], each: int) -> "Readings":
        """From what `Sampler.sample` gives with `apart`."""
        pieces = list(pieces)
        codes: dict[Key, int] = {}
        keys = []
        for piece in pieces:
            own = np.array([*(codes.setdefault(key, len(codes)) for key in piece.keys), -1])
            keys.append(own[piece.key] if piece.keys else np.full(len(piece.cell), -1))
        return Readings(
            each,
            np.concatenate([piece.cell for piece in pieces]),
            np.concatenate([piece.series for piece in pieces]),
            np.concatenate(keys),
            np.concatenate([piece.value for piece in pieces]),
            list(codes),
            {cell: why for piece in pieces for cell, why in piece.failures.items()},
            sum(piece.replayed for piece in pieces),
            pieces[-1].stopped,
        )

    def pick(self, which: Indexes) -> "Readings":
        """Those of the values."""
        trial, series, key = self.trial[which], self.series[which], self.key[which]
        return replace(self, trial=trial, series=series, key=key, value=self.value[which])

    def of_cells(self, positions: Indexes) -> "Readings":
        """Those cells, in that order. One may come several times, and -1 is one with no trials."""
        cell = self.trial // self.each
        order = np.argsort(cell, kind="stable")
        starts, ends = np.searchsorted(cell[order], [positions, positions + 1])
        lengths = ends - starts
        taken = self.pick(order[np.repeat(starts, lengths) + places_in_runs(lengths)])
        moves = np.repeat((np.arange(len(positions)) - positions) * self.each, lengths)
        failed = np.flatnonzero(np.isin(positions, list(self.failures))).tolist()
        failures = {at: self.failures[int(positions[at])] for at in failed}
        return replace(taken, trial=taken.trial + moves, failures=failures)
