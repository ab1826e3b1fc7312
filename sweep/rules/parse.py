"""The front end, in order: read, check, lower to the core, analyse."""

import ast
import marshal
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any, Generic, TypeVar, cast

from sweep.cache import cached
from sweep.errors import ConfigError, Place, Problem
from sweep.rules.analysis.decisions import decisions
from sweep.rules.analysis.mutation import is_unobservable
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import as_written, callee
from sweep.rules.lower import RESULT, lower
from sweep.rules.lower.sugar import silencing
from sweep.rules.runtime.guard import compile_guarded, to_code
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.script.linking import Respelt
from sweep.rules.script.whole import WholeScript
from sweep.rules.syntax.check import Checker
from sweep.rules.syntax.findings import Findings
from sweep.rules.syntax.scopes import mentions_print
from sweep.rules.syntax.snippet import Snippet
from sweep.rules.syntax.trees import read_tree

EXPRESSION_STEPS = 1_000_000

# Each options dial's option names.
Options = Mapping[str, Collection[str]]

Tree = TypeVar("Tree", ast.Module, ast.Expression)
Checked = TypeVar("Checked", "Rules", "Expression")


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

    def at(self, node: ast.expr | ast.stmt) -> Place:
        return self.snippet.place(node.lineno, node.col_offset)

    @property
    def key(self) -> object:
        """All that lowering reads, for the cache."""
        return self.tree, sorted(self.inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.snippet, self.tree, self.reads, self.assigned, self.inputs)


class Rules(Code[ast.Module]):
    @property
    def core(self) -> ast.Module:
        return self.analysis.core

    @cached_property
    def analysis(self) -> Analysis:
        """The core and what is known of it: all that an engine sees."""
        return cached(("core", self.key), lambda: Analysis(lower(self.tree, self.inputs)))

    @cached_property
    def guarded(self) -> CodeType:
        """The core, as CPython runs it."""
        key = "guarded", self.key
        code = cached(key, lambda: marshal.dumps(compile_guarded(self.core, self.analysis)))
        return cast(CodeType, marshal.loads(code))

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
    def lowered(self) -> ast.Module:
        return lower(self.tree, self.inputs)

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


def parse_rules(snippet: Snippet, inputs: Collection[str], options: Options | None = None) -> Rules:
    """Check rules that may read `inputs`. Raises ConfigError with every problem found."""
    return _checked(Rules, read_tree(snippet, "exec"), Findings(snippet, False), inputs, options)


def parse_script(
    script: WholeScript, inputs: Collection[str], options: Options, way_out: str
) -> Rules:
    """As `parse_rules`. `way_out` is the fix for what the language lacks."""
    report = Findings(script.snippet, False, way_out)
    for lack in script.lacks:
        report.outside(*lack)
    # Nothing can be said of code that uses a missing module, so these errors come alone.
    checker = Checker(script.tree, report, inputs, options)
    for node in () if script.lacks else ast.walk(script.tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            checker.visit(node)
    if report.problems:
        raise ConfigError(*report.problems)
    return _checked(Rules, script.tree, report, inputs, options)


def parse_expression(
    snippet: Snippet, names: Collection[str], options: Options | None = None
) -> Expression:
    """As `parse_rules`, for one expression over `names`."""
    return _checked(Expression, read_tree(snippet, "eval"), Findings(snippet, True), names, options)


def parse_condition(
    snippet: Snippet,
    rules: Rules,
    inputs: Collection[str],
    options: Options,
    aliases: Mapping[str, str],
) -> Expression:
    """An expression that is read after the rules. It may call a `def` that has no chance."""
    options = {name: words for name, words in options.items() if name not in rules.assigned}
    tree = Respelt(aliases).visit(read_tree(snippet, "eval"))
    return _checked(Expression, tree, Findings(snippet, True), inputs, options, rules)


def _checked(
    kind: type[Checked],
    tree: Any,
    report: Findings,
    inputs: Collection[str],
    options: Options | None,
    after: Rules | None = None,
) -> Checked:
    snippet = report.snippet
    checker = Checker(tree, report, inputs, options or {}, after.tree if after else None)
    checker.visit(tree)
    reads, assigned = frozenset(checker.reads), frozenset(checker.names.assigned)
    private = {name for name in assigned if name.startswith("_") and name != "_"}
    given = frozenset(inputs) & (reads | assigned)
    code = kind(snippet, tree, reads - private, frozenset() if after else assigned - private, given)
    try:
        # Only the compiler sees a stray `break` or a late `global`. Nothing is run.
        to_code(tree)
        if not report.problems:
            key = "checked", code.key, after and after.key
            vars(code).update(cached(key, lambda: _check_lowered(code, after, report)))
    except SyntaxError as error:
        place = snippet.place(error.lineno or snippet.line, max(0, (error.offset or 1) - 1))
        if not any(other.position[1] == place.line for other in report.problems):
            report.add(Problem(error.msg, place, "move or remove it"))
    if report.problems:
        raise ConfigError(*report.problems)
    return code


def _check_lowered(
    code: Rules | Expression, after: Rules | None, report: Findings
) -> dict[str, Any]:
    """The slow checks: what they leave in `code`. It raises, so that no failure is cached."""
    if isinstance(code, Rules):
        _check_rules(code, report)
    else:
        _check_expression(code, after, report)
    if report.problems:
        raise ConfigError(*report.problems)
    return {name: vars(code)[name] for name in ("tree", "analysis") if name in vars(code)}


def _check_rules(rules: Rules, report: Findings) -> None:
    analysis = Analysis(lower(rules.tree, rules.inputs, True, report.refuse))
    if acting := [] if report.problems else silencing.mattering(analysis):
        silencing.mark(rules.tree, acting)
        analysis = Analysis(lower(rules.tree, rules.inputs, True, report.refuse))
    if not report.problems:
        compile_guarded(analysis.core, analysis)
        _check_calls(analysis, report)
        if acting:
            _check_prints(analysis, report)
    for node in analysis.protected.intersection(decisions(analysis)):
        report.refuse(node, "a seat can't choose within a `try`", "choose before it, or test first")
    if not mentions_print(rules.tree):  # so lowering again would give the same
        vars(rules).update(analysis=analysis)


def _check_expression(code: Expression, after: Rules | None, report: Findings) -> None:
    body, whole = code.tree.body, code
    if after:
        whole = after.followed_by([ast.copy_location(ast.Expr(body), body)], code.reads)  # type: ignore[assignment]
    analysis = Analysis(lower(whole.tree, whole.inputs, False, report.refuse))
    if report.problems:
        return
    compile_guarded(analysis.core, analysis)
    last = analysis.core.body[-1]
    if analysis.effects(last).chance:
        called = (analysis.functions.get(callee(node)) for node in ast.walk(last))
        names = (as_written(one.node.name) for one in called if one and one.effects.chance)
        culprit = next((f"{name}()" for name in names if name), "this")
        message = f"{culprit} uses chance, which only the rules may"
        report.refuse(last, message, "keep its result in a variable there")
    elif not after and not is_unobservable(analysis, last):
        report.refuse(last, "an expression may not change anything", "")


def _check_calls(analysis: Analysis, report: Findings) -> None:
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


def _check_prints(analysis: Analysis, report: Findings) -> None:
    """Refuse those that still act, once their arguments have been moved out."""
    for node in silencing.acting(analysis):
        report.refuse(
            node,
            "print() speaks only under `sweep trace`, so a `__str__` or `__repr__` that it calls "
            "can't use chance or change anything",
            "put `str(...)` of the value in a variable on the line before, and print that",
        )
