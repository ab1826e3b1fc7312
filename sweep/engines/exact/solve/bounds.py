"""Bounds on what the games that weren't followed could still record, by interval arithmetic.

A span is an interval. A variable has one only if the analysis can prove that it is a number.
"""

import ast
import operator
from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import Any

from sweep.engines.exact.compile.routines import VALUE, ExactProgram, Routine, RoutineNode
from sweep.rules.syntax.scopes import assigned_in

Span = tuple[float, float]
Spans = dict[str, Span]

# The analysis gives up after looking at this many lines.
MAX_LINES = 20_000
MAX_CALLS = 8

_NATURAL = (0, inf)
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda a, b: a * b if a and b else 0,
    ast.Div: operator.truediv,
    ast.FloorDiv: lambda a, b: a if abs(a) == inf else a // b,
}


def span_of(values: Iterable[Any]) -> Span | None:
    numbers = list(values)
    if numbers and all(isinstance(x, (int, float)) and x == x for x in numbers):
        return min(numbers), max(numbers)
    return None


def _hull(spans: Iterable[Span | None]) -> Span | None:
    return span_of(end for span in spans for end in span or (None,))


class Bounds:
    def __init__(self, program: ExactProgram, fixed: Mapping[str, Any]) -> None:
        self.program, self.fixed = program, fixed
        self.lines = 0
        self.assumed: dict[Any, Span | None] = {}

    def at(self, routine: Routine, starts: Mapping[int, Spans], goal: int) -> Spans:
        """The spans at node `goal`, for games that are at these nodes with these spans."""
        known, waiting = dict(starts), set(starts)
        while waiting:
            self.lines += 1
            if self.lines > MAX_LINES:
                return {}
            waiting.remove(index := min(waiting))
            node = routine.nodes[index]
            after = self._after(node, known[index])
            for to in node.nexts:
                joined = _join(known[to], after, widen=to < index) if to in known else after
                if joined != known.get(to):
                    known[to] = joined
                    waiting.add(to)
        return known.get(goal, {})

    def _after(self, node: RoutineNode, before: Spans) -> Spans:
        source = node.source
        if source is None:
            return before
        spans = {name: span for name, span in before.items() if name not in node.writes}
        own = assigned_in([source])
        for name in node.writes & before.keys():
            if name not in own and self._only_grows(name):
                spans[name] = before[name][0], inf
        simple = isinstance(source, (ast.Assign, ast.AugAssign))
        if not simple or own & node.set_by_calls:
            return spans
        during = spans | {name: before[name] for name in own & before.keys()}
        if isinstance(source, ast.Assign):
            targets, span = source.targets, self.span(source.value, during)
        else:
            assert isinstance(source, ast.AugAssign)
            targets = [source.target]
            span = self.span(ast.BinOp(source.target, source.op, source.value), during)
        if span and all(isinstance(target, ast.Name) for target in targets):
            spans.update(dict.fromkeys(own, span))
        return spans

    def _only_grows(self, name: str) -> bool:
        """Whether functions change this global only by adding a constant that isn't negative."""
        for function in self.program.analysis.functions.values():
            for node in ast.walk(function.node):
                match node:
                    case ast.AugAssign(_, ast.Add(), ast.Constant(int(n) | float(n))) if n >= 0:
                        pass
                    case _ if any(getattr(part, "id", "") == name for part in _stored(node)):
                        return False
        return True

    def span(self, node: ast.expr, spans: Spans) -> Span | None:
        if isinstance(node, ast.Constant):
            return span_of([node.value])
        if isinstance(node, ast.Name):
            return span_of([self.fixed[node.id]]) if node.id in self.fixed else spans.get(node.id)
        if isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not):
            return 0, 1
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            span = self.span(node.operand, spans)
            return span and (-span[1], -span[0])
        if isinstance(node, (ast.IfExp, ast.BoolOp)):
            parts = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
            return _hull(self.span(part, spans) for part in parts)
        if isinstance(node, ast.BinOp):
            return _operate(node.op, self.span(node.left, spans), self.span(node.right, spans))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            return self._call(node.func.id, node.args, spans)
        return None

    def _call(self, name: str, args: list[ast.expr], spans: Spans) -> Span | None:
        program = self.program
        if name == "_ask":
            return self._result(ast.literal_eval(args[0]), args[1:], spans)
        if name in program.analysis.functions:
            number = program.numbers.get(name)
            return None if number is None else self._result(number, args, spans)
        if name in ("_len", "_chance"):
            return (0, 1) if name == "_chance" else _NATURAL
        if name == "_die":
            return self._faces(args[0], spans)
        given = [self.span(arg, spans) for arg in args]
        if name == "_roll":
            faces = self._faces(args[1], spans)
            # Floats that are added one by one may round past their product.
            whole = faces is not None and all(isinstance(end, int) for end in faces)
            return _operate(ast.Mult(), given[0], faces) if whole else None
        if name == "_Add":
            return _operate(ast.Add(), *given)
        if name == "_randint":
            return _hull(given)
        known = [span for span in given if span]
        if name in ("_max", "_min") and len(known) == len(given) > 1:
            pick = max if name == "_max" else min
            return pick(low for low, _ in known), pick(high for _, high in known)
        return None

    def _faces(self, sides: ast.expr, spans: Spans) -> Span | None:
        if isinstance(sides, (ast.List, ast.Tuple)):
            return _hull(self.span(face, spans) for face in sides.elts)
        if isinstance(faces := self.fixed.get(getattr(sides, "id", "")), list):
            return span_of(faces)
        span = self.span(sides, spans)
        return span and (1, span[1])

    def _result(self, number: int, args: list[ast.expr], spans: Spans) -> Span | None:
        routine = self.program.routines[number]
        given = {
            name: self.span(arg, spans) for name, arg in zip(routine.params, args, strict=False)
        }
        given |= {name: spans.get(name) for name in routine.outer}
        start = {name: span for name, span in given.items() if span}
        key = number, tuple(start.items())
        if key in self.assumed or len(self.assumed) == MAX_CALLS:
            return self.assumed.get(key)
        # Recursion, by induction: suppose that inner calls give nothing negative, and check.
        for assumed in (_NATURAL, None):
            self.assumed[key] = assumed
            result = self.at(routine, {1: start}, len(routine.nodes) - 2).get(VALUE)
            if result is None or result[0] >= 0:
                break
        del self.assumed[key]
        return result


