"""Local search from many starts. Each climber follows the slopes until it stalls, and restarts."""

from collections.abc import Generator, Iterator

import numpy as np

from sweep.chance.draws import Draws
from sweep.errors import UsageError
from sweep.search.leaders import Leaders, Tried
from sweep.search.losses import Goal, Goals
from sweep.search.plans import Plans
from sweep.search.played import Played
from sweep.search.proposals import Proposer, Request
from sweep.search.slopes import Slopes
from sweep.stats.bins import Floats, Ints
from sweep.targets.agreement import NO_CELL

# Few climbers find a setting in the fewest cells, and many keep more cores busy.
FIRST_CLIMBERS, MOST_CLIMBERS, CELLS_A_CLIMBER = 2, 16, 3_000
MOST_BROODS, CELLS_A_BROOD = 4, 2_500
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
# How far beyond the leader a climber aims, in spreads of the column wanted `highest` or `lowest`.
LEAST_RISE, RISE, MOST_RISE = 0.1, 0.5, 2.0
# The search ends early with this many sure settings, this many cells, and a settled leader.
ENOUGH_SETTINGS, ENOUGH_CELLS = 20, 2_000
IDLE_ROUNDS = 50

Steps = Generator[None, None, Tried]


class Climbers:
    """`found` holds the settings that surely work."""

    def __init__(self, played: Played) -> None:
        self._played, self._draws = played, Draws(played.config.seed, "plans")
        self._plans = Plans(played.source, played.targets, self._draws)
        if played.budget < self._plans.width:
            raise UsageError(
                f"a setting needs a cell for each of {self._plans.width:,} `across` values, "
                f"so a search of {played.budget:,} can't judge one; raise `search.cells`"
            )
        self._aims = any(want.sense for want in played.wants)
        self._seen: set[bytes] = set()
        self._ascended: Tried | None = None  # the latest leader that a climber has set out from
        self._least_loss, self._confirmed = np.inf, False
        self.leaders = Leaders(played, self._plans.levels)
        self._good: list[Tried] = []
        self.found: set[bytes] = set()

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
            self.leaders.review()
            yield

    def _is_over(self) -> bool:
        count = self._played.count
        settled = count >= max(ENOUGH_CELLS, 2 * self.leaders.since) and not self._aims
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
        leaders = self.leaders
        while True:
            if not (leader := leaders.first) or not self._ascends:
                start = starts.pop() if starts else (yield from self._start(None))
                best, rung = yield from self._settle(start)
                if leaders.consider(best) and not self._ascends:
                    yield from self._climb(best, rung, polish=True)
            elif leader is not self._ascended:
                self._ascended = leader
                yield from self._confirm(leader)
                yield from self._ascend(leader)
            else:
                yield from self._ascend((yield from self._start(self._bar(RISE))))
            yield

    def _settle(self, best: Tried) -> Generator[None, None, tuple[Tried, int]]:
        """Climb into the bands, on higher rungs for as long as noise may be in the way."""
        leaders = self.leaders
        for rung in range(len(self._played.rungs)):
            best = yield from self._climb(best, rung)
            done = leaders.meets(best) if self._aims else not len(leaders.unsure(best))
            if done or not leaders.may_meet(best):
                break
        self._remember(best)
        return best, rung

    def _ascend(self, best: Tried) -> Iterator[None]:
        """Pass the leader in the column wanted `highest` or `lowest`, and return to the bands.

        The best plans lie on the bands' edges, where small steps that stay inside are rare. So it
        leaves the bands, by a rise that grows while that pays, and polishes only when it doesn't.
        """
        leaders, rise = self.leaders, RISE
        while rise >= LEAST_RISE:
            found = yield from self._climb(best, 0, bar=self._bar(rise))
            if self._goals.height(found.cells) > self._bar(0):
                found, _ = yield from self._settle(found)
            else:
                self._remember(found)
            if leaders.consider(found) and found is not best:
                best = self._ascended = found
                rise = min(2 * rise, MOST_RISE)
            elif best is leaders.first:
                rise /= 3
            else:
                return
        for rung in range(max(len(self._played.rungs) - 1, 1)):
            best = yield from self._climb(best, rung, polish=True)
            if not leaders.consider(best):
                return
            self._ascended = best

    @property
    def _ascends(self) -> bool:
        """Whether it is time for the column wanted `highest` or `lowest`. The bands come first."""
        return self._aims and self._confirmed and self.leaders.worst == 0

    def _bar(self, rise: float) -> float:
        assert self.leaders.first
        return self._goals.height(self.leaders.first.cells) + rise

    def _remember(self, tried: Tried) -> None:
        good = [*(one for one in self._good if one is not tried), tried]
        losses = self._losses(good, False, self._bar(0) if self._ascends else None)
        self._good = [good[at] for at in np.argsort(losses, kind="stable")[:REMEMBERED]]

    def _start(self, bar: float | None) -> Steps:
        """The best of a few plans: random ones, or good ones with a part drawn anew."""
        plans, draws = self._plans, self._draws
        fresh = np.array([plans.random() for _ in range(self._brood())])
        if len(self._good) > 2:
            good = np.array(
                [
                    self._good[at].plan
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
        return tried[int(self._losses(tried, False, bar).argmin())]

    def _climb(
        self, best: Tried, rung: int, polish: bool = False, bar: float | None = None
    ) -> Steps:
        """Towards the bands, and any height of `bar`; or to `polish`, up the ranking."""
        self._played.raise_to(best.cells, rung)
        if rung:
            yield
        here = base = best
        returning, last, patient = False, np.inf, not (polish or rung or self._ascends)
        stalls, radius = 0, WIDEST_RADIUS / (2 if polish or rung else 1)
        for _ in range(MOST_STEPS):
            if not polish and bar is None and (yield from self._confirm(best)):
                return best
            # With no gain at hand, it jumps along the valley and spends some steps on getting back.
            jump = float(self._draws.uniform(1)[0]) * (stalls > 0 and not returning)
            plans = self._children(here if returning else base, radius, jump, polish, bar)
            children = self._try(plans, rung)
            yield
            least, *losses = self._losses([best, *children], polish, bar).tolist()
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
                self.leaders.consider(best)
            if bar is not None and least == 0:
                break
            if not polish and bar is None:
                self._least_loss = min(self._least_loss, least)
            promising = least < 2 * self._least_loss + len(best.cells) / 4
            if stalls >= PATIENCE * (LONGER if promising and patient else 1):
                break
        if polish:
            yield from self._confirm(best)
        return best

    def _confirm(self, tried: Tried) -> Generator[None, None, bool]:
        """Give a plan more trials for as long as it seems to meet the targets. True if it does.

        With an aim, a ranking takes it at face value. Without, it must be sure.
        """
        while self.leaders.meets(tried):
            if not len(unsure := self.leaders.unsure(tried)):
                self.found.add(tried.plan[self._plans.fixed].tobytes())
            elif self._played.promote(unsure):
                yield
                continue
            self._confirmed = True
            return self._aims or not len(unsure)
        return False

    def _children(
        self, here: Tried, radius: float, jump: float, polish: bool, bar: float | None
    ) -> list[Ints]:
        """The most promising plans near this one that are yet to be tried."""
        goal, count = self._goals.of(here.cells, bar)[0], self._brood()
        slopes = self._slopes.near(here.plan[self._plans.slots], goal, self._relevance)
        self._relevance = 0.8 * self._relevance + 0.2 * self._slopes.relevance(slopes)
        request = Request(here.plan, goal, slopes, radius, count + 4, jump, polish)
        plans = self._proposer.propose(request)
        if (goal.stuck & ~slopes.any(axis=2)).any():  # any other rate is likeliest at the extremes
            plans = np.concatenate([self._plans.towards_ends(here.plan, count), plans])
        new = {key: plan for plan in plans if (key := plan.tobytes()) not in self._seen}
        return list(new.values())[:count]

    def _brood(self) -> int:
        """How many plans a step tries. More need less choosing for each cell, but more cells."""
        first = max(2, min(6, 12 // len(self._plans.levels)))
        # Once settings are found, cells are less precious, unless there is still an aim to better.
        broods = min(MOST_BROODS, 1 + self._played.count // CELLS_A_BROOD)
        return first * (broods + min(MOST_BROODS, len(self.found)) * (not self._aims))

    def _try(self, plans: list[Ints], rung: int = 0) -> list[Tried]:
        if not plans:
            return []
        self._seen.update(plan.tobytes() for plan in plans)
        stacked = np.array(plans)
        sound = ~self._plans.gaps(stacked)
        cells = np.full(sound.shape, NO_CELL)
        cells[sound] = self._played.ask(stacked[:, self._plans.slots][sound], rung)
        return list(map(Tried, plans, cells))

    def _losses(self, tried: list[Tried], polish: bool, bar: float | None = None) -> Floats:
        goal, lost = self._goals.of(np.array([one.cells for one in tried]), bar)
        return (Goal.ranking if polish else Goal.steering)(goal, goal.here) + lost
