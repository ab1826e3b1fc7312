"""Best play in a subgame of two opposed players, by the sequence form's linear program.

See Koller, Megiddo and von Stengel, "Fast algorithms for finding randomized strategies in game
trees" (1994).
"""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

import numpy as np

from sweep.engines.interface import Halted
from sweep.engines.kernels.compiled import run
from sweep.engines.play.secrets.responses import NEVER, Forest, plan
from sweep.stats.bins import Floats

# In moves. A larger program can be stopped by Ctrl-C, and isn't solved again to refine its play.
LARGE = 5000
POLL_SECONDS = 0.1  # on Windows, only a wait with a limit hears Ctrl-C
_OPTIONS = {
    "output_flag": False,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
}


class Opposed:
    """It sets a subgame's `shares`. If the solver fails it leaves them, and the gap will tell."""

    def __init__(self, forest: Forest, halted: threading.Event) -> None:
        import highspy

        self.forest, self.halted = forest, halted
        self.highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self.optimal = highspy.HighsModelStatus.kOptimal
        for name, value in _OPTIONS.items():
            self.highs.setOptionValue(name, value)

    def solve(self, root: int, worths: Floats) -> None:
        """`worths` are those of its leaves to player 0."""
        f = self.forest
        views = slice(*f.first_views[root : root + 2])
        leaves = slice(*f.first_leaves[root : root + 2])
        firsts = np.asarray(f.firsts)[views.start : views.stop + 1]
        self.own, before = slice(firsts[0], firsts[-1]), firsts[0] - 1
        # Within the subgame, moves and views count from 1, and 0 is for "none yet".
        self.owners = np.asarray(f.owners)[views]
        self.parents = (np.asarray(f.parents)[views] - before).clip(0)
        self.view_of = np.repeat(np.arange(len(firsts)), [1, *np.diff(firsts)])
        self.moves = (np.asarray(f.moves).reshape(-1, 2)[leaves] - before).clip(0)
        self.pays = np.asarray(f.chances)[leaves] * (worths - worths.min()) / np.ptp(worths)
        np.asarray(f.shares)[self.own] = 1 / np.bincount(self.view_of)[self.view_of[1:]]
        run(plan, f, root, 0)
        even = np.append(1.0, f.plans[self.own])
        with suppress(ArithmeticError):
            value, plans, rival = self._program(0)
            self._adopt(0, plans)
            self._adopt(1, rival)
            # After a rival's mistake, the value alone doesn't tell a good move from a silly one.
            at_once = len(self.owners) == 2 and self.moves.all()
            if len(plans) < LARGE and not at_once:
                for player in range(2):
                    self._adopt(player, self._program(player, (value, -value)[player], even)[1])

    def _adopt(self, player: int, plans: Floats) -> None:
        plans = np.where(plans > NEVER, plans, 0.0)
        totals = np.bincount(self.view_of, plans)[self.view_of]
        own = (np.append(-1, self.owners)[self.view_of] == player) & (totals > 0)
        np.asarray(self.forest.shares)[self.own][own[1:]] = plans[own] / totals[own]

    def _program(
        self, player: int, value: float = -np.inf, even: Floats | None = None
    ) -> tuple[float, Floats, Floats]:
        """The most that the player can be sure of, its plans for that, and the rival's.

        Given that value, its plans are those that keep it and do best against an `even` rival.
        The unknowns are each move's plan, and then what the player gets at each of the rival's
        views. A row for each rival move bounds that, and one for each own view adds up its plans.
        """
        size, views = len(self.view_of), np.arange(1, len(self.owners) + 1)
        mine, pays = self.owners == player, self.pays * (1, -1)[player]
        own = np.flatnonzero(np.append(True, mine)[self.view_of])
        rivals = np.flatnonzero(np.append(True, ~mine)[self.view_of])
        parts = [
            (self.moves[:, 1 - player], self.moves[:, player], pays),
            (rivals, size + self.view_of[rivals], -np.ones(len(rivals))),
            (self.parents[~mine], size + views[~mine], np.ones((~mine).sum())),
            (size + self.view_of[own], own, np.ones(len(own))),
            (size + views[mine], self.parents[mine], -np.ones(mine.sum())),
        ]
        rows, columns, entries = map(np.concatenate, zip(*parts, strict=True))
        count = size + len(views) + 1
        places, at = np.unique(columns * count + rows, return_inverse=True)
        costs, lows, least, most = np.zeros((4, count))
        lows[size], lows[size + 1 :], most[:size] = value, -np.inf, np.inf
        least[size] = most[size] = 1
        if even is None:
            costs[size] = -1
        else:
            np.add.at(costs, self.moves[:, player], -pays * even[self.moves[:, 1 - player]])
        starts = np.searchsorted(places, np.arange(count) * count)
        matrix = (
            starts.astype(np.int32),
            (places % count).astype(np.int32),
            np.bincount(at, entries),
        )
        bounds = lows, np.full(count, np.inf), least, most
        by_column, least_cost, reals = 1, 1, np.zeros(count, np.int32)
        self.highs.passModel(
            count, count, len(places), by_column, least_cost, 0.0, costs, *bounds, *matrix, reals
        )
        self._run(size >= LARGE)
        found = self.highs.getSolution()
        plans = np.array(found.col_value)
        return plans[size], plans[:size], np.array(found.row_dual[:size])

    def _run(self, large: bool) -> None:
        highs, left = self.highs, threading.Event()
        if large:  # on a thread of its own, as HiGHS would swallow a Ctrl-C in its callback
            highs.cbSimplexInterrupt.subscribe(
                lambda e: e.interrupt(self.halted.is_set() or left.is_set())
            )
            with ThreadPoolExecutor(1) as pool:
                try:
                    running = pool.submit(highs.run)
                    while not wait([running], POLL_SECONDS).done:
                        pass
                finally:
                    left.set()
            highs.cbSimplexInterrupt.clear()
        else:
            highs.run()
        if self.halted.is_set():
            raise Halted
        if highs.getModelStatus() != self.optimal:
            raise ArithmeticError
