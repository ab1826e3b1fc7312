"""Plans near a given one that its slopes say are better."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sweep.chance.draws import Draws
from sweep.search.losses import Goal
from sweep.search.numeric import total
from sweep.search.plans import Plans
from sweep.search.slopes import Slopes
from sweep.stats.bins import Floats, Ints
from sweep.stats.groups import Indexes

MOST_SINGLES = 120
FREE_PAIRS, TIED_PAIRS, TRIED_PAIRS = 24, 64, 256
DEPTH = 8
# A prediction is thought to be off by about this share of each change that it makes.
DOUBT = 0.15
_SHRINKS = np.array([0, 2, 4, 7])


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


class Proposer:
    def __init__(self, plans: Plans, slopes: Slopes, draws: Draws) -> None:
        self._plans, self._slopes, self._draws = plans, slopes, draws
        self._labelled = slopes.labelled[plans.dial]

    def propose(
        self,
        plan: Ints,
        goal: Goal,
        loss: Callable[[Floats], Floats],
        slopes: Floats,
        radius: float,
        doubt: float,
        count: int,
    ) -> Ints:
        """That many plans, the most promising first. None has more gaps than this one.

        All but one begin with a random move, which stays. Each then takes the best move again and
        again, keeping every variable within `radius` of its range.
        """
        plans, rows = self._plans, np.arange(count)
        reach = np.where(self._labelled, plans.sizes, np.maximum(radius * plans.sizes, 1))
        reach = reach.astype(np.int64)
        moves = self._moves(plan, reach)
        if not len(moves):
            return plan[None]
        effects = self._effects(plan, moves, slopes)
        scaled = effects * (goal.weight / goal.unit)
        # Doubt grows as the square of a variable's change.
        risks = doubt * total((scaled * scaled).reshape(len(moves), 2, -1))
        risks /= np.maximum(moves.steps * moves.steps.astype(np.float64), 1)
        effect, offset = effects[:, 0] + effects[:, 1], moves.offsets(len(plan))

        kicks, kicked = self._draws.below(len(moves), count), rows > 0
        offsets = offset[kicks] * kicked[:, None]
        figures = goal.here + effect[kicks] * kicked[:, None, None]
        low = np.where(offsets, offsets, np.maximum(-reach, -plan))[:, moves.variables]
        high = np.where(offsets, offsets, np.minimum(reach, plans.sizes - 1 - plan))
        high, once = high[:, moves.variables], self._labelled[moves.variables]
        losses, risked, trail = loss(figures), np.zeros(count), [offsets]
        for _ in range(DEPTH):
            before = offsets[:, moves.variables]
            after = before + moves.steps
            barred = (after < low) | (after > high) | (once & (before != 0))
            risk = risks * moves.steps * (after + before)
            risk = risk[..., 0] + risk[..., 1]
            found = loss(figures[:, None] + effect)
            scores = np.where(barred[..., 0] | barred[..., 1], np.inf, found + risk)
            best = scores.argmin(axis=1)
            if not (gains := scores[rows, best] < losses).any():
                break
            offsets = offsets + offset[best] * gains[:, None]
            figures = figures + effect[best] * gains[:, None, None]
            losses = np.where(gains, found[rows, best], losses)
            risked += risk[rows, best] * gains
            trail.append(offsets)
        return self._last_sound(plan, np.array(trail))[np.argsort(losses + risked, kind="stable")]

    def _moves(self, plan: Ints, reach: Ints) -> Moves:
        plans, draws, movable = self._plans, self._draws, self._plans.movable
        found = {
            (variable, step)
            for variable, steps in zip(
                movable.tolist(),
                np.maximum(reach[movable, None] >> _SHRINKS, 1).tolist(),
                strict=True,
            )
            for size in (range(1, steps[0]) if self._labelled[variable] else steps)
            for step in (size, -size)
        }
        variable, step = np.array(sorted(found), np.int64).T
        parts = [Moves(np.stack([variable] * 2, 1), np.stack([step, 0 * step], 1))]
        parts.append(self._pairs(movable, reach, FREE_PAIRS))
        if len(plans.tied):
            parts.append(self._pairs(plans.tied, np.maximum(reach, 3), TRIED_PAIRS))
        kept = []
        for moves, most in zip(parts, (MOST_SINGLES, FREE_PAIRS, TIED_PAIRS), strict=False):
            moved = plan + moves.offsets(len(plan))
            sound = np.flatnonzero(((moved >= 0) & (moved < plans.sizes)).all(axis=1))
            if len(plans.tied):
                gaps = plans.gaps(np.concatenate([plan[None], moved[sound]])).sum(axis=1)
                sound = sound[gaps[1:] <= gaps[0]]
            if len(sound) > most:
                sound = sound[np.argsort(draws.uniform(len(sound)), kind="stable")[:most]]
            kept.append(moves.take(sound))
        variables = np.concatenate([moves.variables for moves in kept])
        return Moves(variables, np.concatenate([moves.steps for moves in kept]))

    def _pairs(self, among: Indexes, reach: Ints, count: int) -> Moves:
        """Half have steps of one size, which keep a sum or a difference as it is."""
        variables = among[self._draws.below(len(among), count, 2)]
        steps = self._draws.steps(reach[variables], count, 2)
        steps[::2, 1] = np.sign(steps[::2, 1]) * steps[::2, 0]
        return Moves(variables, steps).take(np.flatnonzero(variables[:, 0] != variables[:, 1]))

    def _effects(self, plan: Ints, moves: Moves, slopes: Floats) -> Floats:
        """By move, side, case and column: the change in the scaled figure."""
        dials, places = self._plans.dial[moves.variables], plan[moves.variables]
        by_feature, levels = slopes.transpose(2, 0, 1), []
        for own in (places, places + moves.steps):
            features, values = self._slopes.placed(dials, own)
            levels.append(by_feature[features] * values[..., None, None])
        effects: Floats = (levels[1] - levels[0]) * self._plans.serves[moves.variables][..., None]
        return effects

    def _last_sound(self, plan: Ints, trail: Ints) -> Ints:
        """Moves that are each sound may together break a rule."""
        found = plan + trail
        if not len(self._plans.tied):
            return np.asarray(found[-1])
        gaps = self._plans.gaps(found.reshape(-1, len(plan))).sum(axis=1).reshape(found.shape[:2])
        last = len(found) - 1 - (gaps <= gaps[0])[::-1].argmax(axis=0)
        return np.asarray(found[last, np.arange(len(last))])
