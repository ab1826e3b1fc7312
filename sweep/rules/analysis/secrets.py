"""What the rules say of who sees what: secret choices, and shuffles that nothing reveals."""

import ast
from collections.abc import Iterator
from itertools import zip_longest

from sweep.rules.analysis.decisions import decisions
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import callee

_SHUFFLES = "shuffled", "shuffle", "sample"


def secret_choices(tree: ast.Module, analysis: Analysis) -> list[ast.keyword]:
    """Each `secret=` that may be true, in the tree that the user wrote."""
    places = {(node.lineno, node.col_offset) for node in decisions(analysis)}
    return [
        word
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and (node.lineno, node.col_offset) in places
        for word in node.keywords
        if word.arg == "secret" and getattr(word.value, "value", True)
    ]


def unrevealed_shuffles(tree: ast.Module, analysis: Analysis) -> Iterator[ast.Call]:
    """Each shuffle or sample that neither its own statement nor the next one reveals."""
    shuffling, reveals = (
        _calls_of("_shuffled", tree, analysis),
        _calls_of("_reveal", tree, analysis),
    )
    if not analysis.uses("_shuffled"):
        return
    own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    for block in _blocks(tree):
        for statement, after in zip_longest(block, block[1:]):
            parts = _own_parts(statement)
            near = (*parts, *(_own_parts(after) if after else ()))
            shown = [_first_argument(node) for node in near if node in reveals]
            whole = {ast.unparse(item) for value in shown for item in _items(value)}
            for node in parts:
                # The methods of a `Random` are lowered once, and not where they are called.
                name = getattr(getattr(node, "func", None), "attr", "")
                if not (node in shuffling or (name in _SHUFFLES and name not in own)):
                    continue
                assert isinstance(node, ast.Call)
                kept = _holders(statement, node)
                inside = any(node in ast.walk(value) for value in shown)
                if not (inside or (kept and all(whole & {*_owners(x)} for x in kept))):
                    yield node


def _calls_of(name: str, tree: ast.Module, analysis: Analysis) -> set[ast.AST]:
    """The user's calls that became this built-in."""
    places = {_span(node) for node in ast.walk(analysis.core) if callee(node) == name}
    return {node for node in ast.walk(tree) if isinstance(node, ast.Call) and _span(node) in places}


def _span(node: ast.AST) -> tuple[object, ...]:
    return tuple(getattr(node, name) for name in ast.expr._attributes)


def _blocks(tree: ast.AST) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(tree):
        for _, value in ast.iter_fields(node):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                yield value


def _own_parts(statement: ast.stmt) -> list[ast.AST]:
    """Its expressions, without those of the statements within it."""
    children = ast.iter_child_nodes(statement)
    return [part for child in children if isinstance(child, ast.expr) for part in ast.walk(child)]


def _first_argument(node: ast.AST) -> ast.expr:
    assert isinstance(node, ast.Call)
    return next(iter([*node.args, *(x.value for x in node.keywords if x.arg == "value")]), node)


def _items(node: ast.expr) -> Iterator[ast.expr]:
    """This, or what it lists."""
    match node:
        case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
            for part in parts:
                yield from _items(part)
        case ast.Starred(inner) | ast.Call(ast.Name("list" | "tuple"), [inner]):
            yield from _items(inner)
        case _:
            yield node


def _holders(statement: ast.stmt, shuffle: ast.Call) -> list[ast.expr]:
    """Where a statement leaves its shuffle, if that is plain to see."""
    match statement:
        case ast.Assign([target, *_]) | ast.AnnAssign(target) | ast.AugAssign(target):
            return list(_items(target))
        case ast.Expr(ast.Call(args=[items]) as call) if call is shuffle:
            return [items]
        case ast.Expr(ast.Call(ast.Attribute(items, "append" | "extend" | "insert"))):
            return [items]
    return []


def _owners(node: ast.expr) -> Iterator[str]:
    """`table.hands[0]`, `table.hands` and `table`."""
    yield ast.unparse(node)
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        yield from _owners(node.value)