def _stored(node: ast.AST) -> list[ast.AST]:
    return [c for c in ast.iter_child_nodes(node) if isinstance(getattr(c, "ctx", None), ast.Store)]


def _operate(op: ast.operator, a: Span | None, b: Span | None) -> Span | None:
    if a is None or b is None:
        return None
    if isinstance(op, (ast.Div, ast.FloorDiv, ast.Mod)) and not 0 < b[0] <= b[1] < inf:
        return None
    if isinstance(op, ast.Mod):
        return 0, b[1]
    if type(op) not in _OPERATORS:
        return None
    try:
        return span_of(_OPERATORS[type(op)](x, y) for x in a for y in b if not _cancels(op, x, y))
    except OverflowError:
        return None


def _cancels(op: ast.operator, x: float, y: float) -> bool:
    """Whether these ends give infinity less infinity. The other pairs of ends then suffice."""
    opposed = (isinstance(op, ast.Add) and x == -y) or (isinstance(op, ast.Sub) and x == y)
    return opposed and abs(x) == inf


def _join(old: Spans, new: Spans, widen: bool) -> Spans:
    joined = {}
    for name in old.keys() & new.keys():
        (low, high), (other_low, other_high) = old[name], new[name]
        if other_low < low:
            low = other_low if not widen else 0 if other_low >= 0 else -inf
        if other_high > high:
            high = inf if widen else other_high
        joined[name] = low, high
    return joined
