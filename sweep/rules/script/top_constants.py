"""Lets a config's names take the place of the constants at the top of a script.

WIDTH, HEIGHT = 7, 6    →    (HEIGHT,) = (6,)      if the config gives `WIDTH`
"""

import ast
from collections.abc import Collection, Iterator
from typing import TypeGuard

from sweep.graphs import reachable
from sweep.rules.syntax.scopes import assigned_in


def with_settings(tree: ast.Module, names: Collection[str]) -> ast.Module:
    """Without the first unindented `NAME = ...` of each name, if nothing has read it by then.

    Whoever runs the result gives those names their values first.
    """
    waiting, body = set(names), []
    for node in _striking_off(tree.body, waiting):
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            node = _without(node, [*targets], node.value, waiting)
        body.append(node)
    return ast.Module(body, [])


def overwritten(tree: ast.Module, names: Collection[str]) -> dict[str, ast.stmt]:
    """Those that a script, `with_settings`, is sure to assign before it reads them; and where."""
    body = [x for node in tree.body for x in (node.body if is_main_block(node) else [node])]
    waiting, found = set(names), dict[str, ast.stmt]()
    for node in _striking_off(body, waiting):
        found = dict.fromkeys(_surely_set([node]) & waiting, node) | found
    return found


def is_main_block(node: ast.stmt) -> TypeGuard[ast.If]:
    tests = "__name__ == '__main__'", "'__main__' == __name__"
    return isinstance(node, ast.If) and ast.unparse(node.test) in tests


def _surely_set(body: list[ast.stmt]) -> set[str]:
    found = set[str]()
    for node in body:
        match node:
            case ast.Assign() | ast.AnnAssign(value=ast.expr()):
                found |= assigned_in([node])
            case ast.If(_, one, other) | ast.Try(one, [ast.ExceptHandler(body=other)]):
                found |= _surely_set(one) & _surely_set(other)
    return found


def _striking_off(body: list[ast.stmt], waiting: set[str]) -> Iterator[ast.stmt]:
    """Each statement, once the names that it may read have been taken from `waiting`."""
    mentions: dict[str, set[str]] = {}  # by each function or class so far
    for node in body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            mentions[node.name] = set(_reads(node))
        waiting -= {*reachable(_reads(node, bodies=False), lambda name: mentions.get(name, ()))}
        yield node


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
        case [ast.Tuple(left)], ast.Tuple(right) | ast.List(right) if len(left) == len(right):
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
