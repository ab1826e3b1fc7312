"""Lets a config's names take the place of the constants at the top of a script.

WIDTH, HEIGHT = 7, 6    →    (HEIGHT,) = (6,)      if the config gives `WIDTH`
"""

import ast
from collections.abc import Collection, Iterator

from sweep.graphs import reachable


def with_settings(tree: ast.Module, names: Collection[str]) -> ast.Module:
    """Without the first unindented `NAME = ...` of each name, if nothing has read it by then.

    Whoever runs the result gives those names their values first.
    """
    waiting, body = set(names), []
    mentions: dict[str, set[str]] = {}  # by each function or class so far
    for node in tree.body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            mentions[node.name] = set(_reads(node))
        waiting -= {*reachable(_reads(node, bodies=False), lambda name: mentions.get(name, ()))}
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            node = _without(node, [*targets], node.value, waiting)
        body.append(node)
    return ast.Module(body, [])


def _reads(node: ast.AST, bodies: bool = True) -> Iterator[str]:
    match node:
        case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
            yield name
    skipped = node.body if isinstance(node, ast.FunctionDef) and not bodies else ()
    for child in ast.iter_child_nodes(node):
        if child not in skipped:
            yield from _reads(child, bodies)


def _without(
    node: ast.stmt, targets: list[ast.expr], value: ast.expr, waiting: set[str]
) -> ast.stmt:
    """What is left of an assignment. The names that it no longer sets are taken from `waiting`."""

    def stays(target: ast.expr) -> bool:
        name = getattr(target, "id", "")
        found = name in waiting
        waiting.discard(name)
        return not found

    match targets, value:
        case [ast.Tuple(left)], ast.Tuple(right) if len(left) == len(right):  # W, H = 7, 6
            if any(isinstance(part, ast.Starred) for part in (*left, *right)):
                return node
            kept = [n for n, target in enumerate(left) if stays(target)]
            whole = len(kept) == len(left)
            targets = [ast.Tuple([left[n] for n in kept], ast.Store())] if kept else []
            value = ast.Tuple([right[n] for n in kept], ast.Load())
        case _:
            whole = len(targets) == len(targets := list(filter(stays, targets)))
    if whole:
        return node
    rest = ast.Assign(targets, value) if targets else ast.Pass()
    return ast.fix_missing_locations(ast.copy_location(rest, node))
