"""Plans near a given one that its slopes say are better.

A damped Gauss-Newton step moves all the dials in concert. It is rounded one dial at a time, the
coarsest first, so that the finer ones make up for each rounding (Babai, 1986). With noise added to
each (Klein, 2000), the plans spread along the directions in which the figures hold still. The best
few then take the best single moves, which also serve where `require` forbids such a step.
"""

from dataclasses import dataclass

import numpy as np

from sweep.chance.draws import Draws
from sweep.search.losses import Goal
from sweep.search.moves import Moves, moves_from
from sweep.search.numeric import eliminated, total
from sweep.search.plans import Plans
from sweep.search.slopes import Slopes
from sweep.stats.bins import Floats, Ints
from sweep.stats.groups import Indexes

ROUNDINGS = 48
DEPTH, TIED_DEPTH = 2, 6
# A prediction is thought to be off by about this share of each change that it makes.
DOUBT = 0.1
# A dial that seems to do nothing is doubted as if it moved each figure by this many spreads.
HIDDEN = 1.0
# The share of the roundings that change some label.
RELABELLED = 0.3
_UNIT_NOISE = 2.45  # gives the sum of two even draws a variance of 1


@dataclass(frozen=True)
class Request:
    """`count` plans within about `radius` of each dial's range.

    `jump` runs from 0, for the plans that are surest to gain, to 1, for far ones.
    """

    plan: Ints
    goal: Goal
    slopes: Floats
    radius: float
    count: int
    jump: float
    polish: bool

    @property
    def doubt(self) -> float:
        return DOUBT * (1 - 0.8 * self.jump)

    def loss(self, scaled: Floats) -> Floats:
        return self.goal.ranking(scaled) if self.polish else self.goal.steering(scaled)


