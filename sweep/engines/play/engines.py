"""The exact and native engines, for rules that choose."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any, Self

import numpy as np

from sweep.chance.dice import Undecided
from sweep.chance.stream import GAMMA, MASK, mix
from sweep.engines.exact.solver import ExactSolver
from sweep.engines.interface import Declined, Halted, Outcomes, Solution, Trapped
from sweep.engines.kernels.compiled import entry_of, run
from sweep.engines.paused.game import OFFER, WHOLE
from sweep.engines.play.numbering import Numbering, take_up
from sweep.engines.play.paused_cells import PausedModel
from sweep.engines.play.sitting import Sitting, Unsolved
from sweep.engines.play.thinking.tree_search import watch
from sweep.engines.play.trials import UNSOLVED, GameTable, play_batch
from sweep.engines.python import PIECE_SECONDS, Piece, PythonSampler
from sweep.engines.recording import Reading
from sweep.errors import RuleError
from sweep.model.cells import Cells
from sweep.model.models import Limits, RulesModel
from sweep.stats.groups import Indexes

LARGEST_BATCH = 1 << 16
KEPT_ENDS = 1 << 16
FEW_GAMES = 10


class ChoiceSolver:
    """A cell in which no game comes to a choice is solved as any other."""

    def __init__(self, model: RulesModel, limits: Limits) -> None:
        self.paused, self.plain = PausedModel(model, limits, played=False), None
        try:
            self.plain = ExactSolver(model, limits)
        except Declined:
            if not self.paused.solves:
                raise

    def halt(self) -> None:
        self.paused.halted.set()
        if self.plain:
            self.plain.halt()

    def solve(self, inputs: Mapping[str, Any], patient: bool = True) -> Solution:
        try:
            if self.plain:
                return self.plain.solve(inputs, patient)
        except Undecided:
            pass
        except Declined:  # on the way to the first choice, perhaps
            if not self._chooses(inputs):
                raise
        return self.paused.cell(inputs).solution()

    def _chooses(self, inputs: Mapping[str, Any]) -> bool:
        """Whether one of a few games comes to a choice that is to be solved."""
        with suppress(Declined, RuleError):
            game = self.paused.cell(inputs).setting(False).game()
            for state in range(FEW_GAMES * self.paused.solves):
                game.start(state)
                if game.go(0) == OFFER:
                    return game.games < 0
        return False


class ChoiceSampler(PythonSampler):
    """Plays native games, and hands each trial that traps to the python engine. Raises Declined."""

    def __init__(self, model: RulesModel, cells: Cells, seed: int, limits: Limits) -> None:
        super().__init__(model, cells, seed, limits)
        self.over(cells)
        for kernel in (play_batch, watch, take_up):  # now, so that it isn't timed as a trial
            entry_of(kernel)

    def over(self, cells: Cells) -> Self:
        if len(cells):
            self.paused.cell(cells.inputs(0)).setting(True)
        return super().over(cells)

    def sample(
        self, which: Indexes, trials: range, seconds: float = inf, apart: bool = False
    ) -> Iterator[Outcomes]:
        deadline, piece, replayed, play = time.monotonic() + seconds, Piece(), 0, self.player()
        for position, cell in enumerate(which.tolist()):
            inputs, left, size = self.cells.inputs(cell), trials, 1
            batches = _Batches(self, inputs, apart)
            while left:
                began, first = time.monotonic(), position * len(trials) + left.start - trials.start
                for number, count, readings in batches.play(int(self.keys[cell]), left[:size]):
                    for series, value in readings:
                        piece.counts[first + number if apart else position, series, value] += count
                piece.trials += batches.done
                if batches.done < len(left[:size]):
                    place, trial = first + batches.done if apart else position, left[batches.done]
                    finished = self.run_trial(play, inputs, cell, trial, piece, position, place)
                    left, replayed = (
                        left[batches.done + 1 :] if finished else range(0),
                        replayed + finished,
                    )
                else:
                    left = left[size:]
                now = time.monotonic()
                size = (
                    min(2 * size, LARGEST_BATCH)
                    if now - began < PIECE_SECONDS / 2
                    else size // 2 + 1
                )
                if now >= deadline and (left or position + 1 < len(which)):
                    stopped = (position, left.start) if left else (position + 1, trials.start)
                    yield replace(piece.outcomes(), replayed=replayed, stopped=stopped)
                    return
                if now > piece.due:
                    yield replace(piece.outcomes(), replayed=replayed)
                    piece, replayed = Piece(), 0
        yield replace(piece.outcomes(), replayed=replayed)


class _Batches:
    """One cell's native trials. `done` is how many of the last batch came before any trouble."""

    def __init__(self, sampler: ChoiceSampler, inputs: Mapping[str, Any], apart: bool) -> None:
        self.sampler, self.apart, self.done = sampler, apart, 0
        self.readings: dict[int, list[Reading] | None] = {}  # by the number of an end
        self.sitting: Sitting | None = None
        cell = sampler.paused.cell(inputs)
        with suppress(Declined, Trapped):
            self.sitting = Sitting(cell, cell.setting(True))

    def play(self, key: int, trials: range) -> list[tuple[int, int, list[Reading]]]:
        """Trials that gave the same readings: the number of one of them, and how many they are."""
        self.done = 0
        if self.sampler.halted:
            raise Halted
        if self.sitting is None:
            return []
        table = self.sitting.table
        if table.ends.count > KEPT_ENDS:
            table.hold("ends", Numbering())
            self.readings.clear()
        numbers = np.arange(len(trials), dtype=np.uint64) * np.uint64(GAMMA)
        states = mix(numbers + np.uint64(key + (trials.start + 1) * GAMMA & MASK))
        table.hold("states", states.view(np.int64))
        table.done = 0
        with suppress(Trapped, RuleError):  # which the python engine then words
            try:
                while self.sitting.call(play_batch, len(trials)) == UNSOLVED:
                    self.sitting.solve()
            except Unsolved:
                self.sitting = None
        ends = np.array(table.found[: table.done], np.int64)
        known, firsts = np.unique(ends, return_index=True)
        failing = (
            first
            for end, first in zip(known.tolist(), firsts.tolist(), strict=True)
            if self._read(table, end) is None
        )
        self.done = min(failing, default=len(ends))
        if self.apart:
            return [
                (n, 1, self.readings[end] or []) for n, end in enumerate(ends[: self.done].tolist())
            ]
        known, counts = np.unique(ends[: self.done], return_counts=True)
        return [
            (0, n, self.readings[end] or [])
            for end, n in zip(known.tolist(), counts.tolist(), strict=True)
        ]

    def _read(self, table: GameTable, end: int) -> list[Reading] | None:
        if end not in self.readings:
            run(take_up, table.ends, table.game, end, WHOLE)
            self.readings[end] = None
            with suppress(RuleError):
                variables = table.game.variables(self.sampler.paused.recorded)
                self.readings[end] = self.sampler.recorder.read(variables)
        return self.readings[end]
