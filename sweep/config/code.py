"""Hands a config's rules and expressions to the checker, each with its place in the file."""

import ast
import math
import re
import unicodedata
import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from sweep.config.yaml.files import read_text
from sweep.config.yaml.layout import USUAL_WIDTH
from sweep.config.yaml.nodes import Node, Text
from sweep.config.yaml.scalars import literal
from sweep.errors import ConfigError, did_you_mean
from sweep.rules.parse import Expression, Rules, parse_condition, parse_expression, parse_rules
from sweep.rules.syntax.snippet import Snippet

# Each options dial's option names.
Options = Mapping[str, Collection[str]]

_COMPARISON = re.compile("[<>≤≥≠]|[=!]=")
_LOGIC = re.compile(r"\b(?:and|or|if|else)\b")
_VARIABLE = re.compile(r"\b\w+\b(?!\s*\()")


def rules_file(node: Node) -> str | None:
    """The file that `rules: duel.py` names."""
    text = node.text.strip() if isinstance(node, Text) else ""
    if re.fullmatch(r"[^\n=#]+\.py:\w+", text):
        fix = "for a function in a Python model, write `python:` in place of `rules:`"
        raise node.error("`rules` takes a file's name alone", fix)
    return text.replace("\\", "/") if re.fullmatch(r"(?i)[^\n=#]+\.py", text) else None


def rules_text(node: Node, path: Path) -> str:
    """Of rules in a file of their own."""
    try:
        text = read_text(path, "the rules")
    except ConfigError as error:
        raise error.placed(node.place) from None
    if not text.strip():
        raise node.error(f"{path} is empty", "write one trial of the game in it")
    return text


def read_rules_file(path: Path, text: str, inputs: Collection[str], options: Options) -> Rules:
    return parse_rules(Snippet(text, str(path), lines=tuple(text.split("\n"))), inputs, options)


def read_rules(node: Node, inputs: Collection[str], options: Options) -> Rules:
    fix = "write `rules: |`, and indent the rules on the lines below"
    if not isinstance(node, Text) or not node.text.strip():
        raise node.error("`rules` must hold the text of one trial", fix)
    if node.joins or _folds_statements(node):
        if node.style == ">":
            raise node.error("`>` folds the rules' lines into one", "write `|` in place of `>`")
        raise node.error("without `|`, YAML folds the rules' lines into one", fix)
    return parse_rules(_snippet(node), inputs, options)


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
    node: Node, rules: Rules | None, inputs: Collection[str], options: Options
) -> Expression:
    """A record's `when`. With no rules to go by, any name may be one that the model gives."""
    if not isinstance(node, Text) or node.empty:
        return read_expression(node, inputs, options)  # which says what is wrong with it
    if rules:
        return parse_condition(_snippet(node), rules, inputs, options)
    names = _VARIABLE.findall(unicodedata.normalize("NFKC", node.text))
    return parse_expression(_snippet(node), names)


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
