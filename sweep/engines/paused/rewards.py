"""Keeps out of a situation each variable that, from there on, only adds to the aim.

What such an *accumulator* gains between two stops is a reward on that edge of the game's graph.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sweep.rules.analysis.accumulators import accumulators
from sweep.rules.analysis.liveness import mark_live, reads
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.blocks.frames import uses_of
from sweep.rules.blocks.stops import Block
from sweep.rules.core import callee
from sweep.rules.runtime.aims import AIM

# By an accumulator and an entry of the aim: what each unit of it adds to that entry.
Weights = dict[tuple[str, int], float]


class Rewards:
    """A backward analysis. On entry to block i, `live[i]` are either `read[i]` or accumulators.

    `numbers` are the inputs that never change, and `barred` the variables that may be no number.
    """

    def __init__(
        self,
        analysis: Analysis,
        blocks: list[Block],
        numbers: Mapping[str, Any],
        barred: Collection[str],
    ) -> None:
        self.analysis, self.blocks, self.numbers = analysis, blocks, numbers
        self.uses = [uses_of(analysis, block) for block in blocks]
        mark_live(self.uses)
        self.live = [use.live for use in self.uses]
        self.read = [
            {x for x in live if x in barred or x in numbers or x == AIM} for live in self.live
        ]
        self.sources = defaultdict(list)
        for at, block in enumerate(blocks):
            for to in block.nexts:
                self.sources[to].append(at)
        size = -1
        while size < (size := sum(map(len, self.read))):
            self.weights = self._propagated()

    def _propagated(self) -> dict[int, Weights]:
        found: dict[int, Weights] = {n: {} for n, x in enumerate(self.blocks) if x.role == "end"}
        waiting = list(found)
        for to in waiting:
            for at in self.sources[to]:
                weights = self._before(at, found[to], self.read[to])
                if at not in found:
                    waiting.append(at)
                known = found.setdefault(at, weights)
                self.read[at].update(name for (name, _), _ in known.items() ^ weights.items())
        for at in set(range(len(self.blocks))) - found.keys():  # it never leads to the end
            self.read[at], found[at] = self.live[at], {}
        return found

    def _before(self, at: int, after: Weights, read_after: set[str]) -> Weights:
        block, use, read = self.blocks[at], self.uses[at], self.read[at]
        read |= read_after - use.kills[0]
        before = {key: x for key, x in after.items() if key[0] not in use.kills[0]}
        target, parts = "", list[ast.expr]()
        match block.code:
            case ast.Assign([ast.Name(target)], value) if target == AIM or target not in read_after:
                listed = target == AIM and isinstance(value, (ast.List, ast.Tuple))
                parts = list(getattr(value, "elts", ())) if listed else [value]
            case ast.AugAssign(ast.Name(target), ast.Add() | ast.Sub() as op, value) if (
                target not in read_after
            ):
                parts = [ast.BinOp(ast.Name(target, ast.Load()), op, value)]
            case ast.Pass():
                read |= use.reads
            case code:
                read |= self._opaque(code) & use.live
                read |= use.kills[0] & use.reads
        sets = self.analysis.effects(block.code).sets if parts else frozenset()
        for number, part in enumerate(parts):
            scales = {n: weight for (name, n), weight in after.items() if name == target}
            for name, factor in self._terms(part, 1.0, read):
                read |= sets & {name}
                for entry, scale in ({number: 1.0} if target == AIM else scales).items():
                    before[name, entry] = before.get((name, entry), 0.0) + factor * scale
        read &= use.live
        return {key: weight for key, weight in before.items() if weight and key[0] not in read}

    def _terms(self, node: ast.expr, factor: float, read: set[str]) -> Iterator[tuple[str, float]]:
        """The variables that this is a sum of, with their factors. All others are `read`."""
        match node:
            case ast.Name(name):
                yield name, factor
            case ast.UnaryOp(ast.USub(), inner):
                yield from self._terms(inner, -factor, read)
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
                yield from self._terms(left, factor, read)
                yield from self._terms(right, factor if isinstance(op, ast.Add) else -factor, read)
            case ast.BinOp(left, ast.Mult() | ast.Div() as op, right) if by := self._number(right):
                scaled = factor * by if isinstance(op, ast.Mult) else factor / by
                yield from self._terms(left, scaled, read)
            case ast.BinOp(left, ast.Mult(), right) if (by := self._number(left)) is not None:
                yield from self._terms(right, factor * by, read)
            case ast.Call(args=[ast.List(items)], keywords=[]) if callee(node) == "_sum":
                for item in items:
                    yield from self._terms(item, factor, read)
            case _:
                read |= self._opaque(node)

    def _number(self, node: ast.expr) -> float | None:
        match node:
            case ast.Constant(int() | float() as value):
                return value
            case ast.Name(name) if isinstance(self.numbers.get(name), (int, float)):
                return float(self.numbers[name])
            case ast.UnaryOp(ast.USub(), inner) if (number := self._number(inner)) is not None:
                return -number
        return None

    def _opaque(self, node: ast.AST) -> set[str]:
        """The variables that this does more with than add to them."""
        names = self.analysis.names_in(node) | reads(self.analysis, node)
        return names - accumulators(self.analysis, node)
