"""Warnings: what a config may say, but can hardly mean."""

import ast
from collections.abc import Collection, Iterator, Mapping

from sweep.config.cells import Cells
from sweep.config.nodes import Node, Problems, Text
from sweep.errors import Problem, did_you_mean
from sweep.rules.parse import Expression, Rules


def dial_warnings(
    dials: Mapping[str, tuple[Text, Node]], cells: Cells, reads: set[str], rules: Rules | None
) -> list[Problem]:
    """Dials that can't have the effect that was meant. `reads` holds every name in use."""
    found = Problems()
    replaced = _replaced_unread(rules) if rules else {}
    inputs = cells.inputs(0)
    for name, (key, node) in dials.items():
        if name not in reads and not (cells.dials[name].names and f"{name}_name" in reads):
            fix = "use it in the model, or remove it"
            found.add(key, f"nothing uses the dial {key}, so it changes no outcome", fix)
        elif name in replaced:
            message = f"the rules replace the dial {key} on line {replaced[name]}, unread"
            found.add(key, message, "remove that line, or rename its variable")
        if isinstance(node, Text) and node.plain and node.text in inputs:
            message = f"the dial {key} is the word {node}, not the value of that name"
            found.add(node, message, "for the value, use `derived`; for the word, use quotes")
    return found.found


def misspelt_words(code: Rules | Expression, words: Mapping[str, Collection[str]]) -> list[Problem]:
    """Tests of a dial against a word that it never has, but that is near one never tested for."""
    tests = list(_word_tests(code.tree))
    tested = {word for _, word, _ in tests}
    found = []
    for name, word, node in tests:
        own = isinstance(code, Rules) and name in code.assigned
        known = () if own else words.get(name, ())
        if word not in known and (fix := did_you_mean(word, set(known) - tested)):
            place = code.snippet.place(node.lineno, node.col_offset)
            found.append(Problem(f"`{name}` is never {word!r}", place, fix))
    return found


def _word_tests(tree: ast.AST) -> Iterator[tuple[str, str, ast.expr]]:
    for node in ast.walk(tree):
        match node:
            case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq()], others) | ast.Compare(
                ast.Name(name), [ast.In() | ast.NotIn()], [ast.Tuple(others) | ast.List(others)]
            ):
                for other in others:
                    if isinstance(other, ast.Constant) and isinstance(other.value, str):
                        yield name, other.value, other


def _replaced_unread(rules: Rules) -> dict[str, int]:
    """The names that the rules assign, unconditionally, before any line reads them."""
    replaced: dict[str, int] = {}
    seen: set[str] = set()
    for statement in rules.tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) if name not in seen | _names(value):
                replaced[name] = statement.lineno
        seen |= _names(statement)
    return replaced


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
