"""Escape analysis: which values are new, and how deep into each input the rules take hold."""

import ast
import math
from typing import Any

from sweep.rules.builtins import ITEM, ITERATOR, SCALAR
from sweep.rules.core import builtin, callee, parents_in

_NEW = ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.BinOp, ast.UnaryOp, ast.Compare


def is_new(node: ast.expr) -> bool:
    """Whether no other code can change the value that this gives. Its items may be shared."""
    match node:
        case ast.Call(args=args) if entry := builtin(node):
            if entry.gives is ITERATOR:
                return all(map(is_new, args))
            return entry.gives is not ITEM and entry.may_give not in entry.signature.bind(node)
        case ast.Call(ast.Lambda(body=body)):
            return is_new(body)
        case ast.IfExp(_, one, other):
            return is_new(one) and is_new(other)
        case ast.Subscript(slice=ast.Slice()) | ast.JoinedStr():
            return True
    return isinstance(node, _NEW)


def depths(core: ast.Module) -> dict[str, float]:
    """For each variable, the fewest levels down at which a part of it escapes to other code."""
    parents, found = parents_in(core), dict[str, float]()
    for node in parents:
        if isinstance(node, ast.Name):
            found[node.id] = min(found.get(node.id, math.inf), _depth(node, parents))
    return found


def keeps_iterators(core: ast.Module) -> bool:
    parents = parents_in(core)
    for node, parent in parents.items():
        lazy = isinstance(node, ast.GeneratorExp) or getattr(builtin(node), "gives", 0) is ITERATOR
        if lazy and not _depth(node, parents) and callee(parent) != "_extend":
            return True
    return False


def _depth(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> float:
    match parent := parents[node]:
        case ast.Subscript(items, index, ast.Load()) if items is node:
            return 1 if isinstance(index, ast.Slice) else 1 + _depth(parent, parents)
        case ast.For(iter=items) | ast.comprehension(iter=items) if items is node:
            return 1
        case ast.Compare():
            return math.inf
        case ast.Call(args=[first, *rest]) if (entry := builtin(parent)) and not entry.changes:
            if entry.gives is SCALAR or entry.tokens:
                return math.inf
            if entry.looks_up and node is first:
                return 1 + _depth(parent, parents)
            # In `max(a, b)` the first is no collection, but one of the candidates.
            opened = node is first and not (rest and entry.signature.more)
            return 1 if opened or entry.gives is ITERATOR else 0
    return 0


def height(value: Any) -> int:
    """How many levels of containers a value has."""
    if not isinstance(value, (list, tuple, dict)):
        return 0
    return 1 + max(map(height, value.values() if isinstance(value, dict) else value), default=0)
