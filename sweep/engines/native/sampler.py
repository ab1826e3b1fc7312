"""Runs compiled rules over cells, and hands each trial that traps to the python engine."""

import copy
import ctypes
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.engines.interface import Failure, Halted, Outcomes
from sweep.engines.native import words
from sweep.engines.native.compiler.driver import ENTRY, CompiledRules, compile_rules
from sweep.engines.native.image import Image, address_of, as_floats, scalar_word
from sweep.engines.native.jit import machine_code
from sweep.engines.native.key_tables import KeyTables
from sweep.engines.native.library.trial_loop import OUT_ROWS
from sweep.engines.python import PIECE_SECONDS, Piece, Play, PythonSampler
from sweep.model.cells import Cells, Column
from sweep.model.models import Limits, RulesModel
from sweep.model.records import Series
from sweep.rules.runtime.loop_caps import out_of_steps, out_of_work
from sweep.stats.groups import Indexes

FIRST_BUDGET = 1 << 4
LARGEST_BUDGET = 1 << 26
ENDLESS = 1 << 62


class Context(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in words.CONTEXT_FIELDS)


class Workspace:
    """The memory that one thread's compiled code writes."""

    def __init__(
        self, program: CompiledRules, literals: dict[int, int], series: list[Series]
    ) -> None:
        slots = program.series * program.slots
        self.words = np.zeros(program.context_size + 16, np.int64)  # spare, to share no cache line
        self.words[list(literals)] = list(literals.values())
        self.address = address_of(self.words)
        self.context = Context.from_buffer(self.words.data)
        self.arrays = {
            "base": np.empty(words.ARENA_WORDS + words.OVERREAD, np.int64),
            "given": np.empty(program.series + 16, np.int64),
            "tallies": np.full(2 * slots, words.UNSET, np.int64),
            "touched": np.empty(slots, np.int64),
            "out": np.empty((OUT_ROWS + program.series + slots, 4), np.int64),
        }
        for name, array in self.arrays.items():
            setattr(self.context, name, address_of(array))
        self.context.end = self.context.base + 8 * words.ARENA_WORDS
        self.keyed = KeyTables(series, program.numbers, self.arrays["given"])
        self.budget = FIRST_BUDGET

    def counts(self) -> NDArray[np.int64]:
        """Take the rows of cell, series, word and count that have gathered."""
        rows = self.arrays["out"][: self.context.emitted].T.copy()
        self.context.emitted = 0
        return rows


