"""From text to a tree, with advice on the syntax errors that designers make."""

import ast
import re
import warnings
from typing import Any

from sweep.errors import ConfigError, Problem
from sweep.rules.syntax import chains
from sweep.rules.syntax.snippet import Snippet

MAX_CODE_DEPTH = 100  # copying the tree takes six of Python's frames a level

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


def read_tree(snippet: Snippet, mode: str) -> Any:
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
    if tree and _too_deep(tree):
        chains.flatten(tree)
    if line := _too_deep(tree) if tree else 1:
        fix = "split it over several variables, or look values up in a dict"
        place = snippet.place(snippet.line + line - 1)
        raise ConfigError(Problem("this is nested too deeply", place, fix))
    assert tree is not None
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


def _too_deep(tree: ast.AST) -> int:
    """A line on which it is, or 0."""
    line, level = 1, [tree]
    for _ in range(MAX_CODE_DEPTH):
        line = next((node.lineno for node in level if hasattr(node, "lineno")), line)
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return line if level else 0
