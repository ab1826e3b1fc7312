"""Which rows of two tables are of the same cell, and which of those played the same dice."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sweep.model.cells import Cells, Scalar
from sweep.runner.replay import replay_in_pairs
from sweep.runner.schedule.plan import Status
from sweep.runner.session import Options
from sweep.runner.store.fingerprint import own_identities
from sweep.stats.bins import Ints, Mask
from sweep.stats.groups import Indexes, matched
from sweep.table.provenance import made_by
from sweep.table.source import InMemory
from sweep.views.results import Results

# Is shown the work so far, of that many cells.
Watch = Callable[[int, Status], None]


def shared_rows(old: Results, new: Results) -> Indexes:
    """For each new row, the old row of the same cell, or -1.

    A dial that one table lacks is no obstacle where that has a constant of the cell's value, or
    where the dial has just one value.
    """
    was, now = [np.zeros(len(old), np.intp)], [np.zeros(len(new), np.intp)]
    for name in {**old.cells.dials, **new.cells.dials}:
        codes: dict[object, int] = {}
        sides = [_values(one.cells, name) for one in (old, new)]
        if None in sides and all(side is None or len(side[0]) == 1 for side in sides):
            continue
        for columns, side, table in zip((was, now), sides, (old, new), strict=True):
            values, places = side or ([None], np.zeros(len(table), np.intp))
            own = [codes.setdefault((isinstance(v, bool), v), len(codes)) for v in values]
            columns.append(np.array(own, np.intp)[places])
    return matched(now, was)


def _values(cells: Cells, name: str) -> tuple[Any, Any] | None:
    """A dial's or a constant's values, and each cell's place among them."""
    if name in cells.dials:
        return cells.dials[name].shown, cells.dials[name].codes
    value = cells.constants.get(name)
    return ([value], np.zeros(len(cells), np.intp)) if isinstance(value, Scalar) else None


class PairedRows:
    """For each new row: the `trials` that it shares with its old row, and their figures.

    Rows that are `alike` have the same rules and inputs, and need no replay. The others that share
    trials are replayed, and `row_of` gives their rows in `replayed`.
    """

    def __init__(
        self, old: Results, new: Results, rows: Indexes, options: Options, watch: Watch
    ) -> None:
        self.trials: Ints = np.zeros(len(new), np.int64)
        self.alike: Mask = np.zeros(len(new), np.bool_)
        self.row_of, self.replayed = np.full(len(new), -1), None
        if not (old.config.model.hermetic and new.config.model.hermetic and (rows >= 0).any()):
            return
        keys = old.cells.keys(old.config.seed)[rows] == new.cells.keys(new.config.seed)
        fewer = np.nan_to_num(np.minimum(old.numbers("trials")[rows], new.numbers("trials")))
        self.trials = np.where(keys & (rows >= 0), fewer, 0).astype(np.int64)
        if _played(old) == _played(new):
            inputs = own_identities(old.cells)[rows] == own_identities(new.cells)
            self.alike = inputs.all(axis=1) & (self.trials > 0)
        if len(wanted := np.flatnonzero((self.trials > 0) & ~self.alike)):
            was, now = old.playable(), new.playable()
            trials = np.where(self.alike, 0, self.trials)
            if was and now:
                self.row_of[wanted] = np.arange(len(wanted))
                watching = partial(watch, len(wanted))
                self.replayed = InMemory(replay_in_pairs(was, now, rows, trials, options, watching))
            else:
                self.trials -= trials


def _played(results: Results) -> str:
    """All but its cell's own values that decides what a trial records."""
    config, version = results.config, results.metadata and made_by(results.metadata)
    return ascii((version, config.model.identity(), sorted(config.cells.constants.items())))
