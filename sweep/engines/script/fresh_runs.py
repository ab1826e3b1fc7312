"""Plays a trial of a Python model by running it from its top."""

import math
import re
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType
from typing import Any

from sweep.chance.dice import Chance
from sweep.engines.script.hooks import Hook, hook, is_library
from sweep.engines.script.ordering import Ordering
from sweep.engines.script.own_modules import OwnModules, Run
from sweep.engines.script.readout import Readout
from sweep.engines.script.rng import fail, rng_of
from sweep.engines.script.seeds import Generators
from sweep.model.cells import Cells
from sweep.model.models import ScriptModel
from sweep.rules.runtime.interpreter import fresh

_CLOCKS = "time", "monotonic", "perf_counter"


class Clock:
    """The model's own. Each run starts it at another hour, to show up a result that hangs on it."""

    def __init__(self) -> None:
        self._ahead = 0.0

    def hooks(self) -> list[Hook]:
        units = {"": 1.0, "_ns": 10**9}
        return [hook(time, name + x, self._read, units[x]) for name in _CLOCKS for x in units]

    def jump(self) -> None:
        self._ahead = (self._ahead + 7919.37) % 86400

    def now(self) -> float:
        return time.monotonic() + self._ahead

    def set(self, now: float) -> None:
        self._ahead = now - time.monotonic()

    def _read(self, real: Callable[[], float], unit: float) -> float:
        own = not is_library(sys._getframe(2).f_code.co_filename)
        return real() + type(unit)(self._ahead * unit * own)


@dataclass
class RunSurvey:
    """What a run showed of the main module's statements: which drew on chance, and which seeded."""

    run: Run
    drawing: set[int] = field(default_factory=set)
    seeding: set[int] = field(default_factory=set)


class FreshRuns:
    """`given` are the config's names that the script gets, and `varying` some of those."""

    def __init__(self, model: ScriptModel, cells: Cells, chance: Chance) -> None:
        script, rng = model.script, rng_of(chance)
        inputs = [*cells.constants, *cells.varying()]
        self.given = [] if script.function else inputs
        self.varying = [name for name in self.given if name not in cells.constants]
        maths = {name: getattr(math, name) for name in ("ceil", "exp", "floor", "log", "sqrt")}
        self.results = Readout(model, inputs, rng, maths)
        self.modules = OwnModules(
            script, self.given, set() if script.function else self.results.words
        )
        self._names = {} if script.function else {**maths, **vars(rng), "choose": _choose}
        numpy_free = {*sys.stdlib_module_names, *self.modules.names} - {"importlib"}
        self.generators = Generators(chance.stream, not script.packages() <= numpy_free)
        self.clock = Clock()
        self.survey: RunSurvey
        self.hooks = [*self.generators.hooks(), *self.clock.hooks()]
        self.tools = [rng, *vars(rng).values(), *(value for _, _, value in self.hooks)]
        self.is_circular = re.split(r"[/.]", script.file)[0] in script.packages()

    @cached_property
    def ordering(self) -> Ordering:
        modules = self.modules
        others = {n: modules.code[f] for n, f in modules.files.items() if f != modules.script.file}
        return Ordering(modules.statements(), others, {*modules.settings})

    def begin(self, inputs: Mapping[str, Any], state: int) -> Run:
        self.modules.statements()  # compiled now, which finds each file's settings
        self.generators.begin(state)
        self.clock.jump()
        return self.modules.begin(self._names | {name: fresh(inputs[name]) for name in self.given})

    def play(self, inputs: Mapping[str, Any], state: int) -> Mapping[str, Any]:
        """It leaves a `survey`."""
        run, generators = self.begin(inputs, state), self.generators
        self.survey = survey = RunSurvey(run)

        def surveyed() -> Iterable[CodeType]:
            codes = self.modules.statements()
            survey.drawing = {*range(len(codes))}  # as an exit leaves the rest unknown
            after = generators.position(), len(generators.spans)
            for n, code in enumerate(codes):
                yield code
                before, after = after, (generators.position(), len(generators.spans))
                if after[0] == before[0]:
                    survey.drawing.remove(n)
                if after[1] != before[1]:
                    survey.seeding.add(n)

        try:
            return self.finish(run, surveyed(), inputs)
        finally:
            self.modules.keep(run)

    def finish(
        self, run: Run, statements: Iterable[CodeType], inputs: Mapping[str, Any]
    ) -> Mapping[str, Any]:
        function = self.modules.script.function
        try:
            for code in statements:
                exec(code, run.space)
        except SystemExit as ending:
            if function or ending.code:
                raise
        finally:
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")
        if function:
            self.generators.refuse_fixed(importing=True)
            results = self.results.of_call(run.space, inputs)
        else:
            results = self.results.of_script(
                run.space, inputs, self.generators.position, self.modules.left
            )
        self.generators.refuse_fixed()
        return results


def _choose(*_: object, **__: object) -> None:
    fail("only rules can `choose`; write `rules:` in place of `python:`")
