"""Which variables chance can reach. The others end every trial alike."""

import ast
from collections.abc import Mapping
from typing import Any

from sweep.rules.analysis.liveness import reads
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import is_scalar
from sweep.rules.syntax.scopes import assigned_in

_ARITHMETIC = ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.IfExp, ast.Name, ast.Constant


def left_to_chance(analysis: Analysis, inputs: Mapping[str, Any]) -> tuple[set[str], set[str]]:
    """Those whose value it may decide, and those of which it may also have changed an item."""
    values, items = set[str](), set[str]()
    # Any container may have another name, so a change of one may be a change of all.
    holders = {name for name, value in inputs.items() if analysis.may_change(name, value)}
    for node in (node for node in analysis.core.body if not isinstance(node, ast.FunctionDef)):
        effects, read = analysis.effects(node), reads(analysis, node)
        assigned = assigned_in([node]) | effects.sets
        if not _gives_no_new_container(node) or read & holders:
            holders |= set() if is_scalar(getattr(node, "value", node)) else assigned
        holders |= effects.sets
        if effects.chance or read & items:
            values |= assigned
            items |= assigned | (holders if effects.changes else set())
    return values, items


def _gives_no_new_container(node: ast.stmt) -> bool:
    parts = ast.walk(node.value) if isinstance(node, ast.Assign) else [node]
    return all(isinstance(x, _ARITHMETIC) for x in parts if isinstance(x, (ast.expr, ast.stmt)))
