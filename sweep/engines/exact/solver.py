"""Solves cells exactly, with the rules reduced as far as helps."""

import ast
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

from sweep.engines.exact.budget import MEMO_WORK, Budget
from sweep.engines.exact.compile.routines import ExactProgram
from sweep.engines.exact.fold.stretches import Stretches
from sweep.engines.exact.push.replayer import Overrun, Replayer
from sweep.engines.exact.reduce.reductions import Level
from sweep.engines.exact.reduce.rewrite import may_gain, reduced
from sweep.engines.exact.reduce.short_lists import MAX_ITEMS, sizing
from sweep.engines.exact.solve.attempts import Attempts
from sweep.engines.exact.usage.atoms import shape_of
from sweep.engines.interface import Declined, Solution
from sweep.errors import RuleError
from sweep.model.models import Limits, RulesModel
from sweep.model.records import recorded_names
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import is_free
from sweep.rules.runtime.interpreter import fresh

# The share of the budget for an attempt by symmetry, which needs little where it works.
SYMMETRIC = 0.25
# Once a line takes so much work, a fold gets this share; and more, if the lines are declined.
STAGES, LAST_FOLD = [(500_000, 0.015), (10_000_000, 0.1)], 0.5
STAGES_IN_LOOPS = [(4_000_000, 0.015), (30_000_000, 0.1)]  # where one may be made for each state
MAX_FOLDED = 2_000  # statements and expressions: a larger game is slow to analyse again


class _Solved(Exception):
    """The argument was found by other means, while the lines were under way."""


