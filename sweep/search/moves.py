"""Small changes to a plan, of one variable or two, that leave no further cell pruned."""

from dataclasses import dataclass

import numpy as np

from sweep.chance.draws import Draws
from sweep.search.plans import Plans
from sweep.stats.bins import Ints, Mask
from sweep.stats.groups import Indexes

MOST_SINGLES, MOST_PAIRS, TRIED_PAIRS = 96, 64, 256
# A variable's steps are 1, and its reach halved this many times.
_HALVINGS = np.array([1, 3, 6, 62])


@dataclass(frozen=True)
class Moves:
    """Move m adds `steps[m]` to the two `variables[m]`. A move of one has a second step of 0."""

    variables: Indexes
    steps: Ints

    def __len__(self) -> int:
        return len(self.steps)

    def take(self, which: Indexes) -> "Moves":
        return Moves(self.variables[which], self.steps[which])

    def offsets(self, width: int) -> Ints:
        offsets, rows = np.zeros((len(self), width), np.int64), np.arange(len(self))
        for side in range(2):
            offsets[rows, self.variables[:, side]] += self.steps[:, side]
        return offsets


def moves_from(plans: Plans, plan: Ints, reach: Ints, labelled: Mask, draws: Draws) -> Moves:
    """Only tied variables move in pairs, as neither may be able to move alone."""

    def sound(moves: Moves, most: int) -> Moves:
        moved = plan + moves.offsets(len(plan))
        kept = np.flatnonzero(((moved >= 0) & (moved < plans.sizes)).all(axis=1))
        kept = kept[plans.no_worse(plan, moved[kept])]
        if len(kept) > most:
            kept = kept[np.argsort(draws.uniform(len(kept)), kind="stable")[:most]]
        return moves.take(kept)

    singles = sound(_singles(plans.movable, reach, labelled), MOST_SINGLES)
    if len(plans.tied) < 2:
        return singles
    pairs = sound(_pairs(plans.tied, np.maximum(reach, 3), draws), MOST_PAIRS)
    variables = np.concatenate([singles.variables, pairs.variables])
    return Moves(variables, np.concatenate([singles.steps, pairs.steps]))


def _singles(among: Indexes, reach: Ints, labelled: Mask) -> Moves:
    sizes = np.maximum(reach[among, None] >> _HALVINGS, 1).tolist()
    found = {
        (variable, step)
        for variable, own in zip(among.tolist(), sizes, strict=True)
        for size in (range(1, reach[variable]) if labelled[variable] else own)
        for step in (size, -size)
    }
    variable, step = np.array(sorted(found), np.int64).T
    return Moves(np.stack([variable, variable], 1), np.stack([step, 0 * step], 1))


def _pairs(among: Indexes, reach: Ints, draws: Draws) -> Moves:
    """Half have steps of one size, which keep a sum or a difference as it is."""
    variables = among[draws.below(len(among), TRIED_PAIRS, 2)]
    steps = draws.steps(reach[variables], TRIED_PAIRS, 2)
    steps[::2, 1] = np.sign(steps[::2, 1]) * steps[::2, 0]
    return Moves(variables, steps).take(np.flatnonzero(variables[:, 0] != variables[:, 1]))
