"""Runs rules with their prints, which a run skips. None of them may alter the trial."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

from sweep.chance.dice import Chance
from sweep.chance.objects import Instance, unmangled
from sweep.errors import RuleError
from sweep.model.models import Limits
from sweep.rules.core import as_written
from sweep.rules.lower import lower
from sweep.rules.parse import Rules
from sweep.rules.runtime.guard import compile_guarded
from sweep.rules.runtime.interpreter import FAULTS, Runtime, explain, fresh
from sweep.rules.values.describing import display
from sweep.trace.transcript import Transcript

LEFT_OUT = "prints are left out: one of them would change this trial"
_INHERITED = re.compile(r":(_\w+_|_fields)$")  # what an enum or a named tuple keeps for itself


class Printer:
    """`tree` is that of the rules, perhaps with hooks. Only a `heard` print is passed on."""

    def __init__(
        self, rules: Rules, tree: ast.Module, limits: Limits, chance: Chance, prints: bool
    ) -> None:
        self.rules, self.chance = rules, chance
        self.heard: Transcript | None = None
        self.runtime = Runtime(limits.steps, chance, limits.work)
        self.runtime.builtins |= {"_print": self._print, "_say": self._say}
        self.variables: dict[str, Any] = {}
        self._code = compile_guarded(lower(tree, rules.inputs, prints))
        self._printing, self._print_steps = False, 0

    def play(self, inputs: Mapping[str, Any], state: int) -> RuleError | None:
        """Gives the trial's failure."""
        self.variables = fresh({name: inputs[name] for name in self.rules.reads if name in inputs})
        self.chance.stream.state = state
        self._printing, self._print_steps = False, self.runtime.limit
        try:
            self.runtime.run(self._code, self.variables)
        except RuleError as error:
            return error
        return None

    def ending(self) -> object:
        """It is equal for two plays only if they ended alike."""
        values = {name: display(value) for name, value in own_variables(self.variables)}
        return values, self.chance.stream.state

    def _describe(self, value: Any) -> str:
        return str(self.variables[value.cls.own_text](value))

    def _print(self, speak: Callable[[], None]) -> None:
        """Run a print on an allowance of its own, and never let it fail the trial."""
        runtime, printing = self.runtime, self._printing
        before = runtime.steps_left, runtime.depth, runtime.operations.bulk
        if not printing:
            runtime.steps_left = self._print_steps
        self._printing, runtime.operations.describe = True, self._describe
        try:
            speak()
        except FAULTS as fault:
            if self.heard:
                self.heard.remark(f"a print failed: {explain(fault)}")
        self._printing = printing
        if not printing:
            self._print_steps, runtime.operations.describe = runtime.steps_left, None
            runtime.steps_left, runtime.depth, runtime.operations.bulk = before

    def _say(
        self, *values: Any, sep: str | None = " ", end: str | None = "\n", flush: bool = False
    ) -> None:
        if self.heard:
            words = (x if isinstance(x, str) else display(x, self._describe) for x in values)
            self.heard.speak(f"{(' ' if sep is None else sep).join(words)}{end or ''}")


def own_variables(variables: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The user's, by the names that the user gave them."""
    found = []
    for name, value in variables.items():
        role = value.cls.role if isinstance(value, Instance) else "instance"
        if role == "frame":  # it holds the variables that an inner function shares
            found += own_variables(value.attributes)
        elif role != "value" and _is_told(name, value):
            found.append((unmangled(as_written(name)), value))
    return [pair for pair in dict(found).items() if pair[0] != "_"]


def _is_told(name: str, value: Any) -> bool:
    """Whether this is one of the user's variables, other than an enum's own member."""
    if isinstance(value, Instance) and value.cls.enum and name.startswith(f"{value.cls.name}:"):
        return False
    own = as_written(name) and name[0] != "_" and not _INHERITED.search(name)
    return bool(own) and not callable(value)
