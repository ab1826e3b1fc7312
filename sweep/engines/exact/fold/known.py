"""Runs the parts of a stretch on CPython, given the values of their variables."""

import ast
import copy
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from types import CodeType
from typing import Any, NamedTuple

from sweep.engines.exact.budget import RUN, STEP, Budget
from sweep.engines.exact.fold.contents import ITERATOR, Contents
from sweep.engines.exact.fold.formulas import Formula, key_of, of
from sweep.engines.exact.run.distributions import Options
from sweep.engines.exact.run.trail import Choices
from sweep.engines.exact.state import identities
from sweep.model.models import Limits
from sweep.rules.analysis.liveness import reads
from sweep.rules.analysis.summaries import Analysis, Effects
from sweep.rules.core import load
from sweep.rules.runtime.guard import compile_guarded
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.syntax.scopes import assigned_in


class NodeFacts(NamedTuple):
    reads: list[str]
    effects: Effects


class Known:
    """`steps` bounds those that one game takes in the parts that have been run."""

    def __init__(self, analysis: Analysis, limits: Limits, budget: Budget) -> None:
        self.analysis, self.limits, self.budget = analysis, limits, budget
        self.facts, self._code = cache(self._facts), cache(self._compiled)
        self.shaped, self.sets = cache(_shaped), cache(partial(set_by, analysis))
        self.choices = Choices(budget)
        self.runtime = Runtime(limits.steps, self.choices, limits.work)
        self.builtins: dict[str, Any] = self.runtime.builtins | identities.BUILTINS
        self.builtins["_new"] = _new
        self.builtins["_settled"] = lambda items, _: items
        self.builtins["_passes"] = lambda items: sum(self.runtime.step() for _ in items)
        self.variables: dict[str, Any] = {"__builtins__": self.builtins}
        for name, function in analysis.functions.items():
            if function.effects.pure:
                exec(compile_guarded(ast.Module([function.node], []), analysis), self.variables)
                self.builtins[name] = self.variables.pop(name)
        self.steps = 0

    def begin(self) -> None:
        """Start a fold, whose work must not depend on those before it."""
        self.steps, self.choices.paid = 0, set()
        self.runtime.operations.begin()

    def _facts(self, node: ast.expr) -> NodeFacts:
        return NodeFacts(sorted(reads(self.analysis, node)), self.analysis.effects(node))

    def _compiled(self, node: ast.expr) -> CodeType:
        return compile_guarded(ast.Expression(node), self.analysis)

    def formula(self, node: ast.expr, variables: Mapping[str, Any]) -> Any:
        """An expression that changes nothing. Any chance in it is a built-in's."""
        code, facts, most = self._code(node), self.facts(node), 0
        names = [name for name in facts.reads if name in variables]
        runtime, own, budget = self.runtime, self.variables, self.budget

        def run(*values: Any) -> Any:
            nonlocal most
            own.clear()
            own.update(zip(names, values, strict=True), __builtins__=self.builtins)
            allowed = runtime.steps_left = min(self.limits.steps, budget.left // STEP)
            runtime.depth = 0
            value = eval(code, own)
            value = (
                Contents(ITERATOR, Contents.of(value).entries)
                if isinstance(value, Iterator)
                else value
            )
            steps = allowed - runtime.steps_left
            budget.spend(RUN // 3 + steps * STEP)
            self.steps, most = self.steps + max(0, steps - most), max(most, steps)
            return value

        operands = [x.whole() if isinstance(x, Contents) else x for x in map(variables.get, names)]
        if facts.effects.chance:
            return Formula(lambda _, *x: self.outcomes(run, *x), None, *operands, chance=True)
        return of(run, *operands)

    def outcomes(self, function: Callable[..., Any], *args: Any) -> Options:
        choices, found = self.choices, list[tuple[Any, float]]()
        choices.begin()
        while not found or choices.again():
            found.append((function(*args), choices.weight))
        return found


def _new(*args: Any, **attributes: Any) -> Any:
    key_of(made := identities.new(*args, **attributes))  # one may stand for several
    return made


def set_by(analysis: Analysis, *body: ast.stmt) -> set[str]:
    return assigned_in(body).union(*(analysis.effects(node).sets for node in body))


def _shaped(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """The node with a variable `#0`, `#1`... in place of each operand, and those operands."""
    operands: list[ast.expr] = []

    def shaped(part: Any, outermost: bool = False) -> Any:
        if isinstance(part, list):
            return list(map(shaped, part))
        if outermost or isinstance(part, (ast.keyword, ast.Slice, ast.FormattedValue)):
            twin = copy.copy(part)
            vars(twin).update({x: shaped(y) for x, y in ast.iter_fields(part) if x != "func"})
            return twin
        if isinstance(part, ast.expr) and not isinstance(part, ast.Lambda):
            operands.append(part)
            return load(f"#{len(operands) - 1}", part)
        return part

    return shaped(node, True), operands
