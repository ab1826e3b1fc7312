"""Follows probability round an absorbing Markov chain, until next to nothing is left in it.

Games are taken in the order of their *level*: the sum of the whole, non-negative rewards on their
edges so far. Floats are only multiplied one by one and added in a fixed order, so BLAS is not used.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sweep.engines.exact.budget import CALL, Budget
from sweep.engines.exact.state.states import Codes

Floats = NDArray[np.float64]

CHECK_EVERY = 16  # levels
# A chain this small and this slow goes on by dense matrices.
MAX_DENSE, SLOW = 600, 1024
MAX_LAYERS = 300
LEAP = 512  # passes taken at once
MAX_ENDS, CACHED = 1 << 22, 1 << 15  # floats
# What stays on edges without a reward is cut off at this share of what the loop may leave.
STAYING = 1e-7


class Undrained(Exception):
    """The chain can't drain within the passes allowed."""


@dataclass(frozen=True)
class Matrix:
    """A sparse matrix."""

    rows: Codes
    columns: Codes
    probs: Floats
    width: int

    def after(self, vector: Floats) -> Floats:
        product = np.bincount(self.columns, vector[self.rows] * self.probs, self.width)
        return product.astype(np.float64, copy=False)

    @property
    def work(self) -> int:
        return 3 * CALL + len(self.rows) * 2 // 5 + self.width // 8

    def dense(self, height: int) -> Floats:
        matrix = np.zeros((height, self.width))
        np.add.at(matrix, (self.rows, self.columns), self.probs)
        return matrix


