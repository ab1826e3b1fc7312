"""The front end, in order: read, check, lower to the core, analyse."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any, Generic

from sweep.errors import ConfigError, Place, Problem
from sweep.rules.analysis.mutation import is_unobservable
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import callee
from sweep.rules.lower import Tree, lower
from sweep.rules.runtime.guard import compile_guarded, to_code
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.syntax.check import Checker
from sweep.rules.syntax.read import read_tree
from sweep.rules.syntax.scopes import definitions
from sweep.rules.syntax.snippet import Snippet

EXPRESSION_STEPS = 1_000_000


@dataclass(frozen=True, eq=False)
class Code(Generic[Tree]):
    """Checked code. `tree` is what the user wrote, with the config file's line numbers.

    `reads` holds the global names that it reads, inputs included, and `assigned` those it sets.
    """

    snippet: Snippet
    tree: Tree
    reads: frozenset[str]
    assigned: frozenset[str]

    @cached_property
    def core(self) -> Tree:
        return lower(self.tree)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.snippet, self.tree, self.reads, self.assigned)


class Rules(Code[ast.Module]):
    @cached_property
    def analysis(self) -> Analysis:
        """The core and what is known of it: all that an engine sees."""
        return Analysis(self.core)


class Expression(Code[ast.Expression]):
    """One expression, with no chance in it."""

    @property
    def place(self) -> Place:
        return self.snippet.place(self.snippet.line)

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """Its value, given the names that it needs. Raises RuleError. Not for two threads."""
        code, runtime = self._compiled
        return runtime.run(code, {name: values[name] for name in self.reads if name in values})

    @cached_property
    def _compiled(self) -> tuple[CodeType, Runtime]:
        return compile_guarded(self.core), Runtime(EXPRESSION_STEPS)


def parse_rules(
    snippet: Snippet, inputs: Collection[str], options: Mapping[str, Collection[str]] | None = None
) -> Rules:
    """Check rules that may read `inputs`. `options` gives each options dial's option names.

    Raises ConfigError with every problem found.
    """
    return Rules(*_checked(snippet, "exec", inputs, options or {}))


def parse_expression(
    snippet: Snippet, names: Collection[str], options: Mapping[str, Collection[str]] | None = None
) -> Expression:
    """As `parse_rules`, for one expression over `names`."""
    return Expression(*_checked(snippet, "eval", names, options or {}))


def parse_condition(
    snippet: Snippet, rules: Rules, inputs: Collection[str], options: Mapping[str, Collection[str]]
) -> Expression:
    """An expression that is read after the rules. It may call a `def` that has no chance."""
    options = {name: words for name, words in options.items() if name not in rules.assigned}
    test = Expression(*_checked(snippet, "eval", {*inputs, *rules.assigned}, options, rules))
    for name in rules.analysis.callees(test.core):
        if rules.analysis.functions[name].effects.chance:
            message = f"{name}() uses chance, which only the rules may"
            raise ConfigError(Problem(message, test.place, "keep its result in a variable there"))
    return test


def _checked(
    snippet: Snippet,
    mode: str,
    inputs: Collection[str],
    options: Mapping[str, Collection[str]],
    after: Rules | None = None,
) -> tuple[Snippet, Any, frozenset[str], frozenset[str]]:
    tree = read_tree(snippet, mode)
    checker = Checker(tree, snippet, inputs, options)
    checker.functions |= definitions(after.tree) if after else {}
    checker.visit(tree)
    problems = checker.problems
    try:
        # Only the compiler sees a stray `break` or a late `global`. Nothing is run.
        to_code(tree)
        if not problems:
            core = lower(tree, prints=True)
            analysis = Analysis(core) if isinstance(core, ast.Module) else None
            compile_guarded(core, analysis)
            if analysis:
                _check_calls(analysis, checker)
    except SyntaxError as error:
        place = snippet.place(error.lineno or snippet.line, max(0, (error.offset or 1) - 1))
        if not any(problem.place and problem.place.line == place.line for problem in problems):
            problems.append(Problem(error.msg, place, "move or remove it"))
    if problems:
        raise ConfigError(*sorted(dict.fromkeys(problems), key=lambda p: p.position))
    return snippet, tree, frozenset(checker.reads), frozenset(checker.assigned)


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