class NativeSampler:
    """Raises Declined for a model that it can't compile."""

    def __init__(self, model: RulesModel, cells: Cells, seed: int, limits: Limits) -> None:
        self.program = program = compile_rules(model.played, model.records, cells)
        self.code = machine_code(program.text, ENTRY)
        self.python = PythonSampler(model, cells, seed, limits)
        self.step_limit = min(limits.steps, ENDLESS)
        self.image = image = Image(program.numbers)
        self.literals = {offset: image.word(value) for offset, value in program.literals.items()}
        self.codes = {name: column.codes for name, column in cells.varying().items()}
        self.inputs = {
            name: np.array([image.word(value) for value in values], np.int64)
            for name, values in program.inputs.items()
        }
        self.model, self.compiled_for = model, cells
        self.compiled_inputs = self.inputs
        self.lock = threading.Lock()
        # Replays share the GIL anyway, and one that runs away can take most of a gigabyte.
        self.replaying = threading.Lock()
        # The C library keeps freed memory for the thread that used it, so one thread does these.
        self.large_replays = ThreadPoolExecutor(1)
        self.series = model.series
        self.spaces = [Workspace(program, self.literals, self.series)]
        self.idle = list(self.spaces)

    def over(self, cells: Cells) -> "NativeSampler":
        """It compiles again only for a kind or size of value that the code has not met."""
        if any(isinstance(column.values[0], dict | list) for column in cells.derived.values()):
            # These are versions of a sheet. The code is in the cache, but their numbers aren't.
            return NativeSampler(self.model, cells, self.python.seed, self.python.limits)
        inputs, known = dict(self.compiled_inputs), self.compiled_for.varying()
        for name, column in cells.varying().items():
            found = self._words(name, known[name], column)
            if found is None:
                both, python = self.compiled_for.followed_by(cells), self.python
                return NativeSampler(self.model, both, python.seed, python.limits).over(cells)
            if name in inputs:
                inputs[name] = np.array(found, np.int64)
        other = copy.copy(self)
        other.python, other.inputs = self.python.over(cells), inputs
        other.codes = {name: column.codes for name, column in cells.varying().items()}
        return other

    def _words(self, name: str, known: Column, column: Column) -> list[int] | None:
        """The word of each of a column's values, or None if the code can't take one."""
        if name not in self.compiled_inputs:  # it is unused or, with one value, part of the code
            same = _typed(column) == _typed(known)
            return [] if same or len(known.values) > 1 else None
        ready = dict(zip(_typed(known), self.compiled_inputs[name].tolist(), strict=True))
        kinds, found = {kind for kind, _ in ready}, []
        whole = self.program.bounds.get(name, range(-words.INT_LIMIT, words.INT_LIMIT))
        for kind, value in _typed(column):
            fits = kind is float or (kind in (int, bool) and value in whole)
            if (kind, value) in ready:
                found.append(ready[kind, value])
            elif fits and kind in kinds:
                found.append(scalar_word(value, {}))
            else:
                return None
        return found

    def halt(self) -> None:
        with self.lock:
            self.python.halt()
            self.step_limit = -1
            for space in self.spaces:
                space.context.step_limit = -1

    def sample(
        self, which: Indexes, trials: range, seconds: float = inf, apart: bool = False
    ) -> Iterator[Outcomes]:
        rows = np.empty((len(which), 1 + len(self.inputs)), np.int64)
        rows[:, 0] = self.python.keys[which].view(np.int64)
        for column, (name, values) in enumerate(self.inputs.items(), start=1):
            rows[:, column] = values[self.codes[name][which]] if name in self.codes else values[0]
        with self.lock:
            if not self.idle:
                self.spaces.append(Workspace(self.program, self.literals, self.series))
                self.idle.append(self.spaces[-1])
            space = self.idle.pop()
            space.context.step_limit = self.step_limit
        space.keyed.clear()  # of work that was halted
        context, limits = space.context, self.python.limits
        context.half_steps = min(limits.steps // 2, ENDLESS)
        context.most_scans = int(min(limits.work, ENDLESS))
        context.rows, context.cell, context.cells = address_of(rows), 0, len(which)
        context.trial = context.first_trial = trials.start
        context.last_trial = trials.stop
        context.apart, context.cell_stride = apart, len(trials) if apart else 1
        context.emitted = context.finished = context.overdue = 0
        # A budget of steps can't keep time alone: the next cell's steps may be far slower.
        alarm = threading.Timer(seconds, setattr, (context, "overdue", 1))
        try:
            if seconds < inf:
                alarm.start()
            while trials and context.cell < context.cells:
                yield from self._pieces(space, which)
                if context.overdue and context.cell < context.cells:
                    yield replace(Piece().outcomes(), stopped=(context.cell, context.trial))
                    return
        finally:
            if alarm.is_alive():
                alarm.cancel()
                alarm.join()
            self.idle.append(space)

    def _pieces(self, space: Workspace, which: Indexes) -> Iterator[Outcomes]:
        context, replays, play = space.context, Piece(), None
        while context.cell < context.cells and context.emitted < OUT_ROWS and not space.keyed.full:
            context.budget, started = space.budget, time.monotonic()
            trapped = self.code.run(space.address)
            if self.python.halted:
                raise Halted
            if trapped:
                play = play or self.python.player()
                finished = self._settle(context, play, int(which[context.cell]), replays)
                context.trial += 1
                if not finished or context.trial == context.last_trial:
                    context.cell, context.trial = context.cell + 1, context.first_trial
            elif context.budget <= 0:
                # Steps differ in cost, so the budget follows the clock. It never shows in a row.
                slow = time.monotonic() - started > PIECE_SECONDS / 4
                space.budget = min(
                    LARGEST_BUDGET, space.budget // 2 + 1 if slow else 2 * space.budget
                )
            if context.overdue or time.monotonic() > replays.due:
                break
        cell, series, found, count = space.counts()
        finished, context.finished = context.finished, 0
        yield Outcomes(cell, series, as_floats(found), count, finished)
        yield from space.keyed.take()
        if play:
            yield replace(replays.outcomes(), replayed=replays.trials)

    def _settle(self, context: Context, play: Play, cell: int, piece: Piece) -> bool:
        """Count the trial that trapped into the piece. False if it failed."""
        python, trial = self.python, context.trial
        if context.out_of_steps:
            error = out_of_steps(python.limits.steps, context.out_of_steps)
        elif context.out_of_scans:
            error = out_of_work(context.out_of_scans)
        else:
            place = context.cell * context.cell_stride + context.apart * (
                trial - context.first_trial
            )
            args = play, python.cells.inputs(cell), cell, trial, piece, context.cell, place
            with self.replaying:
                if context.top - context.base < context.end - context.top:
                    return python.run_trial(*args)
                return self.large_replays.submit(python.run_trial, *args).result()
        context.out_of_steps = context.out_of_scans = 0
        piece.failures[context.cell] = Failure(trial, error.message, error.line)
        return False


def _typed(column: Column) -> list[tuple[type, Any]]:
    """Its values, told apart as the compiler does. An option goes by its name."""
    return [(type(value), value) for value in column.shown]
