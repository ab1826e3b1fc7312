"""Hands a config's rules and expressions to the checker, each with its place in the file."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from sweep.config.yaml.nodes import Node, Text
from sweep.config.yaml.scalars import literal
from sweep.errors import did_you_mean
from sweep.rules.parse import Expression, Rules, parse_expression, parse_rules
from sweep.rules.syntax.snippet import Snippet

# Each options dial's option names.
Options = Mapping[str, Collection[str]]


def read_rules(node: Node, inputs: Collection[str], options: Options) -> Rules:
    fix = "write `rules: |`, and indent the rules on the lines below"
    if not isinstance(node, Text) or not node.text.strip():
        raise node.error("`rules` must hold the text of one trial", fix)
    if node.style == ">":
        raise node.error("`>` folds the rules' lines into one", "write `|` in place of `>`")
    if node.wrapped:
        raise node.error("without `|`, YAML folds the rules' lines into one", fix)
    return parse_rules(_snippet(node), inputs, options)


def read_expression(node: Node, names: Collection[str], options: Options) -> Expression:
    """An expression. A lone number may take any of the config's forms, such as `35%`."""
    if not isinstance(node, Text):
        fix = "put the whole expression in quotes"
        raise node.error(f"an expression is needed here, but YAML reads this as {node}", fix)
    if not node.text.strip():
        raise node.error("an expression is missing here", "write one, or remove the line")
    if node.plain and any(line.lstrip().startswith("-") for line in node.typed_lines[1:]):
        fix = "give each item a `- ` at the same indentation; to subtract, end the line with `-`"
        raise node.error(f"these lines run together as {node}", fix)
    if (
        node.style in ("'", '"')
        and node.text.isidentifier()
        and node.text not in (*names, "True", "False")
    ):
        fix = did_you_mean(node.text, names) or f"for the word itself, write `'\"{node.text}\"'`"
        raise node.error(f"YAML takes these quotes, and nothing is called {node}", fix)
    snippet, value = _snippet(node), literal(node)
    if isinstance(value, (int, float)) and math.isfinite(value):
        snippet = replace(snippet, text=repr(value))
    return parse_expression(snippet, names, options)


def _snippet(node: Text) -> Snippet:
    source, line, column = node.span.source, node.span.line, node.span.column
    if node.style in ("|", ">"):
        typed = next((text for text in node.typed_lines[1:] if text.strip()), "")
        first = next(text for text in node.text.split("\n") if text.strip())
        line, column = line + 1, _indent(typed) - _indent(first) + 1
    else:
        # Past an opening quote, or an anchor.
        column = max(column, node.typed_lines[0].find(node.text[:1], column - 1) + 1)
    return Snippet(node.text, source.file, line, column, source.lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
