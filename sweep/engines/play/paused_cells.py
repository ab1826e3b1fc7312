"""A model's cells as paused games: native where they can be, and solved when they need to be."""

import threading
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from sweep.engines.exact.reduce.rewrite import sorting
from sweep.engines.exact.reduce.short_lists import MAX_ITEMS, sizing, split_lists
from sweep.engines.exact.usage.atoms import shape_of
from sweep.engines.interface import Declined, Solution, Trapped
from sweep.engines.paused.program import PausedRules, paused
from sweep.engines.paused.python_game import NotAdditive, PythonSetting
from sweep.engines.paused.setting import Setting
from sweep.engines.play.best import retrace
from sweep.engines.play.following import followed, records_of
from sweep.engines.play.graph import Graph
from sweep.engines.play.secrets.dealing import dealt
from sweep.engines.play.secrets.solving import Mixing, solve
from sweep.engines.play.secrets.subgames import LongShuffle
from sweep.errors import RuleError
from sweep.model.models import Limits, RulesModel
from sweep.model.records import recorded_names
from sweep.rules.runtime.aims import AIM

KEPT_CELLS, KEPT_VERTICES = 16, 2_000_000
FOLDED = 25  # so many situations in rounds take the memory of a vertex

Result = TypeVar("Result")


class PausedModel:
    """Threads may share it."""

    def __init__(self, model: RulesModel, limits: Limits, played: bool = True) -> None:
        self.model, self.limits, self.halted = model, limits, threading.Event()
        self.played = played  # in trials, and not only solved
        self.recorded = recorded_names(model.records)
        self.reads = sorted(model.played.reads | self.recorded)
        self.solves = not model.played.analysis.uses("_think") or model.played.analysis.uses(
            "_decide"
        )
        self.lock = threading.RLock()
        self._rules: dict[Hashable, tuple[PausedRules, bool]] = {}
        self._cells: dict[str, PausedCell] = {}  # the latest comes last
        self.gaps: dict[str, float] = {}  # face down, of each that has been solved

    def cell(self, inputs: Mapping[str, Any]) -> "PausedCell":
        """Only a few are kept, as one may be large; but a cell takes turns with its baseline."""
        own = self._own(inputs)
        with self.lock:
            cell = self._cells.pop(key := repr(own), None) or PausedCell(self, own)
            sizes = [one.size for one in self._cells.values()]
            while len(sizes) > 1 and (len(sizes) >= KEPT_CELLS or sum(sizes) > KEPT_VERTICES):
                del self._cells[next(iter(self._cells))], sizes[0]
            self._cells[key] = cell
            return cell

    def _own(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        return {name: inputs[name] for name in self.reads if name in inputs}

    def gap(self, inputs: Mapping[str, Any]) -> float | None:
        """The `aim_gap` of a cell's trials, if they follow a solution."""
        if (key := repr(self._own(inputs))) not in self.gaps and self.solves:
            with suppress(RuleError):
                self.cell(inputs).solved()
        return self.gaps.get(key)

    def rules(self, inputs: Mapping[str, Any], sort: bool, deal: bool) -> tuple[PausedRules, bool]:
        """Also whether they may fail where the rules as written don't. Raises Declined."""
        played, key = self.model.played, list[Hashable]([sort, deal])
        lengths = (
            (x for x in sizing(played.core) if x not in played.assigned) if self.solves else ()
        )
        sizes = {x: n for x in lengths if type(n := inputs.get(x)) is int and n <= MAX_ITEMS}
        key += [*sizes.items(), *(map(shape_of, inputs.values()) if self.solves else ())]
        with self.lock:
            if (found := self._rules.get(tuple(key))) is None:
                analysis, stricter = played.analysis, False
                if deal:
                    analysis = dealt(analysis, inputs, {AIM, *self.recorded}, tokens=sort)
                    stricter = sort and analysis is not played.analysis
                if self.solves and sort:
                    reduced = sorting(analysis, inputs, {AIM, *self.recorded})
                    analysis, stricter = reduced.analysis, stricter or reduced.stricter
                if self.solves:
                    analysis = split_lists(analysis.core, sizes, self.recorded)
                rules = paused(
                    analysis, self.recorded, self.model.face_up, self.solves, self.played
                )
                found = self._rules[tuple(key)] = rules, stricter
            return found


class PausedCell:
    def __init__(self, owner: PausedModel, inputs: Mapping[str, Any]) -> None:
        self.owner, self.inputs, self.size = owner, inputs, 0
        self.lock = threading.RLock()
        self._sort, self._deal, self._barred = True, False, set[str]()
        self._settings: dict[bool, Setting] = {}
        self._solved: Graph | Mixing | RuleError | None = None

    def setting(self, native: bool) -> Setting:
        """Raises Declined."""
        owner = self.owner
        with self.lock:
            if native not in self._settings:
                rules, _ = owner.rules(self.inputs, self._sort, self._deal)
                args = owner.model, rules, self.inputs, owner.limits, owner.halted
                if native:
                    from sweep.engines.paused.native.native_game import NativeSetting

                    self._settings[native] = NativeSetting(*args)
                else:
                    self._settings[native] = PythonSetting(*args, barred=self._barred)
            return self._settings[native]

    def attempt(self, work: Callable[[Setting], Result]) -> Result:
        """Do it on a native game if that can, and else on a Python one. Raises RuleError."""
        native, ways = True, list[list[int]]()
        while True:
            try:
                setting = self.setting(native)
            except Declined as declined:
                if not native:
                    raise RuleError(declined.cause, declined.line, declined.fix) from None
                native = False
                continue
            try:
                setting.may_deal = not self._deal
                if ways:  # a fault may lie too deep in the game for CPython to come to it
                    retrace(setting.game(), ways.pop())
                return work(setting)
            except Trapped as trapped:
                native, ways = False, list(trapped.args)
            except LongShuffle:
                self._deal, self._settings, native = True, {}, True
            except NotAdditive as error:
                self._barred |= set(error.args)
                del self._settings[False]
            except RuleError:
                if native or not self.owner.rules(self.inputs, self._sort, self._deal)[1]:
                    raise
                self._sort, self._settings, native = False, {}, True

    def solved(self) -> Graph | Mixing:
        """For playing by. Raises RuleError."""
        with self.lock:
            if self._solved is None:
                try:
                    self._solved = self.attempt(lambda setting: solve(setting, False))
                    self.size = self._solved.states.count + self._solved.policy.folded // FOLDED
                    if not self.owner.model.face_up:
                        self.owner.gaps[repr(self.inputs)] = getattr(self._solved, "gap", 0.0)
                except RuleError as error:
                    self._solved = RuleError(error.message, error.line)
            if isinstance(self._solved, RuleError):
                raise RuleError(self._solved.message, self._solved.line)
            return self._solved

    def solution(self) -> Solution:
        """The records under best play. Raises Declined if they can only be sampled."""
        solution, model = self.attempt(lambda x: _records(solve(x))), self.owner.model
        proven = list(solution.proven)
        # A count with no end leaves games unfollowed, but another record alone may leave none.
        for n, series in enumerate(model.series if len(model.records) > 1 else ()):
            if not any(proven[n]) and series.kind.outcomes is None and not series.record.size:
                alone = PausedModel(
                    replace(model, records=(series.record,)), self.owner.limits, False
                )
                alone.halted, seen = self.owner.halted, solution.values[n]
                with suppress(Declined, IndexError):
                    own = alone.cell(self.inputs).solution()
                    ends = (own.values[0][side] == seen[side] for side in (0, -1))
                    low, high = (bool(a and b) for a, b in zip(own.proven[0], ends, strict=True))
                    proven[n] = low, high
        return replace(solution, proven=tuple(proven))


def _records(solved: Graph | Mixing) -> Solution:
    if isinstance(solved, Graph):
        return records_of(solved)
    return replace(followed(solved.game, solved.policy, solved.size), gap=solved.gap)
