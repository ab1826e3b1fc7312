"""Variables that some code only adds to, so that their values can't affect what it does."""

import ast
from collections import Counter

from sweep.rules.analysis.summaries import Analysis


def accumulators(analysis: Analysis, code: ast.AST) -> set[str]:
    """The variables that this mentions only as in `v += e`, `v -= e` or `v = v + e`."""
    mentions, adding = Counter[str](), Counter[str]()
    for node in analysis.code(code):
        match node:
            case ast.Name(name):
                mentions[name] += 1
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub()):
                adding[name] += 1
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(totals)):
                adding.update(
                    name for pair in zip(targets, totals, strict=False) for name in _sum(*pair)
                )
            case ast.Assign([target], total):
                adding.update(_sum(target, total))
    return {name for name, count in adding.items() if count == mentions[name]}


def _sum(target: ast.expr, total: ast.expr) -> list[str]:
    """Both mentions of `v` in `v = v + e`."""
    name = target.id if isinstance(target, ast.Name) else None
    adds = name and any(isinstance(term, ast.Name) and term.id == name for term in added(total))
    return [name, name] if name and adds else []


def added(total: ast.expr) -> list[ast.expr]:
    """The terms of a sum that count towards it, and not against."""
    match total:
        case ast.BinOp(left, ast.Add(), right):
            return added(left) + added(right)
        case ast.BinOp(left, ast.Sub()):
            return added(left)
    return [total]
