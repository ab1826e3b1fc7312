"""From text to checked rules and expressions."""

import ast
import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any

from sweep.errors import ConfigError, Problem
from sweep.rules.runtime.guard import compile_guarded, to_code
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.syntax.check import Checker
from sweep.rules.syntax.snippet import Snippet

MAX_CODE_DEPTH = 100  # copying the tree takes six of Python's frames a level
EXPRESSION_STEPS = 1_000_000

_LONE_EQUALS = re.compile(r"(?<![=!<>+\-*/%|&^])=(?![=<>])")
_SYNTAX_FIXES = {
    r"=[<>]": "write `<=` or `>=`",
    r"<>": "write `!=`",
    r"&&|\|\||!(?!=)": "write `and`, `or` and `not`",
    r"\b\d*d\d+\b": "write dice as `roll(3, 6)` or `die(6)`",
    r"\belse\s+if\b": "write `elif`",
    r"\+\+|--\s*$": "write `+= 1` or `-= 1`",
    r"\d\s*%\s*($|[),:*/<>=]|(if|else|and|or)\b)": "write a percentage as a fraction: 0.5",
}


@dataclass(frozen=True, eq=False)
class Rules:
    """Checked rules. The tree's line numbers are the config file's; nobody may change it.

    `reads` holds the global names that they read, inputs included, and `assigned` those they set.
    """

    snippet: Snippet
    tree: ast.Module
    reads: frozenset[str]
    assigned: frozenset[str]

    @property
    def functions(self) -> dict[str, ast.FunctionDef]:
        return {node.name: node for node in self.tree.body if isinstance(node, ast.FunctionDef)}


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
    def _compiled(self) -> tuple[CodeType, Runtime]:
        return compile_guarded(self.tree), Runtime(EXPRESSION_STEPS)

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
    tree = _parsed(snippet, mode)
    checker = Checker(tree, snippet, inputs, options)
    checker.visit(tree)
    problems = checker.problems
    try:
        # Only the compiler sees a stray `break` or a late `global`. Nothing is run.
        to_code(tree) if problems else compile_guarded(tree)
    except SyntaxError as error:
        place = snippet.place(error.lineno or snippet.line, max(0, (error.offset or 1) - 1))
        if not any(problem.place and problem.place.line == place.line for problem in problems):
            problems.append(Problem(error.msg, place, "move or remove it"))
    if problems:
        raise ConfigError(*sorted(dict.fromkeys(problems), key=_position))
    return tree, checker


def _position(problem: Problem) -> tuple[int, int]:
    assert problem.place is not None
    return problem.place.line, problem.place.column


def _parsed(snippet: Snippet, mode: str) -> Any:
    text = snippet.plain()
    text = text.strip() if mode == "eval" else text
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text, mode=mode, feature_version=(3, 11))
    except SyntaxError as error:
        raise ConfigError(_syntax_problem(error, snippet, text, mode)) from None
    except ValueError as error:
        raise ConfigError(Problem(str(error), snippet.place(snippet.line))) from None
    except (RecursionError, MemoryError):
        tree = None
    if tree is None or _depth(tree) > MAX_CODE_DEPTH:
        fix = "split it over several variables, or look values up in a dict"
        raise ConfigError(Problem("this is nested too deeply", snippet.place(snippet.line), fix))
    return ast.increment_lineno(tree, snippet.line - 1)


def _syntax_problem(error: SyntaxError, snippet: Snippet, text: str, mode: str) -> Problem:
    lines = text.rstrip().split("\n")
    number = min(error.lineno or 1, len(lines))
    line = re.sub(r"""'[^']*'|"[^"]*"|#.*""", '""', lines[number - 1])
    fix = next((fix for found, fix in _SYNTAX_FIXES.items() if re.search(found, line)), "")
    tests = mode == "eval" or re.match(r"\s*(if|elif|while)\b", line)
    if not fix and tests and _LONE_EQUALS.search(line) and "expected ':'" not in error.msg:
        fix = "to compare, write `==`"
    if isinstance(error, IndentationError):
        fix = "indent the lines of a block alike, with spaces"
    # Python counts lines from the start of the rules, which the user can't see.
    message = re.sub(r"line (\d+)", lambda n: f"line {int(n[1]) + snippet.line - 1}", error.msg)
    place = snippet.place(number + snippet.line - 1, max(0, (error.offset or 1) - 1))
    return Problem(message, place, fix or "write it as Python would")


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level:
        depth, level = depth + 1, [child for node in level for child in ast.iter_child_nodes(node)]
    return depth
