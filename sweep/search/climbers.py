"""Local search from many starts. Each climber follows the slopes until it stalls, and restarts."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from sweep.chance.draws import Draws
from sweep.errors import UsageError
from sweep.search.losses import Goal, Goals
from sweep.search.plans import Plans
from sweep.search.played import Played
from sweep.search.proposals import Proposer, Request
from sweep.search.slopes import Slopes
from sweep.stats.bins import Floats, Ints
from sweep.stats.groups import Indexes
from sweep.targets.agreement import NO_CELL
from sweep.targets.settings import ranking_keys

# Few climbers find a setting in the fewest cells, and many keep more cores busy.
FIRST_CLIMBERS, MOST_CLIMBERS, CELLS_A_CLIMBER = 2, 16, 1_500
MOST_BROODS, CELLS_A_BROOD = 4, 1_000
FIRST_CELLS_A_DIAL = 3
# A climber stalls after this many tries with no gain, or that many times more if near the best.
PATIENCE, LONGER = 2, 4
GAIN, POLISH_GAIN = 0.93, 0.02
# It walks on from a plan with up to SLACK times its least loss. From a worse one, it does so only
# while each step leaves less than RETURN of the loss.
SLACK, RETURN = 1.4, 0.65
WIDEST_RADIUS, SMALLEST_RADIUS = 0.35, 0.03
# A restart may take one of this many good plans, and draw this share of its dials anew.
REMEMBERED, REDRAWN = 16, 0.3
MOST_STEPS = 60
# The search ends early with this many sure settings, this many cells, and a settled leader.
ENOUGH_SETTINGS, ENOUGH_CELLS = 20, 2_000
IDLE_ROUNDS = 50
_WORST_MISS = 2  # its place among a ranking's keys


@dataclass(frozen=True)
class Tried:
    """A plan, and the number of each case's cell."""

    plan: Ints
    cells: Indexes


Steps = Generator[None, None, Tried]


