"""The front end, in order: read, check, lower to the core, analyse."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any, Generic, TypeVar

from sweep.errors import ConfigError, Place, Problem
from sweep.rules.analysis.mutation import is_unobservable
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import as_written, callee
from sweep.rules.lower import RESULT, lower
from sweep.rules.runtime.guard import compile_guarded, to_code
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.syntax.check import Checker
from sweep.rules.syntax.read import read_tree
from sweep.rules.syntax.report import Report
from sweep.rules.syntax.snippet import Snippet

EXPRESSION_STEPS = 1_000_000

Tree = TypeVar("Tree", ast.Module, ast.Expression)


@dataclass(frozen=True, eq=False)
class Code(Generic[Tree]):
    """Checked code. `tree` is what the user wrote, with the config file's line numbers.

    `reads` holds the global variables that it reads, and `assigned` those that it sets. `inputs`
    holds those of them that have a value before it runs.
    """

    snippet: Snippet
    tree: Tree
    reads: frozenset[str]
    assigned: frozenset[str]
    inputs: frozenset[str]

    @cached_property
    def lowered(self) -> ast.Module:
        return lower(self.tree, self.inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.snippet, self.tree, self.reads, self.assigned, self.inputs)


class Rules(Code[ast.Module]):
    @property
    def core(self) -> ast.Module:
        return self.lowered

    @cached_property
    def analysis(self) -> Analysis:
        """The core and what is known of it: all that an engine sees."""
        return Analysis(self.core)

    def followed_by(self, statements: list[ast.stmt], reads: Collection[str]) -> "Rules":
        """With more statements, written as a user would, that read these globals."""
        tree, inputs = ast.Module([*self.tree.body, *statements], []), {*reads} - self.assigned
        return Rules(self.snippet, tree, self.reads | {*reads}, self.assigned, self.inputs | inputs)


class Expression(Code[ast.Expression]):
    """One expression, with no chance in it."""

    @property
    def place(self) -> Place:
        return self.snippet.place(self.snippet.line)

    @cached_property
    def core(self) -> ast.Expression:
        """It may call `def`s of the front end's own, which are in `lowered`."""
        last = self.lowered.body[-1]
        assert isinstance(last, ast.Assign)
        return ast.Expression(last.value)

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """Its value, given the names that it needs. Raises RuleError. Not for two threads."""
        code, runtime = self._compiled
        variables = {name: values[name] for name in self.reads if name in values}
        runtime.run(code, variables)
        return variables[RESULT]

    @cached_property
    def _compiled(self) -> tuple[CodeType, Runtime]:
        return compile_guarded(self.lowered), Runtime(EXPRESSION_STEPS)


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
    return Expression(*_checked(snippet, "eval", inputs, options, rules))


def _checked(
    snippet: Snippet,
    mode: str,
    inputs: Collection[str],
    options: Mapping[str, Collection[str]],
    after: Rules | None = None,
) -> tuple[Snippet, Any, frozenset[str], frozenset[str], frozenset[str]]:
    tree, report = read_tree(snippet, mode), Report(snippet, mode == "eval")
    checker = Checker(tree, report, inputs, options, after.tree if after else None)
    checker.visit(tree)
    reads, assigned = frozenset(checker.reads), checker.names.assigned
    given = frozenset(inputs) & (reads | assigned)
    try:
        # Only the compiler sees a stray `break` or a late `global`. Nothing is run.
        to_code(tree)
        if not report.problems:
            whole = (
                after.followed_by([ast.copy_location(ast.Expr(tree.body), tree.body)], reads)
                if after
                else None
            )
            _check_core(whole.tree if whole else tree, whole.inputs if whole else given, report)
    except SyntaxError as error:
        place = snippet.place(error.lineno or snippet.line, max(0, (error.offset or 1) - 1))
        if not any(
            problem.place and problem.place.line == place.line for problem in report.problems
        ):
            report.add(Problem(error.msg, place, "move or remove it"))
    if report.problems:
        raise ConfigError(*report.problems)
    public = frozenset(name for name in assigned if name == "_" or not name.startswith("_"))
    return snippet, tree, reads - (assigned - public), frozenset() if after else public, given


def _check_core(tree: ast.Module | ast.Expression, inputs: Collection[str], report: Report) -> None:
    analysis = Analysis(lower(tree, inputs, not report.expression, report.refuse))
    if report.problems:
        return
    compile_guarded(analysis.core, analysis)
    last = analysis.core.body[-1] if analysis.core.body else None
    if not report.expression:
        _check_calls(analysis, report)
    elif last and analysis.effects(last).chance:
        culprit = next(
            (
                as_written(name)
                for name in map(callee, ast.walk(last))
                if name in analysis.functions and analysis.functions[name].effects.chance
            ),
            "",
        )
        message = f"{f'{culprit}()' if culprit else 'this'} uses chance, which only the rules may"
        report.refuse(last, message, "keep its result in a variable there")
    elif last and isinstance(tree, ast.Expression) and not is_unobservable(analysis, last):
        report.refuse(last, "an expression may not change anything", "")


def _check_calls(analysis: Analysis, report: Report) -> None:
    """The checks that need the call graph."""
    waiting = set(analysis.functions)
    for statement in analysis.core.body:
        if isinstance(statement, ast.FunctionDef):
            waiting.discard(statement.name)
        elif waiting:
            for name in sorted(waiting.intersection(analysis.callees(statement))):
                report.refuse(
                    statement, f"{as_written(name)}() is used before its `def`", "move the `def` up"
                )
    for node in ast.walk(analysis.core):
        if callee(node) == "_print" and not is_unobservable(analysis, node):
            report.refuse(
                node,
                "print() runs only under `sweep trace`, so it can't use chance or change anything",
                "put the value in a variable on the line before, and print that",
            )