class Proposer:
    def __init__(self, plans: Plans, slopes: Slopes, draws: Draws) -> None:
        self._plans, self._slopes, self._draws = plans, slopes, draws
        self._labelled = slopes.labelled[plans.dial]
        self._labels = plans.movable[self._labelled[plans.movable]]
        self._numbers = plans.movable[~self._labelled[plans.movable]]

    def propose(self, request: Request) -> Ints:
        """The most promising first. None has more gaps than the request's own plan."""
        plans, plan, count = self._plans, request.plan, request.count
        reach = np.where(self._labelled, plans.sizes, np.maximum(request.radius * plans.sizes, 1))
        moves = moves_from(plans, plan, reach.astype(np.int64), self._labelled, self._draws)
        offsets = self._rounded(request)
        offsets = offsets[plans.no_worse(plan, plan + offsets)]
        if len(offsets) < ROUNDINGS / 2 and len(moves):  # each of these begins with random moves
            kicks = moves.offsets(len(plan))[self._draws.below(len(moves), 2, 2 * count)]
            more = np.concatenate([kicks[0, :count], kicks[0] + kicks[1], 0 * kicks[0, :1]])
            more = more[((plan + more >= 0) & (plan + more < plans.sizes)).all(axis=1)]
            offsets = np.concatenate([offsets, more[plans.no_worse(plan, plan + more)]])
            depth, kept = TIED_DEPTH, 2 * count
        else:
            depth, kept = DEPTH, count
        offsets = np.array(list({row.tobytes(): row for row in offsets}.values()) or [0 * plan])
        variables = np.broadcast_to(plans.movable, (len(offsets), len(plans.movable)))
        effects = self._effects(request, variables, offsets[:, plans.movable])
        figures = request.goal.here + total(effects.transpose(0, 2, 3, 1))
        risks = total(self._risks(request, variables, offsets[:, plans.movable], effects))
        best = np.argsort(request.loss(figures) + risks, kind="stable")[:kept]
        return self._descended(request, moves, offsets[best], figures[best], risks[best], depth)

    def _rounded(self, request: Request) -> Ints:
        """Offsets from the plan: roundings of the step, with more and more noise."""
        plans, draws, plan, goal = self._plans, self._draws, request.plan, request.goal
        offsets = np.zeros((ROUNDINGS, len(plan)), np.int64)
        labels, shape = self._labels, (ROUNDINGS, len(self._labels))
        changed = draws.uniform(*shape) * len(labels) < RELABELLED
        offsets[:, labels] = (draws.below(plans.sizes[labels], *shape) - plan[labels]) * changed
        wanted, weight = goal.linearised(request.polish)
        wanted = np.broadcast_to(wanted, (ROUNDINGS, *wanted.shape))
        for label in labels.tolist():
            wanted = wanted - self._effects(request, np.full(ROUNDINGS, label), offsets[:, label])
        if not len(numbers := self._numbers):
            return offsets

        dials, features = plans.dial[numbers], self._slopes
        slopes = request.slopes.transpose(2, 0, 1)[features.first[dials]]
        slopes = (slopes * plans.serves[numbers][..., None] * weight).reshape(len(numbers), -1)
        here = features.feature(dials, plan[numbers])
        notch = features.feature(dials, plan[numbers] + 1) - here
        strength = total(slopes * slopes)
        order = np.argsort(strength * notch * notch, kind="stable")
        sides = np.concatenate([slopes[order], (wanted * weight).reshape(ROUNDINGS, -1)])
        system, size = total(slopes[order, None] * sides), len(numbers)
        reach = np.maximum(request.radius, notch)
        hidden = HIDDEN * HIDDEN * total(plans.serves[numbers] * total(weight * weight))
        damping = 1 / (reach * reach) + request.doubt * request.doubt * (strength + hidden)
        system[range(size), range(size)] += damping[order]
        system = eliminated(system)
        heat = np.arange(ROUNDINGS) / ROUNDINGS * (1 - request.jump / 2) + request.jump
        noise = total(draws.uniform(size, ROUNDINGS, 2) - 0.5) * _UNIT_NOISE * heat
        for row, at in reversed(list(enumerate(order.tolist()))):
            pivot, dial = system[row, row], int(dials[at])
            spread = np.sqrt(1 / pivot) + notch[at] / 5
            wish = here[at] + system[row, size:] / pivot + noise[row] * spread
            places = np.rint(features.place(dial, wish))
            moved = features.feature(dial, places) - here[at]
            system[:row, size:] -= system[:row, row, None] * moved
            offsets[:, numbers[at]] = places - plan[numbers[at]]
        # A float may round past the end of a huge range.
        return np.clip(offsets, -plan, plans.sizes - 1 - plan)

    def _descended(
        self,
        request: Request,
        moves: Moves,
        offsets: Ints,
        figures: Floats,
        risks: Floats,
        depth: int,
    ) -> Ints:
        """The plans that these become by up to `depth` moves, each the best that there is."""
        plans, plan, rows = self._plans, request.plan, np.arange(len(offsets))
        if not len(moves):
            return plan + offsets
        effects = self._effects(request, moves.variables, moves.steps)
        risk = total(self._risks(request, moves.variables, moves.steps, effects))
        effect = effects[:, 0] + effects[:, 1]
        offset, once = moves.offsets(len(plan)), self._labelled[moves.variables]
        losses, trail = request.loss(figures), [offsets]
        # A jump is not to be undone.
        once = once | ((request.jump > 0) & (offsets[:, moves.variables] * moves.steps < 0))
        room = (plans.sizes - plan)[moves.variables]
        for _ in range(depth):
            before = offsets[:, moves.variables]
            after = before + moves.steps
            barred = (after < -plan[moves.variables]) | (after >= room) | (once & (before != 0))
            found = request.loss(figures[:, None] + effect)
            scores = np.where(barred[..., 0] | barred[..., 1], np.inf, found + risk)
            best = scores.argmin(axis=1)
            if not (gains := scores[rows, best] < losses).any():
                break
            offsets = offsets + offset[best] * gains[:, None]
            figures = figures + effect[best] * gains[:, None, None]
            losses, risks = np.where(gains, found[rows, best], losses), risks + risk[best] * gains
            trail.append(offsets)
        # Moves that are each sound may together break a rule.
        found_plans = plan + np.array(trail)
        sound = plans.no_worse(plan, found_plans.reshape(-1, len(plan))).reshape(len(trail), -1)
        order = np.argsort(losses + risks, kind="stable")
        return np.asarray(found_plans[len(trail) - 1 - sound[::-1].argmax(axis=0), rows][order])

    def _effects(self, request: Request, variables: Indexes, steps: Ints) -> Floats:
        """What each of these steps does to each case's scaled figures."""
        dials, places = self._plans.dial[variables], request.plan[variables]
        by_feature, levels = request.slopes.transpose(2, 0, 1), []
        for own in (places, places + steps):
            features, values = self._slopes.placed(dials, own)
            levels.append(by_feature[features] * values[..., None, None])
        effects: Floats = (levels[1] - levels[0]) * self._plans.serves[variables][..., None]
        return effects

    def _risks(self, request: Request, variables: Indexes, steps: Ints, effects: Floats) -> Floats:
        """The loss to expect from each of these steps' effects being somewhat off."""
        if request.polish:
            return np.zeros(steps.shape)
        plans, goal = self._plans, request.goal
        dials, places = plans.dial[variables], request.plan[variables]
        far = self._slopes.feature(dials, places + steps) - self._slopes.feature(dials, places)
        far = np.where(self._labelled[variables], (steps != 0) / 4, far)[..., None, None]
        squares = (
            effects * effects + HIDDEN * HIDDEN * far * far * plans.serves[variables][..., None]
        )
        losses = squares * (
            request.doubt * request.doubt / 2 * goal.weight / (goal.unit * goal.unit)
        )
        return total(losses.reshape(*steps.shape, -1))
