"""Variables that some code only adds to, so that their values can't affect what it does."""

import ast
from collections import Counter

from sweep.rules.analysis.summaries import Analysis, changed_by
from sweep.rules.core import callee
from sweep.rules.syntax.scopes import assigned_in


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


def lengthened(analysis: Analysis, loop: ast.For) -> set[str]:
    """The lists that every pass of this loop appends to, where it changes nothing in other ways."""
    code = list(analysis.code(loop))
    if any(isinstance(node, (ast.Break, ast.Continue, ast.Return)) for node in ast.walk(loop)):
        return set()
    if any(changed_by(node) and callee(node) not in ("_append", "_draw") for node in code):
        return set()
    found = set()
    for node in loop.body:
        match node:
            case ast.Expr(ast.Call(ast.Name("_append"), [ast.Name(name), _])):
                found.add(name)
    return found - assigned_in([loop]) - analysis.effects(loop).sets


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
