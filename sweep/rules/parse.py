"""The front end, in order: read, check, lower to the core, analyse."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any

from sweep.errors import ConfigError, Problem
from sweep.rules.analysis.mutation import is_unobservable
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import callee
from sweep.rules.lower import lower
from sweep.rules.runtime.guard import compile_guarded, to_code
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.syntax.check import Checker
from sweep.rules.syntax.read import read_tree
from sweep.rules.syntax.snippet import Snippet

EXPRESSION_STEPS = 1_000_000


@dataclass(frozen=True, eq=False)
class Rules:
    """Checked rules. `tree` is what the user wrote, with the config file's line numbers.

    `reads` holds the global names that they read, inputs included, and `assigned` those they set.
    """

    snippet: Snippet
    tree: ast.Module
    reads: frozenset[str]
    assigned: frozenset[str]

    @cached_property
    def analysis(self) -> Analysis:
        """The core and what is known of it: all that an engine sees."""
        return Analysis(lower(self.tree))

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules, (self.snippet, self.tree, self.reads, self.assigned)


@dataclass(frozen=True, eq=False)
class Expression:
    """A checked expression with no chance in it, and the names that it reads."""

    snippet: Snippet
    tree: ast.Expression
    names: frozenset[str]

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """Its value, given one for each of its names. Raises RuleError. Not for two threads."""
        code, runtime = self._compiled
        return runtime.run(code, {name: values[name] for name in self.names})

    @cached_property
    def core(self) -> ast.Expression:
        return lower(self.tree)

    @cached_property
    def _compiled(self) -> tuple[CodeType, Runtime]:
        return compile_guarded(self.core), Runtime(EXPRESSION_STEPS)

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self.snippet, self.tree, self.names)


def parse_rules(
    snippet: Snippet, inputs: Collection[str], options: Mapping[str, Collection[str]] | None = None
) -> Rules:
    """Check rules that may read `inputs`. `options` gives each options dial's option names.

    Raises ConfigError with every problem found.
    """
    tree, checker = _checked(snippet, "exec", inputs, options or {})
    return Rules(snippet, tree, frozenset(checker.reads), frozenset(checker.assigned))


def parse_expression(
    snippet: Snippet, names: Collection[str], options: Mapping[str, Collection[str]] | None = None
) -> Expression:
    """As `parse_rules`, for one expression over `names`."""
    tree, checker = _checked(snippet, "eval", names, options or {})
    return Expression(snippet, tree, frozenset(checker.reads))


def _checked(
    snippet: Snippet, mode: str, inputs: Collection[str], options: Mapping[str, Collection[str]]
) -> tuple[Any, Checker]:
    tree = read_tree(snippet, mode)
    checker = Checker(tree, snippet, inputs, options)
    checker.visit(tree)
    problems = checker.problems
    try:
        # Only the compiler sees a stray `break` or a late `global`. Nothing is run.
        to_code(tree)
        if not problems:
            compile_guarded(core := lower(tree, prints=True))
            if isinstance(core, ast.Module):
                _check_calls(Analysis(core), checker)
    except SyntaxError as error:
        place = snippet.place(error.lineno or snippet.line, max(0, (error.offset or 1) - 1))
        if not any(problem.place and problem.place.line == place.line for problem in problems):
            problems.append(Problem(error.msg, place, "move or remove it"))
    if problems:
        raise ConfigError(*sorted(dict.fromkeys(problems), key=_position))
    return tree, checker


def _check_calls(analysis: Analysis, checker: Checker) -> None:
    """The checks that need the call graph."""
    waiting = set(analysis.functions)
    for statement in analysis.core.body:
        if isinstance(statement, ast.FunctionDef):
            waiting.discard(statement.name)
        elif waiting:
            for name in sorted(waiting.intersection(analysis.callees(statement))):
                checker.refuse(statement, f"{name}() is used before its `def`", "move the `def` up")
    for node in ast.walk(analysis.core):
        if callee(node) == "_print" and not is_unobservable(analysis, node):
            checker.refuse(
                node,
                "print() runs only under `sweep trace`, so it can't use chance or change anything",
                "put the value in a variable on the line before, and print that",
            )


def _position(problem: Problem) -> tuple[int, int]:
    assert problem.place is not None
    return problem.place.line, problem.place.column
