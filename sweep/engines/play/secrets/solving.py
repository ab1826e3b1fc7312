"""One cell's play, face down: each subgame is solved after those that it leads to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from sweep.engines.interface import Declined
from sweep.engines.kernels.compiled import run
from sweep.engines.paused.game import TEAM, Game, check_seats, check_shown
from sweep.engines.paused.setting import Setting
from sweep.engines.play.best import MIXED, best_play
from sweep.engines.play.graph import Graph, Mixed, Restart, TooLarge
from sweep.engines.play.policy import Policy
from sweep.engines.play.secrets import responses
from sweep.engines.play.secrets.mixes import LookupPairs, fill, first_move
from sweep.engines.play.secrets.opposed import Opposed
from sweep.engines.play.secrets.responses import AS_IT_PLAYS, AT_BEST, CHANGING, MENDING, Forest
from sweep.engines.play.secrets.subgames import Endless, Subgames
from sweep.errors import RuleError
from sweep.graphs import components, reachable
from sweep.stats.bins import Floats
from sweep.stats.groups import grouped

# As shares of the aim's range: the gap that learning goes for in a subgame, and the widest allowed.
LEARNT_GAP, WIDEST_GAP = 1e-5, 1e-3
EXACT_GAP = 1e-6
SETTLED = 1e-12  # the change in a loop's values
# For each of `limits.states`: the leaves that learning may weigh, and the subgames that loops may.
LEARNING_WORK, LOOP_WORK = 5000, 0.2
MOST_ROUNDS = 1 << 18

THINK = "let the seats think, as in `choose(options, seat, think=200)`"


def solve(setting: Setting, for_records: bool = True, telling: bool = False) -> "Graph | Mixing":
    """Best play. Raises Trapped, or RuleError if the cell has none."""
    if not setting.rules.face_up:
        found = _explored(setting.game(), telling)
        dealt = found.seats and setting.rules.analysis.uses("_listing")  # real states then differ
        if dealt or any(len(view.states) > 1 for view in found.views.values()):
            return Mixing(found)
    return best_play(setting, for_records)  # whoever chooses knows all that matters


def _explored(game: Game, telling: bool) -> Subgames:
    seats: list[int] = []
    while True:
        found = Subgames(game, seats, telling)
        try:
            with _explained(found):
                found.explore()
                if found.entries:
                    game.entries = found.entries
                    check_seats(game, highest := max(seats, default=0))
                    check_shown(game, highest)
            return found
        except Restart as restart:
            seats = sorted([*seats, *restart.args])


@contextmanager
def _explained(found: Subgames) -> Iterator[None]:
    game = found.game

    def line() -> int | None:
        if game.place and (stop := game.setting.stops[game.place]).role != "end":
            return stop.line
        return found.lines[max(found.lines)] if found.lines else None

    try:
        yield
    except Mixed:
        raise RuleError(MIXED, line()) from None
    except Endless:
        cause = "this game can go on for ever with secrets kept, so it can't be solved"
        fix = f"{THINK}; or cap the turns, or `reveal` to all what each round leaves behind"
        raise RuleError(cause, line(), fix) from None
    except TooLarge:
        cause = (
            "this game is too large to solve with secrets: it has more ways to go than "
            f"`limits.states` allows ({game.setting.limits.states:,})"
        )
        fix = f"{THINK}; or shrink the game, or raise that limit"
        if (analysis := game.setting.rules.analysis).uses("_shuffled") > analysis.uses("_listing"):
            fix += ". A `Bag` has far fewer ways than a shuffle"
        raise RuleError(cause, line(), fix) from None
    except Declined as declined:
        fix = f"{declined.fix}, or {THINK}" if declined.fix else THINK
        raise RuleError(declined.cause, declined.line or line(), fix) from None
    except RuleError as error:
        raise RuleError(error.message, error.line or line()) from None


class Mixing:
    """The solved game. Partners, whose aims are always equal, are one *player*."""

    def __init__(self, found: Subgames) -> None:
        self.game, self.states, self.mixes = found.game, found.mixes.states, found.mixes
        self.policy = Policy(states=self.states, mixes=self.mixes)
        self.views = [*found.views.values()] * found.telling
        self.count, self.size, self.learnt = len(found.roots), len(found.leaves), False
        self.work = LOOP_WORK * self.game.setting.limits.states
        self._lay_out(found)
        self.gap = self._solved()
        self.aims: list[float] = self.values[0, self.players :].tolist()
        for table, pairs in (
            (self.mixes.roots, found.rooted),
            (self.mixes.firsts, {key: view.first for key, view in found.views.items()}),
        ):
            keys, values = (np.array([*x], np.int64) for x in (pairs, pairs.values()))
            run(fill, table, LookupPairs(keys=keys, values=values), len(pairs))
        self.mixes.hold("labels", np.array(found.labels, np.int64))
        self.mixes.hold("shares", self.shares)

    def advice(self, game: Game) -> tuple[list[float], list[float]]:
        """At an OFFER, each option's worth and share. With accumulators, the worth isn't known."""
        first, labels = run(first_move, self.mixes, game), game.labels[: game.options].tolist()
        moves = first + np.argsort(np.argsort(labels))
        return self.worths[moves].tolist() * (not game.width), self.shares[moves].tolist()

    @cached_property
    def worths(self) -> Floats:
        """Of each move to its player, less what the accumulators held at its subgame's root."""
        worths, masses = self._weighed
        return np.asarray(worths / masses.clip(1e-300))

    @cached_property
    def _weighed(self) -> tuple[Floats, Floats]:
        f = self.forest
        (worths, masses), firsts = np.zeros((2, len(self.shares))), np.asarray(f.firsts)
        owners = np.append(-1, np.repeat(f.owners, np.diff(firsts)))
        for root, player in product(range(self.count), range(self.players)):
            run(responses.respond, f, root, player, AS_IT_PLAYS)
            own = np.arange(*firsts[f.first_views[root : root + 2]])
            own = own[owners[own] == player]
            worths[own], masses[own] = np.asarray(f.worths)[own], np.asarray(f.masses)[own]
        return worths, masses

    def visits(self) -> Floats:
        """For each move, how often a game comes to its view, on average."""
        f, masses = self.forest, self._weighed[1]
        for root in range(self.count):
            run(responses.plan, f, root, 0)
        sources = np.repeat(np.arange(self.count), np.diff(f.first_leaves))
        reach = np.concatenate(list(map(self._reach, range(self.count))))
        coming, total = np.eye(1, self.count)[0], np.zeros(self.count)
        while coming.sum() > SETTLED:
            total += coming
            coming = np.bincount(self.targets, coming[sources] * reach, self.count + 1)[:-1]
        views = np.repeat(total, np.diff(f.first_views)) * np.take(f.plans, f.parents)
        masses = np.where(masses > responses.NEVER, masses, 0)
        found: Floats = np.append(0, np.repeat(views, np.diff(f.firsts))) * masses
        return found

    def _lay_out(self, found: Subgames) -> None:
        leaves, views, entries = found.leaves, found.views.values(), abs(found.entries)
        if not entries:
            raise RuleError("however the seats choose, this game never ends", fix="cap the turns")
        aims = np.array([leaf.aims or (0.0,) * entries for leaf in leaves])
        ends = aims[[leaf.root < 0 for leaf in leaves]]
        aims[:, : self.game.width] += np.array([leaf.gains for leaf in leaves])[:, :entries]
        teams, wants = self._teams(found, aims)
        moves = np.array([leaf.moves for leaf in leaves], np.int64)
        moves = np.stack([moves[:, team].max(1) for team in teams], 1)  # later moves count higher
        chances, targets = (np.array([getattr(x, n) for x in leaves]) for n in ("chance", "root"))
        first_views, first_leaves = np.array(found.bounds, np.int64).T
        roots = np.repeat(np.arange(self.count), np.diff(first_leaves))
        alike, firsts = grouped([roots, *moves.T, targets], len(leaves))
        total = np.bincount(alike, chances)
        weights = chances / np.where(total > 0, total, 1)[alike]
        pays = aims @ wants
        self.pays = np.stack([np.bincount(alike, weights * x) for x in pays.T], 1)
        self.values = np.zeros((self.count + 1, len(pays.T)))
        self.values[:-1] = (ends.min(0) + ends.max(0)) / 2 @ wants  # for a game that never ends
        self.range = max(np.ptp(x, 0).max() for x in (ends, aims[targets >= 0]) if len(x))
        self.targets, self.players = targets[firsts] % (self.count + 1), len(teams)
        player = {found.seats[at]: n for n, team in enumerate(teams) for at in team}
        sizes = np.diff([*(view.first for view in views), len(found.labels)])
        self.shares = np.append(1.0, np.repeat(1 / sizes, sizes))
        scratch = "plans", "worths", "masses", "regrets", "sums"
        self.forest = Forest(
            first_views=first_views.copy(),
            first_leaves=np.searchsorted(roots[firsts], np.arange(self.count + 1)).astype(np.int64),
            players=self.players,
            width=len(pays.T),
            size=max(self.range, abs(aims).max()),
            owners=np.array([player[view.seat] for view in views], np.int64),
            parents=np.array([max(x.moves[n] for n in teams[player[x.seat]]) for x in views]),
            firsts=np.cumsum([1, *sizes], dtype=np.int64),
            moves=moves[firsts].ravel(),
            chances=total,
            targets=self.targets,
            pays=self.pays.ravel(),
            values=self.values.ravel(),
            shares=self.shares,
            **{name: np.zeros(len(self.shares)) for name in scratch},
        )

    def _teams(self, found: Subgames, aims: Floats) -> tuple[list[list[int]], Floats]:
        """Each player's places in `found.seats`, and the matrix from aims to a row of `pays`."""
        own, teams = np.eye(len(aims.T)), dict[bytes, list[int]]()
        signs = (1 if self.game.form == TEAM else (-1) ** seat for seat in found.seats)
        wants = own[found.seats] if found.entries > 0 else np.outer([*signs], own[0])
        for at, want in enumerate(wants):
            worths = aims @ want + 0.0
            # A seat to which nothing matters is nobody's partner.
            teams.setdefault(worths.tobytes() if np.ptp(worths) else bytes([at]), []).append(at)
        for team in teams.values():
            seats = {found.seats[at] for at in team}
            for view in found.views.values():
                if view.seat in seats and (others := view.unsure & seats):
                    a, b = sorted([view.seat, min(others)])
                    raise RuleError(
                        f"seats {a} and {b} are partners with secrets from each other, so their "
                        "best play rests on what they have agreed",
                        fix=f"{THINK}, or `reveal` to each what the other knows",
                    )
        return [*teams.values()], np.array([*(wants[x[0]] for x in teams.values()), *own]).T

    def _solved(self) -> float:
        """Gives the gap."""
        f = self.forest
        found = np.array(components([*f.first_leaves, len(self.targets)], self.targets.tolist()))
        order = np.argsort(found[:-1], kind="stable")
        cuts = np.flatnonzero(np.diff(found[order], prepend=-1, append=-1)).tolist()
        parts = [order[a:b].tolist() for a, b in pairwise(cuts)]
        for part in parts:
            if self._settle(part, self._solve_subgame):
                self._check_ending(part)
                self._settle(part, lambda root: run(responses.evaluate, f, root, AS_IT_PLAYS))
        played = self.values.copy()
        for part in parts:
            self._settle(part, lambda root: run(responses.evaluate, f, root, AT_BEST))
        gap = float((self.values - played)[0, : self.players].max())
        gap = gap if gap > responses.TIE * f.size else 0.0
        self.values[:] = played
        scale = max(self.range, np.ptp(self.pays + played[self.targets], 0).max())
        if gap > (WIDEST_GAP if self.learnt else EXACT_GAP) * scale:
            raise RuleError(
                f"play did not settle in this game: a seat could still gain {gap:.2g} by playing "
                f"otherwise, where the aim's range is {scale:.3g}",
                fix=THINK + ", or raise `limits.states`" * self.learnt,
            )
        return gap

    def _leaves(self, root: int) -> slice:
        return slice(*self.forest.first_leaves[root : root + 2])

    def _settle(self, part: list[int], step: Callable[[int], object]) -> bool:
        """Take the step in each subgame; and if they loop, until nothing changes. Gives if so."""
        if len(part) == 1 and part[0] not in self.forest.targets[self._leaves(part[0])]:
            step(part[0])
            return False
        change, learning = np.inf, step == self._solve_subgame
        while change > self.forest.size * (LEARNT_GAP if learning and self.learnt else SETTLED):
            before = self.values[part]
            for root in reversed(part):
                step(root)
            change = abs(self.values[part] - before).max()
            self.game.poll()
            self.work -= len(part) if learning else len(part) / 20
            if self.work < 0:
                cause = "this game loops too long to solve, or a seat gains by keeping it going"
                raise RuleError(cause, fix=f"cap the turns, or {THINK}, or raise `limits.states`")
        return True

    def _check_ending(self, part: list[int]) -> None:
        sources: dict[int, list[int]] = {root: [] for root in (-1, *part)}
        for root in part:
            for to in self.targets[self._leaves(root)][self._reach(root) > 0].tolist():
                sources.get(to, sources[-1]).append(root)
        if len(reachable([-1], sources.__getitem__)) < len(sources):
            cause = "best play never ends this game: a seat would rather go on for ever than lose"
            raise RuleError(cause, fix="give it a way to end, such as a cap on the turns")

    def _reach(self, root: int) -> Floats:
        """The chance of each of a subgame's leaves, as it was last evaluated."""
        f, leaves = self.forest, self._leaves(root)
        plans = np.take(f.plans, np.reshape(f.moves, (-1, self.players))[leaves])
        found: Floats = plans.prod(1) * np.asarray(f.chances)[leaves]
        return found

    def _solve_subgame(self, root: int) -> None:
        f, leaves = self.forest, self._leaves(root)
        self.game.poll()
        how, deciding = CHANGING, set(f.owners[slice(*f.first_views[root : root + 2])])
        if len(deciding) > 1:
            worths = (self.pays[leaves] + self.values[self.targets[leaves]])[:, : self.players]
            least = responses.TIE * f.size
            if np.ptp(worths, 0).max() > least:
                how = MENDING
                if self.players == 2 and np.ptp(worths.sum(1)) <= 1000 * least:
                    self._opposed.solve(root, worths[:, 0])
                else:
                    self._learn(root)
        for player in sorted(deciding):
            run(responses.respond, f, root, player, how)
        run(responses.evaluate, f, root, AS_IT_PLAYS)

    @cached_property
    def _opposed(self) -> Opposed:
        return Opposed(self.forest, self.game.setting.halted)

    def _learn(self, root: int) -> None:
        f, done, self.learnt = self.forest, 0, True
        cost = len(self.targets) * self.players**2
        most = min(MOST_ROUNDS, LEARNING_WORK * self.game.setting.limits.states // cost)
        while True:
            run(responses.learn, f, root, done, rounds := min(done // 4 + 100, 10**8 // cost + 1))
            done += rounds
            self.game.poll()
            before = self.values[root].copy()
            gains = np.zeros_like(before)
            for how, sign in ((AT_BEST, 1), (AS_IT_PLAYS, -1)):
                run(responses.evaluate, f, root, how)
                gains += sign * self.values[root]
                self.values[root] = before  # which a loop reads
            if done >= most or gains.max() <= LEARNT_GAP * self.range:
                return