class Climbers:
    """`worst` is the leader's worst miss, and `found` holds the settings that surely work."""

    def __init__(self, played: Played) -> None:
        self._played, self._draws = played, Draws(played.config.seed, "plans")
        self._plans = Plans(played.source.lattice, played.targets, self._draws)
        if played.budget < self._plans.width:
            raise UsageError(
                f"a setting needs a cell for each of {self._plans.width:,} `across` values, "
                f"so a search of {played.budget:,} can't judge one; raise `search.cells`"
            )
        self._aims = any(want.sense for want in played.wants)
        self._seen: set[bytes] = set()
        self._leader: Tried | None = None
        self._led_from, self._least_loss = 0, np.inf
        self._good: list[tuple[float, Ints]] = []
        self.found: set[bytes] = set()

    @property
    def worst(self) -> float:
        keys = self._keys(self._leader) if self._leader else [1.0]
        return np.inf if any(keys[:_WORST_MISS]) else keys[_WORST_MISS]

    def rounds(self) -> Iterator[None]:
        """Search, yielding after each round. In one, every climber takes a step."""
        played, starts = self._played, self._first_round()
        climbers: list[Iterator[None]] = []
        idle = 0
        while len(self._plans.movable) and idle < IDLE_ROUNDS and not self._is_over():
            if len(climbers) < min(FIRST_CLIMBERS + played.count // CELLS_A_CLIMBER, MOST_CLIMBERS):
                climbers += [
                    self._climber(starts) for _ in range(1 if climbers else FIRST_CLIMBERS)
                ]
            for climber in climbers:
                next(climber)
            idle = 0 if played.count > played.known else idle + 1
            self._slopes.learn(played.flush())
            yield

    def _is_over(self) -> bool:
        count = self._played.count
        settled = count >= max(ENOUGH_CELLS, 2 * self._led_from) and not self._aims
        return self._played.spent or (settled and len(self.found) >= ENOUGH_SETTINGS)

    def _first_round(self) -> list[Tried]:
        """Play random plans, which set the scales. Gives the best few, the best last."""
        played, plans = self._played, self._plans
        starts = self._try([plans.random()])
        for case in np.flatnonzero(starts[0].cells[: plans.width] == NO_CELL).tolist():
            played.ask(plans.cell_of(case))  # so that the table shows that this case exists
        wanted = min(FIRST_CELLS_A_DIAL * max(len(plans.lattice.sizes), 6), played.budget // 4)
        while played.count < wanted and len(starts) < wanted:
            starts += self._try([plans.random()])
        cells = played.flush()
        self._goals = Goals(played, plans.levels)
        self._slopes = Slopes(played, self._goals.scales)
        self._slopes.learn(cells)
        self._proposer = Proposer(plans, self._slopes, self._draws)
        self._relevance = np.ones(self._slopes.width)
        order = np.argsort(self._losses(starts, False), kind="stable")[: 2 * FIRST_CLIMBERS]
        return [starts[at] for at in order[::-1]]

    def _climber(self, starts: list[Tried]) -> Iterator[None]:
        """It yields whenever it has asked for cells, and needs their figures."""
        top = len(self._played.rungs) - 1
        while True:
            best = starts.pop() if starts else (yield from self._start())
            for rung in range(top + 1):
                best = yield from self._climb(best, rung, polish=False)
                if self._is_sure(best) or not self._may_meet(best):
                    break
            self._remember(best)
            worst = self._keys(best)[_WORST_MISS]
            if self._consider(best) or (self._aims and worst <= 1.5 * self.worst):
                best = yield from self._climb(best, rung, polish=True)
                while self._consider(best) and self._aims and (rung := rung + 1) < top:
                    best = yield from self._climb(best, rung, polish=True)
            yield

    def _remember(self, tried: Tried) -> None:
        self._good.append((float(self._losses([tried], False)[0]), tried.plan))
        self._good = sorted(self._good, key=lambda pair: pair[0])[:REMEMBERED]

    def _start(self) -> Steps:
        """The best of a few plans: random ones, or good ones with a part drawn anew."""
        plans, draws = self._plans, self._draws
        fresh = np.array([plans.random() for _ in range(self._brood())])
        if len(self._good) > 2:
            good = np.array(
                [
                    self._good[at][1]
                    for at in draws.below(len(self._good), 2, len(fresh)).min(axis=0)
                ]
            )
            anew = draws.uniform(len(fresh), len(plans.lattice.sizes))[:, plans.dial] < REDRAWN
            mixed = np.where(anew, fresh, good)
            gaps = plans.gaps(np.concatenate([fresh, mixed])).sum(axis=1).reshape(2, -1)
            taken = (gaps[1] <= gaps[0]) & (draws.below(2, len(fresh)) == 0)
            fresh[taken] = mixed[taken]
        tried = self._try(list(fresh))
        yield
        return tried[int(self._losses(tried, False).argmin())]

    def _climb(self, best: Tried, rung: int, polish: bool) -> Steps:
        """Towards the bands; or to `polish`, up the ranking."""
        self._played.raise_to(best.cells, rung)
        if rung:
            yield
        here = base = best
        returning, last = False, np.inf
        stalls, radius = 0, WIDEST_RADIUS / (2 if polish or rung else 1)
        for _ in range(MOST_STEPS):
            if not polish and (yield from self._confirm(best)):
                return best
            # With no gain at hand, it jumps along the valley and spends some steps on getting back.
            jump = float(self._draws.uniform(1)[0]) * (stalls > 0 and not returning)
            plans = self._children(here if returning else base, radius, jump, polish)
            children = self._try(plans, rung)
            yield
            least, *losses = self._losses([best, *children], polish).tolist()
            loss = min(losses, default=np.inf)
            gained = loss < (least - POLISH_GAIN * (abs(least) + 0.01) if polish else GAIN * least)
            near = loss <= least or (not polish and loss < SLACK * least)
            returning = not near and (not returning or loss < RETURN * last)
            stalls, last = 0 if gained else stalls + (not returning), loss
            radius = min(WIDEST_RADIUS, max(SMALLEST_RADIUS, radius * (1.2 if gained else 0.9)))
            here = children[losses.index(loss)] if children else best
            if near:
                base = here
            if loss <= least:
                best, least = here, loss
                self._consider(best)
            if not polish:
                self._least_loss = min(self._least_loss, least)
            promising = not (polish or rung) and least < 2 * self._least_loss + len(best.cells) / 4
            if stalls >= PATIENCE * (LONGER if promising else 1):
                break
        if polish:
            yield from self._confirm(best)
        return best

    def _confirm(self, tried: Tried) -> Generator[None, None, bool]:
        """Give a plan more trials for as long as it seems to meet the targets. True if it does."""
        while not any(self._keys(tried)[: _WORST_MISS + 1]):
            if self._is_sure(tried):
                self.found.add(tried.plan[self._plans.fixed].tobytes())
                return True
            if not self._played.promote(
                tried.cells[~self._played.sure[self._plans.levels, tried.cells]]
            ):
                break
            yield
        return False

    def _children(self, here: Tried, radius: float, jump: float, polish: bool) -> list[Ints]:
        """The most promising plans near this one that are yet to be tried."""
        goal, count = self._goals.of(here.cells)[0], self._brood()
        slopes = self._slopes.near(here.plan[self._plans.slots], goal.here, self._relevance)
        self._relevance = 0.8 * self._relevance + 0.2 * self._slopes.relevance(slopes)
        request = Request(here.plan, goal, slopes, radius, count + 4, jump, polish)
        plans = self._proposer.propose(request)
        new = {key: plan for plan in plans if (key := plan.tobytes()) not in self._seen}
        return list(new.values())[:count]

    def _brood(self) -> int:
        """How many plans a step tries. More need less choosing for each cell, but more cells."""
        first = max(2, min(6, 12 // len(self._plans.levels)))
        return first * min(MOST_BROODS, 1 + self._played.count // CELLS_A_BROOD + len(self.found))

    def _try(self, plans: list[Ints], rung: int = 0) -> list[Tried]:
        tried = []
        for plan, gaps in zip(
            plans, self._plans.gaps(np.array(plans)) if plans else (), strict=True
        ):
            self._seen.add(plan.tobytes())
            cells = np.full(len(gaps), NO_CELL)
            cells[~gaps] = self._played.ask(plan[self._plans.slots[~gaps]], rung)
            tried.append(Tried(plan, cells))
        return tried

    def _losses(self, tried: list[Tried], polish: bool) -> Floats:
        goal, lost = self._goals.of(np.array([one.cells for one in tried]))
        return (Goal.ranking if polish else Goal.steering)(goal, goal.here) + lost

    def _keys(self, tried: Tried) -> list[float]:
        absent = tried.cells == NO_CELL
        costs = np.where(absent, np.inf, self._played.costs[:, self._plans.levels, tried.cells])
        keys: list[float] = ranking_keys(list(costs[:, None]), absent[None])[0].tolist()
        return keys

    def _is_sure(self, tried: Tried) -> bool:
        sure = self._played.sure[self._plans.levels, tried.cells]
        return bool((sure & (tried.cells != NO_CELL)).all())

    def _may_meet(self, tried: Tried) -> bool:
        """Whether only noise may be keeping it from the targets."""
        if (tried.cells == NO_CELL).any() or self._played.final[tried.cells].all():
            return False
        hopes = self._played.hopes(tried.cells, 2.0)[0]
        return not hopes[self._plans.levels, np.arange(len(tried.cells))].any()

    def _consider(self, tried: Tried) -> bool:
        """Whether this plan leads, which it may now come to."""
        if self._leader is None or self._keys(tried) < self._keys(self._leader):
            self._leader, self._led_from = tried, self._played.count
        return tried is self._leader