class ExactSolver:
    """Solves one model's cells, one at a time, in one thread."""

    def __init__(self, model: RulesModel, limits: Limits) -> None:
        self.model, self.limits, self.rules = model, limits, model.played
        if guard := next(iter(self.rules.analysis.tries), None):
            raise Declined("exact can't follow a `try`; test first, as in `if deck:`", guard.lineno)
        # With a solved choice the limit counts situations, so it mustn't stop the way to the first.
        least = Limits.states if self.rules.analysis.uses("_decide") else 0
        self.budget = Budget(max(limits.states, least))
        self.variants: dict[Hashable, Replayer] = {}
        self.worked = 0  # since the memos were last dropped
        self.reads = self.rules.reads | recorded_names(model.records)
        self.sizing = sizing(self.rules.core)
        self.level = Level.SYMMETRY if may_gain(self.rules.analysis) else Level.NONE
        whiles = (node for node in ast.walk(self.rules.core) if isinstance(node, ast.While))
        self.loops = any(self.rules.analysis.effects(node).chance for node in whiles)
        folds = self.level and self.rules.analysis.size < MAX_FOLDED
        self.stages = (STAGES_IN_LOOPS if self.loops else STAGES) if folds else []
        if not self.level:
            self._variant({}, {}, Level.NONE)  # it may decline the whole model

    def halt(self) -> None:
        """From any thread: make the running and every later `solve` raise `Halted`."""
        self.budget.halt()
        for variant in list(self.variants.values()):
            variant.runtime.steps_left = 0

    def solve(self, inputs: Mapping[str, Any], patient: bool = True) -> Solution:
        """Raises `Declined` if the cell is beyond exact, RuleError if some game fails, and
        `Undecided` if some game comes to a choice.

        Unless it is `patient`, it also declines a cell that would take more than a few seconds.
        """
        self.budget.be_patient(patient)
        try:
            return self._by_chance(inputs)
        except Overrun as overrun:
            if not any(map(is_free, ast.walk(self.rules.analysis.core))):
                raise
            # Its own loops and calls take a step each, even those that are free in a trial.
            raise Declined(f"some games may fail: {overrun.message}", overrun.line) from None

    def _by_chance(self, inputs: Mapping[str, Any]) -> Solution:
        """Line by line, unless a line is heavy and a fold does better."""
        own = {name: fresh(inputs[name]) for name in sorted(self.reads) if name in inputs}
        rules, changes = self.rules, self.rules.analysis.may_change
        fixed = {n: x for n, x in own.items() if n not in rules.assigned and not changes(n, x)}
        budget, stages = self.budget, list(self.stages)

        def relieve(share: float = 0) -> None:
            """Try the other ways, and if they fail, let the lines go on."""
            costly = share or len(stages) < len(self.stages)
            share, budget.heavy = share or stages.pop(0)[1], inf
            solution = self._by_folds(own, fixed, share)
            if costly and not (solution or budget.tired):
                solution = self.by_other_means(own, share)
            if solution:
                raise _Solved(solution)
            for variant in self.variants.values():
                variant.choices.paid = set()  # as what was paid depends on the cache
            budget.heavy = stages[0][0] if stages else inf

        budget.heavy, budget.relieve = stages[0][0] if stages else inf, relieve
        try:
            try:
                return self._by_lines(own, fixed)
            except Declined as declined:
                reason = declined.message, declined.line
            if self.stages:
                relieve(LAST_FOLD)
        except _Solved as solved:
            solution: Solution = solved.args[0]
            return solution
        raise Declined(*reason)

    def by_other_means(self, inputs: Mapping[str, Any], share: float) -> Solution | None:
        """For a subclass to try, on this share of the budget, where a fold has failed."""
        return None

    def _by_folds(
        self, own: dict[str, Any], fixed: dict[str, Any], share: float
    ) -> Solution | None:
        if not self.budget.tired:
            with suppress(Declined, RuleError):  # the lines will word any fault
                variant = self._variant(own, fixed, Level.LISTS, fold=True)
                return self._solved(variant, own, fixed, share) if variant.stretches else None
        return None

    def _by_lines(self, own: dict[str, Any], fixed: dict[str, Any]) -> Solution:
        """A reduction that may have cost more than it saved is tried again without."""
        level, reason = self.level, None
        while True:
            variant = self._variant(own, fixed, level)
            reduced = variant.program.reduced
            try:
                share = SYMMETRIC if reduced.level == Level.SYMMETRY else 1
                return self._solved(variant, own, fixed, share)
            except Declined as declined:
                if reason is None or reduced.level >= Level.DECKS:
                    reason = declined.message, declined.line
                level = Level(max(reduced.level - 1, Level.NONE))
                shuffling = sum(variant.decks.shuffles.values())
                hopeless = level < Level.DECKS and shuffling > self.budget.most
                if self.budget.tired or not level or hopeless:
                    raise Declined(*reason) from None
            except RuleError as error:
                if not (reduced.stricter or (reduced.level and isinstance(error, Overrun))):
                    raise
                level, reason = Level.NONE, (f"some games may fail: {error.message}", error.line)

    def _variant(
        self, inputs: Mapping[str, Any], fixed: Mapping[str, Any], level: Level, fold: bool = False
    ) -> Replayer:
        """The rules, reduced to some level for inputs of these shapes, and ready to run."""
        shapes = {name: shape_of(value) for name, value in inputs.items()} if level else {}
        sizes = {x: n for x in self.sizing if type(n := fixed.get(x)) is int and n <= MAX_ITEMS}
        key = level, fold, *sizes.items(), *((x, x in fixed, shape) for x, shape in shapes.items())
        if key not in self.variants:
            kept = {name: shapes.pop(name) for name in fixed if level}
            results = recorded_names(self.model.records)
            rules = reduced(self.rules.analysis, kept, shapes, results, level, sizes)
            if stretches := Stretches(rules.analysis, results) if fold else None:
                rules = replace(rules, analysis=Analysis(stretches.core))
            try:
                program = ExactProgram(self.rules, self.model.records, rules)
            except RecursionError:
                raise Declined("a line is nested too deeply for exact; split it up") from None
            self.variants[key] = Replayer(program, self.limits, self.budget, stretches)
        return self.variants[key]

    def _solved(
        self, variant: Replayer, inputs: dict[str, Any], fixed: dict[str, Any], share: float
    ) -> Solution:
        budget = self.budget
        self.worked += budget.whole - budget.left
        if self.worked > MEMO_WORK:
            self.worked = 0
            for one in self.variants.values():
                one.forget()
        budget.begin(share)
        try:
            return Attempts(variant, self.model.series, inputs, fixed).solve()
        except Declined:
            variant.forget()
            raise
        finally:
            variant.begin(fixed, 0)  # which drops this cell's answers to calls
