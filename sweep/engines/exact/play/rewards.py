"""Keeps out of a situation all that can't change which option is best.

That is whatever only the records read, and each variable that only adds to the aim. What such an
*accumulator* gains between two decisions is a reward on that edge of the graph.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from sweep.engines.exact.play.flatten import OPTION, Step
from sweep.rules.analysis.accumulators import accumulators
from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.liveness import reads
from sweep.rules.analysis.summaries import Analysis, changed_by
from sweep.rules.core import callee, cloned, is_global, is_number
from sweep.rules.runtime.thinking import AIM
from sweep.rules.syntax.scopes import assigned_in

# By an accumulator and an entry of the aim: what each unit of it adds to that entry.
Weights = dict[tuple[str, int], float]

_SIMPLE = ast.Assign, ast.AugAssign, ast.Expr


def sliced(analysis: Analysis, steps: list[Step]) -> list[Step]:
    """The steps, less each statement that can affect neither a decision nor the aim."""
    steps = [replace(s, code=cloned(s.code)) if s.kind == "run" else s for s in steps]
    runs = [step.code for step in steps if step.kind == "run"]
    shared = _shared(analysis, steps)
    needed = {AIM, OPTION}.union(
        *(reads(analysis, step.code) for step in steps if step.kind in ("test", "decide"))
    )

    def matters(node: ast.stmt) -> bool:
        if isinstance(node, (ast.If, ast.For)):
            top = node.test if isinstance(node, ast.If) else node.iter
            target = assigned_in([node.target]) if isinstance(node, ast.For) else set()
            inner = map(matters, (*node.body, *node.orelse))
            return not analysis.effects(top).pure or bool(target & needed) or any(inner)
        touched = _touched(analysis, node, shared)
        return touched is None or bool(touched & needed)

    def pruned(node: ast.stmt) -> ast.stmt:
        if not matters(node):
            return ast.copy_location(ast.Pass(), node)
        if isinstance(node, (ast.If, ast.For, ast.While)):
            node = cloned(node)
            node.body, node.orelse = [*map(pruned, node.body)], [*map(pruned, node.orelse)]
        return node

    size = 0
    while size < (size := len(needed)):
        needed.update(*(reads(analysis, pruned(code)) for code in runs))
    return [replace(s, code=pruned(s.code)) if s.kind == "run" else s for s in steps]


def _shared(analysis: Analysis, steps: list[Step]) -> set[str]:
    """The variables that may be given a container that something else holds."""
    codes = (step.code for step in steps if step.kind in ("run", "test", "decide"))
    nodes = [node for code in codes for node in analysis.code(code)]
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


class Rewards:
    """Finds the accumulators by a backward analysis. `at[i]` weighs them on entry to step i."""

    def __init__(
        self, analysis: Analysis, steps: list[Step], fixed: Mapping[str, Any], barred: set[str]
    ) -> None:
        self.analysis, self.steps, self.fixed = analysis, steps, fixed
        # What comes before the first loop or decision is on the first edge, whatever it does.
        marks = (at for at, step in enumerate(steps) if step.kind in ("start", "decide"))
        self.first = next(marks, len(steps))
        self.barred = barred | {OPTION, *fixed}
        self.at: dict[int, Weights] = {}
        size = -1
        while size < (size := len(self.barred)):
            self._propagate()

    def _propagate(self) -> None:
        steps, self.at = self.steps, {len(self.steps): {}}
        waiting, edges = [len(steps)], defaultdict(list)
        for at in range(self.first, len(steps)):
            for to in steps[at].nexts:
                edges[to].append(at)
        for to in waiting:
            for at in edges[to]:
                weights = self._before(steps[at], self.at[to])
                if at not in self.at:
                    waiting.append(at)
                known = self.at.setdefault(at, weights)
                self.barred.update(name for (name, _), _ in known.items() ^ weights.items())
        for at in set(range(self.first, len(steps))) - self.at.keys():  # it never leads to the end
            self.at[at] = self._before(steps[at], {})

    def _before(self, step: Step, after: Weights) -> Weights:
        target, parts = "", list[ast.expr]()
        match step.code if step.kind in ("run", "test", "decide") else None:
            case None:
                return after
            case ast.Assign([ast.Name(target)], value) if target not in self.barred:
                listed = target == AIM and isinstance(value, (ast.List, ast.Tuple))
                parts = list(getattr(value, "elts", ())) if listed else [value]
            case ast.AugAssign(ast.Name(target), ast.Add() | ast.Sub() as op, value) if (
                target not in self.barred
            ):
                parts = [ast.BinOp(ast.Name(target, ast.Load()), op, value)]
            case code:
                self._read(code)
                return after
        before = {key: weight for key, weight in after.items() if key[0] != target}
        sets = self.analysis.effects(step.code).sets
        self.barred |= sets & {target}
        for number, part in enumerate(parts):
            scales = {n: weight for (name, n), weight in after.items() if name == target}
            for name, factor in self._terms(part, 1.0):
                self.barred |= sets & {name}
                for entry, scale in ({number: 1.0} if target == AIM else scales).items():
                    before[name, entry] = before.get((name, entry), 0.0) + factor * scale
        return {key: weight for key, weight in before.items() if weight}

    def _terms(self, node: ast.expr, factor: float) -> Iterator[tuple[str, float]]:
        """The accumulators that this is a sum of, with their factors. It bars all others."""
        match node:
            case ast.Name(name) if name not in self.barred:
                yield name, factor
            case ast.UnaryOp(ast.USub(), inner):
                yield from self._terms(inner, -factor)
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
                yield from self._terms(left, factor)
                yield from self._terms(right, factor if isinstance(op, ast.Add) else -factor)
            case ast.BinOp(left, ast.Mult() | ast.Div() as op, right) if by := self._number(right):
                yield from self._terms(
                    left, factor * by if isinstance(op, ast.Mult) else factor / by
                )
            case ast.BinOp(left, ast.Mult(), right) if (by := self._number(left)) is not None:
                yield from self._terms(right, factor * by)
            case ast.Call(args=[ast.List(items)], keywords=[]) if callee(node) == "_sum":
                for item in items:
                    yield from self._terms(item, factor)
            case _:
                self._read(node)

    def _number(self, node: ast.expr) -> float | None:
        match node:
            case ast.Constant(int() | float() as value):
                return value
            case ast.Name(name) if isinstance(self.fixed.get(name), (int, float)):
                return float(self.fixed[name])
            case ast.UnaryOp(ast.USub(), inner) if (number := self._number(inner)) is not None:
                return -number
        return None

    def _read(self, node: ast.AST) -> None:
        names = {part.id for part in self.analysis.code(node) if isinstance(part, ast.Name)}
        self.barred |= names - accumulators(self.analysis, node)
