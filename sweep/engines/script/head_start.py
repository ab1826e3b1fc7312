"""A run that has done the statements that chance can't affect, and returns there after a trial."""

import importlib
import time
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType
from typing import Any

from sweep.engines.script.fresh_runs import FreshRuns, RunSurvey
from sweep.engines.script.kept import Kept, Unkept, is_lasting
from sweep.engines.script.ordering import module_variable
from sweep.engines.script.own_modules import Run
from sweep.engines.script.rewriting import TOUCH
from sweep.engines.script.seeds import SHARED
from sweep.model.imports import codes_in
from sweep.rules.runtime.interpreter import fresh


class HeadStart:
    """It serves each cell that `fits`. `unkept` variables are made anew. Raises Unkept."""

    def __init__(
        self, runs: FreshRuns, inputs: Mapping[str, Any], survey: RunSurvey, unkept: set[str]
    ) -> None:
        self.runs, self.inputs = runs, inputs
        modules, ordering = runs.modules, runs.ordering
        self._settled = {id(x) for x in (*SHARED, *runs.tools)}
        self._own = {module_variable(name) for name in (*modules.names, *modules.outside)}
        blind = ordering.blind or bool(modules.outside)
        late, used = ordering.split(
            survey.drawing,
            survey.seeding,
            unkept,
            partial(self._is_constant, survey.run),
            blind or runs.is_circular,
        )
        self._run = run = runs.begin(inputs, 0)
        for n, code in enumerate(modules.statements()):
            if n not in late:
                exec(code, run.space)
        for name in () if blind else sorted(survey.run.modules.keys() - {modules.main}):
            used |= self._import_ahead(name, unkept)
        self._free = [] if blind else [name for name in runs.varying if name not in used]
        modules.keep(run)
        self._early, self._clock = runs.generators.spans, runs.clock.now()
        self._settled |= {id(span.generator) for span in self._early}
        named = None if blind else ordering.named_later(late) | runs.results.words
        spaces = [vars(module) for module in run.modules.values()]
        self.kept = Kept(spaces, self._roots(named), self._settled)
        if self.kept.unwatched:
            self._tell_of_touches()
        self._late = [modules.statements(run.touching)[n] for n in late]
        self.unaudited, self.audited_at, self.audit_seconds = 0, 0.0, 0.0
        self.reported = False  # whether any unaudited trial's results have been handed on

    def fits(self, inputs: Mapping[str, Any]) -> bool:
        names = {*self.runs.varying} - {*self._free}
        return all(repr(inputs[name]) == repr(self.inputs[name]) for name in names)

    def play(self, inputs: Mapping[str, Any], state: int) -> Mapping[str, Any]:
        """Call `kept.restore` after it."""
        runs = self.runs
        runs.modules.enter(self._run)
        runs.generators.begin(state, self._early)
        runs.clock.set(self._clock)
        for name in self._free:
            runs.modules.give(self._run, name, fresh(inputs[name]))
        self.unaudited += 1
        return runs.finish(self._run, self._late, inputs)

    def audit(self) -> set[str]:
        """Compare all that is kept. Gives the variables that a trial may have found changed."""
        started, trials = time.monotonic(), self.unaudited
        missed = self.kept.missed()
        self.unaudited, self.audited_at = 0, time.monotonic()
        self.audit_seconds = self.audited_at - started
        return missed if trials > 1 else set()

    def _import_ahead(self, name: str, unkept: set[str]) -> set[str]:
        """Import a module that a trial would, if it stands alone. Gives the names that it uses."""
        generators, variable = self.runs.generators, module_variable(name)
        needs = self.runs.ordering.needs[variable] - {variable}
        settings = (self.inputs[x] for x in needs & {*self.runs.given})
        if variable in unkept or needs & self._own or not all(map(is_lasting, settings)):
            return set()
        before = generators.position(), len(generators.spans)
        importlib.import_module(name)
        if (generators.position(), len(generators.spans)) != before:
            raise Unkept(variable)
        return needs

    def _is_constant(self, run: Run, name: str) -> bool:
        if name == "open" or name in self._own:  # statements may share a file
            return False
        value = run.space.get(name, run.builtins.get(name))
        if any(value is module for module in run.modules.values()):
            return False
        return is_lasting(value) or id(getattr(value, "__self__", value)) in self._settled

    def _roots(self, named: set[str] | None) -> Iterator[tuple[str, Any, bool]]:
        """The imported modules come first, so that what they made is laid to them."""
        run = self._run
        spaces = [(module_variable(n), vars(m)) for n, m in run.modules.items()]
        given = {x: run.builtins[x] for x in self.runs.given if x not in self._free}
        for owner, space in sorted([*spaces, ("", given)], key=lambda x: x[1] is run.space):
            for name, value in space.items():
                if name == "__annotations__" or not name.startswith("__"):
                    variable = name if space is run.space or not owner else owner
                    yield variable, value, named is None or name in named

    def _tell_of_touches(self) -> None:
        """Swap each function's code. Running that code from the start would slow the set-up."""
        modules, run = self.runs.modules, self._run

        def flat(code: dict[str, list[CodeType]]) -> Iterator[CodeType]:
            return codes_in(top for tops in code.values() for top in tops)

        twins = dict(zip(map(id, flat(modules.code)), flat(modules.touching_code), strict=True))
        for function in self.kept.functions:
            function.__code__ = twins.get(id(function.__code__), function.__code__)
        run.builtins[TOUCH], run.touching = self.kept.touch, True
