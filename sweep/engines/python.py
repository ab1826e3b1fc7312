"""The python engine: the rules, run by CPython. Every other engine must agree with it."""

import copy
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from math import inf
from typing import Any, Self

import numpy as np

from sweep.chance.dice import Chance, Undecided
from sweep.chance.stream import trial_state
from sweep.engines.interface import Failure, Halted, Outcomes
from sweep.engines.recording import Channel, Recorder
from sweep.errors import RuleError
from sweep.model.cells import Cells
from sweep.model.keys import Key
from sweep.model.models import Limits, Model, RulesModel
from sweep.model.records import recorded_names
from sweep.rules.runtime.aims import AIM
from sweep.rules.runtime.interpreter import Runtime, fresh
from sweep.stats.groups import Indexes

PIECE_SECONDS = 0.1

# Plays one trial, from a cell's inputs and the stream's state, and gives its variables.
Play = Callable[[Mapping[str, Any], int], Mapping[str, Any]]


class TrialSampler:
    """Samples one trial at a time. A subclass says how a trial is played."""

    def __init__(self, model: Model, cells: Cells, seed: int, limits: Limits) -> None:
        self.cells, self.seed, self.limits = cells, seed, limits
        self.keys = cells.keys(seed)
        self.recorder = Recorder(model.records)
        self.halted = False

    def over(self, cells: Cells) -> Self:
        other = copy.copy(self)
        other.cells, other.keys = cells, cells.keys(self.seed)
        return other

    def player(self) -> Play:
        """A way to play trials, for one thread. It raises RuleError for a trial that fails."""
        raise NotImplementedError

    def running(self) -> AbstractContextManager[None]:
        """The context in which to make and use a player."""
        return nullcontext()

    def halt(self) -> None:
        self.halted = True

    def sample(
        self, which: Indexes, trials: range, seconds: float = inf, apart: bool = False
    ) -> Iterator[Outcomes]:
        play, piece = self.player(), Piece()
        deadline, overdue = time.monotonic() + seconds, False
        for position, cell in enumerate(which.tolist()):
            inputs = self.cells.inputs(cell)
            for trial in trials:
                if overdue:
                    yield replace(piece.outcomes(), stopped=(position, trial))
                    return
                place = position * len(trials) + trial - trials.start if apart else position
                finished = self.run_trial(play, inputs, cell, trial, piece, position, place)
                now = time.monotonic()
                overdue = now >= deadline
                if now > piece.due:
                    yield piece.outcomes()
                    piece = Piece()
                if not finished:
                    break
        yield piece.outcomes()

    def run_trial(
        self,
        play: Play,
        inputs: Mapping[str, Any],
        cell: int,
        trial: int,
        piece: "Piece",
        at: int,
        place: int,
    ) -> bool:
        """Count one trial of the piece's cell `at`, under `place`. False if the trial failed."""
        if self.halted:
            raise Halted
        try:
            pairs = self.recorder.read(play(inputs, trial_state(int(self.keys[cell]), trial)))
        except RuleError as error:
            if self.halted:
                raise Halted from None
            piece.failures[at] = Failure(trial, error.message, error.line)
            return False
        for series, value in pairs:
            piece.counts[place, series, value] += 1
        piece.trials += 1
        return True


class PythonSampler(TrialSampler):
    def __init__(self, model: RulesModel, cells: Cells, seed: int, limits: Limits) -> None:
        super().__init__(model, cells, seed, limits)
        self.rules, played = model.rules, model.played
        self.played, self.analysis = played, played.analysis
        self.recorded = recorded_names(model.records) | {AIM}
        self.needed = played.reads | self.recorded
        self.runtimes: weakref.WeakSet[Runtime] = weakref.WeakSet()
        if model.chooses:
            from sweep.engines.play.paused_cells import PausedModel

            self.paused = PausedModel(model, limits)

    def player(self, chance: Chance | None = None, told: bool = False) -> Play:
        """A trial leaves its decisions in `chance.chooser`; if it is to be `told`, with values."""
        chance = chance or Chance()
        runtime = Runtime(self.limits.steps, chance, self.limits.work)
        self.runtimes.add(runtime)
        chooser: Any = None
        cell: Mapping[str, Any] = {}
        changing: set[str] = set()

        def play(inputs: Mapping[str, Any], state: int) -> Mapping[str, Any]:
            nonlocal chooser
            chance.stream.state, chance.chooser = state, None
            with suppress(Undecided):
                return game(inputs)
            from sweep.engines.play.choosers import Chooser

            chooser = chooser or Chooser(self.paused, told, told)
            chance.chooser = recall = chooser.recall(inputs, state, chance.stream)
            chance.stream.state = state
            variables = game(inputs)
            if recall.failure:
                raise recall.failure
            return variables

        def game(inputs: Mapping[str, Any]) -> Mapping[str, Any]:
            nonlocal cell, changing
            variables = {name: inputs[name] for name in self.needed if name in inputs}
            if inputs is not cell:
                cell = inputs
                changing = {n for n, x in variables.items() if self.analysis.may_change(n, x)}
            variables.update({name: fresh(inputs[name]) for name in changing})
            try:
                runtime.run(self.played.guarded, variables)
                return {name: variables[name] for name in self.recorded if name in variables}
            finally:
                variables.clear()  # a `def` or a generator holds them, in a cycle

        return play

    def halt(self) -> None:
        super().halt()
        if hasattr(self, "paused"):
            self.paused.halted.set()
        for runtime in list(self.runtimes):
            runtime.limit = runtime.steps_left = 0  # ends a trial that is under way


class Piece:
    """Outcomes, as they gather."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[int, Channel, float]] = Counter()
        self.failures: dict[int, Failure] = {}
        self.trials = 0
        self.due = time.monotonic() + PIECE_SECONDS

    def outcomes(self) -> Outcomes:
        codes: dict[Key, int] = {}
        places = [
            (cell, one, -1)
            if isinstance(one, int)
            else (cell, one[0], codes.setdefault(one[1], len(codes)))
            for cell, one, _ in self.counts
        ]
        cell, series, key = np.array(places, np.int64).reshape(-1, 3).T
        return Outcomes(
            cell,
            series,
            np.array([value for _, _, value in self.counts], np.float64),
            np.array(list(self.counts.values()), np.int64),
            self.trials,
            self.failures,
            key,
            list(codes),
        )
