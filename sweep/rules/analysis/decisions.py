"""Where the rules decide, and where a seat that decides would see what is still to come."""

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import callee, decides, rolls

# These use up each part before they go on to the next.
_IN_TURN = ast.BoolOp, ast.IfExp, ast.If, ast.While, ast.For, ast.Try, ast.Module, ast.FunctionDef


class _Does(NamedTuple):
    rolls: bool
    decides: bool


def decisions(analysis: Analysis) -> list[ast.Call]:
    """Every `choose`, in the order of the text."""
    calls = (node for node in ast.walk(analysis.core) if isinstance(node, ast.Call))
    return sorted(filter(decides, calls), key=lambda node: (node.lineno, node.col_offset))


class Waiting:
    """Finds each decision that is made while a result of chance waits outside any variable."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.known = analysis, dict[ast.AST, _Does]()
        self.functions = {}
        for name, function in analysis.functions.items():
            defs = (analysis.functions[one].node for one in (name, *function.calls))
            nodes = [node for one in defs for node in ast.walk(one)]
            self.functions[name] = _Does(any(map(rolls, nodes)), any(map(decides, nodes)))

    def does(self, node: ast.AST) -> _Does:
        if node not in self.known:
            parts = list(map(self.does, ast.iter_child_nodes(node)))
            parts.append(self.functions.get(callee(node), _Does(rolls(node), decides(node))))
            self.known[node] = _Does(any(x.rolls for x in parts), any(x.decides for x in parts))
        return self.known[node]

    def places(self) -> Iterator[Any]:
        for node in ast.walk(self.analysis.core):
            if self.does(node) == (True, True):
                yield from self._within(node)

    def _within(self, node: ast.AST) -> Iterator[ast.AST]:
        match node:
            case ast.For(iter=items, body=body):
                yield from self._in_order([items, ast.Module(body, [])])
            case ast.GeneratorExp(item, loops):
                each = [item, *(test for loop in loops for test in loop.ifs)]
                each += [loop.iter for loop in loops[1:]]
                yield from self._in_order([loops[0].iter, *each])
            case ast.Lambda(body=body) if node not in self._applied:  # a `key=`
                yield from self._in_order([body, body])
            case ast.Call(ast.Lambda(), args):  # they are its variables by the time that it runs
                yield from self._in_order(args)
            case ast.Assign([target], value):
                yield from self._in_order([value, target])
            case ast.Dict(keys, values):
                yield from self._in_order(
                    [x for pair in zip(keys, values, strict=True) for x in pair if x]
                )
            case _ if not isinstance(node, _IN_TURN):
                yield from self._in_order(list(ast.iter_child_nodes(node)))

    def _in_order(self, parts: Sequence[ast.AST]) -> Iterator[ast.AST]:
        rolled = None
        for part in parts:
            if rolled and self.does(part).decides:
                yield rolled
                return
            rolled = rolled or (part if self.does(part).rolls else None)

    @cached_property
    def _applied(self) -> set[ast.AST]:
        return {node.func for node in ast.walk(self.analysis.core) if isinstance(node, ast.Call)}
