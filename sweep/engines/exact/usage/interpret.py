"""Runs the core on abstract values, round after round, until a round learns nothing."""

import ast
from collections.abc import Collection, Mapping
from functools import cache, partial

from sweep.engines.exact.usage import demand
from sweep.engines.exact.usage import operator_uses as op
from sweep.engines.exact.usage.atoms import (
    ANY,
    NOTHING,
    Box,
    KnownFace,
    Read,
    Stale,
    Value,
    boxes,
    data,
    faces,
    forms,
)
from sweep.engines.exact.usage.builtin_uses import Call
from sweep.engines.exact.usage.commuting import commutes, reductions
from sweep.engines.exact.usage.evaluator import Evaluator, Variables, globals_of, joined
from sweep.engines.exact.usage.heap import Activity, Unfollowed, spent_at_once
from sweep.rules.analysis.liveness import reads
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import callee, is_global


class Flows(Evaluator):
    """The analysis of one core. Raises Unfollowed.

    `fixed` gives the shape of each input that never changes, and `others` of the rest. `results`
    are read when the rules end.
    """

    def __init__(
        self,
        analysis: Analysis,
        fixed: Mapping[str, Value],
        others: Mapping[str, Value],
        results: Collection[str],
    ) -> None:
        super().__init__(analysis)
        self._reductions = cache(partial(reductions, analysis))
        inputs = {name: shape | {KnownFace(None, ("input", name))} for name, shape in fixed.items()}
        for name, shape in others.items():
            inputs[name] = self._own_copy(name, shape, 0)
        self.heap.grown = True
        while self.heap.grown:
            self.heap.grown = False
            self._round(inputs, results)
        demand.settle(self.heap)

    def _own_copy(self, name: str, shape: Value, depth: int) -> Value:
        """An input that the rules may change, with one box for each sort at each depth."""
        found = set(shape.difference(data(shape))) | {ANY}
        for one in data(shape):
            box = self.heap.box(
                self.analysis.core, "list" if one.keys is None else "dict", (name, depth)
            )
            box.lengths.add(None)
            box.keys |= (one.keys or NOTHING) | {ANY}
            for key, inner in one.fields:
                self.heap.put(box, self._own_copy(name, inner, depth + 1), key)
            found.add(box)
        return frozenset(found)

    def _round(self, inputs: Variables, results: Collection[str]) -> None:
        self.variables, self.alive = dict(inputs), True
        self.heap.filled = {box for box in self.heap.boxes.values() if box.escaped}
        for at, statement in enumerate(self.analysis.core.body):
            self._at = at
            self.block([statement])
        for name in results:
            self.heap.read(self._load(name))

    def block(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            if not self.alive:
                return
            match node:
                case ast.Expr(value):
                    if not self._reordered(node):
                        self.value(value)
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)) if len(targets) == len(
                    parts
                ):
                    values = [self.value(part) for part in parts]
                    for target, part, given in zip(targets, parts, values, strict=True):
                        self.assign(target, part, given)
                case ast.Assign([target], value):
                    if not self._reordered(node):
                        self.assign(target, value, self.value(value))
                case ast.AugAssign():
                    self._update(node)
                case ast.If(test, body, orelse):
                    may = self._outcomes(test)
                    before, self.alive = dict(self.variables), True in may
                    self.block(body)
                    ends = self._leave()
                    self._resume([before] * (False in may))
                    self.block(orelse)
                    self._resume(ends + self._leave())
                case ast.While() | ast.For():
                    self._loop(node)
                case ast.Break() | ast.Continue():
                    self._loops[-1][isinstance(node, ast.Continue)].extend(self._leave())
                case ast.Return(ast.expr() as value):
                    frame, result = self._stack[-1], spent_at_once(self.value(value))
                    self.heap.grown |= not result <= frame.result
                    frame.result |= result
                    for held in self._leave():
                        self._merge(frame.exit, globals_of(held))
                case ast.Pass() | ast.FunctionDef():
                    pass
                case _:
                    raise Unfollowed

    def _leave(self) -> list[Variables]:
        ends, self.alive = [self.variables] * self.alive, False
        return ends

    def _resume(self, ends: list[Variables]) -> None:
        self.variables, self.alive = joined(ends), bool(ends)

    def _update(self, node: ast.AugAssign) -> None:
        heap, target = self.heap, node.target
        if isinstance(target, ast.Name):
            old = self._load(target.id)
            self.values[target] |= old
            new = op.in_place(heap, node, old, self.value(node.value))
            # Or a count would get one more term in each round.
            counts = {atom for atom in new if type(atom) is KnownFace and not atom.source}
            self._set(target.id, new - counts | {ANY} if counts else new)
        elif isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
            items, index = self.value(target.value), self.value(target.slice)
            for box in boxes(items):
                box.exposed = True
            old = op.load(heap, target, items, index)
            self.values[target] |= old
            new = op.in_place(heap, node, old, self.value(node.value))
            heap.use(frozenset(faces(new)))
            op.store(heap, target, items, index, forms(new) | {ANY})
        else:
            raise Unfollowed

    def _reordered(self, node: ast.stmt) -> bool:
        """Take a list for a new one, if this sorts or refills it and it has but one name."""
        match node:
            case ast.Expr(ast.Call(ast.Name("_sort"), [ast.Name(name)]) as made):
                pass
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Slice(None, None, None))], made):
                if callee(made) not in ("_shuffled", "_sorted") or self.analysis.effects(node).sets:
                    return False
            case _:
                return False
        old = boxes(self.variables.get(name, NOTHING))
        others = [value for other, value in self.variables.items() if other != name]
        others += self._stack[-1].entry.values()
        shared = NOTHING.union(*others, _upstream(self._walked))
        if not old or any(box.sort != "list" or box.stored or box in shared for box in old):
            return False
        assert isinstance(made, ast.Call)
        if isinstance(node, ast.Expr):
            args, named = self._arguments(made)
            new = Call(self.heap, made, self._at).on_sorted(args[0], **named)
        else:
            new = self.value(made)
        self.values[node] |= new
        self._set(name, new)
        return True

    def _loop(self, node: ast.While | ast.For) -> None:
        heap, head = self.heap, self._heads[node, self.heap.context]
        view = None
        if isinstance(node, ast.For):
            view = heap.take(node.iter, self.value(node.iter), Read.COUNTS, by="pulls")
        self._merge(head, self.variables)
        self.variables = dict(head)
        with self._watching() as activity:
            if isinstance(node, ast.While):
                self._test(node.test)
            else:
                self._between_passes(node.iter)
            done = dict(self.variables)
            if isinstance(node, ast.For) and view:
                self._walked.append(view)
                self.assign(node.target, None, view.values)
            self._loops.append(([], []))
            self.block(node.body)
            breaks, continues = self._loops.pop()
        again = continues + self._leave()
        if isinstance(node, ast.For) and view:
            self._walked.pop()
            self._note_order_dependence(node, view, activity, [*again, *breaks])
        self._merge(head, joined(again))
        endless = isinstance(node, ast.While) and getattr(node.test, "value", None) is True
        self._resume([] if endless else [done])
        self.block(node.orelse)
        self._resume(breaks + self._leave())

    def _note_order_dependence(
        self, loop: ast.For, view: Box, did: Activity, ends: list[Variables]
    ) -> None:
        """Note how the order of a loop's items shows in what it leaves."""
        ways, after = self._reductions(loop), joined(ends)
        returns = any(isinstance(node, ast.Return) for node in ast.walk(loop))
        leaves = returns and any(map(is_global, did.assigned))
        if ways is None or leaves or self._shows_in_trials(*loop.body):
            view.reads.add(Read.ORDER)
            return
        names = reads(self.analysis, loop.iter, *loop.body)
        allowed: set[Box] = set()
        for name, way in ways.items():
            value = after.get(name, NOTHING)
            found = boxes(value)
            others = NOTHING.union(_upstream([view]), *(after.get(x, ()) for x in names - {name}))
            if not commutes(way, value) or any(box.stored or box in others for box in found):
                view.reads.add(Read.ORDER)
            for box in found:
                if box.sort == "dict" or (box.sort == "list" and way in ("append", "sum")):
                    box.feeds.add((view, "order"))
            allowed.update(found)
        if did.lasting - allowed:
            view.reads.add(Read.ORDER)
        for held in ends:
            for name in did.assigned - ways.keys():
                held[name] = held.get(name, NOTHING) | {Stale(view)}


def _upstream(views: list[Box]) -> set[Box]:
    """The containers that these iterators are going through."""
    found, waiting = set(views), list(views)
    for box in waiting:
        new = {feeder for feeder, _ in box.feeds if box.sort == "iterator"} - found
        found |= new
        waiting += new
    return found
