"""Hands a config's rules and expressions to the checker, each with its place in the file."""

import ast
import math
import re
import unicodedata
import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise

from sweep.config.yaml.nodes import Node, Text
from sweep.config.yaml.scalars import literal
from sweep.config.yaml.wrapping import USUAL_WIDTH
from sweep.errors import did_you_mean
from sweep.rules.parse import (
    Expression,
    Options,
    Rules,
    parse_condition,
    parse_expression,
)
from sweep.rules.syntax.snippet import Snippet
from sweep.rules.syntax.trees import read_tree

_COMPARISON = re.compile("[<>≤≥≠]|[=!]=")
_LOGIC = re.compile(r"\b(?:and|or|if|else)\b")
_VARIABLE = re.compile(r"\b\w+\b(?!\s*\()")


def statements(node: Node, key: str, what: str) -> Snippet:
    """Those that the config holds under this key."""
    fix = f"write `{key}: |`, and indent the {key} on the lines below"
    if not isinstance(node, Text) or not node.text.strip():
        raise node.error(f"`{key}` must hold {what}", fix)
    if node.joins or _folds_statements(node):
        if node.style == ">":
            raise node.error("`>` folds the rules' lines into one", "write `|` in place of `>`")
        raise node.error("without `|`, YAML folds the rules' lines into one", fix)
    return _snippet(node)


def _folds_statements(node: Text) -> bool:
    """Whether rules with no line break of their own were typed as one statement on each line."""
    if "\n" in node.text.strip() or not (folds := node.folds):
        return False
    starts = [fold.next_word.index_in_text for fold in folds]
    lines = [node.text[start:end] for start, end in pairwise([0, *starts, None])]
    whole = _statements(node.text)
    return whole is None or len(_statements("\n".join(lines)) or ()) > len(whole)


def _statements(code: str) -> list[ast.stmt] | None:
    """Those that do more than give a value, or None if this is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(Snippet(code).plain()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return [statement for statement in body if not isinstance(statement, ast.Expr)]


def read_expression(
    node: Node, names: Collection[str], options: Options, may_be_text: bool = False
) -> Expression:
    """An expression. A lone number may take any of the config's forms, such as `35%`."""
    if not isinstance(node, Text):
        fix = "write one value with no brackets; an expression that holds commas goes in quotes"
        raise node.error(f"an expression is needed here, but YAML reads this as {node}", fix)
    if not node.text.strip():
        raise node.error("an expression is missing here", "write one, or remove the line")
    if node.plain and _swallows_an_item(node):
        fix = "give each item a `- ` at the same indentation; to subtract, end the line with `-`"
        raise node.error(f"these lines run together as {node}", fix)
    if (
        may_be_text
        and node.style in ("'", '"')
        and node.text.isidentifier()
        and node.text not in (*names, "True", "False")
    ):
        fix = did_you_mean(node.text, names) or f"for the word itself, write `'\"{node.text}\"'`"
        raise node.error(f"YAML takes these quotes, and nothing is called {node}", fix)
    snippet = _snippet(node)
    value = literal(replace(node, style="") if node.text.endswith("%") else node)
    if isinstance(value, (int, float)) and math.isfinite(value):
        snippet = replace(snippet, text=repr(value))
    return parse_expression(snippet, names, options)


def read_condition(
    node: Node,
    rules: Rules | None,
    inputs: Collection[str],
    options: Options,
    aliases: Mapping[str, str],
) -> Expression:
    """A `when`, `value` or aim. With no rules to go by, any name may be one of the model's."""
    if not isinstance(node, Text) or node.empty:
        return read_expression(node, inputs, options)  # which says what is wrong with it
    if rules:
        return parse_condition(_snippet(node), rules, inputs, options, aliases)
    names = _VARIABLE.findall(unicodedata.normalize("NFKC", node.text))
    return parse_expression(_snippet(node), names)


def python_expression(node: Text) -> Expression:
    """One that a Python script's own namespace will answer, so only its syntax is checked."""
    tree = read_tree(snippet := _snippet(node), "eval")
    reads = frozenset(part.id for part in ast.walk(tree) if isinstance(part, ast.Name))
    return Expression(snippet, tree, reads, frozenset(), frozenset())


def _swallows_an_item(node: Text) -> bool:
    """Whether a line that starts with `-` is a list's next item, indented too far."""
    joins = set(node.joins)
    for fold in node.folds:
        if node.text[at := fold.next_word.index_in_text] != "-":
            continue
        before, after = node.text[:at], node.text[at:]
        sides = _LOGIC.split(before)[-1], _LOGIC.split(after)[0]
        two_tests = all(map(_COMPARISON.search, sides))
        if fold in joins or (two_tests and fold.column <= USUAL_WIDTH):
            return True
    return False


def _snippet(node: Text) -> Snippet:
    source = node.span.source
    if node.style == "|":
        typed = next((text for text in node.typed_lines[1:] if text.strip()), "")
        first = next(text for text in node.text.split("\n") if text.strip())
        column = _indent(typed) - _indent(first) + 1
        return Snippet(node.text, source.file, node.span.line + 1, column, source.lines)
    words = tuple((word.index_in_text, word.line, word.column) for word in node.words)
    line = node.span.line + (node.style == ">")
    return Snippet(node.text, source.file, line, node.span.column, source.lines, words)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