class Chain:
    """`inner` are the edges between its `size` states, and `exits` those to its ports.

    `drained` says whether so little is left in the states that the rest may be cut off.
    After a run: `left` is what was cut off, `lowest` a level that none of it was below,
    `reached` what left by each port, and `out` the same in parts: levels, ports and probabilities.
    """

    def __init__(
        self, inner: Matrix, exits: Matrix, budget: Budget, drained: Callable[[Floats], bool]
    ) -> None:
        self.inner, self.exits, self.budget, self.drained = inner, exits, budget, drained
        self.size = inner.width
        self.left = np.zeros(self.size)
        self.lowest = math.inf
        self.level = self._rows = 0
        self.reached = np.zeros(exits.width)
        self.out: list[tuple[Codes, Codes, Floats]] = []
        self._closure: tuple[Floats, Floats] | None = None

    def by_passes(self, start: Floats, timed: bool, cutoff: float, most: int, least: int) -> None:
        """Run with a level for each pass. Unless it is `timed`, only `reached` is kept.

        Every port can be reached in `least` passes. Raises Undrained after `most`.
        """
        vector = earlier = start
        with np.errstate(under="call", call=self._underflow):
            while not self._done(vector, least):
                if self.level > most + CHECK_EVERY:
                    raise Undrained
                if self.level and not self.level & (self.level - 1):
                    passes = self._passes_left(earlier, vector, cutoff)
                    if self.level + passes > most:
                        raise Undrained
                    work = passes * (self.inner.work + self.exits.work)
                    if not self._may_leap():
                        self.budget.foresee(work)
                    elif self.level >= SLOW and self.reached.all() and work > self.size**3 // 4:
                        vector = self._leaping(vector, timed, most)
                        break
                    earlier = vector
                self.budget.spend(CHECK_EVERY * (self.inner.work + self.exits.work))
                outs = np.empty((CHECK_EVERY, self.exits.width))
                for out in outs:
                    out[:] = self.exits.after(vector)
                    vector = self.inner.after(vector)
                self._emit(outs, timed)
                self.level += CHECK_EVERY
        self.left += vector
        self.lowest = min(self.lowest, self.level)

    def by_rewards(self, waiting: dict[int, Floats], rewards: Codes, least: int) -> None:
        """Run from these states at each level, where each inner edge has that reward."""
        inner, size, free = self.inner, self.size, rewards == 0
        amounts, kinds = np.unique(rewards[~free], return_inverse=True)
        still = Matrix(inner.rows[free], inner.columns[free], inner.probs[free], size)
        columns = kinds * size + inner.columns[~free]
        rising = Matrix(inner.rows[~free], columns, inner.probs[~free], len(amounts) * size)
        work = rising.work + self.exits.work + (len(amounts) + 8) * (CALL + size // 8)
        count, layers = 0, self._layers(still) if size > MAX_DENSE else None
        with np.errstate(under="call", call=self._underflow):
            while waiting:
                self.level = min(waiting)
                self.budget.spend(work + len(waiting))
                self.budget.hold(len(waiting) * size // 16)
                if count % CHECK_EVERY == 0 and self._done(sum(waiting.values(), self.left), least):
                    break
                count += 1
                visits = waiting.pop(self.level)
                if layers is None:
                    visits = self._visits(visits, still, count >= SLOW // 16)
                for layer in layers or ():
                    self.budget.spend(3 * CALL + len(layer.rows) // 2)
                    np.add.at(visits, layer.columns, visits[layer.rows] * layer.probs)
                self._emit(self.exits.after(visits)[None], True)
                risen = rising.after(visits).reshape(-1, size)
                for row in np.flatnonzero(risen.any(axis=1)).tolist():
                    level = self.level + int(amounts[row])
                    waiting[level] = waiting.get(level, 0.0) + risen[row]
        self.left = sum(waiting.values(), self.left)
        self.lowest = min(self.lowest, self.level)

    def _layers(self, edges: Matrix) -> list[Matrix] | None:
        """These edges in groups, each after all that lead to it; or None if they have a cycle."""
        left, layers = np.arange(len(edges.rows)), list[Matrix]()
        while len(left) and len(layers) < MAX_LAYERS:
            self.budget.spend(4 * CALL + len(left) // 2 + self.size // 8)
            entered = np.zeros(self.size, np.bool_)
            entered[edges.columns[left]] = True
            waits = entered[edges.rows[left]]
            ready, left = left[~waits], left[waits]
            if not len(ready):
                break
            layers.append(Matrix(edges.rows[ready], edges.columns[ready], edges.probs[ready], 0))
        return None if len(left) else layers

    def _visits(self, vector: Floats, still: Matrix, often: bool) -> Floats:
        """How often each state is visited at this level, by the edges that have no reward."""
        if not len(still.rows):
            return vector
        if often and self.size <= MAX_DENSE // 2:
            self._closure = self._closure or self._closed(still)
            self.budget.spend(4 * CALL + self.size**2 // 4)
            visits, vector = (_times(vector, matrix) for matrix in self._closure)
        else:
            visits, sweeps = np.zeros(self.size), 0
            while vector.any() and (sweeps % 8 < 7 or not self.drained(vector / STAYING)):
                self.budget.spend(still.work + 2 * CALL + self.size // 4)
                visits += vector
                vector, sweeps = still.after(vector), sweeps + 1
        if vector.any():
            self.left += vector
            self.lowest = min(self.lowest, self.level)
        return visits

    def _closed(self, still: Matrix) -> tuple[Floats, Floats]:
        """The sum of a matrix's powers below some k, and its power k, which is negligible."""
        total, power = np.eye(self.size), still.dense(self.size)
        while power.max() > 1e-100:
            total, power = total + self._product(total, power), self._product(power, power)
        return total, power

    def _done(self, vector: Floats, least: int) -> bool:
        return (self.level >= least or bool(self.reached.all())) and self.drained(vector)

    def _underflow(self, *_: object) -> None:
        self.lowest = min(self.lowest, self.level)  # those games are no longer followed

    def _emit(self, outs: Floats, timed: bool) -> None:
        """Take note of what left by each port, at this level and at those after it."""
        self.reached += np.add.reduce(outs)
        if timed:
            levels, ports = np.nonzero(outs)
            self.budget.spend(2 * len(ports))
            self._rows += len(ports)
            self.budget.hold(self._rows // 2)
            self.out.append((self.level + levels, ports, outs[levels, ports]))

    def _passes_left(self, earlier: Floats, now: Floats, cutoff: float) -> int:
        """A lower bound. Every state has kept this share in the last half of the passes so far,
        and so will keep as much in each such span to come.
        """
        kept = float((now[earlier > 0] / earlier[earlier > 0]).min(initial=1.0))
        mass = float(np.cumsum(now)[-1])
        if not (0 < kept < 1 and mass > cutoff > 0):
            return 0
        return int(math.log(cutoff / mass) / math.log(kept) - 1) * (self.level // 2)

    def _may_leap(self) -> bool:
        small = self.size <= MAX_DENSE and 2 * self.size**3 < self.budget.left
        return small and self.size * LEAP * self.exits.width <= MAX_ENDS

    def _leaping(self, vector: Floats, timed: bool, most: int) -> Floats:
        """Go on `LEAP` passes at a time. Gives what is left."""
        first, self.lowest = self.level, min(self.lowest, self.level)
        leap, states = self.inner.dense(self.size), np.arange(self.size)
        for _ in range(LEAP.bit_length() - 1):
            leap = self._product(leap, leap)
            # In a periodic chain, whole leaps never land on some of the states.
            met = _reach(vector[states] > 0, leap > 0)
            leap, states = leap[np.ix_(met, met)], states[met]
        starts, whole = list[Floats](), np.zeros(self.size)
        whole[states] = vector[states]
        while len(starts) % 8 or not self.drained(whole):
            self.level += LEAP
            if self.level - 8 * LEAP > most:
                raise Undrained
            self.budget.spend(6 * CALL + leap.size // 8)
            starts.append(whole[states])
            whole[states] = _times(starts[-1], leap)
        ends = self._ends(states)
        if not timed:
            self._emit(self._product(np.add.reduce(starts)[None], np.add.reduce(ends, 1)), False)
        else:
            ends = ends.reshape(len(states), -1)
            used = np.flatnonzero(ends.any(axis=0))
            self.budget.hold(len(starts) * len(used))
            probs = self._product(np.array(starts), ends[:, used]).ravel()
            offsets, ports = np.divmod(used, self.exits.width)
            levels = (first + LEAP * np.arange(len(starts))[:, None] + offsets).ravel()
            self.out.append((levels, np.tile(ports, len(starts)), probs))
        return whole

    def _ends(self, states: Codes) -> Floats:
        """For each of these states, each pass of a leap and each port: the chance to leave so."""
        inner, ports = self.inner, self.exits.width
        self.budget.spend(LEAP * ports * inner.work)
        back = Matrix(inner.columns, inner.rows, inner.probs, self.size)
        ends = np.empty((len(states), LEAP, ports))
        for port, vector in enumerate(self.exits.dense(self.size).T):
            for offset in range(LEAP):
                ends[:, offset, port], vector = vector[states], back.after(vector)
        return ends

    def _product(self, a: Floats, b: Floats) -> Floats:
        product = np.zeros((len(a), b.shape[1]))
        rows = max(1, CACHED // max(1, b.shape[1]))
        for first in range(0, len(a), rows):
            part, into = a[first : first + rows], product[first : first + rows]
            used = np.flatnonzero(part.any(axis=0))
            self.budget.spend(len(used) * (3 * CALL + into.size // 10))
            for k in used.tolist():
                into += part[:, k, None] * b[k]
        return product


def _times(vector: Floats, matrix: Floats) -> Floats:
    product: Floats = np.add.reduce(vector[:, None] * matrix)
    return product


def _reach(met: NDArray[np.bool_], leads: NDArray[np.bool_]) -> NDArray[np.bool_]:
    new = met
    while new.any():
        new = np.logical_or.reduce(leads[new]) & ~met
        met = met | new
    return met
