"""Finds the statements that only the records need, so that they are no part of a situation.

turns += 1  ->  if _recording(): turns += 1
"""

import ast
from collections.abc import Callable, Collection
from dataclasses import replace

from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.liveness import reads
from sweep.rules.analysis.summaries import Analysis, changed_by
from sweep.rules.blocks.stops import Block
from sweep.rules.core import call, cloned, is_global, is_number
from sweep.rules.syntax.scopes import assigned_in

RECORDING = "_recording"

_SIMPLE = ast.Assign, ast.AugAssign, ast.Expr


def sliced(
    analysis: Analysis, blocks: list[Block], results: Collection[str]
) -> tuple[list[Block], list[Block]]:
    """The blocks without what these results don't need; and with it under `if _recording():`."""
    runs = [block.code for block in blocks if block.role == "run"]
    shared = _shared(analysis)
    needed = set(results).union(
        *(reads(analysis, block.code) for block in blocks if block.role == "test"),
        *(block.names for block in blocks if block.role in ("call", "turn")),
    )

    def matters(node: ast.stmt) -> bool:
        if isinstance(node, (ast.If, ast.For)):
            top = node.test if isinstance(node, ast.If) else node.iter
            target = assigned_in([node.target]) if isinstance(node, ast.For) else set()
            inner = map(matters, (*node.body, *node.orelse))
            return not analysis.effects(top).pure or bool(target & needed) or any(inner)
        touched = _touched(analysis, node, shared)
        return touched is None or bool(touched & needed)

    def pruned(node: ast.stmt, instead: Callable[[ast.stmt], ast.stmt]) -> ast.stmt:
        if not matters(node):
            return ast.fix_missing_locations(ast.copy_location(instead(node), node))
        if isinstance(node, (ast.If, ast.For, ast.While)):
            body, orelse = ([pruned(x, instead) for x in part] for part in (node.body, node.orelse))
            node = cloned(node)
            node.body, node.orelse = body, orelse
        return node

    size = 0
    while size < (size := len(needed)):
        needed.update(*(reads(analysis, pruned(code, _dropped)) for code in runs))
    lean, guarded = (
        [replace(x, code=pruned(x.code, instead)) if x.role == "run" else x for x in blocks]
        for instead in (_dropped, _guarded)
    )
    return lean, guarded


def _dropped(node: ast.stmt) -> ast.stmt:
    return ast.Pass()


def _guarded(node: ast.stmt) -> ast.stmt:
    return ast.If(call(RECORDING, node), [node], [])


def _shared(analysis: Analysis) -> set[str]:
    """The variables that may be given a container that something else holds."""
    nodes = list(ast.walk(analysis.core))
    own = {x.targets[0] for x in nodes if isinstance(x, ast.Assign) and is_new(x.value)}
    stores = (x for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store))
    return {x.id for x in stores if x not in own} | {x.arg for x in nodes if isinstance(x, ast.arg)}


def _touched(analysis: Analysis, node: ast.stmt, shared: Collection[str]) -> set[str] | None:
    """The variables that a statement sets or changes, or None if it may do more than that."""
    if isinstance(node, ast.Pass):
        return set()
    effects = analysis.effects(node)
    called = (analysis.functions[name].effects for name in analysis.callees(node))
    if not isinstance(node, _SIMPLE) or effects.chance or not all(one.pure for one in called):
        return None
    touched = assigned_in([node])
    for part in ast.walk(node):
        # `+=` is taken for arithmetic, unless its target may hold another variable's list.
        if (changed := changed_by(part)) and not isinstance(part, ast.AugAssign):
            if not isinstance(changed, ast.Name) or changed.id in shared:
                return None
            touched.add(changed.id)
    if isinstance(node, ast.AugAssign) and not _is_arithmetic(analysis, node):
        return None
    return touched or None


def _is_arithmetic(analysis: Analysis, node: ast.AugAssign) -> bool:
    """Whether the variable that it changes only ever starts from written numbers, or as empty."""
    root = node.target.value if isinstance(node.target, ast.Subscript) else node.target
    if not changed_by(node) or not isinstance(root, ast.Name):
        return not changed_by(node)
    for other in ast.walk(analysis.core):
        if isinstance(other, (ast.Assign, ast.For)):
            target = other.targets[0] if isinstance(other, ast.Assign) else other.target
            sets = any(isinstance(x, ast.Name) and x.id == root.id for x in ast.walk(target))
            if sets and not (isinstance(other, ast.Assign) and _holds_numbers(other.value)):
                return False
        elif isinstance(other, ast.Call) and getattr(changed_by(other), "id", "") == root.id:
            return False
    return is_global(root.id)


def _holds_numbers(node: ast.expr) -> bool:
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
            return all(map(_holds_numbers, items))
        case ast.BinOp(left, ast.Mult()):
            return _holds_numbers(left)
    return is_number(node)
