"""Picks between a fresh run and a head start for each trial, and checks that trials repeat.

Both roads give the same results, so the clock may decide when to check.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from sweep.chance.stream import trial_state
from sweep.engines.python import Play
from sweep.engines.recording import Recorder
from sweep.engines.script.fresh_runs import FreshRuns
from sweep.engines.script.head_start import HeadStart
from sweep.engines.script.kept import Unkept
from sweep.errors import RuleError

KEPT_HEADS = 3  # as tasks for a few cells take turns
SEED_PROBES = 16
# Some trials are played twice: the first few and then one in many, within a share of the time.
FIRST_CHECKS, CHECK_EVERY = 24, 64
CHECK_SECONDS, CHECK_SHARE = 0.3, 0.02
# A longer audit than this waits until it is no more than that share of the time.
AUDIT_SECONDS, AUDIT_SHARE = 0.05, 0.2

Inputs = Mapping[str, Any]
Results = Mapping[str, Any]


class Roads:
    """`aside_seconds` went on setting up and checking, and say nothing of a trial's pace."""

    def __init__(self, runs: FreshRuns, recorder: Recorder) -> None:
        self._runs, self._recorder = runs, recorder
        self._cell: Inputs | None = None
        self._head: HeadStart | None = None
        self._heads: list[HeadStart] = []
        self._unkept: set[str] = set()
        self._fresh_only = self._redo = False
        self.aside_seconds = self._fresh_seconds = self._trial_seconds = 0.0
        self._spoilt = ""
        self._check_anew()

    def play(self, inputs: Inputs, state: int) -> Results:
        if self._spoilt:
            cause = f"`{self._spoilt.lstrip('#')}` is large, and a trial changed it unseen"
            raise RuleError(cause, fix="change a copy of it, made within the trial")
        if inputs is not self._cell:
            self._cell, self._runs.generators.fixed_lines = inputs, {}
            self._head = next((head for head in self._heads if head.fits(inputs)), None)
        if not (self._head or self._fresh_only):
            with self._aside():
                results = self._play_first(inputs, state)
            self.aside_seconds -= self._trial_seconds
            return results
        results = self._with_seeds_sorted(self._quickly, inputs, state)
        self._plays += 1
        if self._checks < FIRST_CHECKS + self._plays / CHECK_EVERY:
            started = time.monotonic()
            spare = CHECK_SECONDS + CHECK_SHARE * (started - self._since) - self._spent
            if spare > 0:
                road = self._runs.play if self._fresh_seconds < spare else self._quickly
                with self._aside():
                    self._require_same(results, road(inputs, state))
                self._checks += 1
                self._spent += time.monotonic() - started
        return results

    def must_redo(self) -> bool:
        """Whether a trial since the last call may have met what an earlier one left."""
        for head in self._heads:
            waited = time.monotonic() - head.audited_at
            if head.audit_seconds < max(AUDIT_SECONDS, AUDIT_SHARE * waited):
                self._audit(head)
            head.reported = head.unaudited > 0
        redo, self._redo = self._redo, False
        return redo

    def _with_seeds_sorted(self, road: Play, inputs: Inputs, state: int) -> Results:
        """Play a trial. A seed that it doubts is fixed if it is the same under all other chance."""
        generators, results = self._runs.generators, road(inputs, state)
        if not (doubted := [*generators.doubted]):
            return results
        known, generators.fixed_lines = generators.fixed_lines, {}
        seeds = defaultdict(list)
        for probe in range(SEED_PROBES):
            with suppress(Exception):
                road(inputs, trial_state(0, probe))
            for line, seed in generators.doubted.items():
                seeds[line].append(seed)
            if all(len({*seeds[line]}) > 1 for line in doubted):
                break
        fixed = {line: len(seeds[line]) > len({*seeds[line]}) == 1 for line in doubted}
        generators.fixed_lines = known | fixed
        return self._with_seeds_sorted(road, inputs, state)

    def _play_first(self, inputs: Inputs, state: int) -> Results:
        """Play it afresh, which shows what a head start may do. Then try one on the same trial."""
        runs = self._runs
        results = self._with_seeds_sorted(runs.play, inputs, state)
        readings = self._recorder.read(results)
        while not (self._head or self._fresh_only):
            started = time.monotonic()
            try:
                self._head = HeadStart(runs, inputs, runs.survey, self._unkept)
            except Unkept as unkept:
                self._give_up(str(unkept))
            except Exception:
                self._fresh_only = True
            self._fresh_seconds = time.monotonic() - started
        if head := self._head:
            self._heads.insert(0, head)
            if len(self._heads) > KEPT_HEADS:
                self._audit(self._heads.pop())
        with suppress(Exception):
            if self._recorder.read(self._quickly(inputs, state)) == readings:
                if head in self._heads:
                    self._audit(head)
                return results
        self._head, self._heads, self._fresh_only = None, [], True
        # A library that was first imported in that run may have drawn on its chance.
        self._require_same(results := runs.play(inputs, state), runs.play(inputs, state))
        return results

    def _quickly(self, inputs: Inputs, state: int) -> Results:
        head, started = self._head, time.monotonic()
        try:
            return (head or self._runs).play(inputs, state)
        finally:
            if head:
                self._restore(head)
            self._trial_seconds = time.monotonic() - started

    @contextmanager
    def _aside(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.aside_seconds += time.monotonic() - started

    def _restore(self, head: HeadStart) -> None:
        try:
            head.kept.restore()
        except Unkept as unkept:
            self._give_up(str(unkept))
            self._heads.remove(head)
            self._head = self._cell = None
            self._audit(head, restoring=False)

    def _give_up(self, variable: str) -> None:
        self._fresh_only |= variable in self._unkept
        self._unkept.add(variable)

    def _audit(self, head: HeadStart, restoring: bool = True) -> None:
        if head.unaudited:
            missed = head.audit() - self._unkept
            self._redo |= bool(missed)
            self._spoilt = self._spoilt or (min(missed) if missed and head.reported else "")
            if restoring and head in self._heads:
                self._restore(head)

    def _check_anew(self) -> None:
        self._since, self._spent, self._plays, self._checks = time.monotonic(), 0.0, 0, 0

    def _require_same(self, results: Results, again: Results) -> None:
        if self._recorder.read(results) != self._recorder.read(again):
            if self._head:
                self._audit(self._head)
            self._check_anew()
            cause = (
                "this trial gave another result when it was played again, so it hangs on the "
                "clock, an address, a thread, or what an earlier trial left in a library or a file"
            )
            raise RuleError(cause, fix="take all chance from `random`, NumPy or sweep's dice")
